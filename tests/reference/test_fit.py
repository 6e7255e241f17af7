import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from reference import SolverFailure, _fit, fit_linear, worst_case
from tests.linear_problems import LOSSES, sample

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("k", [-2.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0])
def test_the_value_is_the_worst_case_by_its_definition(k):
    X, y = sample("absolute_error")
    fit = fit_linear(X, y, loss="absolute_error", rho=2.0, k=k, alpha=0.1)
    losses = np.abs(X @ fit.coef[0] + fit.intercept - y)
    weights = worst_case(losses, rho=2.0, k=k)
    assert fit.objective == pytest.approx(weights @ losses + 0.05 * np.sum(fit.coef**2), abs=1e-7)
    assert_allclose(fit.weights, weights, atol=1e-4)


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e6])
def test_ridge_regression_at_any_scale_of_the_targets(scale):
    X, y = sample("squared_error")
    fit = fit_linear(X, scale * y, loss="squared_error", rho=0, alpha=0.5, fit_intercept=False)
    expected = np.linalg.solve(X.T @ X + 6 * np.eye(2), X.T @ y)
    assert_allclose(fit.coef[0] / scale, expected, atol=1e-6)
    assert_allclose(fit.slopes[0] / scale, 2 * (X @ expected - y), atol=1e-4)
    assert fit.intercept == [0]


@pytest.mark.parametrize("loss", LOSSES)
def test_a_weight_is_a_repeated_row_dense_or_sparse(loss):
    X, y = sample(loss)
    counts = np.arange(24) % 3 + 1
    settings = {"loss": loss, "rho": 2.0, "max_norm": 0.5}
    weighted = fit_linear(sparse.csr_matrix(X), y, sample_weight=counts, **settings)
    repeated = fit_linear(X.repeat(counts, axis=0), y.repeat(counts), **settings)
    assert weighted.objective == pytest.approx(repeated.objective, abs=1e-8)
    assert np.linalg.norm(weighted.coef) == pytest.approx(0.5)


def test_a_wrong_answer_called_optimal_is_refused(monkeypatch):
    def spoil(problem, solve=_fit.solve, **options):
        solve(problem, **options)
        for variable in problem.variables():
            variable.value = 1.1 * variable.value

    monkeypatch.setattr(_fit, "solve", spoil)
    with pytest.raises(SolverFailure, match="primal and dual values of the fit differ"):
        fit_linear(*sample("hinge"), loss="hinge", rho=1.0, alpha=0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": "huber"}, "loss must be one of"),
        ({"y": [0, 1]}, "y must be -1 or 1"),
        ({"y": [0, 0.5], "loss": "multinomial"}, "class indices"),
        ({"y": [1, np.nan]}, "y must be finite"),
        ({"X": [[1.0], [np.inf]]}, "X must be a finite matrix"),
        ({"X": [[1.0]]}, "with 2 rows"),
        ({"X": (2, 1)}, "X must be a finite matrix"),
        ({"X": [[1j], [2j]]}, "X must be a finite matrix of reals"),
        ({"X": np.ma.masked_equal([[1], [-9]], -9)}, "X must be a finite matrix"),
        ({"k": 11}, "k must"),
        ({"rho": -1}, "rho must"),
        ({"alpha": -1}, "alpha must"),
        ({"max_norm": -1}, "max_norm must"),
        ({"sample_weight": [1, 0]}, "sample_weight must be positive"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        fit_linear(**{"X": [[1.0], [2.0]], "y": [1, -1], "loss": "hinge", "rho": 1.0} | change)


@pytest.mark.parametrize(
    ("shape", "classes", "message"),
    [
        ((100_001, 1), 1, "100,001 rows, .* at most 100,000:"),
        ((2_000, 1_000), 1, "2,001,000 nonzeros and columns"),
        ((50_000, 1), 4, "at most 25,000 with 4 classes"),
    ],
)
def test_a_large_problem_is_refused_with_a_remedy(shape, classes, message):
    y = np.arange(shape[0]) % classes
    with pytest.raises(ValueError, match=f"{message}.* use the solver 'auto'"):
        fit_linear(
            np.ones(shape), y, loss="multinomial" if classes > 1 else "absolute_error", rho=1
        )
