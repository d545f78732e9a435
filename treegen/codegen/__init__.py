"""From a model to a C header, with its size known beforehand."""

MODES = ("balanced", "speed", "size", "readable")
FORMATS = ("project", "header", "library", "micropython")
