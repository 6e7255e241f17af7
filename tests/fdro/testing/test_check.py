"""`check` passes honest routines, judges fairly, and reports a failure so that it can be used."""

import re
from functools import partial

import numpy as np
import pytest

import fast
from fdro.testing import check
from tests.fdro.testing.routines import by_bisection, by_sorting, normalised


@pytest.mark.parametrize(
    ("operation", "k", "delta"),
    [("worst_case", 1, 0.1), ("project", 2, None), ("mirror_step", 2, None)],
)
def test_fast_passes(operation, k, delta):
    routine = partial(getattr(fast, operation), k=k, delta=delta)
    result = check(routine, operation, k=k, delta=delta)
    assert result.passed, str(result)
    assert {family.verdict for family in result.families} == {"ok"}
    assert [timing.n for timing in result.timings] == [10, 300, 5000]


def test_sorting_passes():
    result = check(by_sorting)
    assert result, str(result)
    assert not any(family.skipped for family in result.families)


@pytest.mark.parametrize(
    ("operation", "k", "delta"),
    [("worst_case", 10, None), ("project", 0, None), ("mirror_step", -1, 0.1)],
)
def test_a_plain_bisection_passes(operation, k, delta):
    result = check(by_bisection(operation, k, delta), operation, k=k, delta=delta, largest_n=500)
    assert result.passed, str(result)
    assert sum(family.skipped for family in result.families) < 25


def test_any_maximiser_will_do():
    def as_uneven_as_allowed(losses, rho):
        even, corner = by_sorting(losses, rho), np.eye(losses.size)[losses.argmax()]
        room = rho - fast.divergence(even)
        if room <= 1e-9 * rho or np.array_equal(even, corner):
            return even
        return even + min(1, np.sqrt(room / (fast.divergence(corner) - rho + room))) * (
            corner - even
        )

    losses = np.array([2.0, 1, 2, 2])
    assert as_uneven_as_allowed(losses, 2)[0] > 0.6
    assert check(as_uneven_as_allowed, families=["ties", "all equal", "negatives and zeros"])
    too_uneven = check(lambda x, rho: as_uneven_as_allowed(x, 1.001 * rho), inputs=[(losses, 2)])
    assert too_uneven.failures[0].kind == "outside the ball"


def test_a_loss_of_zero_may_take_any_weight_that_fits_on_the_relaxed_set():
    def verdict(q):
        return check(lambda x, rho: np.array([0.5, q]) / 2, delta=0.5, inputs=[([-1, 0], 0.625)])

    assert all(verdict(q) for q in (0.5, 1, 1.7, 2))
    assert not any(verdict(q) for q in (0.499, 2.001))


def test_an_ill_conditioned_input_convicts_nobody():
    def dual_bisection(losses, rho):
        low, high = losses.min() - 1e3, losses.max()
        for _ in range(100):
            middle = (low + high) / 2
            weights = normalised(np.maximum(losses - middle, 0))
            low, high = (middle, high) if fast.divergence(weights) <= rho else (low, middle)
        return normalised(np.maximum(losses - low, 0))

    losses = np.array([0.0, 1, 3])
    assert np.abs(dual_bisection(losses + 1e13, 0.3) - by_sorting(losses, 0.3)).max() > 1e-5
    (row,) = check(dual_bisection, inputs=[(losses + 1e13, 0.3), (losses + 1e6, 0.3)]).families
    assert (row.tried, row.skipped, row.verdict) == (1, 1, "ok")
    with pytest.raises(ValueError, match="conditioned"):
        check(dual_bisection, inputs=[(losses + 1e13, 0.3)])


def test_a_fault_in_fast_convicts_nobody(monkeypatch):
    right = fast.worst_case
    monkeypatch.setattr(fast, "worst_case", lambda x, rho, **ball: right(x, rho=rho / 2, **ball))
    assert check(by_sorting, inputs=[([1, 2, 4], 0.1)])


def test_a_failure_is_small_and_carries_the_exact_answer():
    result = check(lambda x, rho: by_sorting(x.clip(0), rho), inputs=[([-1, -2, -3], 0.3)])
    ((losses,), rho) = result.failures[0].arguments, result.failures[0].rho
    assert losses.size == 2
    assert result.failures[0].returned == pytest.approx([0.5, 0.5])
    assert result.failures[0].expected == pytest.approx(by_sorting(losses, rho), abs=1e-15)


def test_a_failure_that_needs_many_rows_is_written_in_a_line():
    def wrong_beyond_200(losses, rho):
        return by_sorting(losses, rho) * (1 if losses.size <= 200 else 2)

    (failure,) = check(wrong_beyond_200, families=["large n"], largest_n=400).failures
    assert failure.arguments[0].size == 201
    assert len(re.sub(r" *#.*\n", "", failure.test)) < 300
    assert len(failure.test) < 800  # with the rows that differ


def test_a_failure_is_shrunk_only_while_it_stays_a_quarter_as_bad():
    def stops_at_200(losses, rho):
        return np.full(losses.size, 1 / losses.size) * (np.arange(losses.size) < 200)

    (failure,) = check(stops_at_200, inputs=[(np.ones(400), 1)]).failures
    assert failure.arguments[0].size == 229  # the least n at which an eighth of the mass is lost


def test_shrinking_keeps_the_cause_and_drops_a_scale_that_is_none():
    def needs_a_spread_below_a_thousand(losses, rho):
        return by_sorting(losses, rho) * (1 if 0 < np.ptp(losses) < 1e3 else np.nan)

    inputs = [([1e20, 2e20, 5e20], 0.1)]
    (failure,) = check(needs_a_spread_below_a_thousand, inputs=inputs).failures
    assert np.ptp(failure.arguments[0]) >= 1e20
    (failure,) = check(lambda x, rho: by_sorting(-x, rho), inputs=inputs).failures
    assert failure.arguments[0].max() <= 1


def test_a_tensor_with_a_gradient_is_an_answer():
    torch = pytest.importorskip("torch")

    def routine(losses, rho):
        return torch.tensor(losses, requires_grad=True) @ torch.tensor(by_sorting(losses, rho))

    assert check(routine, "risk", inputs=[([1, 2, 4], 0.1)])


def test_the_printed_test_fails_until_the_routine_is_mended():
    options = {"k": 0.5, "delta": 0.1}
    wrong, right = (by_bisection("mirror_step", **options, halvings=n) for n in (12, 64))
    result = check(wrong, "mirror_step", **options, tol=1e-4, families=["ordinary"])
    assert result.failures[0].test in str(result)

    def run_with(routine):
        names = {"routine": routine}
        exec(result.failures[0].test, names)
        names["test_ordinary_not_optimal"]()

    run_with(right)
    with pytest.raises(AssertionError):
        run_with(wrong)


def test_a_seed_repeats_its_inputs_and_another_changes_them():
    def inputs(seed):
        seen = []
        check(lambda x, rho: seen.append(rho) or by_sorting(x, rho), seed=seed, families=["ties"])
        return seen

    assert inputs(1) == inputs(1) != inputs(2)


def test_a_routine_that_fails_only_once_is_still_reported():
    answers = iter([np.array([np.nan, 1])])
    result = check(lambda x, rho: next(answers, by_sorting(x, rho)), families=["ordinary"])
    assert [failure.kind for failure in result.failures] == ["NaN"]


def test_a_routine_that_never_returns_ends_the_check():
    def spins_on_ties(losses, rho):
        while np.unique(losses).size < losses.size:
            pass
        return by_sorting(losses, rho)

    result = check(spins_on_ties, families=["ties", "ordinary"], timeout=0.3)
    assert [family.verdict for family in result.families] == ["timeout (1)", "not tried"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"function": lambda losses: losses}, r"must take \(losses, rho\), not \(losses\)"),
        ({"function": 3}, "must be a function"),
        ({"operation": "mirror_step"}, r"must take \(p, gain, rho\)"),
        ({"operation": "sort"}, "operation must be"),
        ({"size": "level"}, "size must be one of 'rho', 'radius', 'share', 'temperature'"),
        ({"size": None}, "size must be"),
        ({"operation": "project", "size": "share"}, "size must be one of 'rho', 'radius', None"),
        ({"operation": "project", "size": None}, r"must take \(w\)"),
        ({"size": "share", "delta": 0.5}, "delta needs a ball"),
        ({"size": "share", "inputs": [([1, 2], 1.5)]}, "share must"),
        ({"size": "temperature", "inputs": [([1, 2], 0)]}, "temperature must"),
        ({"k": 11}, "k must"),
        ({"delta": 0}, "delta must"),
        ({"tol": 0}, "tol must"),
        ({"tol": 1e-6, "float32": True}, "tol must be at least 0.0001"),
        ({"seed": -1}, "seed must"),
        ({"timeout": 0}, "timeout must"),
        ({"largest_n": 1}, "largest_n must"),
        ({"families": "ties"}, "families must"),
        ({"families": ["ties"], "inputs": []}, "not both"),
        ({"inputs": []}, "inputs must"),
        ({"inputs": [[1, 2, 3]]}, r"tuple \(losses, rho\)"),
        ({"inputs": [([1, np.nan], 1)]}, "losses must be finite"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        check(**{"function": by_sorting, **options})
