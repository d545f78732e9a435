"""Choosing the rows that judge a model."""
