"""What a user of solver="bandit" sees: its answers, its warnings and its refusals."""

import re

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning

from fdro import RobustClassifier, RobustRegressor
from tests.linear_problems import sample

pytestmark = pytest.mark.heavy
BANDIT = {"solver": "bandit", "random_state": 0}


def test_raw_breast_cancer_gets_three_digits():
    X, y = load_breast_cancer(return_X_y=True)
    found, best = RobustClassifier(**BANDIT).fit(X, y), RobustClassifier().fit(X, y)
    assert found.objective_ <= 1.001 * best.objective_


def test_a_target_that_is_the_difference_of_two_close_features():
    rng = np.random.default_rng(0)
    start, days = rng.uniform(0, 365, 1000), rng.uniform(1, 5, 1000)
    X, y = np.c_[start, start + days], 100 * days + 10 * rng.normal(size=1000)
    found = RobustRegressor(**BANDIT).fit(X, y)
    assert found.objective_ == pytest.approx(RobustRegressor().fit(X, y).objective_, rel=1e-3)
    assert found.coef_ == pytest.approx([-100, 100], rel=0.02)


@pytest.mark.parametrize(("loss", "epochs"), [("log_loss", 0.5), ("hinge", 3)])
def test_a_short_run_warns_and_its_advice_works(loss, epochs):
    X, y = sample(loss, rows=500, features=5)
    model = RobustClassifier(loss, radius=0.01, alpha=0.01, max_iter=epochs, **BANDIT)
    with pytest.warns(ConvergenceWarning, match="use the solver 'auto', or try") as caught:
        model.fit(X, y)
    assert model.gap_ > 1e-3 * model.objective_
    assert model.n_iter_ == epochs
    advised = int(re.search(r"max_iter=(\d+)", str(caught[0].message))[1])
    assert model.set_params(max_iter=advised).fit(X, y).gap_ <= 1e-3 * model.objective_


def test_it_warns_where_it_can_prove_nothing():
    with pytest.warns(ConvergenceWarning, match="cannot tell .* give alpha > 0 or a max_norm"):
        assert RobustRegressor(alpha=0, **BANDIT).fit(*sample("squared_error")).gap_ == np.inf


def test_bagging_passes_whole_sample_weights():
    X, y = sample("log_loss", rows=200)
    bagged = BaggingClassifier(RobustClassifier(**BANDIT), 2, random_state=0).fit(X, y)
    assert bagged.score(X, y) > 0.8


@pytest.mark.parametrize(
    ("options", "data", "error", "message"),
    [
        ({"max_iter": 0}, {}, ValueError, "max_iter must be above 0"),
        ({"max_iter": np.inf}, {}, ValueError, "max_iter must be finite"),
        ({"max_iter": "9"}, {}, TypeError, "max_iter must be a real number"),
        ({}, {"sample_weight": np.full(24, 1.5)}, ValueError, "only whole numbers"),
        ({}, {"sample_weight": np.full(24, 1e12)}, ValueError, "add at most 10,000,000 rows"),
        ({"share": 0.5}, {}, ValueError, "takes no share"),
    ],
)
def test_what_it_refuses(options, data, error, message):
    with pytest.raises(error, match=message):
        RobustClassifier(**options, **BANDIT).fit(*sample("log_loss"), **data)
