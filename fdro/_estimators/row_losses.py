"""Each row's loss under any scikit-learn estimator."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special
from sklearn.utils.validation import column_or_1d

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Matrix
from fdro._estimators.labels import class_indices
from fdro._linear.losses import loss_named, loss_names

RowLoss = Callable[[Any, Any], ArrayLike]

SAME_CHANCE = 1e-6  # two ways of computing a chance agree this well, even in single precision


def row_losses(loss: str | RowLoss, estimator: Any, X: Any, y: Any) -> Vector:
    if not isinstance(loss, str) or loss not in loss_names("binary"):
        return losses_of_predictions(loss, y, estimator.predict(X))
    kind, y = loss_named(loss), column_or_1d(y)
    if kind.probabilistic:
        return _log_losses(estimator, X, y)
    if len(estimator.classes_) != 2:
        raise ValueError(f"the loss {loss!r} serves two classes only: use 'log_loss'")
    margin_loss = kind(2.0 * class_indices(estimator.classes_, y) - 1)
    scores = _one_a_row(estimator.decision_function(X), y.size, "decision_function")
    return margin_loss.values(scores[None] - margin_loss.target)


def losses_of_predictions(loss: str | RowLoss, y: Any, predictions: Any) -> Vector:
    """The losses that need only what `predict` returns."""
    if callable(loss):
        losses = _one_a_row(loss(y, predictions), len(y), "the loss function")
        return finite_vector("losses", losses)
    if loss in loss_names("binary"):
        raise ValueError(f"the loss {loss!r} does not depend on a threshold: use 'zero_one'")
    y, predictions = (np.asarray(each).reshape(len(each), -1) for each in (y, predictions))
    if y.shape != predictions.shape:
        raise ValueError(f"y has shape {y.shape}, but the predictions have {predictions.shape}")
    if loss == "zero_one":
        _check_same_kind(y, predictions)
        return np.asarray((predictions != y).any(axis=1), float)
    error = loss_named(loss)(finite_vector("y", y.ravel()))
    errors = error.values(predictions.reshape(1, -1) - error.target)
    return np.asarray(errors.reshape(y.shape).mean(axis=1))


def _check_same_kind(y: NDArray[Any], classes: NDArray[Any]) -> None:
    """Text never equals a number, so every row would count as wrong."""
    kinds = ["text" if isinstance(each.flat[0], str) else "numbers" for each in (y, classes)]
    if kinds[0] != kinds[1]:
        raise ValueError(f"y holds {kinds[0]}, but the model's classes are {kinds[1]}")


def _log_losses(estimator: Any, X: Any, y: NDArray[Any]) -> Vector:
    classes = np.asarray(estimator.classes_)
    _check_same_kind(y, classes)
    chances = np.asarray(estimator.predict_proba(X))
    if len(chances) != y.size:
        raise ValueError(f"y has {y.size} rows, but predict_proba gives {len(chances)}")
    seen = np.flatnonzero(np.isin(y, classes))
    own = seen, class_indices(classes, y[seen])
    epsilon = float(np.finfo(chances.dtype).eps)
    logs = np.full(y.size, -np.inf)
    with np.errstate(divide="ignore", under="ignore"):
        logs[seen] = np.log(chances[own], dtype=float)
        if np.any(chances[own] < epsilon**0.5):  # as 1 - chance, it may have lost half its digits
            logs[seen] = _log_chances(estimator, X, chances)[own]
    return -np.where(logs == -np.inf, np.log(epsilon), logs)


def _log_chances(estimator: Any, X: Any, chances: Matrix) -> Matrix:
    """The most accurate logarithms that the estimator offers.

    Its scores come first if they are log-odds, since `predict_log_proba` often takes the logarithm
    of a chance that is already rounded.
    """
    if hasattr(estimator, "decision_function"):
        scores = np.asarray(estimator.decision_function(X), float)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros_like(scores), scores])
        logs: Matrix = special.log_softmax(scores, axis=1)
        if logs.shape == chances.shape and np.allclose(np.exp(logs), chances, 0, SAME_CHANCE):
            return logs
    if hasattr(estimator, "predict_log_proba"):
        return np.asarray(estimator.predict_log_proba(X))
    return np.log(chances)


def _one_a_row(values: ArrayLike, rows: int, source: str) -> NDArray[Any]:
    if np.shape(values) not in ((rows,), (rows, 1)):
        raise ValueError(
            f"{source} must give one value for each of {rows} rows, not shape {np.shape(values)}"
        )
    return np.ravel(values)
