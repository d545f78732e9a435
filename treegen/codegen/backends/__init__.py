"""The back ends. Each turns a program into text, and prices it."""
