"""The pieces of the series step, against mpmath and against sums taken directly."""

import mpmath
import numpy as np
import pytest

from fast._core.checks import Ball
from fast._trees.lazy import moments, series
from fast._trees.lazy.elementary import SMALL, exp, expm1_over, log1p_over


@pytest.mark.parametrize("x", [-0.3, -SMALL, -1e-9, 1e-300, SMALL / 2, SMALL, 3 * SMALL, 0.4])
@pytest.mark.parametrize("a", [-2.0, 1e-12, 1.0])
def test_elementary_functions_are_exact_to_rounding(x, a):
    with mpmath.workdps(40):
        y = mpmath.mpf(a) * x
        assert abs(log1p_over(x, a) / (mpmath.log1p(y) / a) - 1) < 4e-16
        assert abs(expm1_over(x, a) / (mpmath.expm1(y) / a) - 1) < 4e-16
        assert abs(exp(x) / mpmath.exp(x) - 1) < 3e-16
    assert log1p_over(x, 0.0) == expm1_over(x, 0.0) == x


@pytest.mark.parametrize("k", [-3.0, 0.0, 0.5, 1.0, 1.3, 5.0])
@pytest.mark.parametrize("share", [-1.0, 1e-3, 1.0])
def test_the_polynomial_is_exact_to_rounding_as_far_as_its_reach(k, share):
    q = np.array([0.6, 0.9, 1.0, 1.5])
    engine = series.Engine(4, Ball(9.0, k, 0.1 if k > 1 else None))
    engine._load(q)
    (state,), cells, _ = engine.parts
    t = 1 + share * moments.REACH / state.sensitivity

    def w(t):
        a = mpmath.mpf(k) - 1
        logs = [t * e if k == 1 else mpmath.log1p(a * t * e) / a for e in cells[:, 0].tolist()]
        return sum(log if k == 0 else mpmath.expm1(k * log) / k for log in logs) / 4

    with mpmath.workdps(40):
        exact = [float(mpmath.diff(w, mpmath.mpf(t), order)) for order in range(3)]
    value, slope, bend = moments.expand(state, t)
    assert (value, slope) == pytest.approx(exact[:2], rel=0, abs=2e-15)
    assert bend == pytest.approx(exact[2], rel=1e-12)


@pytest.mark.parametrize(
    ("k", "q"), [(10.0, [0.01, 1.0]), (-10.0, [1e-40, 2.0]), (-3.0, [0.1] * 19 + [18.1])]
)
def test_weights_that_the_series_cannot_hold_are_kept_exactly(k, q):
    engine = series.Engine(len(q), Ball(1e9, k, 0.01 if k > 1 else None), lists_near_floor=False)
    engine._load(np.array(q))
    assert not engine.try_increment(1, 1e-3)
    assert engine.rebuilds == 0
    assert engine.weights() * len(q) == pytest.approx(q, rel=1e-15, abs=0)
    assert engine.weight(0) * len(q) == pytest.approx(q[0], rel=1e-15, abs=0)


def test_a_divergence_that_cannot_fall_ends_the_search():
    """At uniform weights it is 0 for every t, so no t meets a negative limit."""
    (state,), cells, _ = series.Engine(4, Ball(1.0, 3.0, 0.1)).parts
    assert moments.solve(state, cells, 1.0, -1.0) == (0, 0, 0)
