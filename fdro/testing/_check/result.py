"""What `check` returns, and how it reads."""

from collections import Counter
from dataclasses import dataclass

from fdro.testing._exact import Vector
from fdro.testing._table import markdown_table

TESTS_SHOWN = 3  # but at least one for each kind of failure


@dataclass(frozen=True)
class Failure:
    """A shrunken input that the routine gets wrong.

    Attributes
    ----------
    family : str
        The family of the input that it was shrunk from.
    kind : str
        For weights: "not optimal", "outside the ball", "above the cap", "wrong sum", "negative
        weight" or "below the floor". For a risk: "too high", "too low", "above the largest loss"
        or "below the mean". For both: "NaN", "wrong shape", "exception", "input changed",
        "timeout" or "crash".
    detail : str
        What was measured or raised.
    arguments : tuple of ndarray
        The vectors that the routine was called with.
    size : float or None
        Its last argument, if it takes a size.
    rho : float or None
        The size of the ball, if there is one.
    returned, expected : ndarray, float or None
        The routine's weights or risk and the oracle's, if the routine gave an answer to compare.
    error : float or None
        The error that `tol` limits: in q = n p relative to max(1, q), or else `risk_error`.
    risk_error : float or None
        The error in the risk that was returned, or that the weights attain, over the range of the
        losses. "project" and "mirror_step" have none.
    test : str
        The source of a test that fails until the routine is mended.
    """

    family: str
    kind: str
    detail: str
    arguments: tuple[Vector, ...]
    size: float | None
    rho: float | None
    returned: Vector | float | None
    expected: Vector | float | None
    error: float | None
    risk_error: float | None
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
        The largest error among the answers, as `tol` measures it.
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
    routine, operation, size, k, delta, tol, seed
        What was checked, and how.
    families : list of FamilyResult
        A row for each family.
    failures : list of Failure
        The worst of each family that failed, and at least one of each kind. Those with no usable
        answer come first, and then the others, from the largest error in the risk or in the mass.
    diagnosis : str or None
        A sentence that names the routine's convention, if it fails because that is not ours.
    timings : list of Timing
        The routine beside `fast`, at a few sizes.
    """

    routine: str
    operation: str
    size: str | None
    k: float
    delta: float | None
    tol: float
    seed: int
    families: list[FamilyResult]
    failures: list[Failure]
    diagnosis: str | None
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
            tried = sum(family.tried for family in self.families)
            skipped = sum(family.skipped for family in self.families)
            rest = f" Another {skipped} were too ill-conditioned to judge." if skipped else ""
            return f"{self.routine} is right on all {tried} inputs.{rest}"
        if self.diagnosis:
            return self.diagnosis
        wrong = [family.name for family in self.families if family.wrong]
        if len(wrong) > 5:
            return f"{self.routine} is wrong on {len(wrong)} of {len(self.families)} families."
        return f"{self.routine} is wrong on: {', '.join(wrong)}."

    def __repr__(self) -> str:
        where = "simplex set" if self.delta is None else f"relaxed set, delta = {self.delta:g}"
        setting = "" if self.size == "share" else f"k = {self.k:g}, {where}, "
        size = f"given its {self.size}" if self.size else "with no ball"
        parts = [
            *([self.diagnosis] if self.diagnosis else []),
            f"{self.routine} as {self.operation}, {size}, {setting}tol = {self.tol:g}",
            *(failure.test for failure in self._shown()),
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
        return "\n\n".join([*parts, self.summary])

    def _shown(self) -> list[Failure]:
        if self.diagnosis:  # until it is adapted, the others tell no more
            return self.failures[:1]
        kinds = [failure.kind for failure in self.failures]
        first = {kinds.index(kind) for kind in kinds}
        others = [index for index in range(len(kinds)) if index not in first]
        chosen = [*first, *others[: max(0, TESTS_SHOWN - len(first))]]
        return [self.failures[index] for index in sorted(chosen)]
