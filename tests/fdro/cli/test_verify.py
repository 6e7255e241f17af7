import json

import numpy as np
import pytest

import fast
import reference
from fdro._cli import verify_twins as verify


def test_every_default_k_agrees(cli):
    result = cli.json("verify --n 12")
    assert result["agrees"]
    assert {one["k"] for one in result["comparisons"]} == {-1, 0, 0.5, 1, 1.5, 2, 3}
    assert 0 < max(one["error"] for one in result["comparisons"]) < 1e-4


@pytest.mark.parametrize("k", verify.EVERY_K)
def test_the_inputs_meet_the_ball_and_the_floor(monkeypatch, k):
    def check(function, arrays, ball):
        p = getattr(fast, function)(*arrays, **ball)
        assert fast.divergence(p, k=k) == pytest.approx(ball["rho"])
        return p.size * p.min() == pytest.approx(ball["delta"])

    monkeypatch.setattr(verify, "compare", check)
    assert sum(verify.comparisons(k, 100, np.random.default_rng(0))) == 2


@pytest.mark.parametrize(
    ("function", "factor"), [("project", 1.001), ("mirror_step", np.nan), ("worst_case", 1 + 1e-6)]
)
def test_a_wrong_twin_is_a_mismatch(cli, monkeypatch, function, factor):
    right = getattr(fast, function)
    monkeypatch.setattr(fast, function, lambda *args, **ball: factor * right(*args, **ball))
    status, out, err = cli.run("verify --n 5 --k 2 --json")
    assert (status, json.loads(out)["agrees"]) == (1, False)
    assert "k = 2 (mismatch)" in err


def test_a_k_that_cvxpy_cannot_solve_is_not_a_pass(cli, monkeypatch):
    def give_up(*args):
        raise reference.SolverFailure("inaccurate")

    monkeypatch.setattr(verify, "compare", give_up)
    status, out, _ = cli.run("verify --k -1")
    assert (status, "unchecked" in out) == (1, True)


def test_the_table_has_a_row_for_each_k(cli):
    rows = [
        line.split("|") for line in cli.text("verify --n 5 --k 1 2").splitlines() if "ok" in line
    ]
    assert [(row[1].strip(), row[2].strip()) for row in rows] == [("1", "6"), ("2", "6")]
