"""Lean kernels and subroutines compute what Python does, and compiling leaves no trace."""

import gc
import math

import numba
import numpy as np
import pytest

from fast._core.instructions import bits_of, float_of
from fast._core.lean import LeanCompiler, subroutine

pytestmark = pytest.mark.heavy

compiled = numba.njit(pipeline_class=LeanCompiler)


@subroutine
def clipped(value, low, high):
    return min(max(value, low), high)


@pytest.mark.parametrize("value", [-2.0, 0.25, 3.0, math.inf, math.nan, 7])
def test_a_subroutine_gives_what_python_gives(value):
    def clip(value):
        return clipped(value, 0, 1.0)

    np.testing.assert_equal(compiled(clip)(value), clip(value))


def test_a_float_survives_its_bits():
    def next_after(value):
        return float_of(bits_of(value) + 1)

    for value in (0.0, 1.0, 1e300):
        assert compiled(next_after)(value) == next_after(value) == math.nextafter(value, math.inf)


@pytest.mark.parametrize("collecting", [True, False])
def test_the_garbage_collector_is_left_as_it_was_even_if_compiling_fails(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(numba.TypingError):
            compiled(lambda value: value.nothing)(1.0)
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


def test_closures_that_are_named_apart_get_machine_code_that_is_named_apart():
    def add(value):
        return value + 1

    add.__qualname__ = "add_one"
    kernel = compiled(add)
    assert kernel(1) == 2
    assert "add_one" in kernel.inspect_llvm(kernel.signatures[0])
