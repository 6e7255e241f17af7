"""The solver "bandit": a tuned variant of Algorithm 1, compiled."""
