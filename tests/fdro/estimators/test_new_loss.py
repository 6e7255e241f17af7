"""A new loss needs one class in `fdro`, its twin in `reference`, and nothing else."""

import cvxpy as cp
import numpy as np
import pytest

import reference._losses
from fdro import RobustClassifier, RobustRegressor, robust_scorer
from fdro._linear.losses import LOSSES, Expansion, Loss
from tests.linear_problems import sample

pytestmark = pytest.mark.heavy


@pytest.fixture
def squared_hinge(monkeypatch):
    class SquaredHinge(Loss):
        """max(0, 1 - y u)^2."""

        name, task = "squared_hinge", "binary"

        def values(self, residuals):
            return np.maximum(1 - self.y * residuals[0], 0.0) ** 2

        def smoothed(self, residuals, centre, mu):
            short = np.maximum(1 - self.y * residuals, 0.0)
            return Expansion(short[0] ** 2, -2 * self.y * short, 2.0 * (short > 0))

        def admissible(self, slopes):
            return self.y * np.minimum(self.y * slopes, 0.0)

        def conjugate(self, slopes):
            return slopes[0] * (self.y + slopes[0] / 4)

        def best_constant(self, weights):
            return np.array([weights @ self.y])

    twin = reference._losses.Loss(lambda u, y: cp.pos(1 - cp.multiply(y, u[0])) ** 2, "signs")
    monkeypatch.setitem(reference._losses.LOSSES, SquaredHinge.name, twin)
    yield SquaredHinge.name
    del LOSSES[SquaredHinge.name]


@pytest.mark.parametrize(
    ("size", "groups"),
    [({"k": 1, "radius": 0.1}, None), ({"share": 0.6}, None), ({"radius": np.inf}, [0, 1, 2] * 20)],
)
def test_it_is_fitted_with_a_proved_gap_and_agrees_with_its_twin(squared_hinge, size, groups):
    X, y = sample("hinge", rows=60)
    ours, twin = (
        RobustClassifier(squared_hinge, solver=solver, tol=1e-9, **size).fit(X, y, None, groups)
        for solver in ("auto", "reference")
    )
    assert ours.gap_ <= 1e-9
    assert ours.objective_ == pytest.approx(twin.objective_, abs=1e-7)
    assert ours.score(X, y) > 0.8
    score = robust_scorer(squared_hinge, **size)(ours, X, y, sample_group=groups)
    assert -score + 1e-4 / 2 * np.sum(ours.coef_**2) == pytest.approx(ours.objective_)


def test_what_it_does_not_declare_is_refused(squared_hinge):
    X, y = sample("hinge")
    assert not hasattr(RobustClassifier(squared_hinge), "predict_proba")
    with pytest.raises(ValueError, match="Only binary"):
        RobustClassifier(squared_hinge).fit(*sample("multinomial"))
    with pytest.raises(ValueError, match="'bandit'"):
        RobustClassifier(squared_hinge, solver="bandit").fit(X, y)
    with pytest.raises(ValueError, match="loss must be"):
        RobustRegressor(squared_hinge).fit(X, y)
