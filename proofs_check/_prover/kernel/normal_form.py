"""From a statement to polynomials, with every term shown to be defined.

A term's *value* is a rational function of *atoms*: fresh reals that stand for its symbols and for
the logarithms, exponentials, guards and totals that cannot be taken apart. Powers are rewritten
with exp and log. Beyond that, Z3 learns only that exp is positive, that it is 1 at 0, and that it
is strictly increasing on the *points* (y, exp y) that the statements mention.
"""

from collections.abc import Iterable
from copy import copy
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import sympy

from proofs_check._prover.kernel.language import (
    DRAW,
    PATH,
    ROUND,
    SIZES,
    Guard,
    Refused,
    Statement,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.kernel.solver import REAL, comparison, contradictory
from proofs_check._prover.kernel.substitution import Joined, unfold

Points = dict[Term, Term]  # the value of y, and the value of exp(y)
ZERO, ONE = sympy.S.Zero, sympy.S.One
MAX_DEGREE = 64  # a higher power stays an atom, because SymPy's work on it is not counted

factored = lru_cache(maxsize=2**14)(sympy.factor)


class Formula(NamedTuple):
    text: str
    points: Points


class Context:
    """The statements that are given, and the terms that have been read under them."""

    def __init__(self, about_sums: bool) -> None:
        self._about_sums = about_sums
        self._given: list[Formula] = []
        self._atoms: dict[tuple[Any, ...], Term] = {}  # by meaning, such as ("log", value)
        self._meanings: dict[Term, tuple[Any, ...]] = {}
        self._indices: dict[Term, set[Term]] = {}  # those that each atom varies with
        self._described: set[Term] = set()  # the atoms whose properties are among the givens
        self._terms: dict[Term, tuple[Term, Points]] = {}

    def give(self, statement: Statement) -> None:
        self._given.append(self.formula(statement))

    def formula(self, statement: Statement) -> Formula:
        points: Points = {}

        def write(part: Statement) -> str:
            if part is sympy.true or part is sympy.false:
                return str(part).lower()
            if isinstance(part, Joined):
                return f"({part.word} {' '.join(map(write, part.parts))})"
            if not part.is_Relational:
                raise Refused("this is not a statement", part)
            difference = self._value(part.lhs, points) - self._value(part.rhs, points)
            return comparison(difference, part.rel_op)

        return Formula(write(unfold(statement)), points)

    def follows(self, goal: Formula, facts: Iterable[Formula] = ()) -> bool:
        """Whether the goal follows from these facts and from what is given."""
        known = [*self._given, *facts]
        texts = [f"(not {goal.text})", *(formula.text for formula in known)]
        if contradictory(texts):
            return True
        points = [(ZERO, ONE), *dict.fromkeys(p for f in (goal, *known) for p in f.points.items())]
        increasing = [
            f"(= {comparison(y - z, operator)} {comparison(exp_y - exp_z, operator)})"
            for (y, exp_y), (z, exp_z) in combinations(points, 2)
            for operator in "<>"
        ]
        return contradictory([*texts, *increasing])

    def contradicts(self, facts: Iterable[Formula]) -> bool:
        """Z3 is not told here that exp increases: with many facts, that takes it minutes."""
        return contradictory(formula.text for formula in (*self._given, *facts))

    def value(self, term: Term) -> Term:
        """Refuses a term that may be undefined."""
        return self._value(unfold(term), {})

    def varies_with(self, value: Term) -> set[Term]:
        """The indices with which a value may vary."""
        return set().union(*(self._indices[atom] for atom in value.free_symbols))

    def _value(self, term: Term, points: Points) -> Term:
        """Also adds the points that the term mentions to `points`."""
        if term not in self._terms:
            found: Points = {}
            self._terms[term] = self._read(term, found), found
        value, found = self._terms[term]
        points.update(found)
        return value

    def _read(self, term: Term, points: Points) -> Term:
        if term.is_Rational:
            return term
        if is_plain(term):
            return self._atom("symbol", term, set())
        if term.is_Add or term.is_Mul:
            return term.func(*(self._value(part, points) for part in term.args))
        if term.is_Pow:
            return self._power(term.base, self._value(term.exp, points), points)
        if term.func is sympy.exp or term is sympy.E:
            return self._exp(self._value(term.args[0], points) if term.args else ONE, points)
        if term.func is sympy.log and len(term.args) == 1:
            return self._log(self._required(term.args[0], ">", points), points)
        if term.func is Guard:
            return self._guard(term, points)
        if self._about_sums and isinstance(term, Variable) and term.is_in_a_round:
            return self._atom("variable", term, term.varies_with)
        if self._about_sums and term.func is Total and term.args[0] in SIZES:
            return self._total(term.args[0], self._value(term.args[1], {}))
        raise Refused("this is outside the language", term)

    def _power(self, base: Term, exponent: Term, points: Points) -> Term:
        if not (exponent.is_Integer and abs(exponent) <= MAX_DEGREE):
            logarithm = self._log(self._required(base, ">", points), points)
            return self._exp(exponent * logarithm, points)
        if exponent <= 0:
            self._required(base, "!=", points)
        return self._value(base, points) ** exponent

    def _required(self, term: Term, operator: str, points: Points) -> Term:
        """The value of a term that must be positive, or must not be 0."""
        own: Points = {}
        value = self._value(term, own)
        condition = Formula(comparison(value, operator), own)
        if not (self.evident(value, operator) or self.follows(condition)):
            raise Refused(f"a term may be undefined, unless this is {operator} 0", term)
        points.update(own)
        return value

    def evident(self, value: Term, operator: str) -> bool:
        """A quick `follows`, from only those givens that share atoms with the value."""
        if value.is_Rational:
            return bool(sympy.Rel(value, 0, operator))
        texts = [f"(not {comparison(value, operator)})"]
        for text in texts:  # the list grows until nothing more is linked to it
            atoms = set(REAL.findall(text))
            linked = (g.text for g in self._given if atoms.intersection(REAL.findall(g.text)))
            texts.extend(other for other in linked if other not in texts)
        return contradictory(texts)

    def _log(self, x: Term, points: Points) -> Term:
        """log x for x > 0. Factors of known sign are split off, and so the rest is positive."""
        number, product = factored(x).as_coeff_Mul()
        factors = [(sympy.Integer(p), e) for p, e in sympy.factorrat(number, limit=100).items()]
        factors += [factor.as_base_exp() for factor in sympy.Mul.make_args(product)]
        logarithm, rest = ZERO, x
        for base, power in factors:
            size = next((size for size in (base, -base) if self.evident(size, ">")), ONE)
            logarithm += power * self._log_atom(size, points)
            rest /= size**power
        logarithm += self._log_atom(factored(rest), points)
        points[logarithm] = x
        return logarithm

    def _log_atom(self, x: Term, points: Points) -> Term:
        if x == 1:
            return ZERO
        meaning = self._meanings.get(x, ("",))
        logarithm = meaning[1] if meaning[0] == "exp" else self._atom("log", x)
        points[logarithm] = x
        return logarithm

    def _exp(self, y: Term, points: Points) -> Term:
        """exp y, as a product over the partial fractions of y."""
        logarithms = [atom for atom, meaning in self._meanings.items() if meaning[0] == "log"]
        value = ONE
        for atom, factor in sympy.collect(sympy.expand(y), logarithms, evaluate=False).items():
            factor = sympy.cancel(factor)
            split = sympy.apart if len(factor.free_symbols) == 1 else sympy.expand
            for part in sympy.Add.make_args(split(factor)):
                number, unit = factored(part * atom).as_coeff_Mul()
                if max(abs(number.p), number.q) > MAX_DEGREE:
                    number, unit = ONE, number * unit
                value *= self._root_of_exp(unit, number.q) ** number.p
        points[y] = value
        return value

    def _root_of_exp(self, y: Term, degree: int) -> Term:
        """exp(y / degree)."""
        meaning = self._meanings.get(y, ("",))
        if degree == 1 and meaning[0] == "log":
            return meaning[1]
        root = self._atom("exp", y / degree)
        if root not in self._described:
            self._describe(root, comparison(root, ">"))
            if degree > 1:
                self._describe(root, comparison(root**degree - self._root_of_exp(y, 1), "=="))
        return root

    def _guard(self, term: Term, points: Points) -> Term:
        condition, inner = term.args
        value = self._value(condition, points)
        if self.evident(value, ">=" if inner == condition else ">"):
            return self._value(inner, points)
        if self.evident(value, "<="):
            return ZERO
        if inner == condition:
            return self._positive_part(factored(value))
        if inner.has(Total):  # the condition holds at one index, and a total needs them all
            raise Refused("there is a total inside a guard", term)
        # The inner term is read with the condition given, and with the same atoms.
        inside = copy(self)
        inside._given = [*self._given, Formula(comparison(value, ">"), {})]
        inside._described, inside._terms = set(self._described), dict(self._terms)
        return self._atom("guard", sympy.Tuple(factored(value), factored(inside._value(inner, {}))))

    def _positive_part(self, x: Term) -> Term:
        part = self._atom("positive part", x)
        if part not in self._described:
            is_x, is_zero = comparison(part - x, "=="), comparison(part, "==")
            self._describe(part, f"(ite {comparison(x, '>')} {is_x} {is_zero})")
        return part

    def _total(self, index: Term, value: Term) -> Term:
        """A total is linear: what does not vary with the index is taken out of it."""
        total = ZERO
        for part in sympy.Add.make_args(sympy.expand(value)):
            factors = sympy.Mul.make_args(factored(part))
            varying = sympy.Mul(*(x for x in factors if index in self.varies_with(x)))
            constant = sympy.Mul(*(x for x in factors if index not in self.varies_with(x)))
            if varying == 1:
                total += constant * self._value(SIZES[index], {})
            else:
                left = _left_by_total(index, self.varies_with(varying))
                total += constant * self._atom(f"total over {index}", varying, left)
        return total

    def _atom(self, kind: str, of: Term, indices: set[Term] | None = None) -> Term:
        """By default it varies with the indices of the value that it is a function of."""
        if (kind, of) not in self._atoms:
            atom = self._atoms[kind, of] = sympy.Symbol(f"v{len(self._atoms)}")
            self._meanings[atom] = kind, of
            self._indices[atom] = self.varies_with(of) if indices is None else indices
        return self._atoms[kind, of]

    def _describe(self, atom: Term, text: str) -> None:
        self._described.add(atom)
        self._given.append(Formula(text, {}))


def _left_by_total(index: Term, indices: set[Term]) -> set[Term]:
    """What a total over this index varies with, if its term varies with these."""
    if index == PATH:
        return indices - {PATH, DRAW}
    if index == DRAW:
        return (indices - {DRAW}) | {ROUND}
    if index == ROUND and PATH in indices:  # the sum holds the later rounds too
        return (indices - {ROUND}) | {DRAW}
    return indices - {index}
