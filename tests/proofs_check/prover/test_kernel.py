"""Each rule refuses the mistake that it exists to prevent, and accepts the nearest sound use."""

import ast
import copy
from pathlib import Path

import pytest
import sympy
from sympy import Derivative, Eq, Ge, Implies, Le, Max, Ne, Rational, S, exp, log

from proofs_check._prover import kernel
from proofs_check._prover.kernel import solver
from proofs_check._prover.kernel.language import (
    COORDINATE,
    DRAW,
    PATH,
    ROUND,
    Guard,
    Refused,
    T,
    Total,
)
from proofs_check._prover.kernel.rules import Derivation, SumDerivation, Theorem
from proofs_check.sums import define, mean, mean_given_past, n, sum_i, sum_t, variable

x, y = sympy.symbols("x y", real=True)
p, u = variable("p", COORDINATE, ROUND), variable("u", COORDINATE)
HALF = Rational(1, 2)


def itself(term):
    return Eq(term, term, evaluate=False)


def proved(goal, *given):
    by = Derivation(given)
    return by.conclude(by.algebra(goal))


@pytest.mark.parametrize(
    ("term", "too_wide", "enough"),
    [
        (1 / x, x >= 0, Ne(x, 0)),
        (log(x), x >= 0, x > 0),
        (x**HALF, x >= 0, x > 0),
        (x**y, Ne(x, 0), x > 0),
        (log(x**2), x <= 0, x < 0),
        (1 / log(x), x > 0, x > 1),
        (1 / (exp(x) - 1), x >= 0, x > 0),
        (exp(1 / (x - y)), x >= y, x > y),
        (Guard(x, log(x - 1)), x >= 0, sympy.Or(x <= 0, x > 1)),
        (define("ratio", x, y, body=x / y)(x, x), x >= 0, x > 0),
        (Max(1 / x, 0), x >= 0, Ne(x, 0)),
        (Derivative(log(x), x), Ne(x, 0), x > 0),
        (Derivative(abs(x), x), x >= 0, Ne(x, 0)),
        (sympy.Mul(0, 1 / x, evaluate=False), x >= 0, x > 0),
        (sympy.Mul(x, 1 / x, evaluate=False), x >= 0, x > 0),
    ],
)
def test_a_term_equals_itself_only_where_it_is_defined(term, too_wide, enough):
    proved(itself(term), enough)
    with pytest.raises(Refused, match="may be undefined"):
        proved(itself(term), too_wide)


def test_a_hypothesis_cannot_vouch_for_its_own_terms():
    Derivation([x > 0, log(x) > 0])
    with pytest.raises(Refused, match="may be undefined"):
        Derivation([log(x) > 0, x > 0])


def test_a_logarithm_of_two_negative_factors_is_not_split_into_undefined_ones():
    proved(Eq(log(x * y), log(-x) + log(-y)), x < 0, y < 0)
    with pytest.raises(Refused):
        proved(Eq(log(x * y), log(x) + log(y)), x * y > 0)


@pytest.mark.parametrize(
    "term", [sympy.Symbol("x", positive=True), sympy.Symbol("x"), S(0.5), sympy.sin(x), p, sum_i(x)]
)
def test_what_is_outside_the_language_is_refused(term):
    with pytest.raises(Refused, match=r"outside the language|is a float"):
        proved(itself(term))


# This is 9e-21, and SymPy calls it negative.
NEARLY_ZERO = log(1 + Rational(1, 10**20)) - Rational(1, 10**21)


class TestNoNumericalJudgement:
    """SymPy would turn (c^2)^(1/2) into -c, on the strength of its own wrong sign for c."""

    def test_in_a_substitution(self):
        power = proved(y ** (m := sympy.Symbol("m", real=True)) > 0, y > 0)
        by = Derivation([Eq(x, NEARLY_ZERO), Ne(x, 0), Ne(NEARLY_ZERO, 0, evaluate=False)])
        root = by.instance(power, {y: sympy.Pow(NEARLY_ZERO, 2, evaluate=False), m: HALF})
        with pytest.raises(Refused):
            by.algebra(x < 0, root)

    def test_in_a_definition(self):
        root = define("root", x, body=sympy.Pow(x**2, HALF, evaluate=False))(NEARLY_ZERO)
        with pytest.raises(Refused):
            proved(Eq(root, -NEARLY_ZERO), Ne(NEARLY_ZERO, 0, evaluate=False))

    @pytest.mark.parametrize("name", ["gamma", "norm", "exp", "log", "zeta", "v0", "Guard"])
    def test_of_a_variable_that_is_named_like_a_function(self, name):
        value = variable(name, ROUND)
        by = SumDerivation([Ne(value, 0)])
        first = by.in_round(by.algebra(Ge(abs(value), 0, evaluate=False)), S.One)
        for guess in (value.in_round(1) >= 0, value.in_round(1) <= 0):
            with pytest.raises(Refused, match="does not follow"):
                by.algebra(guess, first)


def test_what_a_guard_knows_stays_inside_it():
    """Inside, the square root of x is a real number whose square is x."""
    by = Derivation([])
    with pytest.raises(Refused, match="does not follow"):
        by.algebra(x >= 0, by.algebra(itself(Guard(x, x**HALF))))


def test_an_equation_cannot_be_combined_from_inequalities():
    with pytest.raises(Refused, match="cannot prove this equation"):
        Derivation([x <= y]).combine(Eq(x, y), (S.One, x <= y))


class TestLemmas:
    def test_only_a_rule_can_make_one(self):
        real = proved(x >= 0, x >= 1)
        assert Derivation([y >= 2]).instance(real, {x: y}) == (y >= 0)
        for forged in (Theorem(), copy.copy(real), copy.deepcopy(real), x >= 0, None):
            with pytest.raises(Refused, match="has not been proved"):
                Derivation([y >= 2]).instance(forged, {x: y})

    def test_a_statement_is_no_fact_until_it_is_derived(self):
        by, other = Derivation([]), Derivation([x >= 1])
        false = other.algebra(x >= 0)
        for misuse in (
            lambda: by.conclude(false),
            lambda: by.give(false),
            lambda: by.algebra(x >= -1, false),
            lambda: by.combine(x >= -1, (S.One, false)),
        ):
            with pytest.raises(Refused, match="not a known fact"):
                misuse()

    def test_a_failed_rule_leaves_no_fact_behind(self):
        by = Derivation([])
        with pytest.raises(Refused):
            by.algebra(x >= 0)
        with pytest.raises(Refused):
            by.conclude(x >= 0)

    def test_the_hypotheses_must_follow(self):
        with pytest.raises(Refused, match="does not follow"):
            Derivation([y >= 0]).instance(proved(x > 0, x >= 1), {x: y})

    def test_an_undefined_value_cannot_be_substituted_even_if_it_cancels(self):
        square = proved(Ge((x - y) ** 2, 0, evaluate=False))
        with pytest.raises(Refused, match="may be undefined"):
            Derivation([]).instance(square, {x: 1 / y, y: 1 / y})

    def test_only_symbols_are_substituted(self):
        with pytest.raises(Refused, match="only a symbol"):
            Derivation([]).instance(proved(Ge(exp(x), 0, evaluate=False)), {exp(x): S(-1)})


class TestTaylor:
    @pytest.mark.parametrize(
        ("goal", "given", "centre", "order"),
        [
            (1 / x <= 1, [x**2 >= HALF], 1, 1),  # a pole between two parts of the range
            (-1 / x >= 1, [sympy.Or(x < 0, x > 1), x >= -1], -1, 1),  # it rises on each part
            (y >= x, [Eq(y, x / 2), x >= 0], 0, 1),  # y moves with x
            (x**3 >= 0, [], 0, 3),  # an odd order changes sign at the centre
            (x**2 >= x, [], 0, 2),  # convex, but falling at the centre
            (exp(x) >= 2, [x >= 0], 0, 1),  # rising, but false at the centre
            (Guard(x, S.One) <= 0, [], 0, 1),  # a jump
            (abs(x) <= 0, [], 0, 2),  # a kink
            (Eq(x**2, 0), [], 0, 2),
            (x >= 0, [], 0, 0),
            (x >= 0, [], x, 1),
        ],
    )
    def test_a_false_goal_is_refused(self, goal, given, centre, order):
        with pytest.raises(Refused):
            Derivation(given).taylor(goal, x, S(centre), order)

    def test_a_true_goal_is_accepted(self):
        assert Derivation([x > 0]).taylor(1 / x >= 2 - x, x, S.One, 2) == (1 / x >= 2 - x)


def test_an_inequality_cannot_be_weighted_by_a_term_of_unknown_sign():
    Derivation([x >= 1, y >= 0]).combine(x * y >= y, (y, x >= 1))
    with pytest.raises(Refused):
        Derivation([x >= 1]).combine(x * y >= y, (y, x >= 1))


def test_cases_must_cover_the_range_and_agree():
    goal = Ge(x**2, 0, evaluate=False)
    if_so, if_not = proved(goal, x > 0), proved(goal, x <= 0)
    Derivation([]).cases(x > 0, if_so, if_not)
    for wrong in (if_so, proved(goal, x < 0), proved(goal, x <= 0, y > 0), proved(x <= 1, x <= 0)):
        with pytest.raises(Refused, match="has not been proved"):
            Derivation([]).cases(x > 0, if_so, wrong)


def test_rewriting_needs_a_known_equation_and_a_known_result():
    by = Derivation([Eq(x, y), x <= y])
    for goal, equation in ((x >= 1, Eq(x, y)), (x >= y, x <= y), (x >= 0, Eq(x, y**2))):
        with pytest.raises(Refused):
            by.rewrite(goal, equation)


class TestSums:
    @pytest.mark.parametrize(
        "goal",
        [
            Eq(sum_i(p * u), u * sum_i(p)),
            Eq(sum_i(p * u), sum_i(p) * sum_i(u)),
            Eq(sum_i(log(u)), log(sum_i(u))),
            Eq(sum_t(p), T * p),
            Eq(sum_i(Guard(u - 1, x)), x * Guard(u - 1, S.One)),
            Eq(p, p.xreplace({ROUND: ROUND + 1})),
        ],
    )
    def test_what_varies_is_not_treated_as_constant(self, goal):
        by = SumDerivation([u > 0, sum_i(u) > 0])
        by.algebra(Eq(sum_t(p * u), u * sum_t(p)))
        with pytest.raises(Refused, match="does not follow"):
            by.algebra(goal)

    def test_a_guard_at_one_index_does_not_define_a_sum(self):
        with pytest.raises(Refused, match="inside a guard"):
            SumDerivation([]).algebra(itself(Guard(u, sum_i(log(u)))))

    def test_only_what_survives_a_sum_is_summed(self):
        with pytest.raises(Refused, match="can be summed"):
            SumDerivation([Ne(u, 0)]).total(COORDINATE, Ne(u, 0))

    def test_only_the_first_and_the_last_round_exist(self):
        by = SumDerivation([p > 0])
        assert by.in_round(p > 0, T) == (p.in_round(T) > 0)
        for t in (S(2), T + 1, ROUND + 1):
            with pytest.raises(Refused, match="sure to exist"):
                by.in_round(p > 0, t)

    def test_a_bound_round_is_not_shifted(self):
        with pytest.raises(Refused, match="already summed"):
            SumDerivation([]).telescope(p * Total(ROUND, p))

    def test_induction_needs_the_base_and_the_step(self):
        base = Le(p.xreplace({ROUND: S.One}), 1)
        step = Implies(p <= 1, p.xreplace({ROUND: ROUND + 1}) <= 1)
        SumDerivation([], [base, step]).induction(p <= 1, base, step)
        for one in (base, step):
            with pytest.raises(Refused, match="round"):
                SumDerivation([], [one]).induction(p <= 1, one)


class TestInstancesAboutSums:
    now, coin = variable("s", ROUND), variable("coin", PATH)

    def instance(self, goal, values):
        lemma = SumDerivation([])
        return SumDerivation([]).instance(lemma.conclude(lemma.algebra(goal)), values)

    def test_a_theorem_about_coordinates_holds_in_each_round(self):
        self.instance(Eq(sum_i(x * u), x * sum_i(u)), {x: self.now, u: p})

    @pytest.mark.parametrize(
        ("goal", "values"),
        [
            (Eq(sum_i(x * u), x * sum_i(u)), {x: u}),
            (Eq(sum_i(S.One), n), {n: S(2)}),
            (Eq(sum_t(x), T * x), {x: now}),
            (Eq(sum_t(u), T * u), {u: p}),
            (Eq(mean(x), x), {x: coin}),
            (Eq(mean_given_past(x), x), {x: coin}),
            (Eq(sum_i(variable("c")), n * variable("c")), {variable("c"): u}),
        ],
    )
    def test_a_value_cannot_vary_where_the_theorem_took_it_to_be_constant(self, goal, values):
        self.instance(goal, {})
        with pytest.raises(Refused, match=r"varies with|cannot be given a value"):
            self.instance(goal, values)


class TestTheDraw:
    coin, wealth = variable("coin", ROUND, PATH), variable("wealth", ROUND, PATH, known=True)
    fair = Eq(mean_given_past(coin), 0)

    @pytest.mark.parametrize(
        "factor", [wealth, wealth.in_round(1), exp(wealth) * u, mean(coin), mean_given_past(coin)]
    )
    def test_a_known_factor_is_accepted(self, factor):
        by = SumDerivation([self.fair])
        by.algebra(Eq(mean(factor * self.coin), 0), by.condition(factor, self.fair))

    @pytest.mark.parametrize(
        "factor",
        [
            coin,
            wealth.in_round(ROUND + 1),
            wealth.in_round(T),
            sum_t(wealth),
            sum_t(mean_given_past(coin)),
            Guard(coin, wealth),
            Max(coin, wealth),
            define("hidden", body=coin)(),
        ],
    )
    def test_a_factor_that_may_depend_on_the_draw_is_refused(self, factor):
        with pytest.raises(Refused, match="not known before the draw"):
            SumDerivation([self.fair]).condition(factor, self.fair)

    def test_a_plain_mean_is_no_law_of_the_draw(self):
        weaker = Eq(mean(self.coin), 0)
        with pytest.raises(Refused, match="given the past"):
            SumDerivation([weaker]).condition(self.wealth, weaker)

    def test_the_past_belongs_to_its_round(self):
        with pytest.raises(Refused, match="cannot be exchanged"):
            SumDerivation([]).exchange(DRAW, ROUND, self.coin)
        with pytest.raises(Refused, match="conditioned on"):
            SumDerivation([self.fair]).in_round(self.fair, T)


def test_running_out_of_work_proves_nothing(monkeypatch):
    goal = x**6 * y**2 + x**2 * y**6 + 7 >= 3 * x**2 * y**2
    monkeypatch.setattr(solver, "WORK_LIMIT", 1)
    solver._unsatisfiable.cache_clear()
    with pytest.raises(Refused):
        proved(goal)
    monkeypatch.undo()
    solver._unsatisfiable.cache_clear()
    proved(goal)


def test_the_kernel_relies_on_no_other_code_of_ours():
    for path in Path(kernel.__file__).parent.glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        ours = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
        ours = {name for name in ours if name.startswith(("proofs_check", "fast", "fdro"))}
        assert all(name.startswith(kernel.__name__) for name in ours), path
