"""Whatever the kernel accepts, among random statements, is defined and true on a grid of points.

The kernel is called directly, because `prove` would refute most false statements before asking it.
The judge is the evaluator below, which shares no code with the prover.
"""

import random
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
import sympy
from hypothesis import settings
from mpmath import mp
from sympy import Derivative, Eq, Ge, Gt, Le, Lt, Max, Min, Ne, Rational, exp, log

from proofs_check import prove
from proofs_check._prover.kernel.language import COORDINATE, PATH, ROUND, Guard, Refused, T, n
from proofs_check._prover.kernel.rules import Derivation, SumDerivation
from proofs_check._prover.kernel.substitution import unfold
from proofs_check.sums import Model, mean, mean_given_past, sum_i, sum_t, variable

x, y = sympy.symbols("x y", real=True)
HALF = Rational(1, 2)
NUMBERS = (-3, -1, -0.5, 0, 0.5, 1, 2, 5)  # with the poles and the points of equality
GRID = [{x: a, y: b} for a, b in product(NUMBERS, repeat=2)]
LEAVES = (x, x, y, y, x - 1, -x, x + y, Rational(2))
EFFORT = 30 if settings.get_current_profile_name() == "long" else 1
RELATIONS = (Le, Ge, Lt, Gt, Eq, Ne)


class Undefined(Exception):
    pass


def number(term, point):
    if not term.args:
        return mp.mpf(point[term]) if term.is_Symbol else mp.mpf(term.evalf(mp.dps))
    if term.func is Guard:
        return number(term.args[1], point) if number(term.args[0], point) > 0 else 0
    parts = [number(part, point) for part in term.args]
    if term.func in (Max, Min, sympy.Abs):
        return abs(*parts) if term.func is sympy.Abs else (max if term.func is Max else min)(parts)
    if term.is_Add or term.is_Mul:
        return mp.chop(mp.fsum(parts), 1e-45) if term.is_Add else mp.fprod(parts)
    if term.func is exp:
        return mp.exp(*parts)
    whole = term.is_Pow and term.exp.is_Integer
    if (parts[0] == 0 and term.exp < 0) if whole else parts[0] <= 0:
        raise Undefined
    return mp.power(*parts) if term.is_Pow else mp.chop(mp.log(*parts), 1e-45)


def holds(relation, point):
    """True or False, or None where it is undefined."""
    with suppress(Undefined), mp.workdps(60):
        left, right = (number(side, point) for side in relation.args)
        sign = 0 if mp.almosteq(left, right, 1e-50, 0) else int(mp.sign(left - right))
        return bool(relation.func(sign, 0))
    return None


def assert_true(goal, given):
    for point in GRID:
        if all(holds(hypothesis, point) for hypothesis in given):
            assert holds(goal, point), f"{goal} was accepted, given {given}, but fails at {point}"


def term(rng, depth, leaves=LEAVES):
    if depth == 0:
        return rng.choice(leaves)
    a, b = term(rng, depth - 1, leaves), term(rng, rng.randrange(depth), leaves)
    forms = [a + b, a - b, a * b, a / b, a**2, log(a), exp(b), a**HALF, a ** rng.choice(leaves)]
    made = rng.choice([*forms, Guard(b, a), abs(a), Max(a, b, evaluate=False)])
    foreign = made.has(sympy.zoo, sympy.nan, sympy.I, sympy.re, sympy.oo, -sympy.oo)
    return a if foreign or not made.free_symbols else made


def relation(rng, left, right, kinds=RELATIONS):
    return rng.choice(kinds)(left, right, evaluate=False)


def ranges(rng, *terms):
    """Signs of the symbols and of some of the terms' parts, all true at one point of the grid."""
    parts = [part for whole in terms for part in sympy.postorder_traversal(whole) if part.args]
    point, given = rng.choice(GRID), []
    for part in dict.fromkeys([x, y, *parts]):
        true = [r for kind in RELATIONS if holds(r := kind(part, 0, evaluate=False), point)]
        if true and rng.random() < (0.8 if part.is_Symbol else 0.3):
            given.append(rng.choice(true))
    return given


def careless(rng, whole):
    """The term after a rewriting that ignores signs, poles and guards."""
    rewrite = rng.choice(
        [
            lambda: sympy.expand(whole, force=True),
            lambda: sympy.logcombine(whole, force=True),
            lambda: sympy.powdenest(whole, force=True),
            lambda: whole.replace(Guard, lambda condition, inner: inner),
            lambda: whole.xreplace({x: y}),
            lambda: rng.choice([sympy.S.Zero, sympy.S.One]),
        ]
    )
    try:
        return rewrite()
    except ValueError:  # SymPy's maximum of a complex number
        return whole


def by_algebra(rng):
    left = term(rng, 2)
    goal = relation(rng, left, careless(rng, left))
    given = ranges(rng, left)
    return Derivation(given).algebra(goal), given


def by_taylor(rng):
    """A function against its value or its tangent at the centre, or one that is slightly off."""
    function = term(rng, rng.choice([1, 1, 2]), (x, x, -x, x + 1, x + y))
    centre, order = rng.choice([Rational(0), Rational(1), Rational(1), y]), rng.choice([1, 2, 2])
    smooth = function.replace(Guard, lambda condition, inner: inner)
    try:
        slope = smooth.diff(x).xreplace({x: centre}) * rng.choice([order - 1] * 3 + [HALF])
        tangent = smooth.xreplace({x: centre}) + slope * (x - centre)
    except ValueError:  # SymPy's maximum of a complex number
        raise Refused from None
    if tangent.has(sympy.zoo, sympy.nan, sympy.I):
        raise Refused
    given = rng.choice([ranges(rng, function), [x > 0, y > 0], [Ne(x, 0), y > 0]])
    with suppress(Refused):
        goal = Le(function, tangent, evaluate=False)
        return Derivation(given).taylor(goal, x, centre, order), given
    return Derivation(given).taylor(Ge(*goal.args, evaluate=False), x, centre, order), given


def by_combining(rng):
    a, b, weight = (term(rng, rng.choice([0, 1])) for _ in range(3))
    fact = relation(rng, a, b, (Le, Ge, Eq))
    given = [*ranges(rng, a, b, weight), fact]
    goal = relation(rng, weight * a, weight * b, (Le, Ge))
    return Derivation(given).combine(goal, (rng.choice([1, -1]) * weight, fact)), given


def by_instance(rng):
    lemma = Derivation([x > 0])
    theorem = lemma.conclude(lemma.taylor(log(x) <= x - 1, x, Rational(1), 2))
    value = term(rng, rng.choice([1, 2]))
    given = ranges(rng, value)
    return Derivation(given).instance(theorem, {x: value}), given


def near_zero(rng):
    """A closed irrational term, of which floating point cannot tell the sign."""
    tiny = Rational(1, 10 ** rng.randrange(17, 21))
    rest = rng.choice([tiny / 10, tiny * 10])
    return rng.choice([1, -1]) * rng.choice([log(1 + tiny) - rest, exp(tiny) - 1 - rest])


def by_closed_instance(rng):
    """A root or a logarithm of that term's square, from which its sign is then guessed."""
    closed, lemma = near_zero(rng), Derivation([x > 0])
    goal = rng.choice([x**y > 0, Eq(exp(y * log(x)), x**y, evaluate=False)])
    theorem = lemma.conclude(lemma.algebra(goal))
    given = [Ne(closed, 0, evaluate=False)]
    by = Derivation(given)
    fact = by.instance(theorem, {x: sympy.Pow(closed, 2, evaluate=False), y: HALF})
    if rng.random() < 0.3:
        return fact, given
    return by.algebra(relation(rng, closed, sympy.S.Zero, (Lt, Gt)), fact), given


@pytest.mark.parametrize(
    "derive", [by_algebra, by_taylor, by_combining, by_instance, by_closed_instance]
)
def test_what_a_rule_accepts_is_true(derive):
    rng, accepted = random.Random(0), 0
    count = (20 if derive is by_closed_instance else 120) * EFFORT
    for _ in range(count):
        with suppress(Refused):
            assert_true(*derive(rng))
            accepted += 1
    assert count / 12 < accepted < count * 0.75, accepted


def test_the_kernels_derivatives_are_slopes():
    rng, checked = random.Random(0), 0
    for _ in range(60 * EFFORT):
        function, point = term(rng, 2), {x: rng.uniform(-2, 3), y: rng.uniform(-2, 3)}
        with suppress(Undefined), mp.workdps(60):
            slope = mp.diff(lambda at, f=function, p=point: number(f, p | {x: at}), point[x])
            found = number(unfold(Derivative(function, x)), point)
            assert abs(found - slope) <= 1e-20 * (1 + abs(slope)), function
            checked += 1
    assert checked > 20 * EFFORT


def test_the_verdicts_of_prove_are_true():
    rng, verdicts = random.Random(0), set()
    for _ in range(40 * EFFORT):
        left = term(rng, 2)
        goal, given = relation(rng, left, careless(rng, left)), ranges(rng, left)
        case = prove(goal, given=given)
        verdicts.add(case.verdict)
        if case.verdict == "holds":
            assert_true(goal, given)
        if case.verdict == "refuted" and not any(h.func is Eq for h in given):
            point = {symbol: case.inputs.get(symbol.name, 0) for symbol in (x, y)}
            assert all(holds(hypothesis, point) for hypothesis in given)
            assert holds(goal, point) is not None
    assert verdicts == {"holds", "refuted", "inconclusive"}


def test_what_the_rules_for_sums_accept_is_true():
    """A factor is taken out of a sum, whether or not it varies with the index."""
    rng, draw = random.Random(0), np.random.default_rng(0).random
    count, accepted = 100 * EFFORT, 0
    p, u = variable("p", COORDINATE, ROUND, PATH), variable("u", COORDINATE)
    s = variable("s", ROUND, PATH)
    values = {p: draw((2, 4, 3)), u: draw(3), s: draw((2, 4, 1)), x: 0.7, n: 3, T: 3}
    model, leaves = Model(values, probabilities=[0.3, 0.7]), (p, u, s, x)
    for _ in range(count):
        by, index = SumDerivation([leaf > 0 for leaf in leaves]), rng.choice([COORDINATE, ROUND])
        inner, factor = term(rng, 1, leaves), term(rng, rng.choice([0, 1]), leaves)
        with suppress(Refused):
            whole, part = (
                by.total(index, by.algebra(Eq(e, e, evaluate=False))).lhs
                for e in (factor * inner, inner)
            )
            facts = [by.algebra(Eq(whole, factor * part, evaluate=False))]
            accepted += 1
            facts += [by.exchange(PATH, index, inner), by.telescope(x * p + u)]
            facts += [by.one_term(by.algebra(Ge(inner**2, 0, evaluate=False)))]
            assert {model.check(fact).verdict for fact in facts} == {"holds"}, facts
    assert count / 12 < accepted < count * 0.75, accepted


def test_what_the_rule_for_a_draw_accepts_is_true():
    """Two biased coins are tossed in turn. The variables have the names of mpmath's functions."""
    rng, draws = random.Random(0), np.array(list(product((0, 1), repeat=2)))
    coin, heads = variable("gamma", ROUND, PATH), variable("norm", ROUND, PATH, known=True)
    so_far = np.cumsum(np.hstack([np.ones((4, 1)), draws]), axis=1)
    values = {coin: draws[..., None], heads: so_far[..., None], n: 1, T: 2}
    model = Model(values, np.prod(0.3 + 0.4 * draws, axis=1), draws)
    law, later = Eq(mean_given_past(coin), Rational(7, 10)), heads.in_round(ROUND + 1)
    leaves = [heads, heads, heads.in_round(1), sum_i(heads), mean(later), mean_given_past(later)]
    leaves += [coin, later, sum_t(heads), sum_t(mean_given_past(later))]
    count, accepted = 60 * EFFORT, 0
    for _ in range(count):
        factor = term(rng, rng.choice([0, 1]), leaves)
        with suppress(Refused):
            fact = SumDerivation([heads > 0, law]).condition(factor, law)
            assert model.check(fact).verdict == "holds", factor
            accepted += 1
    assert count / 12 < accepted < count * 0.75, accepted
