"""`check` of shares, temperatures, risks and steps with no ball: right routines, and wrong ones."""

import math
from functools import partial

import numpy as np
import pytest

import reference
from fdro import robust_risk
from fdro.testing import check
from fdro.testing._check.case import Case, Task
from fdro.testing._check.families import cases_of, families
from fdro.testing._check.oracles import EXACT, FAST
from tests.fdro.testing.routines import (
    by_bisection,
    by_sorting,
    chi_square_penalised,
    cvar,
    cvar_weights,
    evar,
    exponentiated_gradient,
    normalised,
    onto_simplex,
    penalised_weights,
    softmax,
    tilted,
)

CVAR = {"operation": "risk", "size": "share"}
CVAR_WEIGHTS = {"size": "share"}
TILTED = {"operation": "risk", "size": "temperature", "k": 1}
SOFTMAX = {"size": "temperature", "k": 1}
EVAR = {"operation": "risk", "size": "radius", "k": 1}
NO_BALL = {"operation": "mirror_step", "size": None, "k": 1}

RIGHT = [
    (cvar, CVAR),
    (cvar_weights, CVAR_WEIGHTS),
    (robust_risk, CVAR),
    (tilted, TILTED),
    (softmax, SOFTMAX),
    (penalised_weights, {"size": "temperature"}),
    (partial(penalised_weights, k=0), {"size": "temperature", "k": 0}),
    (chi_square_penalised, {"operation": "risk", "size": "temperature"}),
    (evar, EVAR),
    (lambda x, radius: by_sorting(x, radius * x.size), {"size": "radius"}),
    (lambda x, rho: by_bisection(delta=0.5)(x, rho) @ x, {"operation": "risk", "delta": 0.5}),
    (exponentiated_gradient, NO_BALL),
    (onto_simplex, {"operation": "project", "size": None}),
]


@pytest.mark.parametrize(("routine", "options"), RIGHT)
def test_a_plain_routine_passes(routine, options):
    result = check(routine, **options, largest_n=300)
    assert result.passed, str(result)
    assert result.diagnosis is None
    assert sum(family.skipped for family in result.families) < 15


@pytest.mark.parametrize(
    "task",
    [
        Task("project", "rho", 3.0, None),
        Task("mirror_step", "rho", 0.0, 0.5),
        Task("worst_case", "share", 2.0, None),
        Task("worst_case", "temperature", 3.0, None),
        Task("worst_case", "temperature", -1.0, None),
        Task("mirror_step", None, 0.0, None),
    ],
)
def test_the_oracle_agrees_with_fast_on_every_family(task):
    rng = np.random.default_rng(0)
    for name, family in families(task.size, 100).items():
        for case in cases_of(family._replace(lengths=(4,)), task, 100, rng):
            assert case.error(FAST.weights(case), EXACT.weights(case)) <= 1e-9, name


@pytest.mark.heavy
@pytest.mark.parametrize("size", ["rho", "share", "temperature"])
def test_the_oracle_agrees_with_cvxpy(size):
    losses = np.array([0.3, -1.0, 2.0, 0.7, 0.7])
    case = Case(Task("risk", size, 1.5, None), (losses,), 0.3)
    expected = reference.robust_weights(losses, k=1.5, **{size: 0.3})
    assert EXACT.weights(case) == pytest.approx(expected, abs=1e-4)


def test_ties_at_the_quantile_may_share_their_weight_in_any_way_below_the_cap():
    def kinds(*weights):
        result = check(lambda x, share: weights, size="share", inputs=[([3, 2, 2, 2, 1], 0.5)])
        return [failure.kind for failure in result.failures]

    assert kinds(0.4, 0.2, 0.2, 0.2, 0) == kinds(0.4, 0, 0.4, 0.2, 0) == []
    assert kinds(0.4, 0, 0.401, 0.199, 0) == ["above the cap"]
    assert kinds(0.399, 0.201, 0.2, 0.2, 0) == kinds(0.4, 0.2, 0.2, 0.199, 0.001) == ["not optimal"]


@pytest.mark.parametrize(
    ("routine", "options"), [(cvar, CVAR), (cvar_weights, CVAR_WEIGHTS), (softmax, SOFTMAX)]
)
def test_a_routine_in_float32_is_judged_on_what_float32_can_resolve(routine, options):
    def single(losses, size):
        return routine(losses.astype(np.float32), size)

    assert not check(single, **options, tol=1e-3, families=["offset 1e6"])
    result = check(single, **options, float32=True, largest_n=300)
    assert result.passed, str(result)
    assert sum(family.tried for family in result.families) > 170
    assert "too ill-conditioned to judge" in result.summary
    wrong = check(lambda x, a: single(x, 0.98 * a), **options, float32=True, families=["ordinary"])
    assert "float32=True" in wrong.failures[0].test


def test_an_infinite_ball_may_be_given():
    def step(p, gain, rho):
        return exponentiated_gradient(p, gain / 3)

    (failure,) = check(step, "mirror_step", k=1, inputs=[([0.5, 0.5], [0, 1], math.inf)]).failures
    assert failure.expected == pytest.approx(exponentiated_gradient(*failure.arguments))
    names = {"step": lambda p, gain, rho: exponentiated_gradient(p, gain)}
    exec(failure.test, names)
    names["test_given_not_optimal"]()


def convicted(family, kind, options, passes=()):
    """Register a routine, with the family that convicts it, of what, and those that it passes."""

    def register(routine):
        WRONG.append(pytest.param(routine, family, kind, passes, options, id=routine.__name__))
        return routine

    return register


WRONG = []


def worst_first(losses):
    return np.sort(losses)[::-1]


@convicted("tail within one row", "above the largest loss", CVAR, ["share of 1"])
def takes_whole_rows_and_divides_by_the_tail(losses, share):
    tail = share * losses.size
    return worst_first(losses)[: math.ceil(tail)].sum() / tail


@convicted("boundary inside a row", "too low", CVAR, ["tail within one row"])
def averages_whole_rows(losses, share):
    return worst_first(losses)[: math.ceil(share * losses.size)].mean()


@convicted("tail within one row", "NaN", CVAR, ["boundary inside a row"])
def needs_a_whole_row(losses, share):
    order, tail = worst_first(losses), share * losses.size
    rows = int(tail)
    return (rows * order[:rows].mean() + (tail - rows) * order[min(rows, order.size - 1)]) / tail


@convicted("share of 1", "exception", CVAR, ["ordinary", "tail of whole rows"])
def reads_past_the_last_row(losses, share):
    order, tail = worst_first(losses), share * losses.size
    return (order[: int(tail)].sum() + tail % 1 * order[int(tail)]) / tail


@convicted("tail of whole rows", None, CVAR, ["ordinary", "boundary inside a row"])
def rounds_the_tail_in_two_ways(losses, share):
    order, tail = np.append(worst_first(losses), 0), share * losses.size
    return (order[: int(tail + 1e-9)].sum() + tail % 1 * order[int(tail)]) / tail


@convicted("ordinary", "too high", CVAR)
def interpolates_the_quantile(losses, share):
    quantile = np.quantile(losses, 1 - share)
    return quantile + np.maximum(losses - quantile, 0).mean() / share


@convicted("negative", "above the largest loss", CVAR, ["ordinary"])
def seeks_the_quantile_above_zero(losses, share):
    return min(c + np.maximum(losses - c, 0).mean() / share for c in np.maximum(losses, 0))


@convicted("ties at the quantile", "wrong sum", CVAR_WEIGHTS, ["ordinary"])
def gives_each_tie_the_remainder(losses, share):
    quantile = losses[cvar_weights(losses, share) > 0].min()
    above = (losses > quantile) / (share * losses.size)
    return above + (losses == quantile) * (1 - above.sum())


@convicted("ties at the quantile", "above the cap", CVAR_WEIGHTS, ["ordinary"])
def gives_one_tie_the_remainder(losses, share):
    quantile = losses[cvar_weights(losses, share) > 0].min()
    weights = (losses > quantile) / (share * losses.size)
    weights[np.argmax(losses == quantile)] = 1 - weights.sum()
    return weights


@convicted("near ties", "not optimal", CVAR_WEIGHTS, ["ordinary"])
def sorts_in_float32(losses, share):
    return cvar_weights(losses.astype(np.float32), share)


@convicted("low temperature", "NaN", TILTED, ["ordinary"])
def exponentiates_the_raw_losses(losses, temperature):
    return temperature * np.log(np.mean(np.exp(losses / temperature)))


@convicted("ordinary", "above the largest loss", TILTED, ["one row"])
def sums_in_place_of_the_mean(losses, temperature):
    return tilted(losses, temperature) + temperature * np.log(losses.size)


@convicted("ordinary", "too high", TILTED, ["all equal"])
def forgets_the_charge(losses, temperature):
    return softmax(losses, temperature) @ losses


@convicted("high temperature", None, TILTED, ["ordinary"])
def pads_the_logarithm(losses, temperature):
    top = losses.max()
    return top + temperature * np.log(np.mean(np.exp((losses - top) / temperature)) + 1e-8)


@convicted("low temperature", "not optimal", SOFTMAX, ["high temperature"])
def clips_the_exponent(losses, temperature):
    return normalised(np.exp(np.maximum((losses - losses.max()) / temperature, -10)))


@convicted("negative at a low temperature", "NaN", SOFTMAX, ["negative", "low temperature"])
def centres_only_positive_losses(losses, temperature):
    return normalised(np.exp((losses - max(losses.max(), 0)) / temperature))


@convicted("ordinary", "too high", {**TILTED, "k": 2}, ["high temperature"])
def adds_the_variance_though_a_weight_is_zero(losses, temperature):
    return min(losses.mean() + losses.var() / (2 * temperature), losses.max())


@convicted("ties", "above the largest loss", EVAR, ["tiny ball"])
def keeps_the_temperature_from_zero(losses, radius):
    return evar(losses, radius, least=1e-4)


@convicted("scale 1e6", "NaN", NO_BALL, ["ordinary"])
def exponentiates_the_raw_gain(p, gain):
    return normalised(p * np.exp(gain))


@convicted("mixed signs", "not optimal", {**NO_BALL, "operation": "project", "k": 2}, ["one row"])
def clips_and_rescales(w):
    return normalised(np.maximum(w - (w.sum() - 1) / w.size, 0))


@pytest.mark.parametrize(("routine", "family", "kind", "passes", "options"), WRONG)
def test_it_fails_where_it_is_wrong(routine, family, kind, passes, options):
    result = check(routine, families=[*passes, family], **options)
    assert [row.name for row in result.families if row.wrong] == [family]
    assert kind is None or kind in {failure.kind for failure in result.failures}
    assert result.diagnosis is None
    names = {routine.__name__: routine}
    exec(result.failures[0].test.replace(f"from {__name__} import", "#"), names)
    with pytest.raises(AssertionError):
        next(test for name, test in names.items() if name.startswith("test_"))()


def test_an_evar_above_the_largest_of_three_losses():
    inputs = [([1, 2, 2], -math.log(0.05))]
    assert check(evar, **EVAR, inputs=inputs)
    (failure,) = check(keeps_the_temperature_from_zero, **EVAR, inputs=inputs).failures
    assert failure.kind == "above the largest loss"
    assert failure.returned > failure.expected == failure.arguments[0].max()
