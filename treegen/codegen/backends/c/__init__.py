"""Portable C, for any chip."""
