"""The losses of `fit_linear`. A new loss is one entry of `LOSSES`."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike

from reference._checks import Vector, vector


class Loss(NamedTuple):
    """`of(scores, y)` is each row's loss, for scores with a row for each output.

    A loss with a `degree` depends only on the residual, and is multiplied by c^degree when the
    residual is multiplied by c. Its targets can be standardised. With degree 0 they stay as given.
    """

    of: Callable[[cp.Expression, Vector], cp.Expression]
    targets: Literal["signs", "classes", "reals"]
    degree: int = 0

    def outputs(self, y: Vector) -> int:
        return int(y.max()) + 1 if self.targets == "classes" else 1


def _cross_entropy(scores: cp.Expression, y: Vector) -> cp.Expression:
    truth = np.arange(scores.shape[0])[:, None] == y
    return cp.log_sum_exp(scores, axis=0) - cp.sum(cp.multiply(truth, scores), axis=0)


LOSSES = {
    "log_loss": Loss(lambda scores, y: cp.logistic(-cp.multiply(y, scores[0])), "signs"),
    "hinge": Loss(lambda scores, y: cp.pos(1 - cp.multiply(y, scores[0])), "signs"),
    "multinomial": Loss(_cross_entropy, "classes"),
    "squared_error": Loss(lambda scores, y: cp.square(scores[0] - y), "reals", degree=2),
    "absolute_error": Loss(lambda scores, y: cp.abs(scores[0] - y), "reals", degree=1),
}


def loss_and_targets(name: str, values: ArrayLike) -> tuple[Loss, Vector]:
    if not isinstance(name, str) or name not in LOSSES:
        raise ValueError(f"loss must be one of {', '.join(LOSSES)}, not {name!r}")
    loss, y = LOSSES[name], vector("y", values)
    if loss.targets == "signs" and (np.abs(y) != 1).any():
        raise ValueError(f"y must be -1 or 1 for the loss {name}")
    if loss.targets == "classes" and (y != np.abs(np.round(y))).any():
        raise ValueError(f"y must hold class indices for the loss {name}")
    return loss, y
