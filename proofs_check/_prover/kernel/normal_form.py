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
    CONNECTIVES,
    SIZES,
    Guard,
    Refused,
    Statement,
    T,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.kernel.solver import REAL, comparison, contradictory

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
        self._terms: dict[Term, tuple[Term, Points]] = {}

    def give(self, statement: Statement) -> None:
        self._given.append(self.formula(statement))

    def formula(self, statement: Statement) -> Formula:
        points: Points = {}

        def write(part: Statement) -> str:
            if part is sympy.true or part is sympy.false:
                return str(part).lower()
            if part.func in CONNECTIVES:
                return f"({CONNECTIVES[part.func]} {' '.join(map(write, part.args))})"
            if not part.is_Relational:
                raise Refused(f"not a statement: {part}")
            difference = self.value(part.lhs, points) - self.value(part.rhs, points)
            return comparison(difference, part.rel_op)

        return Formula(write(statement), points)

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

    def value(self, term: Term, points: Points) -> Term:
        """Refuses a term that may be undefined. Adds the points that it mentions to `points`."""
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
            return self._atom("symbol", term)
        if term.is_Add or term.is_Mul:
            return term.func(*(self.value(part, points) for part in term.args))
        if term.is_Pow and term.exp.is_Integer and abs(term.exp) <= MAX_DEGREE:
            if term.exp <= 0:
                self._required(term.base, "!=", points)
            return self.value(term.base, points) ** term.exp
        if term.is_Pow:
            logarithm = self._log(self._required(term.base, ">", points), points)
            return self._exp(self.value(term.exp, points) * logarithm, points)
        if term.func is sympy.exp or term is sympy.E:
            return self._exp(self.value(term.args[0], points) if term.args else ONE, points)
        if term.func is sympy.log and len(term.args) == 1:
            return self._log(self._required(term.args[0], ">", points), points)
        if term.func is Guard:
            return self._guard(term, points)
        if self._about_sums and isinstance(term, Variable) and term.free_symbols <= {*SIZES, T}:
            return self._atom("variable", term)
        if self._about_sums and term.func is Total and term.args[0] in SIZES:
            return self._total(term.args[0], self.value(term.args[1], {}))
        raise Refused(f"outside the language: {term}")

    def _required(self, term: Term, operator: str, points: Points) -> Term:
        """The value of a term that must be positive, or must not be 0."""
        own: Points = {}
        value = self.value(term, own)
        condition = Formula(comparison(value, operator), own)
        if not (self.evident(value, operator) or self.follows(condition)):
            raise Refused(f"a term may be undefined: it needs {term} {operator} 0")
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
        new = ("exp", y / degree, None) not in self._atoms
        root = self._atom("exp", y / degree)
        if new:
            self._given.append(Formula(comparison(root, ">"), {}))
        if new and degree > 1:
            self._given.append(
                Formula(comparison(root**degree - self._root_of_exp(y, 1), "=="), {})
            )
        return root

    def _guard(self, term: Term, points: Points) -> Term:
        condition, inner = term.args
        value = self.value(condition, points)
        if self.evident(value, ">"):
            return self.value(inner, points)
        if self.evident(value, "<="):
            return ZERO
        if term.has(Total):  # the condition holds at one index, and a total needs them all
            raise Refused(f"a total inside a guard: {term}")
        inside = Context(self._about_sums)
        vars(inside).update({name: copy(state) for name, state in vars(self).items()})
        inside._given.append(Formula(comparison(value, ">"), {}))
        inside.value(inner, {})
        return self._atom("guard", term)

    def _total(self, index: Term, value: Term) -> Term:
        """A total is linear: what does not vary with the index is taken out of it."""
        total = ZERO
        for part in sympy.Add.make_args(sympy.expand(value)):
            factors = sympy.Mul.make_args(factored(part))
            varying = [factor for factor in factors if index in self._varies_with(factor)]
            constant = sympy.Mul(*(factor for factor in factors if factor not in varying))
            if varying:
                total += constant * self._atom("total", sympy.Mul(*varying), bound=index)
            else:
                total += constant * self.value(SIZES[index], {})
        return total

    def _atom(self, kind: str, of: Term, bound: Term = None) -> Term:
        meaning = kind, of, bound
        if meaning not in self._atoms:
            atom = self._atoms[meaning] = sympy.Symbol(f"v{len(self._atoms)}")
            self._meanings[atom] = meaning
            self._indices[atom] = self._varies_with(of) - {bound}
        return self._atoms[meaning]

    def _varies_with(self, term: Term) -> set[Term]:
        symbols: set[Term] = term.free_symbols
        return (symbols & SIZES.keys()).union(*(self._indices.get(s, ()) for s in symbols))
