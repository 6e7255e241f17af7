"""The lower bound on the optimum that a pass proves, by `fdro._linear.dual`."""

import math

import numpy as np

from fast.internal import Vector, f_of_log
from fdro._dask.sweep import Sums
from fdro._dask.terms import LAMBDA, Terms
from fdro._linear.dual import DualSums
from fdro._linear.problem import LinearProblem
from fdro._linear.solvers.newton.multipliers import KEPT_WEIGHT


def lower_bound(problem: LinearProblem, others: Sums, held: Terms, step: Vector) -> float:
    """The bound from the workers' sums, and from the held rows' dual variables after this step.

    Any step gives a true bound. The bound loses |gradient|^2 / (2 alpha), and with large features
    no model in float64 has a small gradient. But the dual variables need not belong to a model, so
    a step that only the held rows take can cancel what is left of the gradient.
    """
    settings, k = held.settings, held.settings.k
    after = held.duals_after(step)
    weights = np.maximum(after.weights, KEPT_WEIGHT * held.weights)
    # Newton's step cancels the gradient if each product of weight and slope is linear in it.
    products = held.weights * after.slopes + (after.weights - held.weights) * held.rows.slopes
    slopes = held.loss.admissible(products / np.where(weights > 0, weights, 1.0))
    mass = others.mass + float(weights.sum())
    # Otherwise a few rows swamp the sums, and what they say of the others is lost in rounding.
    if not 0.5 < mass < 2:
        return 0.0
    rising, falling = DualSums.by_sign(held.design, held.loss, weights, slopes)
    parts = DualSums.total([others.rising, rising]), DualSums.total([others.falling, falling])
    sums = DualSums.balanced(*parts) if settings.fit_intercept else DualSums.total(parts)

    raw = held.shares @ f_of_log(np.log(weights / held.shares), k) - others.taylor.gradient[LAMBDA]
    # This identity of f_k gives the divergence of weights / mass from that of the weights.
    divergence = max(0.0, float(raw - f_of_log(math.log(mass), k)) / mass**k)
    # The divergence is convex and 0 at the centre, so it shrinks at least in proportion.
    inside = settings.radius / divergence if 0 < settings.radius < divergence else 1.0
    charge = (settings.size.temperature or 0.0) * divergence
    return sums.scaled(inside / mass).bound(problem.alpha, problem.max_norm, charge)
