"""The paper's functions of one coordinate, as defined, for mpmath numbers.

This is a second copy on purpose: a counterexample shares no code with `fast` or with the prover.
Nothing guards against cancellation, because 60 digits absorb it.
"""

from collections.abc import Callable, Iterable
from typing import Any

from mpmath import mp, mpf

KS = (-1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0)


def f(t: Any, k: Any) -> Any:
    if k == 0:
        return -mp.log(t) + t - 1
    if k == 1:
        return psi(t, 1) - t + 1
    return (t**k - k * t + k - 1) / (k * (k - 1))


def psi(p: Any, k: Any) -> Any:
    """The mirror map."""
    if k == 0:
        return -mp.log(p)
    if k == 1:
        return p * mp.log(p) if p != 0 else p
    return p**k / (k * (k - 1))


def grad_psi(p: Any, k: Any) -> Any:
    return mp.log(p) + 1 if k == 1 else p ** (k - 1) / (k - 1)


def conjugate(s: Any, k: Any) -> Any:
    """sup over p >= 0 of s p - psi(p). For k < 1 it is finite only at s < 0."""
    if k == 0:
        return -1 - mp.log(-s)
    return mp.exp(s - 1) if k == 1 else max((k - 1) * s, mpf(0)) ** (k / (k - 1)) / k


def bregman(p: Any, w: Any, k: Any) -> Any:
    return psi(p, k) - psi(w, k) - grad_psi(w, k) * (p - w)


def step_cost(p: Any, gain: Any, k: Any, dual: Callable[[Any, Any], Any] = conjugate) -> Any:
    """B*(grad psi(p) + gain, grad psi(p)). The conjugate's slope at grad psi(p) is p."""
    s = grad_psi(p, k)
    return dual(s + gain, k) - dual(s, k) - p * gain


def total_bregman(p: Iterable[Any], w: Iterable[Any], k: float) -> Any:
    return mp.fsum(bregman(mpf(a), mpf(b), mpf(k)) for a, b in zip(p, w, strict=True))


def divergence(p: Any, k: float) -> Any:
    return mp.fsum(f(len(p) * mpf(weight), mpf(k)) for weight in p)


def sign_change(function: Callable[[Any], Any], low: Any, high: Any) -> Any:
    """Bisection for where a function stops being positive, to 1e-15 of the range.

    The ends are never evaluated, and are the answer if the sign does not change between them.
    """
    low, high = mpf(low), mpf(high)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) > 0 else (low, middle)
    return (low + high) / 2
