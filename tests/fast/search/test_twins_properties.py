"""What the answers of `fast` must satisfy, checked without a cone solver."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fast
from fdro.testing._exact import exact
from tests.calls import Call, hostile_calls, powers_of_ten, well_scaled_calls


def assert_feasible(call, p):
    rho, k, delta = (call.options[name] for name in ("rho", "k", "delta"))
    n = call.counts.sum()
    assert np.isfinite(p).all()
    assert fast.divergence(p, k=k, sample_weight=call.counts) <= rho * (1 + 1e-9) + 1e-13 * n
    assert call.q(p).min() >= (delta or 0) * (1 - 1e-15)
    if delta is None:
        assert abs(p.sum() - 1) <= 1e-12


@pytest.mark.heavy
@settings(max_examples=10 * settings().max_examples)
@given(hostile_calls())
def test_every_answer_is_feasible_even_where_numpy_is_told_to_raise(call):
    before = [argument.copy() for argument in call.arguments]
    with np.errstate(all="raise"):
        p = call.on(fast)
        fast.divergence(p, k=call.options["k"], sample_weight=call.counts)
    assert_feasible(call, p)
    assert np.array_equal(before, call.arguments)


def test_a_huge_gain_for_every_row_moves_neither_the_answer_nor_the_oracle():
    arguments = np.array([0.3, 0.7]), np.full(2, 1e70)
    call = Call("mirror_step", arguments, {"rho": 1.0, "k": 1.0, "delta": None})
    assert exact(call.function, arguments, **call.options) == pytest.approx([0.3, 0.7])
    assert call.on(fast) == pytest.approx([0.3, 0.7])


@pytest.mark.heavy
@given(hostile_calls(largest_size=5, mass_decades=6))
def test_every_answer_is_exact(call):
    expected = exact(call.function, call.arguments, **call.options)
    error = call.error(call.on(fast), expected)
    assert error <= 1e-9 or error <= call.sensitivity(4 * 2.0**-52)


@pytest.mark.heavy
class TestSymmetries:
    @given(well_scaled_calls())
    def test_projecting_an_answer_changes_nothing(self, call):
        p = call.on(fast)
        assert call.error(fast.project(p, **call.options), p) <= 1e-9

    @given(well_scaled_calls(), st.data())
    def test_permuting_the_rows_permutes_the_weights(self, call, data):
        order = np.array(data.draw(st.permutations(range(call.counts.size))))
        arguments = tuple(argument[order] for argument in call.arguments)
        permuted = Call(
            call.function, arguments, {**call.options, "sample_weight": call.counts[order]}
        )
        assert permuted.error(permuted.on(fast), call.on(fast)[order]) <= 1e-9

    @given(well_scaled_calls(), powers_of_ten(-150, 150), st.integers(-1000, 1000))
    def test_worst_case_ignores_scale_and_shift(self, call, scale, shift):
        losses = np.round(10 * call.arguments[-1]) % 7 - 3
        moved = scale * (losses + (shift if call.options["delta"] is None else 0))
        p = fast.worst_case(losses, **call.options)
        assert call.error(fast.worst_case(moved, **call.options), p) <= 1e-9

    @given(well_scaled_calls())
    def test_a_count_is_a_repeated_row(self, call):
        counts = np.ceil(call.counts).astype(int)
        weighted = call._replace(options={**call.options, "sample_weight": counts})
        copies = [np.repeat(argument, counts) for argument in call.arguments]
        if call.function != "worst_case":
            copies[0] /= np.repeat(counts, counts)
        repeated = Call(call.function, tuple(copies), {**call.options, "sample_weight": None})
        totals = np.add.reduceat(repeated.on(fast), np.cumsum(counts) - counts)
        assert weighted.error(weighted.on(fast), totals) <= 1e-9
