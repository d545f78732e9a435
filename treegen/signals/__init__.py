"""Windows over time-ordered samples, and their features."""
