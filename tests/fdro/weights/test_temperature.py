"""The penalised risk, against its closed forms and against `reference`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from sklearn.linear_model import Ridge

import reference
from fdro import RobustRegressor, robust_risk, robust_scorer, robust_weights
from tests.linear_problems import sample

RNG = np.random.default_rng(0)
LOSSES, COUNTS, GROUPS = RNG.lognormal(size=30), RNG.integers(0, 4, 30), RNG.integers(5, size=30)
EVERY_K = [-10, -1, 0, 0.5, 1, 1.5, 2, 3, 10]


@pytest.mark.parametrize("temperature", [1e-3, 0.3, 100])
def test_k_1_is_the_tilted_risk(temperature):
    size, tilts = {"temperature": temperature, "k": 1}, LOSSES / temperature
    expected = temperature * logsumexp(tilts, b=COUNTS / COUNTS.sum())
    assert robust_risk(LOSSES, sample_weight=COUNTS, **size) == pytest.approx(expected, rel=1e-12)
    assert_allclose(robust_weights(LOSSES, **size), softmax(tilts), atol=1e-12)


def test_k_2_adds_a_multiple_of_the_variance():
    temperatures = np.array([5, 1e3, 1e9])
    expected = LOSSES.mean() + LOSSES.var() / (2 * temperatures)
    assert_allclose(robust_risk(LOSSES, temperature=temperatures), expected, rtol=1e-14)


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("k", [-1, 0, 0.5, 1, 1.5, 2, 3])
def test_the_risk_is_that_of_the_definition(k, groups):
    settings = {"temperature": 0.4, "k": k, "sample_weight": COUNTS, "sample_group": groups}
    weights = reference.robust_weights(LOSSES, **settings)
    charge = 0.4 * reference.divergence(weights, k=k, sample_weight=COUNTS) / COUNTS.sum()
    assert_allclose(robust_weights(LOSSES, **settings), weights, atol=1e-5)
    assert robust_risk(LOSSES, **settings) == pytest.approx(weights @ LOSSES - charge, abs=1e-7)


@pytest.mark.parametrize("k", EVERY_K)
def test_the_risk_falls_from_the_largest_loss_to_the_mean(k):
    risks = robust_risk(LOSSES, temperature=[5e-324, *10.0 ** np.arange(-300, 301, 10)], k=k)
    assert risks[[0, -1]] == pytest.approx([LOSSES.max(), LOSSES.mean()], rel=1e-14)
    assert np.diff(risks).max() < 1e-13


@pytest.mark.parametrize("k", EVERY_K)
def test_the_temperature_has_the_units_of_the_losses(k):
    losses = np.array([-1, 0.3, 0.9, 1])
    risk = robust_risk(losses, temperature=0.5, k=k)
    for unit in (1e-300, 1.7e308):
        assert robust_risk(unit * losses, temperature=unit / 2, k=k) / unit == pytest.approx(risk)
    assert robust_risk(losses + 1e6, temperature=0.5, k=k) - 1e6 == pytest.approx(risk, abs=1e-9)


@pytest.mark.parametrize("temperature", [0, -1, np.nan, np.inf, [1, 0]])
def test_a_bad_temperature_is_named(temperature):
    with pytest.raises(ValueError, match=r"^temperature must"):
        robust_risk(LOSSES, temperature=temperature)


@pytest.mark.parametrize("other", ["rho", "radius", "share"])
def test_a_temperature_excludes_the_other_sizes(other):
    with pytest.raises(ValueError, match=f"{other} or temperature, not both"):
        robust_risk(LOSSES, temperature=1, **{other: 1})


def test_a_fit_minimises_what_the_scorer_scores():
    X, y = sample("squared_error", rows=60)
    model = RobustRegressor(temperature=0.5, k=1).fit(X, y)
    scorer = robust_scorer("squared_error", temperature=0.5, k=1)
    ridge = model.alpha / 2 * model.coef_ @ model.coef_
    assert model.objective_ == pytest.approx(ridge - scorer(model, X, y), rel=1e-13)
    assert model.objective_ < -0.99 * scorer(Ridge(1e-4).fit(X, y), X, y)
    assert model.gap_ <= 1e-6 * model.objective_
    assert model.rho_ is None
