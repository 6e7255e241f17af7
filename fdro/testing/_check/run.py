"""`check`: its options, and the inputs that they ask for."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from numbers import Integral
from typing import Any

import numpy as np

from fast.internal import checked_ball, finite_number, finite_vector, positive_integer
from fdro._weights.size import Size
from fdro.testing._check import families as catalogue
from fdro.testing._check.case import BALLS, SIZES, VECTORS, Case, Task
from fdro.testing._check.diagnosis import diagnose
from fdro.testing._check.examiner import Examiner
from fdro.testing._check.isolated import IsolatedRoutine
from fdro.testing._check.pasteable import DEFAULT_TIMEOUT, DEFAULT_TOL
from fdro.testing._check.result import CheckResult
from fdro.testing._check.routine import Routine

# Below the least, rounding makes nearly every input ill-conditioned.
LEAST_TOL, LEAST_FLOAT32_TOL, FLOAT32_TOL = 1e-12, 1e-4, 1e-3
LONGEST_TIMEOUT = 1e6  # the operating system's timers overflow not far above


def check(
    function: Callable[..., Any] | str,
    operation: str = "worst_case",
    *,
    size: str | None = "rho",
    k: float = 2.0,
    delta: float | None = None,
    tol: float | None = None,
    float32: bool = False,
    seed: int = 0,
    largest_n: int = 5000,
    timeout: float = DEFAULT_TIMEOUT,
    families: Sequence[str] | None = None,
    inputs: Iterable[Sequence[Any]] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CheckResult:
    """Find out whether a routine is right, where it fails and how fast it is.

    Weights are right if q = n p is within `tol` max(1, q) of an exact answer, and any maximiser
    counts. A risk is right if it is within `tol` times the range of the losses. Inputs where a few
    ulps move the answer further than that are skipped. Each failure is shrunk, and then confirmed
    with 60 digits by code that is independent of `fast`.

    Parameters
    ----------
    function : callable or str
        It is called as ``function(values, size)``, or ``function(p, gain, size)`` for
        "mirror_step", with float64 arrays. It is not told `k` or `delta`. A string "FILE.py:NAME"
        or "MODULE:NAME" is run in a child process, which survives a crash.
    operation : {"worst_case", "risk", "project", "mirror_step"}
        "risk" returns one number, as `fdro.robust_risk` does. The others return weights, as the
        functions of `fast` with those names do.
    size : {"rho", "radius", "share", "temperature", None}
        What the routine's last argument means, as in `fdro.robust_risk`. "project" and
        "mirror_step" take rho or a radius. With None they take no size, and there is no ball.
    k : float
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    delta : float, optional
        The floor of the relaxed set, p >= delta / n. The default is the simplex set.
    tol : float, optional
        The error allowed, from 1e-12 to below 1. The default is 1e-6.
    float32 : bool
        Whether the routine computes in float32, as most in PyTorch do. It is still given float64
        arrays, but none that float32 cannot resolve. `tol` is then 1e-3, and at least 1e-4.
    seed : int
        Chooses the inputs within each family.
    largest_n : int
        The most rows in an input.
    timeout : float, default=10
        The seconds allowed for one call. A call that overruns is a failure, and ends the check.
        A callable can be interrupted only in Python code, in the main thread, and not on Windows.
    families : sequence of str, optional
        The names of the families to try, as the report gives them. The default is all.
    inputs : iterable of tuple, optional
        Your own arguments for the routine, such as ``[([1, 2, 3], 0.5)]``, to try instead.
    progress : callable, optional
        Called as ``progress(done, total)`` after each family.

    Returns
    -------
    CheckResult
        It has `passed`, `diagnosis`, `failures`, `families` and `timings`, and prints as a report.

    Raises
    ------
    TypeError, ValueError
        If the routine cannot be imported or has the wrong signature, or an option is out of range.

    Examples
    --------
    This formula is right only while no weight reaches 0.

    >>> def no_clipping(losses, rho):
    ...     n = len(losses)
    ...     return (1 + (2 * rho / n) ** 0.5 * (losses - losses.mean()) / losses.std()) / n
    >>> check(no_clipping, families=["tiny ball"]).passed
    True
    >>> check(no_clipping, families=["large ball"]).failures[0].kind
    'negative weight'

    This tilted risk takes the reciprocal of a temperature.

    >>> import numpy as np
    >>> def tilted(losses, t):
    ...     return np.log(np.mean(np.exp(t * losses))) / t
    >>> check(tilted, "risk", size="temperature", k=1, families=["ordinary"]).diagnosis
    'tilted follows another convention: it takes the reciprocal, 1 / temperature.'
    """
    task = _checked_task(operation, size, k, delta)
    tol = _checked_tol(tol, float32)
    _check_options(timeout, largest_n, seed)
    if inputs is not None and families is not None:
        raise ValueError("give families or inputs, not both")

    def generated(name: str, family: catalogue.Family) -> list[Case]:
        rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
        return list(catalogue.cases_of(family, task, largest_n, rng))

    if inputs is None:
        chosen = _chosen(catalogue.families(size, largest_n), families)
        cases = {name: generated(name, family) for name, family in chosen.items()}
        lengths = tuple(sorted({min(10, largest_n), min(300, largest_n), largest_n}))
        timed = generated("timing", catalogue.Family(size=lambda *_: 0.1, lengths=lengths))
    else:
        cases, timed = {"given": [_as_case(row, task) for row in inputs]}, []
        if not cases["given"]:
            raise ValueError("inputs must not be empty")

    routine = (
        IsolatedRoutine(function, task.parameters, timeout)
        if isinstance(function, str)
        else Routine(function, task.parameters)
    )
    with closing(routine):
        examiner, rows = Examiner(routine, tol, timeout, bool(float32)), []
        for name, members in cases.items():
            rows.append(examiner.try_family(name, members))
            if progress:
                progress(len(rows), len(cases))
        if not any(row.tried for row in rows):
            raise ValueError(f"no input is conditioned well enough to judge at tol = {tol:g}")
        failures, diagnosis = examiner.failures, None
        if failures and not examiner.stopped:
            diagnosis = diagnose(routine.name, task, examiner.ask, tol)
        timed = [] if examiner.stopped else timed
        timings = [timing for case in timed if (timing := examiner.time(case))]
    return CheckResult(routine.name, *task, tol, int(seed), rows, failures, diagnosis, timings)


def _checked_task(operation: str, size: str | None, k: float, delta: float | None) -> Task:
    _, k, delta = checked_ball(0.0, k, delta)
    if operation not in VECTORS:
        raise ValueError(f"operation must be one of {', '.join(VECTORS)}, not {operation!r}")
    task = Task(operation, size, k, delta)
    sizes = SIZES if task.takes_losses else (*BALLS, None)
    if size not in sizes:
        choices = ", ".join(map(repr, sizes))
        raise ValueError(f"for {operation}, size must be one of {choices}, not {size!r}")
    if delta is not None and size not in BALLS:
        raise ValueError("delta needs a ball: size must be 'rho' or 'radius'")
    return task


def _checked_tol(tol: float | None, float32: bool) -> float:
    least, usual = (LEAST_FLOAT32_TOL, FLOAT32_TOL) if float32 else (LEAST_TOL, DEFAULT_TOL)
    if tol is None:
        return usual
    if not least <= finite_number("tol", tol) < 1:
        raise ValueError(f"tol must be at least {least:g} and below 1, not {tol}")
    return float(tol)


def _check_options(timeout: float, largest_n: int, seed: int) -> None:
    if not 0 < finite_number("timeout", timeout) <= LONGEST_TIMEOUT:
        raise ValueError(f"timeout must be above 0 and at most {LONGEST_TIMEOUT:g}, not {timeout}")
    if positive_integer("largest_n", largest_n) < 2:
        raise ValueError("largest_n must be at least 2, not 1")
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed must be a whole number, 0 or more, not {seed!r}")


def _chosen(
    known: dict[str, catalogue.Family], names: Sequence[str] | None
) -> dict[str, catalogue.Family]:
    if names is None:
        return known
    if not names or not set(names) <= set(known):
        raise ValueError(f"families must be a list of some of {list(known)}, not {names!r}")
    return {name: known[name] for name in names}


def _as_case(row: Sequence[Any], task: Task) -> Case:
    if not isinstance(row, Sequence) or len(row) != len(task.parameters):
        raise ValueError(f"each of the inputs must be a tuple ({', '.join(task.parameters)})")
    vectors = tuple(map(finite_vector, VECTORS[task.operation], row))
    if task.size is None:
        return Case(task, vectors, None)
    if task.size in BALLS and row[-1] == math.inf and task.delta is None:
        return Case(task, vectors, math.inf)
    size = finite_number(task.size, row[-1])
    Size(**{task.size: size})
    return Case(task, vectors, size)
