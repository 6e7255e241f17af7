"""What is printed must mean what was proved, so both notations are read back and evaluated."""

import math
import random
import re

import pytest
import sympy
from sympy import And, Eq, Implies, Not, Or, Rational, sqrt

from proofs_check._prover.kernel.language import (
    COORDINATE,
    PATH,
    ROUND,
    Defined,
    Guard,
    Label,
    Total,
    Variable,
)
from proofs_check._prover.printing import latex, text

a, n, x, y, rho, T, lam = sympy.symbols("a n x y rho T lam", real=True)
POINT = {a: Rational(7, 5), x: Rational(3, 7), y: Rational(13, 11)}
NUMBERS = [sympy.S(number) for number in (1, 2, -1, -3, "1/2", "-1/2", "2/3", "-3/2")]

p = Variable(Label("p", "p", "", (COORDINATE, ROUND, PATH), sympy.true), ROUND)
POWER = Label("(#1)_+^#2", "(#1)_+^{#2}", "", (x, y), Guard(x, x**y))


def random_term(rng, depth, evaluate):
    """Never a negative base under a fractional power, which the language leaves undefined."""
    if depth == 0:
        return rng.choice([*POINT, *POINT, *NUMBERS])
    one, other = (random_term(rng, rng.randrange(depth), evaluate) for _ in range(2))
    positive = sympy.Add(sympy.Pow(one, 2, evaluate=evaluate), x, evaluate=evaluate)
    function, *arguments = rng.choice(
        [
            (sympy.Add, one, other),
            (sympy.Add, one, -other, a),
            (sympy.Mul, one, other),
            (sympy.Mul, one, other, 1 / positive),
            (sympy.Mul, sqrt(positive), sqrt(y), other),
            (sympy.Pow, positive, rng.choice([*NUMBERS, -a, a / y, 1 - a])),
            (sympy.Pow, one, sympy.S(3)),
            (sympy.log, positive),
        ]
    )
    return function(*arguments, evaluate=evaluate)


def as_python(written):
    """Side by side means times. Only Python's own rules of precedence apply."""
    written = re.sub(r"\\left|\\right|\\,", "", written)
    while "{" in written:
        written = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", written)
        written = re.sub(r"(\^|\\sqrt)\{([^{}]*)\}", r"\1(\2)", written)
    return re.sub(r"(?<=[\w)]) +(?=[\w(\\])", "*", written).replace("^", "**").replace("\\", "")


@pytest.mark.parametrize("write", [text, latex])
@pytest.mark.parametrize("evaluate", [True, False])
def test_a_printed_term_has_the_terms_value(write, evaluate):
    rng, values = random.Random(0), {str(symbol): float(value) for symbol, value in POINT.items()}
    for _ in range(100):
        term = random_term(rng, 3, evaluate)
        read = eval(as_python(write(term)), vars(math) | values)
        assert read == pytest.approx(float(term.evalf(subs=POINT)), abs=1e-9), write(term)


@pytest.mark.parametrize(
    ("part", "plain"),
    [
        (sympy.Le(x, rho / (n * a) + a * n * T / 2), "x <= rho/(a n) + a n T/2"),
        (sqrt(2 * rho * T), "sqrt(2 rho T)"),
        ((1 + lam) * x - 1, "(1 + lambda) x - 1"),
        (Total(PATH, Total(ROUND, Total(COORDINATE, p))), "E sum_t sum_i p[t,i,omega]"),
        (Total(PATH, p.in_round(ROUND + 1) * a), "E[a p[t+1,i,omega]]"),
        (Total(COORDINATE, x - 1) * a / 2, "(a/2) sum_i (x - 1)"),
        (Total(COORDINATE, x) - 1, "sum_i x - 1"),
        (Total(COORDINATE, x) ** 2, "(sum_i x)^2"),
        (Total(COORDINATE, x) * Total(ROUND, y), "(sum_i x) sum_t y"),
        (x / Total(COORDINATE, y), "x/(sum_i y)"),
        (Defined(POWER, x - 1, a - 1) ** 2, "((x - 1)_+^(a - 1))^2"),
        (
            Or(And(x > 0, y > 0), Not(And(a > 0, x > 1))),
            "(x > 0 and y > 0) or (not (a > 0 and x > 1))",
        ),
        (And(Implies(x > 0, Eq(y, 1)), Implies(Eq(y, 1), x > 0)), "y = 1 <=> x > 0"),
        (Implies(x > 0, Implies(y > 0, a > 0)), "x > 0 => (y > 0 => a > 0)"),
    ],
)
def test_a_statement_reads_as_on_paper(part, plain):
    assert text(part) == plain


def test_tex_can_mark_what_is_random():
    assert latex(p) == "p_{t,i}"
    assert latex(p, colours=True) == r"{\color{known} p_{t,i}}"
