"""The steps that Theorems 1 to 4 and Corollary 1 share. Theorem 1 shows them as its own."""

from typing import Any

from sympy import And, Eq, Ne, Or, symbols

from proofs_check import Claim, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, mean, sum_t
from proofs_check.claims._algorithm1 import (
    DRAW,
    GAIN,
    START,
    V,
    algorithm,
    best_step,
    bound_for_any_step,
    bound_for_best_step,
    draw_law,
    estimate,
    expected,
    first_term,
    in_ball,
    one_round,
    powers,
    total_cost,
)
from proofs_check.claims._notation import (
    COORDINATE,
    EVERY_K,
    PATH,
    ROUND,
    Statement,
    T,
    Term,
    a,
    bregman,
    comparator,
    conjugate_range,
    drawn,
    f,
    g,
    gain,
    grad_psi,
    index_range,
    iterate_range,
    k,
    loss,
    mass,
    n,
    p,
    p_first,
    p_t,
    power,
    rho,
    shift,
    u,
    w,
    weight_range,
    x,
)
from proofs_check.claims.paper import lemma2
from proofs_check.claims.paper.lemma2 import games

claim = Claim()

d, S = symbols("d S", real=True)  # whether this coordinate is drawn, and the sum of the weights
ONE_DRAW = [a > 0, S > 0, p >= 0, Or(Eq(d, 0), Eq(d, 1)), Eq(g, a * estimate(p, x, d, S))]
THIS_DRAW = {"p": p_t, "g": gain, "x": loss, "d": drawn, "S": mass}
EVERYWHERE = (COORDINATE, ROUND, PATH)


@proof(
    claim,
    r"B(u, 1/n) = n^{-k} f_k(n u)",
    each=EVERY_K,
    faults={"n^(1-k)": {"more": 1}},
)
def distance_from_start(k: Any, more: Any = 0) -> Proof:
    """Lemma 2's first term is the divergence, rescaled."""
    return prove(
        Eq(bregman(u, w, k), n ** (more - k) * f(n * u, k)),
        given=[*index_range(k), n > 0, *weight_range(u, k), Eq(w, 1 / n)],
        cases=[u > 0],
    )


@proof(
    claim,
    r"\hat\ell_i \, (\ell_i - \mathrm{shift}) \geq 0",
    faults={"the other sign": {"sign": -1}},
)
def sign_of_the_gain(sign: Any = 1) -> Proof:
    """The gain has the sign of the shifted loss, and is 0 at a weight of 0."""
    goal = And(sign * g * (x - shift) >= 0, Or(And(p > 0, Ne(x, shift)), Eq(g, 0)))
    return prove(goal, given=ONE_DRAW, cases=[p > 0])


@proof(
    claim,
    r"k \leq 1, \; g \leq 0 \Rightarrow \psi^*(\nabla\psi(p) + g) < \infty",
    each=EVERY_K[:2],
    faults={"a positive gain": {"sign": -1}},
)
def cost_is_finite(k: Any, sign: Any = 1) -> Proof:
    """A gain of at most 0 stays in the conjugate's domain, so Lemma 2 applies."""
    given = [*index_range(k), *iterate_range(p, k), Or(k > 1, sign * g <= 0)]
    return prove(*conjugate_range(grad_psi(p, k) + g, k), given=given, cases=[p > 0])


def weighted(p: Term, u: Term, loss: Term) -> Term:
    """lhat (u - p), over S 1{I = i}."""
    return (loss - shift) * power(p, -1) * (u - p)


@proof(
    claim,
    r"(\ell_i - \mathrm{shift}) (u_i - p_i) \leq \mathbb{E} \, \hat\ell_i (u_i - p_i)",
    covers="(15)",
    faults={"no shift, so that a weight of 0 hides a positive loss": {"most": shift + 1}},
)
def estimate_is_optimistic(most: Term = shift) -> Proof:
    """(15) holds at a positive weight. A weight of 0 may hide only a loss below the shift."""
    goal = (x - shift) * (u - p) <= p * weighted(p, u, x)
    return prove(goal, given=[p >= 0, u >= 0, Or(p > 0, x <= most)], cases=[p > 0])


UNBIASED = draw_law(weighted(p_t, comparator, loss))


@proof(
    claim,
    r"a \, \mathbb{E} \sum_t (\ell_t - \mathrm{shift}) \cdot (u - p_t) \leq n^{-k} \rho "
    r"+ \mathbb{E} \sum_t B^*(\ldots)",
    each=EVERY_K,
    on=games,
    covers="(16)",
    faults={"0.99 rho": {"factor": 0.99}},
)
def lemma2_in_the_mean(k: Any, factor: Any = 1) -> Result:
    """The mean of Lemma 2, on either set."""
    shifted = Or(loss <= shift, And(k > 1, p_t > 0))
    by = Argument(algorithm(k) | Setting([shifted], {DRAW: [UNBIASED]}))
    if k != 1:
        sign = by.use(sign_of_the_gain().at(**THIS_DRAW), GAIN)
        by.give(by.use(cost_is_finite(k).at(p=p_t, g=gain), sign))
    optimistic = by.use(estimate_is_optimistic().at(p=p_t, u=comparator, x=loss))
    gained = by.have(
        a * mass * drawn * weighted(p_t, comparator, loss) <= gain * (comparator - p_t),
        (p_t - comparator, GAIN),
    )
    start = by.use(distance_from_start(k).at(u=comparator, w=p_first), START)
    return by.result(
        a * expected((loss - shift) * (comparator - p_t)) <= factor * n**-k * rho + total_cost(k),
        (a, by.summed(optimistic, *EVERYWHERE)),
        (-a, UNBIASED),
        by.summed(gained, *EVERYWHERE),
        by.summed(by.use(lemma2.lemma(k)), PATH),
        by.summed(start, COORDINATE, PATH),
        (n**-k, in_ball(comparator, k)),
    )


@proof(
    claim,
    r"p_i^{2-k} \hat\ell_i^2 \leq S^2 p_i^{-k} \, 1\{I = i\}",
    faults={"losses up to 1.01 from the shift": {"reach": 1.01}},
)
def square_of_the_gain(reach: Any = 1) -> Proof:
    """The shifted loss is at most 1 in size."""
    goal = power(p, 2 - k) * g**2 <= a**2 * S**2 * d * power(p, -k)
    return prove(goal, given=[(x - shift) ** 2 <= reach**2, *ONE_DRAW], cases=[p > 0])


@proof(claim, r"p_i \cdot p_i^{-k} = p_i^{1-k}", faults={"no chance of the draw": {"chance": 0}})
def weighted_power(chance: Any = 1) -> Proof:
    """The chance of the draw raises the power by 1, also at a weight of 0."""
    return prove(Eq(p * power(p, -k), power(p, chance - k)), given=[p >= 0], cases=[p > 0])


@proof(
    claim,
    r"\mathbb{E} \, p_I^{2-k} \hat\ell_I^2 \leq \mathbb{E} \, S \sum_{i : p_i > 0} p_i^{1-k}",
    each=EVERY_K,
    on=games,
    faults={"S^3, as A.7 prints": {"exponent": 3}},
)
def second_moment(k: Any, exponent: Any = 1) -> Result:
    """The mean of Lemma 3's bound."""
    law = draw_law(mass * power(p_t, -k))
    by = Argument(one_round() | Setting([(loss - shift) ** 2 <= 1], {DRAW: [law]}))
    square = by.use(square_of_the_gain().at(k=k, **THIS_DRAW), GAIN)
    raised = by.use(weighted_power().at(k=k, p=p_t))
    chance = by.have(mass * p_t * power(p_t, -k) <= mass * power(p_t, 1 - k), (mass, raised))
    return by.result(
        expected(power(p_t, 2 - k) * gain**2) <= a**2 * mean(sum_t(mass**exponent * powers(k))),
        by.summed(square, *EVERYWHERE),
        (a**2, law),
        (a**2, by.summed(chance, *EVERYWHERE)),
    )


def shared_setting(k: Any) -> Setting:
    """Their assumptions. Each theorem derives their ranges from its own."""
    laws = {
        DRAW: [
            *lemma2_in_the_mean(k).setting.assumed[DRAW],
            *second_moment(k).setting.assumed[DRAW],
        ]
    }
    return algorithm(k) | Setting(assumed=laws)


def shifted_regret(by: Argument, k: Any, cost: Proof, m: Term, *facts: Statement) -> Statement:
    """The regret of the shifted losses, from a proof that B* <= m p^(2-k) g^2 / 2."""
    sign = by.use(sign_of_the_gain().at(**THIS_DRAW), GAIN)
    by.give(sign)
    quadratic = by.use(cost.at(p=p_t, g=gain, **{"m": m} if k.is_Symbol else {}))
    second = m * a / 2 * mean(sum_t(mass * powers(k)))
    return by.have(
        expected((loss - shift) * (comparator - p_t)) <= first_term(k) + second,
        (1 / a, by.use(lemma2_in_the_mean(k), *facts)),
        (1 / a, by.summed(quadratic, *EVERYWHERE)),
        (m / (2 * a), by.use(second_moment(k))),
    )


TUNING = [n > 0, rho > 0, V > 0, T > 0, a > 0]


@proof(
    claim,
    r"\frac{n^{-k} \rho}{a} + \frac{a}{2} V n^k T \geq \sqrt{2 \rho V T}",
    faults={"1.01 times the root": {"factor": 1.01}},
)
def no_step_is_better(factor: Any = 1) -> Proof:
    """No step size brings a bound of this form below the square root."""
    least = bound_for_best_step(V, factor).gts
    return prove(least <= bound_for_any_step(k, V).gts, given=TUNING)


@proof(
    claim,
    r"\frac{n^{-k} \rho}{a} + \frac{a}{2} V n^k T = \sqrt{2 \rho V T} "
    r"\quad \mathrm{at} \quad a = n^{-k} \sqrt{2 \rho / (V T)}",
    faults={"twice the step": {"factor": 2}},
)
def choice_of_step(factor: Any = 1) -> Proof:
    """This step size attains it."""
    goal = Eq(bound_for_any_step(k, V).gts, bound_for_best_step(V).gts)
    return prove(goal, given=[*TUNING, Eq(a, factor * best_step(k, V))])


def at_the_best_step(result: Result, k: Any, V: Term, factor: Any = 1) -> Result:
    """From `bound_for_any_step` to `bound_for_best_step`."""
    best = Eq(a, best_step(k, V))
    by = Argument(
        result.setting | Setting(assumed={"a is the step that minimises the bound": [best]})
    )
    value = by.use(choice_of_step().at(k=k, V=V), best)
    return by.result(bound_for_best_step(V, factor), by.use(result), value)
