"""Fits and risks for Dask collections, whose rows stay on the workers."""
