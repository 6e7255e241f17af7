"""Writing a proof about sums over coordinates and rounds, and means over paths."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import sympy

from proofs_check._prover.kernel.language import (
    COORDINATE,
    PATH,
    ROUND,
    Label,
    Refused,
    Statement,
    Term,
    Total,
    Variable,
)
from proofs_check._prover.kernel.rules import SumDerivation, Theorem, content
from proofs_check._prover.prove import Instance


def variable(name: str, *indices: Term) -> Term:
    return Variable(Label(name, name, "", indices, sympy.false), *{ROUND} & {*indices})


def sum_i(term: Term) -> Term:
    return Total(COORDINATE, term)


def sum_t(term: Term) -> Term:
    return Total(ROUND, term)


def mean(term: Term) -> Term:
    return Total(PATH, term)


@dataclass(frozen=True)
class Setting:
    """The ranges of the symbols and variables, and the named assumptions that a proof may cite."""

    given: Sequence[Statement] = ()
    assumed: Mapping[str, Sequence[Statement]] = field(default_factory=dict)

    def __or__(self, other: "Setting") -> "Setting":
        names = {**self.assumed, **other.assumed}
        groups = {x: _union(self.assumed.get(x, ()), other.assumed.get(x, ())) for x in names}
        return Setting(_union(self.given, other.given), groups)

    @property
    def assumptions(self) -> list[Statement]:
        return [statement for group in self.assumed.values() for statement in group]


@dataclass(frozen=True)
class Result:
    """A theorem about sums. Its setting only gives names to the kernel's hypotheses."""

    setting: Setting
    theorem: Theorem

    def __post_init__(self) -> None:
        if content(self.theorem).hypotheses != (*self.setting.given, *self.setting.assumptions):
            raise Refused("the theorem was proved in another setting")

    @property
    def goal(self) -> Statement:
        return content(self.theorem).goal


class Argument(SumDerivation):
    """The kernel's rules for sums, with shorter ways to call them."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting.given, setting.assumptions)
        self.setting = setting

    def use(self, lemma: Instance | Result, *facts: Statement) -> Statement:
        """A proved statement, whose hypotheses follow from the ranges and these facts."""
        return self.instance(lemma.theorem, getattr(lemma, "values", {}), *facts)

    def have(self, goal: Statement, *facts: Statement | tuple[Term, Statement]) -> Statement:
        """An inequality that is the sum of these facts, each with its weight if that is not 1.

        An equation left = right counts as left <= right, and a negative weight turns it round.
        """
        weighted = (fact if isinstance(fact, tuple) else (1, fact) for fact in facts)
        return self.combine(goal, *((sympy.S(weight), fact) for weight, fact in weighted))

    def summed(self, fact: Statement, *indices: Term) -> Statement:
        for index in indices:
            fact = self.total(index, fact)
        return fact

    def result(self, goal: Statement, *facts: Statement | tuple[Term, Statement]) -> Result:
        """Conclude a known fact, or else `have` the goal from these facts."""
        return Result(self.setting, self.conclude(self.have(goal, *facts) if facts else goal))


def _union(*groups: Iterable[Statement]) -> list[Statement]:
    return list(dict.fromkeys(statement for group in groups for statement in group))
