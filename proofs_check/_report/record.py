"""Judged claims as JSON."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from proofs_check._prover.printing import latex
from proofs_check._report.text import support
from proofs_check._runner.cases import Case
from proofs_check._runner.judge import JudgedClaim, JudgedStep, Settings
from proofs_check._runner.second_solver import SecondOpinion

CLAIM = "id title verdict expected tightness cases proved assumes printed printed_tightness section"
STEP = "name title role verdict expected tightness evidence faults crash proved covers uses"
CASE = " ".join(field.name for field in fields(Case) if field.name != "proof")


def as_json(
    outcomes: Sequence[JudgedClaim], settings: Settings, opinion: SecondOpinion | None
) -> str:
    claims = [
        _fields(outcome, CLAIM)
        | {"faults_caught": outcome.caught, "faults_planted": outcome.planted}
        | {"support": support(outcome).words}
        | {"steps": [_step(step) for step in outcome.steps]}
        for outcome in outcomes
    ]
    results = {"claims": claims, "second_solver": opinion and asdict(opinion)}
    text = json.dumps(_fields(settings, "seed thorough") | results)
    return json.dumps(json.loads(text, parse_constant=lambda _: None))  # JSON has no NaN


def _step(step: JudgedStep) -> dict[str, Any]:
    witness = step.witness and _fields(step.witness, CASE) | _fields(step, "proved assumes")
    goals = dict.fromkeys(latex(record.goal) for record in step.records)
    formula = r"; \quad ".join(goals) if step.proved else step.formula
    return _fields(step, STEP) | {"latex": formula, "cases": len(step.cases), "witness": witness}


def _fields(source: object, names: str) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names.split()}
