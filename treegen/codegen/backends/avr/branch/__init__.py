"""The busiest splits as compares and branches."""
