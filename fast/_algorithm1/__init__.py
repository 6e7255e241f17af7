"""Algorithm 1: the adversary, the descent and the domains."""
