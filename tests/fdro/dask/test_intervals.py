"""The intervals of Dask input agree with those in memory."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fdro import confidence_interval, risk_interval
from tests.sharded_data import counted

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.heavy

SIZE = 30_000
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"x": RNG.lognormal(size=SIZE), "count": RNG.integers(0, 5, SIZE)})
TABLE["error"] = TABLE.x > 9
LOSSES = TABLE.x.to_numpy()


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ("x", {"weights_are": "counts"}),
        ("x", {"weights_are": "counts", "calibrate": False, "k": 1}),
        ("x", {"weights_are": "counts", "bounds": (0, 1000)}),
        ("x", {"weights_are": "importance"}),
        ("error", {"weights_are": "counts"}),
    ],
    ids=str,
)
def test_a_series_with_weights(column, options):
    frame = dd.from_pandas(TABLE, npartitions=10)
    expected = confidence_interval(TABLE[column], sample_weight=TABLE["count"], **options)
    found = confidence_interval(frame[column], sample_weight=frame["count"], **options)
    assert_allclose(found, expected, rtol=1e-8)


def test_a_guarantee_takes_two_passes_and_skips_empty_blocks():
    watched, passes = counted(da.from_array(LOSSES, ((10, 0, SIZE - 10),)))
    expected = confidence_interval(LOSSES, bounds=(0, 1000))
    assert_allclose(confidence_interval(watched, bounds=(0, 1000)), expected, rtol=1e-12)
    assert passes() == 2


@pytest.mark.parametrize("size", [{"share": 0.1}, {"radius": 2.0}], ids=str)
def test_the_interval_of_a_risk(size):
    found = risk_interval(da.from_array(LOSSES, 16_000), **size)
    assert_allclose(found, risk_interval(LOSSES, **size), rtol=1e-5)


def test_every_block_is_looked_at():
    zeros = np.zeros(SIZE)
    last = np.append(zeros[1:], 0.5)
    assert confidence_interval(da.from_array(last, 16_000)) == pytest.approx(
        confidence_interval(last)
    )
    with pytest.raises(ValueError, match="counts must be whole"):
        confidence_interval(da.from_array(zeros), sample_weight=last + 1, weights_are="counts")
    with pytest.raises(ValueError, match="outside the bounds"):
        confidence_interval(da.from_array(last, 16_000), bounds=(0, 0.4))


@pytest.mark.parametrize(
    "interval",
    [
        confidence_interval,
        lambda values: confidence_interval(values, calibrate=False),
        lambda values: confidence_interval(values, bounds=(0, 1000)),
        lambda values: risk_interval(values, share=0.1),
    ],
)
def test_values_that_change_after_the_first_pass_are_refused(interval):
    reads = itertools.count()
    values = da.from_array(LOSSES).map_blocks(
        lambda block: block / 2 if next(reads) else block, meta=LOSSES[:0]
    )
    with pytest.raises(ValueError, match="other rows than when it was first read"):
        interval(values)


def test_refusals():
    with pytest.raises(ValueError, match="must not be empty"):
        confidence_interval(da.zeros(0))
    with pytest.raises(ValueError, match="give bounds"):
        confidence_interval(da.full(5, 2.5, chunks=2))
    for option in ({"bounds": (0, 1)}, {"sample_group": list("aabb")}):
        with pytest.raises(ValueError, match="on Dask input"):
            risk_interval(da.ones(4), share=0.5, **option)
