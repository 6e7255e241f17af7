"""The step size: the best one turns each regret bound into a square root.

Every bound ends with one term that falls as the step grows, and one that rises with it.
"""

from typing import Any

from sympy import Eq

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.symbols.bounds import V, best_step, for_any_step, square_root
from proofs_check.notation import a, k, rho
from proofs_check.sums import Argument, Result, Setting, T, Term, n

claim = Claim()

RANGES = [n > 0, rho > 0, V > 0, T > 0, a > 0]


@proof(claim, faults={"1.01 times the root": {"factor": 1.01}})
def no_step_is_better(factor: Any = 1) -> Proof:
    """No step size brings a bound of this form below the square root.

    The arithmetic mean of the two terms is at least their geometric mean.
    """
    return prove(factor * square_root(V) <= for_any_step(k, V), given=RANGES)


@proof(claim, role="result", faults={"twice the step": {"factor": 2}})
def best(factor: Any = 1) -> Proof:
    """One step size brings the bound down to the square root.

    It makes the two terms equal.
    """
    goal = Eq(for_any_step(k, V), square_root(V))
    return prove(goal, given=[*RANGES, Eq(a, factor * best_step(k, V))])


def choice(k: Any, V: Term) -> Setting:
    """That the step size is the best one."""
    return Setting(where=[Eq(a, best_step(k, V))])


def finish(by: Argument, k: Any, V: Term, factor: Any = 1) -> Result:
    """Under `choice(k, V)`, end a chain that has reached `for_any_step(k, V)`."""
    attained = by.use(best().at(k=k, V=V))
    by.equals(factor * square_root(V), "At this step size the two terms are equal.", attained)
    return by.result()


def tuned(bound: Result, k: Any, V: Term, factor: Any = 1) -> Result:
    """The same, from a result that ends in `for_any_step(k, V)`."""
    by = Argument(bound.setting | choice(k, V))
    by.start(bound.goal.lhs)
    by.at_most(bound.goal.rhs, "This holds for every step size.", by.use(bound))
    return finish(by, k, V, factor)
