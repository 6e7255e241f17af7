"""The robust risk of any scikit-learn estimator's predictions, as a scorer."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import UNUSED

from fast.internal import Vector
from fdro._core.arrays import is_dask
from fdro._estimators.row_losses import RowLoss, losses_of_predictions, row_losses
from fdro._linear.losses import loss_names
from fdro._risk.risk import robust_risk
from fdro._weights.size import Size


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
        `loss(y, estimator.predict(X))` that returns a loss for each row. With several outputs, a
        row's error is their mean, and "zero_one" is 1 if any of them is wrong.
    radius, share, temperature, k
        The set of weights, as for `robust_risk`. `radius=inf` is the worst group, and the scorer
        then refuses to work without `sample_group`.

    Returns
    -------
    callable
        `scorer(estimator, X, y, sample_weight=None, sample_group=None)`; greater is better. A
        search or `cross_validate` passes `sample_group` to it only if metadata routing is on.

    Notes
    -----
    "log_loss" is not clipped: a chance that has been rounded to 0 is recovered from
    `decision_function` or `predict_log_proba`. A chance that is truly 0, as for a class that the
    model never saw, costs what it does in `sklearn.metrics.log_loss`: 36.04 in double precision.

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
        losses = partial(row_losses, self.loss, estimator)
        if not is_dask(X):
            return -self._risk(losses(X, y), sample_weight, sample_group)
        from fdro._dask.gather import gather_results

        companions = {"sample_weight": sample_weight, "sample_group": sample_group}
        return -self._risk(*gather_results(losses, {"X": X, "y": y}, **companions))

    __call__ = score

    def _risk(self, losses: Vector, sample_weight: ArrayLike | None, sample_group: Any) -> float:
        if sample_group is None and self.radius == math.inf:
            raise ValueError(
                "a scorer with radius=inf scores the worst group, but got no sample_group. "
                "A search or cross_validate passes it on only with metadata routing: call "
                "sklearn.set_config(enable_metadata_routing=True). For the worst row, give a tiny "
                "share instead."
            )
        return robust_risk(
            losses,
            radius=self.radius,
            share=self.share,
            temperature=self.temperature,
            k=self.k,
            sample_weight=sample_weight,
            sample_group=sample_group,
        )

    # scikit-learn looks for the rest in a scorer: to score by several at once, and to tune a
    # classifier's threshold.

    _sign: ClassVar[int] = -1
    _kwargs: ClassVar[dict[str, Any]] = {}

    def _accept_sample_weight(self) -> bool:
        return True

    def _score_func(
        self,
        y: Any,
        predictions: Any,
        sample_weight: ArrayLike | None = None,
        sample_group: Any = None,
    ) -> float:
        losses = losses_of_predictions(self.loss, y, predictions)
        return self._risk(losses, sample_weight, sample_group)
