"""What a user of `prove` is told."""

from dataclasses import replace

import pytest
import sympy
from sympy import Eq, Ge, Max, Min, Ne, Rational, exp, log

from proofs_check import identity, prove
from proofs_check.sums import define

x, y = sympy.symbols("x y", real=True)
TANGENT = log(x) <= x - 1


def tangent():
    return prove(TANGENT, given=[x > 0], taylor=(x, 1, 2))


def test_a_proof_shows_its_statement_and_can_be_cited():
    lemma = tangent()
    assert lemma.proved
    assert "log(x) <= x - 1" in lemma.statement
    assert "x > 0" in lemma.statement
    assert prove(exp(y) >= 1 + y).verdict == "inconclusive"
    assert prove(exp(y) >= 1 + y, using=[lemma.at(x=exp(y))]).proved


def test_a_lemma_takes_a_weight_without_values():
    assert prove(2 * log(x) <= 2 * x - 2, given=[x > 0], using=[2 * tangent()]).proved


def test_a_sign_that_sympy_gets_wrong_proves_nothing():
    positive, m = log(1 + Rational(1, 10**20)) - Rational(1, 10**21), sympy.Symbol("m", real=True)
    root = prove(y**m > 0, given=[y > 0]).at(y=x**2, m=Rational(1, 2))
    assert prove(x < 0, given=[Eq(x, positive), Ne(x, 0)], using=[root]).verdict != "holds"


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        (Eq(Max(x, 0), (x + abs(x)) / 2), "holds"),
        (abs(x + y) <= abs(x) + abs(y), "holds"),
        (Eq(Max(x, y, 1) + Min(-x, -y, -1), 0), "holds"),
        (abs(x + y) >= abs(x) + abs(y), "refuted"),
        (Max(x, y) <= x + y, "refuted"),
    ],
)
def test_max_min_and_abs(goal, verdict):
    assert prove(goal).verdict == verdict


def test_a_definition_is_shown_by_name_and_read_by_its_body():
    square = define("sq", x, body=x**2)
    assert prove(square(x - y) >= 0).statement == "sq(x - y) >= 0"
    assert prove(square(x - y) >= 1).verdict == "refuted"
    impostor = define("sq", x, body=x**2 + 1)
    assert "two different things" in prove(square(x) < impostor(x)).reason


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (x, sympy.Dummy("x", real=True)),
        (x, define("x", body=y + 1)()),
        (x, define("f", y, body=y + sympy.Dummy("x", real=True))(0)),
        sympy.symbols("lam lambda", real=True),
        sympy.symbols("x1 x_1", real=True),
        (sympy.Symbol("e", real=True) ** 2, exp(2 + y)),
    ],
)
def test_two_things_that_are_printed_alike_are_refused(one, other):
    case = prove(one < other + 1, given=[one < other])
    assert not case.proved
    assert "two different things" in case.reason


def test_an_identity_does_not_merge_two_symbols_of_one_name():
    """As one symbol they would have the empty range x > 0, x < 0."""
    above, below = sympy.Symbol("x", positive=True), sympy.Symbol("x", negative=True)
    case = identity((above + below) ** 2, sympy.expand((above + below) ** 2))
    assert (case.verdict, case.proved) == ("holds", False)


@pytest.mark.parametrize("name", ["1", "", "x + 1", "exp(x)", "x^2", "-x"])
def test_a_name_cannot_pass_for_a_formula(name):
    odd = sympy.Symbol(name, real=True)
    assert "a number or a formula" in prove(odd < 0, given=[odd < -1]).reason


@pytest.mark.parametrize("name", ["x'", "p^*", r"\alpha", "x_{1}", "e", "t", "gamma"])
def test_a_customary_name_is_allowed(name):
    usual = sympy.Symbol(name, real=True)
    assert prove(usual < 0, given=[usual < -1]).proved


def test_a_definition_cannot_hide_an_argument_or_pass_for_a_function():
    with pytest.raises(ValueError, match="each of its 2 arguments"):
        define("f(#1)", x, y, body=x + y)
    with pytest.raises(ValueError, match="each of its 2 arguments"):
        define("f", x, y, body=x + y, tex="f_{#2}")
    with pytest.raises(ValueError, match="already has a meaning"):
        define("log", x, body=x - 1)


def test_cases_join_two_arguments():
    goal = (exp(x) - 1) * x >= 0
    assert prove(goal, cases=[x >= 0]).proved


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        (x - log(1 + x) <= x**2 / 2, [x > Rational(-1, 1000), x < 1]),
        (log(x) <= Rational(999_999, 1_000_000) * (x - 1), [x > 0]),
        (x**2 > 0, []),
        (1 / x >= 0, [x**2 > 0]),
        (x * y <= Rational(249, 1000), [Eq(x + y, 1)]),
    ],
)
def test_a_false_statement_comes_with_a_counterexample(goal, given):
    case = prove(goal, given=given, taylor=(x, 0, 2))
    assert (case.verdict, case.proved) == ("refuted", False)
    point = {x: Rational(case.inputs["x"]), y: 1 - Rational(case.inputs["x"])}
    assert all(hypothesis.subs(point) for hypothesis in given)
    assert not goal.subs(point)


def test_rounding_is_no_counterexample():
    goal = Eq((x + 10**9) ** 2 - 10**18, x**2 + 2 * 10**9 * x)
    assert prove(goal).proved


@pytest.mark.parametrize(
    "given", [[x > 1, x < 0], [Eq(x**2, -1, evaluate=False)], [x > 0, log(x) > x], [False]]
)
def test_an_empty_range_proves_nothing(given):
    case = prove(x >= 5, given=given)
    assert case.verdict == "inconclusive"
    assert "no point" in case.reason


@pytest.mark.parametrize(
    ("goal", "reason"),
    [
        (Ge(1 / x**2, 0, evaluate=False), "may be undefined"),
        (x / x >= 1, "before the prover saw it"),
        (x**2 >= 0.5 * x - 1, "is a float"),
        (sympy.sin(x) <= 1 + x**2, "outside the language"),
        (sympy.Symbol("x", positive=True) >= -(y**2) + x - x**2 - 1, "real=True alone"),
    ],
)
def test_what_cannot_be_read_is_inconclusive_and_says_why(goal, reason):
    case = prove(goal)
    assert (case.verdict, case.proved) == ("inconclusive", False)
    assert reason in case.reason


def test_a_lemma_cannot_be_forged():
    goal, unproved = exp(y) >= 1 + y, prove(TANGENT, given=[x > 0])
    for forged in (unproved, replace(unproved, verdict="holds")):
        assert "has not been proved" in prove(goal, using=[forged.at(x=exp(y))]).reason
    relabelled = replace(prove(x >= 0, given=[x >= 1]), statement=tangent().statement)
    assert not prove(goal, using=[relabelled.at(x=exp(y))]).proved


def test_wrong_arguments_are_named():
    with pytest.raises(TypeError, match="SymPy relation"):
        prove(x + 1)
    with pytest.raises(TypeError, match="results of prove"):
        prove(TANGENT, using=[TANGENT])
    with pytest.raises(TypeError, match="symbol, centre, order"):
        prove(TANGENT, taylor=(x, 1))
    with pytest.raises(ValueError, match="no symbol z"):
        tangent().at(z=1)
