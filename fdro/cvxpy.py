"""The robust risk as a CVXPY expression, for problems with your own variables and constraints."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.wraps import Wrap
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from cvxpy.transforms import indicator
from cvxpy.utilities.power_tools import gm_constrs
from numpy.typing import ArrayLike
from scipy import sparse

from fast.internal import finite_vector
from fdro._risk.risk import weighted_mean
from fdro._weights import WeightSet
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from reference.internal import NEAREST_K, ConicSet

__all__ = ["robust_risk"]

# A power cone whose exponent is a / b equals about 2 log2(b) second-order cones (Ben-Tal and
# Nemirovski, Lectures on Modern Convex Optimization). This b covers every k with two decimals.
LARGEST_DENOMINATOR = 1100
LEAST_EXPONENT = 1 / 16  # nearer to 0 or 1, as k is then, those cones lose digits
ROUNDING = 1e-12  # an exponent this near a fraction differs from it only by rounding


def robust_risk(
    losses: cp.Expression | ArrayLike,
    *,
    rho: float | None = None,
    radius: float | None = None,
    share: float | None = None,
    k: float = 2.0,
    sample_weight: ArrayLike | None = None,
    sample_group: ArrayLike | Sequence[Hashable] | None = None,
) -> cp.Expression:
    """The robust risk of a convex vector expression, as a convex scalar expression.

    Minimise it or bound it from above, beside any other terms and constraints.

    Parameters
    ----------
    losses : cvxpy.Expression of shape (n,)
        A convex or affine loss for each row or scenario.
    rho, radius, share : float, optional
        The size of the set, as in `fdro.robust_risk`. Give one at most. They are numbers, not
        CVXPY parameters.
    k : float from -10 to 10, default 2
        The divergence. It has no effect with a `share`.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one. n is their sum.
    sample_group : array-like of n hashable labels, optional
        The worst case then reweights whole groups.

    Returns
    -------
    cvxpy.Expression
        A scalar whose `value` is `fdro.robust_risk` of `losses.value`, also where it stands in a
        constraint that is slack.

    Notes
    -----
    The solver is handed the dual of the worst case. That is linear for a share or an infinite
    radius, and needs exponential cones at k = 0 and 1. Any k with two decimals that is at least
    0.1 from those needs second-order cones, and the rest may need power cones. A k within 5e-5 of
    0 or 1 is handed over as that limit, since no solver could tell them apart.

    Clarabel, the default, has all these cones. If it stalls on thousands of exponential or power
    cones, try `solve(solver="CLARABEL", max_step_fraction=0.8)`.

    Examples
    --------
    The point whose distance to the farther half of four others is least on average:

    >>> x = cp.Variable()
    >>> risk = robust_risk(cp.abs(x - np.array([0, 1, 2, 9])), share=0.5)
    >>> round(float(cp.Problem(cp.Minimize(risk), [x <= 0.5]).solve()), 6)
    5.0
    """
    losses = _checked_losses(losses)
    if any(isinstance(size, cp.Expression) for size in (rho, radius, share)):
        raise TypeError("rho, radius and share must be numbers: build an expression for each value")
    rows = checked_rows(losses.size, sample_weight, sample_group)
    weight_set = rows.weight_set(Size(rho, radius, share, k))
    definition = weight_set.definition()
    if min(abs(k), abs(k - 1)) < NEAREST_K:
        definition["k"] = round(k)
    losses = rows.select(losses)
    return _RobustRisk(_dual(losses, ConicSet(rows.size, **definition)), losses, weight_set)


def _checked_losses(losses: Any) -> cp.Expression:
    if isinstance(losses, list | tuple) and any(isinstance(x, cp.Expression) for x in losses):
        losses = cp.hstack(losses)
    elif not isinstance(losses, cp.Expression):
        losses = cp.Constant(finite_vector("losses", losses))
    if losses.ndim != 1 or losses.size == 0:
        raise ValueError(
            f"losses must be one-dimensional and not empty, not of shape {losses.shape}"
        )
    if losses.is_complex() or not losses.is_convex():
        raise ValueError(
            "losses must be real, and convex by CVXPY's rules (DCP). For the worst case of a "
            "concave reward, take -robust_risk(-rewards)"
        )
    return losses


def _dual(losses: cp.Expression, weights: ConicSet) -> cp.Expression:
    """An expression whose least value over its own variables is the risk."""
    means = weights.group_means @ losses
    if weights.is_polyhedron:
        return weights.dual(means)[0]
    ceilings = cp.Variable(means.size)
    bound, cones = weights.dual(ceilings)
    constraints = [each for cone in cones for each in _for_any_solver(cone)]
    return bound + _Indicator([means <= ceilings, *constraints])


def _for_any_solver(cone: cp.Constraint) -> list[cp.Constraint]:
    """The cone as second-order cones if it can be, and a harmless constraint of the same kind.

    With its default settings, Clarabel often stalls on a thousand power cones. The harmless
    constraint is there because CVXPY, to choose a solver, looks in an indicator for atoms alone.
    """
    x = cp.Variable()
    if isinstance(cone, cp.ExpCone):
        return [cone, cp.exp(x) <= 4 * x]
    if not isinstance(cone, cp.PowCone3D):
        return [cone]
    exponent = float(cone.alpha.value.flat[0])
    fraction = Fraction(exponent).limit_denominator(LARGEST_DENOMINATOR)
    if min(fraction, 1 - fraction) < LEAST_EXPONENT or abs(fraction - exponent) > ROUNDING:
        return [cone, cp.power(x, 1.5, approx=False) <= 4 * x]
    return [*gm_constrs(cone.z, [cone.x, cone.y], (fraction, 1 - fraction)), cp.square(x) <= 4 * x]


class _Indicator(indicator):  # type: ignore[misc]
    """0 where its constraints hold. Before CVXPY 1.10 an indicator could not be copied."""

    def copy(self, args: Any = None, id_objects: Any = None) -> "_Indicator":
        return _Indicator(list(self.args if args is None else args))


class _RobustRisk(Wrap):  # type: ignore[misc]
    """The solver sees the dual, and the user sees the risk itself.

    The dual has variables of its own. It equals the risk only where the solver had a reason to
    minimise over them, and it has no value before a solve.
    """

    def __init__(self, dual: cp.Expression, losses: cp.Expression, weight_set: WeightSet) -> None:
        self._losses, self._weight_set = losses, weight_set
        super().__init__(dual)

    def get_data(self) -> list[object]:
        return [self._losses, self._weight_set]

    def name(self) -> str:
        return f"robust_risk({self._losses.name()})"

    def sign_from_args(self) -> tuple[bool, bool]:
        return self._losses.is_nonneg(), False

    def _value_impl(self) -> np.float64 | None:
        if (values := self._losses.value) is None:
            return None
        if not np.isfinite(values).all():
            return np.float64(np.inf if np.max(values) == np.inf else np.nan)
        return np.float64(weighted_mean(values, self._weight_set.worst_case(values)))

    @property
    def grad(self) -> dict[cp.Variable, Any]:
        """By Danskin's theorem, the gradient of the losses averaged with the worst-case weights."""
        values = self._losses.value
        if values is None or not np.isfinite(values).all():
            return dict.fromkeys(self.variables())
        own = {var: sparse.csc_array((var.size, 1)) for var in self.variables()}
        return own | dict((self._weight_set.worst_case(values) @ self._losses).grad)


# CVXPY looks up by exact type what to hand to the solver. For the wrapper, that is the dual.
CANON_METHODS[_Indicator] = CANON_METHODS[indicator]
CANON_METHODS[_RobustRisk] = lambda risk, args, **context: (args[0], [])
