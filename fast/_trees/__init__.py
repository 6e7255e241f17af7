"""Appendix C and its extensions: steps and queries in O(log n)."""
