"""Shrinking a failing input with Hypothesis: fewer rows, fewer distinct rows, fewer digits."""

import math
from collections.abc import Callable
from contextlib import suppress
from random import Random
from time import perf_counter

import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from fdro.testing._exact import Vector
from fdro.testing._strategies import Call

ALL_DIGITS = 17  # these give any float64 back
SETTINGS = settings(
    max_examples=100,
    database=None,
    deadline=None,
    derandomize=False,
    phases=[Phase.generate, Phase.shrink],
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)


def shrink(call: Call, fails: Callable[[Call], bool], seconds: float) -> Call:
    """A simpler call that `fails` too, or the same one if none is found in the time."""
    deadline = perf_counter() + seconds
    known = {_key(call): True}

    def still_fails(candidate: Call) -> bool:
        # Remembering keeps Hypothesis's replays consistent, even for a routine that is random.
        key = _key(candidate)
        if key not in known:
            known[key] = perf_counter() < deadline and fails(candidate)
        return known[key]

    for simpler in (fewer_rows, fewer_distinct_rows, fewer_digits):
        with suppress(NoSuchExample):
            call = find(simpler(call), still_fails, settings=SETTINGS, random=Random(0))
    return call


def up_to(most: int, least: int = 1) -> st.SearchStrategy[int]:
    """Often `most`, so that Hypothesis soon draws the failing input itself and can shrink it."""
    return st.integers(least, 2 * most).map(lambda value: min(value, most))


@st.composite
def fewer_rows(draw: st.DrawFn, call: Call) -> Call:
    """Some of the rows, in their order, with the same rho or the same rho / n."""
    n, k = call.counts.size, call.options["k"]
    size = draw(up_to(n))
    values = call.arguments[-1]
    # A failure often hangs on the extreme values, so one choice is to keep those longest.
    priorities = [np.arange(n), -np.arange(n), -np.abs(values - np.median(values))]
    rows = np.sort(np.argsort(draw(st.sampled_from(priorities)), kind="stable")[:size])
    # These powers of the ratio keep q = n p, and the effect of a gain on it.
    powers = (0,) if call.function == "worst_case" else (1, k - 1)
    arguments = [a[rows] * (n / size) ** b for a, b in zip(call.arguments, powers, strict=False)]
    rho = call.options["rho"] * draw(st.sampled_from([size / n, 1.0]))
    return Call(call.function, tuple(arguments), {**call.options, "rho": rho})


@st.composite
def fewer_distinct_rows(draw: st.DrawFn, call: Call) -> Call:
    """A few of the rows, each repeated, for a failure that needs a large n."""
    n = call.counts.size
    distinct = draw(st.sampled_from(sorted({*(2**i for i in range(int(math.log2(n)) + 1)), n})))
    rows = np.arange(n) * distinct // n
    return call._replace(arguments=tuple(argument[rows] for argument in call.arguments))


@st.composite
def fewer_digits(draw: st.DrawFn, call: Call) -> Call:
    digits = draw(up_to(ALL_DIGITS))
    arguments = tuple(_rounded(argument, digits) for argument in call.arguments)
    rho = float(f"{call.options['rho']:.{draw(up_to(ALL_DIGITS))}g}")
    return Call(call.function, arguments, {**call.options, "rho": rho})


def _rounded(values: Vector, digits: int) -> Vector:
    return np.array([float(f"{value:.{digits}g}") for value in values.tolist()])


def _key(call: Call) -> int:
    return hash((call.options["rho"], *(argument.tobytes() for argument in call.arguments)))
