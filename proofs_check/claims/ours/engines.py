"""The O(log n) structures give the answers of the O(n) searches.

After every update, each engine of `fast.Adversary` holds the weights that `fast.mirror_step` gives,
and `fast.RiskTree` knows the risk that `fast.worst_case` gives. This is about the code, not the
paper. The claim `updates` certifies those two searches.
"""

from itertools import product
from typing import Any

import numpy as np

import fast
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims._adversaries import ADVERSARY, SETTINGS, Setting, updates

claim = Claim(r"p_{t+1} = \mathrm{argmax}_p \; \mathrm{gain} \cdot p - B(p, p_t)")

TOLERANCE = 1e-9  # in n p, as `fast` promises


def follow(
    run: Run, setting: Setting, n: int, rho: float, size: float, count: int, /, **planted: float
) -> Cases:
    """Compare after each update. `planted` multiplies the engine's rho or delta."""
    engine, k, delta = setting
    ball: dict[str, Any] = {"rho": rho, "k": k, "delta": delta}
    wrong = {name: ball[name] and factor * ball[name] for name, factor in planted.items()}
    adversary, errors = fast.Adversary(n, engine=engine, **ball | wrong), []
    p = np.full(n, 1 / n)
    for i, gain in updates(run, n, k, size, count):
        expected = fast.mirror_step(p, gain * (np.arange(n) == i), **ball)
        adversary.update(i, gain)
        p, other = adversary.weights(), int(run.rng.integers(n))
        read = [adversary.weight(i), adversary.weight(other), adversary.total() / n, *p]
        wanted = [expected[i], expected[other], expected.mean(), *expected]
        errors.append(n * np.abs(np.subtract(read, wanted)).max())
    step = int(np.argmax(errors))
    yield close(errors[step], 0, TOLERANCE, engine=engine, n=n, step=step + 1, **ball)


@claim.step(r"D(p_t) = \rho", by=ADVERSARY, faults={"a ball 0.01% larger": {"rho": 1.0001}})
def small_steps(run: Run, **planted: float) -> Cases:
    """Small gains in a ball that binds, for long enough that the chi-square engines rebuild."""
    for setting in SETTINGS:
        count = run.effort(1200 if setting[:2] == ("lazy", 2) else 100, 5000)
        rho = 0.02 / max(1, abs(setting.k - 1)) ** 2
        yield from follow(run, setting, 12, rho, 0.05, count, **planted)


@claim.step(
    r"\min_i \, n p_{t,i} = \delta", by=ADVERSARY, faults={"the floor 2% off": {"delta": 1.02}}
)
def large_steps(run: Run, **planted: float) -> Cases:
    """Large gains, which send weights to the floor or to zero, and lift them off again."""
    for setting, radius in product(SETTINGS, (0.03, 0.4)):
        yield from follow(run, setting, 24, 24 * radius, 0.8, run.effort(70, 2000), **planted)


@claim.step(r"\mathrm{gain} \approx 10^{40}", by=ADVERSARY, faults={"2 rho": {"rho": 2.0}})
def huge_steps(run: Run, **planted: float) -> Cases:
    """Gains so large that the shared scale must be folded into the keys before it underflows."""
    for setting in SETTINGS:
        if setting.k == 2:
            yield from follow(run, setting, 7, 0.5, 1e40, run.effort(40, 500), **planted)


@claim.step(
    r"\max_p \, p \cdot \ell", by="fast.RiskTree", faults={"a deletion skipped": {"skips": True}}
)
def sliding_window(run: Run, skips: bool = False) -> Cases:
    """The tree's risk is exact after each insertion, change and deletion, with ties and zeros."""
    losses = dict(enumerate(run.rng.normal(size=5).round(1).tolist()))
    tree = fast.RiskTree(losses)
    for step in range(run.effort(400, 20_000)):
        key = int(run.rng.integers(80))
        if key in losses and step % 2 and len(losses) > 1:
            del losses[key]
            if not (skips and step > 100):
                del tree[key]
        else:
            losses[key] = tree[key] = round(float(run.rng.normal()), 1)
        values, rho = list(losses.values()), 10 ** run.rng.uniform(-1, 3.3)
        exact = fast.worst_case(values, rho=rho) @ values
        yield close(tree.risk(rho=rho), exact, 1e-10, n=len(values), rho=rho, step=step)
