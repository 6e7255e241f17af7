"""The rules of inference, which alone can make a `Theorem`.

A derivation starts from hypotheses, each defined wherever the givens before it hold. Each rule
returns a new *fact*: a statement that holds wherever the hypotheses do. A rule that does not apply
raises `Refused`.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import sympy

from proofs_check._prover.kernel.language import (
    COORDINATE,
    ROUND,
    Guard,
    Refused,
    Statement,
    T,
    Term,
    Total,
    is_plain,
    substitute,
)
from proofs_check._prover.kernel.normal_form import Context, Points


class Theorem:
    """A ticket for a proved statement. Only the kernel's own table says which: a copy is void."""

    __slots__ = ("__weakref__",)


class _Proved(NamedTuple):
    hypotheses: tuple[Statement, ...]
    goal: Statement
    about_sums: bool


_ISSUED: WeakKeyDictionary[Theorem, _Proved] = WeakKeyDictionary()


def content(theorem: Any) -> _Proved:
    """What the theorem says: wherever its hypotheses hold, so does its goal."""
    if theorem not in _ISSUED:
        raise Refused("a lemma has not been proved")
    return _ISSUED[theorem]


class _Derivation:
    """The hypotheses are `given`, which every rule uses, and `assumed`, which must be cited."""

    def __init__(self, given: Iterable[Statement], assumed: Iterable[Statement] = ()) -> None:
        given, assumed = tuple(given), tuple(assumed)
        self._hypotheses = given + assumed
        self._context = Context(about_sums=isinstance(self, SumDerivation))
        for statement in given:
            self._context.give(statement)
        self._facts = set(given)
        for statement in assumed:
            self._add(statement)

    def algebra(self, goal: Statement, *facts: Statement) -> Statement:
        """Z3 shows that the goal follows from the facts."""
        cited = [self._context.formula(self._known(fact)) for fact in facts]
        if goal in self._facts or self._context.follows(self._context.formula(goal), cited):
            return self._add(goal)
        raise Refused(f"this does not follow: {goal}")

    def combine(self, goal: Statement, *weighted: tuple[Term, Statement]) -> Statement:
        """The goal's slack is a weighted sum of the facts' slacks, plus a rest of at least 0.

        The weight of an inequality must be at least 0.
        """
        points: Points = {}
        self._context.formula(goal)
        rest = self._context.value(_slack(goal), points)
        for weight, fact in weighted:
            if self._known(fact).func is sympy.Eq:
                slack = fact.rhs - fact.lhs
            else:
                slack = _slack(fact)
                self.algebra(sympy.Ge(weight, 0, evaluate=False))
            rest -= self._context.value(weight, points) * self._context.value(slack, points)
        if self._context.evident(rest, ">="):
            return self._add(goal)
        raise Refused(f"this is not the given combination of facts: {goal}")

    def instance(
        self, theorem: Theorem, values: Mapping[Term, Term], *facts: Statement
    ) -> Statement:
        """A theorem's goal at defined values of its symbols, where its hypotheses follow."""
        hypotheses, goal, about_sums = content(theorem)
        if about_sums and (values or not isinstance(self, SumDerivation)):
            raise Refused("a theorem about sums can be used only as it stands")
        for symbol, value in values.items():
            if not is_plain(symbol):
                raise Refused(f"only a symbol can be given a value, not {symbol}")
            self._context.value(value, {})
        for hypothesis in hypotheses:
            self.algebra(substitute(hypothesis, values), *facts)
        return self._add(substitute(goal, values))

    def give(self, fact: Statement) -> None:
        """Let every later rule use this fact, as it uses the givens."""
        self._context.give(self._known(fact))

    def conclude(self, fact: Statement) -> Theorem:
        theorem, about_sums = Theorem(), isinstance(self, SumDerivation)
        _ISSUED[theorem] = _Proved(self._hypotheses, self._known(fact), about_sums)
        return theorem

    def _known(self, fact: Statement) -> Statement:
        if fact not in self._facts:
            raise Refused(f"this is not a known fact: {fact}")
        return fact

    def _add(self, fact: Statement) -> Statement:
        self._context.formula(fact)  # every fact is defined
        self._facts.add(fact)
        return fact


class Derivation(_Derivation):
    """A derivation about real symbols alone."""

    def rewrite(self, goal: Statement, equation: Statement) -> Statement:
        """From x = e, and the goal with e in place of x."""
        if self._known(equation).func is not sympy.Eq or not is_plain(equation.lhs):
            raise Refused(f"this is not an equation for a symbol: {equation}")
        self._known(substitute(goal, {equation.lhs: equation.rhs}))
        return self._add(goal)

    def cases(self, condition: Statement, if_so: Theorem, if_not: Theorem) -> Statement:
        """A goal that holds where the condition does, and also where it does not."""
        self._context.formula(condition)
        goal = content(if_so).goal
        for theorem, case in ((if_so, condition), (if_not, sympy.Not(condition))):
            hypotheses, other, about_sums = content(theorem)
            if about_sums or other != goal or not set(hypotheses) <= {*self._hypotheses, case}:
                raise Refused(f"the case {case} has not been proved")
        return self._add(goal)

    def taylor(
        self, goal: Statement, x: Term, centre: Term, order: int, *facts: Statement
    ) -> Statement:
        """Taylor's theorem, with Lagrange's remainder, for the goal's slack F.

        F(x) >= 0 if no term of the expansion is negative, and (x - centre)^order times the next
        derivative is nowhere negative. The hypotheses must hold all the way from the centre to x.
        F is then smooth on that segment, because it is defined there and has no guard.
        """
        if not is_plain(x) or centre.has(x) or order < 1:
            raise Refused("Taylor's rule needs a symbol, a centre free of it, and an order from 1")
        self._context.formula(goal)
        self._context.value(centre, {})
        between = sympy.Dummy("between", real=True)
        on_segment = sympy.Le((between - centre) * (between - x), 0, evaluate=False)
        segment = Derivation([*self._hypotheses, on_segment])
        for hypothesis in self._hypotheses:
            segment.give(segment.algebra(substitute(hypothesis, {x: between})))
        derivative = _slack(goal).replace(Guard, self._without_guard)
        for power in range(order):
            self._nonnegative((x - centre) ** power * derivative.xreplace({x: centre}), facts)
            derivative = derivative.diff(x)
        self._nonnegative((x - centre) ** (order % 2) * derivative, facts)
        return self._add(goal)

    def _without_guard(self, condition: Term, inner: Term) -> Term:
        self.algebra(sympy.Gt(condition, 0, evaluate=False))
        return inner

    def _nonnegative(self, term: Term, facts: Iterable[Statement]) -> None:
        self.algebra(sympy.Ge(term, 0, evaluate=False), *facts)


class SumDerivation(_Derivation):
    """A derivation whose statements hold at every coordinate, in every round and on every path."""

    def total(self, index: Term, fact: Statement) -> Statement:
        """<=, >= and = survive a sum or a mean."""
        if self._known(fact).func not in (sympy.Le, sympy.Ge, sympy.Eq):
            raise Refused(f"only <=, >= and = can be summed: {fact}")
        return self._add(fact.func(*(Total(index, side) for side in fact.args), evaluate=False))

    def one_term(self, fact: Statement) -> Statement:
        """A slack, being at least 0 at every coordinate, is at most its sum over them."""
        slack = _slack(self._known(fact))
        return self._add(sympy.Le(slack, Total(COORDINATE, slack), evaluate=False))

    def exchange(self, first: Term, second: Term, term: Term) -> Statement:
        """Finite sums and means can be taken in either order."""
        one, other = Total(first, Total(second, term)), Total(second, Total(first, term))
        return self._add(sympy.Eq(one, other, evaluate=False))

    def telescope(self, term: Term) -> Statement:
        """The sum over t of e_t - e_(t+1) is e_1 - e_(T+1)."""
        following, first, last = (term.xreplace(_round(term, t)) for t in (ROUND + 1, 1, T + 1))
        return self._add(sympy.Eq(Total(ROUND, term - following), first - last, evaluate=False))

    def induction(self, goal: Statement) -> Statement:
        """From the goal at t = 1, and that the goal at t implies the goal at t + 1."""
        self._known(substitute(goal, _round(goal, 1)))
        self._known(sympy.Implies(goal, substitute(goal, _round(goal, ROUND + 1))))
        return self._add(goal)


def _slack(inequality: Statement) -> Term:
    if inequality.func not in (sympy.Le, sympy.Ge):
        raise Refused(f"this rule needs <= or >=: {inequality}")
    return inequality.gts - inequality.lts


def _round(within: Term, value: Term) -> dict[Term, Term]:
    """The substitution of a value for t, which must not be bound by a sum."""
    if any(total.args[0] == ROUND for total in within.atoms(Total)):
        raise Refused(f"t is already summed over: {within}")
    return {ROUND: sympy.S(value)}
