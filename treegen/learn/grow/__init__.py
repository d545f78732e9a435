"""The one tree grower, which every tree learner shares."""
