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
    DRAW,
    ENTRY,
    PATH,
    ROUND,
    SIZES,
    Refused,
    Statement,
    T,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.kernel.normal_form import Context, Formula
from proofs_check._prover.kernel.substitution import derivative, minus, substitute, times, unfold


class Theorem:
    """A ticket for a proved statement. Only the kernel's own table says which: a copy is void."""

    __slots__ = ("__weakref__",)


class Content(NamedTuple):
    """What a theorem says: wherever its hypotheses hold, so does its goal."""

    hypotheses: tuple[Statement, ...]
    goal: Statement
    about_sums: bool


_ISSUED: WeakKeyDictionary[Theorem, Content] = WeakKeyDictionary()


def content(theorem: Any) -> Content:
    if theorem not in _ISSUED:
        raise Refused("a lemma has not been proved")
    return _ISSUED[theorem]


class _Derivation:
    """The hypotheses are `given`, which every rule uses, and `assumed`, which must be cited."""

    def __init__(self, given: Iterable[Statement], assumed: Iterable[Statement] = ()) -> None:
        given, assumed = tuple(given), tuple(assumed)
        self._hypotheses = given + assumed
        self._context = Context(about_sums=isinstance(self, SumDerivation))
        self._facts: dict[Statement, Formula] = {}
        for statement in given:
            self.give(self._add(statement))
        for statement in assumed:
            self._add(statement)

    def algebra(self, goal: Statement, *facts: Statement) -> Statement:
        """Z3 shows that the goal follows from the facts."""
        cited = [self._known(fact) for fact in facts]
        formula = self._context.formula(goal)
        restated = any(formula.text == known.text for known in self._facts.values())
        if restated or self._context.follows(formula, cited):
            return self._add(goal)
        raise Refused("this does not follow", goal)

    def combine(self, goal: Statement, *weighted: tuple[Term, Statement]) -> Statement:
        """The goal's slack is a weighted sum of the facts' slacks, plus a rest of at least 0.

        The weight of an inequality must be at least 0. An equation needs equations and no rest.
        """
        is_equation, rest = goal.func is sympy.Eq, self._context.value(_slack(goal))
        for weight, fact in weighted:
            self._known(fact)
            if fact.func is not sympy.Eq and is_equation:
                raise Refused("an inequality cannot prove this equation", goal)
            if fact.func is not sympy.Eq:
                self._nonnegative(weight)
            rest -= self._context.value(weight) * self._context.value(_slack(fact))
        if self._context.evident(rest, "==" if is_equation else ">="):
            return self._add(goal)
        raise Refused("this is not the given combination of facts", goal)

    def instance(
        self, theorem: Theorem, values: Mapping[Term, Term], *facts: Statement
    ) -> Statement:
        """A theorem's goal at defined values, where its hypotheses follow."""
        hypotheses, goal, about_sums = content(theorem)
        if about_sums and not isinstance(self, SumDerivation):
            raise Refused("a theorem about sums can be used only in a proof about sums")
        for name, value in values.items():
            varying = self._context.varies_with(self._context.value(value))
            if about_sums:
                _check_replacement(content(theorem), name, varying)
            elif not is_plain(name):
                raise Refused("only a symbol can be given a value", name)
        for hypothesis in hypotheses:
            try:
                self.algebra(substitute(hypothesis, values), *facts)
            except Refused as refusal:
                raise Refused("a lemma's hypothesis does not follow", hypothesis) from refusal
        return self._add(substitute(goal, values))

    def give(self, fact: Statement) -> None:
        """Let every later rule use this fact, as it uses the givens."""
        self._known(fact)
        self._context.give(fact)

    def conclude(self, fact: Statement) -> Theorem:
        self._known(fact)
        theorem = Theorem()
        _ISSUED[theorem] = Content(self._hypotheses, fact, isinstance(self, SumDerivation))
        return theorem

    def is_contradictory(self) -> bool:
        """Whether Z3 shows that the facts so far cannot all hold, so that anything follows."""
        return self._context.contradicts(self._facts.values())

    def _known(self, fact: Statement) -> Formula:
        if fact not in self._facts:
            raise Refused("this is not a known fact", fact)
        return self._facts[fact]

    def _add(self, fact: Statement) -> Statement:
        self._facts[fact] = self._context.formula(fact)  # so every fact is defined
        return fact

    def _nonnegative(self, term: Term, *facts: Statement) -> None:
        if not self._context.evident(self._context.value(term), ">="):
            self.algebra(sympy.Ge(term, 0, evaluate=False), *facts)


class Derivation(_Derivation):
    """A derivation about real symbols alone."""

    def rewrite(self, goal: Statement, equation: Statement) -> Statement:
        """From x = e, and the goal with e in place of x."""
        self._known(equation)
        if equation.func is not sympy.Eq or not is_plain(equation.lhs):
            raise Refused("this is not an equation for a symbol", equation)
        self._known(substitute(goal, {equation.lhs: equation.rhs}))
        return self._add(goal)

    def cases(self, condition: Statement, if_so: Theorem, if_not: Theorem) -> Statement:
        """A goal that holds where the condition does, and also where it does not."""
        self._context.formula(condition)
        goal = content(if_so).goal
        for theorem, case in ((if_so, condition), (if_not, sympy.Not(condition))):
            hypotheses, other, about_sums = content(theorem)
            if about_sums or other != goal or not set(hypotheses) <= {*self._hypotheses, case}:
                raise Refused("this case has not been proved", case)
        return self._add(goal)

    def taylor(
        self, goal: Statement, x: Term, centre: Term, order: int, *facts: Statement
    ) -> Statement:
        """Taylor's theorem, with Lagrange's remainder, for the slack F of an inequality.

        F(x) >= 0 if no term of the expansion is negative, and (x - centre)^order times the next
        derivative is nowhere negative. The hypotheses must hold all the way from the centre to x.
        F is then smooth on that segment, because it and its derivatives are defined there.
        """
        if not is_plain(x) or unfold(centre).has(x) or order < 1 or goal.func is sympy.Eq:
            raise Refused("Taylor's rule needs <=, a symbol, a centre free of it, an order from 1")
        self._context.formula(goal)
        self._context.value(centre)
        between = sympy.Dummy("between", real=True)
        on_segment = sympy.Le(times(minus(between, centre), minus(between, x)), 0, evaluate=False)
        segment = Derivation([*self._hypotheses, on_segment])
        for hypothesis in self._hypotheses:
            segment.give(segment.algebra(substitute(hypothesis, {x: between})))
        # An even power of x - centre is at least 0, and an odd one has its sign.
        function, signs = unfold(_slack(goal)), (sympy.S.One, minus(x, centre))
        for power in range(order):
            self._nonnegative(times(signs[power % 2], substitute(function, {x: centre})), *facts)
            function = derivative(function, x)
            self._context.value(function)
        self._nonnegative(times(signs[order % 2], function), *facts)
        return self._add(goal)


class SumDerivation(_Derivation):
    """A derivation whose statements hold at every index: in every round, on every path."""

    def total(self, index: Term, fact: Statement) -> Statement:
        """<=, >= and = survive a sum or a mean."""
        self._known(fact)
        if fact.func not in (sympy.Le, sympy.Ge, sympy.Eq):
            raise Refused("only <=, >= and = can be summed", fact)
        return self._add(fact.func(*(Total(index, side) for side in fact.args), evaluate=False))

    def one_term(self, fact: Statement) -> Statement:
        """A slack, being at least 0 at every coordinate, is at most its sum over them."""
        self._known(fact)
        return self._add(sympy.Le(_slack(fact), Total(COORDINATE, _slack(fact)), evaluate=False))

    def exchange(self, first: Term, second: Term, term: Term) -> Statement:
        """Finite sums and means over paths can be taken in either order."""
        if DRAW in (first, second):
            raise Refused("a mean given the past cannot be exchanged")
        one, other = Total(first, Total(second, term)), Total(second, Total(first, term))
        return self._add(sympy.Eq(one, other, evaluate=False))

    def condition(self, factor: Term, law: Statement) -> Statement:
        """From E_t X = Y, that E[F X] = E[F Y] for a factor F that is known before the draw."""
        self._known(law)
        if law.func is not sympy.Eq or law.lhs.func is not Total or law.lhs.args[0] != DRAW:
            raise Refused("this does not give a mean given the past", law)
        if DRAW in self._context.varies_with(self._context.value(factor)):
            raise Refused("this factor is not known before the draw", factor)
        sides = (Total(PATH, times(factor, side)) for side in (law.lhs.args[1], law.rhs))
        return self._add(sympy.Eq(*sides, evaluate=False))

    def telescope(self, term: Term) -> Statement:
        """The sum over t of e_t - e_(t+1) is e_1 - e_(T+1)."""
        following, first, last = (_in_round(term, t) for t in (ROUND + 1, 1, T + 1))
        total = Total(ROUND, minus(term, following))
        return self._add(sympy.Eq(total, minus(first, last), evaluate=False))

    def in_round(self, fact: Statement, t: Term) -> Statement:
        """What holds in every round holds in the first and in the last."""
        self._known(fact)
        if t not in (1, T):
            raise Refused("only the rounds 1 and T are sure to exist")
        return self._add(_in_round(fact, t))

    def induction(self, goal: Statement, *facts: Statement) -> Statement:
        """The facts give the goal at t = 1, and with the goal at t they give it at t + 1."""
        cited = [self._known(fact) for fact in facts]
        now = self._context.formula(goal)
        first, following = (self._context.formula(_in_round(goal, t)) for t in (1, ROUND + 1))
        if not self._context.follows(first, cited):
            raise Refused("this does not follow in the first round", goal)
        if not self._context.follows(following, [now, *cited]):
            raise Refused("this does not pass from one round to the next", goal)
        return self._add(goal)


def _slack(relation: Statement) -> Term:
    """What is at least 0 where the relation holds."""
    if relation.func not in (sympy.Le, sympy.Ge, sympy.Eq):
        raise Refused("this rule needs <=, >= or =", relation)
    left, right = relation.args
    return minus(left, right) if relation.func is sympy.Ge else minus(right, left)


def _in_round(node: Any, t: Term) -> Any:
    if any(total.args[0] in (ROUND, DRAW) for total in unfold(node).atoms(Total)):
        raise Refused("t is already summed over, or conditioned on", node)
    return substitute(node, {ROUND: sympy.S(t)})


def _check_replacement(theorem: Content, name: Term, varying: set[Term]) -> None:
    """Refuse to replace a symbol or a variable, in a theorem about sums, by what varies more.

    A theorem that mentions no round and no path holds in each round and on each path separately.
    """
    whole = sympy.Tuple(*map(unfold, (*theorem.hypotheses, theorem.goal)))
    mentioned = {total.args[0] for total in whole.atoms(Total)}
    mentioned.update(*({*x.label.slots, *x.varies_with} for x in whole.atoms(Variable)))
    timeless = mentioned <= {COORDINATE, ENTRY}
    if is_plain(name) and name not in SIZES.values():
        own = set()
    elif isinstance(name, Variable) and timeless:
        own = name.varies_with
    else:
        raise Refused("in this theorem about sums, this cannot be given a value", name)
    if (varying - own) & (mentioned if timeless else SIZES.keys()):
        raise Refused("the value varies with an index that this lacks", name)
