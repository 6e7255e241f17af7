"""With `axis`, each slice gets what it would get alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdro import robust_risk, robust_weights

RNG = np.random.default_rng(0)
LOSSES = np.round(RNG.lognormal(size=(3, 7, 4)), 1)
LOSSES[0, :, 0] = 2  # a constant slice
COUNTS = RNG.integers(0, 3, LOSSES.shape) + (np.arange(7) == 0)[:, None]
SIZES = [
    *({}, {"radius": 0}, {"radius": np.inf}, {"share": 0.3}, {"temperature": 0.5, "k": 1}),
    *({"radius": 0.4, "k": k} for k in (-1, 0, 1, 3)),
]
ROWS = {
    "plain": {},
    "shared weights": {"sample_weight": COUNTS[1, :, 1]},
    "own weights": {"sample_weight": COUNTS},
    "groups": {"sample_group": list("abcabca")},
}


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_each_slice_is_its_own_problem(size, rows):
    risks, weights = (f(LOSSES, axis=-2, **size, **rows) for f in (robust_risk, robust_weights))
    assert (risks.shape, weights.shape) == ((3, 4), LOSSES.shape)
    for i, j in np.ndindex(3, 4):
        own = {key: value[i, :, j] if value is COUNTS else value for key, value in rows.items()}
        assert risks[i, j] == pytest.approx(robust_risk(LOSSES[i, :, j], **size, **own), rel=1e-12)
        assert_allclose(weights[i, :, j], robust_weights(LOSSES[i, :, j], **size, **own), atol=1e-9)


@pytest.mark.parametrize("length", [1, 2, 33, 512, 513])
@pytest.mark.parametrize("order", [np.asarray, np.sort, np.round], ids=["random", "sorted", "ties"])
def test_a_share_of_any_length_is_the_mean_of_the_sorted_tail(order, length):
    losses, shares = order(np.random.default_rng(1).normal(size=(5, length))), [1e-9, 0.31, 0.5, 1]
    parts = np.clip(np.multiply.outer(shares, length)[:, None] - np.arange(length), 0, 1)
    expected = parts / parts.sum(axis=1, keepdims=True) @ np.sort(losses)[:, ::-1].T
    assert_allclose(robust_risk(losses, share=shares, axis=1), expected, atol=1e-14)


def test_shapes():
    assert robust_risk([1, 2, 3, 4], share=0.5, axis=0) == 3.5
    assert robust_weights(LOSSES, radius=[[0], [1]], axis=0).shape == (2, 1, 3, 7, 4)
    assert robust_risk(np.empty((0, 5)), axis=1).shape == (0,)


@pytest.mark.parametrize(
    ("losses", "settings", "message"),
    [
        (LOSSES, {}, "one-dimensional.*give axis"),
        (LOSSES, {"axis": 3}, "axis 3 is out of bounds"),
        (LOSSES, {"axis": (0, 1)}, "axis must be an integer"),
        (LOSSES, {"axis": 0, "sample_weight": COUNTS[0]}, r"shape \(3,\) or \(3, 7, 4\)"),
        ([[1, 2], [np.nan, 3]], {"axis": 0}, r"losses\[1, 0\] is nan"),
        ([["a", "b"]], {"axis": 0}, "losses must hold real numbers"),
        (np.ma.masked_equal([[1, 2]], 2), {"axis": 0}, "masked"),
        (np.empty((2, 0)), {"axis": 1}, "must not be empty"),
    ],
)
def test_bad_input_is_named(losses, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        robust_risk(losses, **settings)
