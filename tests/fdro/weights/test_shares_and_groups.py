"""`share` and `sample_group` in the risk, the weights and the estimators."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import reference
from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_weights
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size
from tests.linear_problems import sample

LOSSES = [1, 2, 3, 4]


@st.composite
def cases(draw):
    """Losses with ties, and a set of each kind, with or without groups and absent rows."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n = draw(st.sampled_from([9, 1, 2, 30]))
    losses = np.round(rng.normal(size=n), draw(st.sampled_from([8, 0])))
    settings = draw(
        st.sampled_from([{"share": share} for share in (0.37, 0.5, 1.0, 1e-3)])
        | st.sampled_from([{"rho": 2.0, "k": k} for k in (2.0, 1.0, 0.0)] + [{"rho": np.inf}])
    )
    counts = np.append(rng.integers(0, 4, n - 1), 2) * 1.5
    return losses, settings | {
        "sample_weight": draw(st.sampled_from([None, counts])),
        "sample_group": draw(st.sampled_from([None, rng.integers(4, size=n)])),
    }


def with_radius(settings):
    """fdro takes an infinite radius, not an infinite rho."""
    return settings | {"rho": None, "radius": np.inf} if settings.get("rho") == np.inf else settings


@pytest.mark.heavy
@given(cases())
def test_the_risk_is_that_of_the_definition(case):
    losses, settings = case
    expected = reference.robust_weights(losses, **settings) @ losses
    weights = robust_weights(losses, **with_radius(settings))
    assert robust_risk(losses, **with_radius(settings)) == pytest.approx(expected, abs=1e-6)
    assert weights @ losses == pytest.approx(expected, abs=1e-6)
    assert weights.min() >= 0
    assert weights.sum() == pytest.approx(1, abs=1e-14)


@given(cases(), st.integers(0, 99))
def test_weights_that_were_made_feasible_never_beat_the_worst_case(case, seed):
    """Every proved gap rests on this."""
    losses, settings = case[0], with_radius(case[1])
    rows = checked_rows(losses.size, settings["sample_weight"], settings["sample_group"])
    weight_set = rows.weight_set(
        Size(*map(settings.get, ["rho", "radius", "share"]), settings.get("k", 2))
    )
    losses = rows.select(losses)
    risk, worst = weight_set.risk(losses)
    noise = np.random.default_rng(seed).random(rows.size)
    for outside in (3 * worst**2, np.exp(5 * losses), worst * (1 + noise)):
        inside = weight_set.feasible(outside)
        assert inside.sum() == pytest.approx(1, abs=1e-14)
        assert inside @ losses <= risk + 1e-12
    assert_allclose(weight_set.feasible(worst), worst, atol=1e-9)


@pytest.mark.parametrize("share", [1e-300, 0.001, 0.1234, 0.5, 1])
def test_a_share_is_the_mean_of_the_sorted_tail(share):
    rng = np.random.default_rng(0)
    losses, counts = np.round(rng.lognormal(size=5000), 2), rng.integers(0, 4, 5000)
    repeated = np.sort(losses.repeat(counts))[::-1]
    parts = np.clip(share * repeated.size - np.arange(repeated.size), 0, 1)
    expected = pytest.approx(np.average(repeated, weights=parts), rel=1e-13)
    assert robust_risk(rng.permutation(repeated), share=share) == expected
    assert robust_risk(losses, share=share, sample_weight=counts) == expected


def test_ties_divide_their_mass_by_count():
    assert_allclose(robust_weights([5, 3, 3, 3, 0], share=0.4), [1 / 2, 1 / 6, 1 / 6, 1 / 6, 0])
    weights = robust_weights([7, 7, 9, 1], radius=np.inf, sample_weight=[1, 3, 0, 1])
    assert_allclose(weights, [0.25, 0.75, 0, 0])
    groups = np.repeat(range(4), [1, 3, 7, 989])
    assert_allclose(robust_weights([0.1] * 1000, radius=np.inf, sample_group=groups), 1e-3)


@pytest.mark.parametrize(
    "groups",
    [
        ["a", "b", "a", "b"],
        [1, "1", 1, "1"],
        [("f", 0), ("f", 1), ("f", 0), ("f", 1)],
        [frozenset(), 2.5, frozenset(), 2.5],
        np.array([True, False, True, False]),
        np.array(["2020", "2021", "2020", "2021"], "datetime64[D]"),
        pd.Series(["x", "y", "x", "y"], index=[3, 2, 1, 0]),
        pd.Categorical(["x", "y", "x", "y"], categories=["unused", "y", "x"]),
        pd.MultiIndex.from_arrays([[0, 0, 0, 0], ["x", "y", "x", "y"]]),
    ],
)
def test_a_label_may_be_anything_hashable(groups):
    assert_array_equal(robust_weights(LOSSES, radius=np.inf, sample_group=groups), [0, 0.5, 0, 0.5])


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["a", "b", None, "a"], "missing label at position 2"),
        (np.array([0, 1, np.nan, 1]), "missing label at position 2"),
        (pd.Series([0, 1, pd.NA, 1], dtype="Int64"), "missing label at position 2"),
        (np.ma.masked_equal([0, 1, 9, 1], 9), "missing label at position 2"),
        ([("f", 0), ("f", 1), (np.nan, 0), ("f", 1)], "missing label at position 2"),
        ([0, 1, 0], "4 entries, not 3"),
        ("abab", "one label a row"),
        (pd.DataFrame(np.eye(4)), "one label a row"),
    ],
)
def test_bad_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=f"^sample_group .*{message}"):
        robust_risk(LOSSES, sample_group=groups)


@pytest.mark.parametrize("share", [0, -0.5, 1.01, np.nan, np.inf, [0.5, 2], [], [0.5, None]])
def test_a_bad_share_is_named(share):
    with pytest.raises(ValueError, match=r"^share must"):
        robust_risk(LOSSES, share=share)


def test_an_array_of_sizes_gives_a_curve():
    radii = [0, 0.125, np.inf]
    assert_allclose(robust_risk(LOSSES, radius=radii), [2.5, 3.059017, 4], atol=1e-6)
    assert_allclose(robust_weights(LOSSES, radius=radii) @ LOSSES, [2.5, 3.059017, 4], atol=1e-6)
    assert robust_risk(LOSSES, share=[[1], [0.5]]).tolist() == [[2.5], [3.5]]
    assert robust_risk(LOSSES, rho=np.array([0.5])).shape == (1,)
    with pytest.raises(ValueError, match="not both"):
        robust_risk(LOSSES, radius=radii, share=0.5)


def test_the_worst_group_is_served_at_the_cost_of_the_others():
    X, y = sample("squared_error", rows=200)
    groups = np.where(np.arange(200) < 20, "small", "large")
    y[:20] += 4 * X[:20, 0]
    plain, fair = (RobustRegressor(radius=r).fit(X, y, None, groups) for r in (0, np.inf))
    before, after = (
        pd.Series((model.predict(X) - y) ** 2).groupby(groups).mean() for model in (plain, fair)
    )
    assert after["small"] == pytest.approx(after["large"], rel=1e-4)
    assert before["large"] < after["small"] < before["small"] / 2
    assert np.unique(fair.weights_).size == 2
    assert fair.rho_ == np.inf


@pytest.mark.parametrize("size", [{"share": 0.6}, {"radius": np.inf}, {"rho": 3, "k": 1}], ids=str)
def test_sample_weights_are_counts_within_groups_too(size):
    X, y = sample("log_loss", rows=60)
    groups = np.arange(60) % 4
    counts = np.arange(60) % 3 * (groups != 1)  # one group is absent
    model = RobustClassifier(tol=1e-10, **size)
    weighted = model.fit(X, y, counts, groups).objective_
    assert not model.weights_[counts == 0].any()
    model.fit(X.repeat(counts, axis=0), y.repeat(counts), sample_group=groups.repeat(counts))
    assert weighted == pytest.approx(model.objective_, rel=1e-9)


def test_too_small_a_share_gives_the_constant_model_and_says_why():
    with pytest.warns(UserWarning, match="constant.*a larger share"):
        RobustClassifier(share=0.02).fit(*sample("log_loss", rows=100))
