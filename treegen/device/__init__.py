"""Projects, toolchains, boards on a serial port, and validation."""
