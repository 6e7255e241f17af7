"""Trying a routine on inputs, and turning what it gets wrong into small, confirmed failures."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from timeit import repeat
from typing import NamedTuple

from fdro.testing._check.case import Case
from fdro.testing._check.conditioning import ill_conditioned
from fdro.testing._check.isolated import IsolatedRoutine
from fdro.testing._check.judge import Finding, judge
from fdro.testing._check.oracles import EXACT, FAST
from fdro.testing._check.pasteable import comparison, source_of_test
from fdro.testing._check.result import Failure, FamilyResult, Timing
from fdro.testing._check.routine import CRASH, TIMEOUT, Routine
from fdro.testing._check.shrink import shrink
from fdro.testing._exact import Vector

TIMED_CALLS = 3
KEPT_SEVERITY = 0.25  # a shrunken failure is at least this share as bad as the one it stands for
SHORT_INPUT = 64  # a hang on so few rows is not shrunk, because each attempt would be a wait


class Trial(NamedTuple):
    """One call of the routine, and how its answer compares with that of `fast`."""

    case: Case
    answer: Vector | None
    finding: Finding


@dataclass
class Examiner:
    """Calls the routine and collects its failures, until a call hangs or crashes."""

    routine: Routine | IsolatedRoutine
    tol: float
    timeout: float
    float32: bool
    ranked: list[tuple[float, Failure]] = field(default_factory=list)  # each with its severity
    slowest: float = 0.0  # of the calls that returned
    stopped: bool = False

    @property
    def failures(self) -> list[Failure]:
        """The worst first."""
        return [failure for _, failure in sorted(self.ranked, key=lambda entry: -entry[0])]

    def try_family(self, name: str, cases: list[Case]) -> FamilyResult:
        trials, skipped = [], 0
        for case in cases:
            if self.stopped:
                break
            if (trial := self.try_case(case, self.timeout)) is None:
                skipped += 1
                continue
            trials.append(trial)
            self.stopped = trial.finding.kind in (TIMEOUT, CRASH)

        wrong: Counter[str] = Counter()
        errors = []
        for trial in sorted(trials, key=lambda trial: -trial.finding.severity):
            finding = trial.finding
            # The worst failure of each family, and each kind of failure, gets an example.
            kinds = {failure.kind for _, failure in self.ranked}
            if finding.kind and not (wrong and finding.kind in kinds):
                finding = self.investigate(name, trial)
            errors += [] if finding.error is None else [finding.error]
            wrong.update([finding.kind] if finding.kind else [])
        return FamilyResult(name, len(trials), skipped, dict(wrong), max(errors, default=None))

    def try_case(self, case: Case, limit: float) -> Trial | None:
        """None if the input is too ill-conditioned to convict anybody."""
        expected = FAST.weights(case)
        if ill_conditioned(case, expected, self.tol, self.float32):
            return None
        answer, seconds, kind, detail = self.routine(case.vectors, case.size, limit)
        self.slowest = max(self.slowest, seconds)
        if answer is None:
            return Trial(case, None, Finding(kind, detail))
        return Trial(case, answer, judge(case, answer, expected, self.tol, FAST))

    def ask(self, case: Case) -> Vector | None:
        return self.routine(case.vectors, case.size, self.timeout).answer

    def investigate(self, family: str, trial: Trial) -> Finding:
        """Record the simplest form of a failure that the oracle confirms, or else acquit."""
        for case, answer, finding in (self.shrunk(trial), trial):
            expected = None
            if answer is not None and finding.error is not None:
                expected = EXACT.weights(case)
                finding = judge(case, answer, expected, self.tol, EXACT)
            if finding.kind:
                failure = self.failure(family, Trial(case, answer, finding), expected)
                self.ranked.append((finding.severity, failure))
                return trial.finding._replace(kind=finding.kind)
        return finding

    def shrunk(self, trial: Trial) -> Trial:
        """A simpler failure of the same kind and nearly as bad, if one recurs in the full time."""
        if trial.finding.kind == TIMEOUT and trial.case.n <= SHORT_INPUT:
            return trial
        # A smaller input should be no slower, so a short wait is enough to suspect a hang.
        limit = min(self.timeout, 0.1 + 20 * self.slowest)
        severity = KEPT_SEVERITY * min(trial.finding.severity, 1.0) - self.tol

        def fails_alike(case: Case, limit: float = limit) -> Trial | None:
            again = self.try_case(case, limit)
            alike = again and again.finding.kind == trial.finding.kind
            return again if again and alike and again.finding.severity >= severity else None

        case = shrink(trial.case, lambda case: fails_alike(case) is not None, self.timeout)
        return fails_alike(case, self.timeout) or trial

    def failure(self, family: str, trial: Trial, weights: Vector | None) -> Failure:
        """The record of a confirmed trial. `weights` are the exact ones, if there was an answer."""
        case, answer, finding = trial
        kind, notes = finding.kind or "", [f"{finding.kind}: {finding.detail}"]
        returned: Vector | float | None = None
        expected: Vector | float | None = None
        if answer is not None and weights is not None:
            notes += comparison(case, answer, weights, finding)
            returned, expected = answer, weights
            if case.task.operation == "risk":
                returned, expected = answer.item(), EXACT.risk(case, weights)
        options = {"tol": self.tol, "timeout": self.timeout, "float32": self.float32}
        return Failure(
            family=family,
            kind=kind,
            detail=finding.detail,
            arguments=case.vectors,
            size=case.size,
            rho=case.rho if case.rho < math.inf else None,
            returned=returned,
            expected=expected,
            error=finding.error,
            risk_error=finding.risk_error,
            test=source_of_test(self.routine, case, family, kind, notes, options),
        )

    def time(self, case: Case) -> Timing | None:
        """None if the routine does not answer this input."""
        seconds = []
        for _ in range(TIMED_CALLS):
            reply = self.routine(case.vectors, case.size, self.timeout)
            if reply.answer is None:
                return None
            seconds.append(reply.seconds)
        fast_seconds = repeat(partial(FAST.weights, case), number=1, repeat=TIMED_CALLS)
        return Timing(case.n, min(seconds), min(fast_seconds))
