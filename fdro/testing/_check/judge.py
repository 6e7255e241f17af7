"""Whether an answer is right and, if it is not, how it is wrong and how badly."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from fdro.testing._check.case import Case, unit_of
from fdro.testing._check.oracles import Oracle
from fdro.testing._exact import Vector

# The rounding error of f_k as its formula is written, for each row.
ROUNDING_IN_F = 1e-13
# A ball that binds has one maximiser. This share of rho keeps rounding from making it look slack.
ROUNDING_IN_D = 1e-12
# A maximiser is sought within this share of tol, so that it is still within tol after rounding.
JUST_INSIDE = 0.99


class Finding(NamedTuple):
    """The kind of failure, if any, with the errors that could be measured."""

    kind: str | None = None
    detail: str = ""
    error: float | None = None  # the one that `tol` limits: of the weights, or of a returned risk
    risk_error: float | None = None
    # Failures are ranked by this, which is infinite if there was no usable answer. It is the error
    # in the risk or else in the mass: the error in q would rank noise at a large n above a blunder.
    severity: float = math.inf


def judge(case: Case, answer: Vector, expected: Vector, tol: float, oracle: Oracle) -> Finding:
    """Compare the routine's answer with the right weights, which `oracle` gave."""
    is_risk = case.task.operation == "risk"
    if answer.size != 1 if is_risk else answer.shape != (case.n,):
        wanted = "that of one number" if is_risk else (case.n,)
        return Finding("wrong shape", f"the shape is {answer.shape}, not {wanted}")
    if not (finite := np.isfinite(answer)).all():
        return Finding("NaN", f"{'the risk' if is_risk else 'a weight'} is {answer[~finite][0]}")
    with np.errstate(all="ignore"):
        if is_risk:
            return _judge_risk(case, answer.item(), expected, tol, oracle)
        return _judge_weights(case, answer, expected, tol, oracle)


def risk_unit(case: Case, expected: Vector) -> float:
    """What an error in the risk is measured against."""
    if case.task.delta is None:
        return unit_of(case.losses)
    return float(np.abs(case.losses).max() or 1.0) * max(1.0, float(expected.sum()))


def _judge_risk(case: Case, risk: float, expected: Vector, tol: float, oracle: Oracle) -> Finding:
    right, unit = oracle.risk(case, expected), risk_unit(case, expected)
    error = abs(risk - right) / unit
    if error <= tol:
        return Finding(error=error)
    kind, detail = "too high" if risk > right else "too low", f"the risk is {risk:.12g}"
    if case.task.delta is None and risk > (largest := case.losses.max()) + tol * unit:
        kind, detail = "above the largest loss", f"{detail}, and that loss {largest:.12g}"
    if case.task.delta is None and risk < (mean := case.losses.mean()) - tol * unit:
        kind, detail = "below the mean", f"{detail}, and the mean {mean:.12g}"
    # Beside the range alone, slight noise at a large offset would outrank a blunder.
    return Finding(kind, detail, error, error, severity=abs(risk - right) / max(unit, abs(right)))


def _judge_weights(case: Case, p: Vector, expected: Vector, tol: float, oracle: Oracle) -> Finding:
    error = case.error(p, expected)
    if error <= tol:
        return Finding(error=error)
    if case.task.takes_losses and not case.temperature:
        other = _best_maximiser_near(case, p, expected, tol, oracle)
        if other is not None and case.error(p, other) <= tol:
            return Finding(error=0.0)

    kind, detail = _first_broken_condition(case, p, tol, oracle)
    mass = max(1.0, float(expected.sum()))
    if not case.task.takes_losses:
        return Finding(kind, detail, error, severity=float(np.abs(p - expected).sum()) / mass)
    gap = oracle.risk(case, p) - oracle.risk(case, expected)
    risk_error = math.inf if math.isnan(gap) else abs(gap) / risk_unit(case, expected)
    severity = max(risk_error, abs(float(p.sum() - expected.sum())) / mass)
    return Finding(kind, detail, error, risk_error, severity)


def _first_broken_condition(case: Case, p: Vector, tol: float, oracle: Oracle) -> tuple[str, str]:
    """The kind of failure of weights that are wrong, and what shows it."""
    _, size, k, delta = case.task
    q, floor = case.n * p, delta or 0.0
    if q.min() < floor - tol:
        kind = "negative weight" if delta is None else "below the floor"
        return kind, f"the least n p is {q.min():.9g}"
    if delta is None and abs(p.sum() - 1) > tol:
        return "wrong sum", f"the weights sum to {p.sum():.9g}"
    if case.share and q.max() * case.share > 1 + tol:
        return "above the cap", f"the largest n p is {q.max():.9g}, over 1 / {case.share:.9g}"
    if case.rho < math.inf:
        divergence = oracle.divergence(np.maximum(q, floor), k)
        if divergence > case.rho * (1 + tol) + ROUNDING_IN_F * case.n:
            rho = "rho" if size == "rho" else "n times the radius"
            return "outside the ball", f"D(p) is {divergence:.9g}, and {rho} {case.rho:.9g}"
    return "not optimal", "the weights are in the set, but others do better"


def _best_maximiser_near(
    case: Case, p: Vector, expected: Vector, tol: float, oracle: Oracle
) -> Vector | None:
    """A maximiser whose tied rows are within `tol` of p, if there is one.

    Maximisers differ only where weight can move without changing the risk: among the losses at
    a share's quantile, among the largest losses on the simplex set, and at losses of 0 on the
    relaxed set. Of the weights there that are near enough, the most even have the least divergence.
    So it is enough to try those.
    """
    losses, delta = case.losses, case.task.delta
    if case.share:
        tied = losses == losses[expected > 0].min()
    else:
        tied = losses == (losses.max() if delta is None else 0)
    q, given = case.n * expected, case.n * p[tied]
    reach = JUST_INSIDE * tol / (1 + tol) * np.maximum(1, given)  # tol is relative to the maximiser
    cap = 1 / case.share if case.share else math.inf
    low, high = (np.clip(given + sign * reach, delta or 0, cap) for sign in (-1, 1))
    level = 1.0
    if delta is None:
        total = q[tied].sum()
        if not low.sum() <= total <= high.sum():
            return None
        level = brentq(lambda x: np.clip(x, low, high).sum() - total, 0, high.max(), maxiter=500)
    q[tied] = np.clip(level, low, high)
    inside = oracle.divergence(q, case.task.k) <= case.rho * (1 - ROUNDING_IN_D)
    return q / case.n if inside else None
