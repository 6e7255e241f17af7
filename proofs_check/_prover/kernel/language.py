"""What a statement is, and what it means.

A term is built from real symbols and rationals with +, *, powers, exp, log and `Guard`. It is
defined where its denominators are not 0, and where the arguments of its logarithms and the bases
of its non-integer powers are positive. A statement joins comparisons of terms with and, or, not
and implies. It holds at a point if all of its terms are defined there and it is true.

A statement about sums may also use `Variable` and `Total`. It holds if it holds at every
coordinate i = 1..n, in every round t = 1..T and on every path of a finite probability space.
"""

from collections.abc import Mapping
from typing import Any

import sympy

Term = Any  # a SymPy expression
Statement = Any  # a SymPy relation, or a Boolean combination of them

COORDINATE, ROUND, PATH = sympy.symbols("i t omega", integer=True)
n, T = sympy.symbols("n T", real=True)
SIZES = {COORDINATE: n, ROUND: T, PATH: sympy.S.One}  # the total of 1 over each index

CONNECTIVES = {sympy.And: "and", sympy.Or: "or", sympy.Not: "not", sympy.Implies: "=>"}


class Refused(Exception):
    """A rule does not apply. That does not make the statement false."""


class Guard(sympy.Function):  # type: ignore[misc]
    """Guard(x, e) is e where x > 0, and 0 elsewhere. Only where x > 0 need e be defined."""

    nargs = 2
    is_real = True


class Variable(sympy.Function):  # type: ignore[misc]
    """Each subclass is a real number for every value of its arguments, which are indices."""

    is_real = True


class Total(sympy.Function):  # type: ignore[misc]
    """Total(index, e) is the sum of e over coordinates or rounds, or its mean over paths."""

    nargs = 2
    is_real = True

    @property
    def free_symbols(self) -> set[Term]:
        return set(self.args[1].free_symbols) - {self.args[0]}


def is_plain(symbol: Term) -> bool:
    """Whether a symbol is real and no more. SymPy would use any other assumption unseen."""
    real = sympy.Symbol("x", real=True).assumptions0
    return isinstance(symbol, sympy.Symbol) and symbol.assumptions0 == real


def substitute(statement: Statement, values: Mapping[Term, Term]) -> Statement:
    """The statement at these values. SymPy is not asked to decide the comparisons."""
    if statement.is_Relational:
        left, right = (side.xreplace(values) for side in statement.args)
        return statement.func(left, right, evaluate=False)
    if statement.func in CONNECTIVES:
        return statement.func(*(substitute(part, values) for part in statement.args))
    return statement
