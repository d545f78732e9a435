"""Views drawn with matplotlib."""
