"""What a statement is, and what it means.

A term is built from real symbols and rationals with +, *, powers, exp, log, Max, Min, Abs, `Guard`,
`Defined` and first derivatives. It is defined where its denominators are not 0, and where the
arguments of its logarithms and the bases of its non-integer powers are positive. A statement joins
comparisons of terms with and, or, not and implies. It holds at a point if all of its terms are
defined there and it is true.

A statement about sums may also use `Variable` and `Total`. It holds if it holds at every
coordinate i = 1..n, at every entry j = 1..d, in every round t = 1..T and on every path of a finite
probability space. Each round has a draw, and what is known before it only grows with t.
"""

from collections.abc import Iterable
from typing import Any

import sympy

Term = Any  # a SymPy expression
Statement = Any  # a SymPy relation, or a Boolean combination of them

COORDINATE, ENTRY, ROUND, PATH, DRAW = sympy.symbols("i j t omega draw", integer=True)
n, d, T = sympy.symbols("n d T", real=True)
# The total of 1 over each index.
SIZES = {COORDINATE: n, ENTRY: d, ROUND: T, PATH: sympy.S.One, DRAW: sympy.S.One}

CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "=>"}


class Refused(Exception):
    """A rule does not apply, which does not make a statement false: (why, what it concerns)."""


class Guard(sympy.Function):  # type: ignore[misc]
    """Guard(x, e) is e where x > 0, and 0 elsewhere. Only where x > 0 need e be defined."""

    nargs = 2
    is_real = True
    is_number = False


class Label(sympy.Atom):  # type: ignore[misc]
    """What a variable or a definition is called, in plain text and in TeX, and what it is."""

    text: str
    tex: str
    meaning: str
    slots: tuple[Term, ...]  # a variable's indices, or a definition's parameters
    body: Term  # what a definition stands for; for a variable, whether it is known before the draw

    def __new__(cls, text: str, tex: str, meaning: str, slots: Iterable[Term], body: Term) -> Any:
        label = super().__new__(cls)
        label.text, label.tex, label.meaning = text, tex, meaning
        label.slots, label.body = tuple(slots), body
        return label

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.text, self.tex, self.meaning, self.slots, self.body

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.text, self.tex, self.meaning, sympy.Tuple(*self.slots), self.body

    def _sympystr(self, printer: Any) -> str:
        return self.text


class _Named(sympy.Expr):  # type: ignore[misc]
    is_real = is_commutative = True
    is_number = False

    @property
    def label(self) -> Label:
        label: Label = self.args[0]
        return label


class Variable(_Named):
    """Variable(label, round) is a real number for every value of its indices.

    One that does not change with the round has its label alone.
    """

    @property
    def indices(self) -> tuple[Term, ...]:
        return tuple(self.args[1] if index == ROUND else index for index in self.label.slots)

    @property
    def free_symbols(self) -> set[Term]:
        return set(sympy.Tuple(*self.indices, *self.args[1:]).free_symbols)

    @property
    def varies_with(self) -> set[Term]:
        """Its indices, and `DRAW` if it is random and may not be known before round t's draw."""
        known = self.label.body is sympy.true and {*self.args[1:]} <= {ROUND, sympy.S.One}
        indices = self.free_symbols & SIZES.keys()
        return indices | {DRAW} if PATH in indices and not known else indices

    @property
    def is_in_a_round(self) -> bool:
        """Whether its round, if it has one, is a whole number, or t or T plus a whole number."""
        parts = (t.as_coeff_Add() for t in self.args[1:])
        return all(offset.is_Integer and rest in (0, ROUND, T) for offset, rest in parts)

    def in_round(self, t: Term) -> "Variable":
        """The same variable in another round, such as t + 1, 1 or T + 1."""
        return Variable(self.label, sympy.S(t)) if self.args[1:] else self


class Defined(_Named):
    """Defined(label, *arguments) is the label's body, with the arguments for its parameters."""

    @property
    def arguments(self) -> tuple[Term, ...]:
        return tuple(self.args[1:])


class Total(sympy.Function):  # type: ignore[misc]
    """Total(index, e) is the sum of e over coordinates, entries or rounds, or its mean over paths.

    Over `DRAW` it is the mean of e given all that is known before the draw of round t.
    """

    nargs = 2
    is_real = True
    is_number = False

    @property
    def free_symbols(self) -> set[Term]:
        return set(self.args[1].free_symbols) - {self.args[0]}


def is_plain(symbol: Term) -> bool:
    """Whether a symbol is real and no more. SymPy would use any other assumption unseen."""
    real = sympy.Symbol("x", real=True).assumptions0
    return isinstance(symbol, sympy.Symbol) and symbol.assumptions0 == real
