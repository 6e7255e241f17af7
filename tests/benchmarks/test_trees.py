"""The balanced tree: drift, the cost and size of the `bst` engine, and `RiskTree`."""

import tracemalloc

import numba
import numpy as np
import pytest

from fast import Adversary, RiskTree, divergence, worst_case
from fast._trees import bst as _bst
from fast._trees.lazy.chi_square import try_step

MILLION = 10**6


# Ten million calls from Python would take minutes, so these loop over the engines' own kernels.
@numba.njit
def bst_steps(tree, scale, rho, delta, indices, rises):
    for done in range(indices.size):
        _bst.step(tree, scale, indices[done], rises[done], rho, delta)


@numba.njit
def lazy_steps(states, cells, tree, indices, rises):
    for done in range(indices.size):
        if not try_step(states, cells, tree, indices[done], rises[done]):
            return done
    return indices.size


def play_bst(adversary, indices, gains):
    engine = adversary._engine
    bst_steps(engine.tree, engine.scale, engine.rho, engine.delta, indices, engine.n * gains)


def play_lazy(adversary, n, indices, gains):
    done, rises = 0, n * gains
    while done < indices.size:
        adversary.update(indices[done], gains[done])  # rebuilds, if the kernel has asked for it
        done += 1
        done += lazy_steps(*adversary._engine.parts, indices[done:], rises[done:])


def distance(first, second):
    """The largest difference in q = n p, relative to max(1, q)."""
    p = first.weights()
    return np.max(np.abs(p - second.weights()) / np.maximum(1 / p.size, p))


def test_drift_after_ten_million_updates(figure):
    n, rho, delta = 10**5, 1e4, 0.3
    bst, lazy = (Adversary(n, rho=rho, delta=delta, engine=name) for name in ("bst", "lazy"))
    rng = np.random.default_rng(0)
    for _ in range(100):
        indices, gains = rng.integers(n, size=n), rng.normal(0, 0.5 / n, n)
        play_bst(bst, indices, gains)
        play_lazy(lazy, n, indices, gains)
    excess = [divergence(adversary.weights()) / rho - 1 for adversary in (bst, lazy)]
    figure(
        "`bst` against `lazy` after 1e7 updates at n = 1e5, largest difference in q",
        distance(bst, lazy),
        at_most=1e-9,
        accuracy=f"D / rho - 1 = {excess[0]:.0e} and {excess[1]:.0e}",
    )
    assert distance(bst, lazy) <= 1e-9
    assert -1e-3 < min(excess) <= max(excess) <= 1e-9
    assert min(bst.weights().min(), lazy.weights().min()) >= delta / n


def test_bst_step_beside_a_dense_one(time_ratio, figure):
    n, steps, rng = MILLION, 20_000, np.random.default_rng(0)
    bst, dense = (Adversary(n, rho=1.92, delta=0.1, engine=e, seed=0) for e in ("bst", "dense"))
    for i, gain in zip(rng.integers(n, size=20), rng.normal(0, 1 / n, 20), strict=True):
        bst.update(i, gain)
        dense.update(i, gain)
    error = distance(bst, dense)
    play_bst(bst, rng.permutation(n), rng.normal(0, 0.002 / n, n))  # leave the tied start

    def run(adversary, count):
        for gain in rng.normal(0, 0.002 / n, count).tolist():
            adversary.update(adversary.sample(), gain)

    ratio = time_ratio(lambda: run(bst, steps), lambda: run(dense, 5))
    figure(
        "`bst` step (sample and update) at n = 1e6, times faster than `dense`",
        steps / 5 / ratio,
        at_least=200,
        accuracy=f"{error:.0e} in q",
    )
    assert error <= 1e-9


def test_bst_memory(figure):
    Adversary(2, rho=1.92, delta=0.1, engine="bst").update(0, 1.0)  # the compiler's is not counted
    tracemalloc.start()
    bst = Adversary(MILLION, rho=1.92, delta=0.1, engine="bst")
    bst.update(0, 1e150)  # large enough to fold the scale into the keys
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    figure("`bst` at n = 1e6, bytes a weight", held / MILLION, at_most=100)
    figure("the same at its peak, while it is built", peak / MILLION, at_most=100)
    assert peak <= 100 * MILLION


@pytest.mark.parametrize("rho", [1.92, 0.1 * MILLION])
def test_risk_tree_beside_worst_case(time_ratio, figure, rho):
    steps, rng = 5_000, np.random.default_rng(0)
    losses = rng.exponential(size=MILLION)
    tree = RiskTree(losses)

    def replace_and_ask():
        keys, new = rng.integers(MILLION, size=steps), rng.exponential(size=steps)
        for key, loss in zip(keys.tolist(), new.tolist(), strict=True):
            tree[key] = loss
            tree.risk(rho=rho)
        losses[keys] = new

    def recompute():
        return [worst_case(losses, rho=rho) @ losses for _ in range(10)][-1]  # in a warm cache

    ratio = time_ratio(replace_and_ask, recompute, rounds=25)
    error = abs(tree.risk(rho=rho) / recompute() - 1)
    figure(
        f"`RiskTree` replaces a loss and answers, n = 1e6, rho = {rho:g}, "
        "times faster than `worst_case`",
        steps / 10 / ratio,
        at_least=100,
        accuracy=f"{error:.0e} relative",
    )
    assert error <= 1e-12
