"""The paper's proofs rest on what the manual says, and their cross-checks raise no false alarm."""

import ast
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from mpmath import mp

from proofs_check import Run, claims
from proofs_check._report import text
from proofs_check._runner.cases import DIGITS
from proofs_check._runner.catalogue import load
from proofs_check._runner.claim import MUST_FAIL
from proofs_check._runner.judge import Settings, _judge_step, judge
from tests.proofs_check.statements import PROVED, pinned

CLAIMS = Path(claims.__file__).parent
LONG = settings.get_current_profile_name() == "long"
SEEDS = range(100)

ASSUMPTIONS = {
    "Algorithm 1 starts at the uniform weights",
    "Algorithm 1 steps by the formulas of Appendix B",
    "Algorithm 1 draws by the weights",
    "Algorithm 1 divides the drawn loss by its chance",
    "Algorithm 1 moves x by a mirror step",
    "The weights are given by the section's formulas",
    "The losses are convex",
    "The multipliers exist",
    "The multiplier is at the peak of the dual, which exists",
}


def imports_of(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    found = (node for node in nodes if isinstance(node, ast.ImportFrom))
    return {f"{node.module}.{alias.name}" for node in found for alias in node.names}


def test_the_claims_use_only_public_names():
    used = {name for path in CLAIMS.rglob("*.py") for name in imports_of(path)}
    assert "proofs_check.sums.Argument" in used
    assert not {name for name in used if name.startswith("proofs_check._")}


def test_no_proof_imports_an_erratum():
    paths = [path for path in CLAIMS.rglob("*.py") if path.stem in PROVED]
    used = {name for path in (*paths, *CLAIMS.glob("games/*.py")) for name in imports_of(path)}
    assert len(paths) == len(PROVED)
    assert not {name for name in used if ".errata" in name}


@pytest.mark.parametrize("name", PROVED)
def test_no_proved_statement_is_written_a_second_time_in_tex(name):
    entry = load(name)
    assert not entry.formulas
    proofs = [step for step in entry.steps if not step.cross_check and step.role not in MUST_FAIL]
    assert not any(step.formula for step in proofs)


def test_only_the_algorithm_convexity_and_the_multipliers_are_assumed():
    lines = (line for name in PROVED for line in pinned()[name])
    assert {line.partition(": ")[2] for line in lines if line.startswith("H")} == ASSUMPTIONS


def draws_numbers(step):
    rng, fresh = np.random.default_rng(0), np.random.default_rng(0)
    list(step.check(Run(rng)))
    return rng.random() != fresh.random() or rng.bit_generator.seed_seq.n_children_spawned > 0


@pytest.mark.skipif(not LONG, reason="make stress runs it")
@pytest.mark.parametrize("name", PROVED)
def test_many_seeds_raise_no_false_alarm(name):
    """Only what depends on the seed is run again: the games, and the faults planted in them."""
    steps = [x if x.cross_check else replace(x, faults={}) for x in load(name).steps]
    with mp.workdps(DIGITS):
        for step, seed in product(filter(draws_numbers, steps), SEEDS):
            judged = _judge_step(step, Settings(seed))
            assert judged.verdict == judged.expected, (seed, judged.name, judged.witness)


@pytest.mark.skipif(not LONG, reason="make stress runs it")
@pytest.mark.parametrize("name", PROVED)
def test_a_thorough_run_raises_no_false_alarm(name):
    outcome = judge(name, Settings(thorough=True))
    assert outcome.proved, "\n".join(text.problems(outcome))
