"""`prove`: look for a counterexample, and otherwise lead the kernel through a proof."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy

from proofs_check._prover.intervals import Point, enclosure, precise
from proofs_check._prover.kernel.language import (
    CONNECTIVES,
    Guard,
    Refused,
    Statement,
    Term,
    is_plain,
    substitute,
)
from proofs_check._prover.kernel.rules import Derivation, Theorem, content
from proofs_check._prover.points import Sample
from proofs_check._prover.printing import sides, sides_text, theorem_text
from proofs_check._prover.record import Proved
from proofs_check._runner.cases import Case

PROVER, INTERVALS = "Z3", "interval arithmetic"
OPERATIONS = (sympy.Add, sympy.Mul, sympy.Pow, sympy.exp, sympy.log, Guard)


@dataclass(frozen=True)
class Instance:
    """A theorem at some values of its symbols. `weight * instance` says how much of it to use."""

    theorem: Any
    values: Mapping[Term, Term]
    weight: Term = sympy.S.One

    def __rmul__(self, weight: Term) -> "Instance":
        return replace(self, weight=weight * self.weight)


@dataclass(frozen=True)
class Proof(Case):
    """What `prove` returns: a case that later proofs can cite."""

    def at(self, **values: Any) -> Instance:
        """This statement with terms in place of the symbols of these names, to pass as `using`."""
        if self.proof is None:
            return Instance(None, {})  # the kernel will refuse it
        hypotheses, goal, _ = content(self.proof.theorem)
        symbols = {symbol.name: symbol for symbol in sympy.Tuple(goal, *hypotheses).free_symbols}
        if unknown := values.keys() - symbols.keys():
            raise ValueError(f"the statement has no symbol {', '.join(sorted(unknown))}")
        return Instance(
            self.proof.theorem, {symbols[name]: _exact(x) for name, x in values.items()}
        )


def prove(
    goal: Statement,
    *,
    given: Iterable[Statement] = (),
    taylor: tuple[Term, Term, int] | None = None,
    cases: Iterable[Statement] = (),
    using: Iterable[Proof | Instance] = (),
) -> Proof:
    """Prove that a goal holds for all real values of its symbols that satisfy the givens.

    Parameters
    ----------
    goal : SymPy relation
        Over symbols that are `real=True` and nothing more, with rationals, arithmetic, powers, exp
        and log. Relations may be joined by `And`, `Or`, `Not` and `Implies`.
    given : iterable of SymPy relations
        The hypotheses. Each term must be defined wherever the hypotheses before it hold.
    taylor : (symbol, centre, order), optional
        Argue by Taylor's theorem. Order 1 shows that the goal's slack grows away from the centre,
        and order 2 that it is convex.
    cases : iterable of SymPy relations
        Argue separately where each of these holds and where it does not.
    using : iterable
        Earlier results of `prove`, as they are or as `result.at(x=term)`. Each is used wherever
        its hypotheses follow.

    Returns
    -------
    Case
        It holds if the goal is proved and some point satisfies the givens. It is refuted if
        interval arithmetic confirms a counterexample. Otherwise it is inconclusive, and its
        `reason` says why.

    Examples
    --------
    >>> x = sympy.Symbol("x", real=True)
    >>> prove(sympy.log(1 + x) <= x, given=[x > -1], taylor=(x, 0, 1)).verdict
    'holds'
    >>> prove(sympy.log(1 + x) <= x / 2, given=[x > -1]).verdict
    'refuted'
    """
    goal, hypotheses, splits = _statement(goal), _statements(given), _statements(cases)
    instances = [_instance(lemma) for lemma in using]
    if taylor is not None and not (len(taylor) == 3 and isinstance(taylor[2], int)):
        raise TypeError(f"taylor must be (symbol, centre, order), not {taylor}")
    shown = theorem_text(goal, hypotheses, {})
    undecided = Proof("inconclusive", PROVER, *sides_text(goal), {}, statement=shown)
    try:
        _check_language(goal, hypotheses)
    except Refused as refusal:
        return replace(undecided, reason=str(refusal))
    sample = Sample(goal, hypotheses)
    if (point := sample.counterexample()) is not None:
        return _refuted(undecided, goal, point)
    try:
        if sample.witness() is None:
            raise Refused("no point was found that satisfies the givens, so there may be none")
        theorem = _derive(goal, hypotheses, splits, instances, taylor)
    except Refused as refusal:
        if (point := sample.climb()) is not None:
            return _refuted(undecided, goal, point)
        return replace(undecided, reason=str(refusal))
    return replace(undecided, verdict="holds", proof=Proved(theorem))


def _derive(
    goal: Statement,
    given: Sequence[Statement],
    cases: Sequence[Statement],
    using: Sequence[Instance],
    taylor: tuple[Term, Term, int] | None,
) -> Theorem:
    derivation = Derivation(given)
    if cases:
        # A case comes before the hypotheses with guards, so that it can decide those guards.
        plain, guarded = ([x for x in given if x.has(Guard) == has] for has in (False, True))
        ranges = ([*plain, side, *guarded] for side in (cases[0], sympy.Not(cases[0])))
        if_so, if_not = (_derive(goal, within, cases[1:], using, taylor) for within in ranges)
        return derivation.conclude(derivation.cases(cases[0], if_so, if_not))

    # Where the givens define a symbol, the proof is about its definition.
    definitions = [x for x in given if x.func is sympy.Eq and x.lhs.is_Symbol and not taylor]
    rewritten, weighted = [goal], []
    for definition in reversed(definitions):
        rewritten.append(substitute(rewritten[-1], dict([definition.args])))
    for instance in using:
        hypotheses, conclusion, _ = content(instance.theorem)
        # In a fixed order, because Z3's work depends on the order in which it meets the symbols.
        values = {s: s for s in sympy.ordered(sympy.Tuple(conclusion, *hypotheses).free_symbols)}
        terms = sympy.Tuple(instance.weight, *{**values, **instance.values}.values())
        for definition in reversed(definitions):
            terms = terms.xreplace(dict([definition.args]))
        with suppress(Refused):  # it is meant for another case
            fact = derivation.instance(instance.theorem, dict(zip(values, terms[1:], strict=True)))
            weighted.append((terms[0], fact))

    facts = [fact for _, fact in weighted]
    if taylor is not None:
        derivation.taylor(goal, _exact(taylor[0]), _exact(taylor[1]), taylor[2], *facts)
    else:
        try:
            derivation.combine(rewritten[-1], *weighted)
        except Refused:
            derivation.algebra(rewritten[-1], *facts)
    for statement, definition in zip(reversed(rewritten[:-1]), definitions, strict=True):
        derivation.rewrite(statement, definition)
    return derivation.conclude(goal)


def _check_language(goal: Statement, given: Sequence[Statement]) -> None:
    """The kernel would refuse these too, but only after the search had stumbled on them."""
    if not goal.args:
        raise Refused(
            f"SymPy reduced the goal to {goal} before the prover saw it: "
            "write it as sympy.Le(left, right, evaluate=False)"
        )
    for part in (goal, *given):
        _check_part(part)


def _check_part(part: Any) -> None:
    if part.is_Float:
        raise Refused(f"{float(part)} is a float: write it exactly, with sympy.Rational")
    if part.is_Symbol and not is_plain(part):
        raise Refused(f"declare {part} with real=True alone, and put its range among the givens")
    constant = part.is_Rational or part in (sympy.E, sympy.true, sympy.false)
    compound = part.is_Relational or part.func in (*CONNECTIVES, *OPERATIONS)
    if not (constant or compound or part.is_Symbol):
        raise Refused(f"{part} is outside the language of arithmetic, powers, exp and log")
    for argument in part.args:
        _check_part(argument)


def _refuted(case: Proof, goal: Statement, point: Point) -> Proof:
    inputs = {str(symbol): float(value.mid) for symbol, value in point.items()}
    case = replace(case, verdict="refuted", evidence=INTERVALS, inputs=inputs)
    if not goal.is_Relational:
        return case
    with precise():
        left, right = (float(enclosure(side, point).mid) for side in sides(goal))
    return replace(case, left=left, right=right)


def _statement(value: Any) -> Statement:
    statement = sympy.S(value) if isinstance(value, bool) else value
    if not isinstance(statement, sympy.logic.boolalg.Boolean) or statement.is_Symbol:
        raise TypeError(f"expected a SymPy relation such as x <= y or Eq(x, y), not {value!r}")
    for part in statement.args if statement.func in CONNECTIVES else ():
        _statement(part)
    return statement


def _statements(values: Any) -> list[Statement]:
    return [_statement(x) for x in (values if isinstance(values, Iterable) else [values])]


def _instance(lemma: Proof | Instance) -> Instance:
    if not isinstance(lemma, Proof | Instance):
        raise TypeError(f"using takes results of prove(), not {lemma!r}")
    return lemma.at() if isinstance(lemma, Proof) else lemma


def _exact(value: Any) -> Term:
    return sympy.sympify(value, strict=True)
