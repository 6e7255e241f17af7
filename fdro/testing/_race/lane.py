"""One solver on one problem: its runs, with their rows counted and compiling left out."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

import numpy as np
from numba.core import event

from fdro.testing._race.baselines import Solver
from fdro.testing._race.problems import Problem
from fdro.testing._race.result import FailedRun, Point
from fdro.testing._signature import signature_of


@dataclass
class Lane:
    problem: Problem
    name: str
    solver: Solver
    clock: Callable[[], float]
    points: list[Point] = field(default_factory=list)
    failures: list[FailedRun] = field(default_factory=list)

    def run(self, budgets: Sequence[float], seeds: int, target: float, max_seconds: float) -> None:
        """Try each budget in turn, until the solver is near enough, too slow or has failed."""
        signature = signature_of(self.solver)
        takes_seed = signature is not None and "seed" in signature.parameters
        for budget in budgets:
            before = len(self.points)
            for seed in range(seeds) if takes_seed else [None]:
                try:
                    point = self._warm_run(budget, seed)
                except Exception as error:
                    failure = FailedRun(self.problem.name, self.name, budget, seed, error)
                    self.failures.append(failure)
                    return
                self.points += [point] if point else []
            runs = self.points[before:]
            seconds = sum(run.seconds for run in runs)
            if runs and (median(run.error for run in runs) <= target or seconds >= max_seconds):
                return

    def _warm_run(self, budget: float, seed: int | None) -> Point | None:
        """A first run pays for imports and any compiler, and a later one may reach new kernels."""
        compiled: list[float] = []
        with event.install_timer("numba:compiler_lock", compiled.append):
            point = self._timed_run(budget, seed)
        return self._timed_run(budget, seed) if point and (compiled or not self.points) else point

    def _timed_run(self, budget: float, seed: int | None) -> Point | None:
        problem, options = self.problem, {} if seed is None else {"seed": seed}
        rows_before, start = problem.rows_asked, self.clock()
        answer = self.solver(problem, budget, **options)
        seconds, rows = self.clock() - start, problem.rows_asked - rows_before
        if answer is None:
            return None
        with np.errstate(all="ignore"):
            error = (problem.objective(answer) - problem.optimum) / problem.optimum
        error = math.inf if math.isnan(error) else error  # the solver diverged
        passes = rows / problem.y.size if rows else budget
        return Point(problem.name, self.name, passes, seconds, error, budget, rows > 0, seed)
