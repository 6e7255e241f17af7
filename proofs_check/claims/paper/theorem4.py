"""Theorem 4: regret on the relaxed set, as printed and sharpened.

Let p >= delta / n have any sum S, and lhat = S l_I / p_I. Let k >= 2 with losses in [0, 1], or
1 < k <= 2 with losses in [-1, 0]. With C = max(rho / n, max{t: f_k(t) <= t}) the appendix has

    Reg <= n^-k rho / a + 8 a T C^3 delta^(1-k) n^k.

That holds, though one display does not carry over to negative losses (e3). The same argument gives
much more:

    Reg <= n^-k rho / a + (a / 2) sum_t E[S_t sum_i p_ti^(1-k)] <= sqrt(2 rho V T)

at a = n^-k sqrt(2 rho / (V T)). For losses in [0, 1], V >= 1 solves f_k(V) = rho / n. For losses
in [-1, 0], V = delta^(1-k).
"""

from typing import Any

from sympy import Eq, Implies

from proofs_check import Cases, Claim, Run, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, mean, sum_i, sum_t
from proofs_check.claims._algorithm1 import (
    GAIN,
    IN_THE_SET,
    REGRET,
    START,
    V,
    bound_for_any_step,
    bound_for_best_step,
    first_term,
    in_ball,
    powers,
)
from proofs_check.claims._final_bounds import Tuning
from proofs_check.claims._games import ALL_PATHS, SIMULATION, half_ones, simulated_regret
from proofs_check.claims._notation import (
    COORDINATE,
    PATH,
    ROUND,
    Statement,
    Term,
    a,
    comparator,
    delta,
    f,
    g,
    gain,
    grad_psi,
    k,
    loss,
    m,
    mass,
    n,
    p_next,
    p_t,
    rho,
    s,
    shift,
    x,
    y,
)
from proofs_check.claims._regret_steps import (
    THIS_DRAW,
    at_the_best_step,
    shared_setting,
    shifted_regret,
    sign_of_the_gain,
)
from proofs_check.claims._relaxed_games import (
    REGIMES,
    C,
    ball_multiplier,
    constants,
    floor_multiplier,
    games,
)
from proofs_check.claims.paper import lemma2, lemma3, theorem1

PRINTED = r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} + 8 a T C^3 \delta^{1-k} n^k"
FIRST = (
    r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} + \frac{a}{2} \sum_t "
    r"\mathbb{E} \, S_t \sum_i p_{t,i}^{1-k}"
)
ROOT = r"\mathrm{Reg} \leq \sqrt{2 \rho V T}"
claim = Claim(
    r"\mathrm{printed:} \quad " + PRINTED,
    r"\mathrm{sharpened:} \quad " + FIRST + r" \leq \sqrt{2 \rho V T}",
    section="A.7",
    errata=("e3",),
)

PRINTED_V, FLOOR_V = 16 * C**3 * delta ** (1 - k), delta ** (1 - k)
SPREAD = mass * powers(k)
FLOOR, MASS = n * p_t >= delta, Eq(sum_i(p_t), mass)
RELAXED_SET = (
    Setting([k > 1, delta > 0, delta <= 1, Eq(shift, 0), loss**2 <= 1, (k - 2) * loss >= 0])
    | shared_setting(k)
    | Setting(assumed={IN_THE_SET: [FLOOR, n * p_next >= delta, MASS, in_ball(p_t, k)]})
)


def first_bound(exponent: Any = 1) -> Statement:
    return first_term(k) + a / 2 * mean(sum_t(mass**exponent * powers(k))) >= REGRET


@proof(
    claim,
    FIRST,
    role="result",
    on=games,
    covers="A.7 first bound",
    faults={"S^3, as printed, for both signs of the losses": {"exponent": 3}},
)
def first_display(exponent: Any = 1) -> Result:
    """As in Theorem 1. The floor keeps lhat unbiased, and the sign of the losses gives (14)."""
    by = Argument(RELAXED_SET)
    regret = shifted_regret(by, k, theorem1.cost_of_a_step(), 1, FLOOR)
    unshifted = (mean(sum_t(sum_i(comparator - p_t))), Eq(shift, 0))
    return by.result(first_bound(exponent), regret, unshifted)


def small_spread(V: Term) -> Statement:
    return V * n**k >= SPREAD


def from_bounds(by: Argument, V: Term, light: Statement, floor: Statement) -> Result:
    """From S <= heaviest and n p >= least, which bound S sum p^(1-k)."""
    by.give(by.algebra(p_t > 0, FLOOR))
    largest = by.use(lemma3.powers_are_monotone().at(x=floor.lts, y=n * p_t, m=1 - k), floor)
    spread = by.have(
        small_spread(V),
        (mass * n ** (k - 1), by.summed(largest, COORDINATE)),
        (floor.lts ** (1 - k) * n**k, light),
    )
    return by.result(
        bound_for_any_step(k, V), by.use(first_display()), (a / 2, by.summed(spread, ROUND, PATH))
    )


def tangent(at: Term, x: Term) -> Any:
    """f_k lies above its tangent, since it differs from the mirror map by a linear function."""
    return lemma2.convexity(k).at(p=x, w=at)


@proof(
    claim,
    r"x \leq C + f_k(x)",
    faults={"C alone": {"share": 0}},
)
def each_weight(share: Any = 1) -> Proof:
    """Below C this is because f_k >= 0. From C on, f_k(x) >= x, because f_k is convex."""
    return prove(
        x <= C + share * f(x, k),
        given=[k > 1, x > 0, C > 1, f(C, k) >= C],
        using=[tangent(1, x), tangent(C, x), tangent(C, 1)],
    )


C_IS_LARGE = [f(C, k) >= C, rho <= n * C]


@proof(
    claim,
    PRINTED,
    role="printed",
    on=games,
    covers=("A.7 mass", "A.7 regret"),
    faults={"1/2 for 8 C^3": {"V": FLOOR_V}},
)
def printed(V: Term = PRINTED_V) -> Result:
    """So n S <= n C + rho <= 2 n C, and with the floor that gives the printed bound.

    It would give C for 8 C^3.
    """
    by = Argument(RELAXED_SET | Setting([C > 1], {"the definition of C": C_IS_LARGE}))
    weights = by.summed(by.use(each_weight().at(x=n * p_t), FLOOR), COORDINATE)
    facts = [(1 / n, weights), (1 / n, in_ball(p_t, k)), (1 / n, rho <= n * C), (-1, MASS)]
    return from_bounds(by, V, by.have(mass <= 2 * C, *facts), FLOOR)


@proof(
    claim,
    r"\mathrm{Reg} \leq 4 \sqrt{2 \rho C^3 \delta^{1-k} T} \quad \mathrm{at} \quad "
    r"a = n^{-k} \sqrt{\rho \delta^{k-1} / (8 C^3 T)}",
    role="printed",
    on=lambda run: games(run, tuning=PRINTED_V),
    faults={"0.99 of the bound": {"factor": 0.99}},
)
def printed_at_its_best_step(factor: Any = 1) -> Result:
    """A.7's choice of step."""
    return at_the_best_step(printed(), k, PRINTED_V, factor)


def kkt(x: Term, y: Term, g: Term, ball: Term, floor: Term) -> list[Statement]:
    """A step from n p = x to y, with a multiplier for the ball and one for the floor."""
    before, after = (grad_psi(q, k) - grad_psi(1, k) for q in (x, y))
    stationary = Eq((1 + ball) * after, before + g + floor)
    return [ball >= 0, floor >= 0, stationary, Eq(floor * (y - delta), 0)]


@proof(
    claim,
    r"g \geq 0, \; n p_t \geq 1 \Rightarrow n p_{t+1} \geq 1; \quad "
    r"g \leq 0, \; n p_t \leq 1 \Rightarrow n p_{t+1} \leq 1",
    each=(1, -1),
    faults={"a gain of the other sign": {"flip": -1}},
)
def weights_move_one_way(sign: int, flip: Any = 1) -> Proof:
    """The projection shrinks n p towards 1, and never past it."""
    given = [k > 1, x > 0, y > 0, delta <= 1, flip * sign * g >= 0, *kkt(x, y, g, m, s)]
    return prove(Implies(side(x, sign), side(y, sign)), given=given)


def side(q: Term, sign: int) -> Statement:
    return q >= 1 if sign > 0 else q <= 1


def one_way(sign: int, setting: Setting) -> tuple[Argument, Statement]:
    """By induction over t, n p stays on the side of 1 to which the losses push it."""
    step = {"x": n * p_t, "y": n * p_next, "g": n ** (k - 1) * gain}
    conditions = kkt(step["x"], step["y"], step["g"], ball_multiplier, floor_multiplier)
    kkt_holds = Setting([sign * loss >= 0], {"the KKT conditions of each mirror step": conditions})
    by = Argument(RELAXED_SET | kkt_holds | setting)
    pushed = by.algebra(sign * gain >= 0, by.use(sign_of_the_gain().at(**THIS_DRAW), GAIN))
    lemma = weights_move_one_way(sign).at(**step, m=ball_multiplier, s=floor_multiplier)
    by.use(lemma, pushed, FLOOR, n * p_next >= delta)
    by.algebra(side(n * START.lhs, sign), START)
    return by, by.induction(side(n * p_t, sign))


@proof(
    claim,
    ROOT + r", \quad f_k(V) = \rho / n",
    role="result",
    on=lambda run: games(run, signs=(1,), tuning=V),
    faults={"V = 1": {"bound": 1}},
)
def sharpened_for_gains(bound: Term = V) -> Result:
    """Losses >= 0 keep n p >= 1. Summing the tangents of f_k at V shows that S <= V."""
    root = Eq(rho, n * f(V, k))
    by, above = one_way(1, Setting([V > 1], {"the definition of V": [root]}))
    slope = grad_psi(V, k) - grad_psi(1, k)
    by.give(by.algebra(slope > 0))
    tangents = by.summed(by.use(tangent(V, n * p_t), FLOOR), COORDINATE)
    facts = ((1 / (n * slope), fact) for fact in (tangents, in_ball(p_t, k), root))
    light = by.have(mass <= V, *facts, (-1, MASS))
    return at_the_best_step(from_bounds(by, bound, light, above), k, bound)


@proof(
    claim,
    ROOT + r", \quad V = \delta^{1-k}",
    role="result",
    on=lambda run: games(run, signs=(-1,), tuning=FLOOR_V),
    faults={"the square root of V": {"bound": delta ** ((1 - k) / 2)}},
)
def sharpened_for_costs(bound: Term = FLOOR_V) -> Result:
    """Losses <= 0 keep n p <= 1, and so S <= 1."""
    by, below = one_way(-1, Setting())
    light = by.have(mass <= 1, (1 / n, by.summed(below, COORDINATE)), (-1, MASS))
    return at_the_best_step(from_bounds(by, bound, light, FLOOR), k, bound)


@claim.step(
    r"S_t \sum_i p_{t,i}^{1-k} \leq V n^k",
    by=ALL_PATHS,
    cross_check=True,
    faults={
        "V = 1 for losses >= 0": {"for_gains": 1},
        "the square root of V for losses <= 0": {"for_costs": delta ** ((1 - k) / 2)},
    },
)
def spread_on_paths(run: Run, for_gains: Term = V, for_costs: Term = FLOOR_V) -> Cases:
    """V bounds the second moment in every round, also with a weight on a low floor."""
    for sign, bound in ((1, for_gains), (-1, for_costs)):
        yield from (game.compare(small_spread(bound)) for game in games(run, (sign,)))


@claim.step(
    FIRST + r" \leq \sqrt{2 \rho V T}",
    role="result",
    by=ALL_PATHS,
    cross_check=True,
    faults={"half the bound": {"factor": 0.5}},
)
def sharpened_exactly(run: Run, factor: float = 1.0) -> Cases:
    """Both sharpened bounds, for small n and T."""
    for sign, bound in ((1, V), (-1, FLOOR_V)):
        for game in games(run, (sign,), tuning=bound):
            yield game.compare(first_bound())
            yield game.compare(bound_for_best_step(bound, factor))


@claim.step(
    PRINTED,
    role="printed",
    by=ALL_PATHS,
    cross_check=True,
    faults={"a thousandth of the bound": {"factor": 1e-3}},
)
def printed_exactly(run: Run, factor: float = 1.0) -> Cases:
    """The printed bound, in the games of the sharpened ones."""
    statement = bound_for_any_step(k, PRINTED_V)
    for sign, bound in ((1, V), (-1, FLOOR_V)):
        for game in games(run, (sign,), tuning=bound):
            yield game.compare(statement.lts <= factor * statement.gts)


@claim.step(
    ROOT,
    role="result",
    by=SIMULATION,
    cross_check=True,
    faults={"no importance weight": {"weighted": False}},
)
def sharpened_at_scale(run: Run, weighted: bool = True) -> Cases:
    """The sharpened bound for larger n and T."""
    n = run.effort(30, 500)
    for index, sign in REGIMES:
        tuning, steps = Tuning(V if sign > 0 else FLOOR_V, constants, weighted), 30 * n
        player = tuning.player(n, index, n / 10, steps, shift=0.0, delta=0.5)
        regrets = simulated_regret(run, player, sign * half_ones(n), steps)
        yield from tuning.compare(regrets, player, steps)
