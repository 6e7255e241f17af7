"""Every claim is run once, and the figures that the docs quote are held to."""

import re

import numpy as np
import pytest

from proofs_check._report import page, text
from proofs_check._runner.catalogue import claim_ids
from proofs_check._runner.judge import Settings, judge
from tests.proofs_check.statements import PROVED, PROVED_IN_THE_PAPER, assert_pinned

pytestmark = pytest.mark.heavy

# The two sides of each erratum's counterexample.
COUNTEREXAMPLES = {
    "e1": ("printed", 3.5, 3.25),
    "e2": ("printed", 1, 0.357),
    "e3": ("printed", 209 / 108, 1.856),
    "e4": ("printed", np.array([5, 4, 0, 3, 2, 0, 7]) / 21, np.arange(1, 8) / 28),
    "e5": ("loop_ends", 0.5, 0.25),
    "e6": ("printed", 0.075, 1 / 30),
    "gap": ("chosen_afterwards", 2.331, 2),
}
FAIL_AS_PRINTED = {"theorem1", "algorithm2", "algorithm4", "algorithm5", *COUNTEREXAMPLES} - {"gap"}
LEAST_TIGHTNESS = dict.fromkeys(("lemma1", "lemma2", "lemma3", "series"), 0.9999) | dict.fromkeys(
    ("theorem1", "corollary1", "theorem2", "theorem3", "theorem4", "theorem4_sharpened"), 0.7
)


def unset_formulas(outcome):
    """TeX that the page would show as it was written."""
    html = page.render([outcome], Settings())
    return re.findall(r"\\[A-Za-z]+|\$", re.sub(r"<pre>.*?</pre>", "", html, flags=re.DOTALL))


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    for name in ("simplex", "curves", "figure_image"):
        monkeypatch.setattr(page.figures, name, lambda *_: "")


@pytest.mark.parametrize("name", claim_ids())
def test_claim(name):
    outcome = judge(name, Settings())

    assert outcome.verdict == outcome.expected, "\n".join(text.problems(outcome))
    assert outcome.caught == outcome.planted > 0
    assert outcome.proved == (name in PROVED)
    assert outcome.steps_proved == bool(re.fullmatch("algorithm[2-5]", name))
    assert all(step.faults for step in outcome.steps if step.proved and outcome.proved)
    assert_pinned(outcome)
    if name in LEAST_TIGHTNESS:
        assert LEAST_TIGHTNESS[name] <= outcome.tightness <= 1 + 1e-9
    if name in COUNTEREXAMPLES:
        step_name, left, right = COUNTEREXAMPLES[name]
        (step,) = (step for step in outcome.steps if step.name == step_name)
        assert outcome.verdict == step.verdict == "refuted"
        assert step.witness.left == pytest.approx(left, abs=5e-4)
        assert step.witness.right == pytest.approx(right, abs=5e-4)
    assert not unset_formulas(outcome)
    assert outcome.printed == ("fails" if name in FAIL_AS_PRINTED else outcome.section and "holds")
    assert set(outcome.errata) <= set(claim_ids())
    assert all(step.curve for step in outcome.steps if step.plot)


def test_the_papers_claims_are_all_found_in_its_order():
    expected = (
        f"{PROVED_IN_THE_PAPER} algorithm2 algorithm3 algorithm4 algorithm5"
        " e1 e2 e3 e4 e5 e6 gap coverage series variance"
    )
    assert " ".join(name for name in claim_ids() if name in expected.split()) == expected
