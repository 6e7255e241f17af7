"""A fit of Dask input agrees with the fit in memory, and keeps the same promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from fdro import RobustClassifier, RobustRegressor
from tests.sharded_data import (
    LOSSES,
    ROWS,
    assert_certified,
    assert_true_to_its_model,
    counted,
    estimator,
    rows,
    sharded,
)

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("k", "radius"), [(2, None), (1, 0.1), (4, 0.3), (-3, 0.1)])
def test_the_gap_is_true_and_takes_few_passes(loss, k, radius):
    X, y = rows(loss)
    watched, passes = counted(sharded(X))
    model = estimator(loss, k=k, radius=radius).fit(watched, sharded(y))
    assert model.n_iter_ + 3 <= passes() <= 12
    assert_certified(model, X, y)


@pytest.mark.parametrize(
    "settings",
    [
        {"max_norm": 0.5},
        {"alpha": 0, "max_norm": 50},
        {"fit_intercept": False},
        {"rho": 0},
        {"temperature": 0.5, "k": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize("loss", ["log_loss", "absolute_error"])
def test_settings(loss, settings):
    X, y = rows(loss)
    assert_certified(estimator(loss, **settings).fit(sharded(X), sharded(y)), X, y)


def test_sample_weights_are_counts():
    X, y = rows("hinge", 45_000)
    counts = np.random.default_rng(1).integers(0, 4, y.size)
    model = RobustClassifier("hinge", rho=500).fit(sharded(X), y, sharded(counts, 7000))
    assert_certified(model, X, y, counts)
    assert not model.weights_.compute()[counts == 0].any()


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_blocks_may_be_sorted_uneven_and_empty(loss):
    X, y = rows(loss)
    order = np.argsort(y)
    X, y, heights = X[order], y[order], (0, 3, 25_000, 0, 1, 4996, 0)
    model = estimator(loss, radius=0.1).fit(da.from_array(X, (heights, 3)), sharded(y, heights))
    assert_certified(model, X, y)


def test_sparse_blocks():
    X, y = rows("log_loss")
    X[np.abs(X) < 1] = 0
    blocks = sharded(X).map_blocks(sparse.csr_matrix)
    assert_certified(RobustClassifier(radius=0.05).fit(blocks, y), X, y)


def test_large_offsets():
    X, y = rows("squared_error")
    plain = RobustRegressor(radius=0.1).fit(X, y)
    moved = RobustRegressor(radius=0.1).fit(sharded(X + 1e6), sharded(y + 1e7))
    assert_allclose(moved.objective_, plain.objective_, rtol=2e-6)
    assert_allclose(moved.predict(X + 1e6) - 1e7, plain.predict(X), atol=1e-2)


def test_a_rare_class_and_a_wild_row_that_the_subsample_misses():
    X, y = rows("squared_error", 100_000)
    y[77_777] = 1e4
    assert_certified(RobustRegressor(k=1, radius=0.01).fit(sharded(X, 30_000), y), X, y)
    rare = np.arange(y.size) == 12_345
    assert_certified(RobustClassifier().fit(sharded(X, 30_000), rare), X, rare)


def test_parquet_files_of_unknown_length(tmp_path):
    X, y = rows("log_loss", 45_000)
    table = pd.DataFrame(X, columns=list("abcd")).assign(label=np.where(y, "yes", "no"))
    dd.from_pandas(table, npartitions=5).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path)
    frame, table = frame[frame.a > -1], table[table.a > -1]
    features, in_memory = frame[list("abcd")], table[list("abcd")]

    model = RobustClassifier(radius=0.05).fit(features, frame.label)
    assert_array_equal(model.feature_names_in_, list("abcd"))
    assert_certified(model, in_memory, table.label.to_numpy())
    predictions = model.predict(features)
    assert isinstance(predictions, np.ndarray)
    assert_array_equal(predictions, model.predict(in_memory))
    assert_allclose(model.predict_proba(features), model.predict_proba(in_memory))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("bacd")])


def test_a_pickle_holds_no_rows():
    X, y = rows("squared_error", features=2)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(y=y, address="12 Secret Street")
    frame = dd.from_pandas(table, npartitions=3)
    model = RobustRegressor().fit(frame[["a", "b"]], frame.y)
    pickled = pickle.dumps(model)
    assert len(pickled) < 2000
    assert b"Secret" not in pickled
    assert_array_equal(
        pickle.loads(pickled).predict(table[["a", "b"]]), model.predict(table[["a", "b"]])
    )
    model.weights_ = model.weights_.compute()
    assert_array_equal(pickle.loads(pickle.dumps(model)).weights_, model.weights_)


def test_a_number_of_columns_that_dask_does_not_know():
    X, y = rows("squared_error", 500)
    X[:, 1] = 7
    varying = sharded(X, 200)[:, sharded(X, 200).std(axis=0) > 0]
    model = RobustRegressor().fit(varying, y)
    assert_allclose(model.predict(varying), RobustRegressor().fit(X, y).predict(X), atol=1e-4)


def test_blocks_of_the_package_sparse():
    coo = pytest.importorskip("sparse").COO
    X, y = rows("log_loss")
    X[np.abs(X) < 1] = 0
    blocks = sharded(X).map_blocks(coo)
    model = RobustClassifier().fit(blocks, y)
    assert_certified(model, X, y)
    assert model.score(blocks, y) == model.score(X, y)


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_without_a_penalty_nothing_is_proved_but_the_fit_converges(loss):
    X, y = rows(loss)
    model = estimator(loss, alpha=0).fit(sharded(X), y)
    assert model.gap_ == np.inf
    assert_true_to_its_model(model, X, y)
    assert_allclose(model.objective_, estimator(loss, alpha=0).fit(X, y).objective_, rtol=1e-6)


def test_separable_classes_without_a_penalty_get_a_warning():
    X, _ = rows("log_loss")
    with pytest.warns(ConvergenceWarning, match="separable"):
        RobustClassifier(alpha=0).fit(sharded(X + np.sign(X)), X[:, 0] > 0)


def test_a_fit_that_is_cut_short_warns_and_its_gap_is_still_true():
    X, y = rows("hinge")
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model = RobustClassifier("hinge", radius=0.1, max_iter=1).fit(sharded(X), y)
    optimum = RobustClassifier("hinge", radius=0.1).fit(X, y).objective_
    assert model.objective_ - model.gap_ <= optimum <= model.objective_
    assert_true_to_its_model(model, X, y)


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (0, r"block 2 .* X\[5, 0\] is nan"),
        (1, r"block 2 .* y\[5\] is nan"),
        (2, r"block 2 .* sample_weight\[5\] is nan"),
    ],
)
def test_a_nan_is_located_and_leaves_the_last_fit_whole(spoilt, message):
    data = [*rows("squared_error"), np.ones(ROWS)]
    model = RobustRegressor().fit(data[0][:50], data[1][:50])
    before = model.coef_.copy()
    data[spoilt][16_005] = np.nan
    with pytest.raises(ValueError, match=message):
        model.fit(*map(sharded, data))
    assert_array_equal(model.coef_, before)


def test_other_bad_input():
    X, y = rows("log_loss")
    fit = RobustClassifier().fit
    with pytest.raises(ValueError, match="y must have 30000 rows"):
        fit(sharded(X), sharded(y[:-1]))
    with pytest.raises(ValueError, match="class"):
        fit(sharded(X), np.ones(ROWS))
    with pytest.raises(ValueError, match="continuous"):
        fit(sharded(X), X[:, 0])
    with pytest.raises(ValueError, match="two dimensions"):
        fit(sharded(X[:, 0]), y)
    with pytest.raises(ValueError, match="sample_weight must not be negative"):
        fit(sharded(X), y, -np.ones(ROWS))
