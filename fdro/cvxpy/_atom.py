"""The robust risk as an atom: the user sees the risk itself, and the solver sees its dual."""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms import NONNEG_ATOMS, SOC_ATOMS
from cvxpy.atoms.atom import Atom
from cvxpy.reductions.dcp2cone.canonicalizers import CANON_METHODS
from scipy import sparse

from fdro._weights import WeightSet
from fdro.cvxpy._dual import Dual

LARGEST_UNIT = 1e7  # it multiplies the objective, and Clarabel stalls on larger coefficients
ROUNDING = 1e-12  # losses that differ by less than this part of their size count as equal


class RobustRisk(Atom):  # type: ignore[misc]
    """CVXPY chooses a solver by the type of each atom. This one needs second-order cones."""

    def __init__(self, losses: cp.Expression, weight_set: WeightSet) -> None:
        self.weight_set = weight_set
        super().__init__(losses)

    def get_data(self) -> list[object]:
        return [self.weight_set]

    def name(self) -> str:
        return f"robust_risk({self.args[0].name()})"

    def shape_from_args(self) -> tuple[int, ...]:
        return ()

    def sign_from_args(self) -> tuple[bool, bool]:
        return self.args[0].is_nonneg(), self.args[0].is_nonpos()

    def is_atom_convex(self) -> bool:
        return True

    def is_atom_concave(self) -> bool:
        return False

    def is_incr(self, idx: int) -> bool:
        return True

    def is_decr(self, idx: int) -> bool:
        return False

    def numeric(self, values: list[Any]) -> np.float64 | None:
        if (losses := values[0]) is None:
            return None
        if not np.isfinite(losses).all():
            return np.float64(np.inf if np.max(losses) == np.inf else np.nan)
        return np.float64(self.weight_set.risk(np.asarray(losses, dtype=np.float64)).risk)

    def _grad(self, values: list[Any]) -> list[Any]:
        """By Danskin's theorem, the worst-case weights."""
        losses = np.asarray(values[0], dtype=np.float64)
        if not np.isfinite(losses).all():
            return [None]
        return [sparse.csc_array(self.weight_set.worst_case(losses)[:, None])]


class PiecewiseLinearRisk(RobustRisk):
    """The risk of a share, or of the worst row or group, needs only linear constraints."""


def risk_atom(losses: cp.Expression, weight_set: WeightSet) -> RobustRisk:
    kind = PiecewiseLinearRisk if Dual.of(weight_set).is_linear else RobustRisk
    return kind(losses, weight_set)


def _for_the_solver(risk: RobustRisk, args: list[cp.Expression], **context: Any) -> Any:
    """`args` holds an affine upper bound on the losses, which CVXPY has already made."""
    dual = Dual.of(risk.weight_set)
    return dual.bound(args[0], _unit_of(risk.args[0], dual.is_linear))


def _unit_of(losses: cp.Expression, is_linear: bool) -> float:
    """What to divide the losses by, so that the solver's tolerances suit them.

    Linear constraints do best if the losses then spread over about 1. With cones, Clarabel is most
    accurate at about 0.01, and it copes with 1e-4 to 1e3. The spread at the optimum is not known,
    so it is guessed from that at two points.
    """
    at_zero, at_one = (_spread(losses, total) for total in (0.0, 1.0))
    spread = max(at_zero, at_one)
    if at_zero:  # as with residuals, which may be far smaller at the optimum than at either point
        unit = min(spread, 1.0) if is_linear else 3 * min(spread, math.sqrt(spread))
    elif is_linear:
        unit = spread
    else:  # as with returns, whose holdings sum to 1 or, if the returns are small, perhaps to more
        unit = 100 * max(spread, math.sqrt(spread) / 3)
    return min(unit, LARGEST_UNIT) or 1.0


def _spread(losses: cp.Expression, total: float) -> float:
    """The losses' standard deviation where each variable has this sum, or 0 if none shows."""
    if any(parameter.value is None for parameter in losses.parameters()):
        return 0.0
    constants = {id(x): cp.Constant(total * _uneven(x.shape)) for x in losses.variables()}
    with np.errstate(all="ignore"):  # the point may be outside the losses' domain
        values = losses.tree_copy(constants).value
        spread = float(np.std(values))
    return spread if ROUNDING * np.max(np.abs(values)) < spread < math.inf else 0.0


def _uneven(shape: tuple[int, ...]) -> Any:
    """Entries that sum to 1. Equal ones would cancel returns that are measured from their mean."""
    entries = np.sqrt(1.0 + np.indices(shape).sum(axis=0))  # symmetric, as a matrix may have to be
    return entries / entries.sum()


CANON_METHODS[RobustRisk] = CANON_METHODS[PiecewiseLinearRisk] = _for_the_solver
SOC_ATOMS.append(RobustRisk)
NONNEG_ATOMS.append(PiecewiseLinearRisk)
