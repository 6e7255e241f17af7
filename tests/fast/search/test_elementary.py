"""The vectorised exponential and logarithm, against the C library's."""

import numba
import numpy as np
import pytest

from fast._search.elementary import exponentials, logarithms

RNG = np.random.default_rng(0)
TINY = RNG.choice([-1, 1], 500) * 10 ** RNG.uniform(-300, 0, 500)
EXPONENTS = np.r_[RNG.uniform(-708, 709, 500), RNG.uniform(-2, 2, 500), TINY, 0]
POSITIVE = np.r_[10 ** RNG.uniform(-299, 308, 500), RNG.uniform(0.5, 2, 500), 1 + TINY[TINY > 0]]


@numba.njit
def evaluate(y, logarithm, one):
    out = np.empty_like(y)
    if logarithm:
        logarithms(y, out, y.size, 1.0, one)
    else:
        exponentials(y, out, y.size, 1.0, one)
    return out


@pytest.mark.parametrize(
    ("exact", "y", "logarithm", "one"),
    [
        (np.exp, EXPONENTS, False, 0.0),
        (np.expm1, EXPONENTS, False, 1.0),
        (np.log, POSITIVE, True, 0.0),
        (np.log1p, np.r_[POSITIVE, TINY, RNG.uniform(-1, 1, 500)], True, 1.0),
    ],
    ids=["exp", "expm1", "log", "log1p"],
)
def test_the_error_is_a_few_ulps(exact, y, logarithm, one):
    assert evaluate(y, logarithm, one) == pytest.approx(exact(y), rel=4 * 2.0**-52, abs=0)


def test_an_exponential_overflows_to_infinity():
    assert evaluate(np.array([710.0, np.inf]), False, 0.0).tolist() == [np.inf, np.inf]
