"""`reference` raises rather than return an answer that it cannot vouch for."""

import pytest

import reference
from reference import _solve, _twins


def test_an_unreachable_tolerance_is_reported(monkeypatch):
    monkeypatch.setattr(_solve, "ATTEMPTS", ((1e-30, 0.9),))
    with pytest.raises(reference.SolverFailure, match="Clarabel ended with"):
        reference.worst_case([1, 2, 4], rho=0.5, k=1.5)


def test_an_infeasible_answer_is_reported(monkeypatch):
    def solve_badly(problem):
        _solve.solve(problem)
        for variable in problem.variables():
            variable.value = 1.001 * variable.value

    monkeypatch.setattr(_twins, "solve", solve_badly)
    with pytest.raises(reference.SolverFailure, match="outside the set"):
        reference.worst_case([1, 2, 4], rho=0.5)


@pytest.mark.parametrize("k", [1e-9, 1 - 1e-9])
def test_k_too_near_a_limit_is_refused(k):
    with pytest.raises(reference.SolverFailure, match=f"use k = {round(k)}"):
        reference.worst_case([1, 2, 4], rho=0.5, k=k)


def test_an_overflowing_objective_is_refused():
    with pytest.raises(reference.SolverFailure, match="scale the input"):
        reference.project([1e-100, 1], rho=0.5, k=-10)
