r"""CVaR: it is the least value of a threshold plus the mean excess over it.

The conditional value at risk of a share $\sigma$ is the largest weighted mean of the losses, over
weights that sum to 1 and are at most $1 / (\sigma n)$. The identity is Rockafellar and Uryasev's.
It is what makes any threshold a certificate for `fdro.robust_risk(losses, share=...)`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sympy import Eq, Max, Or

import fdro
from proofs_check import Claim, Proof, Run, proof, prove
from proofs_check.notation import m, p, x
from proofs_check.sums import (
    COORDINATE,
    Argument,
    Model,
    Result,
    Setting,
    n,
    sum_i,
    symbol,
    variable,
)

claim = Claim()

share = symbol("sigma", "The share of the losses that the CVaR averages.")
tau = symbol("tau", "A threshold for the losses.")
losses = variable("l", COORDINATE, tex=r"\ell", meaning="Any losses.")
weights = variable("p", COORDINATE, meaning="Weights that sum to 1.")

CAP, SUM = 1 / (share * n), Eq(sum_i(weights), 1)
WEIGHTS = Setting([share > 0, n > 0, weights >= 0, weights <= CAP], where=[SUM])
BOUND = tau + CAP * sum_i(Max(0, losses - tau))


def worst_cases(run: Run) -> Iterator[Model]:
    """The weights of `fdro`, with the least loss that has a weight as the threshold."""
    for _ in range(run.effort(10, 200)):
        sample, part = run.rng.integers(-5, 5, 7) / 2, run.rng.uniform(0.05, 1)
        found = fdro.robust_weights(sample, share=part)
        values = {losses: sample, weights: found, tau: np.min(sample[found > 0])}
        yield Model(
            values | {n: sample.size, share: part}, inputs={"losses": sample, "share": part}
        )


@proof(claim, faults={"a weight above the cap": {"reach": 1.01}})
def one_loss(reach: Any = 1) -> Proof:
    """A weight between 0 and $m$ gains at most $m$ times the positive part of $x$."""
    return prove(p * x <= m * Max(0, x), given=[p >= 0, p <= reach * m])


@proof(claim, role="result", on=worst_cases, faults={"0.99 of the bound": {"factor": 0.99}})
def any_threshold(factor: Any = 1) -> Result:
    """Every threshold bounds every such weighted mean."""
    by = Argument(WEIGHTS)
    by.start(sum_i(weights * losses))
    by.equals(tau + sum_i(weights * (losses - tau)), "The weights sum to 1.", tau * by.fact(SUM))
    each = by.use(one_loss().at(p=weights, x=losses - tau, m=CAP))
    by.at_most(factor * BOUND, "Bound each term.", sum_i(each))
    return by.result()


@proof(claim, role="result", on=worst_cases, faults={"0.99 of the bound": {"factor": 0.99}})
def attained(factor: Any = 1) -> Result:
    """The bound is attained by weights that are full above the threshold, and 0 below it."""
    split = [Or(losses <= tau, Eq(weights, CAP)), Or(losses >= tau, Eq(weights, 0))]
    by = Argument(WEIGHTS | Setting(split))
    each = by.have(Eq(weights * (losses - tau), CAP * Max(0, losses - tau)), "Each term is tight.")
    by.start(sum_i(weights * losses))
    by.equals(factor * BOUND, "Sum them. The weights sum to 1.", sum_i(each), tau * by.fact(SUM))
    return by.result()
