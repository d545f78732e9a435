"""Pictures, text and the report."""
