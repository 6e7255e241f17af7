"""What `check` returns, and how it reads."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby

from fdro.testing._exact import Vector
from fdro.testing._table import markdown_table

TESTS_SHOWN = 3  # but at least one for each kind of failure
WEIGHTS_SHOWN = 8


@dataclass(frozen=True)
class Failure:
    """A shrunken input that the routine gets wrong.

    Attributes
    ----------
    family : str
        The family of the input that it was shrunk from.
    kind : str
        "not optimal", "outside the ball", "wrong sum", "negative weight", "below the floor",
        "NaN", "wrong shape", "exception", "input changed", "timeout" or "crash".
    detail : str
        What was measured or raised.
    arguments : tuple of ndarray
        The vectors that the routine was called with.
    rho : float
        The size of the ball.
    returned, expected : ndarray or None
        The routine's weights and the 60-digit oracle's, if the routine gave weights to compare.
    test : str
        The source of a test that fails until the routine is mended.
    """

    family: str
    kind: str
    detail: str
    arguments: tuple[Vector, ...]
    rho: float
    returned: Vector | None
    expected: Vector | None
    test: str


@dataclass(frozen=True)
class FamilyResult:
    """How the routine did on one family.

    Attributes
    ----------
    name : str
        The family.
    tried, skipped : int
        How many inputs the routine was called on, and how many were too ill-conditioned for that.
    wrong : dict
        How many of the calls failed, for each kind of failure.
    error : float or None
        The largest error in q = n p, relative to max(1, q), among the weights that were returned.
    """

    name: str
    tried: int
    skipped: int
    wrong: dict[str, int]
    error: float | None

    @property
    def verdict(self) -> str:
        kinds = ", ".join(f"{kind} ({count})" for kind, count in Counter(self.wrong).most_common())
        return kinds or ("ok" if self.tried else "not tried")


@dataclass(frozen=True)
class Timing:
    """The least seconds that the routine and `fast` took on one ordinary input of n rows."""

    n: int
    seconds: float
    fast_seconds: float


@dataclass(frozen=True, repr=False)
class CheckResult:
    """The outcome of `check`. It is true if it passed, and prints as a report.

    Attributes
    ----------
    routine, operation, k, delta, tol, seed
        What was checked, and how.
    families : list of FamilyResult
        A row for each family.
    failures : list of Failure
        At least one for each family that failed, and for each kind of failure.
    timings : list of Timing
        The routine beside `fast`, at a few sizes.
    """

    routine: str
    operation: str
    k: float
    delta: float | None
    tol: float
    seed: int
    families: list[FamilyResult]
    failures: list[Failure]
    timings: list[Timing]

    @property
    def passed(self) -> bool:
        """Whether no input convicted the routine."""
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    @property
    def summary(self) -> str:
        """The verdict in one sentence."""
        if self.passed:
            return f"{self.routine} is right on all {sum(f.tried for f in self.families)} inputs."
        wrong = [family.name for family in self.families if family.wrong]
        if len(wrong) > 5:
            return f"{self.routine} is wrong on {len(wrong)} of {len(self.families)} families."
        return f"{self.routine} is wrong on: {', '.join(wrong)}."

    def __repr__(self) -> str:
        where = "simplex set" if self.delta is None else f"relaxed set, delta = {self.delta:g}"
        parts = [
            f"{self.routine} as {self.operation}, k = {self.k:g}, {where}, tol = {self.tol:g}",
            markdown_table(
                ["family", "tried", "ill-conditioned", "largest error", "verdict"],
                [[f.name, f.tried, f.skipped or None, f.error, f.verdict] for f in self.families],
            ),
        ]
        if self.timings:
            rows = [
                [t.n, 1e3 * t.seconds, 1e3 * t.fast_seconds, t.seconds / t.fast_seconds]
                for t in self.timings
            ]
            parts.append(markdown_table(["n", "its ms", "fast's ms", "ratio"], rows))
        return "\n\n".join([*parts, *(failure.test for failure in self._shown()), self.summary])

    def _shown(self) -> list[Failure]:
        kinds = [failure.kind for failure in self.failures]
        first = {kinds.index(kind) for kind in kinds}
        others = [index for index in range(len(kinds)) if index not in first]
        chosen = [*first, *others[: max(0, TESTS_SHOWN - len(first))]]
        return [self.failures[index] for index in sorted(chosen)]


def literal(values: Vector) -> str:
    """Python source for a list of exactly these values, with long runs written as products."""
    parts: list[str] = []
    runs = [(value, len(list(run))) for value, run in groupby(values.tolist())]
    for value, length in runs:
        parts += [f"*[{value!r}] * {length}"] if length > 3 else [repr(value)] * length
    return f"[{', '.join(parts)}]"


def preview(weights: Vector) -> str:
    shown = [f"{weight:.8g}" for weight in weights[:WEIGHTS_SHOWN]]
    return f"[{', '.join(shown)}{', ...' if weights.size > WEIGHTS_SHOWN else ''}]"
