"""The answer is chosen first, from the optimality conditions, and rho is what makes it optimal.

That is far cheaper than mpmath, so every way through the search can be tried without the compiler.
"""

import numpy as np
import pytest

import fast
from fast._search import newton_search
from tests.calls import Call
from tests.fast.search.test_long_vectors import on_the_boundary

N = 32  # a power of two, so that n^(k-1) gain is exact for most of the k below
LOSSES = np.random.default_rng(0).standard_t(3, N)
COUNTS = np.geomspace(0.1, 10, N)


@pytest.fixture(params=["whole", "compressed"])
def either_start(request, monkeypatch):
    """The start of a long vector's search is tried on these short ones too."""
    if request.param == "compressed":
        monkeypatch.setattr(newton_search, "COMPRESS_FROM", N)


def assert_found(losses, q, counts, k, delta=None):
    """Both `worst_case` and a mirror step so long that the ball binds must find these weights."""
    expected, options = on_the_boundary(q, counts, k, delta)
    call = Call("worst_case", (losses,), options)
    step = Call("mirror_step", (call.counts / call.counts.sum(), losses * 2.0**400), options)
    assert call.error(call.on(fast), expected) <= 1e-9
    assert step.error(step.on(fast), expected) <= 1e-9


@pytest.mark.usefixtures("work", "either_start")
@pytest.mark.parametrize("k", [1.2, 2.5, 10])
@pytest.mark.parametrize(("rank", "clearance"), [(10, 0.5), (20, 1e-30), (29, 1e-6)])
def test_an_edge_anywhere_between_two_rows(k, rank, clearance):
    below, lowest = np.sort(LOSSES)[rank - 1 : rank + 1]
    bases = np.maximum(LOSSES - lowest + clearance * (lowest - below), 0)
    assert_found(LOSSES, bases ** (1 / (k - 1)), COUNTS if clearance == 0.5 else None, k)


@pytest.mark.usefixtures("work", "either_start")
@pytest.mark.parametrize("k", [-10, -0.01, 0, 0.5, 0.97])
@pytest.mark.parametrize(("counts", "ratio"), [(None, 1.01), (None, 1e7), (COUNTS, 300.0)])
def test_a_largest_weight_of_any_size(k, counts, ratio):
    drops = (LOSSES.max() - LOSSES) / np.ptp(LOSSES)
    assert_found(LOSSES, (1 + (ratio ** (1 - k) - 1) * drops) ** (1 / (k - 1)), counts, k)


@pytest.mark.usefixtures("work", "either_start")
@pytest.mark.parametrize("k", [-4, 0, 1.03, 1.5, 10])
@pytest.mark.parametrize("delta", [1e-3, 0.9])
def test_the_relaxed_set(k, delta):
    bases = np.maximum(1 + (9 if k > 1 else -1) * 0.999 * LOSSES / LOSSES.max(), 0)
    assert_found(LOSSES, bases ** (1 / (k - 1)), None, k, delta)


@pytest.mark.usefixtures("work")
@pytest.mark.parametrize(("size", "counted"), [(1, True), (2100, False), (2100, True)])
@pytest.mark.parametrize("delta", [None, 0.5])
def test_chi_square_on_one_row_and_on_thousands(size, counted, delta):
    losses, counts = np.linspace(3, -5, size) ** 3, np.linspace(2, 3, size) if counted else None
    if size > 1 or delta:
        assert_found(losses, np.maximum(1 + losses, 0), counts, 2, delta)
    else:
        assert fast.worst_case(losses, rho=1, sample_weight=counts) == pytest.approx([1])


@pytest.mark.parametrize("gap", [1e-270, 1e-278, 1e-280])
def test_a_ball_that_holds_the_vertex_separates_the_nearest_of_ties(gap):
    found = fast.worst_case([gap, 0.0, -1.0], rho=100.0, k=0.5)
    assert found == pytest.approx([1, 0, 0], abs=1e-12)
