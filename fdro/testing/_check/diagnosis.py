"""Whether a failing routine is right by another convention: of the size, the sign or k.

The routine answers a few small, benign inputs once. Each combination of conventions is then tried
on those answers, and the one that fits best is named if it fits them all.
"""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from fdro.testing._check.case import BALLS, SIZES, Case, Task
from fdro.testing._check.families import vectors_for
from fdro.testing._check.judge import judge
from fdro.testing._check.oracles import FAST
from fdro.testing._exact import Vector

# Each n and size. The sizes are valid, and bind, whichever of the four kinds they are read as.
PROBES = ((7, 0.31), (3, 0.45), (4, 0.38), (5, 0.24), (6, 0.41), (8, 0.17), (9, 0.13), (12, 0.28))
USUAL_K = (2.0, 1.0, 0.0, -1.0, 0.5, 1.5, 3.0, -0.5, -2.0, 2.5, 4.0)
# A routine of another convention may also be less accurate than `tol` asks,
LOOSEST_FIT = 1e-3
# but that convention must fit it this many times better than ours.
CLEAR_LEAD = 30.0
ROUNDING = 1e-12  # errors below this are alike
NOUNS = {"rho": "rho", "radius": "a radius", "share": "a share", "temperature": "a temperature"}


class Reading(NamedTuple):
    """A meaning of the routine's last argument: a kind of size, and its value for a size and n."""

    size: str | None
    value: Callable[[float, int], float]
    clause: str = ""


class Sign(NamedTuple):
    """The factors of the routine's input, and of a risk that it returns."""

    given: int
    returned: int
    clause: str = ""


class Probe(NamedTuple):
    case: Case
    answer: Vector


def diagnose(name: str, task: Task, ask: Callable[[Case], Vector | None], tol: float) -> str | None:
    """A sentence that names the routine's convention, if it has one and that is not ours."""
    probes = []
    for case in _cases(task):
        if (answer := ask(case)) is None:
            return None
        probes.append(Probe(case, answer))
    ours = max(_error(probe, tol) for probe in probes)
    if ours <= tol:
        return None

    with np.errstate(all="ignore"):  # the sum of a broken routine's weights may overflow
        probes, returns = _as_returned(probes)
    task = probes[0].case.task
    least, clauses = min(max(tol, LOOSEST_FIT), ours / CLEAR_LEAD), None
    other_k = [k for k in dict.fromkeys([*USUAL_K, 1 - task.k]) if k != task.k and k <= 10]
    for k, sign, reading in product([task.k, *other_k], _signs(task), _readings(task)):
        if reading.size == "share" and k != task.k:
            continue
        worst = 0.0
        for probe in probes:
            worst = max(worst, _error(_reread(probe, reading, sign, k), tol))
            if worst >= least:
                break
        else:
            # Of two that fit alike, the earlier is kept, since it departs less from ours.
            least = worst / 2 - ROUNDING
            divergence = f"it has k = {k:g}, not k = {task.k:g}" if k != task.k else ""
            clauses = [returns, reading.clause, sign.clause, divergence]
    if clauses is None:
        return None
    return f"{name} follows another convention: {'; '.join(filter(None, clauses))}."


def _cases(task: Task) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for n, size in PROBES:
        values = 0.1 + rng.exponential(size=n)  # skewed, since that is what tells each k apart
        vectors = vectors_for(task, values, rng.uniform(0.8, 1.2, n))
        yield Case(task, vectors, size if task.size else None)


def _error(probe: Probe, tol: float) -> float:
    error = judge(probe.case, probe.answer, FAST.weights(probe.case), tol, FAST).error
    return math.inf if error is None else error


def _as_returned(probes: list[Probe]) -> tuple[list[Probe], str]:
    """The probes for the operation that the shapes and sums of the answers suggest."""
    task = probes[0].case.task
    operation, clause = task.operation, ""
    if operation == "worst_case" and all(answer.size == 1 for _, answer in probes):
        operation, clause = "risk", 'it returns the risk, not the weights (operation="risk")'
    elif operation == "risk" and all(answer.size == case.n for case, answer in probes):
        operation = "worst_case"
        clause = 'it returns the weights, not the risk (operation="worst_case")'
    elif operation != "risk" and all(abs(a.sum() / case.n - 1) < LOOSEST_FIT for case, a in probes):
        clause = "it returns n p, whose mean is 1, not p"
        probes = [Probe(case, answer / case.n) for case, answer in probes]
    task = task._replace(operation=operation)
    return [Probe(case._replace(task=task), answer) for case, answer in probes], clause


def _reread(probe: Probe, reading: Reading, sign: Sign, k: float) -> Probe:
    """The case that a routine of this convention has solved, and its answer in our terms."""
    case, answer = probe
    size = reading.value(case.size, case.n) if case.size and reading.size else None
    vectors = (*case.vectors[:-1], sign.given * case.vectors[-1])
    task = case.task._replace(size=reading.size, k=k)
    return Probe(Case(task, vectors, size), sign.returned * answer)


def _signs(task: Task) -> Iterator[Sign]:
    yield Sign(1, 1)
    if task.operation == "mirror_step":
        yield Sign(-1, 1, "it takes losses in place of gains, and so descends")
    if task.takes_losses:
        yield Sign(-1, 1, "it takes gains in place of losses")
    if task.operation == "risk":
        yield Sign(-1, -1, "it takes gains in place of losses, and returns their worst mean")


def _readings(task: Task) -> Iterator[Reading]:
    """Those that the task allows, the plainer first."""
    ours = task.size
    if ours is None:
        yield Reading(None, _times(1))
        return
    if not task.takes_losses and not task.delta:
        yield Reading(None, _times(1), "it ignores the ball (size=None)")
    kinds = SIZES if task.takes_losses and not task.delta else BALLS
    for kind in sorted(kinds, key=lambda kind: kind != ours):
        other = "" if kind == ours else f"it takes {NOUNS[kind]} in place of {NOUNS[ours]}"
        yield Reading(kind, _times(1), other and f'{other} (size="{kind}")')
        for _, value, clause in _rescalings(kind):
            yield Reading(kind, value, "; ".join(filter(None, [other, clause])))


def _rescalings(kind: str) -> Iterator[Reading]:
    yield Reading(kind, _times(0.5), f"it is right for half the {kind} that it is given")
    yield Reading(kind, _times(2), f"it is right for twice the {kind} that it is given")
    if kind == "share":
        yield Reading(kind, lambda x, n: 1 - x, "it takes the share's complement, 1 - share")
    if kind == "temperature":
        yield Reading(kind, lambda x, n: 1 / x, "it takes the reciprocal, 1 / temperature")
        yield Reading(kind, lambda x, n: n * x, "it charges for D(p), not for D(p) / n")
    if kind == "radius":
        tail = "it takes a tail mass a, as an EVaR does, for the radius -log(a)"
        yield Reading(kind, lambda x, n: -math.log(x), tail)
        level = "it takes a level a, as an EVaR does, for the radius -log(1 - a)"
        yield Reading(kind, lambda x, n: -math.log1p(-x), level)


def _times(factor: float) -> Callable[[float, int], float]:
    return lambda size, n: factor * size
