"""The Cressie-Read family f_k, in forms that stay accurate as k passes through 0 and 1.

f_k(q) = (q^k - k q + k - 1) / (k (k - 1)),    f_k'(q) = (q^(k-1) - 1) / (k - 1)
"""

from typing import Any, TypeVar

import numpy as np

from fast._core.checks import Vector

Values = TypeVar("Values", float, Vector)

# Below this, (e^(a y) - 1) / a is y to the last digit, and a y may underflow.
NEGLIGIBLE_POWER = 1e-100


def box_cox(log_q: Values, power: float) -> Values:
    """(q^power - 1) / power, which is log q at power 0, and f_k'(q) at power k - 1."""
    if abs(power) < NEGLIGIBLE_POWER:
        return log_q
    transformed: Any = np.expm1(power * log_q)
    transformed /= power
    return transformed  # type: ignore[no-any-return]


def f_of_log(log_q: Values, k: float) -> Values:
    """f_k(q) from log q. It may overflow to infinity; the caller silences that warning."""
    value: Any
    if k < 0.5:
        value = (box_cox(log_q, k) - np.expm1(log_q)) / (k - 1)
    else:
        # f_k(e^-700) is f_k(0) to the last digit, and spares us 0 times infinity.
        bounded: Any = np.maximum(log_q, -700.0)
        value = (np.exp(bounded) * box_cox(bounded, k - 1) - np.expm1(bounded)) / k
    # Only infinity less infinity gives NaN here, and fmin replaces it.
    return np.maximum(np.fmin(value, np.inf), 0.0)  # type: ignore[no-any-return]
