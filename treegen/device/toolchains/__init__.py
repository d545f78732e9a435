"""Finding the compilers and platforms that build for a board."""
