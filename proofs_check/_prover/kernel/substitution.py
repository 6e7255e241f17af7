"""Writing out definitions and putting in values. Each function only rearranges a tree.

An *unfolded* term has only symbols, variables, rationals, +, *, powers, exp, log, `Guard` and
`Total`. An unfolded statement joins comparisons of such terms with `Joined`.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.symbol import Str

from proofs_check._prover.kernel.language import (
    CONNECTIVES,
    ROUND,
    SIZES,
    Defined,
    Guard,
    Refused,
    Term,
    Total,
    Variable,
    is_plain,
)

OPERATIONS = (sympy.Add, sympy.Mul, sympy.Pow, sympy.exp, sympy.log, Guard)
MINUS_ONE = sympy.S.NegativeOne


class Joined(sympy.logic.boolalg.Boolean):  # type: ignore[misc]
    """Joined(word, *statements), where the word is "and", "or", "not" or "=>"."""

    @property
    def word(self) -> str:
        return str(self.args[0].name)

    @property
    def parts(self) -> tuple[Any, ...]:
        return tuple(self.args[1:])


def plus(*terms: Term) -> Term:
    return sympy.Add(*terms, evaluate=False)


def times(*factors: Term) -> Term:
    return sympy.Mul(*factors, evaluate=False)


def minus(term: Term, other: Term) -> Term:
    return plus(term, times(MINUS_ONE, other))


def raised(base: Term, exponent: Term) -> Term:
    return sympy.Pow(base, exponent, evaluate=False)


def substitute(node: Any, values: Mapping[Term, Term]) -> Any:
    """A term or statement, unfolded, with values for its symbols, its variables or the round t."""
    return _replaced(unfold(node), {key: unfold(value) for key, value in values.items()})


@lru_cache(maxsize=2**16)
def unfold(node: Any) -> Any:
    """What a term or statement means. Refuses one that is outside the language."""
    if isinstance(node, Defined):
        return substitute(node.label.body, dict(zip(node.label.slots, node.arguments, strict=True)))
    if isinstance(node, Variable | Str) or (node.is_Atom and not node.is_Float):
        return node
    if node.is_Derivative and node.derivative_count == 1 and is_plain(node.variables[0]):
        term = unfold(node.expr)  # it stays, times 0, because it must be defined
        if term.has(Total) and node.variables[0] in SIZES.values():
            raise Refused("a total has no derivative in its number of terms", node)
        return plus(derivative(term, node.variables[0]), times(sympy.S.Zero, term))
    parts = [unfold(part) for part in node.args]
    if node.func in CONNECTIVES:
        return Joined(Str(CONNECTIVES[node.func]), *parts)
    if node.func is sympy.Abs:
        return _extreme(sympy.Max, [parts[0], times(MINUS_ONE, parts[0])])
    if node.func in (sympy.Max, sympy.Min):
        return _extreme(node.func, parts)
    if node.is_Relational or node.func in (*OPERATIONS, Total, Joined):
        return _rebuilt(node, parts)
    if node.is_Float:
        raise Refused(f"{float(node)} is a float: write it exactly, with sympy.Rational")
    raise Refused("this is outside the language", node)


def derivative(term: Term, x: Term) -> Term:
    """Of an unfolded term. Wherever both are defined, the term is smooth and this is its slope."""
    if not term.has(x):
        return sympy.S.Zero
    if term == x:
        return sympy.S.One
    parts = term.args
    if term.is_Add:
        return plus(*(derivative(part, x) for part in parts))
    if term.is_Mul:
        places = [place for place, part in enumerate(parts) if part.has(x)]
        return plus(*(times(*parts[:i], derivative(parts[i], x), *parts[i + 1 :]) for i in places))
    if term.is_Pow and term.exp.is_Integer:
        lower = sympy.S.One if term.exp == 1 else raised(term.base, term.exp - 1)
        return times(term.exp, lower, derivative(term.base, x))
    if term.is_Pow:
        return times(term, derivative(times(term.exp, sympy.log(term.base, evaluate=False)), x))
    if term.func is sympy.exp:
        return times(term, derivative(parts[0], x))
    if term.func is sympy.log:
        return times(raised(parts[0], MINUS_ONE), derivative(parts[0], x))
    if term.func is Guard:
        # A guard may jump where its condition is 0 or jumps. There, this product is undefined.
        condition = parts[0]
        smooth = times(sympy.S.Zero, raised(condition, MINUS_ONE), derivative(condition, x))
        return plus(Guard(condition, derivative(parts[1], x)), smooth)
    raise Refused("this cannot be differentiated", term)


def _extreme(which: Any, terms: list[Term]) -> Term:
    """max(a, b) is b + (a - b)+, and min(a, b) is a - (a - b)+."""
    if len(terms) == 1:
        return terms[0]
    first, rest = terms[0], _extreme(which, terms[1:])
    excess = Guard(minus(first, rest), minus(first, rest))
    return plus(rest, excess) if which is sympy.Max else minus(first, excess)


def _replaced(node: Any, values: Mapping[Term, Term]) -> Any:
    if node in values:
        return values[node]
    if isinstance(node, Variable):
        in_another_round = ROUND in values and node.args[1:]
        return node.in_round(node.args[1].subs(ROUND, values[ROUND])) if in_another_round else node
    if node.func is Total:
        return Total(node.args[0], _replaced(node.args[1], values))
    return _rebuilt(node, [_replaced(part, values) for part in node.args]) if node.args else node


def _rebuilt(node: Any, parts: list[Any]) -> Any:
    return Joined(*parts) if node.func is Joined else node.func(*parts, evaluate=False)
