"""Validation of arguments. Every error names the argument at fault."""

import math
import sys
from decimal import Decimal
from numbers import Integral, Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fast._core.lean import lean_kernel

Vector = NDArray[np.float64]
Seed = int | np.random.SeedSequence | np.random.Generator | None

LARGEST_K = 10.0
REAL_TYPES = (Real, Decimal)  # database drivers return Decimals, which are not registered as Real


class Ball(NamedTuple):
    """The set of weights: D_k(p) <= rho, with sum p = 1 or, given `delta`, p >= delta / n."""

    rho: float
    k: float
    delta: float | None


def finite_number(name: str, value: object) -> float:
    if type(value) is not float and not isinstance(value, REAL_TYPES):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    number = float(value)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    return number


def positive_integer(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if int(value) < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")
    return int(value)


def checked_k(k: object) -> float:
    number = finite_number("k", k)
    if abs(number) > LARGEST_K:
        raise ValueError(f"k must lie in [-{LARGEST_K:g}, {LARGEST_K:g}], not {number}")
    return number


def checked_rho(rho: object) -> float:
    number = finite_number("rho", rho)
    if number < 0:
        raise ValueError(f"rho must be at least 0, not {number}")
    return number


def checked_ball(rho: object, k: object, delta: object) -> Ball:
    floor = None if delta is None else finite_number("delta", delta)
    if floor is not None and not 0 < floor <= 1:
        raise ValueError(f"delta must lie in (0, 1], or be None for the simplex set, not {floor}")
    return Ball(checked_rho(rho), checked_k(k), floor)


def real_vector(name: str, values: ArrayLike) -> Vector:
    """A contiguous float64 vector, which may share memory with `values` and may hold NaN."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be one-dimensional: {error}") from None
    if array.dtype.kind not in "fiub" and not all(isinstance(x, REAL_TYPES) for x in array.flat):
        raise TypeError(f"{name} must hold real numbers, not values of type {array.dtype}")
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {array.shape}")
    if array.size == 0:
        raise ValueError(f"{name} must not be empty")
    if array is not values and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries: remove them with .compressed()")
    return np.ascontiguousarray(array, dtype=np.float64)


@lean_kernel
def _all_finite(vector: Vector) -> bool:
    # NumPy's call overhead alone would cost more than a minibatch's whole answer.
    finite = True
    for i in range(vector.size):
        finite &= abs(vector[i]) < math.inf
    return finite


def finite_vector(name: str, values: ArrayLike) -> Vector:
    vector = real_vector(name, values)
    if not _all_finite(vector):
        index = int(np.isfinite(vector).argmin())
        raise ValueError(f"{name} must be finite, but {name}[{index}] is {vector[index]}")
    return vector


def check_domain(name: str, point: Vector, k: float) -> None:
    """Refuse a point at which the mirror map has no gradient."""
    if k == 2:
        return
    least = point.min()
    if least < 0 or (least == 0 and k <= 1):
        demand = "be positive for k <= 1" if k <= 1 else "not be negative unless k = 2"
        found = "0" if least == 0 else "a negative value"
        raise ValueError(f"{name} must {demand}, but holds {found}")


def checked_counts(sample_weight: ArrayLike, size: int) -> Vector:
    counts = finite_vector("sample_weight", sample_weight)
    if counts.size != size:
        raise ValueError(f"sample_weight must have {size} entries, not {counts.size}")
    if counts.min() < 0:
        raise ValueError(f"sample_weight must not be negative, but holds {counts.min()}")
    with np.errstate(over="ignore"):
        if not 0 < counts.sum() < math.inf:
            raise ValueError("sample_weight must not be all zero, and its sum must be finite")
    if counts.max() < sys.float_info.min:
        raise ValueError("sample_weight is so small that it has lost its digits: scale it up")
    return counts
