"""`prove`: look for a counterexample, and otherwise lead the kernel through a proof."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy

from proofs_check._prover.citing import Citable, Instance, exact
from proofs_check._prover.derive import Taylor, derive
from proofs_check._prover.intervals import Point, enclosure
from proofs_check._prover.kernel.language import (
    CONNECTIVES,
    Refused,
    Statement,
    Term,
    Total,
    Variable,
    is_plain,
)
from proofs_check._prover.kernel.substitution import unfold
from proofs_check._prover.names import check_names
from proofs_check._prover.points import Sample
from proofs_check._prover.printing import sides, sides_text, text, theorem_text
from proofs_check._prover.record import check_undecided
from proofs_check._runner.cases import Case

PROVER, INTERVALS = "Z3", "interval arithmetic"


@dataclass(frozen=True)
class Proof(Case, Citable):
    """What `prove` returns: a case that later proofs can cite, as `weight * proof.at(x=term)`."""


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
        Over symbols that are `real=True` and nothing more, with rationals, arithmetic, powers,
        exp, log, `Max`, `Min`, `Abs` and first derivatives. Relations may be joined by `And`, `Or`,
        `Not` and `Implies`.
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
    Proof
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
    expansion = taylor and Taylor(exact(taylor[0]), exact(taylor[1]), taylor[2])
    shown = theorem_text(goal, hypotheses, {})
    undecided = Proof("inconclusive", PROVER, *sides_text(goal), {}, statement=shown)
    try:
        _check_language(goal, hypotheses)
    except Refused as refusal:
        return replace(undecided, reason=explained(refusal))
    sample = Sample(unfold(goal), [unfold(statement) for statement in hypotheses])
    if (point := sample.counterexample()) is not None:
        return _refuted(undecided, goal, point)
    try:
        if sample.witness() is None:
            raise Refused("no point was found that satisfies the givens, so there may be none")
        proved = derive(goal, hypotheses, splits, instances, expansion)
    except Refused as refusal:
        if (point := sample.climb()) is not None:
            return _refuted(undecided, goal, point)
        return replace(undecided, reason=explained(refusal))
    return replace(undecided, verdict="holds", proof=proved)


def explained(refusal: Refused) -> str:
    """Why the kernel refused, with the statement or the term that it concerns."""
    why, *concerned = refusal.args
    return ": ".join([why, *map(text, concerned)])


def _check_language(goal: Statement, given: Sequence[Statement]) -> None:
    """The kernel would refuse these too, but only after the search had stumbled on them."""
    check_undecided(goal)
    whole = sympy.Tuple(*map(unfold, (goal, *given)))
    if whole.has(Variable, Total):
        raise Refused("a statement with variables or sums needs an Argument, of proofs_check.sums")
    for part in sympy.ordered(whole.atoms(sympy.AtomicExpr)):
        if part.is_Symbol and not is_plain(part):
            raise Refused(f"declare {part} with real=True alone, and give its range as a given")
        if not (part.is_Symbol or part.is_Rational or part is sympy.E):
            raise Refused("this is outside the language", part)
    check_names(goal, *given)


def _refuted(case: Proof, goal: Statement, point: Point) -> Proof:
    inputs = {str(symbol): float(value.mid) for symbol, value in point.items()}
    case = replace(case, verdict="refuted", evidence=INTERVALS, inputs=inputs)
    if not goal.is_Relational:
        return case
    left, right = (float(enclosure(unfold(side), point).mid) for side in sides(goal))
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
