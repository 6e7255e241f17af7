"""The robust risk of any scikit-learn estimator's predictions, as a scorer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import column_or_1d

from fast.internal import Vector, finite_vector
from fdro._estimators.labels import class_indices
from fdro._linear.losses import loss_named, loss_names
from fdro._risk.risk import robust_risk
from fdro._weights.size import Size

RowLoss = Callable[[Any, Any], ArrayLike]


def robust_scorer(
    loss: str | RowLoss,
    *,
    radius: float | None = None,
    share: float | None = None,
    temperature: float | None = None,
    k: float = 2.0,
) -> "RobustScorer":
    """A scikit-learn scorer for any estimator: minus the robust risk of its predictions.

    Parameters
    ----------
    loss : str or callable
        Each row's loss: "log_loss" (of `predict_proba`), "hinge" (of `decision_function`, for two
        classes), "zero_one", "squared_error" or "absolute_error" (of `predict`). Or a function
        `loss(y, estimator.predict(X))` that returns a loss for each row.
    radius, share, temperature, k
        The set of weights, as for `robust_risk`.

    Returns
    -------
    callable
        `scorer(estimator, X, y, sample_weight=None, sample_group=None)`; greater is better. A
        search or `cross_validate` passes `sample_group` to it only if metadata routing is on.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> X, y = [[0]] * 4, [0, 0, 0, 4]
    >>> robust_scorer("absolute_error", share=0.5)(DummyRegressor().fit(X, y), X, y)
    -2.0
    """
    names = (*loss_names("binary"), "zero_one", *loss_names("regression"))
    if not callable(loss) and loss not in names:
        raise ValueError(
            f"loss must be a function or {' or '.join(map(repr, names))}, not {loss!r}"
        )
    Size(None, radius, share, k, temperature)
    return RobustScorer(loss, radius, share, k, temperature)


# BaseEstimator supplies the metadata routing, which looks for a method named `score`.
@dataclass(eq=False, repr=False)
class RobustScorer(BaseEstimator):  # type: ignore[misc]
    """What `robust_scorer` returns."""

    __metadata_request__score = {"estimator": UNUSED, "sample_group": True}  # noqa: RUF012

    loss: str | RowLoss
    radius: float | None = None
    share: float | None = None
    k: float = 2.0
    temperature: float | None = None

    def score(
        self,
        estimator: Any,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        sample_group: Any = None,
    ) -> float:
        return -robust_risk(
            self._row_losses(estimator, X, y),
            radius=self.radius,
            share=self.share,
            temperature=self.temperature,
            k=self.k,
            sample_weight=sample_weight,
            sample_group=sample_group,
        )

    __call__ = score

    def _row_losses(self, estimator: Any, X: Any, y: Any) -> Vector:
        if callable(self.loss):
            losses = _one_a_row(self.loss(y, estimator.predict(X)), len(y), "the loss function")
            return finite_vector("losses", losses)
        y = column_or_1d(y)
        if self.loss == "zero_one":
            return np.asarray(_one_a_row(estimator.predict(X), y.size, "predict") != y, float)
        kind = loss_named(self.loss)
        if kind.task == "regression":
            loss = kind(finite_vector("y", y))
            scores = _one_a_row(estimator.predict(X), y.size, "predict")
            return loss.values(scores[None] - loss.target)
        classes = class_indices(estimator.classes_, y)
        if kind.probabilistic:
            chances = estimator.predict_proba(X)
            own = _one_a_row(chances[np.arange(len(chances)), classes], y.size, "predict_proba")
            # A chance of 0 costs what it does in sklearn.metrics.log_loss.
            return np.asarray(-np.log(np.maximum(own, np.finfo(own.dtype).eps), dtype=float))
        if len(estimator.classes_) != 2:
            raise ValueError(f"the loss {self.loss!r} serves two classes only: use 'log_loss'")
        loss = kind(2.0 * classes - 1)
        scores = _one_a_row(estimator.decision_function(X), y.size, "decision_function")
        return loss.values(scores[None] - loss.target)


def _one_a_row(values: ArrayLike, rows: int, source: str) -> NDArray[Any]:
    if np.shape(values) not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{source} must give one value for each of {rows} rows, not shape {np.shape(values)}"
        )
    return np.ravel(values)
