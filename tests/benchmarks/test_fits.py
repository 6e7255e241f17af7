"""The certified solver beside scikit-learn and CVXPY, and its memory."""

import tracemalloc

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse

from fdro import RobustClassifier
from tests.linear_problems import plain_logistic

ALPHA = 1e-3
SETTINGS = {"rho": 1.92, "alpha": ALPHA, "fit_intercept": False}

# Loss, k, rho, the optimum for the LIBSVM file a9a by an independent program, and its accuracy.
ADULT_OPTIMA = [
    ("log_loss", 2, 1.92, 0.3387548645, 1e-9),
    ("log_loss", 2, 3256.1, 0.5189892175, 1e-9),
    ("log_loss", 2, 16280.5, 0.6782603938, 1e-9),
    ("log_loss", 1, 1.92, 0.3387823585, 1e-9),
    ("log_loss", 1, 3256.1, 0.5379887090, 1e-9),
    ("log_loss", 0, 1.92, 0.3388106738, 1e-9),
    ("hinge", 2, 1.92, 0.36360014, 1e-8),
    ("hinge", 2, 3256.1, 0.62397435, 1e-8),
]


def robust_to(gap, loss, data):
    """The estimator whose tol asks for this absolute gap."""
    objective = RobustClassifier(loss, **SETTINGS).fit(data.X, data.y).objective_
    return RobustClassifier(loss, tol=gap / objective, **SETTINGS)


def plain_logistic_to(accuracy, data):
    """scikit-learn's default solver at the loosest tolerance that reaches it, and its error."""
    exact = RobustClassifier(rho=0, alpha=ALPHA, fit_intercept=False, tol=1e-12)
    optimum = exact.fit(data.X, data.y).objective_
    for tol in np.logspace(-4, -9, 21):
        model = plain_logistic(data.y.size * ALPHA, fit_intercept=False, tol=tol, max_iter=1000)
        coef = model.fit(data.X, data.y).coef_[0]
        error = (
            np.logaddexp(0, -data.y * (data.X @ coef)).mean() + ALPHA / 2 * coef @ coef - optimum
        )
        if error <= accuracy:
            return model, error
    raise AssertionError(f"LogisticRegression stayed {error:.1e} above the optimum")


def test_logistic_beside_scikit_learn(adult, time_ratio, figure):
    robust, (plain, error) = robust_to(1e-8, "log_loss", adult), plain_logistic_to(1e-8, adult)
    ratio = time_ratio(lambda: robust.fit(adult.X, adult.y), lambda: plain.fit(adult.X, adult.y))
    assert robust.gap_ <= 1e-8
    figure(
        f"Certified logistic fit / plain `LogisticRegression`, {adult.name}",
        ratio,
        at_most=1.5,
        accuracy=f"gap {robust.gap_:.0e}; theirs is {error:.0e} off",
    )


def test_hinge_beside_cvxpy(adult, time_ratio, figure):
    robust, answers = robust_to(1e-5, "hinge", adult), []
    ratio = time_ratio(
        lambda: robust.fit(adult.X, adult.y),
        lambda: answers.append(hinge_by_cvxpy(adult)),
        rounds=1,
        warm_up=False,
    )
    assert robust.gap_ <= 1e-5
    assert robust.objective_ == pytest.approx(answers[0], abs=2e-5)
    figure(
        f"CVXPY / certified hinge fit, {adult.name}",
        1 / ratio,
        at_least=20,
        accuracy=f"gap {robust.gap_:.0e}; {abs(robust.objective_ - answers[0]):.0e} from CVXPY",
    )


def hinge_by_cvxpy(data):
    """One solve of the steadiest form, asked for no more accuracy than the certified fit."""
    rows, features = data.X.shape
    coef, centre, ceilings = cp.Variable(features), cp.Variable(), cp.Variable(rows, nonneg=True)
    risk = cp.mean(ceilings) + np.sqrt(2 * SETTINGS["rho"]) / rows * cp.norm(ceilings - centre)
    problem = cp.Problem(
        cp.Minimize(risk + ALPHA / 2 * cp.sum_squares(coef)),
        [ceilings >= 1 - cp.multiply(data.y, data.X @ coef)],
    )
    return problem.solve(cp.CLARABEL, tol_gap_abs=1e-5, tol_gap_rel=1e-5, tol_feas=1e-6)


def test_the_known_optima_of_adult(adult, figure):
    if adult.name != "Adult":
        pytest.skip("needs --adult")
    errors = []
    for loss, k, rho, optimum, known_to in ADULT_OPTIMA:
        model = RobustClassifier(loss, k=k, tol=1e-9, **SETTINGS | {"rho": rho})
        errors.append(abs(model.fit(adult.X, adult.y).objective_ - optimum))
        assert errors[-1] <= known_to
    figure("Known optima of Adult that are met", len(errors), accuracy=f"within {max(errors):.0e}")


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_peak_memory(form, figure):
    rng = np.random.default_rng(0)
    if form == "dense":
        X = rng.normal(size=(1_000_000, 50))
        size = X.nbytes
    else:
        X = sparse.random_array((200_000, 100_000), density=5e-4, format="csr", rng=rng)
        size = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
    y = X @ rng.normal(size=X.shape[1]) + rng.logistic(size=X.shape[0]) > 0
    model = RobustClassifier(rho=1.92, alpha=ALPHA)
    model.set_params(rho=0).fit(X[:1000], y[:1000]).set_params(rho=1.92)  # compiles
    tracemalloc.start()
    model.fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    figure(
        f"Peak memory of a fit with its data / the data, {form} {X.shape[0]:,} x {X.shape[1]:,}",
        1 + peak / size,
        at_most=3,
        accuracy=f"gap {model.gap_:.0e}",
    )
