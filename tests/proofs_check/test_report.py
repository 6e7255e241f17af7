"""What a reader sees: the terminal's table and steps, and the HTML page."""

import io
import json
import re
import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import matplotlib
import pytest
import sympy

from proofs_check._cli import main
from proofs_check._prover.printing import text as plain
from proofs_check._report import argument, graph, page
from proofs_check._report.errata import manual_page
from proofs_check._report.tex import as_mathml, as_text
from proofs_check._runner.appendix import KEYS
from proofs_check._runner.catalogue import load
from proofs_check._runner.judge import Settings, judge
from tests.claim_files import HEAD, SOUND, step

RHO = "\N{GREEK SMALL LETTER RHO}"
FORMULAS = r"""("x^2", r"\text{<script>}", "x^1^2<i>", r"\href{http://example.org}{x}")"""


def test_one_claim_prints_its_steps_with_their_formulas_and_the_table(capsys):
    assert main(["e6"]) == 0
    out = capsys.readouterr().out
    assert "$" not in out
    assert "2. Expression (19) is non-increasing" in out
    assert "g(β) ≤ g(" in out
    assert "counterexample: left 0.075, right 0.0333333" in out
    assert "exact fractions" in out
    assert re.search(r"as printed +as repaired.*\ne6 +fails +(sampled|proved) +2\.2500", out)


def test_a_printed_bound_has_its_own_tightness(written, capsys):
    head = HEAD.replace("Claim()", "Claim(section='A.7')")
    assert main([written(head + SOUND + step("yield at_most(1, 400)", "role='printed'"))]) == 0
    assert re.search(r"holds \(0\.0025\) +sampled +0\.5000", capsys.readouterr().out)


def test_a_pipe_without_greek_letters_gets_escapes_and_tex(written, monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding="cp1252")
    monkeypatch.setattr(sys, "stdout", pipe)
    steps = SOUND + step(f"print('{RHO}'); yield at_most(1, 2)", r"r'\rho \leq 2'")
    path = written(HEAD.replace("A title", RHO) + steps)
    assert main([path]) == main([path, "--list"]) == 0
    pipe.seek(0)
    out = pipe.read()
    assert out.count(r"\u03c1") == 2
    assert r"\rho \leq 2" in out


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"\frac{a}{2} \sum_{i : p_i > 0} p_{t,i}^{1-k}", "a/2 ∑_{i : p_i > 0} p_{t,i}^{1-k}"),
        (r"\max \left( \frac{\delta}{n \lambda}, \, \mathrm{Reg} \right)", "max( δ/(n λ), Reg )"),
        (r"\frac{(a) (b)}{(c)} \{ \|g\|_*^2 \}", "((a) (b))/((c)) { ‖g‖_*^2 }"),
        (r"\unknown x", r"\unknown x"),
    ],
)
def test_formulas_as_text(tex, text):
    assert as_text(tex) == text


@pytest.mark.heavy
def test_a_users_report_is_self_contained_and_keeps_text_as_text(written, tmp_path, capsys):
    head = HEAD.replace("A title", f"<b>[/red] {RHO}\n\nPay $5 or $10").replace("()", FORMULAS)
    plotted = step("yield from (at_most(T, 5, T=T) for T in (1, 9))", "plot='T'")
    report = tmp_path / "report.html"
    with matplotlib.rc_context({"text.usetex": True, "text.latex.preamble": r"\broken"}):
        assert main([written(head + SOUND + plotted), "--report", str(report), "--seed", "7"]) == 1
    assert "<b>[/red]" in capsys.readouterr().out

    html = report.read_text(encoding="utf-8")
    assert f"&lt;b&gt;[/red] {RHO}" in html
    assert "<msup><mi>x</mi><mn>2</mn></msup>" in html
    assert "<mtext>&lt;script&gt;</mtext>" in html
    assert "<code>x^1^2&lt;i&gt;</code>" in html
    assert "Pay $5 or $10." in html
    assert "example.org" not in html
    assert "tightness against T" in html
    assert "refuted (expected: holds)" in html
    assert re.search(r"fdro \d\S*, seed 7", html)
    assert not re.search("Namkoong|paper|appendix", re.sub(r'"data:[^"]*"', "", html))
    addresses = re.findall(r'(?:src|href)="([^"]*)"', html)
    assert addresses
    assert all(address.startswith(("#", "data:image/svg+xml")) for address in addresses)


@pytest.mark.heavy
def test_the_papers_report_links_its_findings_and_maps_the_appendix(monkeypatch):
    names = ["algorithm2", "e1", "e4"]
    outcomes = [judge(name, Settings()) for name in names]
    assert "not covered" not in page.render(outcomes, Settings())

    monkeypatch.setattr(page, "claim_ids", lambda: names)
    html = page.render(outcomes, Settings())
    order = ("findings", "notation", "algorithm-1", "algorithm2", "e1", "slips")
    assert sorted(order, key=lambda name: html.index(f'id="{name}"')) == list(order)
    assert html.index(outcomes[1].caveat) < html.index('id="notation"')
    assert f"Not covered: {len(KEYS) - 1}. Steps proved, program sampled: 1." in html
    assert set(re.findall(r'href="#([^"]*)"', html)) <= set(re.findall(r'id="([^"]*)"', html))
    assert html.count("is never drawn again") == 1


def test_the_manuals_errata_are_those_of_the_claims():
    manual = (Path(__file__).parents[2] / "docs/errata.md").read_text(encoding="utf-8")
    hint = "run: python -m proofs_check._report.errata > docs/errata.md"
    assert manual.strip() == manual_page().strip(), hint


CHAIN = '''"""Mine: a bound on a mean."""
from proofs_check import Claim, proof, prove
from proofs_check.sums import *
claim = Claim()
x = symbol("x", "Any real.")
p = variable("p", COORDINATE, ROUND, PATH, known=True, meaning="The weights.")
norm = define("N", x, body=sum_i(x**2), meaning="The squared norm.")
SMALL = norm(p) <= 1

@proof(claim, faults={"too steep": {"two": 3}})
def tangent(two=2):
    """A square lies above its tangent."""
    return prove(two * x <= x**2 + 1)

@proof(claim, role="result", on=lambda run: [Model({n: 2, T: 1, p: 0.5})], faults={"0": {"one": 0}})
def bound(one=1):
    """The sum is small."""
    by = Argument(Setting(assumed={"The weights are small": [SMALL]}))
    by.start(2 * sum_i(p))
    by.at_most(norm(p) + n, "Each term is below a square.", sum_i(by.use(tangent().at(x=p))))
    by.at_most(one + n, "The squares are small.", by.fact(SMALL))
    return by.result()
'''


def test_the_terminal_shows_a_proof_as_a_chain(written, capsys):
    assert main([written(CHAIN)]) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "Result 2 sum_i p[t,i] <= n + 1 assuming H1" in out
    assert "H1. The weights are small N(p[t]) <= 1" in out
    assert "N(x) = sum_i x[i]^2: The squared norm." in out
    assert "p[t,i]: The weights. (random, but known before the round's draw)" in out
    first = "(1) <= N(p[t]) + n Each term is below a square. [my claim.tangent, summed over i]"
    assert f"2 sum_i p[t,i] {first} (2) <= n + 1 The squares are small. [H1]" in out


def test_two_meanings_of_one_assumption_are_kept_apart(written, capsys):
    second = CHAIN[CHAIN.index("@proof(claim, role") :].replace("def bound", "def other")
    assert main([written(CHAIN + second.replace("SMALL", "norm(p) + 1 <= 2"))]) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "N(p[t]) <= 1 H2. The weights are small N(p[t]) + 1 <= 2" in out
    assert out.index("[H1]") < out.index("[other]") < out.index("[H2]")


def test_the_json_names_what_each_step_cites(written, capsys):
    assert main([written(CHAIN), "--json"]) == 0
    (claim,) = json.loads(capsys.readouterr().out)["claims"]
    assert [step["uses"] for step in claim["steps"]] == [[], ["my claim.tangent"]]
    assert claim["steps"][1]["latex"] == r"2 \, \sum_i p_{t,i} \leq n + 1"


def test_each_line_of_a_chain_links_to_what_it_cites(written):
    html = page.render([judge(written(CHAIN), Settings())], Settings())
    lines = re.findall(r'<span class="count">.*?</li>', html, re.DOTALL)
    targets = [re.findall(r'href="#([^"]*)"', line) for line in lines]
    assert targets == [["my claim.tangent"], ["my claim:H1"]]
    assert all(f'id="{target}"' in html for (target,) in targets)
    assert 'mathcolor="known"' in html[html.index('id="my claim:H1"') :].split("</div>")[0]


def test_a_cited_statement_brings_the_notation_that_it_shows_and_the_reader_lacks(written):
    (cited,) = judge(written(CHAIN), Settings()).steps[1].records
    further = argument.further_notation([cited], known=[])
    assert {plain(entry.term) for entry in further} == {"n", "p[t,i,omega]"}
    assert argument.further_notation([cited], known=further[:1]) == further[1:]


LETTERS = """
from sympy import symbols
from proofs_check.notation import rho
from proofs_check.sums import symbol
a, n = symbols("a n", real=True)
share = symbol("sigma", "My own share.")

@proof(claim, faults={"too large": {"two": 3}})
def squares(two=2):
    return prove(two * (a * n + rho * share) <= a**2 + n**2 + rho**2 + share**2)
"""


def test_a_letter_has_the_meaning_that_its_own_file_gives_it_or_imports(written):
    def meanings(source):
        entries = argument.notation([judge(source, Settings())])
        return {plain(entry.term): entry.meaning for entry in entries}

    load("cvar")  # which has a sigma too
    mine = meanings(written(HEAD + LETTERS))
    assert mine.keys() == {"rho", "sigma"}
    assert mine["rho"].startswith("The size of the ball")
    assert mine["sigma"] == "My own share."
    assert "CVaR" in meanings("cvar")["sigma"]


def test_no_claim_takes_a_described_letter_for_something_else():
    """The project's claims share their letters, so the page would give it the wrong meaning."""
    paths = (Path(__file__).parents[2] / "proofs_check").rglob("*.py")
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    described = {"n", "d", "T", *re.findall(r'= symbol\("([^"]*)"', source)}
    made = " ".join(re.findall(r'= symbols\("([^"]*)", real=True', source)).split()
    assert described.intersection(made) <= {"k"}


def test_a_range_leaves_out_only_what_the_rest_of_it_implies():
    k, x = sympy.symbols("k x", real=True)
    given = [k > 1, sympy.Ne(k, 0), sympy.Ne(k, 1), (k > 1) | (x < 0), x >= 0]
    assert argument.ranges(given, plain) == ["k > 1", "x >= 0"]

    signs = ("<", "<=", ">", ">=", "==", "!=")
    conditions = [sympy.Rel(k, at, sign) for at in (0, 1) for sign in signs]
    points = [sympy.Rational(halves, 2) for halves in range(-1, 4)]
    for first, second in product(conditions, repeat=2):
        if argument.ranges([first, second], plain) == [plain(first)]:
            assert all(second.subs(k, x) for x in points if first.subs(k, x)), (first, second)


def test_a_prime_is_not_set_as_an_exponent():
    assert "sup" not in as_mathml("L'_B + L'(x) + f_k'(x) + g''(x)")


def test_a_long_list_of_arguments_can_break_across_lines():
    long = " + ".join(["a b"] * 10)
    assert as_mathml(f"B({long}, y)").count("<wbr>") == 1
    assert "<wbr>" not in as_mathml(f"B(y, {long})")


def test_a_failure_names_the_hypothesis_that_broke(written, capsys):
    assert main([written(CHAIN.replace("p: 0.5", "p: 3.0"))]) == 1
    assert "N(p[t,i,omega]) <= 1" in capsys.readouterr().err


def test_the_graph_puts_a_claim_below_those_that_it_cites():
    def claim(name, *cites):
        steps = [SimpleNamespace(uses=[f"{other}.step" for other in cites])]
        return SimpleNamespace(id=name, steps=steps)

    claims = [claim("c", "a", "b", "c", "absent"), claim("b", "a"), claim("a"), claim("alone")]
    drawn = graph.laid_out(claims)
    assert set(drawn.arrows) == {("a", "b"), ("b", "c")}
    assert sorted(drawn.boxes, key=lambda name: drawn.boxes[name].y) == ["a", "b", "c"]
