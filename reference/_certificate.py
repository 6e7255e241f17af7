"""The checker of certificates: two bounds on the optimum, from weak duality in ball arithmetic.

No number in the file is trusted. The upper bound holds for any multipliers. The weights and slopes
of the lower bound are first made feasible. So a wrong file gives loose bounds, never false ones.

Every float is read as exact, and every result is a ball that contains the true value. A comparison
of balls is true only if it is certain. What is undefined becomes NaN, which proves nothing.

The rows fall into groups, each of one row unless groups are given. A group has the share s of the
sample and the mean loss L. The worst case multiplies its share by a ratio q >= 0, with s . q = 1.
"""

import math
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import ArrayLike, NDArray

from reference._checks import Vector
from reference._witness import Data, StatedProblem, Witness, read, statement

BITS = 256
ZERO, ONE = arb(0), arb(1)

Balls = Any  # an array of balls, to which NumPy applies +, -, *, /, abs, exp and log one by one
balls, maximum = np.frompyfunc(arb, 1, 1), np.frompyfunc(arb.max, 2, 1)


@dataclass(frozen=True, eq=False)
class CheckedCertificate:
    """What was proved: `lower` <= the optimum of `problem` <= the model's objective <= `upper`."""

    lower: float
    upper: float
    gap: float
    problem: str
    coef: Vector = field(repr=False)
    intercept: Vector = field(repr=False)

    def __str__(self) -> str:
        bounds = f"{self.lower} <= the optimum <= the model's objective <= {self.upper}"
        return f"{self.problem}\nProved: {bounds}"


def check_certificate(
    path: str | os.PathLike[str],
    X: Any,
    y: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    sample_group: Iterable[Hashable] | None = None,
) -> CheckedCertificate:
    """Prove how far the model in a file of `fdro.certify` is from the optimum, despite rounding.

    The file chooses the problem and the model, so compare both with those that were claimed.

    Parameters
    ----------
    path : str or path
        The certificate.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The features, read as float64, with the rows in the order that was certified.
    y : array-like of shape (n_samples,)
        The targets or labels.
    sample_weight : array-like of shape (n_samples,), optional
        Counts, if the problem has them.
    sample_group : iterable of n_samples hashable labels, optional
        The groups, if the problem has them.

    Returns
    -------
    CheckedCertificate
        `lower` <= the optimum <= the model's objective <= `upper`, and `gap` is their difference,
        rounded up. `problem` states in words what was checked, and `coef` and `intercept` are the
        model. Printing it shows the problem and the bounds.

    Raises
    ------
    ValueError
        If the file is damaged, is too large for the data or does not fit them, or if its model
        breaks the problem's constraints.

    Examples
    --------
    >>> import fdro, tempfile
    >>> X, y = [[0], [1], [2], [3]], [0, 1, 1, 3]
    >>> model = fdro.RobustRegressor(share=0.5).fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     fdro.certify(model, X, y).save(f"{folder}/fit.json")
    ...     checked = check_certificate(f"{folder}/fit.json", X, y)
    >>> checked.gap < 1e-6, checked.problem.splitlines()[0]
    (True, 'Minimise: the mean loss of the worst share 0.5, plus (0.0001 / 2) |coef|^2')
    """
    witness, data = read(path, X, y, sample_weight, sample_group)
    with ctx.workprec(BITS), np.errstate(all="ignore"):
        risk = Risk(witness.problem, data)
        above, below = upper_bound(witness, data, risk), lower_bound(witness, data, risk)
        upper = math.nextafter(float(above.upper()), math.inf) if above.is_finite() else math.inf
        # No loss is negative, so 0 is always a lower bound.
        lower = math.nextafter(float(below.lower()), 0.0) if below > 0 else 0.0
    gap = math.nextafter(upper - lower, math.inf)
    model = np.array(witness.coef), np.array(witness.intercept)
    return CheckedCertificate(lower, upper, gap, statement(witness.problem, data), *model)


class Risk:
    """The robust risk: the greatest s . (q L), less the charge of a temperature, over allowed q."""

    def __init__(self, problem: StatedProblem, data: Data) -> None:
        counts = balls(data.counts)
        self.problem, self.k, self.groups = problem, arb(problem.k), data.groups
        self.uniform = counts / counts.sum()
        self.shares = self.group_sums(self.uniform)
        self.radius = None  # unless there is a ball, and it is finite
        if problem.rho is not None:
            self.radius = problem.rho / counts.sum()
        elif isinstance(problem.radius, float):
            self.radius = arb(problem.radius)

    def group_sums(self, terms: Balls) -> Balls:
        sums = np.full(self.groups.max() + 1, ZERO)
        np.add.at(sums, self.groups, terms)
        return sums

    def at_most(self, losses: Balls, depth: float, price: float) -> arb:
        """The risk's dual at these multipliers, or the largest loss if that is less."""
        means = self.group_sums(self.uniform * losses) / self.shares
        largest = maximum.reduce(means).upper()
        eta = largest - depth
        if self.problem.share is not None:
            dual = eta + self.shares @ maximum(means - eta, ZERO) / self.problem.share
        elif self.radius == 0:
            dual = self.shares @ means
        elif self.radius is None and self.problem.temperature is None:
            dual = largest
        else:  # by Fenchel's inequality, q (L - eta) <= price (f(q) + f*((L - eta) / price))
            price = self.problem.temperature or price
            conjugates = [f_conjugate((mean - eta) / price, self.k) for mean in means]
            dual = eta + price * (self.shares @ conjugates + (self.radius or ZERO))
        return dual if dual < largest else largest

    def at_least(self, weights: Balls) -> tuple[Balls, arb]:
        """Weights p near these, and a charge, with risk >= p . losses - charge for any losses."""
        ratios = self.group_sums(weights) / weights.sum() / self.shares
        # Both constraints are convex and 0 at q = 1, so they shrink at least in proportion.
        used = allowed = charge = ZERO
        if self.problem.share is not None:
            used, allowed = maximum.reduce(ratios) - 1, ONE / self.problem.share - 1
        elif self.radius is not None:
            used, allowed = self.shares @ [f(q, self.k) for q in ratios], self.radius
        elif self.problem.temperature is not None:
            charge = self.problem.temperature * (self.shares @ [f(q, self.k) for q in ratios])
        kept = ONE if used <= allowed else (allowed / used.upper()).min(ONE).lower()
        kept = kept if kept > 0 else ZERO
        return self.uniform * (1 - kept + kept * ratios)[self.groups], charge


def upper_bound(witness: Witness, data: Data, risk: Risk) -> arb:
    """The model's objective, which bounds the optimum too because the model is feasible."""
    problem, coef = witness.problem, balls(witness.coef)
    square = (coef * coef).sum()
    if problem.max_norm is not None and not square <= arb(problem.max_norm) * problem.max_norm:
        raise ValueError(f"the certificate's coef is longer than its max_norm, {problem.max_norm}")
    if any(witness.intercept) and not problem.fit_intercept:
        raise ValueError("the certificate's model has an intercept, but its problem has none")
    scores = product(data.X, coef.T) + balls(witness.intercept)
    losses = row_losses(problem.loss, scores, data.y)
    return risk.at_most(losses, witness.depth, witness.price) + problem.alpha * square / 2


def lower_bound(witness: Witness, data: Data, risk: Risk) -> arb:
    """The least objective when each loss is replaced by a tangent, slope . score - conjugate.

    That is linear in the model, apart from the penalty. The intercept must drop out of it, so the
    rows' weighted slopes must sum to 0.
    """
    problem = witness.problem
    weights, charge = risk.at_least(balls(witness.weights))
    slopes, conjugates = tangents(problem.loss, np.transpose(witness.slopes), data.y)
    if problem.fit_intercept and problem.loss != "multinomial":
        # Scale down the weights of the heavier side. That is allowed, as no loss is negative.
        rising = np.array(slopes[:, 0] > 0, bool)
        up, down = (sum(abs(weights * slopes[:, 0])[side], ZERO) for side in (rising, ~rising))
        weights = weights * up.min(down) / np.where(rising, up, down)
    weighted, constant = weights[:, None] * slopes, -(weights @ conjugates) - charge
    if problem.fit_intercept and problem.loss == "multinomial":
        # The risk is also at least the mean loss, and a loss is at least (chances - truth) . score
        # for any probabilities. Mix in a little of that bound, with chances that cancel the excess.
        truth = data.y[:, None] == np.arange(slopes.shape[1])
        excess, frequencies = weighted.sum(axis=0), risk.uniform @ balls(1.0 * truth)
        mixed = maximum.reduce(abs(excess) / frequencies).upper()  # so that no chance is negative
        correction = mixed * (frequencies - 1.0 * truth) - excess
        weighted = (weighted + risk.uniform[:, None] * correction) / (1 + mixed)
        constant /= 1 + mixed
    gradient = product(data.X.T.tocsr(), weighted)
    length, limit = (gradient * gradient).sum().upper().sqrt(), problem.max_norm
    if limit is not None and length >= arb(problem.alpha) * limit:
        return constant - limit * (length - arb(problem.alpha) * limit / 2)
    return constant - length * length / problem.alpha / 2


def row_losses(loss: str, scores: Balls, y: NDArray[Any]) -> Balls:
    if loss == "multinomial":
        top = maximum.reduce(scores, axis=1)
        own = scores[np.arange(y.size), y]
        return top - own + np.log(np.exp(scores - top[:, None]).sum(axis=1))
    u = scores[:, 0]
    if loss == "log_loss":
        return maximum(-y * u, ZERO) + np.log1p(np.exp(-abs(u)))
    if loss == "hinge":
        return maximum(1 - y * u, ZERO)
    return (u - y) * (u - y) if loss == "squared_error" else abs(u - y)


def tangents(loss: str, slopes: Vector, y: NDArray[Any]) -> tuple[Balls, Balls]:
    """Slopes near these, and conjugates, with loss >= slope . score - conjugate at every score."""
    if loss == "multinomial":  # the slopes are probabilities, less 1 at the true class
        truth = y[:, None] == np.arange(slopes.shape[1])
        wrong = balls(np.where(truth, 0.0, slopes.clip(0, 1)))
        wrong /= maximum(wrong.sum(axis=1, keepdims=True), ONE)
        admissible = np.where(truth, -wrong.sum(axis=1, keepdims=True), wrong)
        return admissible, x_log_x(admissible + 1.0 * truth).sum(axis=1)
    if loss == "squared_error":
        theta = balls(slopes[:, 0])
        return theta[:, None], theta * (y + theta / 4)
    if loss == "absolute_error":
        theta = balls(slopes[:, 0].clip(-1, 1))
        return theta[:, None], theta * y
    wrong = balls((-y * slopes[:, 0]).clip(0, 1))  # y is -1 or 1, so the product is exact
    conjugates = -wrong if loss == "hinge" else x_log_x(wrong) + x_log_x(1 - wrong)
    return (-y * wrong)[:, None], conjugates


def f(q: arb, k: arb) -> arb:
    """f_k(q), whose mean is the divergence."""
    if k == 0:
        return q - 1 - q.log()
    if k == 1:
        return x_log_x(q) - q + 1
    return (q**k - k * q + k - 1) / (k * (k - 1))


def f_conjugate(s: arb, k: arb) -> arb:
    """At least the greatest s q - f_k(q) over q >= 0, or NaN if that may be infinite."""
    if k == 1:
        return s.expm1()
    base = 1 + (k - 1) * s
    if k > 1:  # it rises with the base, and is flat below 0
        return (base.upper().max(ZERO) ** (k / (k - 1)) - 1) / k
    if not base > 0:
        return arb.nan()
    return -base.log() if k == 0 else (base ** (k / (k - 1)) - 1) / k


# For x >= 0. A ball that reaches 0 holds only tiny values, at which x log x is at most 0.
x_log_x = np.frompyfunc(lambda x: x * x.log() if x > 0 else x * ZERO, 1, 1)


def product(matrix: Any, columns: Balls) -> Balls:
    """matrix @ columns, for a CSR matrix of floats."""
    result = np.empty((matrix.shape[0], columns.shape[1]), dtype=object)
    for row in range(matrix.shape[0]):
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        terms = matrix.data[entries, None] * columns[matrix.indices[entries]]
        result[row] = terms.sum(axis=0, initial=ZERO)
    return result
