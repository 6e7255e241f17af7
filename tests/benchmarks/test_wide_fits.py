"""Fits with many features or many classes, where Newton's linear systems are most of the work."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, load_svmlight_file
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import LinearSVC

from fdro import RobustClassifier, RobustRegressor
from tests.benchmarks.conftest import Data
from tests.linear_problems import plain_logistic

ALPHAS = [1e-3, 1e-4]


@pytest.fixture(scope="module")
def texts(request):
    """RCV1's sample, or 1,000 generated rows like it: 77 of 47,117 words each, of length 1."""
    if path := request.config.getoption("--rcv1"):
        X, y = load_svmlight_file(path)
        return Data(sparse.csr_matrix((X.data, X.indices, X.indptr)), y, "RCV1's sample")
    rng = np.random.default_rng(0)
    chances = 1 / (30 + np.arange(47_117.0)) ** 1.4
    words = rng.choice(chances.size, 77_000, p=chances / chances.sum())
    parts = (-np.log(chances[words]), words.astype(np.int32), 77 * np.arange(1001, dtype=np.int32))
    X = sparse.csr_matrix(parts, (1000, chances.size))
    X.sum_duplicates()
    X = normalize(X)
    return Data(X, np.sign(X @ rng.normal(size=chances.size)), "generated texts")


def clusters(classes, rows, features):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    return rng.normal(size=(classes, features))[y] + rng.normal(size=(rows, features)), y


def relative_gap(model):
    assert model.gap_ <= 1e-6 * model.objective_
    return f"relative gap {model.gap_ / model.objective_:.0e}"


@pytest.mark.parametrize("alpha", ALPHAS)
def test_hinge_on_texts_beside_liblinear(alpha, texts, time_ratio, figure):
    X, y, name = texts
    robust = RobustClassifier("hinge", alpha=alpha, fit_intercept=False)
    plain = LinearSVC(loss="hinge", C=1 / (y.size * alpha), fit_intercept=False, random_state=0)
    ratio = time_ratio(lambda: robust.fit(X, y), lambda: plain.fit(X, y))
    label = f"A hinge fit / LIBLINEAR's plain fit, alpha {alpha:g}, {name}"
    figure(label, ratio, at_most=15, accuracy=relative_gap(robust))


def plain_to(accuracy, solver, X, y, alpha):
    """scikit-learn's model at the loosest tolerance that reaches this relative accuracy."""
    optimum = RobustClassifier(rho=0, alpha=alpha, tol=1e-10).fit(X, y).objective_
    for tol in np.logspace(-4, -9, 11):
        model = plain_logistic(y.size * alpha, solver=solver, tol=tol, max_iter=5000).fit(X, y)
        losses = -np.log(model.predict_proba(X)[np.arange(y.size), y])
        if losses.mean() + alpha / 2 * np.sum(model.coef_**2) <= optimum * (1 + accuracy):
            return model
    raise AssertionError(f"{solver} did not reach the optimum")


@pytest.mark.parametrize("solver", ["newton-cg", "lbfgs"])
@pytest.mark.parametrize("alpha", ALPHAS)
def test_ten_classes_beside_scikit_learn(alpha, solver, time_ratio, figure):
    """Its third solver for this problem, newton-cholesky, is several times slower than these."""
    X, y = load_digits(return_X_y=True)
    X = StandardScaler().fit_transform(X)
    robust, plain = RobustClassifier(alpha=alpha), plain_to(1e-6, solver, X, y, alpha)
    ratio = time_ratio(lambda: robust.fit(X, y), lambda: plain.fit(X, y))
    label = f"Ten classes / plain `LogisticRegression` by {solver}, alpha {alpha:g}, digits"
    figure(label, ratio, at_most=1.5, accuracy=relative_gap(robust))


@pytest.mark.parametrize(
    ("classes", "beside", "rows", "features", "target"),
    [(120, 12, 5000, 7, 20), (340, 342, 3000, 2, 1.5)],
)
def test_many_classes(classes, beside, rows, features, target, time_ratio, figure):
    data, other = clusters(classes, rows, features), clusters(beside, rows, features)
    model = RobustClassifier()
    ratio = time_ratio(lambda: model.fit(*data), lambda: RobustClassifier().fit(*other), rounds=3)
    label = f"A fit with {classes} classes / with {beside}, {rows:,} x {features}"
    figure(label, ratio, at_most=target, accuracy=relative_gap(model))


def test_a_few_more_correlated_features(time_ratio, figure):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 1100)) + rng.normal(size=(1500, 20)) @ rng.normal(size=(20, 1100))
    y = X[:, :1000] @ rng.normal(size=1000) / 30 + rng.normal(size=1500)
    wide, narrow = RobustRegressor("absolute_error"), RobustRegressor("absolute_error")
    ratio = time_ratio(
        lambda: wide.fit(X, y), lambda: narrow.fit(X[:, :1000], y), rounds=1, warm_up=False
    )
    label = "Absolute error on 1,500 correlated rows, 1,100 features / 1,000"
    figure(label, ratio, at_most=1.5, accuracy=relative_gap(wide))
