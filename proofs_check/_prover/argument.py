"""Writing a proof about sums and expectations, and recording why each line holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import sympy

from proofs_check._prover.citing import Citable, Instance, exact
from proofs_check._prover.kernel.language import (
    COORDINATE,
    DRAW,
    ENTRY,
    PATH,
    ROUND,
    Refused,
    Statement,
    Term,
    Total,
)
from proofs_check._prover.kernel.rules import SumDerivation, content
from proofs_check._prover.kernel.substitution import times
from proofs_check._prover.names import check_names
from proofs_check._prover.record import Citation, Line, Proved, check_undecided, distinct


@dataclass(frozen=True)
class Setting:
    """The hypotheses of a theorem about sums. `one | other` has those of both.

    Parameters
    ----------
    given : sequence of SymPy relations
        The ranges, which every line may use. Each term of the proof must be defined under them.
    assumed : mapping
        For each assumption, its name and its statements. A line must cite them, unless they are
        also given.
    where : sequence of SymPy relations
        More of the range, which a line must cite. That keeps the solver's questions small.

    Examples
    --------
    >>> x = sympy.Symbol("x", real=True)
    >>> (Setting([x > 0]) | Setting(assumed={"x is small": [x <= 1]})).hypotheses
    [x > 0, x <= 1]
    """

    given: Sequence[Statement] = ()
    assumed: Mapping[str, Sequence[Statement]] = field(default_factory=dict)
    where: Sequence[Statement] = ()

    def __post_init__(self) -> None:
        for statement in self.hypotheses:
            if not isinstance(statement, sympy.logic.boolalg.Boolean) or statement.is_Symbol:
                raise TypeError(f"expected a relation such as x <= y or Eq(x, y), not {statement}")

    def __or__(self, other: "Setting") -> "Setting":
        names = {**self.assumed, **other.assumed}
        groups = {x: _union(self.assumed.get(x, ()), other.assumed.get(x, ())) for x in names}
        return Setting(_union(self.given, other.given), groups, _union(self.where, other.where))

    @property
    def hypotheses(self) -> list[Statement]:
        """All of them, the givens first."""
        return _union(self.given, self.where, *self.assumed.values())


@dataclass(frozen=True)
class Result(Citable):
    """A theorem about sums, which `Argument.result` returns and `Argument.use` cites."""

    setting: Setting
    proof: Proved
    _kernel: SumDerivation

    @property
    def goal(self) -> Statement:
        """What it concludes."""
        return content(self.proof.theorem).goal

    @property
    def hypotheses(self) -> tuple[Statement, ...]:
        """What it needs, as the kernel has it."""
        return content(self.proof.theorem).hypotheses

    def is_vacuous(self) -> bool:
        """Whether the hypotheses, with all that the proof drew from them, are seen to conflict."""
        return self._kernel.is_contradictory()


@dataclass(frozen=True)
class Fact:
    """A statement that an `Argument` has established.

    `weight * fact` says how much of it a line adds. An equation counts as left <= right, and a
    negative weight turns it round. `sum_i(fact)`, `mean(fact)` and the like sum both its sides.
    """

    statement: Statement
    _kernel: SumDerivation
    _cites: tuple[Citation, ...] = ()
    _weight: Term = sympy.S.One

    def __rmul__(self, weight: Term) -> "Fact":
        cites = (x._replace(weight=x.weight and exact(weight) * x.weight) for x in self._cites)
        return replace(self, _cites=tuple(cites), _weight=exact(weight) * self._weight)

    def __truediv__(self, divisor: Term) -> "Fact":
        return self.__rmul__(1 / exact(divisor))

    def __neg__(self) -> "Fact":
        return self.__rmul__(-1)

    def _summed(self, index: Term) -> "Fact":
        statement, weight = self.statement, self._weight
        if weight != 1:
            sides = (times(weight, side) for side in statement.args)
            scaled = statement.func(*sides, evaluate=False)
            statement = self._kernel.combine(scaled, (weight, statement))
        cites = tuple(citation._replace(over=(*citation.over, index)) for citation in self._cites)
        return Fact(self._kernel.total(index, statement), self._kernel, cites)


@dataclass(frozen=True)
class Summation:
    """A sum or a mean, such as `sum_i` or `mean`, which is called with a term or a fact.

    Of a term it gives the total. Of a fact that compares two terms, it gives the fact that compares
    their totals.

    Examples
    --------
    >>> from proofs_check.sums import Model, mean, n, sum_i, variable
    >>> p, x = variable("p", COORDINATE), variable("x", PATH)
    >>> Model({n: 2, p: [1, 3]})(sum_i(p))
    4.0
    >>> Model({x: [[[1]], [[3]]]}, probabilities=[0.5, 0.5])(mean(x))
    2.0
    """

    indices: tuple[Term, ...]  # the innermost first

    def __call__(self, part: Any) -> Any:
        for index in self.indices:
            part = part._summed(index) if isinstance(part, Fact) else Total(index, part)
        return part


sum_i = Summation((COORDINATE,))
"""`sum_i(x)` is the sum of a term, or of both sides of a fact, over the coordinates i = 1..n."""
sum_j = Summation((ENTRY,))
"""`sum_j(x)` is the sum over the entries j = 1..d of a second kind of vector."""
sum_t = Summation((ROUND,))
"""`sum_t(x)` is the sum over the rounds t = 1..T."""
mean = Summation((PATH,))
"""`mean(x)` is the expectation."""
mean_given_past = Summation((DRAW,))
"""`mean_given_past(x)` is the expectation, given all that is known before round t's draw."""
expected_sum = Summation((COORDINATE, ROUND, PATH))
"""`expected_sum(x)` is `mean(sum_t(sum_i(x)))`."""


class Argument:
    """A proof about sums, one checked line at a time.

    Each statement holds at every coordinate, in every round and on every path. A line that does
    not follow raises `Refused`.

    Parameters
    ----------
    setting : Setting
        The hypotheses.

    Examples
    --------
    >>> from proofs_check.sums import n, variable
    >>> p = variable("p", COORDINATE)
    >>> by = Argument(Setting([p <= 1]))
    >>> by.start(sum_i(p))
    >>> by.at_most(n, "Each term is at most 1.", sum_i(by.fact(p <= 1)))
    >>> by.result().goal == (sum_i(p) <= n)
    True
    """

    def __init__(self, setting: Setting) -> None:
        given = _union(setting.given)
        self._setting = setting
        self._kernel = SumDerivation(given, setting.hypotheses[len(given) :])
        self._lines: list[Line] = []
        self._uses: list[Citation] = []
        self._chain: list[Statement] = []
        self._end: Term | None = None

    def fact(self, hypothesis: Statement) -> Fact:
        """One of the setting's hypotheses."""
        if hypothesis not in self._setting.hypotheses:
            raise Refused("this is not a hypothesis", hypothesis)
        names = [name for name, group in self._setting.assumed.items() if hypothesis in group]
        cites = tuple(Citation("assumption", name, sympy.S.One) for name in names)
        return Fact(hypothesis, self._kernel, cites)

    def use(self, lemma: Citable | Instance, *facts: Fact) -> Fact:
        """An earlier theorem, whose hypotheses are ours or follow from the givens and the facts."""
        instance = lemma if isinstance(lemma, Instance) else lemma.at()
        statement = self._kernel.instance(instance.theorem, instance.values, *_statements(facts))
        cites = (*instance.citations(sympy.S.One), *_unweighted(facts))
        fact: Fact = instance.weight * Fact(statement, self._kernel, cites)
        return fact

    def give(self, fact: Fact) -> None:
        """Let every later line use this fact, as it uses the givens."""
        self._kernel.give(fact.statement)
        self._uses.extend(_unweighted([fact]))

    def have(self, goal: Statement, because: str, *facts: Fact) -> Fact:
        """A line that is the weighted sum of the facts, or else follows from them by algebra."""
        _check_sentence(because)
        check_undecided(goal)
        try:
            cites = self._added(goal, facts)
        except Refused:
            self._kernel.algebra(goal, *_statements(facts))
            cites = _unweighted(facts)
        return self._line(goal, because, cites)

    def start(self, term: Term) -> None:
        """Begin the proof's chain of inequalities at this term."""
        if self._end is not None:
            raise ValueError("an argument has one chain: prove another as a result of its own")
        self._end = exact(term)

    def at_most(self, term: Term, because: str, *facts: Fact) -> None:
        """Extend the chain by `<= term`, which must be the weighted sum of the facts or weaker."""
        self._extend(sympy.Le, term, because, facts)

    def equals(self, term: Term, because: str, *facts: Fact) -> None:
        """Extend the chain by `= term`, which must be the weighted sum of these equations."""
        self._extend(sympy.Eq, term, because, facts)

    def result(self, *facts: Fact) -> Result:
        """The theorem that the facts hold, and that the two ends of the chain compare, if any."""
        parts = [*_statements(facts), *([self._ends()] if self._chain else [])]
        if not parts:
            raise ValueError("a result needs a chain, or the facts that it states")
        goal = self._kernel.algebra(sympy.And(*parts), *parts)
        check_names(goal, *self._setting.hypotheses, *(line.statement for line in self._lines))
        cites = [*self._uses, *_unweighted(facts)]
        uses = distinct(citation for citation in cites if citation.kind != "line")
        proof = Proved(self._kernel.conclude(goal), self._setting.assumed, (*self._lines,), uses)
        return Result(self._setting, proof, self._kernel)

    def one_term(self, fact: Fact) -> Fact:
        """From left <= right at every coordinate, that right - left is at most its sum over i."""
        return Fact(self._kernel.one_term(fact.statement), self._kernel, _unweighted([fact]))

    def exchange(self, outer: Term, inner: Term, term: Term) -> Fact:
        """That totals over these two indices, taken in this order, equal those in the other."""
        return Fact(self._kernel.exchange(outer, inner, term), self._kernel)

    def telescope(self, term: Term) -> Fact:
        """That the sum over t of e_t - e_(t+1) is e_1 - e_(T+1)."""
        return Fact(self._kernel.telescope(term), self._kernel)

    def in_round(self, t: Term, fact: Fact) -> Fact:
        """A fact in the round t = 1 or t = T."""
        return Fact(self._kernel.in_round(fact.statement, t), self._kernel, fact._cites)

    def induction(self, goal: Statement, because: str, *facts: Fact) -> Fact:
        """A line that the facts give at t = 1, and carry from each round to the next."""
        _check_sentence(because)
        self._kernel.induction(goal, *_statements(facts))
        return self._line(goal, because, _unweighted(facts))

    def draw(self, factor: Term, law: Fact) -> Fact:
        """From E_t X = Y, that `expected_sum` of factor X equals that of factor Y.

        A factor that is not known before the draw is refused.
        """
        each = Fact(self._kernel.condition(factor, law.statement), self._kernel)
        left, right = (side.args[1] for side in each.statement.args)
        facts = [sum_t(sum_i(each))]
        for sign, term in ((1, left), (-1, right)):
            facts.append(sign * self.exchange(PATH, ROUND, sum_i(term)))
            facts.append(sign * sum_t(self.exchange(PATH, COORDINATE, term)))
        goal = sympy.Eq(expected_sum(left), expected_sum(right), evaluate=False)
        self._added(goal, facts)
        return Fact(goal, self._kernel, _unweighted([law]))

    def _added(self, goal: Statement, facts: Sequence[Fact]) -> tuple[Citation, ...]:
        self._kernel.combine(goal, *((fact._weight, fact.statement) for fact in facts))
        return tuple(citation for fact in facts for citation in fact._cites)

    def _extend(self, relation: Any, term: Term, because: str, facts: Sequence[Fact]) -> None:
        if self._end is None:
            raise ValueError("begin the chain with start(term)")
        _check_sentence(because)
        link = relation(self._end, exact(term), evaluate=False)
        continues = bool(self._chain) and self._lines[-1].statement == self._chain[-1]
        self._line(link, because, self._added(link, facts), continues)
        self._chain.append(link)
        self._end = link.rhs

    def _ends(self) -> Statement:
        relation = sympy.Eq if all(link.func is sympy.Eq for link in self._chain) else sympy.Le
        goal = relation(self._chain[0].lhs, self._end, evaluate=False)
        return self._kernel.combine(goal, *((sympy.S.One, link) for link in self._chain))

    def _line(
        self, goal: Statement, because: str, cites: Iterable[Citation], continues: bool = False
    ) -> Fact:
        self._lines.append(Line(goal, because, distinct(cites), continues))
        self._uses.extend(self._lines[-1].cites)
        return Fact(goal, self._kernel, (Citation("line", str(len(self._lines)), sympy.S.One),))


def _check_sentence(because: Any) -> None:
    if not isinstance(because, str):
        raise TypeError("a line needs a sentence that says why, before its facts")


def _statements(facts: Iterable[Fact]) -> list[Statement]:
    return [fact.statement for fact in facts]


def _unweighted(facts: Iterable[Fact]) -> tuple[Citation, ...]:
    return tuple(citation._replace(weight=None) for fact in facts for citation in fact._cites)


def _union(*groups: Iterable[Statement]) -> list[Statement]:
    return list(dict.fromkeys(statement for group in groups for statement in group))
