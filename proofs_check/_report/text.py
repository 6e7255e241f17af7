"""Outcomes as text, as tables and as JSON."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from proofs_check._runner.cases import MONTE_CARLO, Case, Verdict
from proofs_check._runner.judge import Outcome, Settings, StepOutcome


def show_tightness(tightness: float | None) -> str:
    return "-" if tightness is None else f"{tightness:.4f}"


def show_case(case: Case, digits: int | None = 6) -> str:
    """Both sides and the inputs. `digits=None` prints enough to reproduce them."""
    sides = f"left {_show(case.left, digits)}, right {_show(case.right, digits)}"
    if case.error is not None:
        kind = "margin" if case.evidence.startswith(MONTE_CARLO) else "error"
        sides += f", {kind} {case.error:.2g}"
    if case.reason:
        sides += f" ({case.reason})"
    return f"{sides}, at {_show_inputs(case.inputs, digits)}" if case.inputs else sides


def show_findings(step: StepOutcome) -> list[str]:
    """The plotted cases, or the most telling one. A proved identity has none to show."""
    case = step.witness
    if step.curve and step.verdict == step.expected:
        return _show_curve(list(step.curve.values()))
    if case is None or isinstance(case.left, str):
        return []
    return [f"{'counterexample' if case.verdict == 'refuted' else 'closest'}: {show_case(case)}"]


def replay_command(outcome: Outcome, settings: Settings) -> str:
    command = f"python -m proofs_check {shlex.quote(outcome.source)} --seed {settings.seed}"
    return command + " --thorough" * settings.thorough


def problems(outcome: Outcome) -> list[str]:
    """Why a verdict is not the expected one."""
    found = [] if outcome.planted else ["no fault is planted, so nothing shows that it can fail"]
    for step in outcome.steps:
        if step.crash:
            found.append(f"{step.name} crashed:\n{step.crash}")
            continue
        missed = [fault for fault, caught in step.faults.items() if not caught]
        found += [f"{step.name} missed the planted fault: {fault}" for fault in missed]
        if step.witness is None:
            found.append(f"{step.name} compared nothing")
        elif step.witness.verdict != step.expected:
            found.append(f"{step.name}: {step.witness.verdict}: {show_case(step.witness, None)}")
    return found


def print_table(console: Console, outcomes: Sequence[Outcome]) -> None:
    numbers = [Column(name, justify="right") for name in ("tightness", "cases", "faults caught")]
    table = Table("claim", "verdict", *numbers, box=box.SIMPLE_HEAD)
    for outcome in outcomes:
        table.add_row(
            Text(outcome.id),
            _verdict(outcome.verdict, outcome.expected),
            show_tightness(outcome.tightness),
            f"{outcome.cases:,}",
            f"{outcome.caught}/{outcome.planted}",
        )
    console.print(table)
    console.print(summary(outcomes))


def summary(outcomes: Sequence[Outcome]) -> str:
    expected = sum(outcome.verdict == outcome.expected for outcome in outcomes)
    caught, planted = sum(o.caught for o in outcomes), sum(o.planted for o in outcomes)
    return (
        f"{expected} of {len(outcomes)} verdicts as expected; "
        f"{caught} of {planted} planted faults caught."
    )


def print_steps(console: Console, outcome: Outcome) -> None:
    # Prose is wrapped afresh. An indented paragraph is a display, and keeps its lines.
    paragraphs = [p if p[:1] == " " else " ".join(p.split()) for p in outcome.text.split("\n\n")]
    console.print(Text(outcome.title, "bold"), *map(Text, paragraphs), sep="\n\n")
    for number, step in enumerate(outcome.steps, 1):
        console.print(Text(f"\n{number}. {step.title}", "bold"))
        facts = f"; cases: {len(step.cases):,}; by {step.evidence}"
        if step.tightness is not None:
            facts = f"; tightness {show_tightness(step.tightness)}{facts}"
        lines = [_verdict(step.verdict, step.expected) + facts]
        lines += [Text(finding, "dim") for finding in show_findings(step)]
        for fault, caught in step.faults.items():
            lines.append(Text(f"fault {'caught' if caught else 'MISSED'}: {fault}"))
        for line in lines:
            console.print(Padding(line, (0, 0, 0, 3), expand=False))


def as_json(outcomes: Sequence[Outcome], settings: Settings) -> str:
    def fields(source: object, names: str) -> dict[str, Any]:
        return {name: getattr(source, name) for name in names.split()}

    def step_record(step: StepOutcome) -> dict[str, Any]:
        record = fields(
            step, "name title role verdict expected tightness evidence faults crash proved"
        )
        return record | {"cases": len(step.cases), "witness": step.witness and asdict(step.witness)}

    claims = [
        fields(outcome, "id title verdict expected tightness cases proved assumes printed")
        | {"faults_caught": outcome.caught, "faults_planted": outcome.planted}
        | {"steps": [step_record(step) for step in outcome.steps]}
        for outcome in outcomes
    ]
    text = json.dumps(fields(settings, "seed thorough") | {"claims": claims})
    return json.dumps(json.loads(text, parse_constant=lambda _: None))  # JSON has no NaN


def _verdict(verdict: Verdict, expected: Verdict) -> Text:
    if verdict != expected:
        return Text(f"{verdict} (expected: {expected})", "bold red")
    return Text("holds", "green") if verdict == "holds" else Text("refuted, as expected", "yellow")


def _show_curve(cases: list[Case]) -> list[str]:
    """A line for each case, after one for the inputs that they all share."""
    shared = {
        name: value
        for name, value in cases[0].inputs.items()
        if all((name, value) in case.inputs.items() for case in cases)
    }
    own = [{k: v for k, v in case.inputs.items() if k not in shared} for case in cases]
    lines = [show_case(replace(c, inputs=inputs)) for c, inputs in zip(cases, own, strict=True)]
    return [f"with {_show_inputs(shared, 6)}:", *lines] if shared else lines


def _show_inputs(inputs: dict[str, Any], digits: int | None) -> str:
    return ", ".join(f"{name} = {_show(value, digits)}" for name, value in inputs.items())


def _show(value: Any, digits: int | None) -> str:
    if digits is None or not isinstance(value, float | list):
        return str(value)
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return "(" + ", ".join(_show(x, digits) for x in value[:8]) + ", ..." * (len(value) > 8) + ")"
