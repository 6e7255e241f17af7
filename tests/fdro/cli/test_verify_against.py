"""`fdro verify --against`, which runs the user's routine in a child process."""

import json
from pathlib import Path

import pytest

from tests.fdro.testing import routines

HONEST = Path(routines.__file__).read_text(encoding="utf-8")


def run(cli, source, options=""):
    Path("honest.py").write_text(HONEST, encoding="utf-8")
    Path("mine.py").write_text(f"from honest import *\n{source}", encoding="utf-8")
    return cli.run(f"verify --against mine.py:f --n 100 {options}")


def test_a_right_routine_passes_and_what_it_prints_stays_out_of_the_json(cli):
    source = "print('hello'); f = by_bisection('project', k=1, delta=0.5)"
    status, out, _ = run(cli, source, "--operation project --k 1 --delta 0.5 --tol 1e-8 --json")
    result = json.loads(out)
    assert (status, result["passed"], result["failures"], result["tol"]) == (0, True, [], 1e-8)
    assert [timing["n"] for timing in result["timings"]] == [10, 100]


def test_a_risk_of_another_convention_is_named_in_the_json_and_in_the_last_line(cli):
    source = "def f(x, level): return cvar(x, 1 - level)"
    status, out, err = run(cli, source, "--operation risk --size share --json")
    result = json.loads(out)
    assert (status, result["size"]) == (1, "share")
    assert "complement" in result["diagnosis"]
    assert result["diagnosis"] in err


def test_a_step_with_no_ball_takes_no_size_and_may_be_in_float32(cli):
    source = "def f(p, gain): return exponentiated_gradient(p, gain.astype('float32'))"
    assert run(cli, source, "--operation mirror_step --size none --k 1 --float32")[0] == 0


def test_a_wrong_routine_exits_1_with_a_test_to_paste(cli, monkeypatch):
    status, out, err = run(cli, "def f(x, rho): return by_sorting(x, max(rho, 1e-8))")
    assert status == 1
    assert "f is wrong on: tiny ball" in err
    names = {}
    exec(out[out.index("def test_") : out.index("| family")], names)
    monkeypatch.syspath_prepend(".")
    with pytest.raises(AssertionError):
        names["test_tiny_ball_outside_the_ball"]()


@pytest.mark.parametrize(
    ("body", "kind"),
    [("sum(__import__('itertools').count())", "timeout"), ("__import__('os')._exit(3)", "crash")],
)
def test_a_hang_in_compiled_code_or_a_crash_is_a_failure(cli, body, kind):
    source = f"def f(x, rho): return {body} if x.size == 1 else by_sorting(x, rho)"
    status, out, _ = run(cli, source, "--timeout 1 --json")
    result = json.loads(out)
    assert (status, [failure["kind"] for failure in result["failures"]]) == (1, [kind])
    assert [family["tried"] for family in result["families"][:3]] == [24, 1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against mine.py", "FILE.py:NAME or MODULE:NAME"),
        ("--against absent.py:f", "No such file"),
        ("--against broken.py:f", "SyntaxError"),
        ("--against mine:g", "has no attribute 'g'"),
        ("--against mine.py:f", "must take (losses, rho), not (x, radius, k)"),
        ("--against mine.py:f --k 1 2", "one --k"),
        ("--against mine.py:f --tol 0", "tol must"),
        ("--size share", "--size needs --against"),
        ("--delta 0.5", "--delta needs --against"),
    ],
)
def test_a_bad_target_gets_one_line(cli, options, message):
    files = {"mine.py": "def f(x, radius, k): pass", "broken.py": "def f("}
    assert message in cli.refusal(f"verify {options}", **files)
