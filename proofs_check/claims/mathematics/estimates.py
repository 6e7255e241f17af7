r"""The estimated losses: their mean and their second moment.

Both follow from the law of one draw: whatever has happened before, coordinate $i$ is drawn with
probability $p_{t,i} / S_t$. So in an expectation $S_t Z_{t,i}$ may be replaced by $p_{t,i}$, beside
any factor that is known before the draw.
"""

from typing import Any

from sympy import And, Eq, Ne, Or, symbols

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import rounds
from proofs_check.notation import comparator as u
from proofs_check.notation import (
    conjugate_range,
    drawn,
    estimate,
    g,
    grad_psi,
    index_range,
    iterate_range,
    k,
    loss,
    mass,
    p,
    p_next,
    p_t,
    power,
    shift,
    w,
    x,
)
from proofs_check.sums import (
    Argument,
    Result,
    Setting,
    Term,
    expected_sum,
    mean,
    mean_given_past,
    sum_i,
    sum_t,
)

claim = Claim()

ONE_OR_ZERO, LAW = Or(Eq(drawn, 0), Eq(drawn, 1)), Eq(mean_given_past(drawn), p_t / mass)
DRAW = Setting([p_t >= 0, mass > 0], {"Algorithm 1 draws by the weights": [ONE_OR_ZERO, LAW]})
ESTIMATE = Eq(estimate, drawn * mass * (loss - shift) * power(p_t, -1))
ESTIMATES = DRAW | Setting(assumed={"Algorithm 1 divides the drawn loss by its chance": [ESTIMATE]})

# One coordinate of one round.
h, S, z = symbols("ellhat S Z", real=True)
ONE_DRAW = [S > 0, p >= 0, Or(Eq(z, 0), Eq(z, 1)), Eq(h, z * S * (x - shift) * power(p, -1))]
THIS_DRAW = {"p": p_t, "ellhat": estimate, "x": loss, "Z": drawn, "S": mass}


def powers(k: Any) -> Term:
    """The sum of p_ti^(1-k) over the positive weights."""
    return sum_i(power(p_t, 1 - k))


@proof(claim, faults={"the other sign": {"sign": -1}})
def sign(sign: Any = 1) -> Proof:
    """An estimate has the sign of the shifted loss $x - c$, and is 0 at a weight of 0."""
    goal = And(sign * h * (x - shift) >= 0, Or(And(p > 0, Ne(x, shift)), Eq(h, 0)))
    return prove(goal, given=ONE_DRAW, cases=[p > 0])


@proof(claim, faults={"a positive gain": {"sign": -1}})
def cost_is_finite(sign: Any = 1) -> Proof:
    """A gain of at most 0 stays in the conjugate's domain.

    For $k < 1$ the slope of the mirror map is negative.
    """
    given = [*index_range(k), *iterate_range(p, k), Or(k > 1, sign * g <= 0)]
    return prove(*conjugate_range(grad_psi(p, k) + g, k), given=given, cases=[p > 0])


@proof(claim, faults={"no shift, so that a weight of 0 hides a positive loss": {"most": shift + 1}})
def hidden_losses(most: Term = shift) -> Proof:
    """A weight of 0 hides its loss, which does no harm if that is at most the shift."""
    goal = (x - shift) * (w - p) <= p * power(p, -1) * (x - shift) * (w - p)
    return prove(goal, given=[p >= 0, w >= 0, Or(p > 0, x <= most)], cases=[p > 0])


@proof(
    claim,
    role="result",
    on=rounds.with_no_hidden_loss,
    covers="A.1 unbiased",
    faults={"the next weights, which depend on the draw": {"played": p_next}},
)
def unbiased(played: Term = p_t) -> Result:
    """In the mean the estimates count as the shifted losses, or at a weight of 0 as more."""
    by = Argument(ESTIMATES | Setting([u >= 0, Or(p_t > 0, loss <= shift)]))
    factor = power(p_t, -1) * (loss - shift) * (u - played)
    drawn_in_the_mean = by.draw(mass * factor, by.fact(LAW))
    by.start(expected_sum((loss - shift) * (u - played)))
    by.at_most(
        expected_sum(p_t * factor),
        "Leave out the weights of 0.",
        expected_sum(by.use(hidden_losses().at(p=p_t, w=u, x=loss))),
    )
    by.equals(
        expected_sum(mass * drawn * factor),
        "The weights and the losses are known before the draw.",
        -drawn_in_the_mean,
    )
    by.equals(
        expected_sum(estimate * (u - played)),
        "That is the estimate.",
        -expected_sum((u - played) * by.fact(ESTIMATE)),
    )
    return by.result()


@proof(claim, faults={"losses up to 1.01 from the shift": {"reach": 1.01}})
def square(reach: Any = 1) -> Proof:
    """The square of an estimate is bounded if the shifted loss is at most 1 in size."""
    goal = power(p, 2 - k) * h**2 <= S**2 * z * power(p, -k)
    return prove(goal, given=[(x - shift) ** 2 <= reach**2, *ONE_DRAW], cases=[p > 0])


@proof(claim, faults={"no chance of the draw": {"chance": 0}})
def weighted_power(chance: Any = 1) -> Proof:
    """The chance of the draw raises the power by 1, also at a weight of 0."""
    return prove(Eq(p * power(p, -k), power(p, chance - k)), given=[p >= 0], cases=[p > 0])


@proof(
    claim,
    role="result",
    on=rounds.with_no_hidden_loss,
    faults={"S^3, as A.7 prints": {"exponent": 3}},
)
def second_moment(exponent: Any = 1) -> Result:
    """The second moment of the estimates is bounded, for every real $k$."""
    by = Argument(ESTIMATES | Setting([(loss - shift) ** 2 <= 1]))
    by.start(expected_sum(power(p_t, 2 - k) * estimate**2))
    by.at_most(
        expected_sum(mass**2 * drawn * power(p_t, -k)),
        "The shifted loss is at most 1 in size.",
        expected_sum(by.use(square().at(**THIS_DRAW))),
    )
    by.equals(
        expected_sum(mass * p_t * power(p_t, -k)),
        "The weights are known before the draw.",
        by.draw(mass**2 * power(p_t, -k), by.fact(LAW)),
    )
    by.equals(
        mean(sum_t(mass**exponent * powers(k))),
        "Collect the powers.",
        expected_sum(mass * by.use(weighted_power().at(p=p_t))),
    )
    return by.result()
