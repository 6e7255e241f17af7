r"""One set of optimality conditions certifies every O(n) update.

Let $z$ be $f_k'(n w)$ for `project`, $f_k'(n p) + n^{k-1} g$ for `mirror_step` with the gain $g$,
and the losses for `worst_case`. A member $p$ of the set is the answer if and only if some $s > 0$
and $\eta$ have

$$f_k'(n p_i) = \max(f_k'(\mathrm{floor}), \, s z_i + \eta),$$

where $\eta = 0$ on the relaxed set, $s \leq 1$ except for `worst_case`, and $D(p) = \rho$ unless
$s = 1$. These are the Karush-Kuhn-Tucker conditions of Appendix B, with $s = 1 / (1 + \lambda)$.
Here $s$ and $\eta$ are fitted to what `fast` returns. The check shares no code with it, not even
for $f_k$.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import boxcox, xlogy

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, at_most, close

claim = Claim()

KS = (-10.0, -1.0, 0.0, 0.3, 0.5, 1.0, 1.5, 2.0, 3.0, 10.0)
# `fast` promises 1e-9 in q. The powers q^(k-1) and the sums over i each lose a digit of that.
TOLERANCE = 1e-7


class UpdateInput(NamedTuple):
    """A vector to make the input of an update from, and the set to update on."""

    values: Vector  # standardised
    counts: Vector
    options: dict[str, Any]  # for `fast`


def update_inputs(run: Run) -> Iterator[UpdateInput]:
    """Every k on both sets: tiny to large balls, ties, long tails, counts and long vectors."""
    for k, relaxed, place in product(KS, (False, True), range(run.effort(9, 200))):
        n = 70_000 if place == 0 and k in (1, 2, 3) else int(run.rng.choice((5, 12, 300)))
        values = run.rng.exponential(size=n) if place % 3 else run.rng.normal(size=n)
        values = np.append(values[2:].round(1 if place % 2 else 9), (-1.0, 1.0))
        counts = run.rng.integers(1, 4, n).astype(float) if place % 4 == 3 else None
        total = n if counts is None else counts.sum()
        rho = total * 10 ** run.rng.uniform(-5 if place < 4 else -1.5, -0.4)
        delta = float(run.rng.choice((0.01, 0.5, 0.95))) if relaxed else None
        options = {"rho": rho, "k": k, "delta": delta, "sample_weight": counts}
        values = (values - values.mean()) / np.abs(values - values.mean()).max()
        yield UpdateInput(values, np.ones(n) if counts is None else counts, options)


def divergence(q: Vector, counts: Vector, k: float) -> float:
    if k == 1:
        return float(counts @ (xlogy(q, q) - q + 1))
    return float(counts @ (boxcox(q, k) - q + 1)) / (k - 1)


def conditions(p: Vector, z: Vector, capped: bool, given: UpdateInput) -> Cases:
    """p is a member of the set, and meets the conditions for this z."""
    counts, (rho, k, delta, _) = given.counts, given.options.values()
    inputs = {"n": p.size, "k": k, "rho": rho, "delta": delta}
    q, floor = p / counts * counts.sum(), delta or 0.0
    used = divergence(q, counts, k)
    yield at_most(floor - q.min(), floor * 1e-12, condition="floor", **inputs)
    yield at_most(used / rho - 1, TOLERANCE, condition="D <= rho", **inputs)
    reported = fast.divergence(p, k=k, sample_weight=counts)
    yield close(reported / rho, used / rho, TOLERANCE, condition="fast.divergence", **inputs)
    if delta is None:
        yield close(p.sum(), 1, 1e-12, condition="sum", **inputs)

    free, binds = q > floor * (1 + 1e-12), used > rho * (1 - TOLERANCE)
    if not (capped or binds):  # the ball holds a vertex, or on the relaxed set the floor is best
        yield close(p @ z, z.max() * p.sum(), 1e-12, condition="the largest loss", **inputs)
        return
    slopes, centred = boxcox(q, k - 1), z - (z[free].mean() if delta is None else 0.0)
    s = centred[free] @ slopes[free] / (centred[free] @ centred[free]) if binds else 1.0
    line = s * centred + (slopes[free].mean() if delta is None else 0.0)
    lowest = boxcox(floor, k - 1)
    error = np.abs(np.maximum(line, lowest) - slopes).max() / np.abs(slopes).max()
    yield close(error, 0, TOLERANCE, condition="stationarity", **inputs)
    yield at_most(0, s, condition="s > 0", **inputs)
    if capped:
        yield at_most(s - 1, TOLERANCE, condition="s <= 1", **inputs)


def shrunk(operation: Callable[..., Vector]) -> Callable[..., Vector]:
    return lambda *vectors, rho, **ball: operation(*vectors, rho=0.9999 * rho, **ball)


def blurred(operation: Callable[..., Vector]) -> Callable[..., Vector]:
    def faulty(*vectors: Vector, **ball: Any) -> Vector:
        factors = 1 + np.arange(vectors[-1].size) % 2 / 1e4
        return operation(*vectors[:-1], vectors[-1] * factors, **ball)

    return faulty


def faults(operation: Callable[..., Vector]) -> dict[str, dict[str, Any]]:
    return {
        "a ball 0.01% too small": {"solve": shrunk(operation)},
        "every other input 0.01% off": {"solve": blurred(operation)},
    }


def mass(run: Run, given: UpdateInput) -> Vector:
    """Positive q, which sometimes lies inside the ball and sometimes far outside."""
    reach = 10 ** run.rng.uniform(-2, 0.7) / max(1, abs(given.options["k"] - 1) / 2)
    return np.asarray(np.exp(reach * given.values))


@claim.step(r"z = \ell", by="fast.worst_case", faults=faults(fast.worst_case))
def worst_case(run: Run, solve: Callable[..., Vector] = fast.worst_case) -> Cases:
    """The worst case meets them, at any scale and offset of the losses."""
    for given in update_inputs(run):
        offset = run.rng.choice((0, -50, 50)) if given.options["delta"] is None else 0.1
        losses = (given.values + offset) * 10 ** run.rng.uniform(-2, 2)
        yield from conditions(solve(losses, **given.options), losses, False, given)


@claim.step(r"z = f_k'(n w)", by="fast.project", covers="(17)", faults=faults(fast.project))
def project(run: Run, solve: Callable[..., Vector] = fast.project) -> Cases:
    """The projection meets them."""
    for given in update_inputs(run):
        q, counts = mass(run, given), given.counts
        p = solve(q * counts / counts.sum(), **given.options)
        yield from conditions(p, boxcox(q, given.options["k"] - 1), True, given)


@claim.step(
    r"z = f_k'(n p) + n^{k-1} \mathrm{gain}", by="fast.mirror_step", faults=faults(fast.mirror_step)
)
def mirror_step(run: Run, solve: Callable[..., Vector] = fast.mirror_step) -> Cases:
    """The mirror step meets them, also where no point w has the gradient z."""
    for given in update_inputs(run):
        q, counts, k = mass(run, given), given.counts, given.options["k"]
        rise = run.rng.normal(size=q.size) * 10 ** run.rng.uniform(-2, 0.5)
        p = solve(q * counts / counts.sum(), rise * counts.sum() ** (1 - k), **given.options)
        yield from conditions(p, boxcox(q, k - 1) + rise, True, given)


@claim.step(
    r"z = f_k'(n w)", by="fast.project_by_bisection", faults=faults(fast.project_by_bisection)
)
def bisection(run: Run, solve: Callable[..., Vector] = fast.project_by_bisection) -> Cases:
    """So does the projection by the paper's own bisections, for moderate k and without counts."""
    for given in update_inputs(run):
        rho, k, delta, counts = given.options.values()
        if counts is None and abs(k) <= 3 and given.values.size <= 300:
            q = mass(run, given)
            p = solve(q / q.size, rho=rho, k=k, delta=delta, tol=1e-12)
            yield from conditions(p, boxcox(q, k - 1), True, given)


@claim.step(
    r"p_i = \sum_{j \in \mathrm{copies}(i)} p_j",
    by="fast.worst_case",
    faults={"a count of 0 taken for 1": {"least": 1}},
)
def counts_are_copies(run: Run, least: int = 0) -> Cases:
    """A row with a count has the weight of that many copies, also for a count or a rho of 0."""
    for k, delta, rho in product(KS, (None, 0.5), (0.0, 1.0, 1e4)):
        losses, counts = run.rng.normal(size=8), run.rng.permutation(8) % 4
        ball: dict[str, Any] = {"rho": rho, "k": k, "delta": delta}
        rows = np.repeat(np.arange(8), counts)
        copies = np.bincount(rows, fast.worst_case(losses[rows], **ball), minlength=8)
        p = fast.worst_case(losses, sample_weight=np.maximum(counts, least), **ball)
        yield close(p / copies.max(), copies / copies.max(), TOLERANCE, **ball)
        used = fast.divergence(p, k=k, sample_weight=counts)
        yield at_most(used - rho, TOLERANCE * (1 + rho), **ball)
