"""A missing-value code such as 999999999 in a feature must not fake convergence."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from fdro import RobustClassifier, RobustRegressor


def data(cell, label=True):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2))
    y = 3 * X[:, 0] + X[:, 1] + rng.logistic(size=300) > 0
    X[0, 0], y[0] = cell, label
    return X, y


@pytest.mark.parametrize("alpha", [0, 1e-4])
def test_the_known_optimum(alpha):
    model = RobustClassifier(alpha=alpha).fit(*data(999999999))
    assert model.objective_ == pytest.approx(0.381, abs=5e-4)
    assert model.n_iter_ < 40


@pytest.mark.parametrize("label", [True, False], ids=["fitted by the others", "against them"])
@pytest.mark.parametrize("cell", [999999999, 1e15])
@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_the_optimum_is_that_of_a_large_cell(loss, cell, label):
    proved = RobustClassifier(loss, alpha=0, max_norm=20, tol=1e-5).fit(*data(1e6, label))
    model = RobustClassifier(loss, alpha=0).fit(*data(cell, label))
    assert model.objective_ == pytest.approx(proved.objective_, abs=2e-5)


def test_a_row_that_hides_two_features_from_the_hessian_gives_a_warning():
    X, y = data(0)
    X[0] = 1e18
    with pytest.warns(ConvergenceWarning, match="before it had converged"):
        RobustRegressor(alpha=0, max_iter=60).fit(X, y)


@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_a_feature_that_occurs_in_one_class_only_needs_no_warning(loss):
    X, y = data(1)
    rare = (np.arange(300) < 10) & y
    model = RobustClassifier(loss, rho=0, alpha=0).fit(np.column_stack([X, rare]), y)
    others = RobustClassifier(loss, rho=0, alpha=0).fit(X[~rare], y[~rare])
    assert model.objective_ == pytest.approx(others.objective_ * np.mean(~rare), rel=2e-6)
