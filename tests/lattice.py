"""Evenly spread draws, which turn a sampler's frequencies into its exact probabilities."""

import numpy as np

# A Fibonacci lattice. Its share of a rectangle is the area to about 1e-4, where as many random
# points would give 3e-3.
LATTICE = (np.arange(28657)[:, None] * [1, 17711] + 0.5) / 28657 % 1


class Scripted(np.random.Generator):
    """Gives these draws in turn, and then raises `StopIteration`."""

    def __init__(self, draws):
        super().__init__(np.random.PCG64(0))
        self._next = iter(np.ravel(draws).tolist()).__next__

    def random(self, size=None):
        """One number, or a block that holds just one pair, so that none is left unused."""
        return self._next() if size is None else np.array([[self._next(), self._next()]])
