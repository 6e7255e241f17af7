"""The two solvers: Ctrl-C inside Z3, and cvc5's second opinion."""

import json
import os
import signal
import sys
import threading

import pytest

from proofs_check._cli import main
from proofs_check._prover.kernel import solver
from proofs_check._runner import second_solver
from tests.claim_files import HEAD

SQUARES = """
import sympy
x, y = sympy.symbols("x y", real=True)
@claim.step(role="result", faults={"too much": {"two": 3}})
def squares(run, two=2):
    yield prove(two * x * y <= x**2 + y**2)
"""
SATISFIABLE = "(declare-const x0 Real)(assert (> (* x0 x0) 2.0))"


@pytest.fixture
def second_opinion(written, capsys, monkeypatch):
    monkeypatch.setattr(solver, "ACCEPTED", set())

    def ask():
        status = main([written(HEAD + SQUARES), "--second-solver", "--json"])
        out, err = capsys.readouterr()
        return status, json.loads(out)["second_solver"], err

    return ask


def test_cvc5_confirms_a_sound_proof(second_opinion):
    status, opinion, _ = second_opinion()
    assert status == 0
    assert opinion["confirmed"] == opinion["queries"] == len(solver.ACCEPTED) > 0


def test_a_wrong_answer_of_z3_exits_with_1(second_opinion, monkeypatch):
    monkeypatch.setattr(solver, "_unsatisfiable", lambda query: True)
    assert solver.contradictory(["(> (* v0 v0) 2.0)"])
    status, opinion, err = second_opinion()
    assert status == 1
    assert SATISFIABLE in opinion["contradicted"]
    assert f"satisfiable: {SATISFIABLE}" in err


def test_a_query_that_cvc5_cannot_decide_is_not_confirmed(second_opinion, monkeypatch):
    monkeypatch.setitem(second_solver.LIMITS, "rlimit-per", "1")
    status, opinion, err = second_opinion()
    assert status == 1
    assert opinion["confirmed"] + len(opinion["undecided"]) == opinion["queries"]
    assert "cannot decide" in err


def test_the_missing_extra_is_named_before_anything_runs(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "cvc5", None)
    with pytest.raises(SystemExit, match="2"):
        main(["--second-solver"])
    assert "fdro[second-solver]" in capsys.readouterr().err


@pytest.fixture
def interruptible():
    """A process that a shell starts in the background ignores Ctrl-C."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
@pytest.mark.parametrize("delay", [0.005, 0.011, 0.023, 0.05, 0.1])
def test_ctrl_c_is_never_taken_for_an_answer(delay):
    """Z3 handles the signal itself unless told not to, and its destructors swallow it."""
    reals = [f"v{place}" for place in range(6)]
    squares = " ".join(f"(* {x} {x} {x} {x} {x} {x})" for x in reals)

    def ask_until_interrupted():
        threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
        for size in range(1, 300):
            solver.contradictory([f"(< (+ {squares}) (* {delay * size:f} {' '.join(reals)}))"])

    with pytest.raises(KeyboardInterrupt):
        ask_until_interrupted()
