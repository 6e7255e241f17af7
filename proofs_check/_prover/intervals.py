"""Deciding an unfolded statement at one point, with certainty, by interval arithmetic.

A counterexample, and a witness that a range is not empty, count only if they pass here.
"""

from collections.abc import Mapping
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from proofs_check._prover.kernel.language import CONNECTIVES, Guard, Statement, Term
from proofs_check._prover.kernel.substitution import Joined

iv = MPIntervalContext()  # our own, so that its precision is no one else's concern
iv.prec = 256  # sums and products of a few floats stay exact, so that equality can be certified

Interval = Any
Point = Mapping[Term, Interval]


class Undecided(Exception):
    """A term may be undefined at the point, or the two sides of a comparison overlap."""


def truth(statement: Statement, point: Point) -> bool:
    if statement is sympy.true or statement is sympy.false:
        return bool(statement)
    if isinstance(statement, Joined):
        join = next(join for join, word in CONNECTIVES.items() if word == statement.word)
        return bool(join(*(truth(part, point) for part in statement.parts)))
    difference = enclosure(statement.lhs, point) - enclosure(statement.rhs, point)
    answers = {bool(statement.func(sign, 0)) for sign in _signs(difference)}
    if len(answers) > 1:
        raise Undecided
    return answers.pop()


def enclosure(term: Term, point: Point) -> Interval:
    if term.is_Symbol:
        return point[term]
    if term.is_Rational:
        return iv.mpf(term.p) / term.q
    if term is sympy.E:
        return iv.exp(1)
    if term.func is Guard:
        positive = truth(sympy.Gt(term.args[0], 0, evaluate=False), point)
        return enclosure(term.args[1], point) if positive else iv.mpf(0)
    parts = [enclosure(part, point) for part in term.args]
    if term.is_Add or term.is_Mul:
        return iv.fsum(parts) if term.is_Add else iv.fprod(parts)
    if term.is_Pow and term.exp.is_Integer and (term.exp > 0 or 0 not in _signs(parts[0])):
        return parts[0] ** int(term.exp)
    if term.is_Pow:
        return _exp(parts[1] * _log(parts[0]))
    if term.func in (sympy.exp, sympy.log) and len(parts) == 1:
        return _exp(*parts) if term.func is sympy.exp else _log(*parts)
    raise Undecided


def _signs(x: Interval) -> set[int]:
    """The signs of the numbers in an interval."""
    possible = {-1: x.a < 0, 0: x.a <= 0 <= x.b, 1: x.b > 0}
    return {sign for sign, met in possible.items() if met}


def _exp(x: Interval) -> Interval:
    if abs(x).b > 2**30:  # mpmath would need that many bits
        raise Undecided
    return iv.exp(x)


def _log(x: Interval) -> Interval:
    if _signs(x) != {1}:
        raise Undecided
    return iv.log(x)
