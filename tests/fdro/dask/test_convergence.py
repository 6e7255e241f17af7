"""The fit on the workers converges, with no warning, on data that are hard for Newton's method."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from fdro import RobustClassifier, RobustRegressor
from tests.sharded_data import (
    assert_certified,
    assert_true_to_its_model,
    estimator,
    generated,
    rows,
    sharded,
)

dask = pytest.importorskip("dask")

pytestmark = pytest.mark.heavy

PROBLEMS = 300 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 16


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.filterwarnings("ignore:the best model is constant")
@pytest.mark.parametrize("seed", range(PROBLEMS))
def test_generated_problems_agree_with_the_fit_in_memory(small_subsample, seed):
    model, X, y, counts = generated(seed, 4000)
    model.fit(sharded(X, 1500), y, counts)
    assert_certified(model, X, y, counts)


@pytest.mark.parametrize(
    ("loss", "strength"), [("squared_error", 1e5), ("squared_error", 1e6), ("absolute_error", 1e3)]
)
def test_a_strong_signal(loss, strength):
    rng = np.random.default_rng(0)
    X = strength * rng.normal(size=(60_000, 1))
    y = X[:, 0] + rng.normal(size=60_000)
    assert_certified(RobustRegressor(loss, radius=0.1).fit(sharded(X, 20_000), y), X, y)


@pytest.mark.parametrize("k", [-1, 1, 3])
def test_skewed_prices_with_a_few_mistyped_features(small_subsample, k):
    rng = np.random.default_rng(0)
    size = rng.lognormal(sigma=0.2, size=6000)
    X = np.column_stack([size**3, 6 * size[:, None] + 0.05 * rng.normal(size=(6000, 3))])
    y = 3000 * size**5 * rng.lognormal(sigma=0.25, size=6000)
    X[[1000, 3000, 5000], [1, 2, 3]] *= 10
    assert_certified(RobustRegressor(k=k, radius=0.1).fit(sharded(X, 2000), y), X, y)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("alpha", [0, 1e-4])
def test_an_exact_fit_ends_quickly_and_quietly(small_subsample, loss, alpha):
    X, _ = rows(loss, 3000)
    model = estimator(loss, radius=0.1, alpha=alpha).fit(sharded(X, 1000), X @ [1, 2, 3, 4] + 5)
    assert_allclose(model.coef_, [1, 2, 3, 4], rtol=1e-3)
    assert model.n_iter_ <= 8


@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_a_ball_so_large_that_the_best_model_is_zero(small_subsample, loss):
    X, y = rows(loss, 3000)
    with pytest.warns(UserWarning, match="the best model is constant"):
        model = RobustClassifier(loss, radius=5).fit(sharded(X, 1000), y)
    assert_certified(model, X, y)


@pytest.mark.parametrize("seed", [2125, 2145, 2185])
def test_separable_classes_with_huge_features_take_a_few_passes(seed):
    model, X, y, counts = generated(seed, 24_000)
    model.fit(sharded(X), y, counts)
    in_memory = clone(model).fit(X, y, counts)
    assert model.n_iter_ <= 4
    for fit in (model, in_memory):
        assert fit.gap_ <= 1e-6 * fit.objective_
    assert_allclose(model.objective_, in_memory.objective_, rtol=1e-6)
    assert_true_to_its_model(model, X, y, counts)


@pytest.mark.parametrize("size", [{"radius": 0.1, "k": -1}, {"temperature": 1.0, "k": 3}], ids=str)
@pytest.mark.parametrize(("scale", "alpha"), [(1, 1e-4), (1e4, 1e-9)])
def test_separable_classes_whose_rows_all_lie_on_the_margin(small_subsample, size, scale, alpha):
    X = scale * np.random.default_rng(0).choice([-1.0, 1.0], size=(4000, 3))
    model = RobustClassifier("hinge", alpha=alpha, **size).fit(sharded(X, 1500), X[:, 0] > 0)
    optimum = alpha / 2 / scale**2
    assert model.objective_ - model.gap_ <= optimum <= model.objective_ <= (1 + 1e-6) * optimum
    assert model.n_iter_ <= 4


@pytest.mark.parametrize("mislabelled", [3, 200])
@pytest.mark.parametrize("size", [{"radius": 0.01}, {"temperature": 5.0, "k": 1}], ids=str)
def test_classes_that_only_the_subsample_separates(small_subsample, size, mislabelled):
    X, _ = rows("hinge", 4000)
    y, drawn = X[:, 0] > 0, surveyed_ids(X)
    y[np.setdiff1d(np.arange(4000), drawn)[:mislabelled]] ^= True
    model = RobustClassifier("hinge", **size).fit(sharded(1e3 * X, 4000), y)
    assert_certified(model, 1e3 * X, y)


def surveyed_ids(X):
    from fdro._dask.intervals import ShardedSample

    return ShardedSample("X", sharded(X[:, 0], len(X)), None).surveyed().survey.subsample.ids


def test_taking_out_the_stiff_rows_leaves_a_convex_rest():
    """As when the driver takes the support vectors. A concave rest would have no minimum."""
    from fdro._dask.terms import Taylor

    X = np.random.default_rng(0).normal(size=(100, 6))
    X[:3] *= 1e10
    every, stiff = (Taylor(0.0, np.zeros(6), part.T @ part) for part in (X[::-1], X[:3]))
    assert np.linalg.eigvalsh(every.less(stiff).hessian).min() > 0


def test_rounding_is_not_blamed_for_a_lack_of_passes(small_subsample):
    model, X, y, _ = generated(1, 4000)
    with pytest.warns(ConvergenceWarning, match="reached max_iter after 2 steps"):
        model.set_params(max_iter=2).fit(sharded(X, 1500), y)
