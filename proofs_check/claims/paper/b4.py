r"""B.4: the projection on the relaxed set, for k > 1.

The projection of $w$ minimises $\sum_i B(p_i, w_i)$ over the relaxed set. The weights may have any
sum, so the appendix bisects on the slope of a dual in $\lambda$ alone. Its long display of that
slope is illegible, so it is derived: the slope is $D(p(\lambda)) - \rho$. The same weights serve
$k < 1$, and their limit serves $k = 1$. At $k = 2$ the point $w$ may be any real vector, and
expressions (18) and (19) are proved as printed.
"""

from collections.abc import Iterator
from typing import Any

from sympy import And, Eq, Ge, Implies, Max, Or, S

from proofs_check import Claim, Proof, Run, proof, prove
from proofs_check.claims.games import projections
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import optimality
from proofs_check.claims.symbols.one_step import (
    FORMULAS,
    PEAK,
    lagrangian,
    lam_2,
    stationary,
    target,
    tilt,
    weights,
    weights_2,
)
from proofs_check.notation import (
    EVERY_K,
    bregman,
    comparator,
    delta,
    divergence,
    f,
    for_each_k,
    grad_conjugate,
    grad_psi,
    index_range,
    k,
    lam,
    p,
    psi,
    rho,
    theta,
    u,
    w,
)
from proofs_check.sums import (
    Argument,
    Guard,
    Model,
    Result,
    Setting,
    Statement,
    Term,
    define,
    n,
    sum_i,
)

claim = Claim(section="B.4", errata=("e6",))

FLOOR, RANGES = delta / n, [n > 0, delta > 0, lam >= 0]
INDICES = (1.5, 2.0, 3.0)  # values of k for the models


def multipliers(lam: Term, k: Any) -> dict[str, Term]:
    """Those of the shared Lagrangian, which scales the ball by n^-k and has a term in the sum."""
    return {"eta": n**k * lam * grad_psi(1 / n, k), "lam": n**k * lam}


def shrunk(theta: Term, lam: Term, k: Any) -> Term:
    """The slope of the mirror map at a weight above the floor."""
    return (theta + n**k * lam * grad_psi(1 / n, k)) / (1 + n**k * lam)


@for_each_k("p_B4_%s", "p_{B.4, %s}")
def weight(theta: Term, lam: Term, k: Any) -> Term:
    r"""B.4's weight, at $\theta = \nabla\psi(w)$."""
    return Max(FLOOR, grad_conjugate(shrunk(theta, lam, k), k))


def finite(theta: Term, lam: Term, k: Any) -> list[Statement]:
    """For k < 1 the formula has a pole, which the multiplier must keep away from."""
    return [] if k.is_number and k >= 1 else [Or(k > 1, shrunk(theta, lam, k) < 0)]


@proof(claim, covers="B.4 support", faults={"n^k for n": {"exponent": k}})
def as_printed(exponent: Any = 1) -> Proof:
    r"""The weight is the printed one, and is above the floor on the printed set $I(\lambda)$."""
    base = (w ** (k - 1) + n**exponent * lam) / (1 + n**k * lam)
    on_support = w ** (k - 1) >= FLOOR ** (k - 1) * (1 + n**k * lam) - n * lam
    formula = weight(grad_psi(w, k), lam, k)
    return prove(
        And(
            Implies(on_support, Eq(formula, base ** (1 / (k - 1)))),
            Implies(~on_support, Eq(formula, FLOOR)),
        ),
        given=[k > 1, *RANGES, w > 0],
        cases=[on_support],
        using=[
            facts.powers_are_monotone().at(x=base, y=FLOOR ** (k - 1), m=1 / (k - 1)),
            facts.powers_are_monotone().at(x=FLOOR ** (k - 1), y=base, m=1 / (k - 1)),
        ],
    )


@proof(claim, each=EVERY_K, faults={"a rival below the floor": {"factor": 0.5}})
def floored(k: Any, factor: Any = 1) -> Proof:
    r"""Raised to a floor, $\nabla\psi^*(\theta)$ is stationary against any rival above that floor.

    Off the floor the first factor is 0. On it, the slope of the mirror map is at least $\theta$.
    """
    free, pole = grad_conjugate(theta, k), [] if k == 1 else [Or(k > 1, theta < 0)]
    cases, lemmas = [free > w], []
    if k.is_Symbol:
        cases.insert(0, (k - 1) * theta > 0)
        lemmas.append(facts.powers_are_monotone().at(x=w, y=free, m=k - 1))
    return prove(
        (theta - grad_psi(p, k)) * (u - p) <= 0,
        given=[*index_range(k), *pole, w > 0, u >= factor * w, p > 0, Eq(p, Max(w, free))],
        cases=cases,
        using=lemmas,
    )


def formulas(theta: Term, p: Term, lam: Term, k: Any) -> Setting:
    ranges = [*index_range(k), n > 0, delta > 0, lam >= 0, *finite(theta, lam, k), p > 0]
    return Setting(ranges, {FORMULAS: [Eq(p, weight(theta, lam, k))]})


def models(run: Run, k: Any = k) -> Iterator[Model]:
    indices = INDICES if k.is_Symbol else (float(k),)
    return projections.Bisection(indices, formulas(tilt, weights_2, lam_2, k), relaxed=True)(run)


@proof(claim, each=EVERY_K, on=models, faults={"a floor 1% higher": {"factor": 1.01}})
def stationarity(k: Any, factor: Any = 1) -> Result:
    """B.4's weights are at least the floor, and stationary, for every $k$."""
    setting = formulas(tilt, weights, lam, k)
    by, (formula,) = Argument(setting | Setting([comparator >= FLOOR])), setting.assumed[FORMULAS]
    above = by.have(weights >= factor * FLOOR, "The formula takes a maximum.", by.fact(formula))
    lemma = floored(k).at(theta=shrunk(tilt, lam, k), p=weights, u=comparator, w=FLOOR)
    each = by.have(
        stationary(tilt, weights, comparator, k=k, **multipliers(lam, k)),
        r"Multiply through by $1 + n^k \lambda$.",
        (1 + n**k * lam) * by.use(lemma),
    )
    return by.result(above, each)


def dual(p: Term, lam: Term) -> Term:
    return sum_i(psi(p, k) - tilt * p) + lam * (divergence(p, k) - rho)


@proof(
    claim,
    on=models,
    covers="B.4 dual slope",
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    r"""The dual lies below its line of slope $D - \rho$, as bisection needs."""
    setting = formulas(tilt, weights_2, lam_2, k)
    by, second = Argument(setting | Setting([weights >= FLOOR])), multipliers(lam_2, k)
    each = by.use(stationarity(k).at(p=weights_2, u=weights, lam=lam_2))
    by.start(dual(weights_2, lam_2))
    by.equals(
        lagrangian(tilt, weights_2, k=k, **second),
        "Write the constraint with the mirror map.",
        second["lam"] * by.use(optimality.constraint(k).at(u=weights_2)),
    )
    by.at_most(
        lagrangian(tilt, weights, k=k, **second),
        "At its own multiplier $q$ is stationary, and so minimises the Lagrangian.",
        by.use(optimality.least(k).at(p=weights_2, u=weights, **second), each),
    )
    by.equals(
        dual(weights, lam) + sign * (lam_2 - lam) * (divergence(weights, k) - rho),
        r"That is linear in $\lambda$. Take for $p$ the weights at $\lambda$.",
        -second["lam"] * by.use(optimality.constraint(k).at(u=weights)),
    )
    return by.result()


def at_the_peak(theta: Term, k: Any) -> Setting:
    used = divergence(weights, k)
    peak = Setting(assumed={PEAK: [used <= rho, Eq(lam * (used - rho), 0)]})
    rival = Setting([comparator >= FLOOR], where=[divergence(comparator, k) <= rho])
    return formulas(theta, weights, lam, k) | peak | rival


@proof(claim, role="result", on=models, covers="(17)", faults=optimality.NEARER)
def projection(factor: Any = 1) -> Result:
    """At the dual's peak, $p$ is the point of the set nearest to $w$."""
    theta = grad_psi(target, k)
    by = Argument(Setting([k > 1, target >= 0]) | at_the_peak(theta, k))
    inside, slack = map(by.fact, at_the_peak(theta, k).assumed[PEAK])
    each = by.use(stationarity(k).at(theta=theta))
    above = by.have(weights >= FLOOR, "The weights are at least the floor.", each)
    by.start(sum_i(bregman(weights, target, k)))
    by.at_most(
        factor * sum_i(bregman(comparator, target, k)),
        "With stationarity, the KKT conditions hold.",
        by.use(optimality.nearest(k).at(**multipliers(lam, k)), each, slack),
    )
    return by.result(above, inside)


TWO = S(2)
chi_square_models = projections.Bisection((2.0,), relaxed=True, signed=True)


@proof(claim, role="result", on=chi_square_models, covers="(17)", faults=optimality.NEARER)
def euclidean_projection(factor: Any = 1) -> Result:
    """At $k = 2$ the distance is Euclidean, and $w$ may be any real vector."""
    by = Argument(at_the_peak(target, TWO))
    _, slack = map(by.fact, at_the_peak(target, TWO).assumed[PEAK])
    each = by.use(stationarity(k).at(k=2, theta=target))
    optimal = optimality.first_order(k).at(k=2, theta=target, **multipliers(lam, TWO))
    square = by.have(
        Ge((comparator - weights) ** 2 / 2, 0, evaluate=False), "A square is at least 0."
    )
    by.start(sum_i((weights - target) ** 2))
    by.at_most(
        factor * sum_i((comparator - target) ** 2),
        "The sides differ by that square, and by twice the sum of first-order optimality.",
        2 * sum_i(square),
        2 * by.use(optimal, each, slack),
    )
    return by.result()


def expression_18(
    count: Any, total: Any, squares: Any, n: Any, delta: Any, rho: Any, lam: Any
) -> Any:
    """In terms of the count, the sum and the sum of squares of the w_i above the floor."""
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


ALPHA = define(
    "alpha",
    body=n**2 * lam / (1 + n**2 * lam),
    tex=r"\alpha",
    meaning="How far the projection at $k = 2$ shrinks $w$ towards the uniform weights.",
)()
MARGIN = (1 - ALPHA) * w + ALPHA / n - FLOOR
on_support = define(
    "1_I", w, body=Guard(MARGIN, 1), meaning="1 if the weight of $w$ is above the floor, or else 0."
)


@proof(claim, faults={"f_3 for f_2": {"index": 3}})
def chi_square_weight(index: Any = 2) -> Proof:
    """At $k = 2$ each weight's use of the ball is a quadratic in $w$, for any real $w$."""
    free, floor = (1 - ALPHA) ** 2 * (n * w - 1) ** 2 / 2, (1 - delta) ** 2 / 2
    goal = Eq(f(n * p, index), on_support(w) * free + (1 - on_support(w)) * floor)
    given = [*RANGES, Eq(p, weight(w, lam, TWO))]
    return prove(goal, given=given, cases=[MARGIN > 0, w + n * lam > 0])


@proof(
    claim,
    on=chi_square_models,
    covers=("(18)", "(19)"),
    faults={"no 1/2, as line 5 of Algorithm 4 reads": {"two": 1}},
)
def chi_square(two: Any = 2) -> Result:
    """(18) and (19) are multiples of the dual's slope, so either can be bisected."""
    by = Argument(Setting(RANGES, {FORMULAS: [Eq(weights, weight(target, lam, TWO))]}))
    used = sum_i(by.use(chi_square_weight().at(p=weights, w=target)))
    count, total, squares = (sum_i(on_support(target) * target**power) for power in range(3))
    known, slope = (count, total, squares, n, delta, rho), (divergence(weights, TWO) - rho) / n**2
    first = by.have(
        Eq(slope, expression_18(*known, n**2 * lam)),
        r"The sum over the coordinates is (18), whose $\lambda$ is our $n^2 \lambda$.",
        used / n**2,
    )
    second = by.have(
        Eq(slope / (1 - ALPHA) ** 2, expression_19(*known, ALPHA, two)),
        r"Divided by $(1 - \alpha)^2$, it is (19).",
        first / (1 - ALPHA) ** 2,
    )
    return by.result(first, second)


projections.Bisection(INDICES, relaxed=True).add_reference_check(claim)
