"""`robust_risk` of Dask input agrees with that in memory."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdro import robust_risk, robust_weights
from tests.sharded_data import counted

da = pytest.importorskip("dask.array")

pytestmark = pytest.mark.heavy

SIZE = 60_000
SAMPLES = {
    "normal": lambda rng: rng.normal(size=SIZE),
    "heavy tail": lambda rng: rng.pareto(1.0, SIZE),
    "ties": lambda rng: rng.integers(0, 3, SIZE),
    "offset": lambda rng: 1e9 + rng.exponential(size=SIZE),
    "sorted and tiny": lambda rng: 1e-200 * np.sort(rng.lognormal(size=SIZE)),
    "constant": lambda rng: np.full(SIZE, 7.0),
}


@pytest.mark.parametrize("family", SAMPLES)
@pytest.mark.parametrize(
    "size",
    [{}, {"k": 0, "radius": 0.1}, {"k": 5, "radius": [0, 1, np.inf]}, {"share": 0.1}],
    ids=str,
)
def test_the_risk_takes_a_few_passes(family, size):
    losses = SAMPLES[family](np.random.default_rng(0))
    watched, passes = counted(da.from_array(losses, 17_000))
    expected = robust_risk(losses, **size)
    allowed = 1e-9 * (losses.std() + np.abs(expected - losses.mean())) + 4 * np.spacing(expected)
    assert np.all(np.abs(robust_risk(watched, **size) - expected) <= np.abs(allowed))
    assert passes() <= 4


@pytest.mark.parametrize("k", [-1, 1, 3])
def test_a_temperature(k):
    losses = SAMPLES["heavy tail"](np.random.default_rng(0))
    size = {"temperature": [0.1, 1e4], "k": k}
    expected = robust_risk(losses, **size)
    assert_allclose(robust_risk(da.from_array(losses, 17_000), **size), expected, rtol=2e-9)


def test_a_short_array_takes_one_pass():
    watched, passes = counted(da.from_array(np.arange(1.0, 5.0), ((2, 0, 2),)))
    assert_allclose(robust_risk(watched, rho=0.4), 3)
    assert passes() == 1


def test_weights_and_groups_are_gathered_after_a_warning():
    losses = da.arange(4.0, chunks=2)
    with pytest.warns(UserWarning, match="gathered"):
        assert_allclose(robust_weights(losses, share=0.5), [0, 0, 0.5, 0.5])
    with pytest.warns(UserWarning, match="gathered"):
        assert robust_risk(losses, radius=np.inf, sample_group=list("aabb")) == 2.5


def test_bad_input():
    with pytest.raises(ValueError, match=r"block 1 .* losses\[0\] is nan"):
        robust_risk(da.from_array(np.array([1, 2, np.nan]), 2))
    with pytest.raises(ValueError, match="must not be empty"):
        robust_risk(da.zeros(0))
    with pytest.raises(ValueError, match="losses"):
        robust_risk(da.ones((4, 2)))
