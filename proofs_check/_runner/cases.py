"""One comparison of a left side with a right side, and the four ways to make one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Rational
from typing import Any, Literal

import numpy as np
import sympy
from mpmath import mp, mpf
from numpy.typing import ArrayLike
from scipy import special

Verdict = Literal["holds", "refuted", "inconclusive"]

DIGITS = 60
ERROR_PROBABILITY = 1e-6
MONTE_CARLO = f"Monte Carlo, error probability {ERROR_PROBABILITY:g}"

EXACT, PRECISE, FLOAT = "exact fractions", f"mpmath, {DIGITS} digits", "float64"
# What rounding may add to a left side, as a share of the larger side.
ROUNDING = {EXACT: 0, PRECISE: 1e-30, FLOAT: 1e-9}


@dataclass(frozen=True)
class Case:
    verdict: Verdict
    evidence: str
    left: Any
    right: Any
    inputs: dict[str, Any]
    tightness: float | None = None  # left / right, for an inequality with a positive right side
    error: float | None = None  # |left - right| of an equation, or a Monte Carlo margin


Cases = Iterator[Case]


def at_most(left: Any, right: Any, /, **inputs: Any) -> Case:
    """left <= right, in the arithmetic of the arguments: fractions, mpmath or float64.

    The keyword arguments are the inputs to print if it fails.
    """
    arithmetic = _arithmetic(left, right)
    if not (mp.isfinite(left) and mp.isfinite(right)):
        return Case("inconclusive", arithmetic, _plain(left), _plain(right), _record(inputs))
    holds = left - right <= ROUNDING[arithmetic] * max(abs(left), abs(right))
    verdict: Verdict = "holds" if holds else "refuted"
    tightness = float(left / right) if right > 0 else None
    return Case(verdict, arithmetic, float(left), float(right), _record(inputs), tightness)


def close(left: Any, right: Any, tolerance: float, /, **inputs: Any) -> Case:
    """|left - right| <= tolerance, for two numbers or in every entry of two arrays."""
    if np.shape(left) != np.shape(right):
        raise ValueError(f"the sides have shapes {np.shape(left)} and {np.shape(right)}")
    errors = [float(abs(a - b)) for a, b in zip(np.ravel(left), np.ravel(right), strict=True)]
    error = float(np.max(errors))
    verdict: Verdict = "holds" if error <= tolerance else "refuted"
    if not math.isfinite(error):
        verdict = "inconclusive"
    arithmetic = _arithmetic(np.ravel(left)[0], np.ravel(right)[0])
    return Case(verdict, arithmetic, _plain(left), _plain(right), _record(inputs), error=error)


def identity(left: Any, right: Any, /, **inputs: Any) -> Case:
    """left = right for all values of their SymPy symbols.

    It holds only if SymPy reduces the difference to 0, and is refuted only by a point.
    """
    left, right = sympy.sympify(left, strict=True), sympy.sympify(right, strict=True)
    symbols = sorted(left.free_symbols | right.free_symbols, key=str)
    point = {symbol: _value_of(symbol, place) for place, symbol in enumerate(symbols)}
    a, b = (complex(side.evalf(30, subs=point)) for side in (left, right))
    if abs(a - b) > 1e-12 * max(1, abs(a), abs(b)):
        inputs |= {str(symbol): float(value) for symbol, value in point.items()}
        return Case("refuted", "SymPy", a.real, b.real, _record(inputs))
    difference = left - right
    proved = sympy.expand(difference) == 0 or sympy.simplify(difference) == 0
    verdict: Verdict = "holds" if proved else "inconclusive"
    return Case(verdict, "SymPy", str(left), str(right), _record(inputs))


def mean_at_most(samples: ArrayLike, bound: float, /, **inputs: Any) -> Case:
    """E[sample] <= bound, from independent samples. A mean within the noise is inconclusive.

    Either verdict is wrong with probability 1e-6: exactly so for Booleans (Clopper-Pearson),
    and for real samples if their mean is normal (Student's t).
    """
    values = np.asarray(samples)
    if values.ndim != 1 or values.size < 2:
        raise ValueError(f"samples must be a vector of 2 or more, not of shape {values.shape}")
    low, high = _binomial_interval(values) if values.dtype == bool else _t_interval(values)
    verdict: Verdict = "inconclusive"
    if high <= bound or low > bound:
        verdict = "holds" if high <= bound else "refuted"
    mean = float(values.mean())
    return Case(
        verdict,
        MONTE_CARLO,
        mean,
        float(bound),
        _record(inputs | {"runs": values.size}),
        tightness=mean / bound if bound > 0 and math.isfinite(mean) else None,
        error=high - mean,
    )


def _t_interval(values: Any) -> tuple[float, float]:
    quantile = -special.stdtrit(values.size - 1, ERROR_PROBABILITY)
    margin = quantile * values.std(ddof=1) / math.sqrt(values.size)
    return float(values.mean() - margin), float(values.mean() + margin)


def _binomial_interval(events: Any) -> tuple[float, float]:
    def least_rate(hits: int) -> float:
        misses = events.size - hits
        return float(special.betaincinv(hits, misses + 1, ERROR_PROBABILITY)) if hits else 0.0

    return least_rate(int(events.sum())), 1 - least_rate(int((~events).sum()))


def _value_of(symbol: Any, place: int) -> Any:
    """An unremarkable value that agrees with the symbol's sign and integrality."""
    size = sympy.Integer(place + 3) if symbol.is_integer else sympy.Rational(place + 3, place + 10)
    return -size if symbol.is_nonpositive else size


def _arithmetic(*sides: Any) -> str:
    if all(isinstance(side, Rational) for side in sides):
        return EXACT
    return PRECISE if all(isinstance(side, mpf | Rational) for side in sides) else FLOAT


def _plain(value: Any) -> Any:
    """Python's own numbers and lists, which print, pickle and turn into JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value if value is None or isinstance(value, str | int) else float(value)


def _record(inputs: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain(value) for name, value in inputs.items()}
