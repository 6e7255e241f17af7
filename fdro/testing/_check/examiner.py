"""Trying a routine on inputs, and turning what it gets wrong into small, confirmed failures."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from timeit import repeat
from typing import NamedTuple

import fast
from fdro.testing._check.isolated import IsolatedRoutine
from fdro.testing._check.judge import EXACT, FAST, Finding, ill_conditioned, judge
from fdro.testing._check.result import Failure, FamilyResult, Timing, literal, preview
from fdro.testing._check.routine import CRASH, TIMEOUT, Routine
from fdro.testing._check.shrink import shrink
from fdro.testing._exact import Vector
from fdro.testing._strategies import Call

DEFAULT_TOL, DEFAULT_TIMEOUT = 1e-6, 10.0
TIMED_CALLS = 3


class Trial(NamedTuple):
    """One call of the routine, and how its answer compares with that of `fast`."""

    call: Call
    weights: Vector | None
    finding: Finding


@dataclass
class Examiner:
    """Calls the routine and collects its failures, until a call hangs or crashes."""

    routine: Routine | IsolatedRoutine
    tol: float
    timeout: float
    failures: list[Failure] = field(default_factory=list)
    slowest: float = 0.0  # of the calls that returned
    stopped: bool = False

    def try_family(self, name: str, calls: list[Call]) -> FamilyResult:
        wrong: Counter[str] = Counter()
        errors, tried, skipped = [], 0, 0
        for call in calls:
            if self.stopped:
                break
            if (trial := self.try_call(call, self.timeout)) is None:
                skipped += 1
                continue
            error, kind, _ = trial.finding
            # Each family that fails, and each kind of failure, gets an example.
            if kind and not (wrong and any(kind == failure.kind for failure in self.failures)):
                error, kind, _ = self.investigate(name, trial)
            tried += 1
            errors += [] if error is None else [error]
            wrong.update([kind] if kind else [])
            self.stopped = kind in (TIMEOUT, CRASH)
        return FamilyResult(name, tried, skipped, dict(wrong), max(errors, default=None))

    def try_call(self, call: Call, limit: float) -> Trial | None:
        """None if the input is too ill-conditioned to convict anybody."""
        expected = FAST.solve(call)
        if ill_conditioned(call, expected, self.tol):
            return None
        weights, seconds, kind, detail = self.routine(call.arguments, call.options["rho"], limit)
        self.slowest = max(self.slowest, seconds)
        if weights is None:
            return Trial(call, None, Finding(None, kind, detail))
        return Trial(call, weights, judge(call, weights, expected, self.tol, FAST))

    def investigate(self, family: str, trial: Trial) -> Finding:
        """Record the simplest form of a failure that the oracle confirms, or else acquit."""
        for call, weights, finding in (self.shrunk(trial), trial):
            expected = None
            if weights is not None:
                expected = EXACT.solve(call)
                finding = judge(call, weights, expected, self.tol, EXACT)
            if finding.kind:
                test = self.test_source(family, Trial(call, weights, finding), expected)
                input_ = call.arguments, call.options["rho"]
                self.failures.append(
                    Failure(family, finding.kind, finding.detail, *input_, weights, expected, test)
                )
                return trial.finding._replace(kind=finding.kind)
        return finding

    def shrunk(self, trial: Trial) -> Trial:
        """A simpler failure of the same kind, if one recurs with the full timeout."""
        # A smaller input should be no slower, so a short wait is enough to suspect a hang.
        limit = min(self.timeout, 0.1 + 20 * self.slowest)

        def fails_alike(call: Call, limit: float = limit) -> Trial | None:
            again = self.try_call(call, limit)
            return again if again and again.finding.kind == trial.finding.kind else None

        call = shrink(trial.call, lambda call: fails_alike(call) is not None, self.timeout)
        return fails_alike(call, self.timeout) or trial

    def test_source(self, family: str, trial: Trial, expected: Vector | None) -> str:
        """A test for pytest. It calls `check`, so that it too accepts any maximiser."""
        call, weights, (_, kind, detail) = trial
        title = re.sub(r"\W+", "_", f"{family} {kind}".lower())
        lines = [f"# {kind}: {detail}"]
        if weights is not None and expected is not None:
            lines += [f"# returned {preview(weights)}", f"# expected {preview(expected)}"]
        lines.append("from fdro.testing import check")

        name, module = self.routine.name, self.routine.module or "__main__"
        if isinstance(self.routine, IsolatedRoutine) and (
            kind in (TIMEOUT, CRASH) or not module.replace(".", "").isidentifier()
        ):
            name = repr(self.routine.target)
        elif module != "__main__":
            lines.append(f"from {module} import {name.partition('.')[0]}")

        arguments = [name, f'"{call.function}"', f"k={call.options['k']}"]
        for option, value, default in [
            ("delta", call.options["delta"], None),
            ("tol", self.tol, DEFAULT_TOL),
            ("timeout", self.timeout, DEFAULT_TIMEOUT),
        ]:
            arguments += [f"{option}={value}"] if value != default else []
        lines += [
            f"inputs = [({', '.join(map(literal, call.arguments))}, {call.options['rho']!r})]",
            f"assert check({', '.join(arguments)}, inputs=inputs).passed",
        ]
        return "\n    ".join([f"def test_{title}():", *lines])

    def time(self, call: Call) -> Timing | None:
        """None if the routine does not answer this input."""
        seconds = []
        for _ in range(TIMED_CALLS):
            reply = self.routine(call.arguments, call.options["rho"], self.timeout)
            if reply.weights is None:
                return None
            seconds.append(reply.seconds)
        twin = partial(getattr(fast, call.function), *call.arguments, **call.options)
        fast_seconds = repeat(twin, number=1, repeat=TIMED_CALLS)
        return Timing(call.counts.size, min(seconds), min(fast_seconds))
