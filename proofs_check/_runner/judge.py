"""Running a claim's steps and its planted faults, and reaching a verdict."""

import traceback
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from mpmath import mp

from proofs_check._runner.cases import DIGITS, Case, Cases, Verdict
from proofs_check._runner.catalogue import load, title_and_text
from proofs_check._runner.claim import Role, Step
from proofs_check._runner.run import Run


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    thorough: bool = False
    jobs: int = 1


@dataclass(frozen=True)
class StepOutcome:
    name: str
    title: str
    text: str
    formula: str
    role: Role
    by: str
    plot: str | None
    cases: list[Case]
    faults: dict[str, bool]  # whether each was caught
    crash: str | None

    @property
    def expected(self) -> Verdict:
        return "refuted" if self.role == "counterexample" else "holds"

    @property
    def verdict(self) -> Verdict:
        verdicts = {case.verdict for case in self.cases}
        if self.crash:
            return "inconclusive"
        if "refuted" in verdicts:
            return "refuted"
        return "holds" if verdicts == {"holds"} and all(self.faults.values()) else "inconclusive"

    @property
    def evidence(self) -> str:
        kinds = dict.fromkeys([self.by, *(case.evidence for case in self.cases)])
        return "; ".join(filter(None, kinds))

    @property
    def tightness(self) -> float | None:
        return _largest(case.tightness for case in self.cases)

    @property
    def witness(self) -> Case | None:
        """The case that fails by most, or else comes nearest to failing."""

        def severity(case: Case) -> tuple[int, float]:
            rank = ("holds", "inconclusive", "refuted").index(case.verdict)
            return rank, case.tightness or case.error or 0.0

        return max(self.cases, key=severity, default=None)

    @property
    def curve(self) -> dict[float, Case]:
        """The tightest case at each value of the plotted input, in rising order."""
        if self.plot is None:
            return {}
        cases = [c for c in self.cases if self.plot in c.inputs and c.tightness is not None]
        ranked = sorted(cases, key=lambda case: (case.inputs[str(self.plot)], case.tightness))
        return {case.inputs[self.plot]: case for case in ranked}


@dataclass(frozen=True)
class Outcome:
    id: str
    title: str
    text: str
    formulas: tuple[str, ...]
    steps: list[StepOutcome]
    source: str  # what to type to run it again

    @property
    def expected(self) -> Verdict:
        return "refuted" if self._with_role("counterexample") else "holds"

    @property
    def verdict(self) -> Verdict:
        """An erratum is refuted only if its repair holds. Nothing holds without a caught fault."""
        if self.planted and all(step.verdict == step.expected for step in self.steps):
            return self.expected
        if self.expected == "holds" and any(step.verdict == "refuted" for step in self.steps):
            return "refuted"
        counterexamples = {step.verdict for step in self._with_role("counterexample")}
        return "holds" if counterexamples == {"holds"} else "inconclusive"

    @property
    def tightness(self) -> float | None:
        steps = self._with_role("counterexample") or self._with_role("result")
        return _largest(step.tightness for step in steps)

    @property
    def cases(self) -> int:
        return sum(len(step.cases) for step in self.steps)

    @property
    def planted(self) -> int:
        return sum(len(step.faults) for step in self.steps)

    @property
    def caught(self) -> int:
        return sum(sum(step.faults.values()) for step in self.steps)

    def _with_role(self, role: Role) -> list[StepOutcome]:
        return [step for step in self.steps if step.role == role]


def judge(name: str, settings: Settings) -> Outcome:
    entry = load(name)
    with mp.workdps(DIGITS):
        steps = [_judge_step(step, settings) for step in entry.steps]
    return Outcome(entry.id, entry.title, entry.text, entry.formulas, steps, name)


def _judge_step(step: Step, settings: Settings) -> StepOutcome:
    name = step.check.__name__

    def run(**fault: Any) -> Cases:
        # A fault meets the same code and the same random numbers as the true step.
        rng = np.random.default_rng([settings.seed, zlib.crc32(name.encode())])
        for case in step.check(Run(rng, settings.thorough, settings.jobs), **fault):
            if not isinstance(case, Case):
                raise TypeError(f"{name} must yield comparisons such as at_most(), not {case!r}")
            yield case

    cases: list[Case] = []
    faults, crash = dict.fromkeys(step.faults, False), None
    try:
        cases.extend(run())
        for fault, arguments in step.faults.items():
            faults[fault] = any(case.verdict == "refuted" for case in run(**arguments))
    except Exception:  # a crash proves nothing, catches no fault, and stops no other step
        crash = traceback.format_exc()
    title, text = title_and_text(step.check.__doc__, name)
    return StepOutcome(
        name, title, text, step.formula, step.role, step.by, step.plot, cases, faults, crash
    )


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
