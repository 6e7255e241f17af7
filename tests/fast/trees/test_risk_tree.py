import copy
import math
import pickle
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fast import RiskTree, worst_case
from tests.trees import check_tree, is_shallow

HUGE = sys.float_info.max


def exact_risk(losses, rho):
    """The best of the supports whose maximiser is feasible, each tried in rational arithmetic."""
    losses, n = sorted(map(Fraction, losses), reverse=True), len(losses)
    risks = []
    for m in range(1, n + 1):
        mean = sum(losses[:m]) / m
        variance = sum((loss - mean) ** 2 for loss in losses[:m]) / m
        reach_squared = (2 * Fraction(rho) * m - n * (n - m)) / n**2
        if reach_squared >= 0 and (mean - losses[m - 1]) ** 2 * reach_squared <= variance:
            square = reach_squared * variance
            risks.append(mean + Fraction((Decimal(square.numerator) / square.denominator).sqrt()))
    return float(max(risks))


@pytest.mark.parametrize(
    ("losses", "rho", "risk"),
    [
        ([1, 2, 3, 4], 0.5, 2.5 + math.sqrt(5) / 4),
        ([1, 2, 3, 4], 0, 2.5),
        ([1, 2, 3, 4], 2, 3 + 1 / math.sqrt(3)),
        ([1, 2, 3, 4], 6, 4),
        ([1, 2, 3, 4], HUGE, 4),
        ([0, 0, 1, 1], 3, 1),
        ([-7], 1, -7),
        ([0.1] * 7, 1e9, 0.1),
        ([-HUGE, HUGE], 0.25, HUGE / 2),
        ([-HUGE, -HUGE, HUGE], 1e9, HUGE),
    ],
)
def test_known_risks(losses, rho, risk):
    assert RiskTree(losses).risk(rho=rho) == pytest.approx(risk, rel=1e-15)


@pytest.mark.parametrize("scale", [1e-300, 1e-150, 1, 1e150, 1e300])
def test_every_support_at_every_scale(scale):
    losses = scale * np.array([-9, -4, -1, -1, 0, 2, 3, 3, 5, 5.5, 6])
    tree = RiskTree(losses)
    for rho in [1e-12, 0.5, 1.1, 2, 4, 8, 14, 20, 40, 54, 1e9]:
        assert tree.risk(rho=rho) / scale == pytest.approx(
            exact_risk(losses, rho) / scale, abs=1e-14
        )


RHOS = st.floats(-12, 9).map(lambda e: 10**e) | st.floats(0, 80)
SHAPES = st.lists(st.floats(-1, 1) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=12)


@st.composite
def losses_of_any_scale(draw):
    scale = 10 ** draw(st.floats(-150, 150))
    offset = draw(st.sampled_from([0, 0, -5, 1e6, 2.0**52]))
    return [scale * (offset + value) for value in draw(SHAPES)]


@pytest.mark.heavy
@given(losses_of_any_scale() | st.lists(st.floats(-HUGE, HUGE), min_size=1, max_size=8), RHOS)
def test_the_risk_is_right_to_a_few_ulps(losses, rho):
    grown = RiskTree()
    grown.update(enumerate(losses))
    risk, ulp = exact_risk(losses, rho), math.ulp(max(map(abs, losses)))
    for tree in (grown, RiskTree(losses)):
        assert abs(tree.risk(rho=rho) - risk) <= 8 * ulp


@pytest.mark.heavy
@pytest.mark.parametrize("scale", [1e-150, 1.0, 1e150])
def test_a_sliding_window_agrees_with_worst_case(scale):
    rng = np.random.default_rng(0)
    stream = scale * rng.exponential(size=3000).round(2)
    tree, supports = RiskTree(), set()
    for time, loss in enumerate(stream):
        tree[time] = loss
        tree.pop(time - 500, None)
        if time % 10 == 0:
            window, rho = stream[max(0, time - 499) : time + 1], 10 ** rng.uniform(-12, 9)
            weights = worst_case(window, rho=rho)
            supports.add(np.count_nonzero(weights))
            assert tree.risk(rho=rho) == pytest.approx(weights @ window, rel=1e-12, abs=0)
    assert len(supports) > 30
    assert len(check_tree(tree._tree)) == 500
    assert tree._tree.size <= 2 * 501 + 1


@pytest.mark.heavy
def test_one_loss_just_above_many_equal_ones():
    n, rho = 100_000, 1e6
    tree = RiskTree(np.ones(n))
    tree[0] = 1 + 2.0**-36
    risk = 1 + 2.0**-36 * (1 + math.sqrt(2 * rho * (n - 1) / n)) / n
    assert tree.risk(rho=rho) == pytest.approx(risk, rel=3e-16, abs=0)


@pytest.mark.heavy
def test_sorted_and_equal_losses_keep_the_tree_shallow():
    tree = RiskTree()
    tree.update((key, max(key, 2000)) for key in range(4000))
    assert len(check_tree(tree._tree)) == 4000
    assert is_shallow(tree._tree)


def test_a_spike_leaves_no_trace():
    losses = [1.0, 1.1, 0.9, 1.3, 0.7]
    tree = RiskTree(losses)
    tree[2] = tree["new"] = 1e16
    assert tree.risk(rho=0.5) > 4e15
    tree[2] = 0.9
    del tree["new"]
    assert tree.risk(rho=0.5) == pytest.approx(exact_risk(losses, 0.5), rel=1e-15)


def test_it_behaves_as_a_dict():
    tree, model = RiskTree({"a": 1, ("b", 2): 5e-324}), {"a": 1, ("b", 2): 5e-324}
    for step, key in enumerate("cdaecfgcdhdaij"):
        for mapping in (tree, model):
            if key in mapping and step % 3:
                del mapping[key]
            else:
                mapping[key] = step / 3
        assert list(tree.items()) == list(model.items())
        assert tree.risk(rho=1) == pytest.approx(exact_risk(list(model.values()), 1), rel=1e-15)
    assert tree == model
    assert repr(tree) == f"<RiskTree of size {len(model)}>"


def test_room_is_reused_and_otherwise_doubles():
    tree = RiskTree([1, 2, 3])
    del tree[0]
    tree["a"] = 4
    assert tree._tree.size == 4
    tree["b"] = 5
    assert tree._tree.size == 9


def test_a_cleared_tree_starts_afresh():
    tree = RiskTree([1, 2, 3])
    del tree[1]
    tree.clear()
    assert len(tree) == 0
    tree["a"] = 7
    assert tree.risk(rho=0) == 7


@pytest.mark.parametrize("empty", [(), [], {}, np.empty(0)])
def test_an_empty_tree_has_no_risk(empty):
    with pytest.raises(ValueError, match=r"^an empty RiskTree has no risk: add a loss first$"):
        RiskTree(empty).risk(rho=1)


@pytest.mark.parametrize(
    "losses",
    [
        np.float32([1, 2, 4]),
        np.array([1.0, 9, 2, 9, 4])[::2],
        np.broadcast_to([1.0, 2, 4], 3),
        pd.Series([1, 2, 4], index=[7, 7, 0]),
        RiskTree([1, 2, 4]),
    ],
)
def test_any_array_is_keyed_by_position(losses):
    tree = RiskTree(losses)
    assert dict(tree) == {0: 1, 1: 2, 2: 4}
    assert type(tree[0]) is type(tree.risk(rho=0)) is float
    tree[0] = 3
    assert tree.risk(rho=0) == pytest.approx(3)
    assert 3 not in list(losses)


@pytest.mark.parametrize(
    ("losses", "error", "message"),
    [
        ([1, math.nan], ValueError, r"losses\[1\] is nan"),
        ({"a": math.inf}, ValueError, "^the loss of key 'a' must be finite"),
        ([[1, 2]], ValueError, "^losses must be one-dimensional"),
        (np.array(3.0), ValueError, "^losses must be one-dimensional"),
        (np.empty((0, 2)), ValueError, "^losses must be one-dimensional"),
        (["a"], TypeError, "^losses must hold real numbers"),
        ("", TypeError, "^losses must hold real numbers"),
    ],
)
def test_bad_losses_are_refused(losses, error, message):
    with pytest.raises(error, match=message):
        RiskTree(losses)


@pytest.mark.parametrize(
    ("action", "error", "message"),
    [
        (lambda tree: tree["absent"], KeyError, "absent"),
        (lambda tree: tree.__delitem__(-1), KeyError, "-1"),
        (lambda tree: tree.__setitem__(0, math.nan), ValueError, "loss of key 0 must be finite"),
        (lambda tree: tree.__setitem__("new", -math.inf), ValueError, "key 'new' must be finite"),
        (lambda tree: tree.__setitem__(0, "1"), TypeError, "key 0 must be a real number"),
        (lambda tree: tree.__setitem__([], 1.0), TypeError, "unhashable"),
        (lambda tree: tree.risk(rho=-1), ValueError, "rho must be at least 0"),
        (lambda tree: tree.risk(rho=math.nan), ValueError, "rho must be finite"),
    ],
)
def test_an_error_changes_nothing(action, error, message):
    tree = RiskTree([1, 2, 4])
    before = pickle.dumps(tree)
    with pytest.raises(error, match=message):
        action(tree)
    assert pickle.dumps(tree) == before


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda tree: pickle.loads(pickle.dumps(tree))]
)
def test_a_copy_is_separate_and_goes_on_identically(duplicate):
    def go_on(tree):
        tree["a"], tree["b"], tree[0] = 0.3, 0.7, 9.1
        del tree[3]
        return list(tree.items()), tree.risk(rho=0.7)

    tree = RiskTree([0.1, 2.2, 4.3, 1.4])
    del tree[1]
    tree.label = "kept"
    twin, before = duplicate(tree), pickle.dumps(tree)
    future = go_on(twin)
    assert pickle.dumps(tree) == before
    assert go_on(tree) == future
    assert twin.label == "kept"
