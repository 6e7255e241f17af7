"""Newton's linear systems, solved by Cholesky's method or by conjugate gradients.

What a factorisation costs is known beforehand. What conjugate gradients cost is not, so they are
expected to take as many iterations as last time, and give up once they have cost as much as a
factorisation. The choice changes the time of a fit, never what it proves.
"""

import math
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from fdro._core.arrays import Matrix
from fdro._linear.design import Design
from fdro._linear.problem import LinearProblem
from fdro._linear.solvers.newton import preconditioners
from fdro._linear.solvers.newton.hessian import Hessian, Solver, cholesky_solver

CG_TOLERANCE = 0.02  # an inexact Newton step: each gains nearly two digits, for few iterations
CG_ITERATIONS = 1000  # every iterate is a direction of descent, so running out is no failure
# The iterations that are expected at first. Where no gap can be proved, the stopping rule leans on
# the Newton step itself, and an exact one is worth much more.
USUAL_ITERATIONS, UNPROVED_ITERATIONS = 15, 300
INEXACT = 1.5  # inexact steps are about this many times as numerous
BY_CLASS = 0.25  # of the iterations remain when the preconditioner has a block for each class
LOST_RIDGE, REFINEMENTS = 1e-14, 20  # of the greatest curvature; iterations that then mend a step
MOST_STORED = 2**24  # entries of a factorisation (128 MB), unless X itself has more

# Rough costs on one core, in nanoseconds. Only their ratios matter.
MULTIPLY_ADD = 0.1  # in a product of dense matrices
READ = 0.5  # an entry of a dense X, or of an array in one elementwise operation
SCATTER = 1.0  # a multiply-add at a place that a sparse X names
CALL = 50_000.0  # the overhead of a few NumPy calls
NEGLIGIBLE = 1e6  # for so little, take the exact step


class Costs(NamedTuple):
    """The costs of the alternatives, in iterations. One that does not fit in memory is infinite."""

    factorisation: float
    blocks: float

    @classmethod
    def of(cls, design: Design, outputs: int) -> "Costs":
        rows, width, entries = design.rows, design.width, design.entries
        if design.is_sparse:
            product, gram = SCATTER * entries * outputs, SCATTER * design.pairs
        else:
            product = entries * max(READ, MULTIPLY_ADD * outputs)
            gram = 2 * READ * entries + MULTIPLY_ADD * design.pairs
        iteration = CALL + 2 * product + 10 * READ * outputs * (rows + width)
        gram += CALL + 10 * READ * (rows + width**2)

        def factors(count: int, size: int) -> float:
            fits = count * size**2 <= max(MOST_STORED, entries / 4)
            return count * MULTIPLY_ADD * size**3 / 4 if fits else math.inf

        whole = outputs * (outputs + 1) / 2 * gram + factors(1, outputs * width)
        # A class's block is summed over the rows that are curved in that class, about half of them.
        blocks = outputs * gram / 2 + factors(outputs, width) if outputs > 1 else math.inf
        return cls(0.0 if whole < NEGLIGIBLE else whole / iteration, blocks / iteration)


class LinearSystems:
    """Solves the systems of one fit, and remembers how hard they have been."""

    def __init__(self, problem: LinearProblem) -> None:
        self.costs = Costs.of(problem.design, problem.loss.outputs)
        self.expected: float = USUAL_ITERATIONS if problem.certifiable else UNPROVED_ITERATIONS
        self.by_class = False  # the preconditioner; a fit begins with the cheaper one
        self.collinear = False  # whether the features have proved too nearly so for a factor alone

    def solver(self, hessian: Hessian, ridge: float) -> Solver:
        """A function that divides by the Hessian, with this ridge."""
        added = hessian.added_diagonal(ridge)
        product = partial(hessian.times, added=added)

        @cache
        def factorised() -> Solver:
            divide = cholesky_solver(*hessian.formed, np.tile(added, hessian.shape[0]))
            if not (self.collinear or 0 < ridge < LOST_RIDGE * hessian.formed.sizes.max()):
                return divide
            # The factor has rounded the least curvature away, but products with X and X' have not.
            return lambda right: conjugate_gradients(product, divide, right, REFINEMENTS).solution

        setup = self.costs.blocks if self.by_class else 0.0
        if self.costs.factorisation <= INEXACT * (setup + self.expected):
            return factorised()
        precondition = preconditioners.by_class if self.by_class else preconditioners.by_column
        approximate = precondition(hessian, added)
        limit = int(min(self.costs.factorisation, CG_ITERATIONS))

        def solve(right: Matrix) -> Matrix:
            found, iterations = conjugate_gradients(product, approximate, right, limit)
            self._record(iterations)
            if iterations < limit or self.costs.factorisation == math.inf:
                return found
            return factorised()(right)

        return solve

    def _record(self, iterations: int) -> None:
        self.expected = iterations
        if not self.by_class and self.costs.blocks + BY_CLASS * iterations < iterations:
            self.by_class, self.expected = True, BY_CLASS * iterations


class Approximation(NamedTuple):
    solution: Matrix
    iterations: int


def conjugate_gradients(
    times: Solver, approximate: Solver, right: Matrix, limit: int
) -> Approximation:
    """`times` is the matrix, and `approximate` its rough inverse.

    Unlike SciPy's, it measures the residual in the preconditioner's norm, which does not depend on
    the units of the features.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction, last_size, first_size = np.zeros_like(right), math.inf, None
    for iteration in range(limit):
        scaled = approximate(residual)
        if len(scaled) > 1:
            scaled -= scaled.mean(axis=0)  # a change common to all classes changes no loss
        size = float(np.vdot(residual, scaled))
        first_size = size if first_size is None else first_size
        if size <= CG_TOLERANCE**2 * max(first_size, 0.0):
            return Approximation(solution, iteration)
        direction *= size / last_size
        direction += scaled
        product, last_size = times(direction), size
        curvature = float(np.vdot(direction, product))
        if not curvature > 0:  # by rounding, which only a factorisation can get past
            return Approximation(solution if iteration else direction, limit)
        solution += size / curvature * direction
        product *= size / curvature
        residual -= product
    return Approximation(solution, limit)
