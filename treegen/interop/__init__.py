"""scikit-learn estimators, and importers of other libraries' models."""
