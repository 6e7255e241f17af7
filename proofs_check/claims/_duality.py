"""The Lagrangian argument that B.1 to B.4 share.

Each section gives formulas for the p that minimises its Lagrangian at given multipliers. From that
alone, the dual is concave with the slope that is bisected, and at its peak p is the projection.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from sympy import And, Eq, symbols

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run
from proofs_check._prover.numerical import Model
from proofs_check._prover.sums import Argument, Result, Setting, sum_i, variable
from proofs_check.claims._against_reference import REFERENCE, agrees, points
from proofs_check.claims._algorithm1 import in_ball
from proofs_check.claims._notation import (
    COORDINATE,
    Statement,
    Term,
    bregman,
    comparator,
    delta,
    k,
    n,
    rho,
    weight_range,
)

eta, lam = symbols("eta lam", real=True)
target = variable("w", COORDINATE)  # the point to project


class Point(NamedTuple):
    """Multipliers, the weights that the formulas give for them, and a sum that they need."""

    p: Term
    eta: Term
    lam: Term
    y: Term


HERE = Point(variable("p", COORDINATE), *symbols("eta lam y", real=True))
THERE = Point(variable("p2", COORDINATE), *symbols("eta2 lam2 y2", real=True))

FORMULAS = "the section's formulas, which fast computes"
PEAK = "bisection has found the dual's peak"
RIVAL = "u is any point of the set"
TOL = 1e-13  # of the bisection, so that its equations hold to rounding


@dataclass(frozen=True)
class Lagrangian:
    """B(p, w) - eta (sum p - 1) + lambda scale (sum used(p) - rho)."""

    k: Any
    scale: Term
    used: Callable[[Term], Term]  # one coordinate's use of the ball
    setting: Callable[[Point], Setting]  # the ranges, and the formulas for the point
    least: Callable[[Point, Term], Any]  # that the point's term is at most a rival's

    def term(self, p: Term, w: Term, eta: Term, lam: Term) -> Term:
        """One coordinate of it, but for constants."""
        return bregman(p, w, self.k) - eta * p + lam * self.scale * self.used(p)

    def distance(self, p: Term) -> Term:
        return sum_i(bregman(p, target, self.k))

    def excess(self, p: Term) -> Term:
        return self.scale * (sum_i(self.used(p)) - rho)

    def minimised(self, by: Argument, point: Point, rival: Term) -> Statement:
        facts = by.setting.assumed[FORMULAS]
        return by.summed(by.use(self.least(point, rival), *facts), COORDINATE)

    def both_points(self) -> Argument:
        return Argument(self.setting(HERE) | self.setting(THERE))

    def at_the_peak(self, *peak: Statement) -> Argument:
        """Against any rival of the simplex set."""
        rival = [in_ball(comparator, self.k), Eq(sum_i(comparator), 1)]
        assumed = {PEAK: list(peak), RIVAL: rival}
        return Argument(self.setting(HERE) | Setting(weight_range(comparator, self.k), assumed))

    def projection(
        self, by: Argument, sums_to_one: Statement, slack: list[Statement], factor: Any
    ) -> Result:
        """Where p sums to 1, is in the ball and has lambda excess = 0, it is nearest to w."""
        rival, (_, complementary) = by.setting.assumed[RIVAL], slack
        nearest = by.have(
            self.distance(HERE.p) <= factor * self.distance(comparator),
            self.minimised(by, HERE, comparator),
            (HERE.lam, by.algebra(self.excess(comparator) <= 0, *rival)),
            (-1, complementary),
            (HERE.eta, sums_to_one),
            (-HERE.eta, rival[1]),
        )
        member = by.algebra(in_ball(HERE.p, self.k), sums_to_one, *slack)
        return by.result(
            by.algebra(And(sums_to_one, member, nearest), sums_to_one, member, nearest)
        )

    def slackness(self, point: Point) -> list[Statement]:
        return [self.excess(point.p) <= 0, Eq(point.lam * self.excess(point.p), 0)]

    def concave_in_eta(
        self, slack: Callable[[Argument, Point], list[Statement]], sign: Any
    ) -> Result:
        """L(eta2) <= L(eta) + (eta2 - eta)(1 - sum p), where lambda is a function of eta."""
        by = self.both_points()
        (inside, _), (_, complementary) = slack(by, HERE), slack(by, THERE)
        here, there = (self.distance(x.p) - x.eta * (sum_i(x.p) - 1) for x in (HERE, THERE))
        tangent = here + sign * (THERE.eta - HERE.eta) * (1 - sum_i(HERE.p))
        least = self.minimised(by, THERE, HERE.p)
        return by.result(there <= tangent, least, (THERE.lam, inside), (-1, complementary))

    def dual(self, point: Point) -> Term:
        """L(lambda), where the sum of p is 1 or is free."""
        return self.distance(point.p) + point.lam * self.excess(point.p)

    def tangent_in_lambda(self, sign: Any) -> Statement:
        rise = sign * (THERE.lam - HERE.lam) * self.excess(HERE.p)
        return self.dual(THERE) <= self.dual(HERE) + rise


def bisections(
    run: Run,
    lagrangian: Lagrangian,
    solve: Callable[[Vector, float, float], Any],
    indices: tuple[float, ...],
    floor: float | None = None,
) -> Iterator[Model]:
    """`HERE` is what `solve(w, rho, k)` returns, and `THERE` has a lower eta and a higher lambda.

    What is left follows from the formulas, each of which gives a value in terms of earlier ones.
    """
    formulas = (lagrangian.setting(HERE) | lagrangian.setting(THERE)).assumed[FORMULAS]
    for index, (w, size) in product(indices, points(run, 4)):
        ball: dict[str, Any] = {"rho": size, "k": index, "delta": floor}
        found = solve(w, size, index)
        rival = fast.worst_case(w + run.rng.normal(0, 0.1, w.size), **ball)
        values = {n: w.size, rho: size, k: index, delta: floor, target: w, comparator: rival}
        values |= {THERE.eta: found.eta - 1, THERE.lam: found.lam + 0.1}
        model = Model(values | {HERE.eta: found.eta, HERE.lam: found.lam}, inputs={"w": w, **ball})
        for formula in formulas:
            model = model.with_values({formula.lhs: model(formula.rhs)})
        yield model.with_values({HERE.p: found.weights, HERE.eta: found.eta, HERE.lam: found.lam})


def add_reference_check(
    claim: Claim, indices: tuple[float, ...], floor: float | None = None
) -> None:
    @claim.step(
        r"p = \mathrm{argmin}_{u \in \mathcal{P}} B(u, w)",
        role="result",
        by=REFERENCE,
        cross_check=True,
        faults={"1.01 rho for rho": {"factor": 1.01}},
    )
    def against_reference(run: Run, factor: float = 1.0) -> Cases:
        """`fast.project_by_bisection` agrees with the cone solver."""
        for index, (w, size) in product(indices, points(run, 2)):
            p = fast.project_by_bisection(w, rho=factor * size, k=index, delta=floor)
            yield from agrees(p, w, rho=size, k=index, delta=floor)
