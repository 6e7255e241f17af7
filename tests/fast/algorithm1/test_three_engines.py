"""The `bst`, `lazy` and `dense` engines under the same updates, at k = 2 on the relaxed set."""

import copy
import math
import pickle

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from fast import Adversary, divergence
from tests.trees import check_tree

ENGINES = ["dense", "bst", "lazy"]
INDICES = st.integers(0, 2**10)


def powers_of_ten(low, high):
    return st.floats(low, high).map(lambda exponent: 10**exponent)


class ThreeEngines(RuleBasedStateMachine):
    def __init__(self, regimes):
        super().__init__()
        self.regimes = regimes

    @initialize(
        n=st.integers(1, 24),
        rho=powers_of_ten(-2, 2) | powers_of_ten(-12, 9) | st.just(0.0),
        delta=st.sampled_from([0.5, 0.01, 0.9, 1.0]) | powers_of_ten(-12, 0),
    )
    def start(self, n, rho, delta):
        self.n, self.rho, self.delta = n, rho, delta
        self.all = [Adversary(n, rho=rho, delta=delta, engine=name, seed=0) for name in ENGINES]

    def update(self, i, rise):
        for adversary in self.all:
            adversary.update(i % self.n, rise / self.n)

    @rule(i=INDICES, rise=st.floats(-3, 3) | st.sampled_from([0.0, 0.25, -0.25]))
    def small_step(self, i, rise):
        self.update(i, rise)

    @rule(
        i=INDICES, sign=st.sampled_from([1, -1]), size=powers_of_ten(-20, 9) | powers_of_ten(9, 300)
    )
    def step_of_any_size(self, i, sign, size):
        self.update(i, sign * size)

    @rule(rise=st.floats(-3, 3))
    def sweep(self, rise):
        for i in range(self.n):
            self.update(i, rise)

    @rule(drawn_by=st.integers(0, 2), rise=st.floats(-3, 3))
    def bandit_step(self, drawn_by, rise):
        i = self.all[drawn_by].sample()
        assert 0 <= i < self.n
        self.update(i, rise)

    @rule(pickled=st.booleans())
    def go_on_with_copies(self, pickled):
        copies = pickle.loads(pickle.dumps(self.all)) if pickled else copy.deepcopy(self.all)
        for original, twin in zip(self.all, copies, strict=True):
            assert twin.sample() == original.sample()
            original.update(0, 1.0)  # must not reach the copy
        self.all = copies

    @rule(bad=st.sampled_from([(0, math.nan), (0, math.inf), (-1, 1.0), (24, 1.0)]))
    def bad_update(self, bad):
        for adversary in self.all:
            before = pickle.dumps(adversary)
            with pytest.raises(IndexError if bad[0] else ValueError):
                adversary.update(*bad)
            assert pickle.dumps(adversary) == before

    @invariant()
    def weights_agree_and_are_feasible(self):
        dense = self.n * self.all[0].weights()
        for adversary in self.all[1:]:
            p = adversary.weights()
            assert (np.abs(self.n * p - dense) <= 1e-9 * np.maximum(1, dense)).all()
            assert p.min() >= self.delta / self.n
            assert divergence(p) <= self.rho * (1 + 1e-9) + 1e-13 * self.n
            assert adversary.total() == pytest.approx(p.sum(), rel=1e-12, abs=1e-14)
            assert adversary.weight(self.n - 1) == pytest.approx(p[-1], rel=1e-15)
        if np.ptp(dense) > 1e-3:
            binds = ((dense - 1) ** 2).sum() / 2 > self.rho * (1 - 1e-9)
            self.regimes.add((binds, dense.min() < self.delta + 1e-12))

    @invariant()
    def tree_is_ordered_balanced_and_summarised(self):
        assert sorted(check_tree(self.all[1]._engine.tree)) == list(range(self.n))


@pytest.mark.heavy
def test_the_engines_stay_together():
    regimes = set()
    run_state_machine_as_test(
        lambda: ThreeEngines(regimes), settings=settings(stateful_step_count=40)
    )
    assert len(regimes) == 4  # the ball slack or binding, with or without a weight on the floor


@pytest.mark.heavy
@pytest.mark.parametrize(("n", "rho", "delta"), [(2, 0.2, 0.6), (7, 1.0, 0.5), (12, 3.0, 0.2)])
def test_short_runs_agree_with_the_reference(n, rho, delta):
    import reference

    adversaries = [Adversary(n, rho=rho, delta=delta, engine=name) for name in ENGINES]
    rng, p = np.random.default_rng(n), np.full(n, 1 / n)
    for rise in [0.3, -2.0, 3.0, -0.4, -5.0, 0.7, 1.5, -1.0]:
        i = rng.integers(n)
        p = reference.mirror_step(p, rise / n * (np.arange(n) == i), rho=rho, delta=delta)
        for adversary in adversaries:
            adversary.update(i, rise / n)
            np.testing.assert_allclose(n * adversary.weights(), n * p, rtol=0, atol=1e-4)
    assert np.abs(n * p - 1).max() > 0.3
