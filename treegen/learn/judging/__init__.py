"""Finding out how good a model is, on data that it has not learned from."""
