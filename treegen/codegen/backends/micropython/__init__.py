"""The back end for MicroPython and CircuitPython: one module of plain Python."""
