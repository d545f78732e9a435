"""The tree grower and the learners built on it."""
