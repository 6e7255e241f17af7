r"""Algorithm 5: after a step on one weight, only that weight can need the floor.

A node with the key $e$ has the weight $n w = 1 + s e$, for a scale $s$ that all nodes share. The
projection multiplies $s$ by $1 - \alpha$, and then raises the one changed weight to the floor if it
lies under it. The weight must be tested after the shrinking. The printed line 2 tests it before.

By induction on the rounds, every weight starts each round at or above the floor, and the tree holds
the projection at the end of it.
"""

from sympy import Eq, Implies, Max, symbols

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games.algorithm5 import add_checks
from proofs_check.claims.paper.algorithm4 import FLOOR, alpha, shrunk, stays_above
from proofs_check.notation import delta
from proofs_check.sums import Term

claim = Claim(section="C")

s, e, e_new = symbols("s e e_new", real=True)


@proof(claim, faults={"the scale multiplied by alpha": {"factor": alpha}})
def shared_scale(factor: Term = 1 - alpha) -> Proof:
    """Changing the scale shrinks every weight at once."""
    return prove(Eq(1 + factor * s * e, shrunk(1 + s * e, alpha)))


@proof(claim, covers="Algorithm 5", faults={"a weight under the floor": {"least": delta / 2}})
def other_weights(least: Term = delta) -> Proof:
    """That gives the projection of each weight that was at or above the floor."""
    goal = Eq(1 + (1 - alpha) * s * e, Max(delta, shrunk(1 + s * e, alpha)))
    given = [*FLOOR, 1 + s * e >= least, alpha >= 0, alpha <= 1]
    return prove(goal, given=given, using=[shared_scale(), stays_above().at(q=1 + s * e)])


@proof(claim, covers="Algorithm 5", faults={"the test before shrinking, as printed": {"by": 1}})
def changed_weight(by: Term = 1 - alpha) -> Proof:
    """Testing the changed weight after the shrinking gives it its projection."""
    scale, is_under = (1 - alpha) * s, 1 + by * s * e < delta
    floored = Implies(is_under, Eq(scale * e_new, delta - 1))
    given = [*FLOOR, s > 0, alpha >= 0, alpha < 1, floored, Implies(~is_under, Eq(e_new, e))]
    goal = Eq(1 + scale * e_new, Max(delta, shrunk(1 + s * e, alpha)))
    return prove(goal, given=given, using=[shared_scale()])


add_checks(claim)
