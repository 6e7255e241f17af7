"""The lemmas, theorems and algorithms of the paper's appendix."""
