"""Projections that `fast` finds by the bisections of Appendix B, as values for its notation."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

import fast
from fast.internal import Vector, b1_power, b2_kullback_leibler, b3_empirical_likelihood, b4_relaxed
from proofs_check import Cases, Claim, Run
from proofs_check.claims.games.against_reference import REFERENCE, agrees, points
from proofs_check.claims.symbols.one_step import FORMULAS, eta_2, lam_2, target, tilt, weights
from proofs_check.notation import comparator, delta, eta, grad_psi, k, lam, rho
from proofs_check.sums import Model, Setting, n

TOL = 1e-13  # of the bisection, so that its equations hold to rounding
HIGH_FLOOR = 0.95  # so high that the projections meet it


@dataclass(frozen=True)
class Bisection:
    """Called with a run, it gives models. The second multipliers are a little off the peak."""

    indices: tuple[float, ...]
    setting: Setting = field(default_factory=Setting)  # its formulas give the remaining values
    relaxed: bool = False
    signed: bool = False  # whether w has negative entries, as it may at k = 2

    def __call__(self, run: Run) -> Iterator[Model]:
        for index, (w, size) in product(self.indices, points(run, 4)):
            model = self._solved(run, w - self.signed / w.size, size, index)
            found = model.values
            model = model.with_values({eta_2: found[eta] - 1, lam_2: found[lam] + 0.1})
            for formula in self.setting.assumed.get(FORMULAS, ()):
                if formula.lhs not in found:  # what fast has found is tested against the formula
                    model = model.with_values({formula.lhs: model(formula.rhs)})
            yield model

    def add_reference_check(self, claim: Claim) -> None:
        @claim.step(
            role="result",
            by=REFERENCE,
            cross_check=True,
            faults={"1.01 rho for rho": {"factor": 1.01}},
        )
        def against_reference(run: Run, factor: float = 1.0) -> Cases:
            """`fast.project_by_bisection` agrees with the cone solver."""
            for index, (w, size) in product(self.indices, points(run, 2)):
                p = fast.project_by_bisection(w, **self._ball(factor * size, index))
                yield from agrees(p, w, **self._ball(size, index))

    def _ball(self, size: float, index: float) -> dict[str, Any]:
        return {"rho": size, "k": index, "delta": HIGH_FLOOR if self.relaxed else None}

    def _solved(self, run: Run, w: Vector, size: float, index: float) -> Model:
        ball = self._ball(size, index)
        if self.relaxed:
            found = b4_relaxed(w, size, index, HIGH_FLOOR, TOL)
        elif index in (0, 1):
            found = (b2_kullback_leibler if index else b3_empirical_likelihood)(w, size, TOL)
        else:
            found = b1_power(w, size, index, TOL)
        rival = fast.worst_case(w + run.rng.normal(0, 0.1, w.size), **ball)
        values = {n: w.size, rho: size, k: index, delta: HIGH_FLOOR, target: w, comparator: rival}
        values |= {weights: found.weights, eta: found.eta, lam: found.lam}
        if index == 1:  # B.2 writes the constraint with log(n p), which moves eta
            values[eta] = found.eta - found.lam * np.log(w.size)
        model = Model(values, inputs={"w": w, **ball})
        return model.with_values({tilt: model(grad_psi(target, 1 if index == 1 else k))})


def of_every_kind(run: Run, k: Any) -> Iterator[Model]:
    return Bisection((-2.0, 0.5, 1.5, 2.0) if k.is_Symbol else (float(k),))(run)
