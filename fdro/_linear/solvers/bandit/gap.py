"""A tight proved gap for Algorithm 1's model, and the warning if that gap is large.

The model's own slopes prove little: their bound divides the squared gradient by alpha, and is often
100 times too loose. A few Newton steps from the model give far better dual variables. Only their
bound is kept, so the model that is returned is still Algorithm 1's.
"""

import math
from dataclasses import replace

from fdro._linear.problem import LinearProblem, Solution
from fdro._linear.solvers.newton.multipliers import MethodOfMultipliers
from fdro._linear.stopping import allowed_gap, rounding_error_at

ALLOWED_GAP = 1e-3  # of the objective: three digits, which is what a stochastic method is run for
TIGHT = 1.5  # times the model's error, of which the better models met on the way are a lower bound
EPOCHS_PER_NEWTON_STEP = 17  # A step costs two to three epochs, so they add about 15% at most.
FREE_ROWS = 100_000  # Steps that pass over this many rows in all are too quick to be worth saving.
LONGEST_ADVISED = 1e9  # steps, or some minutes
MOST_NEWTON_STEPS = 30  # about as many as a whole certified fit takes


def with_gap(problem: LinearProblem, model: Solution) -> Solution:
    """The model with its gap.

    The Newton steps go on until it is clear on which side of the allowed gap the error lies, and
    then until the gap is tight or they have had their share of the time.
    """
    if not problem.certifiable:
        return model
    method = MethodOfMultipliers(problem, ALLOWED_GAP**2, start=model)
    rounding = rounding_error_at(
        problem, problem.design.join(model.coef, model.intercept), model.weights
    )
    allowed = allowed_gap(problem, ALLOWED_GAP, model.objective, rounding)
    fair_steps = max(model.n_iter / EPOCHS_PER_NEWTON_STEP, FREE_ROWS / problem.design.rows)
    for steps in range(1, MOST_NEWTON_STEPS + 1):
        method.step(always_bound=True)
        least_error, gap = model.objective - method.objective, model.objective - method.bound
        decided = not least_error <= allowed < gap
        enough = steps >= fair_steps
        if decided and (enough or gap <= TIGHT * least_error):
            break
    return replace(model, rounding=rounding).proved_by(method.best_bound)


def is_near_enough(problem: LinearProblem, solution: Solution) -> bool:
    return solution.gap <= allowed_gap(problem, ALLOWED_GAP, solution.objective, solution.rounding)


def bandit_shortfall(problem: LinearProblem, solution: Solution) -> str | None:
    """The text of a `ConvergenceWarning`, if one is due."""
    if not problem.certifiable:
        return (
            "with alpha = 0 and no max_norm, the solver 'bandit' cannot tell how far its model is "
            "from the optimum: give alpha > 0 or a max_norm, or use the solver 'auto'"
        )
    if is_near_enough(problem, solution):
        return None
    share = solution.gap / problem.gap_scale(solution.objective)
    # The error falls like 1 / steps at best, and like 1 / sqrt(steps) at worst.
    epochs = math.ceil(4 * solution.n_iter * (share / ALLOWED_GAP) ** 1.5)
    longer = f", or try max_iter={epochs}" if epochs * problem.design.rows < LONGEST_ADVISED else ""
    return (
        f"after {solution.n_iter:g} epochs, the solver 'bandit' may be above the optimum by "
        f"{share:.2%} of its objective: use the solver 'auto'{longer}"
    )
