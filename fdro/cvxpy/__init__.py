"""The robust risk as a CVXPY expression, for problems with your own variables and constraints."""

from collections.abc import Hashable, Sequence
from typing import Any

import cvxpy as cp
from numpy.typing import ArrayLike

from fast.internal import finite_vector
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from fdro.cvxpy._atom import risk_atom
from fdro.cvxpy._present import only_present

__all__ = ["robust_risk"]


def robust_risk(
    losses: cp.Expression | ArrayLike,
    *,
    rho: float | None = None,
    radius: float | None = None,
    share: float | None = None,
    temperature: float | None = None,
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
    rho, radius, share, temperature : float, optional
        The size of the set, as in `fdro.robust_risk`. Give one at most. They are numbers, not
        CVXPY parameters.
    k : float from -10 to 10, default 2
        The divergence. It has no effect with a `share`.
    sample_weight : array-like of shape (n,), optional
        Counts: 2 is a repeated row and 0 an absent one, whose loss need not even be defined.
    sample_group : array-like of n hashable labels, optional
        The worst case then reweights whole groups. With no size, the risk is the worst group's.

    Returns
    -------
    cvxpy.Expression
        A scalar whose `value` is `fdro.robust_risk` of `losses.value`, also where it stands in a
        constraint that is slack.

    Notes
    -----
    The solver is handed the dual of the worst case. That is linear for a share or the worst group,
    and otherwise needs only second-order cones: one at k = 2, and up to nine a row at other k.

    Examples
    --------
    The point whose distance to the farther half of four others is least on average:

    >>> import cvxpy as cp
    >>> import numpy as np
    >>> x = cp.Variable()
    >>> risk = robust_risk(cp.abs(x - np.array([0, 1, 2, 9])), share=0.5)
    >>> round(float(cp.Problem(cp.Minimize(risk), [x <= 0.5]).solve()), 6)
    5.0
    """
    losses = _checked_losses(losses)
    if any(isinstance(size, cp.Expression) for size in (rho, radius, share, temperature)):
        raise TypeError(
            "rho, radius, share and temperature must be numbers: build an expression for each value"
        )
    rows = checked_rows(losses.size, sample_weight, sample_group)
    weight_set = rows.weight_set(Size(rho, radius, share, k, temperature))
    if rows.present is not None:
        losses = only_present(losses, rows.present)
    return risk_atom(losses, weight_set)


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
