"""B.4: the projection on the relaxed set, for k > 1.

The weights above the floor are I(lambda) = {i: w_i^(k-1) >= (delta / n)^(k-1) (1 + n^k lambda)
- n lambda}, as printed. The long display of the dual's slope is illegible, so it is derived:

    p_i(lambda) = ((w_i^(k-1) + n lambda) / (1 + n^k lambda))^(1 / (k - 1)) on I, else delta / n,
    g'(lambda) = D(p(lambda)) - rho.

For k = 2, expressions (18) and (19) are proved as printed. Each is zero at the projection.
"""

from collections.abc import Iterator
from typing import Any

from sympy import And, Eq, Rational

from fast.internal import Vector, b4_relaxed
from proofs_check import Claim, Run, prove
from proofs_check._prover.numerical import Model
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, sum_i
from proofs_check.claims._algorithm1 import in_ball
from proofs_check.claims._duality import (
    FORMULAS,
    HERE,
    PEAK,
    RIVAL,
    THERE,
    TOL,
    Lagrangian,
    Point,
    add_reference_check,
    bisections,
    lam,
    target,
)
from proofs_check.claims._notation import (
    COORDINATE,
    Guard,
    Term,
    comparator,
    delta,
    f,
    k,
    n,
    p,
    rho,
    u,
    w,
)
from proofs_check.claims.paper.lemma2 import divergence_is_nonnegative
from proofs_check.claims.paper.lemma3 import powers_are_monotone

claim = Claim(
    r"p_i(\lambda) = \max \left( \frac{\delta}{n}, \left( \frac{w_i^{k-1} + n \lambda}"
    r"{1 + n^k \lambda} \right)^{1 / (k - 1)} \right), \quad g'(\lambda) = D(p(\lambda)) - \rho",
    section="B.4",
    errata=("e6",),
)

FLOOR, RANGES = delta / n, [k > 1, n > 0, delta > 0]


def margin(w: Term, lam: Term) -> Term:
    """At least 0 on I(lambda)."""
    return w ** (k - 1) - FLOOR ** (k - 1) * (1 + n**k * lam) + n * lam


def weight(w: Term, lam: Term) -> Term:
    free = ((w ** (k - 1) + n * lam) / (1 + n**k * lam)) ** (1 / (k - 1))
    return FLOOR + Guard(margin(w, lam), free - FLOOR)


def setting(point: Point) -> Setting:
    ranges = [*RANGES, target > 0, point.lam >= 0, point.p > 0]
    return Setting(ranges, {FORMULAS: [Eq(point.p, weight(target, point.lam))]})


def least(point: Point, rival: Term) -> Any:
    return stationarity().at(p=point.p, u=rival, w=target, lam=point.lam)


L = Lagrangian(k, 1, lambda p: f(n * p, k), setting, least)
INDICES, HIGH_FLOOR = (1.5, 2.0, 3.0), 0.95  # so high that the projections meet it


def solve(w: Vector, rho: float, k: float) -> Any:
    return b4_relaxed(w, rho, k, HIGH_FLOOR, TOL)


def models(run: Run, indices: tuple[float, ...] = INDICES) -> Iterator[Model]:
    return bisections(run, L, solve, indices, HIGH_FLOOR)


ONE_WEIGHT = [*RANGES, w > 0, lam >= 0, Eq(p, weight(w, lam))]


@proof(
    claim,
    r"w^{k-1} \geq (\delta / n)^{k-1} (1 + n^k \lambda) - n \lambda \Rightarrow "
    r"p(\lambda) \geq \delta / n",
    covers="B.4 support",
    faults={"a floor 1% higher": {"factor": 1.01}},
)
def above_the_floor(factor: Any = 1) -> Proof:
    """On I(lambda) the formula is at least the floor."""
    powers = {"x": (w ** (k - 1) + n * lam) / (1 + n**k * lam), "y": FLOOR ** (k - 1)}
    return prove(
        p >= factor * FLOOR,
        given=ONE_WEIGHT,
        cases=[margin(w, lam) > 0],
        using=[powers_are_monotone().at(**powers, m=1 / (k - 1))],
    )


@proof(
    claim,
    r"u \geq \delta / n \Rightarrow \mathcal{L}(p(\lambda)) \leq \mathcal{L}(u)",
    faults={"a rival below the floor": {"factor": 0.5}},
)
def stationarity(factor: Any = 1) -> Proof:
    """p(lambda) minimises the Lagrangian in each coordinate, on I(lambda) and off it."""
    return prove(
        L.term(p, w, 0, lam) <= L.term(u, w, 0, lam),
        given=[*ONE_WEIGHT, u >= factor * FLOOR],
        cases=[margin(w, lam) > 0],
        using=[(1 + n**k * lam) * divergence_is_nonnegative(k).at()],
    )


def floored(by: Argument) -> Any:
    return by.use(above_the_floor().at(p=HERE.p, w=target), *by.setting.assumed[FORMULAS])


@proof(
    claim,
    r"g(\lambda_2) \leq g(\lambda) + (\lambda_2 - \lambda) (D(p(\lambda)) - \rho)",
    on=models,
    covers="B.4 dual slope",
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    """The dual lies below each line of slope D - rho. So that slope falls, and can be bisected."""
    by = L.both_points()
    floored(by)
    return by.result(L.tangent_in_lambda(sign), L.minimised(by, THERE, HERE.p))


@proof(
    claim,
    r"g'(\lambda) \leq 0, \; \lambda g'(\lambda) = 0 \Rightarrow "
    r"p(\lambda) = \mathrm{argmin}_{u \in \mathcal{P}} B(u, w)",
    role="result",
    on=models,
    covers="(17)",
    faults={"1% nearer than the nearest": {"factor": 0.99}},
)
def projection(factor: Any = 1) -> Result:
    """At the dual's peak, p(lambda) lies in the set, and no point of the set is nearer to w."""
    inside, complementary = peak = L.slackness(HERE)
    assumed = {PEAK: peak, RIVAL: [in_ball(comparator, k)]}
    by = Argument(setting(HERE) | Setting([comparator >= FLOOR], assumed))
    nearest = by.have(
        L.distance(HERE.p) <= factor * L.distance(comparator),
        L.minimised(by, HERE, comparator),
        (HERE.lam, in_ball(comparator, k)),
        (-1, complementary),
    )
    facts = floored(by), inside, nearest
    return by.result(by.algebra(And(*facts), *facts))


def expression_18(
    count: Any, total: Any, squares: Any, n: Any, delta: Any, rho: Any, lam: Any
) -> Any:
    """In terms of the count, the sum and the sum of squares of the w_i on I."""
    return (
        squares / (2 * (1 + lam) ** 2)
        - total / (n * (1 + lam) ** 2)
        + (1 / (2 * n**2 * (1 + lam) ** 2) - (1 - delta) ** 2 / (2 * n**2)) * count
        + (1 - delta) ** 2 / (2 * n)
        - rho / n**2
    )


def expression_19(
    count: Any, total: Any, squares: Any, n: Any, delta: Any, rho: Any, alpha: Any, two: Any
) -> Any:
    return (
        squares / two
        - total / n
        + ((1 - alpha) ** 2 - (1 - delta) ** 2) * count / (2 * n**2 * (1 - alpha) ** 2)
        + (n * (1 - delta) ** 2 - 2 * rho) / (2 * n**2 * (1 - alpha) ** 2)
    )


def on_support(term: Term, w: Term) -> Term:
    return Guard(margin(w, lam), term).xreplace({k: Rational(2)})


ALPHA = n**2 * lam / (1 + n**2 * lam)
CHI_SQUARE = Eq(HERE.p, weight(target, lam).xreplace({k: Rational(2)}))


def chi_square_use(w: Term) -> Term:
    """f_2(n p), as a polynomial in w on I and a constant off it."""
    moments = (n**2 * on_support(w**2, w) - 2 * n * on_support(w, w) + on_support(1, w)) / 2
    return (1 - ALPHA) ** 2 * moments + (1 - on_support(1, w)) * (1 - delta) ** 2 / 2


@proof(
    claim,
    r"k = 2: \quad n p - 1 = (1 - \alpha) (n w - 1) \quad \mathrm{on} \; I, \quad "
    r"\alpha = \frac{n^2 \lambda}{1 + n^2 \lambda}",
    faults={"f_3 for f_2": {"index": 3}},
)
def chi_square_weight(index: Any = 2) -> Proof:
    """At k = 2 each weight's use of the ball is a quadratic in w."""
    given = [statement.xreplace({k: Rational(2)}) for statement in ONE_WEIGHT[1:]]
    goal = Eq(f(n * p, Rational(index)), chi_square_use(w))
    return prove(goal, given=given, cases=[margin(w, lam).xreplace({k: Rational(2)}) > 0])


@proof(
    claim,
    r"(18) = \frac{D - \rho}{n^2}, \quad (19) = \frac{D - \rho}{n^2 (1 - \alpha)^2}",
    on=lambda run: models(run, (2.0,)),
    covers=("(18)", "(19)"),
    faults={"no 1/2, as line 5 of Algorithm 4 reads": {"two": 1}},
)
def chi_square(two: Any = 2) -> Result:
    """So (18) and (19) are multiples of the excess, and either can be bisected."""
    by = Argument(Setting([n > 0, delta > 0, target > 0, lam >= 0], {FORMULAS: [CHI_SQUARE]}))
    used = by.summed(by.use(chi_square_weight().at(p=HERE.p, w=target)), COORDINATE)
    excess = (used.lhs - rho) / n**2
    count, total, squares = (sum_i(on_support(target**power, target)) for power in range(3))
    known = count, total, squares, n, delta, rho
    first = Eq(expression_18(*known, n**2 * lam), excess)
    second = Eq(expression_19(*known, ALPHA, two), excess / (1 - ALPHA) ** 2)
    return by.result(by.algebra(And(first, second), used))


add_reference_check(claim, INDICES, HIGH_FLOOR)
