"""The program that a model is lowered to, and the passes over it."""
