"""The dual of the worst case, as linear constraints and second-order cones."""

import math
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse

import fast
from fast.internal import Vector
from fdro._weights import DivergenceBall, Grouped, Penalised, WeightSet, WorstShare
from fdro.cvxpy._cones import Bound, box_cox_perspective


class Dual(NamedTuple):
    """A set of weights, in the terms that its dual needs. Without groups, each row is a group."""

    group_means: Any  # a sparse matrix, from the rows' losses to the groups'
    uniform: Vector  # each group's part of the sample
    share: float | None = None  # 1 for the mean, and 0 for the worst group
    k: float = 2.0
    radius: float = 0.0
    temperature: float | None = None

    @classmethod
    def of(cls, weight_set: WeightSet) -> "Dual":
        means, between = sparse.eye_array(weight_set.rows, format="csr"), weight_set
        if isinstance(weight_set, Grouped):
            means, between = weight_set.averaging, weight_set.between
        uniform = between.uniform
        if weight_set.is_point:
            return cls(means, uniform, share=1.0)
        if isinstance(between, Penalised):
            return cls(means, uniform, k=between.k, temperature=between.temperature)
        if isinstance(between, WorstShare):
            return cls(means, uniform, share=between.share)
        assert isinstance(between, DivergenceBall)
        farthest_vertex = np.arange(uniform.size) == uniform.argmin()
        if fast.divergence(farthest_vertex, k=between.k, sample_weight=uniform) <= between.radius:
            return cls(means, uniform, share=0.0)
        return cls(means, uniform, k=between.k, radius=between.radius)

    @property
    def is_linear(self) -> bool:
        return self.share is not None

    def bound(self, losses: cp.Expression, unit: float) -> Bound:
        """An upper bound on the risk of affine losses, whose variables are measured in `unit`."""
        means = (self.group_means / unit) @ losses
        if self.share is None:
            risk, constraints = self._of_divergence(means, unit)
        else:
            risk, constraints = self._of_share(means, self.share)
        return Bound(unit * risk, constraints)

    def _of_share(self, losses: cp.Expression, share: float) -> Bound:
        """Rockafellar and Uryasev's least eta + mean (losses - eta)+ / share."""
        eta = cp.Variable()
        if share == 1:
            return Bound(self.uniform @ losses, [])
        if share <= self.uniform.min():  # it fits inside any one group
            return Bound(eta, [losses <= eta])
        excess = cp.Variable(losses.size)
        return Bound(eta + self.uniform @ excess / share, [losses - eta <= excess, excess >= 0])

    def _of_divergence(self, losses: cp.Expression, unit: float) -> Bound:
        """The least eta + lam radius + mean lam f*((losses - eta) / lam), over eta and lam >= 0.

        f* is the Fenchel conjugate of f_k. With a temperature, lam is that and the radius is 0.
        """
        eta, excess = cp.Variable(), cp.Variable(losses.size)
        above_losses = losses - eta <= excess  # that it can rise gives f* its flat part, for k > 1
        if self.k == 2 and self.temperature is None:  # lam has a closed form
            deviation = cp.Variable()
            cone = cp.SOC(deviation, cp.multiply(np.sqrt(self.uniform), excess))
            risk = eta + self.uniform @ excess + math.sqrt(2 * self.radius) * deviation
            return Bound(risk, [above_losses, cone])
        lam = cp.Variable() if self.temperature is None else cp.Constant(self.temperature / unit)
        terms, cones = _conjugate(excess, lam, self.k)
        return Bound(eta + lam * self.radius + self.uniform @ terms, [above_losses, *cones])


def _conjugate(s: cp.Expression, lam: cp.Expression, k: float) -> Bound:
    """An upper bound on lam f*(s / lam), entry by entry.

    At the worst case, lam + (k - 1) s is lam q^(k-1), and lam + k terms is lam q^k. Of these two
    and lam itself, the one with the middle exponent is a weighted geometric mean of the others.
    Each case below says so in a form that is still right in the limits k = 0 and k = 1.
    """
    terms, lams = cp.Variable(s.size), lam * np.ones(s.size)
    to_base, to_power = (k - 1) * s, k * terms
    if k >= 1:
        lesser, mean = k * s, box_cox_perspective(lams, to_power, (k - 1) / k)
    elif k > 1 / 2:
        lesser, mean = s, box_cox_perspective(lams + to_base, to_power - to_base, 1 - k)
    elif k > 0:
        lesser, mean = -terms, box_cox_perspective(lams + to_power, to_base - to_power, k)
    else:
        lesser, mean = (k - 1) * terms, box_cox_perspective(lams, to_base, k / (k - 1))
    return Bound(terms, [lesser <= mean.expression, *mean.constraints])
