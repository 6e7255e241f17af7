"""The lazy engine: a step beside the dense engine's and beside k = 2, with its error."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest

from fast import Adversary, mirror_step
from fast._core.instructions import prefetch
from fast._trees.lazy import chi_square, series
from tests.benchmarks.charts import Mark

KS = [-1, 0, 0.5, 1, 1.5, 3]
DELTA = 0.1


class Player:
    """An adversary that faces fixed losses, at the theorems' step size for `horizon` steps."""

    def __init__(self, n, k, rho, horizon, engine="lazy", delta=DELTA):
        self.n, self.ball = n, {"rho": rho, "k": k, "delta": delta if k > 1 else None}
        self.adversary = Adversary(n, engine=engine, seed=0, **self.ball)
        # Shift 1 on the simplex set; losses in [-1, 0] for 1 < k < 2, and in [0, 1] from there on.
        self.losses = np.random.default_rng(0).random(n) - (k < 2 or delta is None)
        self.step = n**-k * math.sqrt(2 * rho / (variance_bound(n, k, rho) * horizon))

    def move(self):
        i = self.adversary.sample()
        return i, self.step * self.adversary.total() * self.losses[i] / self.adversary.weight(i)

    def play(self, steps):
        for _ in range(steps):
            self.adversary.update(*self.move())

    def fill_the_ball(self):
        """Jump to the boundary, where steps are dearest and where a long run spends its time."""
        self.adversary._engine.dense_step(1e3 * self.n ** (1 - self.ball["k"]) * self.losses)
        return self

    def error_of_a_step(self):
        before, (i, gain), gains = self.adversary.weights(), self.move(), np.zeros(self.n)
        gains[i] = gain
        self.adversary.update(i, gain)
        return distance(self.adversary.weights(), mirror_step(before, gains, **self.ball))


def variance_bound(n, k, rho):
    """The V of a = n^-k sqrt(2 rho / (V T)), from Corollary 1 and Theorems 2 to 4."""
    if k < 0:
        return ((1 - k) * (1 - k * rho) / -k) ** -k
    if k < 2:
        return DELTA ** (1 - k) if k > 1 else 1.0
    roots = np.roots([1, *[0] * (int(k) - 2), -k, k - 1 - k * (k - 1) * rho / n])
    return roots.real.max()


def distance(p, exact):
    return np.max(np.abs(p - exact) / np.maximum(1 / p.size, exact))


def radius_name(rho):
    return "1.92" if rho == 1.92 else "0.1 n"


@pytest.mark.parametrize("rho", [1.92, 1e5])
@pytest.mark.parametrize("k", KS)
def test_a_step_beside_a_dense_step(k, rho, time_ratio, figure):
    n, steps = 10**6, 20_000
    lazy = Player(n, k, rho, 10 * n).fill_the_ball()
    dense = Player(n, k, rho, 10 * n, "dense")
    dense.adversary._engine._p = lazy.adversary.weights()
    ratio = time_ratio(lambda: lazy.play(steps), lambda: dense.play(1), rounds=2)
    figure(
        f"`Adversary`, k = {k}, rho = {radius_name(rho)}, n = 1e6: dense step / lazy step",
        steps / ratio,
        at_least=1000 if rho == 1.92 else None,
        accuracy=f"{lazy.error_of_a_step():.0e} in q",
        mark=Mark("Dense step over lazy step, n = 1e6", f"rho = {radius_name(rho)}", "k", k),
    )


@pytest.mark.parametrize("k", KS)
def test_a_step_beside_chi_square(k, time_ratio, figure):
    general, square = (Player(10**6, each, 1.92, 10**7).fill_the_ball() for each in (k, 2))
    ratio = time_ratio(lambda: general.play(10_000), lambda: square.play(10_000), rounds=3)
    figure(f"`Adversary`, rho = 1.92, n = 1e6: step at k = {k} / at k = 2", ratio, at_most=4)


@pytest.fixture(scope="module")
def play_compiled():
    """play_compiled(player) makes a whole run's 1e7 draws, with its rebuilds, without Python."""
    import numba

    darts = np.random.default_rng(0).random((10**7 + 8, 2))

    def loop_with(kernels):
        @numba.njit(error_model="numpy", _nrt=False)
        def loop(states, cells, tree, darts, increments, start):
            for at in range(start, len(darts) - 8):
                ahead = int(darts[at + 8, 0] * states[0].n)
                prefetch(cells, ahead * (cells.strides[0] // cells.itemsize))
                prefetch(increments, ahead)
                i, weight = kernels.try_draw(states, cells, tree, darts[at, 0], darts[at, 1])
                if i >= 0:
                    increment = increments[i] * states[0].average / weight
                    if not kernels.try_step(states, cells, tree, i, increment):
                        return at + 1, i, increment
            return len(darts), -1, 0.0

        return loop

    loops = {kernels.Engine: loop_with(kernels) for kernels in (chi_square, series)}

    def play(player):
        engine, at = player.adversary._engine, 0
        increments = player.step * player.n ** player.ball["k"] * player.losses
        while at < len(darts):
            at, i, increment = loops[type(engine)](*engine.parts, darts, increments, at)
            if i >= 0:
                engine.update(i, increment / engine.increment_per_gain)

    for k in 1, 2:
        play(Player(1000, k, 1.92, 10**7))  # compiles
    return play


@pytest.mark.parametrize("k", KS)
def test_a_compiled_step_beside_chi_square(k, play_compiled, time_ratio, figure):
    general, square = (Player(10**6, each, 1.92, 10**7).fill_the_ball() for each in (k, 2))
    ratio = time_ratio(
        lambda: play_compiled(general), lambda: play_compiled(square), rounds=2, warm_up=False
    )
    engine = general.adversary._engine
    figure(
        f"the same over whole runs from compiled code, k = {k}",
        ratio,
        at_most=4,
        accuracy=f"{engine.rebuilds} rebuilds in 2e7 draws; {general.error_of_a_step():.0e} in q",
    )


@pytest.mark.parametrize("k", [0, 3])
def test_agreement_after_a_long_run(k, figure):
    n, steps = 1000, 100_000
    lazy, dense = (Player(n, k, 1.92, steps, engine) for engine in ("lazy", "dense"))
    for _ in range(steps):
        move = lazy.move()
        lazy.adversary.update(*move)
        dense.adversary.update(*move)
    engine = lazy.adversary._engine
    figure(
        f"lazy against dense after 1e5 steps, n = 1000, k = {k}: error in q",
        distance(lazy.adversary.weights(), dense.adversary.weights()),
        at_most=1e-9,
        accuracy=f"{engine.rebuilds} rebuilds, {engine.dense_steps} dense steps",
    )


@pytest.mark.parametrize("rho", [1.92, 1e6])
def test_a_chi_square_step_on_the_simplex_beside_a_dense_step(rho, time_ratio, figure):
    n, steps = 10**6, 50_000
    lazy = Player(n, 2, rho, 10 * n, delta=None).fill_the_ball()
    dense = Player(n, 2, rho, 10 * n, "dense", delta=None)
    dense.adversary._engine._p = start = lazy.adversary.weights()
    ratio = time_ratio(lambda: lazy.play(steps), lambda: dense.play(10), rounds=2)
    figure(
        f"`Adversary`, k = 2 on the simplex set, rho = {rho:g}, n = 1e6: dense step / lazy step",
        steps / 10 / ratio,
        at_least=200,
        accuracy=f"{lazy.error_of_a_step():.0e} in q; {np.mean(start == 0):.0%} zeros",
    )


def test_agreement_on_the_simplex_after_a_long_run(figure):
    """The steps keep to 500 of the rows, so the dense step can take the others as one."""
    n, rows, rho, rng = 10**6, 500, 400.0, np.random.default_rng(0)
    adversary, counts = Adversary(n, rho=rho), np.r_[np.ones(rows), n - rows]
    p, revived = counts / n, 0
    for i, gain in zip(rng.integers(rows, size=10**5), rng.normal(0, 1 / n, 10**5), strict=True):
        adversary.update(i, gain)
        zeros, gains = p == 0, gain * (np.arange(rows + 1) == i)
        p = mirror_step(p, gains, rho=rho, sample_weight=counts)
        revived += np.count_nonzero(p[zeros])
    figure(
        "lazy against dense after 1e5 steps, k = 2 on the simplex set, n = 1e6: error in q",
        distance(adversary.weights(), np.repeat(p / counts, counts.astype(int))),
        at_most=1e-9,
        accuracy=f"{revived:,} zeros came back; {adversary._engine.dense_steps} dense steps",
    )


@pytest.mark.parametrize(("k", "delta"), [(3, 1e-3), (5, 0.01)])
def test_a_weight_on_a_low_floor(k, delta, time_ratio, figure):
    n, steps = 100_000, 20_000
    floored, plain = (Player(n, k, 1.92, 10 * steps, delta=delta) for _ in range(2))
    floored.adversary.update(0, -9.0 * n ** (1 - k))
    ratio = time_ratio(lambda: floored.play(steps), lambda: plain.play(steps), rounds=2)
    figure(
        f"`Adversary`, k = {k}, delta = {delta}, n = 1e5: step with a floored weight / without",
        ratio,
        at_most=3,
        accuracy=f"{floored.adversary._engine.dense_steps} dense steps",
    )


FIRST_CALLS = {
    "`Adversary`": "a = fast.Adversary(9, rho=1, k=1); a.update(a.sample(), 0.1); a.weight(0)",
    "the solver bandit": "p = problem_of(np.eye(2), np.array([1., -1]), 'hinge', 1., 1., 1.); "
    "best_average(p, 999, 0)",
}


@pytest.mark.parametrize("name", FIRST_CALLS)
def test_the_first_call_compiles_quickly(name, tmp_path, figure):
    script = (
        "import time, numpy as np, fast\n"
        "from fdro._linear.solvers.bandit.solve import best_average\n"
        "from tests.linear_problems import problem_of\n"
        f"start = time.process_time(); {FIRST_CALLS[name]}; print(time.process_time() - start)"
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    seconds = subprocess.check_output([sys.executable, "-c", script], env=environment)
    figure(f"first call of {name}, with nothing cached: seconds", float(seconds), at_most=10)
