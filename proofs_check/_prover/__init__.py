"""Proving inequalities. `kernel` decides what is proved, and `intervals` what is refuted."""
