"""Experiments to rerun on any two-class LIBSVM file: python -m experiments.NAME [FILE ...]."""
