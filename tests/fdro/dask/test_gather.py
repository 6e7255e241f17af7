"""What the workers do not serve is gathered if it fits, and otherwise refused at once."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_weights
from tests.sharded_data import counted, rows, sharded

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_small_data_are_fitted_in_memory(form):
    X, y = rows("hinge", 500)
    model = RobustClassifier("hinge").fit(sharded(X, 100).map_blocks(form), sharded(y, 100))
    assert_array_equal(model.weights_, RobustClassifier("hinge").fit(form(X), y).weights_)


@pytest.mark.parametrize(
    ("settings", "classes", "grouped", "reason"),
    [
        ({}, 3, False, "more than two classes"),
        ({"share": 0.9}, 2, False, "share"),
        ({"radius": 0.1}, 2, True, "sample_group"),
        ({"solver": "reference"}, 2, False, "solver='reference'"),
    ],
)
def test_what_is_not_served_is_gathered_after_a_warning(
    small_subsample, settings, classes, grouped, reason
):
    X, _ = rows("log_loss", 700)
    y = (X[:, :classes] + np.random.default_rng(1).gumbel(size=(len(X), classes))).argmax(axis=1)
    groups = list(zip(X[:, 2] > 0, X[:, 3] > 0, strict=True)) if grouped else None
    counts = np.arange(700) % 10
    with pytest.warns(UserWarning, match=f"gathered .* because .*{reason}"):
        model = RobustClassifier(**settings).fit(sharded(X, 300), sharded(y, 300), counts, groups)
    expected = RobustClassifier(**settings).fit(X, y, counts, groups)
    assert_allclose(model.coef_, expected.coef_)
    assert_allclose(model.weights_, expected.weights_)


def test_only_the_rows_that_have_a_weight_are_gathered():
    X, y = rows("squared_error", 200_000, features=20)
    counts = (np.arange(y.size) % 20 == 0).astype(float)
    sizes = []

    def scheduler(graph, keys, **options):
        result = dask.get(graph, keys, **options)
        sizes.append(len(pickle.dumps(result)))
        return result

    with dask.config.set(scheduler=scheduler):
        model = RobustRegressor().fit(sharded(X, 50_000), y, counts)
    assert sum(sizes) < X.nbytes / 5
    assert_array_equal(model.weights_, RobustRegressor().fit(X, y, counts).weights_)


def test_what_cannot_fit_is_refused_before_any_block_is_read():
    X, passes = counted(da.zeros((10**11, 100), chunks=(10**9, 100)))
    both_sizes = r"because .* needs about [\d,.]+ GiB of memory, and the limit here is [\d,.]+ GiB"
    with pytest.raises(ValueError, match=both_sizes):
        RobustRegressor(share=0.5).fit(X, X[:, 0])
    with pytest.raises(ValueError, match=both_sizes):
        robust_weights(X[:, 0])
    assert passes() == 0


def test_rows_of_unknown_number_are_counted_and_then_refused(monkeypatch):
    X, y = (sharded(each) for each in rows("squared_error"))
    monkeypatch.setattr("fdro._core.memory.memory_limit", lambda: 1e6)
    with pytest.raises(ValueError, match="the limit here"):
        RobustRegressor(share=0.5).fit(X[y > 0], y[y > 0])
    with pytest.raises(ValueError, match="the limit here"):
        robust_weights(y[y > 0])


def test_losses_with_an_axis():
    losses, counts = np.arange(12.0).reshape(4, 3) ** 2, np.array([1.0, 2, 3])
    with pytest.warns(UserWarning, match="gathered"):
        risks = robust_risk(sharded(losses, 2), axis=1, sample_weight=sharded(counts, 2))
    assert_allclose(risks, robust_risk(losses, axis=1, sample_weight=counts))


def test_the_time_of_a_gathered_fit_includes_reading(monkeypatch):
    X, y = rows("squared_error", 100)
    watched, passes = counted(sharded(X, 50))
    monkeypatch.setattr("fdro._estimators.on_dask.perf_counter", passes)
    assert RobustRegressor().fit(watched, y).solve_time_ == passes() > 0
