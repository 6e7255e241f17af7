"""How long `check` takes on a routine as slow as a NumPy bisection."""

from time import perf_counter

import pytest

from fdro.testing import check
from tests.fdro.testing.routines import by_bisection


@pytest.mark.parametrize(("label", "routine_k"), [("right", 1), ("wrong", 0)])
def test_a_whole_check(figure, label, routine_k):
    """A wrong routine is the slow case, because a failure in each family is shrunk."""
    routine, own_seconds = by_bisection(k=routine_k, halvings=100), []

    def timed(losses, rho):
        start = perf_counter()
        weights = routine(losses, rho)
        own_seconds.append(perf_counter() - start)
        return weights

    check(routine, k=1, families=["one row"])  # compiles
    start = perf_counter()
    result = check(timed, k=1)
    seconds = perf_counter() - start
    assert result.passed == (routine_k == 1)
    calls = (
        f"{len(own_seconds)} calls; {seconds / sum(own_seconds):.1f} times the routine's own time"
    )
    figure(f"Seconds to `check` a NumPy bisection, {label}", seconds, at_most=30, accuracy=calls)
