"""What numba is asked for. The wheel's trial runs the real thing where no cache can be written."""

import numba
import pytest

from fast._compile import kernel_with


@pytest.mark.parametrize("can_cache", [True, False])
def test_a_kernel_is_cached_if_it_can_be_and_compiled_alike_if_not(monkeypatch, can_cache):
    def njit(cache=False, **options):
        def compiled(function):
            if cache and not can_cache:
                raise RuntimeError("cannot cache function: no locator available")
            return function, cache, options

        return compiled

    monkeypatch.setattr(numba, "njit", njit)
    # The searches count on division by zero giving infinity or NaN, as in NumPy.
    options = {"error_model": "numpy", "inline": "always"}
    assert kernel_with(inline="always")(abs) == (abs, can_cache, options)
