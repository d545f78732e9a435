"""Recording labelled rows from a board's serial port."""
