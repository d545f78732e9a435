"""What each column of a sheet is."""
