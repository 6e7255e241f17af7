"""The scikit-learn estimators and the scorer."""
