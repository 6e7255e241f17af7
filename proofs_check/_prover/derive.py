"""Leading the kernel through a proof about real symbols. Nothing here is trusted."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy

from proofs_check._prover.citing import Instance, unknowns
from proofs_check._prover.kernel.language import Guard, Refused, Statement, Term
from proofs_check._prover.kernel.rules import Derivation
from proofs_check._prover.kernel.substitution import substitute, unfold
from proofs_check._prover.record import Citation, Proved, distinct


class Taylor(NamedTuple):
    symbol: Term
    centre: Term
    order: int


def derive(
    goal: Statement,
    given: Sequence[Statement],
    cases: Sequence[Statement] = (),
    using: Sequence[Instance] = (),
    taylor: Taylor | None = None,
) -> Proved:
    """The theorem that the goal holds wherever the givens do. Raises `Refused` if none is found."""
    derivation = Derivation(given)
    if cases:
        # A case comes before the hypotheses with guards, so that it can decide those guards.
        guarded = [statement for statement in given if unfold(statement).has(Guard)]
        plain = [statement for statement in given if statement not in guarded]
        ranges = ([*plain, side, *guarded] for side in (cases[0], sympy.Not(cases[0])))
        if_so, if_not = (derive(goal, within, cases[1:], using, taylor) for within in ranges)
        derivation.cases(cases[0], if_so.theorem, if_not.theorem)
        return Proved(derivation.conclude(goal), uses=distinct((*if_so.uses, *if_not.uses)))
    if taylor is None:
        uses = _by_algebra(derivation, goal, given, using)
    else:
        facts = _instances(derivation, using, [])
        derivation.taylor(goal, *taylor, *(fact.statement for fact in facts))
        uses = [citation for fact in facts for citation in fact.source.citations(None)]
    return Proved(derivation.conclude(goal), uses=distinct(uses))


class _Cited(NamedTuple):
    statement: Statement
    weight: Term
    source: Instance


def _by_algebra(
    derivation: Derivation, goal: Statement, given: Sequence[Statement], using: Sequence[Instance]
) -> list[Citation]:
    """Where the givens define a symbol, the proof is about its definition."""
    equations = [x for x in reversed(given) if x.func is sympy.Eq and x.lhs.is_Symbol]
    forms = [goal]
    for equation in equations:
        forms.append(substitute(forms[-1], {equation.lhs: equation.rhs}))
    facts = _instances(derivation, using, equations)
    try:
        derivation.combine(forms[-1], *((fact.weight, fact.statement) for fact in facts))
        uses = [use for fact in facts for use in fact.source.citations(fact.source.weight)]
    except Refused:
        try:
            derivation.algebra(forms[-1], *(fact.statement for fact in facts))
        except Refused as refusal:  # name the goal as it was written
            raise Refused(*(goal if x == forms[-1] else x for x in refusal.args)) from None
        uses = [use for fact in facts for use in fact.source.citations(None)]
    for form, equation in reversed(list(zip(forms[:-1], equations, strict=True))):
        derivation.rewrite(form, equation)
    return uses


def _instances(
    derivation: Derivation, using: Sequence[Instance], equations: Sequence[Statement]
) -> list[_Cited]:
    def rewritten(term: Term) -> Term:
        for equation in equations:
            term = substitute(term, {equation.lhs: equation.rhs})
        return term

    facts = []
    for lemma in using:
        values = {x: rewritten(lemma.values.get(x, x)) for x in unknowns(lemma.theorem)}
        with suppress(Refused):  # it is meant for another case
            statement = derivation.instance(lemma.theorem, values)
            facts.append(_Cited(statement, rewritten(lemma.weight), lemma))
    return facts
