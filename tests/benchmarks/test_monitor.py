"""How often, and how soon, the monitor in docs/streams.md raises an alarm."""

import numpy as np
import pytest

from tests.test_docs import ROOT, examples_in

STREAMS, LENGTH, RISE = 200, 5000, 3000


@pytest.fixture(scope="module")
def alarms():
    namespace = {}
    exec("\n".join(examples_in(ROOT / "docs/streams.md")), namespace)
    return namespace["alarms"]


@pytest.mark.parametrize(("before", "after"), [(1.2, 1.2), (1.3, 1.3), (1.0, 1.7)])
def test_alarms_on_exponential_losses(before, after, alarms, figure):
    means = np.where(np.arange(LENGTH) < RISE, before, after)
    streams = np.random.default_rng(1).exponential(means, (STREAMS, LENGTH))
    times = np.array([time for stream in streams if (time := next(alarms(stream), None))])
    name = f"Of {STREAMS} streams whose mean goes from {before} to {after}"
    figure(f"{name}: those with an alarm", times.size)
    if after > before:
        assert times.min() > RISE
        figure(f"{name}: the median delay", np.median(times) - RISE)
    else:
        assert times.size <= 5  # at a chance of 0.41% each, more come once in 5,000 runs
