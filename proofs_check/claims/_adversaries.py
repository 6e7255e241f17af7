"""Every engine of `fast.Adversary` on every kind of ball, and updates that exercise it."""

from collections.abc import Iterator
from typing import NamedTuple

from proofs_check import Run

ADVERSARY = "fast.Adversary"


class Setting(NamedTuple):
    engine: str
    k: float
    delta: float | None


SETTINGS = (
    *(Setting("lazy", k, None) for k in (-3.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0)),
    *(Setting("lazy", k, delta) for k in (1.5, 2.0, 3.0) for delta in (0.01, 0.6)),
    *(Setting("lazy", k, 0.6) for k in (0.0, 1.0)),
    *(Setting("bst", 2.0, delta) for delta in (0.01, 0.6)),
    Setting("dense", 2.0, None),
    Setting("dense", 1.0, 0.6),
)


def updates(run: Run, n: int, k: float, size: float, count: int) -> Iterator[tuple[int, float]]:
    """(i, gain), each of which moves f_k'(n p_i) by about size / max(1, |k - 1|)."""
    gains = run.rng.normal(0, size, count) * n ** (1 - k) / max(1, abs(k - 1))
    return zip(run.rng.integers(n, size=count).tolist(), gains.tolist(), strict=True)
