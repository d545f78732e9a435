"""Splitting a program between code and tables, and packing the tables."""
