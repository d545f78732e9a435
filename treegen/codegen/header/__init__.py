"""The model header that users include."""
