"""What a failing check says first: another convention, or else the worst failure."""

import numpy as np
import pytest

from fdro.testing import check
from fdro.testing._table import markdown_table
from tests.fdro.testing.routines import (
    CVAR,
    CVAR_WEIGHTS,
    EVAR,
    NO_BALL,
    SOFTMAX,
    TILTED,
    by_bisection,
    by_sorting,
    cvar,
    cvar_weights,
    evar,
    exponentiated_gradient,
    onto_simplex,
    softmax,
    tilted,
)


def rounded(weights):
    return weights.astype(np.float32).round(5)


@pytest.mark.parametrize(
    ("routine", "options", "clauses"),
    [
        (lambda x, rho: by_sorting(x, rho / 2), {}, ["half the rho"]),
        (lambda x, rho: rounded(by_sorting(x, rho / 2)), {}, ["half the rho"]),
        (lambda x, rho: by_sorting(x, 2 * rho) @ x, {"operation": "risk"}, ["twice the rho"]),
        (lambda x, r: by_sorting(x, r * x.size), {}, ["a radius in place of rho"]),
        (lambda x, r: by_sorting(x, r * x.size / 2), {}, ["a radius", "half the radius"]),
        (by_sorting, {"size": "radius"}, ["rho in place of a radius"]),
        (lambda x, rho: by_sorting(-x, rho), {}, ["gains in place of losses"]),
        (by_bisection(k=1), {}, ["k = 1, not k = 2"]),
        (evar, {**EVAR, "k": 0}, ["k = 1, not k = 0"]),
        (lambda x, rho: by_sorting(x, rho) @ x, {}, ["returns the risk"]),
        (by_sorting, {"operation": "risk"}, ["returns the weights"]),
        (lambda x, rho: x.size * by_sorting(x, rho), {}, ["returns n p"]),
        (lambda x, a: cvar_weights(x, 1 - a), CVAR_WEIGHTS, ["complement"]),
        (lambda x, a: cvar(x, a / 2), CVAR, ["half the share"]),
        (lambda x, a: cvar(-x, 1 - a), CVAR, ["complement", "gains in place of losses"]),
        (lambda x, a: -cvar(-x, a), CVAR, ["returns their worst mean"]),
        (lambda x, t: softmax(x, 1 / t), SOFTMAX, ["reciprocal"]),
        (lambda x, t: tilted(x, 2 * t), TILTED, ["twice the temperature"]),
        (tilted, {}, ["returns the risk", "a temperature in place of rho", "k = 1"]),
        (lambda x, a: evar(-x, -np.log(a)), EVAR, ["tail mass", "gains in place of losses"]),
        (lambda p, g: exponentiated_gradient(p, -g), NO_BALL, ["descends"]),
        (lambda w, rho: onto_simplex(w), {"operation": "project"}, ["ignores the ball"]),
    ],
)
def test_a_convention_is_named_first(routine, options, clauses):
    result = check(routine, **options, families=["sorted"])
    assert str(result).startswith(result.diagnosis)
    named = result.diagnosis.split("; ")
    assert len(named) == len(clauses)
    assert all(clause in part for clause, part in zip(clauses, named, strict=True))


@pytest.mark.parametrize("factor", [1.0001, 1.1, 0.52, 3])
@pytest.mark.parametrize("operation", ["worst_case", "risk"])
def test_a_size_that_is_merely_wrong_is_no_convention(factor, operation):
    def routine(losses, rho):
        weights = by_sorting(losses, factor * rho)
        return weights @ losses if operation == "risk" else weights

    result = check(routine, operation, families=["sorted"])
    assert not result.passed
    assert result.diagnosis is None


@pytest.mark.parametrize("noisy", [np.add, lambda p, noise: p * (1 + noise)])
def test_an_outright_failure_comes_before_noise_with_its_error_in_the_risk(noisy):
    def routine(losses, rho):
        noise = 1e-4 * np.cos(np.arange(losses.size))
        return noisy(by_sorting(np.abs(losses), rho), noise)

    result = check(routine, families=["ordinary", "offset 1e6", "large n", "negative"])
    worst = result.failures[0]
    assert [row.name for row in result.families if not row.wrong] == []
    assert worst.family == "negative"
    (losses,) = worst.arguments
    missed = (worst.expected - worst.returned) @ (losses - losses.min()) / np.ptp(losses)
    assert worst.risk_error == pytest.approx(missed)
    assert worst.risk_error > 0.1
    report = str(result)
    assert report.index(worst.test) == report.index("def test_") < report.index("| family")
    assert f"the risk is off by {missed:.2g}" in worst.test


def test_a_risk_that_is_outright_wrong_comes_before_noise_at_a_large_offset():
    def routine(losses, share):
        return (1 + 1e-4) * cvar(np.abs(losses), share)

    result = check(routine, **CVAR, families=["offset 1e6", "negative"])
    assert result.failures[0].family == "negative"


def test_weights_near_overflow_are_a_failure_like_any_other():
    result = check(lambda x, t: np.full(x.size, 1e308), **SOFTMAX, inputs=[([1, 2, 9], 1)])
    assert result.failures[0].kind == "wrong sum"


def test_the_rows_that_differ_are_shown_however_late_they_come():
    def wrong_at_the_end(losses, rho):
        weights = by_sorting(losses, rho)
        if losses.size == 60 and np.all(np.diff(losses) > 0):
            weights[-2:] = weights[-2:].mean()
        return weights

    (failure,) = check(wrong_at_the_end, inputs=[(np.arange(60), 600)]).failures
    assert not failure.expected[:8].any()
    assert "at rows  [58, 59] of 60" in failure.test
    assert f"# expected [{failure.expected[-2]:.8g}, {failure.expected[-1]:.8g}]" in failure.test


def test_a_name_that_looks_like_markup_or_is_long_stays_as_it_is():
    name = "[red]:x:" + 30 * " long"
    assert f"| {name} |" in markdown_table(["solver"], [[name]])
