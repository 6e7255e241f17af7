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
    PATH,
    ROUND,
    Guard,
    Statement,
    T,
    Term,
    Total,
    Variable,
    n,
)
from proofs_check._runner.cases import FLOAT, ROUNDING, Case, at_most

Array = Any
AXES = {PATH: 0, ROUND: 1, COORDINATE: 2}


class Rounded(NamedTuple):
    value: Array
    size: Array  # of the terms that may have cancelled in it, which its rounding error follows


@dataclass(frozen=True)
class Model:
    """A value for each symbol and variable.

    A variable's array has the axes (path, round, coordinate), or broadcasts to them. It has a
    round T + 1 if a statement mentions one.
    """

    values: Mapping[Term, Array]
    probabilities: Array = 1.0  # of the paths
    inputs: dict[str, Any] = field(default_factory=dict)  # to print with a failure

    def with_values(self, values: Mapping[Term, Array]) -> "Model":
        return Model({**self.values, **values}, self.probabilities, self.inputs)

    def __call__(self, term: Term) -> Array:
        """The term's value: a float, unless it varies."""
        with np.errstate(all="ignore"):
            value = np.squeeze(self._rounded(sympy.S(term)).value)
        return value if value.ndim else float(value)

    def compare(self, inequality: Statement) -> Case:
        """The inequality, at the indices where it is nearest to failing."""
        left, right = np.broadcast_arrays(self(inequality.lts), self(inequality.gts))
        worst = np.argmax(left - right)
        return at_most(left.flat[worst], right.flat[worst], **self.inputs)

    def check(self, statement: Statement) -> Case:
        """Any statement, at every index: its relative excess is at most a rounding error."""
        return at_most(np.max(self.excess(statement)) - ROUNDING[FLOAT], 0, **self.inputs)

    def excess(self, statement: Statement) -> Array:
        """At most 0 where the statement is true, and NaN where it is undefined."""
        with np.errstate(all="ignore"):
            return self._excess(statement.to_nnf(simplify=False))

    def _excess(self, statement: Statement) -> Array:
        if not statement.args:
            return np.float64(not statement)
        if not statement.is_Relational:
            join = np.maximum if statement.func is sympy.And else np.minimum
            return reduce(join, map(self._excess, statement.args))
        left, right = map(self._rounded, statement.args)
        gap = (left.value - right.value) / (left.size + right.size + np.finfo(float).tiny)
        gap = {">": -gap, ">=": -gap, "==": abs(gap), "!=": -abs(gap)}.get(statement.rel_op, gap)
        return np.where(gap >= 0, 1.0, gap) if statement.rel_op in ("<", ">", "!=") else gap

    def _rounded(self, term: Term) -> Rounded:
        if term.is_Symbol or isinstance(term, Variable) or not term.args:
            value = self._look_up(term) if term.free_symbols else np.float64(term)
            return Rounded(value, abs(value))
        if term.func is Total:
            return Rounded(*(self._total(term.args[0], x) for x in self._rounded(term.args[1])))
        values, sizes = zip(*map(self._rounded, term.args), strict=True)
        if term.func is Guard:
            return Rounded(*(np.where(values[0] > 0, x[1], 0 * values[0]) for x in (values, sizes)))
        if term.is_Add or term.is_Mul:
            join: Any = sum if term.is_Add else math.prod
            return Rounded(join(values), join(sizes))
        if term.func is sympy.log:
            return Rounded(np.log(values[0]), 1 + abs(np.log(values[0])))
        if term.is_Pow and term.exp.is_Integer and term.exp > 0:
            return Rounded(values[0] ** values[1], sizes[0] ** values[1])
        value = np.power(*values) if term.is_Pow else np.exp(*values)
        return Rounded(value, abs(value))

    def _look_up(self, term: Term) -> Array:
        if term.is_Symbol:
            return np.asarray(self.values[term], dtype=float)
        stored = next(value for key, value in self.values.items() if key.args[:1] == term.args[:1])
        array, rounds = np.array(stored, dtype=float, ndmin=3), int(self.values.get(T, 1))
        for argument in term.args[1:]:
            first = int(argument.xreplace({ROUND: 1, T: rounds})) - 1
            array = array[:, first : first + (rounds if argument.has(ROUND) else 1)]
        return array

    def _total(self, index: Term, value: Array) -> Array:
        if index == PATH:
            weights = np.reshape(self.probabilities, (-1, 1, 1))
        elif index == ROUND:
            weights = np.ones((1, int(self.values[T]), 1))
        else:
            weights = np.ones((1, 1, int(self.values[n])))
        return np.sum(weights * value, axis=AXES[index], keepdims=True)
