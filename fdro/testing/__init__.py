"""A testbed for anyone's code."""
