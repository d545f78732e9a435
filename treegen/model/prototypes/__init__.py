"""Distances to a few prototypes under a learned metric, in whole numbers."""
