"""Routines that are each subtly wrong. `check` must say where and how, with a small input."""

import math
from functools import partial

import numpy as np
import pytest

import fast
from fdro.testing import check
from tests.fdro.testing.routines import (
    CVAR,
    CVAR_WEIGHTS,
    EVAR,
    NO_BALL,
    SOFTMAX,
    TILTED,
    by_bisection,
    by_sorting,
    cvar_weights,
    evar,
    normalised,
    softmax,
    tilted,
)


def closed_form(losses, rho, spread=np.std):
    """Right at k = 2 while no weight is negative."""
    centred = losses - losses.mean()
    return (1 + np.sqrt(2 * rho / losses.size) * centred / spread(losses)) / losses.size


def with_spread(spread, losses, rho):
    """The closed form with this standard deviation, wherever the closed form applies."""
    right = by_sorting(losses, rho)
    return closed_form(losses, rho, spread) if right.min() > 0 < np.ptp(right) else right


def convicted(family, kind, *, passes=(), **options):
    """Register a routine, with the family that convicts it, of what, and those that it passes."""

    def register(routine):
        WRONG.append(pytest.param(routine, family, kind, passes, options, id=routine.__name__))
        return routine

    return register


WRONG = []


@convicted("ordinary", "outside the ball")
def overshoots_a_little(losses, rho):
    return by_sorting(losses, rho * 1.0001)


@convicted("ordinary", "wrong sum")
def pads_the_denominator(losses, rho):
    return by_sorting(losses, rho) / (1 + 1e-5)


@convicted("ordinary", "not optimal")
def uses_the_sample_variance(losses, rho):
    return with_spread(partial(np.std, ddof=1), losses, rho)


@convicted("ordinary", "not optimal")
def stops_bisecting_early(losses, rho):
    return by_bisection(halvings=26)(losses, rho)


@convicted("ordinary", "not optimal")
def forgets_to_unsort(losses, rho):
    return by_sorting(np.sort(losses), rho)


@convicted("ordinary", "input changed")
def centres_in_place(losses, rho):
    losses -= losses.mean()
    return by_sorting(losses, rho)


@convicted("ordinary", "wrong shape")
def returns_a_column(losses, rho):
    return by_sorting(losses, rho)[:, None]


@convicted("large ball", "negative weight", passes=["tiny ball"])
def never_clips(losses, rho):
    return closed_form(losses, rho)


@convicted("large ball", "not optimal", passes=["tiny ball"])
def clips_once(losses, rho):
    return normalised(np.maximum(closed_form(losses, rho), 0))


@convicted("all equal", "NaN", passes=["ties"])
def divides_by_the_range(losses, rho):
    return by_sorting(losses / np.ptp(losses), rho)


@convicted("negative", "not optimal", passes=["ordinary"])
def cuts_losses_at_zero(losses, rho):
    return by_sorting(losses.clip(0), rho)


@convicted("heavy tails", "not optimal", passes=["ordinary"])
def cuts_losses_at_100(losses, rho):
    return by_sorting(losses.clip(max=100), rho)


@convicted("offset 1e6", None, passes=["offset 1e3"])
def takes_the_variance_in_one_pass(losses, rho):
    return with_spread(lambda x: np.sqrt(np.mean(x**2) - x.mean() ** 2), losses, rho)


@convicted("scale 1e-20", "not optimal", passes=["scale 1e-6"])
def pads_the_deviation(losses, rho):
    return with_spread(lambda x: x.std() + 1e-15, losses, rho)


@convicted("offset 1e3", "not optimal", passes=["ties"])
def rounds_to_float32(losses, rho):
    return by_sorting(losses.astype(np.float32).astype(float), rho)


@convicted("tiny ball", "outside the ball", passes=["ordinary"])
def has_a_least_rho(losses, rho):
    return by_sorting(losses, max(rho, 1e-8))


@convicted("huge ball", "exception", passes=["ordinary", "offset 1e6", "large ball"])
def needs_the_ball_to_bind(losses, rho):
    if rho >= losses.size * (losses.size - 1) / 2:
        raise ValueError("f(a) and f(b) must have different signs")
    return by_sorting(losses, rho)


@convicted("negative in a huge ball", "not optimal", passes=["negative", "huge ball"])
def picks_the_corner_by_size(losses, rho):
    right = by_sorting(losses, rho)
    return right if right.max() < 1 else np.eye(losses.size)[np.abs(losses).argmax()]


@convicted("near ties", "not optimal", passes=["ties"])
def merges_near_ties(losses, rho):
    return by_sorting(np.where(np.isclose(losses, losses.max()), losses.max(), losses), rho)


@convicted("ties", "outside the ball", passes=["ordinary", "huge ball"])
def gives_all_to_the_first_of_the_ties(losses, rho):
    right = by_sorting(losses, rho)
    return right if right[losses < losses.max()].any() else np.eye(losses.size)[losses.argmax()]


@convicted("zeros", "outside the ball", passes=["mixed signs"])
def drops_zeros(losses, rho):
    weights = np.zeros(losses.size)
    weights[losses != 0] = by_sorting(losses[losses != 0], rho)
    return weights


@convicted("one row", "exception", passes=["ordinary"])
def looks_at_the_second_largest(losses, rho):
    return by_sorting(losses - np.sort(losses)[-2], rho)


@convicted("large n", "not optimal", passes=["ordinary"], largest_n=1500)
def keeps_the_top_thousand(losses, rho):
    return by_sorting(np.maximum(losses, np.sort(losses)[-1000:][0]), rho)


@convicted("offset 1e6", "NaN", passes=["tiny ball"], k=1)
def does_not_centre_the_softmax(losses, rho):
    t = np.ptp(np.log(fast.worst_case(losses, rho=rho, k=1))) / np.ptp(losses)
    return normalised(np.exp(t * losses))


@convicted("negative", "below the floor", passes=["ordinary"], delta=0.5)
def floors_too_low(losses, rho):
    return fast.worst_case(losses, rho=rho, delta=0.5 - 1e-4)


@convicted("mixed signs", "not optimal", passes=["tiny ball"], operation="project", delta=0.5)
def floors_after_shrinking(w, rho):
    return np.maximum(fast.project(w, rho=rho, delta=1e-9), 0.5 / w.size)


@convicted("ordinary", "not optimal", passes=["tiny ball"], operation="project")
def always_goes_to_the_boundary(w, rho):
    return by_sorting(w, rho)


@convicted("large ball", "not optimal", operation="mirror_step")
def steps_in_q_not_in_p(p, gain, rho):
    return fast.project(p + gain / p.size, rho=rho)


def worst_first(losses):
    return np.sort(losses)[::-1]


@convicted("tail within one row", "above the largest loss", passes=["share of 1"], **CVAR)
def takes_whole_rows_and_divides_by_the_tail(losses, share):
    tail = share * losses.size
    return worst_first(losses)[: math.ceil(tail)].sum() / tail


@convicted("boundary inside a row", "too low", passes=["tail within one row"], **CVAR)
def averages_whole_rows(losses, share):
    return worst_first(losses)[: math.ceil(share * losses.size)].mean()


@convicted("tail within one row", "NaN", passes=["boundary inside a row"], **CVAR)
def needs_a_whole_row(losses, share):
    order, tail = worst_first(losses), share * losses.size
    rows = int(tail)
    return (rows * order[:rows].mean() + (tail - rows) * order[min(rows, order.size - 1)]) / tail


@convicted("share of 1", "exception", passes=["ordinary", "tail of whole rows"], **CVAR)
def reads_past_the_last_row(losses, share):
    order, tail = worst_first(losses), share * losses.size
    return (order[: int(tail)].sum() + tail % 1 * order[int(tail)]) / tail


@convicted("tail of whole rows", None, passes=["ordinary", "boundary inside a row"], **CVAR)
def rounds_the_tail_in_two_ways(losses, share):
    order, tail = np.append(worst_first(losses), 0), share * losses.size
    return (order[: int(tail + 1e-9)].sum() + tail % 1 * order[int(tail)]) / tail


@convicted("ordinary", "too high", **CVAR)
def interpolates_the_quantile(losses, share):
    quantile = np.quantile(losses, 1 - share)
    return quantile + np.maximum(losses - quantile, 0).mean() / share


@convicted("negative", "above the largest loss", passes=["ordinary"], **CVAR)
def seeks_the_quantile_above_zero(losses, share):
    return min(c + np.maximum(losses - c, 0).mean() / share for c in np.maximum(losses, 0))


@convicted("ties at the quantile", "wrong sum", passes=["ordinary"], **CVAR_WEIGHTS)
def gives_each_tie_the_remainder(losses, share):
    quantile = losses[cvar_weights(losses, share) > 0].min()
    above = (losses > quantile) / (share * losses.size)
    return above + (losses == quantile) * (1 - above.sum())


@convicted("ties at the quantile", "above the cap", passes=["ordinary"], **CVAR_WEIGHTS)
def gives_one_tie_the_remainder(losses, share):
    quantile = losses[cvar_weights(losses, share) > 0].min()
    weights = (losses > quantile) / (share * losses.size)
    weights[np.argmax(losses == quantile)] = 1 - weights.sum()
    return weights


@convicted("near ties", "not optimal", passes=["ordinary"], **CVAR_WEIGHTS)
def sorts_in_float32(losses, share):
    return cvar_weights(losses.astype(np.float32), share)


@convicted("low temperature", "NaN", passes=["ordinary"], **TILTED)
def exponentiates_the_raw_losses(losses, temperature):
    return temperature * np.log(np.mean(np.exp(losses / temperature)))


@convicted("ordinary", "above the largest loss", passes=["one row"], **TILTED)
def sums_in_place_of_the_mean(losses, temperature):
    return tilted(losses, temperature) + temperature * np.log(losses.size)


@convicted("ordinary", "too high", passes=["all equal"], **TILTED)
def forgets_the_charge(losses, temperature):
    return softmax(losses, temperature) @ losses


@convicted("high temperature", None, passes=["ordinary"], **TILTED)
def pads_the_logarithm(losses, temperature):
    top = losses.max()
    return top + temperature * np.log(np.mean(np.exp((losses - top) / temperature)) + 1e-8)


@convicted("low temperature", "not optimal", passes=["high temperature"], **SOFTMAX)
def clips_the_exponent(losses, temperature):
    return normalised(np.exp(np.maximum((losses - losses.max()) / temperature, -10)))


@convicted(
    "negative at a low temperature", "NaN", passes=["negative", "low temperature"], **SOFTMAX
)
def centres_only_positive_losses(losses, temperature):
    return normalised(np.exp((losses - max(losses.max(), 0)) / temperature))


@convicted("ordinary", "too high", passes=["high temperature"], **{**TILTED, "k": 2})
def adds_the_variance_though_a_weight_is_zero(losses, temperature):
    return min(losses.mean() + losses.var() / (2 * temperature), losses.max())


@convicted("ties", "above the largest loss", passes=["tiny ball"], **EVAR)
def keeps_the_temperature_from_zero(losses, radius):
    return evar(losses, radius, least=1e-4)


@convicted("scale 1e6", "NaN", passes=["ordinary"], **NO_BALL)
def exponentiates_the_raw_gain(p, gain):
    return normalised(p * np.exp(gain))


@convicted("mixed signs", "not optimal", passes=["one row"], operation="project", size=None)
def clips_and_rescales(w):
    return normalised(np.maximum(w - (w.sum() - 1) / w.size, 0))


@pytest.mark.parametrize(("routine", "family", "kind", "passes", "options"), WRONG)
def test_it_fails_where_it_is_wrong(routine, family, kind, passes, options):
    result = check(routine, families=[*passes, family], **options)
    assert not result
    assert [row.name for row in result.families if row.wrong] == [family]
    assert kind is None or kind in {failure.kind for failure in result.failures}
    if routine not in (keeps_the_top_thousand, clips_the_exponent):  # their errors grow with n
        assert result.failures[0].arguments[0].size <= 4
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
