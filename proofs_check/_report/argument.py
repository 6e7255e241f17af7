"""A claim's argument, laid out for a reader. The page and the terminal both print from here."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy

from proofs_check._prover.kernel.language import DRAW, PATH, Defined, Statement, Term, Variable
from proofs_check._prover.printing import is_equivalence
from proofs_check._prover.record import Citation, Notation, Record
from proofs_check._runner.judge import JudgedClaim, JudgedStep

Write = Callable[[Statement | Term], str]

LONGEST_LABEL = 24  # characters before a title's colon


class Row(NamedTuple):
    """One line of a chain."""

    left: str  # the left side, if it starts a chain that later lines continue
    rest: str
    continues: bool  # `rest` begins with its sign
    sentence: str
    cites: tuple[Citation, ...]


class Assumption(NamedTuple):
    tag: str  # by which the lines of its claim cite it
    name: str
    statements: tuple[Statement, ...]


def label(claim: JudgedClaim) -> str:
    """A short name, such as "Theorem 2"."""
    name, colon, _ = claim.title.partition(":")
    return name if colon and len(name) <= LONGEST_LABEL else claim.id


def is_evidence(step: JudgedStep) -> bool:
    """Whether a step only tests the claim, or the paper's version of it, on numbers."""
    return step.cross_check or step.role in ("program", "misprint")


def in_reading_order(claim: JudgedClaim) -> list[JudgedStep]:
    """The argument, and then the evidence. Steps are numbered in this order."""
    return sorted(claim.steps, key=is_evidence)


def results(claim: JudgedClaim) -> list[JudgedStep]:
    """The steps whose theorems are what the claim states."""
    stated = (step for step in claim.steps if step.role in ("result", "printed"))
    return [step for step in stated if step.proved and not step.cross_check]


def theorems(step: JudgedStep) -> list[Record]:
    """One for each case that the step proves separately. None, unless the whole step is proved."""
    records = step.records if step.proved else []
    return [record for place, record in enumerate(records) if record not in records[:place]]


def clauses(goal: Statement) -> tuple[Statement, ...]:
    """The parts of a goal, each to be shown on a line of its own."""
    return tuple(goal.args) if goal.func is sympy.And and not is_equivalence(goal) else (goal,)


def ranges(given: Sequence[Statement], write: Write) -> list[str]:
    """The same conditions in fewer words, such as "0 <= x <= 1" and "a, rho > 0"."""
    conditions = [x for x in dict.fromkeys(given) if x is not sympy.true]
    conditions = [x for x in conditions if not any(_implies(other, x) for other in conditions)]

    def is_simple(x: Statement) -> bool:
        is_named = x.is_Relational and (x.lhs.is_Symbol or isinstance(x.lhs, Variable))
        return bool(is_named and x.rhs.is_Rational)

    def sign_and_bound(x: Statement) -> str:
        return write(x).removeprefix(write(x.lhs))

    lower = {x.lhs: x for x in conditions if is_simple(x) and x.rel_op in (">", ">=")}
    upper = {x.lhs: x for x in conditions if is_simple(x) and x.rel_op in ("<", "<=")}
    subjects: dict[str, list[str]] = {}  # of each ending
    for x in conditions:
        if not is_simple(x):
            subjects[write(x)] = []
        elif x == lower.get(x.lhs) and x.lhs in upper:
            subjects[write(x.reversed) + sign_and_bound(upper[x.lhs])] = []
        elif not (x == upper.get(x.lhs) and x.lhs in lower):
            subjects.setdefault(sign_and_bound(x), []).append(write(x.lhs))
    return [", ".join(names) + ending for ending, names in subjects.items()]


def common_range(records: Sequence[Record]) -> list[Statement]:
    """The conditions that all of these theorems have."""
    return [x for record in records[:1] for x in record.given if all(x in r.given for r in records)]


def chain(record: Record, write: Write) -> list[Row]:
    """A line that a later one continues has its left side apart, so that the signs align."""
    if [line.statement for line in record.lines] == [record.goal]:  # it has just been shown
        return [Row("", "", False, record.lines[0].sentence, record.lines[0].cites)]
    rows = []
    for place, line in enumerate(record.lines):
        whole, left = write(line.statement), ""
        if line.continues or any(after.continues for after in record.lines[place + 1 :][:1]):
            left = write(line.statement.lhs)
        rest = whole.removeprefix(left).strip()
        rows.append(
            Row("" if line.continues else left, rest, bool(left), line.sentence, line.cites)
        )
    return rows


def manner(citation: Citation) -> str:
    """How a cited fact was summed, such as "summed over i and t, in the mean"."""
    sums = [index.name for index in citation.over if index not in (PATH, DRAW)]
    words = [f"summed over {' and '.join(sums)}"] * bool(sums)
    words += ["in the mean over the draw"] * (DRAW in citation.over)
    return ", ".join(words + ["in the mean"] * (PATH in citation.over))


def distinct(citations: Sequence[Citation]) -> list[Citation]:
    """Those that read differently. A weight of 1 is not shown."""
    return list(dict.fromkeys(x._replace(weight=None) if x.weight == 1 else x for x in citations))


def assumptions(claim: JudgedClaim) -> list[Assumption]:
    """Those of the results, and then any others that a step names.

    Two results may mean different statements by one name. Each meaning then has its own tag.
    """
    listed: list[Assumption] = []
    stated = [step.records[0] for step in results(claim)]
    for record in (*stated, *(record for step in claim.steps for record in step.records)):
        for name, statements in record.assumed.items():
            same_name = [set(other.statements) for other in listed if other.name == name]
            is_new = record in stated and not any(set(statements) <= x for x in same_name)
            if is_new or not same_name:
                listed.append(Assumption(f"H{len(listed) + 1}", name, statements))
    return listed


def assumed_by(record: Record, claim: JudgedClaim) -> dict[str, Assumption]:
    """For each name in the record, the claim's assumption that has most of its statements."""

    def nearest(name: str) -> Assumption:
        same_name = (other for other in assumptions(claim) if other.name == name)
        return max(same_name, key=lambda other: len({*other.statements} & {*record.assumed[name]}))

    return {name: nearest(name) for name in record.assumed}


def also_assumed(record: Record, claim: JudgedClaim) -> list[Statement]:
    """What a step assumes under a name, beyond what its claim lists under that name."""
    listed = assumed_by(record, claim)
    groups = record.assumed.items()
    return [x for name, group in groups for x in group if x not in listed[name].statements]


def notation(claims: Sequence[JudgedClaim]) -> list[Notation]:
    """Symbols, then variables, then definitions, each after those that it needs."""
    records = (record for claim in claims for step in claim.steps for record in step.records)
    entries = dict.fromkeys(entry for record in records for entry in record.notation)
    # The forms of a definition for each k share a meaning, and stay together.
    depths: dict[str, int] = {}
    for entry in entries:
        depths[entry.meaning] = max(depths.get(entry.meaning, 0), _depth(entry.term))

    def place(entry: Notation) -> tuple[int, ...]:
        if entry.body is None:
            return 0, entry.timing is not None
        return depths[entry.meaning], len(entry.term.label.text)

    return sorted(entries, key=place)


def further_notation(cited: Sequence[Record], known: Sequence[Notation]) -> list[Notation]:
    """What else a reader needs for the goals and the ranges of these theorems."""
    statements = [x for record in cited for x in (record.goal, *record.given)]
    shown = {_named(part) for x in statements for part in sympy.preorder_traversal(x)}
    entries = dict.fromkeys(entry for record in cited for entry in record.notation)
    return [entry for entry in entries if _named(entry.term) in shown and entry not in known]


def _named(term: Term) -> object:
    """What stays the same for all arguments of a definition, and in all rounds of a variable."""
    return term.label if isinstance(term, Defined | Variable) else term


def _implies(stronger: Statement, weaker: Statement) -> bool:
    """Whether one condition plainly makes another needless, as k > 1 does k != 0."""
    if weaker.func is sympy.Or:
        return any(part == stronger or _implies(stronger, part) for part in weaker.args)
    if stronger == weaker or not (stronger.is_Relational and weaker.is_Relational):
        return False
    direction = {">": 1, ">=": 1, "<": -1, "<=": -1}.get(stronger.rel_op)
    margin = stronger.rhs - weaker.rhs
    if direction is None or stronger.lhs != weaker.lhs or not margin.is_Rational:
        return False
    is_strict = stronger.rel_op in (">", "<")
    is_within = direction * margin > 0 or (margin == 0 and is_strict)
    return bool(is_within and weaker.rel_op[0] in (stronger.rel_op[0], "!"))


def _depth(term: Term) -> int:
    """How many definitions lie within one another in it."""
    return max((1 + _depth(part.label.body) for part in term.atoms(Defined)), default=0)
