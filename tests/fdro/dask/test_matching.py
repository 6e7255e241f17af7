"""Rows and columns stay matched, or the input is refused."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression

from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_scorer, robust_weights

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = [pytest.mark.heavy, pytest.mark.usefixtures("small_subsample")]

FEATURES = ["a", "b"]
SCORER = robust_scorer("squared_error", radius=0.1)
SHUFFLES = {
    "set_index": lambda frame: frame.set_index("key"),
    "shuffle": lambda frame: frame.shuffle("key"),
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 3000))
    y, key = 3 * a - 2 * b + 0.1 * noise, rng.integers(0, 9, 3000)
    return pd.DataFrame({"a": a, "b": b, "y": y, "key": key, "count": key + 1.0})


@pytest.fixture(scope="module")
def fitted(table):
    return RobustRegressor(radius=0.1).fit(table[FEATURES], table.y)


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parquet")
    wide = table.assign(**{f"unused{column}": 0.0 for column in range(5)})
    dd.from_pandas(wide, npartitions=6).to_parquet(folder)
    return folder


def test_files_whose_columns_come_in_different_orders(table, fitted, tmp_path):
    table[["a", "b", "y"]][:1500].to_csv(tmp_path / "1.csv", index=False)
    table[["b", "a", "y"]][1500:].to_csv(tmp_path / "2.csv", index=False)
    frame = dd.read_csv(tmp_path / "*.csv")
    X, y = frame.drop(columns="y"), frame.y
    assert_allclose(RobustRegressor().fit(X, y).coef_, [3, -2], atol=0.01)
    assert_allclose(fitted.predict(X), fitted.predict(table[FEATURES]))
    assert_allclose(fitted.score(X, y), fitted.score(table[FEATURES], table.y))
    with pytest.warns(UserWarning, match="gathered"):
        assert_allclose(RobustRegressor(share=0.5).fit(X, y).coef_, [3, -2], atol=0.01)


def test_partitions_that_differ_from_the_declared_columns(table, fitted):
    def frame(second):
        parts = [dask.delayed(table[FEATURES][:1500]), dask.delayed(table[second][1500:])]
        return dd.from_delayed(parts, meta=table[FEATURES][:0], verify_meta=False)

    assert_allclose(fitted.predict(frame(["b", "a"])), fitted.predict(table[FEATURES]))
    with pytest.raises(ValueError, match="lacks the column 'a'"):
        fitted.predict(frame(["b", "y"]))


@pytest.mark.parametrize("shuffle", SHUFFLES)
@pytest.mark.parametrize("method", ["disk", "p2p", "tasks"])
def test_an_unpersisted_shuffle_is_refused(table, fitted, shuffle, method):
    with dask.config.set({"dataframe.shuffle.method": method}):
        frame = SHUFFLES[shuffle](dd.from_pandas(table, npartitions=3))
        X, y = frame[FEATURES], frame.y
        for use in [
            lambda: RobustRegressor().fit(X, y),
            lambda: RobustRegressor().fit(X.to_dask_array(), y.to_dask_array()),
            lambda: RobustRegressor(share=0.5).fit(X, y),
            lambda: fitted.predict(X),
            lambda: fitted.score(X, y),
            lambda: SCORER(fitted, X, y),
            lambda: robust_weights(y),
            lambda: robust_risk(y, sample_weight=frame["count"]),
        ]:
            with pytest.raises(ValueError, match=r"shuffle .* persist\(\)"):
                use()


@pytest.mark.parametrize("shuffle", SHUFFLES)
def test_a_persisted_shuffle_is_as_in_memory(table, fitted, shuffle):
    frame = SHUFFLES[shuffle](dd.from_pandas(table, npartitions=3))
    assert_allclose(robust_risk(frame.y), robust_risk(table.y), rtol=1e-7)  # in any order
    frame = frame.persist()
    X, y, here = frame[FEATURES], frame.y, frame.compute()
    assert_allclose(fitted.score(X, y), fitted.score(table[FEATURES], table.y))
    assert_allclose(SCORER(fitted, X, y), SCORER(fitted, table[FEATURES], table.y))
    model = RobustRegressor(radius=0.1).fit(X, y)
    expected = robust_weights((model.predict(here[FEATURES]) - here.y) ** 2, radius=0.1)
    assert_allclose(model.weights_.compute(), expected, rtol=1e-6)


def lookup(partitions):
    return dd.from_pandas(pd.DataFrame({"key": range(9), "z": 1.0}), npartitions=partitions)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.merge(lookup(2), on="key", broadcast=True),
        lambda frame: lookup(1).merge(frame, on="key"),
        lambda frame: frame.drop_duplicates("a"),
    ],
    ids=["broadcast", "small.merge(large)", "drop_duplicates"],
)
def test_an_order_that_depends_on_the_partitions_is_refused(table, fitted, files, change):
    frame = change(dd.read_parquet(files))
    with pytest.raises(ValueError, match=r"shuffle .* persist\(\)"):
        RobustRegressor().fit(frame[FEATURES], frame.y.values)
    with pytest.raises(ValueError, match=r"shuffle .* persist\(\)"):
        RobustRegressor().fit(frame[FEATURES].values, frame.y.values)
    frame = frame.persist()
    assert_allclose(
        fitted.score(frame[FEATURES], frame.y.values), fitted.score(table[FEATURES], table.y)
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.groupby("b").mean().reset_index(),
        lambda frame: frame.groupby("b").agg({"a": "max", "y": "max"}).reset_index(),
        lambda frame: frame.groupby("b").first().reset_index().repartition(npartitions=2),
        lambda frame: (
            frame.groupby("b")[["a"]]
            .mean()
            .reset_index()
            .merge(frame[["b", "y"]].repartition(npartitions=1), on="b", how="left")
        ),
        lambda frame: dd.concat([frame, frame[frame.a > 0]], interleave_partitions=True),
    ],
    ids=["mean", "agg", "first", "merged", "interleaved"],
)
def test_an_order_that_depends_on_the_columns_read_is_refused(fitted, files, change):
    frame = change(dd.read_parquet(files, calculate_divisions=True))
    for X in (frame[FEATURES], frame[FEATURES].values):
        with pytest.raises(ValueError, match=r"which columns are read.* persist\(\)"):
            RobustRegressor().fit(X, frame.y.values)
    frame = frame.persist()
    assert fitted.score(frame[FEATURES], frame.y.values) > 0.99


def test_a_groupby_that_is_merged_back_is_accepted(fitted, files):
    frame = dd.read_parquet(files)
    means = frame.groupby("key").b.mean().rename("mean").reset_index()
    frame = frame.merge(means, on="key")
    frame = frame.assign(b=frame.b - frame["mean"] / 100)
    assert fitted.score(frame[FEATURES], frame.y) > 0.99
    assert fitted.score(frame[FEATURES], frame.y.values) > 0.99


def test_an_array_from_a_merge_whose_files_are_read_as_one_partition(table, tmp_path):
    wide = table.assign(**{f"unused{column}": 0.0 for column in range(30)})
    dd.from_pandas(wide, npartitions=2).to_parquet(tmp_path)
    frame = lookup(1).merge(dd.read_parquet(tmp_path), on="key")
    X = (frame[FEATURES] + 0).abs().to_dask_array()
    with pytest.raises(ValueError, match=r"shuffle .* persist\(\)"):
        RobustRegressor().fit(X, frame.compute().y)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.repartition(partition_size="10kB"),
        lambda frame: frame[[*FEATURES, "y"]].map_partitions(lambda part: part.sort_values("a")),
        lambda frame: frame.merge(lookup(1), on="key"),
    ],
    ids=["partition_size", "map_partitions", "large.merge(small)"],
)
def test_partitions_that_dask_merges_when_it_reads_few_columns(fitted, files, change):
    frame = change(dd.read_parquet(files))
    here = frame.compute()
    expected = SCORER(fitted, here[FEATURES], here.y)
    for y in (frame.y, frame.y.values, here.y):
        assert_allclose(SCORER(fitted, frame[FEATURES], y), expected)
    model = RobustRegressor(radius=0.1).fit(frame[FEATURES].values, frame.y.values)
    assert_allclose(model.objective_, fitted.objective_, rtol=2e-6)
    model = RobustRegressor(radius=0.1).fit(frame[FEATURES], frame.y)
    assert_allclose(model.objective_, fitted.objective_, rtol=2e-6)


def test_columns_from_different_sources(table, fitted, files):
    X, weights = dd.read_parquet(files)[FEATURES], dd.read_parquet(files, columns=["count"])
    y = dd.from_pandas(table.y, npartitions=X.npartitions)
    expected = fitted.score(table[FEATURES], table.y, table["count"])
    assert_allclose(fitted.score(X, y, weights["count"]), expected)


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category"])
def test_labels_that_are_cut_elsewhere_keep_their_type(table, dtype):
    labels = (table.y > 0).astype(dtype)
    model = RobustClassifier().fit(table[FEATURES], labels)
    frame = dd.from_pandas(table, npartitions=5)
    kept = (table.index >= 1200) | (table.index < 600)  # which empties the second partition
    X = frame[FEATURES].map_partitions(lambda part: part[kept[part.index]])
    y = dd.from_pandas(labels[kept], npartitions=7)
    assert model.score(X, y) == model.score(table[FEATURES][kept], labels[kept])


def test_an_array_with_as_many_blocks_but_of_other_lengths(table, fitted):
    X = dd.from_pandas(table[FEATURES], npartitions=3)
    y = da.from_array(table.y.to_numpy(), ((100, 0, 2900),))
    assert_allclose(fitted.score(X, y), fitted.score(table[FEATURES], table.y))
    with pytest.raises(ValueError, match="y must have 3000 rows"):
        fitted.score(X, y[1:])


def test_one_weight_for_all_rows(table):
    frame = dd.from_pandas(table, npartitions=3)
    expected = robust_risk(table.y, rho=5, sample_weight=9.0)
    for weight in (np.array(9.0), frame["count"].max(), frame["count"].values.max()):
        assert_allclose(robust_risk(frame.y, rho=5, sample_weight=weight), expected, rtol=1e-7)


def test_dates_are_refused_as_in_memory(table, fitted):
    frame = dd.from_pandas(table.assign(b=pd.to_datetime(table.key, unit="D")), npartitions=3)
    for use in [lambda X: RobustRegressor().fit(X, frame.y), fitted.predict]:
        for X in (frame[FEATURES], frame[["b"]].to_dask_array()):
            with pytest.raises(ValueError, match="holds dates or durations"):
                use(X)


def test_a_target_whose_index_shows_another_order_is_refused(table):
    frame = dd.from_pandas(table, npartitions=3)
    with pytest.raises(ValueError, match=r"y has the rows of X in another order.* persist"):
        RobustRegressor().fit(frame[FEATURES], frame.y.map_partitions(lambda part: part[::-1]))


def test_blocks_that_are_cut_elsewhere_are_refused(table):
    frame = dd.from_pandas(table, npartitions=3)
    with pytest.raises(ValueError, match="from one DataFrame"):
        RobustRegressor().fit(frame[FEATURES], frame.y[frame.a > 0])


@pytest.mark.parametrize("change", [{"frac": 1}, {"frac": 0.9}], ids=["order", "rows"])
def test_rows_that_change_from_pass_to_pass(table, fitted, change):
    seeds = itertools.count()
    frame = dd.from_pandas(table, npartitions=3).map_partitions(
        lambda part: part.sample(**change, random_state=next(seeds)), meta=table[:0]
    )
    X, y = frame[FEATURES], frame.y
    with pytest.raises(ValueError, match=r"other rows than when it was first read.* persist"):
        RobustRegressor().fit(X, y)
    # These take one pass, and so are right whatever the rows are.
    assert fitted.score(X, y, frame["count"]) > 0.99
    assert SCORER(LinearRegression().fit(table[FEATURES], table.y), X, y, frame["count"]) > -0.02


@pytest.mark.parametrize("factors", [[2, 1], [-1, -1]], ids=["an entry", "two signs"])
def test_weights_refuse_rows_that_have_changed_since_the_fit(table, factors):
    X = table[FEATURES].to_numpy().copy()
    blocks = da.from_delayed(dask.delayed(lambda: X)(), X.shape, float)
    model = RobustRegressor().fit(blocks, table.y)
    X[5] *= factors
    with pytest.raises(ValueError, match="other rows"):
        model.weights_.compute()


def test_scores_with_weights_and_groups_wherever_they_are(table, fitted):
    frame = dd.from_pandas(table, npartitions=3)
    X, here = frame[FEATURES], table[FEATURES]
    scorer, pairs = robust_scorer("absolute_error"), [(key, 0) for key in table.key]
    expected = scorer(fitted, here, table.y, table["count"], table.key)
    assert_allclose(scorer(fitted, X, frame.y, frame["count"], frame.key), expected)
    assert_allclose(scorer(fitted, X, table.y, table["count"], pairs), expected)
    elsewhere = frame["count"].repartition(npartitions=2)
    assert_allclose(
        fitted.score(X, table.y, elsewhere), fitted.score(here, table.y, table["count"])
    )


def test_unused_columns_of_a_file_are_not_read(table):
    asked = set()

    def read(start, columns=None):
        asked.update(columns or table.columns)
        return table[start : start + 1000][columns or table.columns]

    frame = dd.from_map(read, [0, 1000, 2000], meta=table[:0])
    frame = frame[frame.a > -2]
    RobustRegressor().fit(frame[FEATURES], frame.y)
    assert asked == {"a", "b", "y"}


@pytest.mark.parametrize("filesystem", ["fsspec", "arrow"])
def test_a_filter_that_empties_some_parquet_files(table, tmp_path, filesystem):
    dd.from_pandas(table.sort_values("a", ignore_index=True), npartitions=6).to_parquet(tmp_path)
    frame = dd.read_parquet(tmp_path, filesystem=filesystem)
    frame = frame[frame.a > 0]
    here = frame.compute()
    expected = RobustRegressor().fit(here[FEATURES], here.y).objective_
    for y in (frame.y, here.y):
        assert_allclose(RobustRegressor().fit(frame[FEATURES], y).objective_, expected, rtol=2e-6)
