"""Running a claim's steps and its planted faults, and reaching a verdict."""

import sys
import traceback
import zlib
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np
from mpmath import mp

from proofs_check._prover.kernel.language import Term
from proofs_check._prover.record import Record
from proofs_check._runner.cases import DIGITS, Case, Cases, Verdict
from proofs_check._runner.catalogue import Entry, load
from proofs_check._runner.claim import MUST_FAIL, Description, Step
from proofs_check._runner.run import Run


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    thorough: bool = False
    jobs: int = 1


@dataclass(frozen=True)
class JudgedStep(Description):
    cases: list[Case]
    faults: dict[str, bool]  # whether each was caught
    crash: str | None
    records: list[Record]  # what the kernel proved, one for each proved case

    @property
    def expected(self) -> Verdict:
        return "refuted" if self.role in MUST_FAIL else "holds"

    @property
    def verdict(self) -> Verdict:
        verdicts = {case.verdict for case in self.cases}
        if self.crash:
            return "inconclusive"
        if "refuted" in verdicts:
            return "refuted"
        return "holds" if verdicts == {"holds"} and all(self.faults.values()) else "inconclusive"

    @property
    def proved(self) -> bool:
        """Whether it holds for all values, and not only for those tried."""
        return self.verdict == "holds" and len(self.records) == len(self.cases)

    @property
    def assumes(self) -> list[str]:
        return list(dict.fromkeys(fact for record in self.records for fact in record.assumed))

    @property
    def uses(self) -> list[str]:
        """The steps that its proofs cite, as "claim.step"."""
        return list(dict.fromkeys(step for record in self.records for step in record.steps))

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


class JudgedClaim(Entry[JudgedStep]):
    @property
    def expected(self) -> Verdict:
        return "refuted" if self._with_role("counterexample") else "holds"

    @property
    def verdict(self) -> Verdict:
        """An erratum is refuted only if its repair holds. Nothing holds without a caught fault."""
        if self.planted and all(step.verdict == step.expected for step in self.steps):
            return self.expected
        must_hold = {step.verdict for step in self.steps if step.expected == "holds"}
        if self.expected == "holds" and "refuted" in must_hold:
            return "refuted"
        counterexamples = {step.verdict for step in self._with_role("counterexample")}
        return "holds" if counterexamples == {"holds"} else "inconclusive"

    @property
    def as_expected(self) -> bool:
        return self.verdict == self.expected

    @property
    def proved(self) -> bool:
        """Whether the result is proved, and every step on the way. For an erratum, its repair."""
        has_result = any(not step.cross_check for step in self._with_role("result"))
        return has_result and self._is_argument_proved() and not self._with_role("program")

    @property
    def steps_proved(self) -> bool:
        """Whether it is about a program, and all but the runs of that program is proved."""
        return self._is_argument_proved() and bool(self._with_role("program"))

    @property
    def assumes(self) -> list[str]:
        return list(dict.fromkeys(fact for step in self.steps for fact in step.assumes))

    @property
    def printed(self) -> Literal["holds", "fails"] | None:
        """What became of the paper's own version. None if there is none, or if it is unsettled."""
        if self.section is None:
            return None
        if any(step.verdict == "refuted" for step in self._with_role("printed", *MUST_FAIL)):
            return "fails"
        return "holds" if self.verdict == "holds" else None

    @property
    def printed_tightness(self) -> float | None:
        return _largest(step.tightness for step in self._with_role("printed", "misprint"))

    @property
    def tightness(self) -> float | None:
        steps = self._with_role("counterexample") or self._with_role("result", "program")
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

    def _is_argument_proved(self) -> bool:
        steps = [s for s in self._with_role("step", "result", "printed") if not s.cross_check]
        return self.as_expected and bool(steps) and all(step.proved for step in steps)

    def _with_role(self, *roles: str) -> list[JudgedStep]:
        return [step for step in self.steps if step.role in roles]


def judge(name: str, settings: Settings) -> JudgedClaim:
    # What a claim prints must not land in the table or the JSON.
    with redirect_stdout(sys.stderr):
        entry = load(name)
        with mp.workdps(DIGITS):
            steps = [_judge_step(step, settings, entry.meanings) for step in entry.steps]
    judged: dict[str, Any] = vars(entry) | {"steps": steps}
    return JudgedClaim(**judged)


def _judge_step(
    step: Step, settings: Settings, meanings: dict[Term, str] | None = None
) -> JudgedStep:
    def run(**fault: Any) -> Cases:
        # A fault meets the same code and the same random numbers as the true step.
        rng = np.random.default_rng([settings.seed, zlib.crc32(step.name.encode())])
        for case in step.check(Run(rng, settings.thorough, settings.jobs), **fault):
            if not isinstance(case, Case):
                raise TypeError(f"{step.name} must yield comparisons like at_most(), not {case!r}")
            yield case

    cases: list[Case] = []
    faults, crash = dict.fromkeys(step.faults, False), None
    try:
        cases.extend(run())
        for fault, arguments in step.faults.items():
            faults[fault] = any(c.verdict == "refuted" or c.refused for c in run(**arguments))
    except Exception:  # a crash proves nothing, catches no fault, and stops no other step
        crash = traceback.format_exc()
    return JudgedStep(
        **{field.name: getattr(step, field.name) for field in fields(Description)},
        cases=[replace(case, proof=None) for case in cases],  # a theorem is void in another process
        faults=faults,
        crash=crash,
        records=[case.proof.record(meanings) for case in cases if case.proof and case.proved],
    )


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), default=None)
