import numpy as np
import pytest
from scipy.stats import norm

import fdro
from fdro import confidence_interval, robust_risk

LOSSES = [1, 2, 3, 4]
SKEWED = np.random.default_rng(0).lognormal(size=60)


@pytest.mark.parametrize(
    ("k", "risk"),
    [(0, 3.045733), (1, 3.050994), (1.0001, 3.050994), (1.5, 3.054431), (2, 3.059017)],
)
def test_known_risks(k, risk):
    assert robust_risk(LOSSES, rho=0.5, k=k) == pytest.approx(risk, abs=1e-6)
    assert robust_risk(LOSSES, radius=0.125, k=k) == pytest.approx(risk, abs=1e-6)


def test_chi_square_adds_a_multiple_of_the_standard_error():
    margin = norm.ppf(0.975) * SKEWED.std() / np.sqrt(SKEWED.size)
    assert robust_risk(SKEWED) == pytest.approx(SKEWED.mean() + margin, rel=1e-12)


@pytest.mark.parametrize("k", [0, 2])
def test_sample_weights_are_counts(k):
    values, counts = [1, 2, 5, 100], [3, 1, 2, 0]
    repeated = np.repeat(values, counts)
    for size in ({}, {"rho": 0.5}, {"radius": 0.1}):
        weighted = robust_risk(values, k=k, sample_weight=counts, **size)
        assert weighted == pytest.approx(robust_risk(repeated, k=k, **size), rel=1e-9)


def test_a_row_of_weight_zero_is_absent():
    assert robust_risk([1, 2, 3, 100], rho=1e9, sample_weight=[1, 1, 1, 0]) == 3


def test_normalised_weights_warn_at_the_caller():
    with pytest.warns(UserWarning, match="weights are counts") as caught:
        robust_risk(LOSSES, rho=1, sample_weight=[0.25] * 4)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("bad", [[], [1, np.nan], [1, np.inf], [[1, 2]], ["1", "2"], [1, None]])
def test_bad_values_are_named(bad):
    with pytest.raises((TypeError, ValueError), match=r"^losses"):
        robust_risk(bad)
    with pytest.raises((TypeError, ValueError), match=r"^sample "):
        confidence_interval(bad)


def test_every_public_name_resolves():
    assert [getattr(fdro, name).__name__ for name in fdro.__all__] == fdro.__all__
    assert set(fdro.__all__) <= set(dir(fdro))
    assert not hasattr(fdro, "Missing")


@pytest.mark.parametrize("size", [{"k": 1, "radius": 3}, {"k": 1, "radius": 50}, {"share": 0.3}])
def test_underflow_is_no_error_whatever_numpy_is_told(size):
    losses = np.append(SKEWED**4, 1e-310)
    expected = robust_risk(losses, **size), confidence_interval(losses, k=1)
    with np.errstate(all="raise"):
        assert (robust_risk(losses, **size), confidence_interval(losses, k=1)) == expected


def test_a_cvxpy_expression_is_sent_to_its_own_function():
    import cvxpy as cp

    with pytest.raises(TypeError, match=r"fdro\.cvxpy\.robust_risk"):
        robust_risk(cp.abs(cp.Variable(3)))
