"""Judged claims in words, for the terminal and the report alike."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from proofs_check._prover.printing import theorem_text
from proofs_check._runner.cases import MONTE_CARLO, Case
from proofs_check._runner.judge import JudgedClaim, JudgedStep, Settings
from proofs_check._runner.second_solver import SecondOpinion

PAPER = "The paper's claims"
ERRATA = "Errata of the paper"
OURS = "Our own claims, which the paper does not make"
YOURS = "Claims from files"

TIMINGS = {
    "known": "random, but known before the round's draw",
    "random": "random, and not known before the draw",
}


class Status(NamedTuple):
    words: str
    tone: Literal["good", "sampled", "fails", "wrong", "none"]


STEPS_PROVED = Status("steps proved, program sampled", "sampled")


def groups(outcomes: Sequence[JudgedClaim]) -> dict[str, list[JudgedClaim]]:
    """The outcomes under their headings. No heading is left empty."""

    def heading(outcome: JudgedClaim) -> str:
        if _is_about_the_paper(outcome):
            return PAPER if outcome.expected == "holds" else ERRATA
        return OURS if outcome.folder else YOURS

    found = {h: [o for o in outcomes if heading(o) == h] for h in (PAPER, ERRATA, OURS, YOURS)}
    return {heading: group for heading, group in found.items() if group}


def verdict_columns(outcome: JudgedClaim) -> dict[str, Status]:
    """What the table says of a claim: two things if it is the paper's, and otherwise one."""
    if _is_about_the_paper(outcome):
        return {"as printed": _as_printed(outcome), "as repaired": support(outcome)}
    if outcome.verdict == outcome.expected == "refuted":
        return {"verdict": Status("shown by a counterexample", "good")}
    words, tone = support(outcome)
    words = words if tone == "wrong" else f"holds: {words}"
    return {"verdict": Status(words + " *" * bool(outcome.caveat), tone)}


def step_status(step: JudgedStep) -> Status:
    if step.verdict == step.expected == "refuted":
        return Status("fails, as expected", "fails")
    return support(step)


def footnotes(group: Sequence[JudgedClaim]) -> list[str]:
    """What the column "as printed" needs beside it."""
    notes = [f"* {outcome.caveat}" for outcome in group if outcome.caveat]
    if any(o.printed == "holds" and o.printed_tightness is not None for o in group):
        notes.append("A number in brackets is the tightness of the printed bound.")
    return notes


def summary(outcomes: Sequence[JudgedClaim]) -> str:
    expected = sum(outcome.verdict == outcome.expected for outcome in outcomes)
    caught, planted = sum(o.caught for o in outcomes), sum(o.planted for o in outcomes)
    return (
        f"{expected} of {len(outcomes)} verdicts as expected; "
        f"{caught} of {planted} planted faults caught."
    )


def second_opinion(opinion: SecondOpinion) -> str:
    counts = f"{opinion.confirmed:,} of the {opinion.queries:,}"
    return f"{opinion.solver} confirms {counts} queries that Z3 called unsatisfiable."


def unconfirmed(opinion: SecondOpinion) -> list[str]:
    return [
        *(f"{opinion.solver} finds this satisfiable: {query}" for query in opinion.contradicted),
        *(f"{opinion.solver} cannot decide this: {query}" for query in opinion.undecided),
    ]


def statements(step: JudgedStep) -> list[str]:
    """What the kernel's theorems say, or else what the prover was asked."""
    if step.proved:
        return list(dict.fromkeys(theorem_text(r.goal, r.given, r.assumed) for r in step.records))
    return list(dict.fromkeys(case.statement for case in step.cases if case.statement))


def show_tightness(tightness: float | None) -> str:
    return "-" if tightness is None else f"{tightness:.4f}"


def show_case(case: Case, digits: int | None = 6) -> str:
    """Both sides and the inputs. `digits=None` prints enough to reproduce them."""
    if case.left == case.right == "":  # a refused proof has only its reason
        return case.reason
    sides = f"left {_show(case.left, digits)}, right {_show(case.right, digits)}"
    if case.error is not None:
        kind = "margin" if case.evidence.startswith(MONTE_CARLO) else "error"
        sides += f", {kind} {case.error:.2g}"
    if case.reason:
        sides += f" ({case.reason})"
    return f"{sides}, at {_show_inputs(case.inputs, digits)}" if case.inputs else sides


def show_findings(step: JudgedStep) -> list[str]:
    """The plotted cases, or the most telling one. A proved identity has none to show."""
    case = step.witness
    if step.curve and step.verdict == step.expected:
        return _show_curve(list(step.curve.values()))
    if case is None or isinstance(case.left, str):
        return []
    return [f"{'counterexample' if case.verdict == 'refuted' else 'closest'}: {show_case(case)}"]


def replay_command(outcome: JudgedClaim, settings: Settings) -> str:
    command = f"python -m proofs_check {shlex.quote(outcome.source)} --seed {settings.seed}"
    return command + " --thorough" * settings.thorough


def problems(outcome: JudgedClaim) -> list[str]:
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
            found += [f"  {line}" for line in step.witness.statement.splitlines()]
    return found


def support(item: JudgedClaim | JudgedStep) -> Status:
    """How well a claim, a step or an erratum's repair is supported."""
    if item.verdict != item.expected:
        return Status(f"{item.verdict} (expected: {item.expected})", "wrong")
    if item.proved:
        return Status("proved from assumptions" if item.assumes else "proved", "good")
    if isinstance(item, JudgedClaim) and item.steps_proved:
        return STEPS_PROVED
    return Status("sampled", "sampled")


def _is_about_the_paper(outcome: JudgedClaim) -> bool:
    return outcome.section is not None or outcome.folder in ("mathematics", "paper")


def _as_printed(outcome: JudgedClaim) -> Status:
    if outcome.printed == "fails":
        return Status("fails" + " *" * bool(outcome.caveat), "fails")
    if outcome.section is None:
        return Status("-", "none")
    if outcome.printed is None:
        return Status("unsettled", "wrong")
    tightness = outcome.printed_tightness
    return Status("holds" if tightness is None else f"holds ({show_tightness(tightness)})", "good")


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
