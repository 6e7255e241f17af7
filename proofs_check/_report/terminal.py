"""Judged claims in the terminal: a table of claims, and the argument of one claim."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from proofs_check._prover import printing
from proofs_check._prover.record import Citation, Notation, Record
from proofs_check._report import argument, tex, text
from proofs_check._runner.judge import JudgedClaim, JudgedStep

COLOURS = {"good": "green", "fails": "yellow", "wrong": "bold red"}
FORMULA = "cyan"
MEANS = "E is the mean over all the draws, and E_t the mean given those before round t."

plain = partial(printing.text, paths=False)  # the notation says which variables are random


def print_table(console: Console, outcomes: Sequence[JudgedClaim]) -> None:
    for heading, group in text.groups(outcomes).items():
        verdicts = [text.verdict_columns(outcome) for outcome in group]
        numbers = [Column(name, justify="right") for name in ("tightness", "cases", "faults")]
        claims = Column("claim", no_wrap=True)
        table = Table(claims, *verdicts[0], *numbers, box=None, pad_edge=False, header_style="dim")
        for outcome, columns in zip(group, verdicts, strict=True):
            table.add_row(
                Text(outcome.id),
                *map(_coloured, columns.values()),
                text.show_tightness(outcome.tightness),
                f"{outcome.cases:,}",
                f"{outcome.caught}/{outcome.planted}",
            )
        console.print(Text(f"\n{heading}", "bold"), table)
        for note in text.footnotes(group):
            console.print(Text(note, "dim"))
    console.print(f"\n{text.summary(outcomes)}")


def print_argument(console: Console, claim: JudgedClaim) -> None:
    """What the claim says, its notation, what it assumes, and each step."""
    writer = _Writer(claim, is_unicode=console.encoding.startswith("utf"))

    def section(heading: str, lines: Iterable[Text | Padding]) -> None:
        if lines := list(lines):
            console.print(Text(f"\n{heading}", "bold"))
            for line in lines:
                console.print(_indented(line, 3))

    console.print(
        Text(writer.prose(claim.title), "bold"), *writer.paragraphs(claim.text), sep="\n\n"
    )
    stated = [record for step in argument.results(claim) for record in argument.theorems(step)]
    section("Result", (line for record in stated for line in writer.theorem(record)))
    section("The proof assumes", writer.assumptions())
    notation = argument.notation([claim])
    key = [Text(MEANS)] if any(entry.timing in text.TIMINGS for entry in notation) else []
    section("Notation", [*key, *map(writer.notation, notation)])
    for number, step in enumerate(argument.in_reading_order(claim), 1):
        section(f"{number}. {writer.prose(step.title)} [{step.name}]", writer.step(step))


class _Writer:
    """Lines for the terminal. Where it has no Unicode, TeX stays as it was written."""

    def __init__(self, claim: JudgedClaim, is_unicode: bool) -> None:
        self._claim = claim
        self._tex = tex.as_text if is_unicode else str

    def prose(self, words: str) -> str:
        words = tex.MATH.sub(lambda math: self._tex(math["display"] or math["inline"]), words)
        return " ".join(tex.LEAD_IN.sub(r"\1", words).split())

    def paragraphs(self, docstring: str) -> list[Text]:
        """Prose is wrapped afresh. An indented paragraph is a display, and keeps its lines."""
        paragraphs = filter(None, docstring.split("\n\n"))
        return [Text(p if p.startswith(" ") else self.prose(p)) for p in paragraphs]

    def theorem(self, record: Record) -> Iterator[Text | Padding]:
        yield from (Text(plain(clause), FORMULA) for clause in argument.clauses(record.goal))
        if ranges := argument.ranges(record.given, plain):
            yield _indented(Text(f"where {'; '.join(ranges)}", "dim"))
        if record.assumed:
            tags = ", ".join(x.tag for x in argument.assumed_by(record, self._claim).values())
            more = map(plain, argument.also_assumed(record, self._claim))
            yield _indented(Text("; ".join([f"assuming {tags}", *more]), "dim"))

    def assumptions(self) -> Iterator[Text | Padding]:
        for tag, name, statements in argument.assumptions(self._claim):
            yield Text(f"{tag}. {self.prose(name)}")
            yield from (_indented(Text(plain(statement), FORMULA), 4) for statement in statements)

    def notation(self, entry: Notation) -> Text:
        term = plain(entry.term)
        if entry.body is not None:
            term += f" = {plain(printing.definition(entry.term))}"
        timing = f" ({text.TIMINGS[entry.timing]})" if entry.timing in text.TIMINGS else ""
        meaning = f": {self.prose(entry.meaning)}" if entry.meaning else ""
        return Text.assemble((term, FORMULA), meaning, timing)

    def step(self, step: JudgedStep) -> Iterator[Text | Padding]:
        yield from self.paragraphs(step.text)
        for record in argument.theorems(step):
            yield from self.theorem(record)
            yield from self._chain(record)
        if not step.proved:
            yield from [Text(self._tex(step.formula), FORMULA)] * bool(step.formula)
            yield from (Text(statement, "dim") for statement in text.statements(step))
        facts = f"; cases: {len(step.cases):,}; by {step.evidence}"
        if step.tightness is not None:
            facts = f"; tightness {text.show_tightness(step.tightness)}{facts}"
        yield _coloured(text.step_status(step)) + Text(facts, "dim")
        yield from (Text(line, "dim") for line in text.show_findings(step))
        for fault, caught in step.faults.items():
            yield (
                Text(f"fault caught: {fault}", "dim") if caught else Text(f"fault MISSED: {fault}")
            )

    def _chain(self, record: Record) -> Iterator[Text | Padding]:
        if not record.lines and record.uses:
            yield _indented(Text(self._citations(record.uses, record)))
        for number, row in enumerate(argument.chain(record, plain), 1):
            if row.left:
                yield _indented(Text(row.left, FORMULA), 5)
            if row.rest:
                yield Text.assemble(f"({number})".ljust(5), (row.rest, FORMULA))
            reason = f"{self.prose(row.sentence)} {self._citations(row.cites, record)}"
            yield _indented(Text(reason.strip()), 9)

    def _citations(self, citations: Sequence[Citation], record: Record) -> str:
        assumed = argument.assumed_by(record, self._claim)

        def cited(citation: Citation) -> str:
            name = f"line ({citation.name})" if citation.kind == "line" else citation.name
            if citation.kind == "assumption" and name in assumed:
                name = assumed[name].tag
            weight = "" if citation.weight is None else f"times {plain(citation.weight)}"
            return ", ".join(filter(None, (name, weight, argument.manner(citation))))

        return f"[{'; '.join(map(cited, argument.distinct(citations)))}]" if citations else ""


def _indented(line: Text | Padding, spaces: int = 2) -> Padding:
    return Padding(line, (0, 0, 0, spaces), expand=False)


def _coloured(status: text.Status) -> Text:
    return Text.assemble((status.words, COLOURS.get(status.tone, "")))
