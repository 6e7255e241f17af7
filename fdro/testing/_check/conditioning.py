"""Whether an input is fit to convict a routine that works in float64, or in float32."""

import numpy as np
from scipy.special import boxcox

from fdro.testing._check.case import Case
from fdro.testing._check.judge import risk_unit
from fdro.testing._check.oracles import FAST
from fdro.testing._exact import Vector

# "A few ulps": a bisection rounds several times between its input and a weight.
ULPS = 16


def ill_conditioned(case: Case, expected: Vector, tol: float, float32: bool) -> bool:
    """Whether a few ulps, in the input or in a Lagrange multiplier, move the answer beyond tol."""
    nudge = ULPS * float(np.finfo(np.float32 if float32 else np.float64).eps)
    if case.task.operation == "risk":
        # The risk moves no further than the losses do. A temperature multiplies a rounded mean.
        rounding = nudge * (np.abs(case.losses).max() + (case.temperature or 0.0))
        return bool(rounding > tol * risk_unit(case, expected))
    with np.errstate(all="ignore"):
        # Two near values change places for only one of the two signs.
        moved = [_with_nudged_input(case, nudge), _with_nudged_input(case, -nudge)]
        moved.append(_with_nudged_multiplier(case, expected, nudge))
        return not all(case.error(weights, expected) <= tol for weights in moved)


def _with_nudged_input(case: Case, nudge: float) -> Vector:
    """The answer after neighbouring values move in opposite directions. Ties stay tied."""
    k, n = case.task.k, float(case.n)
    if case.task.takes_losses:
        losses = case.losses + nudge * _alternating(case.losses) * np.abs(case.losses)
        return FAST.weights(case._replace(vectors=(losses,)))
    # A routine holds p and the gain as their sum z = f_k'(n p) + n^(k-1) gain, and rounds that.
    p = case.vectors[0]
    gain = case.vectors[1] if case.task.operation == "mirror_step" else np.zeros(p.size)
    slope = n * p - 1 if k == 2 else boxcox(n * p, k - 1)
    size = n ** (1 - k) * (np.abs(slope) + np.abs(n * p) ** (k - 1)) + np.abs(gain)
    nudged = gain + nudge * _alternating(slope + n ** (k - 1) * gain) * size
    step = Case(case.task._replace(operation="mirror_step"), (p, nudged), case.size)
    return FAST.weights(step) if np.isfinite(nudged).all() else nudged


def _alternating(values: Vector) -> Vector:
    rank = np.unique(values, return_inverse=True)[1]
    return np.asarray((-1.0) ** rank)


def _with_nudged_multiplier(case: Case, expected: Vector, nudge: float) -> Vector:
    """The answer after each q^(k-1) above the floor moves by the rounding error of f_k'(q).

    At k = 10, q = 0.01 and q = 0 differ in f_k'(q) by 1e-19, so no bisection for a float64
    multiplier can tell them apart, although the input determines q well.
    """
    k, delta = case.task.k, case.task.delta
    if k == 1 or case.share:
        return expected
    q = case.n * expected
    free = q > (delta or 0) * (1 + nudge)
    if free.any():
        power = q[free] ** (k - 1)
        size = np.abs(power - 1)
        # On the simplex set one multiplier is added to every row, and carries the largest error.
        shift = nudge * (size.max() if delta is None else size)
        q[free] *= np.exp(np.log1p(shift / power) / (k - 1))
    return q / (q.sum() if delta is None else q.size)
