"""Judged claims in the terminal: a table of claims, and the steps of one claim."""

from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from proofs_check._report import tex, text
from proofs_check._runner.judge import JudgedClaim, JudgedStep

COLOURS = {"good": "green", "sampled": "", "fails": "yellow", "wrong": "bold red"}


def print_table(console: Console, outcomes: Sequence[JudgedClaim]) -> None:
    for heading, group in text.groups(outcomes).items():
        verdicts = [text.verdict_columns(outcome) for outcome in group]
        numbers = [Column(name, justify="right") for name in ("tightness", "cases", "faults")]
        table = Table("claim", *verdicts[0], *numbers, box=None, pad_edge=False, header_style="dim")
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


def print_steps(console: Console, outcome: JudgedClaim) -> None:
    console.print(Text(outcome.title, "bold"), *_paragraphs(outcome.text), sep="\n\n")
    for number, step in enumerate(outcome.steps, 1):
        console.print(Text(f"\n{number}. {step.title}", "bold"))
        for line in _step_lines(step, is_unicode=console.encoding.startswith("utf")):
            console.print(Padding(line, (0, 0, 0, 3), expand=False))
    if outcome.assumes:
        console.print(Text("\nThe proof assumes:", "bold"))
        for fact in outcome.assumes:
            console.print(Padding(Text(f"- {fact}"), (0, 0, 0, 3), expand=False))


def _step_lines(step: JudgedStep, is_unicode: bool) -> list[Text]:
    lines = _paragraphs(step.text)
    if step.formula:
        lines.append(Text(tex.as_text(step.formula) if is_unicode else step.formula, "cyan"))
    facts = f"; cases: {len(step.cases):,}; by {step.evidence}"
    if step.tightness is not None:
        facts = f"; tightness {text.show_tightness(step.tightness)}{facts}"
    lines.append(_coloured(text.step_status(step)) + facts)
    lines += [Text(line, "dim") for line in (*text.statements(step), *text.show_findings(step))]
    return lines + [
        Text(f"fault {'caught' if caught else 'MISSED'}: {fault}")
        for fault, caught in step.faults.items()
    ]


def _paragraphs(docstring: str) -> list[Text]:
    """Prose is wrapped afresh. An indented paragraph is a display, and keeps its lines."""
    paragraphs = filter(None, docstring.split("\n\n"))
    return [Text(p if p.startswith(" ") else " ".join(p.split())) for p in paragraphs]


def _coloured(status: text.Status) -> Text:
    return Text.assemble((status.words, COLOURS[status.tone]))
