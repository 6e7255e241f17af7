"""The solvers against each other, and against scikit-learn where the ball is a point."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.svm import SVC, SVR

from fdro import RobustClassifier, RobustRegressor
from fdro.testing._exact import exact
from reference import SolverFailure
from tests.linear_problems import (
    BINARY,
    LOSSES,
    REGRESSION,
    plain_logistic,
    problems,
    sample,
    settings_of,
)

pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("ignore:the best model is constant")]


def estimator(loss, **settings):
    if loss in REGRESSION:
        return RobustRegressor(loss, **settings)
    return RobustClassifier("log_loss" if loss == "multinomial" else loss, **settings)


def fitted(problem, **settings):
    settings |= settings_of(problem)
    data = [settings.pop(name, None) for name in ("X", "y", "sample_weight", "sample_group")]
    if settings.get("rho") == np.inf:
        settings["radius"] = settings.pop("rho")
    return estimator(**settings).fit(*data)


def in_full(problem, model):
    """The objective by the 60-digit oracle, since the search can miss its thirteenth digit."""
    coef, intercept = np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)
    losses = problem.loss.values(problem.residuals(coef, intercept))
    weights = exact("worst_case", [losses], delta=None, **problem.weight_set.definition())
    return math.fsum(weights * losses) + problem.penalty(coef)


@pytest.mark.parametrize("other_sets", [False, True], ids=["balls", "shares and groups"])
@pytest.mark.filterwarnings("ignore:after 20 epochs")
@pytest.mark.parametrize("loss", LOSSES)
def test_the_solvers_agree_and_no_gap_is_below_the_true_error(loss, other_sets):
    solved, ks = [], [2.0, -1.0, 0.0, 0.5, 1.0, 1.5, 3.0]

    @settings(max_examples=settings().max_examples // 5)
    @given(problems(loss, ks, other_sets=other_sets), st.sampled_from([1e-1, 1e-3]))
    def check(problem, loose):
        try:
            reference = fitted(problem, solver="reference")
        except SolverFailure:
            solved.append(False)
            return
        solved.append(True)
        models = [fitted(problem, tol=1e-9), fitted(problem, tol=loose), reference]
        assert models[0].objective_ == pytest.approx(reference.objective_, abs=1e-7)
        assert reference.gap_ < 1e-5
        if loss != "multinomial" and problem.weight_set.counts is None and not other_sets:
            models.append(fitted(problem, solver="bandit", max_iter=20, random_state=0))
        best = min(models, key=lambda model: model.objective_)
        proved = max(model.objective_ - model.gap_ for model in models) - 1e-15
        assert proved <= best.objective_ or (not other_sets and proved <= in_full(problem, best))

    check()
    assert np.mean(solved) >= 0.85


@pytest.mark.parametrize("loss", [*BINARY, *REGRESSION])
def test_bandit_comes_close_and_repeats_with_its_seed(loss):
    X, y = sample(loss, rows=200)
    model = estimator(loss, radius=0.05, alpha=0.01, solver="bandit", max_iter=200, random_state=1)
    first = model.fit(X, y).objective_
    assert model.fit(X, y).objective_ == first
    assert model.n_iter_ == 200
    assert model.set_params(random_state=2).fit(X, y).objective_ != first
    assert first == pytest.approx(
        model.set_params(solver="reference").fit(X, y).objective_, rel=5e-3
    )


@pytest.mark.parametrize(
    ("loss", "plain"),
    [
        ("log_loss", plain_logistic(60 * 0.02, tol=1e-12, solver="newton-cg")),
        ("multinomial", plain_logistic(60 * 0.02, tol=1e-12, solver="newton-cg")),
        ("hinge", SVC(kernel="linear", C=1 / (60 * 0.02), tol=1e-10)),
        ("absolute_error", SVR(kernel="linear", C=1 / (60 * 0.02), epsilon=0, tol=1e-10)),
        ("squared_error", Ridge(60 * 0.02 / 2)),
    ],
)
def test_at_rho_zero_they_are_the_plain_models(loss, plain):
    X, y = sample(loss, rows=60, features=3)
    model, plain = estimator(loss, rho=0, alpha=0.02, tol=1e-12).fit(X, y), plain.fit(X, y)
    assert_allclose(np.ravel(model.coef_), np.ravel(plain.coef_), atol=1e-5)
    assert_allclose(model.intercept_, plain.intercept_, atol=1e-5)
    assert_allclose(model.predict(X), plain.predict(X), atol=1e-5)
    if hasattr(model, "predict_proba"):
        assert_allclose(model.predict_proba(X), plain.predict_proba(X), atol=1e-6)
