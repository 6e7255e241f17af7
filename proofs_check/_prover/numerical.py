"""Evaluating the prover's statements in float64, on the arrays of a game or at many points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from proofs_check._prover.kernel.language import (
    COORDINATE,
    DRAW,
    ENTRY,
    PATH,
    ROUND,
    SIZES,
    Guard,
    Statement,
    T,
    Term,
    Total,
    Variable,
)
from proofs_check._prover.kernel.substitution import Joined, unfold

Array = Any
AXES = {ENTRY: 0, PATH: 1, ROUND: 2, COORDINATE: 3}
TINY = np.finfo(float).tiny


class Rounded(NamedTuple):
    value: Array
    size: Array  # of the terms that may have cancelled in it, which its rounding error follows


@dataclass(frozen=True)
class Values:
    """A number for each symbol, and an array for each variable."""

    values: Mapping[Term, Array]
    probabilities: Array = 1.0  # of the paths
    draws: Array = None  # for each path and round, a number that tells its draw from others
    _known: dict[Term, Rounded] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __call__(self, term: Term) -> Array:
        """The term's value: a float, unless it varies."""
        with np.errstate(all="ignore"):
            value = np.squeeze(self._rounded(unfold(sympy.S(term))).value)
        return value if value.ndim else float(value)

    def excess(self, statement: Statement, margin: float = 0.0) -> Array:
        """At most 0 where the statement is true, and NaN where it is undefined.

        A strict comparison counts as true only if its sides differ by more than the margin.
        """
        with np.errstate(all="ignore"):
            return self._excess(unfold(statement), margin, denied=False)

    def _excess(self, statement: Statement, margin: float, denied: bool) -> Array:
        if not statement.args:
            return np.float64(bool(statement) == denied)
        if isinstance(statement, Joined):
            flips_first = statement.word in ("not", "=>")
            parts = enumerate(statement.parts)
            excesses = (
                self._excess(x, margin, denied != (flips_first and i == 0)) for i, x in parts
            )
            return reduce(
                np.maximum if (statement.word == "and") != denied else np.minimum, excesses
            )
        operator = (statement.negated if denied else statement).rel_op
        left, right = map(self._rounded, statement.args)
        gap = (left.value - right.value) / (left.size + right.size + TINY)
        gap = {">": -gap, ">=": -gap, "==": abs(gap), "!=": -abs(gap)}.get(operator, gap)
        return np.where(gap >= -margin, 1.0, gap) if operator in ("<", ">", "!=") else gap

    def _rounded(self, term: Term) -> Rounded:
        if term not in self._known:
            self._known[term] = self._evaluate(term)
        return self._known[term]

    def _evaluate(self, term: Term) -> Rounded:
        if isinstance(term, Variable):
            return _exactly(self._in_its_rounds(term))
        if not term.args:
            return _exactly(np.asarray(self.values[term] if term.is_Symbol else term, dtype=float))
        if term.func is Total:
            return Rounded(*(self._total(term.args[0], x) for x in self._rounded(term.args[1])))
        values, sizes = zip(*map(self._rounded, term.args), strict=True)
        if term.func is Guard:
            return Rounded(*(np.where(values[0] > 0, x[1], 0 * values[0]) for x in (values, sizes)))
        if term.is_Add or term.is_Mul:
            join: Any = sum if term.is_Add else math.prod
            return Rounded(join(values), join(sizes))
        if term.is_Pow and term.exp.is_Integer and term.exp > 0:
            return Rounded(values[0] ** values[1], sizes[0] ** values[1])
        if term.func is sympy.exp:
            return Rounded(np.exp(values[0]), np.exp(values[0]) * (1 + sizes[0]))
        cancellation = (sizes[0] + TINY) / (abs(values[0]) + TINY)
        if term.func is sympy.log:
            return Rounded(np.log(values[0]), cancellation + abs(np.log(values[0])))
        return Rounded(np.power(*values), abs(np.power(*values)) * cancellation)

    def _array(self, variable: Term) -> Array:
        return np.array(self.values[variable.in_round(ROUND)], dtype=float, ndmin=len(AXES))

    def _in_its_rounds(self, variable: Term) -> Array:
        array = self._array(variable)
        if not variable.args[1:] or array.shape[AXES[ROUND]] == 1:
            return array
        t, rounds = variable.args[1], int(self.values[T])
        first = int(t.xreplace({ROUND: 1, T: rounds})) - 1
        return array.take(first + np.arange(rounds if t.has(ROUND) else 1), axis=AXES[ROUND])

    def _total(self, index: Term, value: Array) -> Array:
        chances = np.reshape(self.probabilities, (1, -1, 1, 1))
        if index == DRAW:
            return self._mean_given_past(value * np.ones_like(chances))
        weights = chances
        if index != PATH:
            size = int(self.values[SIZES[index]])
            weights = np.ones([size if axis == AXES[index] else 1 for axis in AXES.values()])
        return np.sum(weights * value, axis=AXES[index], keepdims=True)

    def _mean_given_past(self, value: Array) -> Array:
        """In each round, the mean over the paths that have had the same draws so far."""
        chances, rounds = np.ravel(self.probabilities), int(self.values[T])
        draws = np.zeros((chances.size, rounds)) if self.draws is None else np.asarray(self.draws)
        means = value * np.ones((rounds, 1))
        for t in range(rounds):
            alike = chances * (draws[:, None, :t] == draws[None, :, :t]).all(axis=2)
            means[:, :, t] = alike / alike.sum(axis=1, keepdims=True) @ means[:, :, t]
        return means


def _exactly(value: Array) -> Rounded:
    return Rounded(value, abs(value))
