"""Each solver takes a `LinearProblem` and returns a `Solution`."""
