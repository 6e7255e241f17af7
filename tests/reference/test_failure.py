"""`reference` raises rather than return an answer that it cannot vouch for."""

import cvxpy as cp
import pytest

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
