"""What a model is, how it predicts, and its file."""
