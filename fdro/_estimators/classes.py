"""Robust linear models with the interface of scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Matrix
from fdro._estimators.labels import class_indices
from fdro._estimators.linear_model import SHARED_DOC, RobustLinearModel
from fdro._linear.losses import LOSSES, Loss, loss_named


def _has_probabilities(estimator: "RobustClassifier") -> bool:
    return estimator.loss in LOSSES and LOSSES[estimator.loss].probabilistic


@dataclass(eq=False, repr=False)
class RobustClassifier(ClassifierMixin, RobustLinearModel):  # type: ignore[misc]
    __doc__ = (
        """A linear classifier that minimises the worst-case loss over reweightings of the rows.

    Parameters
    ----------
    loss : {"log_loss", "hinge"}, default "log_loss"
        Logistic regression (multinomial for over two classes), or a binary SVM."""
        + SHARED_DOC
        + """classes_ : ndarray of shape (n_classes,)
        The labels, sorted.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [0, 0, 1, 0, 1, 1]
    >>> model = RobustClassifier(radius=0.05).fit(X, y)
    >>> model.predict([[0], [5]]), model.gap_ < 1e-6
    (array([0, 1]), True)
    """
    )
    _task = "binary"
    loss: str = "log_loss"

    def decision_function(self, X: Any) -> Matrix:
        """Each class's score; with two classes, the score of `classes_[1]` alone."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score."""
        best = self._class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Matrix:
        """The probability of each of `classes_`."""
        with np.errstate(under="ignore"):
            return np.asarray(special.softmax(self._class_scores(X), axis=1))

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Matrix:
        """The logarithm of `predict_proba`."""
        with np.errstate(under="ignore"):
            return np.asarray(special.log_softmax(self._class_scores(X), axis=1))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy of `predict`, as for any scikit-learn classifier."""
        return self._score_by(accuracy_score, X, y, sample_weight)

    def _class_scores(self, X: Any) -> Matrix:
        scores = self._scores(X)
        return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores

    def _describe_targets(self, y: NDArray[Any]) -> dict[str, Any]:
        check_classification_targets(y)
        classes = np.unique(y)
        if classes.size == 1:
            raise ValueError(f"y needs two classes or more, but has one class only: {classes[0]}")
        return {"classes_": classes}

    def _loss_for(self, y: NDArray[Any], classes_: Any = None) -> Loss:
        kind, indices = loss_named(self.loss), class_indices(classes_, y)
        if len(classes_) == 2:
            return kind(2.0 * indices - 1)
        if kind.multiclass_form is None:
            raise ValueError(
                f"Only binary classification is supported with the {self.loss} loss, but y has "
                f"{len(classes_)} classes: use log_loss, or sklearn.multiclass.OneVsRestClassifier"
            )
        return loss_named(kind.multiclass_form)(indices, len(classes_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        several = any(self.loss == name and kind.multiclass_form for name, kind in LOSSES.items())
        tags.classifier_tags.multi_class = several and self.solver != "bandit"
        return tags


@dataclass(eq=False, repr=False)
class RobustRegressor(RegressorMixin, RobustLinearModel):  # type: ignore[misc]
    __doc__ = (
        """A linear regression that minimises the worst-case loss over reweightings of the rows.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error"}, default "squared_error"
        (prediction - y)^2 or |prediction - y|."""
        + SHARED_DOC.rstrip()
        + """

    Examples
    --------
    The worst group's error is least halfway between the groups, whatever their sizes:

    >>> X, y, group = [[0], [1], [0], [1], [0], [1]], [0, 1, 0, 1, 2, 3], list("aaaabb")
    >>> model = RobustRegressor(radius=float("inf")).fit(X, y, sample_group=group)
    >>> model.predict([[0], [1]]).round(2)
    array([1., 2.])
    """
    )
    _task = "regression"
    loss: str = "squared_error"

    def predict(self, X: Any) -> Vector:
        """X @ coef_ + intercept_."""
        return self._scores(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The R^2 of `predict`, as for any scikit-learn regressor."""
        return self._score_by(r2_score, X, y, sample_weight)

    def _loss_for(self, y: NDArray[Any], classes_: Any = None) -> Loss:
        return loss_named(self.loss)(finite_vector("y", y))

    def _store_model(self, coef: Matrix, intercept: Vector) -> None:
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
