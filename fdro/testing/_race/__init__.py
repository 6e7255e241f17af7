"""`race`: problems with certified optima, the baseline solvers, and the race between them."""
