"""The robust risk of rows or of groups, for each kind of size: by its definition, and its dual."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from reference._ball import Ball, f
from reference._checks import Vector, group_indices, number, row_counts, vector
from reference._solve import solve
from reference._twins import worst_case


def robust_weights(
    losses: ArrayLike,
    *,
    rho: float | None = None,
    share: float | None = None,
    temperature: float | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: Iterable[Hashable] | None = None,
) -> Vector:
    """The weights p, summing to 1, that maximise `p @ losses`, which is then the robust risk.

    Parameters
    ----------
    losses : array-like of shape (n,)
        Finite numbers.
    rho : float, optional
        The weights obey D(p) <= rho. It may be infinite. Give exactly one of the three sizes.
    share : float in (0, 1], optional
        The weights obey n p <= 1 / share, so the risk is the mean of the worst `share` of the rows.
    temperature : float above 0, optional
        The weights are free, and both what they maximise and the risk are
        `p @ losses` - temperature D(p) / n.
    k : float from -10 to 10, default 2
        The divergence f_k. It has no effect with a `share`.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum.
    sample_group : iterable of n hashable labels, optional
        n p is the same for all the rows of a group.

    Returns
    -------
    ndarray of shape (n,)
        Each row's weight. Where several answers do as well, any may be returned.

    Raises
    ------
    SolverFailure
        If no answer passes its checks.

    Examples
    --------
    >>> robust_weights([1, 2, 3, 4], share=0.5).round(6)
    array([0. , 0. , 0.5, 0.5])
    >>> robust_weights([1, 2, 3, 4], rho=float("inf"), sample_group="abab").round(6)
    array([0. , 0.5, 0. , 0.5])
    """
    values = vector("losses", losses)
    weights = ConicSet(values.size, rho, share, k, sample_weight, sample_group, temperature)
    return weights.for_rows(weights.maximiser(weights.group_means @ values))


class ConicSet:
    """The weights that the worst case may choose. Without groups, each row is a group."""

    def __init__(
        self,
        size: int,
        rho: float | None = None,
        share: float | None = None,
        k: float = 2.0,
        sample_weight: ArrayLike | None = None,
        sample_group: Iterable[Hashable] | None = None,
        temperature: float | None = None,
    ) -> None:
        if sum(each is not None for each in (rho, share, temperature)) != 1:
            raise ValueError("give exactly one of rho, share and temperature")
        self.temperature = None if temperature is None else number("temperature", temperature, 0)
        if self.temperature == 0:
            raise ValueError("temperature must be above 0")
        self.k = number("k", k, -10, 10)
        self.share = None if share is None else number("share", share, 0, 1)
        if self.share == 0:
            raise ValueError("share must be above 0")
        self.rho = math.inf if rho is None or rho == math.inf else number("rho", rho, 0)

        counts = row_counts(sample_weight, size)
        present = np.flatnonzero(counts)
        labels = present
        if sample_group is not None:
            labels = group_indices(sample_group, size)[present]
        groups = np.unique(labels, return_inverse=True)[1]
        self.sizes = np.bincount(groups, counts[present])
        self.proportions = self.sizes / self.sizes.sum()
        self.group_means = sparse.csr_array(
            (counts[present] / self.sizes[groups], (groups, present)),
            shape=(self.sizes.size, size),
        )

    def for_rows(self, group_weights: Vector) -> Vector:
        """Spread each group's weight over its rows, in proportion to their counts."""
        return np.asarray(self.group_means.T @ group_weights)

    def charge(self, group_weights: Vector) -> float:
        """temperature D(p) / n, or 0 if there is no temperature."""
        if self.temperature is None:
            return 0.0
        ratios = cp.Constant(np.maximum(group_weights / self.proportions, np.finfo(float).tiny))
        return float(self.temperature * self.proportions @ f(ratios, self.k).value)

    def maximiser(self, means: Vector) -> Vector:
        """The groups' weights in the worst case, by its definition."""
        if self.temperature is not None:
            # No weights pay more than they can gain, so a ball of twice that size cannot bind.
            rho = 2 * self.sizes.sum() * np.ptp(means) / self.temperature
            ball = Ball(means.size, rho, self.k, None, self.sizes)
            return ball.maximise(means, penalty=self.temperature)
        if self.rho < math.inf:
            return worst_case(means, rho=self.rho, k=self.k, sample_weight=self.sizes)
        p = cp.Variable(means.size, nonneg=True)
        caps = np.minimum(self.proportions / self.share, 1) if self.share else 1
        rewards = (means - means.max()) / (np.ptp(means) or 1)
        solve(cp.Problem(cp.Maximize(rewards @ p), [cp.sum(p) == 1, p <= caps]))
        return np.asarray(np.clip(p.value, 0, caps))

    def dual(self, ceilings: cp.Expression) -> tuple[cp.Expression, list[Any]]:
        """An expression and its constraints. Its least value is the risk of the groups' losses.

        `ceilings` may lie anywhere above those losses, and are minimised over too. For a share the
        dual is Rockafellar and Uryasev's. For a ball it is the least
        eta + lam radius + mean of lam f*((ceilings - eta) / lam) over eta and lam >= 0, where
        f*(s) = ((1 + (k - 1) s)^(k / (k - 1)) - 1) / k is the Fenchel conjugate of f_k. That the
        ceilings can rise supplies the max(0, .) that f* has for k > 1. With a temperature, lam is
        that temperature and there is no radius.
        """
        mean, k, radius = self.proportions, self.k, self.rho / self.sizes.sum()
        eta = cp.Variable()
        if self.temperature is not None:
            return self._divergence_dual(ceilings, eta, self.temperature)
        if radius == 0 or self.share == 1:
            return mean @ ceilings, []
        if self.share is not None and self.share > mean.min():
            return eta + mean @ cp.pos(ceilings - eta) / self.share, []
        if radius == math.inf:  # also a share that fits inside any one group
            return cp.max(ceilings), []
        if k == 2:  # lam has a closed form, and the solver is steadier without it
            deviation = cp.norm(cp.multiply(np.sqrt(mean), ceilings - eta))
            return mean @ ceilings + np.sqrt(2 * radius) * deviation, []
        lam = cp.Variable(nonneg=True)
        risk, cones = self._divergence_dual(ceilings, eta, lam)
        return risk + lam * radius, cones

    def _divergence_dual(
        self, ceilings: cp.Expression, eta: cp.Variable, lam: cp.Variable | float
    ) -> tuple[cp.Expression, list[Any]]:
        """eta + mean of lam f*((ceilings - eta) / lam), and its cones."""
        mean, k = self.proportions, self.k
        if k == 2:
            deviations = cp.multiply(np.sqrt(mean), ceilings - eta)
            return mean @ ceilings + cp.quad_over_lin(deviations, 2 * lam), []
        power, lams = cp.Variable(mean.size), lam * np.ones(mean.size)
        base = lams + (k - 1) * (ceilings - eta)
        if k == 0:
            return eta + mean @ cp.rel_entr(lams, base), []
        if k == 1:  # at the best eta the mean of f* is 0, and the solver is steadier if told so
            return eta, [cp.ExpCone(ceilings - eta, lams, power), mean @ power <= lam]
        if k > 1:
            cone = cp.PowCone3D(power, lams, base, 1 - 1 / k)
        elif k > 0:
            cone = cp.PowCone3D(power, base, lams, 1 - k)
        else:
            cone = cp.PowCone3D(base, lams, power, k / (k - 1))
        return eta + (mean @ power - lam) / k, [cone]
