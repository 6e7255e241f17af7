"""The smooth function that one round of the method of multipliers minimises.

The fit is a saddle point: a minimum over the model of a maximum over the weights p and the
slopes theta. Subtracting their distances from a centre gives the augmented Lagrangian, a Moreau
envelope of the objective that is differentiable in the model (Rockafellar, 1976; Eckstein, 1993,
for Bregman distances). Moving the centre to the maximiser, round after round, removes the bias.
"""

from dataclasses import dataclass
from typing import NamedTuple

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.losses import Expansion, Loss
from fdro._weights.base import Jacobian, Proximal, WeightSet


class Iterate(NamedTuple):
    """A model with its smoothed losses and their maximising weights."""

    model: Matrix
    residuals: Matrix
    rows: Expansion
    proximal: Proximal

    @property
    def weights(self) -> Vector:
        return self.proximal.weights


@dataclass(frozen=True, eq=False)
class Smoothing:
    """The centre, and the smoothing parameters: `mu` for the slopes and `nu` for the weights."""

    loss: Loss
    weight_set: WeightSet
    weights: Vector
    slopes: Matrix
    mu: float
    nu: float

    def at(self, model: Matrix, residuals: Matrix, near: Iterate | None = None) -> Iterate:
        """The iterate at this model. Another that is `near` it only saves time."""
        rows = self.loss.smoothed(residuals, self.slopes, self.mu)
        guess = 0.0 if near is None else near.proximal.multiplier
        proximal = self.weight_set.proximal_step(self.weights, rows.values, self.nu, guess)
        return Iterate(model, residuals, rows, proximal)

    def jacobian(self, iterate: Iterate) -> Jacobian:
        """The derivative of the iterate's weights in its losses."""
        return self.weight_set.jacobian(iterate.proximal, self.nu)
