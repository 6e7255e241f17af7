"""`robust_risk` on a mini-batch, and on many at once."""

import numpy as np
import pytest

from fast import worst_case
from fdro import robust_risk

SIZES = [{"radius": 0.1, "k": 1}, {"radius": 0.1}, {"share": 0.1}, {"temperature": 1.0, "k": 1}]


def described(size):
    return ", ".join(f"{name}={value:g}" for name, value in size.items())


@pytest.mark.parametrize("size", SIZES, ids=described)
def test_a_batch_beside_exp(size, time_ratio, figure):
    losses = np.random.default_rng(0).lognormal(size=(1024, 32))
    ratio = time_ratio(
        lambda: robust_risk(losses, axis=1, **size), lambda: np.exp(losses), rounds=30
    )
    label = f"`robust_risk({described(size)}, axis=1)` / `np.exp`, 1,024 x 32"
    figure(label, ratio, at_most=60)


@pytest.mark.parametrize("size", [{"radius": 0.1}, {"share": 0.1}], ids=described)
def test_a_short_vector_beside_the_bare_worst_case(size, time_ratio, figure):
    batches = np.random.default_rng(0).lognormal(size=(100, 256))
    ratio = time_ratio(
        lambda: [robust_risk(losses, **size) for losses in batches],
        lambda: [worst_case(losses, rho=25.6) for losses in batches],
        rounds=30,
    )
    figure(f"`robust_risk({described(size)})` / `worst_case` at k = 2, n = 256", ratio, at_most=4)
