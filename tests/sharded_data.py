"""Rows for the tests and benchmarks of Dask input, and checks of a fit to them."""

import warnings

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import clone

from fast import divergence
from fdro import RobustClassifier, RobustRegressor, robust_risk

LOSSES = ["log_loss", "hinge", "squared_error", "absolute_error"]
ROWS = 30_000  # more than are fitted in memory


def estimator(loss, **settings):
    kind = RobustRegressor if loss.endswith("error") else RobustClassifier
    return kind(loss, **settings)


def targets(X, loss, rng):
    signal = X @ np.cos(np.arange(X.shape[1]))
    if loss.endswith("error"):
        return signal + 2 + rng.standard_t(5, X.shape[0])
    return (signal + 0.5 * rng.logistic(size=X.shape[0]) > 0.5).astype(float)


def rows(loss, size=ROWS, features=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size, features))
    return X, targets(X, loss, rng)


def generated(seed, size):
    """(estimator, X, y, counts): any loss and k, skewed features, signal-to-noise 1 to 1e6."""
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: rng.normal(size=size),
        lambda: rng.lognormal(sigma=rng.uniform(0.5, 2), size=size),
        lambda: rng.pareto(2.0, size),
        lambda: rng.integers(0, 4, size),
        lambda: rng.random(size) < 10 ** rng.uniform(-3.5, -0.5),
        lambda: 50 + rng.normal(size=size),
    ]
    X = np.column_stack([kinds[kind]() for kind in rng.integers(0, 6, rng.integers(1, 11))])
    signal = X @ rng.normal(size=X.shape[1]) + (first := rng.normal(size=size))
    X, signal = np.column_stack([first, X]), (signal - np.median(signal)) / signal.std()
    noise = [rng.normal(size=size), rng.standard_t(3, size), rng.lognormal(size=size) - 1]
    strength = 10 ** rng.uniform(0, 6)
    y = strength * signal + noise[rng.integers(3)]
    X = X * [1.0, strength, 10 ** rng.uniform(-2, 3, X.shape[1])][rng.integers(3)]
    loss = LOSSES[seed % 4]
    if not loss.endswith("error"):
        y = y > np.quantile(y, rng.uniform(0.5, 0.95))
    elif rng.random() < 0.3:
        y = y / strength
    radius = None if rng.random() < 0.2 else 10 ** rng.uniform(-3, 0.3)
    k = rng.choice([-1, 0, 0.5, 1, 2, 3, rng.uniform(-1, 3)])
    counts = rng.integers(1, 20, size) if rng.random() < 0.2 else None
    return estimator(loss, k=k, radius=radius), X, y, counts


def sharded(array, heights=8000):
    import dask.array as da

    return da.from_array(array, chunks=(heights, *array.shape[1:]))


def losses_of(model, X, y):
    if isinstance(model, RobustRegressor):
        errors = model.predict(X) - y
        return errors**2 if model.loss == "squared_error" else np.abs(errors)
    margins = np.where(y == model.classes_[1], 1, -1) * model.decision_function(X)
    return np.maximum(0, 1 - margins) if model.loss == "hinge" else np.logaddexp(0, -margins)


def assert_true_to_its_model(model, X, y, counts=None):
    """`objective_` and `weights_` are those of the coefficients, by all the rows at once."""
    losses, weights = losses_of(model, X, y), model.weights_.compute()
    size = {"rho": model.rho_, "temperature": model.temperature, "k": model.k}
    penalty = model.alpha / 2 * np.sum(model.coef_**2)
    true = robust_risk(losses, **size, sample_weight=counts) + penalty
    assert_allclose(model.objective_, true, rtol=1e-8)

    assert weights.min() >= 0
    assert_allclose(weights.sum(), 1, rtol=1e-10)
    spent = divergence(weights, k=model.k, sample_weight=counts)
    charge = (model.temperature or 0) * spent / (y.size if counts is None else counts.sum())
    assert model.temperature or spent <= model.rho_ * (1 + 1e-8) + 1e-20
    assert_allclose(weights @ losses - charge + penalty, true, rtol=1e-8)


def assert_certified(model, X, y, counts=None):
    """The fit is finished, and its lower bound is not above the objective of the fit in memory."""
    assert_true_to_its_model(model, X, y, counts)
    assert model.gap_ <= model.tol * model.objective_ + 1e-15
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # any model's objective is at least the optimum
        in_memory = clone(model).set_params(tol=1e-8).fit(X, y, counts)
    assert model.objective_ - model.gap_ <= in_memory.objective_ * (1 + 1e-10)


def counted(array):
    """The same Dask array, and a function that gives the number of passes made over it so far."""
    reads = []

    def read(block):
        reads.append(len(block))
        return block

    watched = array.map_blocks(read, meta=array._meta, name=f"counted-{id(reads)}")
    return watched, lambda: sum(reads) / len(array)
