"""`race`: run each solver afresh with growing budgets, and measure its error exactly."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from time import perf_counter

from fast.internal import finite_number, positive_integer
from fdro.testing._race.baselines import BASELINES, Solver
from fdro.testing._race.lane import Lane
from fdro.testing._race.problems import Problem, standard_problems
from fdro.testing._race.result import RaceResult


def race(
    solvers: Mapping[str, Solver] | None = None,
    problems: Problem | Iterable[Problem] | Mapping[str, Problem] | None = None,
    *,
    baselines: Sequence[str] = tuple(BASELINES),
    passes: Sequence[float] = (1, 2, 4, 8, 16, 32, 64, 128),
    seeds: int = 3,
    target: float = 1e-7,
    max_seconds: float = 10.0,
    clock: Callable[[], float] = perf_counter,
) -> RaceResult:
    """Measure the error of solvers against passes over the data and against time.

    Each point is a whole run from the start, so a solver may tune its steps to its budget, and its
    set-up is counted. Compiling is not: a solver's first run on a problem is made twice, and so is
    any run in which numba compiles. A solver that raises leaves that problem, and the rest go on.

    Parameters
    ----------
    solvers : dict, optional
        Your solvers by name. Each is called as ``solver(problem, passes)`` and returns the d
        coefficients, or None if it cannot run. A pass is n rows' losses and gradients. The rows
        that it asks `problem` for are counted. If it asks for none, or reads `problem.X` itself,
        it is charged at least its budget. Each run gets its own copy of the problem.
    problems : Problem, or a list or dict of them, optional
        The default is `standard_problems()`. A dict's keys take the place of the problems' names.
    baselines : sequence of str
        Which of "Algorithm 1", "Algorithm 1, tuned", "mini-batch DRO", "dual SGD", "certified",
        "gradient descent" and "plain SGD" run too. For "certified" a pass is a Newton step, which
        costs several; compare it by its seconds.
    passes : sequence of float
        The budgets. The first four baselines can use a fraction of a pass.
    seeds : int
        A solver with a parameter named `seed` is run with each seed from 0 to `seeds` - 1.
    target : float
        A solver gets no larger budget once its median (objective - optimum) / optimum is this low,
    max_seconds : float
        or once its runs at one budget have taken this long together. No run is interrupted.
    clock : callable
        Gives the time in seconds. `time.process_time` measures CPU time instead.

    Returns
    -------
    RaceResult
        It prints as a table, and has `plot()`, `points`, `failures`, `curve(solver)` and
        `first_to(error, solver)`.

    Examples
    --------
    >>> import numpy as np
    >>> from scipy.optimize import minimize
    >>> def lbfgs(problem, passes):
    ...     start, options = np.zeros(problem.shape[1]), {"maxfun": passes}
    ...     return minimize(
    ...         problem.value_and_gradient, start, jac=True, method="L-BFGS-B", options=options
    ...     ).x
    >>> result = race({"L-BFGS": lbfgs}, standard_problems()["breast cancer"], baselines=[])
    >>> first = result.first_to(1e-3, "L-BFGS")
    >>> first.budget, first.passes  # SciPy finishes its line search
    (32, 33.0)
    """
    entrants = _entrants(solvers, baselines)
    named = _named(standard_problems() if problems is None else problems)
    budgets = sorted(set(passes))
    if not budgets or min(finite_number("passes", budget) for budget in budgets) <= 0:
        raise ValueError(f"passes must be one or more budgets above 0, not {passes!r}")
    seeds = positive_integer("seeds", seeds)
    for problem in named.values():
        _ = problem.optimum  # one that cannot be certified is refused before anything is run

    result = RaceResult(list(named), list(entrants), [], [])
    for title, problem in named.items():
        for name, solver in entrants.items():
            lane = Lane(problem, title, name, solver, clock)
            lane.run(budgets, seeds, target, max_seconds)
            result.points.extend(lane.points)
            result.failures.extend(lane.failures)
    return result


def _entrants(solvers: Mapping[str, Solver] | None, baselines: Sequence[str]) -> dict[str, Solver]:
    if not set(baselines) <= set(BASELINES):
        raise ValueError(
            f"baselines must be a list of some of {list(BASELINES)}, not {baselines!r}"
        )
    solvers = {} if solvers is None else solvers
    if not isinstance(solvers, Mapping) or not all(map(callable, solvers.values())):
        raise TypeError("solvers must be a dict of functions, such as {'mine': solver}")
    if taken := set(solvers) & set(baselines):
        raise ValueError(f"{taken.pop()!r} is the name of a baseline: choose another")
    if not solvers and not baselines:
        raise ValueError("a race needs a solver or a baseline")
    return {name: BASELINES[name] for name in baselines} | dict(solvers)


def _named(problems: Problem | Iterable[Problem] | Mapping[str, Problem]) -> dict[str, Problem]:
    problems = [problems] if isinstance(problems, Problem) else problems
    listed = list(problems.values() if isinstance(problems, Mapping) else problems)
    if not listed or not all(isinstance(problem, Problem) for problem in listed):
        raise TypeError("problems must be a Problem, or a list of them")
    names = map(str, problems) if isinstance(problems, Mapping) else (p.name for p in listed)
    named = dict(zip(names, listed, strict=True))
    if len(named) < len(listed):
        raise ValueError("two problems have the same name: give each its own")
    return named
