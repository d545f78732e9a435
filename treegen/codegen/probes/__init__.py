"""Rows that test generated code."""
