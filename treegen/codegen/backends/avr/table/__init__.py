"""The routine that walks a packed table."""
