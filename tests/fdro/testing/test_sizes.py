"""`check` of shares, temperatures, risks and steps with no ball passes right routines."""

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
    CVAR,
    CVAR_WEIGHTS,
    EVAR,
    NO_BALL,
    SOFTMAX,
    TILTED,
    by_bisection,
    by_sorting,
    chi_square_penalised,
    cvar,
    cvar_weights,
    evar,
    exponentiated_gradient,
    onto_simplex,
    penalised_weights,
    softmax,
    tilted,
)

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
