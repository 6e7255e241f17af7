"""Routines that are each subtly wrong. `check` must say where and how, with a small input."""

from functools import partial

import numpy as np
import pytest

import fast
from fdro.testing import check
from tests.fdro.testing.routines import by_bisection, by_sorting, normalised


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
def takes_rho_for_the_radius(losses, rho):
    return by_sorting(losses, rho * losses.size)


@convicted("ordinary", "not optimal")
def has_no_half_in_f(losses, rho):
    return by_sorting(losses, rho / 2)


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


@convicted("ordinary", None, k=0)
def reverses_the_divergence(losses, rho):
    return fast.worst_case(losses, rho=rho, k=1)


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


@pytest.mark.parametrize(("routine", "family", "kind", "passes", "options"), WRONG)
def test_it_fails_where_it_is_wrong(routine, family, kind, passes, options):
    result = check(routine, families=[*passes, family], **options)
    assert not result
    assert [row.name for row in result.families if row.wrong] == [family]
    assert kind is None or kind in {failure.kind for failure in result.failures}
    if family != "large n":
        assert result.failures[0].arguments[0].size <= 4
