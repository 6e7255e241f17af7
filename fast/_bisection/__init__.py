"""Appendix B: the projections in O(n), by the paper's bisections and by tuned searches."""
