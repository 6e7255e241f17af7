"""Searching a statement's range for a counterexample, and for a witness that it is not empty.

The search is in float64 and is not trusted: `intervals` has the last word on what it finds.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
import sympy

from proofs_check._prover.intervals import Point, Undecided, enclosure, iv, truth
from proofs_check._prover.kernel.language import Statement, Term
from proofs_check._prover.numerical import Array, Values

SAMPLES = 6000
GENERATIONS = 40
CANDIDATES = 30  # the most points that are tried in interval arithmetic
NOISE = 1e-13  # a smaller relative excess may be float64's rounding
SIMPLE = (0, 1, -1, 2, -2, 3, -3, 4, 0.5, -0.5, 0.25, 0.75, 1.5)


class Sample:
    """Many points, the simplest first. Each linear equation among the givens fixes one symbol."""

    def __init__(self, goal: Statement, given: Sequence[Statement]) -> None:
        self._goal, self._given, self._solved = goal, given, _solved(given)
        rng, whole = np.random.default_rng(0), sympy.Tuple(goal, *given)
        self._rng = rng
        numbers = _numbers(rng, sorted(float(x) for x in whole.atoms(sympy.Rational)))
        values = {}
        for symbol in sorted(whole.free_symbols, key=sympy.default_sort_key):
            own = [statement for statement in given if statement.free_symbols == {symbol}]
            simple, any_number = (_allowed(symbol, own, x) for x in (np.array(SIMPLE), numbers))
            chance_of_simple = np.linspace(1.1, 0, SAMPLES) * bool(simple.size)
            choices = (rng.choice(x if x.size else numbers, SAMPLES) for x in (simple, any_number))
            values[symbol] = np.where(rng.random(SAMPLES) < chance_of_simple, *choices)
        self._place(values)

    def witness(self) -> Point | None:
        """A point at which the givens certainly hold."""
        return self._first(self._excess > -np.inf, sympy.false)

    def counterexample(self) -> Point | None:
        """A point at which the givens certainly hold, and the goal is defined and false."""
        return self._first(self._excess > NOISE, self._goal)

    def climb(self) -> Point | None:
        """Look harder, by moving the points at which the goal is nearest to failing."""
        for _ in range(GENERATIONS):
            parents = np.resize(np.argsort(-self._excess)[: SAMPLES // 20], SAMPLES)
            shape = len(self._model.values), SAMPLES
            reach = 10 ** self._rng.uniform(-4, 0, shape) * self._rng.integers(2, size=shape)
            factors = np.exp(reach * self._rng.standard_normal(shape))
            moves = zip(self._model.values.items(), factors, strict=True)
            with np.errstate(over="ignore"):
                self._place({symbol: x[parents] * factor for (symbol, x), factor in moves})
            if (point := self.counterexample()) is not None:
                return point
        return None

    def _place(self, values: dict[Term, Array]) -> None:
        """Take these points. The goal's excess is -inf at those outside the range."""
        for symbol, solution in self._solved.values():
            values[symbol] = np.broadcast_to(Values(values)(solution), SAMPLES)
        self._model = Values(values)
        self._excess = np.nan_to_num(self._model.excess(self._goal), nan=-1) + np.zeros(SAMPLES)
        for statement in self._given:
            self._excess = np.where(self._model.excess(statement) <= NOISE, self._excess, -np.inf)

    def _first(self, likely: Array, false: Statement) -> Point | None:
        places = np.flatnonzero(likely)
        for place in places[:: places.size // CANDIDATES + 1]:
            point = {s: iv.mpf(float(x[place])) for s, x in self._model.values.items()}
            with suppress(Undecided):
                for symbol, solution in self._solved.values():
                    point[symbol] = enclosure(solution, point)
                if all(self._holds(s, point) for s in self._given) and not truth(false, point):
                    return point
        return None

    def _holds(self, statement: Statement, point: Point) -> bool:
        if statement not in self._solved:
            return truth(statement, point)
        for side in statement.args:  # a solved equation is true wherever it is defined
            enclosure(side, point)
        return True


def _solved(given: Sequence[Statement]) -> dict[Statement, tuple[Term, Term]]:
    """For each equation that has one: a symbol that no earlier solution uses, and its solution."""
    solved: dict[Statement, tuple[Term, Term]] = {}
    for equation in (statement for statement in given if statement.func is sympy.Eq):
        free = equation.free_symbols - sympy.Tuple(*solved.values()).free_symbols
        for symbol in sorted(free, key=lambda s: (s != equation.lhs, sympy.default_sort_key(s))):
            if symbol == equation.lhs and not equation.rhs.has(symbol):
                solved[equation] = symbol, equation.rhs
                break
            constant, varying = (equation.lhs - equation.rhs).as_independent(symbol, as_Add=True)
            if varying != 0 and not (varying / symbol).has(symbol):
                solved[equation] = symbol, -constant / (varying / symbol)
                break
    return solved


def _numbers(rng: np.random.Generator, constants: Sequence[float]) -> Array:
    """Numbers of all sizes, and others near and between the statement's constants."""
    offsets = rng.choice([-1, 1], 2000) * 2 ** rng.uniform(-14, 7, 2000)
    near = rng.choice([0.0, 1.0, *constants], offsets.size) + offsets
    between = [rng.uniform(low, high, 5) for low, high in combinations(constants, 2)]
    return np.concatenate([offsets, near, constants, *between])


def _allowed(symbol: Term, conditions: Sequence[Statement], numbers: Array) -> Array:
    for condition in conditions:
        numbers = numbers[Values({symbol: numbers}).excess(condition) <= 0]
    return numbers
