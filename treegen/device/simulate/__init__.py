"""What stands in for a board when none is attached."""
