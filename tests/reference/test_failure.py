"""`reference` raises rather than return an answer that it cannot vouch for."""

import cvxpy as cp
import numpy as np
import pytest

import fast
import reference
from reference import _solve


def test_an_unreachable_tolerance_is_reported(monkeypatch):
    monkeypatch.setattr(_solve, "ATTEMPTS", ((1e-30, 0.9),))
    with pytest.raises(reference.SolverFailure, match="Clarabel ended with"):
        reference.worst_case([1, 2, 4], rho=0.5, k=1.5)


def spoil_answers(monkeypatch, factors):
    solve, factors = cp.Problem.solve, iter(factors)

    def solve_badly(problem, **options):
        solve(problem, **options)
        factor = next(factors, 1)
        for variable in problem.variables():
            variable.value = factor * variable.value

    monkeypatch.setattr(cp.Problem, "solve", solve_badly)


def test_an_infeasible_answer_is_reported(monkeypatch):
    spoil_answers(monkeypatch, [1.001] * len(_solve.ATTEMPTS))
    with pytest.raises(reference.SolverFailure, match="outside the set"):
        reference.worst_case([1, 2, 4], rho=0.5)


def test_an_infeasible_answer_is_tried_again(monkeypatch):
    spoil_answers(monkeypatch, [1.001])
    assert reference.worst_case([1, 2, 4], rho=0.5).sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("k", [1e-9, 1 - 1e-9])
def test_k_too_near_a_limit_is_refused(k):
    with pytest.raises(reference.SolverFailure, match=f"use k = {round(k)}"):
        reference.worst_case([1, 2, 4], rho=0.5, k=k)


def test_an_overflowing_objective_is_refused():
    with pytest.raises(reference.SolverFailure, match="scale the input"):
        reference.project([1e-100, 1], rho=0.5, k=-10)


def test_an_answer_that_leaves_the_ball_unspent_is_reported(monkeypatch):
    spoil_answers(monkeypatch, [0.999] * len(_solve.ATTEMPTS))
    with pytest.raises(reference.SolverFailure, match="from optimal"):
        reference.worst_case([1, 2, 4], rho=0.5, delta=0.1)


def stall(monkeypatch, spoil):
    """Make Clarabel call every answer inaccurate, after `spoil` has changed q."""
    solve = cp.Problem.solve

    def solve_and_stall(problem, **options):
        solve(problem, **options)
        q = max(problem.variables(), key=lambda variable: variable.size)
        problem.solution.primal_vars[q.id] = spoil(q.value)
        problem.solution.status = cp.OPTIMAL_INACCURATE
        problem.unpack(problem.solution)

    monkeypatch.setattr(cp.Problem, "solve", solve_and_stall)


@pytest.mark.parametrize("delta", [None, 0.8])
@pytest.mark.parametrize("k", [-1, 0, 0.5, 1, 2, 3])
def test_a_stalled_answer_counts_if_its_duality_gap_is_small(monkeypatch, k, delta):
    stall(monkeypatch, lambda q: q)
    ball = {"rho": 0.5, "k": k, "delta": delta}
    expected = fast.worst_case([-3, 2, 4], **ball)
    assert reference.worst_case([-3, 2, 4], **ball) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("k", [-1, 1, 2])
def test_a_stalled_answer_that_is_feasible_but_wrong_is_reported(monkeypatch, k):
    stall(monkeypatch, lambda q: q[[1, 0, 2]])  # the same sum and divergence
    with pytest.raises(reference.SolverFailure, match="optimal_inaccurate"):
        reference.worst_case([1, 1.01, 4], rho=0.5, k=k)


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [0, 9, 18])
def test_projections_on_which_clarabel_always_stalls_are_solved(seed):
    rng = np.random.default_rng(seed)
    w = rng.permutation(np.linspace(0.5, 1.5, 300)) * rng.uniform(0.8, 1.2, 300) / 300
    ball = {"rho": 6.0, "k": -1, "delta": 0.8}
    assert 300 * np.abs(reference.project(w, **ball) - fast.project(w, **ball)).max() < 1e-4
