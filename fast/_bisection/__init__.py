"""Appendix B: the bisections as the paper prints them."""
