"""Gradient boosting in whole numbers."""
