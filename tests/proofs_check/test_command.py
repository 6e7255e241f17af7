"""`python -m proofs_check`, on the project's claims and on files that a user writes."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from proofs_check import Claim, Run
from proofs_check._cli import main
from proofs_check._runner.catalogue import claim_ids
from tests.claim_files import HEAD, SOUND, step


def run_json(capsys, *arguments):
    status = main([*arguments, "--json"])
    out, err = capsys.readouterr()
    return status, json.loads(out, parse_constant=pytest.fail)["claims"], err


ERRATUM = step("yield at_most(3, 2)", "role='counterexample'")


@pytest.mark.parametrize(
    ("steps", "verdict", "reason"),
    [
        (SOUND, "holds", None),
        (SOUND + ERRATUM, "refuted", None),
        (SOUND + step("yield at_most(3, 2, w=[0.1])"), "refuted", "right 2.0, at w = [0.1]"),
        (SOUND + step("yield at_most(1, 2)", "role='counterexample'"), "holds", "other: holds"),
        (SOUND + ERRATUM + step("yield at_most(3, 2)"), "inconclusive", "other: refuted"),
        (step("yield at_most(1, 2)"), "inconclusive", "no fault is planted"),
        ("", "inconclusive", "no fault is planted"),
        (step("yield at_most(x, 2)", "faults={'f': {'x': 1}}"), "inconclusive", "missed"),
        (step("yield at_most(1 / (1 - x), 2)", "faults={'f': {'x': 1}}"), "inconclusive", "Zero"),
        (SOUND + step("yield from ()"), "inconclusive", "compared nothing"),
        (SOUND + step("yield True"), "inconclusive", "must yield comparisons"),
        (SOUND + step("yield at_most(float('nan'), 1)"), "inconclusive", "left nan"),
        (SOUND + step("yield mean_at_most([0.0, 1.0], 0.6)"), "inconclusive", "margin"),
    ],
)
def test_verdicts(written, capsys, steps, verdict, reason):
    status, (claim,), err = run_json(capsys, written(HEAD + steps))
    assert claim["verdict"] == verdict
    assert status == (reason is not None) == (claim["verdict"] != claim["expected"])
    assert reason in err if reason else err == ""


PROOF = """
import sympy
x = sympy.Symbol("x", real=True)
@claim.step(role="result", faults={"a wrong square": {"one": 2}})
def proof(run, one=1):
    yield prove(sympy.Eq((x + 1) * (x - 1), x**2 - one))
"""
SAMPLED = "yield at_most(1, 2)"


@pytest.mark.parametrize(
    ("steps", "proved"),
    [
        (PROOF, True),
        (PROOF + step(SAMPLED, "cross_check=True"), True),
        (PROOF + step("yield at_most(3, 2)", "cross_check=True"), False),
        (PROOF + step(SAMPLED), False),
        (PROOF + step(f"yield identity(x, x); {SAMPLED}"), False),
        (PROOF.replace('role="result", ', ""), False),
        (PROOF.replace('"one": 2', '"one": 1'), False),
        (SOUND, False),
    ],
)
def test_a_claim_is_proved_only_if_nothing_sampled_is_part_of_it(written, capsys, steps, proved):
    _, (claim,), _ = run_json(capsys, written(HEAD + steps))
    assert claim["proved"] is proved


@pytest.mark.parametrize(
    ("section", "role", "left", "printed", "status"),
    [
        (None, "step", 1, None, 0),
        ("A.1", "step", 1, "holds", 0),
        ("A.1", "step", 3, None, 1),
        ("A.1", "printed", 1, "holds", 0),
        ("A.1", "printed", 3, "fails", 1),
        ("A.1", "misprint", 3, "fails", 0),
        ("A.1", "misprint", 1, None, 1),
        ("A.1", "counterexample", 3, "fails", 0),
    ],
)
def test_the_printed_version_is_judged(written, capsys, section, role, left, printed, status):
    head = HEAD.replace("Claim()", f"Claim(section={section!r})")
    path = written(head + SOUND + step(f"yield at_most({left}, 2)", f"role={role!r}"))
    found, (claim,), _ = run_json(capsys, path)
    assert (claim["printed"], found) == (printed, status)


def test_a_program_is_never_called_proved(written, capsys):
    program = step(SAMPLED, "role='program'")
    _, (claim,), _ = run_json(capsys, written(HEAD + PROOF + program))
    assert (claim["proved"], claim["support"]) == (False, "steps proved, program sampled")
    _, (claim,), _ = run_json(capsys, written(HEAD + PROOF + SOUND + program))
    assert claim["support"] == "sampled"


def test_a_proved_step_shows_its_theorem_and_not_its_authors_formula(written, capsys, tmp_path):
    path = written(
        HEAD + PROOF.replace("claim.step(", "claim.step('1 = 2', ") + step(SAMPLED, "'x'")
    )
    _, (claim,), _ = run_json(capsys, path)
    assert [step["latex"] for step in claim["steps"]] == [r"(1 + x) \, (x - 1) = x^{2} - 1", "x"]
    main([path])
    assert "1 = 2" not in capsys.readouterr().out


def test_what_a_claim_prints_stays_out_of_the_json(written, capsys):
    path = written(HEAD + "print('loading')" + SOUND + step(f"print('running'); {SAMPLED}"))
    status, _, err = run_json(capsys, path)
    assert (status, set(err.split())) == (0, {"loading", "running"})


def test_a_failure_prints_the_command_that_replays_it(written, capsys):
    path = written(HEAD + SOUND + step("yield at_most(1 + run.rng.random(), run.effort(2, 1))"))
    status, first, err = run_json(capsys, path, "--seed", "7", "--thorough")
    arguments = shlex.split(err.split("replay: python -m proofs_check")[1])
    assert status == 1
    assert run_json(capsys, *arguments)[1] == first
    assert run_json(capsys, path, "--seed", "8", "--thorough")[1] != first


@pytest.mark.heavy
def test_several_claims_run_in_workers_and_give_one_json_object(written, tmp_path):
    command = [sys.executable, "-m", "proofs_check", "e6", "--json", written(HEAD + SOUND)]
    done = subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parents[2])
    summary = [
        tuple(claim[key] for key in ("id", "verdict", "expected", "tightness"))
        for claim in json.loads(done.stdout)["claims"]
    ]
    assert summary == [("e6", "refuted", "refuted", 2.25), ("my claim", "holds", "holds", 0.5)]


def test_list(capsys):
    assert main(["--list"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == claim_ids()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lemma9"], "unknown claim 'lemma9'"),
        (["_trees"], "unknown claim"),
        (["absent.py"], "No such file"),
        (["--seed", "-1"], "--seed must be at least 0"),
        (["--seed", "x"], "--seed"),
        (["--report", "absent/report.html"], "existing folder"),
        (["--report", "."], "existing folder"),
        (["e6", "--report", "mine.py"], "mine.py, a claim"),
        (["e6", "--report", "e5"], "e5, a claim"),
        (["--list", "--json"], "--list runs nothing"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(capsys, arguments, message):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1", "does not define `claim"),
        ("def (", "invalid syntax"),
        (HEAD + step("yield at_most(x, 1)", "faults={'f': {'y': 2}}"), "argument 'y'"),
    ],
)
def test_a_broken_file_is_refused(written, capsys, text, message):
    with pytest.raises(SystemExit, match="2"):
        main([written(text)])
    assert message in capsys.readouterr().err


def test_an_interrupt_exits_with_130_and_one_line(written, capsys):
    with pytest.raises(SystemExit, match="130"):
        main([written(HEAD + step("raise KeyboardInterrupt"))])
    assert capsys.readouterr() == ("", "proofs_check: interrupted\n")


@pytest.mark.heavy
def test_trials_keep_their_digits_in_worker_processes():
    def digits(rng):
        from mpmath import mp

        return mp.dps

    assert Run(np.random.default_rng(0), _jobs=2).repeat(digits, 2).tolist() == [60, 60]


def test_a_misused_decorator_says_so():
    with pytest.raises(TypeError, match="with brackets"):
        Claim().step(lambda run: ())
    with pytest.raises(ValueError, match="role must be"):
        Claim().step(role="lemma")
    with pytest.raises(ValueError, match="no formula of the appendix"):
        Claim().step(covers="(99)")
    with pytest.raises(ValueError, match="plant faults in the repair"):
        Claim().step(role="counterexample", faults={"f": {}})


@pytest.mark.heavy
def test_the_claims_in_the_docs_hold(written, capsys):
    page = (Path(__file__).parents[2] / "docs" / "proofs.md").read_text(encoding="utf-8")
    pinsker, exploration = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    for example, least_tightness in ((pinsker, 0.999), (exploration, 0.5)):
        status, (claim,), _ = run_json(capsys, written(example))
        assert (status, claim["verdict"]) == (0, "holds")
        assert claim["tightness"] > least_tightness
