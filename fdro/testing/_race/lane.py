"""One solver on one problem: its runs, with their rows counted and compiling left out."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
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
    title: str  # of the problem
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
                    self.failures.append(FailedRun(self.title, self.name, budget, seed, error))
                    del self.points[before:]  # a median of the lucky seeds would flatter it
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
        lent = deepcopy(problem)  # a solver may shuffle or scale the data in place
        lent.rows_asked, lent._matrix_was_read = 0, False
        start = self.clock()
        answer = self.solver(lent, budget, **options)
        seconds = self.clock() - start
        if answer is None:
            return None
        with np.errstate(all="ignore"):
            error = (problem.objective(answer) - problem.optimum) / problem.optimum
        error = math.inf if math.isnan(error) else error  # the solver diverged
        asked = lent.rows_asked / problem.y.size
        counted = asked > 0 and not lent._matrix_was_read
        passes = asked if counted else max(asked, budget)
        return Point(self.title, self.name, passes, seconds, error, budget, counted, seed)
