"""What a proof hands to the runner and the report.

The goal and the hypotheses are read from the kernel's theorem. Everything else only explains it.
"""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import sympy

from proofs_check._prover.kernel.language import (
    PATH,
    ROUND,
    Defined,
    Refused,
    Statement,
    Term,
    Variable,
)
from proofs_check._prover.kernel.rules import Theorem, content


class Citation(NamedTuple):
    """A fact that a line or a proof rests on."""

    kind: Literal["step", "assumption", "line"]
    name: str  # "claim.step", the assumption's name, or the line's number from 1
    weight: Term | None = None  # how much of it was added; None if it was used in another way
    over: tuple[Term, ...] = ()  # the indices over which it was summed or averaged


class Line(NamedTuple):
    """A fact that the kernel accepted on the way, and why it holds."""

    statement: Statement
    sentence: str
    cites: tuple[Citation, ...]
    continues: bool  # its left side is the right side of the line before


class Notation(NamedTuple):
    """A symbol, a variable or a definition. A "known" variable is known before its round's draw."""

    term: Term
    meaning: str
    body: Term | None = None  # of a definition
    timing: Literal["fixed", "known", "random"] | None = None  # of a variable


class Record(NamedTuple):
    """A theorem and its proof, for a reader: where `given` and `assumed` hold, so does `goal`."""

    goal: Statement
    given: tuple[Statement, ...]
    assumed: dict[str, tuple[Statement, ...]]
    lines: tuple[Line, ...]
    uses: tuple[Citation, ...]
    notation: tuple[Notation, ...]  # each after those that its definition needs

    @property
    def steps(self) -> list[str]:
        """The steps that it cites, as "claim.step"."""
        return list(dict.fromkeys(use.name for use in self.uses if use.kind == "step"))

    def __reduce__(self) -> tuple[Any, ...]:
        return _as_written, (pickle.dumps(tuple(self)),)


def _as_written(pickled: bytes) -> Record:
    """SymPy simplifies as it unpickles, so a worker's x^2 >= 0 would reach the reader as True."""
    with sympy.evaluate(False):
        return Record(*pickle.loads(pickled))


@dataclass(frozen=True)
class Proved:
    """The kernel's theorem, with notes on how it was reached. It is void in another process."""

    theorem: Theorem
    assumed: Mapping[str, Sequence[Statement]] = field(default_factory=dict)
    lines: tuple[Line, ...] = ()
    uses: tuple[Citation, ...] = ()
    step: str | None = None  # "claim.step", if it is a step of a claim

    @property
    def is_genuine(self) -> bool:
        try:
            content(self.theorem)
        except Refused:
            return False
        return True

    def record(self, meanings: Mapping[Term, str] | None = None) -> Record:
        """Every hypothesis is shown: under its name, or else as part of the range.

        `meanings` describes symbols. A variable or a definition carries its own description.
        """
        hypotheses, goal, _ = content(self.theorem)
        groups = {x: tuple(s for s in self.assumed[x] if s in hypotheses) for x in self.assumed}
        named = {statement for group in groups.values() for statement in group}
        given = tuple(statement for statement in hypotheses if statement not in named)
        shown = (*hypotheses, goal, *(line.statement for line in self.lines))
        notation = dict.fromkeys(entry for x in shown for entry in _notation(x, meanings or {}))
        return Record(goal, given, groups, self.lines, self.uses, tuple(notation))


def distinct(citations: Iterable[Citation]) -> tuple[Citation, ...]:
    return tuple(dict.fromkeys(citations))


def check_undecided(goal: Statement) -> None:
    if not sympy.S(goal).args:
        raise Refused(
            f"SymPy reduced the goal to {goal} before the prover saw it: "
            "write it as sympy.Le(left, right, evaluate=False)"
        )


def _notation(
    whole: Statement | Term, meanings: Mapping[Term, str], parameters: Sequence[Term] = ()
) -> Iterator[Notation]:
    for part in sympy.postorder_traversal(whole):
        if isinstance(part, Defined):
            label = part.label
            yield from _notation(label.body, meanings, label.slots)
            yield Notation(Defined(label, *label.slots), label.meaning, label.body)
        elif isinstance(part, Variable):
            term = part.in_round(ROUND)
            yield Notation(term, part.label.meaning, timing=_timing(part))
        elif part in meanings and part not in parameters:
            yield Notation(part, meanings[part])


def _timing(variable: Variable) -> Literal["fixed", "known", "random"]:
    if PATH not in variable.indices:
        return "fixed"
    return "known" if variable.label.body else "random"
