"""Accuracy and work on vectors that are long enough to be compressed.

mpmath is too slow for so many distinct rows. These tests therefore choose the answer first, from
the optimality conditions, and hand the search the rho at which that answer is on the boundary.
"""

import math

import numpy as np
import pytest

import fast
from fast._search.newton_search import COMPRESS_FROM
from fdro.testing._exact import exact
from tests.calls import Call

pytestmark = pytest.mark.heavy

N = 2**16  # a power of two, so that n^(k-1) gain is exact for most of the k below
assert N >= COMPRESS_FROM
RNG = np.random.default_rng(0)
LOSSES = {
    "lognormal": RNG.lognormal(size=N),
    "uniform": RNG.uniform(-1, 1, N),
    "heavy tails": RNG.standard_t(2, N),
    "long left tail": -RNG.lognormal(size=N),
    "half zeros": np.maximum(RNG.normal(size=N), 0),
}
COUNTS = 10 ** RNG.uniform(-2, 2, N)


def on_the_boundary(q, counts, k, delta=None):
    """The weights for these q, and the options of the set whose boundary passes through them."""
    each = np.ones(q.size) if counts is None else counts
    n = math.fsum(each)
    q = q / (math.fsum(each * q) / n) if delta is None else np.maximum(q, delta)
    if k in (0, 1):
        f = q * np.log(q) - q + 1 if k else q - 1 - np.log(q)
    else:
        f = (q**k - 1 - k * (q - 1)) / (k * (k - 1))
    options = {"rho": math.fsum(each * f), "k": k, "delta": delta, "sample_weight": counts}
    return each * q / n, options


def assert_found(expected, losses, options, work, most_passes):
    """Both `worst_case` and a mirror step so long that the ball binds must find these weights."""
    calls = [Call("worst_case", (losses,), options)]
    counts = calls[0].counts
    gains = losses * 2.0**400
    calls.append(Call("mirror_step", (counts / counts.sum(), gains), options))
    for call in calls:
        work.rows = 0
        assert call.error(call.on(fast), expected) <= 1e-9
        assert losses.size < work.rows <= most_passes * losses.size


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("k", [1.2, 2.5, 3, 10])
@pytest.mark.parametrize(("rank", "clearance"), [(-N // 3, 0.5), (-N // 4, 1e-30), (-20, 1e-6)])
def test_an_edge_anywhere_between_two_rows(work, name, k, rank, clearance):
    losses = LOSSES[name]
    below, lowest = np.sort(losses)[rank - 1 : rank + 1]
    bases = np.maximum(losses - lowest + clearance * (lowest - below), 0)
    # Nearer to the edge, an ulp of rho would move a row of a small count by more than 1e-9.
    counts = COUNTS if clearance == 0.5 else None
    expected, options = on_the_boundary(bases ** (1 / (k - 1)), counts, k)
    assert_found(expected, losses, options, work, most_passes=10)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("k", [-10, -1, -0.01, 0, 0.5, 0.97, 1])
@pytest.mark.parametrize(("counts", "top_over_rest"), [(None, 3.0), (None, 1e7), (COUNTS, 300.0)])
def test_a_largest_weight_of_any_size(work, name, k, counts, top_over_rest):
    losses = LOSSES[name]
    drops = (losses.max() - losses) / np.ptp(losses)
    u = top_over_rest**-drops
    if k != 1:
        u = (1 + (top_over_rest ** (1 - k) - 1) * drops) ** (1 / (k - 1))
    expected, options = on_the_boundary(u, counts, k)
    assert_found(expected, losses, options, work, most_passes=4)


@pytest.mark.parametrize("name", ["uniform", "heavy tails"])
@pytest.mark.parametrize("k", [-4, 0, 1, 1.5, 3, 10])
@pytest.mark.parametrize("delta", [1e-3, 0.9])
def test_the_relaxed_set(work, name, k, delta):
    losses = LOSSES[name]
    x = 0.999 * losses / losses.max()
    q = np.exp(9 * x) if k == 1 else np.maximum(1 + (9 if k > 1 else -1) * x, 0) ** (1 / (k - 1))
    expected, options = on_the_boundary(q, None, k, delta)
    assert_found(expected, losses, options, work, most_passes=5)


@pytest.mark.parametrize("k", [-10, -1, 0, 0.03, 0.5, 1, 1.03, 1.5, 3, 10])
@pytest.mark.parametrize("radius", [1e-9, 0.3, 40])
@pytest.mark.parametrize("delta", [None, 0.01])
def test_projecting_an_answer_changes_nothing(work, k, radius, delta):
    """The ball and the cap both bind, and any weights of 0 lie exactly at the edge."""
    options = {"rho": radius * N, "k": k, "delta": delta}
    p = fast.worst_case(LOSSES["heavy tails"], **options)
    work.rows = 0
    call = Call("project", (p,), options)
    assert call.error(call.on(fast), p) <= 1e-9
    assert work.rows <= 10 * N


@pytest.mark.parametrize(
    ("k", "rho", "delta"),
    [(-10, 1.92, None), (1e-9, 1e5, 0.7), (1 + 1e-9, 1e7, None), (3, 1e6, None), (8, 1e4, 0.01)],
)
@pytest.mark.parametrize("function", ["worst_case", "project", "mirror_step"])
def test_a_million_rows_of_few_kinds_against_sixty_digits(work, function, k, rho, delta):
    counts = np.array([1, 600_000, 399_000, 990, 9])
    losses, q = np.array([7.0, 0.1, -1.0, 2.0, -3.0]), np.array([90.0, 1.2, 0.4, 5.0, 0.01])
    gains = losses * 1e6 ** (1 - k)
    kinds = {"worst_case": [losses], "project": [q / 1e6], "mirror_step": [q / 1e6, gains]}[
        function
    ]
    options = {"rho": rho, "k": k, "delta": delta}
    call = Call(function, tuple(np.repeat(column, counts) for column in kinds), options)
    if function != "worst_case":
        kinds[0] = kinds[0] * counts
    expected = exact(function, kinds, sample_weight=counts, **options) / counts
    assert call.error(call.on(fast), np.repeat(expected, counts)) <= 1e-9
    assert work.rows <= 2.1e6


@pytest.mark.parametrize("k", [-10, 0, 0.5, 1, 1.5, 10])
@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_a_ball_that_holds_the_worst_row_alone(work, k, scale):
    losses = scale * LOSSES["uniform"]
    p = fast.worst_case(losses, rho=1e200, k=k)
    assert p[losses.argmax()] == pytest.approx(1, abs=1e-12)
    assert work.rows <= 3 * N
