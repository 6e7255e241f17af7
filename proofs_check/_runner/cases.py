"""One comparison of a left side with a right side, and the four ways to make one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Rational
from typing import Any, Literal

import numpy as np
import sympy
from mpmath import mp, mpf
from numpy.typing import ArrayLike
from scipy import optimize, special

from proofs_check._prover.derive import derive
from proofs_check._prover.kernel.language import Refused
from proofs_check._prover.names import check_names
from proofs_check._prover.record import Proved

Verdict = Literal["holds", "refuted", "inconclusive"]

DIGITS = 60
ERROR_PROBABILITY = 1e-6
MONTE_CARLO = f"Monte Carlo, error probability {ERROR_PROBABILITY:g}"
IF_NORMAL = f"{MONTE_CARLO} if the mean is normal"

EXACT, PRECISE, FLOAT = "exact fractions", f"mpmath, {DIGITS} digits", "float64"
# What rounding may add to a left side, as a share of the larger side.
ROUNDING = {EXACT: 0, PRECISE: 1e-30, FLOAT: 1e-9}

SIGNS = {
    "positive": sympy.Gt,
    "negative": sympy.Lt,
    "nonnegative": sympy.Ge,
    "nonpositive": sympy.Le,
    "nonzero": sympy.Ne,
}


@dataclass(frozen=True)
class Case:
    verdict: Verdict
    evidence: str
    left: Any
    right: Any
    inputs: dict[str, Any]
    tightness: float | None = None  # left / right, for an inequality with a positive right side
    error: float | None = None  # |left - right| of an equation, or a Monte Carlo margin
    proof: Proved | None = field(default=None, repr=False, compare=False)
    statement: str = ""  # what was proved, as the prover read it
    reason: str = ""  # why it is inconclusive
    refused: bool = False  # the prover rejected a proof, and has no point to show against it

    @property
    def proved(self) -> bool:
        """Whether the kernel holds a theorem for it."""
        return self.proof is not None and self.proof.is_genuine

    @property
    def assumes(self) -> tuple[str, ...]:
        """The names of what the proof takes on trust."""
        return tuple(self.proof.assumed) if self.proof else ()


Cases = Iterator[Case]


def at_most(left: Any, right: Any, /, **inputs: Any) -> Case:
    """Compare two numbers: left <= right.

    Parameters
    ----------
    left, right : number
        Fractions are compared exactly. Rounding may add 1e-30 of the larger side to mpmath's
        numbers, and 1e-9 to floats.
    **inputs
        What to print beside the comparison.

    Returns
    -------
    Case
        Inconclusive if a side is not finite.

    Examples
    --------
    >>> at_most(1, 4).tightness
    0.25
    """
    arithmetic = _arithmetic(left, right)
    if not (mp.isfinite(left) and mp.isfinite(right)):
        return Case("inconclusive", arithmetic, _plain(left), _plain(right), _record(inputs))
    holds = left - right <= ROUNDING[arithmetic] * max(abs(left), abs(right))
    verdict: Verdict = "holds" if holds else "refuted"
    tightness = float(left / right) if right > 0 else None
    return Case(verdict, arithmetic, float(left), float(right), _record(inputs), tightness)


def close(left: Any, right: Any, tolerance: float, /, **inputs: Any) -> Case:
    """Compare two numbers, or two arrays entry by entry: |left - right| <= tolerance.

    Parameters
    ----------
    left, right : array_like
        The sides, of one shape.
    tolerance : float
        The largest absolute error allowed.
    **inputs
        What to print beside the comparison.

    Returns
    -------
    Case
        Inconclusive if an entry is not finite.

    Examples
    --------
    >>> close([1, 2], [1, 2.5], 0.1).verdict
    'refuted'
    """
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
    """Show that left = right, wherever both are defined.

    Parameters
    ----------
    left, right : sympy.Expr
        The sides. A symbol that is declared positive, say, limits the proof to that range.
    **inputs
        What to print beside the comparison.

    Returns
    -------
    Case
        It holds only if SymPy reduces the difference to 0, and is refuted only by a point. It
        counts as proved only if the prover's kernel accepts it too.

    Examples
    --------
    >>> x = sympy.Symbol("x", positive=True)
    >>> identity(sympy.log(x**2), 2 * sympy.log(x)).statement
    'log(x**2) = 2*log(x), for positive x'
    """
    left, right = sympy.sympify(left, strict=True), sympy.sympify(right, strict=True)
    symbols = sorted(left.free_symbols | right.free_symbols, key=str)
    point = {symbol: _value_of(symbol, place) for place, symbol in enumerate(symbols)}
    a, b = (complex(side.evalf(30, subs=point)) for side in (left, right))
    if abs(a - b) > 1e-12 * max(1, abs(a), abs(b)):
        inputs |= {str(symbol): float(value) for symbol, value in point.items()}
        return Case("refuted", "SymPy", a.real, b.real, _record(inputs))
    difference = left - right
    holds = bool(sympy.expand(difference) == 0 or sympy.simplify(difference) == 0)
    verdict: Verdict = "holds" if holds else "inconclusive"
    proof = _by_the_kernel(left, right, symbols) if holds else None
    statement = f"{left} = {right}{_declared_ranges(symbols)}"
    sides, evidence = (str(left), str(right)), "SymPy and Z3" if proof else "SymPy"
    return Case(verdict, evidence, *sides, _record(inputs), proof=proof, statement=statement)


def mean_at_most(
    samples: ArrayLike, bound: float, /, *, within: tuple[float, float] | None = None, **inputs: Any
) -> Case:
    """Compare an expectation with a bound: E[sample] <= bound.

    Either verdict is wrong with probability at most 1e-6: for Booleans by Clopper and Pearson's
    interval, and with `within` by Hoeffding's inequality in its relative-entropy form. Otherwise
    no test can rule out a rare, huge value. Student's t then takes the mean to be normal, and the
    evidence says so.

    Parameters
    ----------
    samples : array_like
        Two or more independent samples.
    bound : float
        The bound on their expectation.
    within : (float, float), optional
        A range that holds every possible sample.
    **inputs
        What to print beside the comparison.

    Returns
    -------
    Case
        Inconclusive if the bound lies within the noise, or if Student's t is given samples that
        do not vary.

    Examples
    --------
    >>> mean_at_most([0.0] * 12, 0.1).verdict
    'inconclusive'
    >>> mean_at_most([0.0] * 200, 0.1, within=(0, 1)).verdict
    'holds'
    """
    values, evidence = np.asarray(samples), MONTE_CARLO
    if values.ndim != 1 or values.size < 2:
        raise ValueError(f"samples must be a vector of 2 or more, not of shape {values.shape}")
    if values.dtype == bool:
        low, high = _binomial_interval(values)
    elif within is not None:
        low, high = _hoeffding_interval(values, *within)
    else:
        (low, high), evidence = _t_interval(values), IF_NORMAL
    verdict: Verdict = "inconclusive"
    if high <= bound or low > bound:
        verdict = "holds" if high <= bound else "refuted"
    mean = float(values.mean())
    return Case(
        verdict,
        evidence,
        mean,
        float(bound),
        _record(inputs | {"runs": values.size}),
        tightness=mean / bound if bound > 0 and math.isfinite(mean) else None,
        error=high - mean,
    )


def _t_interval(values: Any) -> tuple[float, float]:
    if not np.ptp(values) > ROUNDING[FLOAT] * np.abs(values).max():
        return -math.inf, math.inf  # equal samples say nothing of the variance
    quantile = -special.stdtrit(values.size - 1, ERROR_PROBABILITY)
    margin = quantile * values.std(ddof=1) / math.sqrt(values.size)
    return float(values.mean() - margin), float(values.mean() + margin)


def _hoeffding_interval(values: Any, least: float, most: float) -> tuple[float, float]:
    if not (-math.inf < least < most < math.inf and least <= values.min() <= values.max() <= most):
        raise ValueError(f"within must be a finite range that holds the samples: {(least, most)}")

    def lowest_mean(seen: float) -> float:
        """On the scale of [0, 1], the least expectation under which this mean is not too rare."""

        def surprise(mean: float) -> float:
            entropy = special.rel_entr([seen, 1 - seen], [mean, 1 - mean]).sum()
            return float(values.size * entropy + math.log(ERROR_PROBABILITY))

        return float(optimize.bisect(surprise, 0, seen)) if seen > 0 else 0.0

    width = most - least
    seen = min(max(float(values.mean() - least) / width, 0.0), 1.0)
    return least + width * lowest_mean(seen), most - width * lowest_mean(1 - seen)


def _binomial_interval(events: Any) -> tuple[float, float]:
    def least_rate(hits: int) -> float:
        misses = events.size - hits
        return float(special.betaincinv(hits, misses + 1, ERROR_PROBABILITY)) if hits else 0.0

    return least_rate(int(events.sum())), 1 - least_rate(int((~events).sum()))


def _by_the_kernel(left: Any, right: Any, symbols: list[Any]) -> Proved | None:
    """The equation over the reals, with the symbols' declared signs as its range."""
    reals = {symbol: sympy.Symbol(symbol.name, real=True) for symbol in symbols}
    given = [SIGNS[sign](reals[symbol], 0) for symbol in symbols for sign in _declared_sign(symbol)]
    goal = sympy.Eq(left.xreplace(reals), right.xreplace(reals), evaluate=False)
    try:
        check_names(left, right)  # or two symbols would merge, and their signs might contradict
        return derive(goal, given)
    except Refused:
        return None


def _declared_sign(symbol: Any) -> list[str]:
    """The strongest, if it has one."""
    return [sign for sign in SIGNS if symbol.assumptions0.get(sign)][:1]


def _declared_ranges(symbols: list[Any]) -> str:
    """SymPy uses what a symbol was declared to be, so the reader must see it."""
    by_kind: dict[str, list[str]] = {}
    for symbol in symbols:
        if kind := " ".join(_declared_sign(symbol) + ["integer"] * bool(symbol.is_integer)):
            by_kind.setdefault(kind, []).append(str(symbol))
    ranges = "; ".join(f"{kind} {', '.join(names)}" for kind, names in by_kind.items())
    return f", for {ranges}" if ranges else ""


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
