"""Assembly for 8-bit AVR chips, with its size, stack and worst-case cycles worked out here."""
