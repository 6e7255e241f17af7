"""The robust risk over a ball or a share, of rows or of groups: by its definition, and its dual."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from reference._checks import Vector, group_indices, number, row_counts, vector
from reference._solve import solve
from reference._twins import worst_case


def robust_weights(
    losses: ArrayLike,
    *,
    rho: float | None = None,
    share: float | None = None,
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
        The weights obey D(p) <= rho. It may be infinite. Give either this or `share`.
    share : float in (0, 1], optional
        The weights obey n p <= 1 / share, so the risk is the mean of the worst `share` of the rows.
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
    weights = ConicSet(values.size, rho, share, k, sample_weight, sample_group)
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
    ) -> None:
        if (rho is None) == (share is None):
            raise ValueError("give exactly one of rho and share")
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

    @property
    def is_polyhedron(self) -> bool:
        """Then the dual is piecewise linear, has no cones, and takes convex losses as ceilings."""
        return self.rho in (0, math.inf)

    def for_rows(self, group_weights: Vector) -> Vector:
        """Spread each group's weight over its rows, in proportion to their counts."""
        return np.asarray(self.group_means.T @ group_weights)

    def maximiser(self, means: Vector) -> Vector:
        """The groups' weights in the worst case, by its definition."""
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
        ceilings can rise supplies the max(0, .) that f* has for k > 1.
        """
        mean, k, radius = self.proportions, self.k, self.rho / self.sizes.sum()
        eta = cp.Variable()
        if radius == 0 or self.share == 1:
            return mean @ ceilings, []
        if self.share is not None and self.share > mean.min():
            return eta + mean @ cp.pos(ceilings - eta) / self.share, []
        if radius == math.inf:  # also a share that fits inside any one group
            return cp.max(ceilings), []
        if k == 2:  # lam has a closed form, and the solver is steadier without it
            deviation = cp.norm(cp.multiply(np.sqrt(mean), ceilings - eta))
            return mean @ ceilings + np.sqrt(2 * radius) * deviation, []
        lam, power = cp.Variable(nonneg=True), cp.Variable(mean.size)
        lams = lam * np.ones(mean.size)
        base = lams + (k - 1) * (ceilings - eta)
        if k == 0:
            return eta + lam * radius + mean @ cp.rel_entr(lams, base), []
        if k == 1:  # at the best eta the mean of f* is 0, and the solver is steadier if told so
            cone = cp.ExpCone(ceilings - eta, lams, power)
            return eta + lam * radius, [cone, mean @ power <= lam]
        if k > 1:
            cone = cp.PowCone3D(power, lams, base, 1 - 1 / k)
        elif k > 0:
            cone = cp.PowCone3D(power, base, lams, 1 - k)
        else:
            cone = cp.PowCone3D(base, lams, power, k / (k - 1))
        return eta + lam * radius + (mean @ power - lam) / k, [cone]
