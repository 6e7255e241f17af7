"""Robust linear models with the interface of scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from fast.internal import Vector, finite_vector
from fdro._linear.problem import Matrix
from fdro._linear_model import SHARED_DOC, RobustLinearModel


@dataclass(eq=False, repr=False)
class RobustClassifier(ClassifierMixin, RobustLinearModel):  # type: ignore[misc]
    __doc__ = (
        """A linear classifier that minimises the worst-case loss over reweightings of the rows.

    Parameters
    ----------
    loss : {"log_loss", "hinge"}, default "log_loss"
        Logistic regression (multinomial for over two classes), or a binary SVM."""
        + SHARED_DOC
    )
    _losses = ("log_loss", "hinge")
    loss: str = "log_loss"

    def decision_function(self, X: Any) -> Matrix:
        """Each class's score; with two classes, the score of `classes_[1]` alone."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the highest score."""
        best = self._class_scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(lambda self: self.loss == "log_loss")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Matrix:
        """The probability of each of `classes_`."""
        return np.asarray(special.softmax(self._class_scores(X), axis=1))

    @available_if(lambda self: self.loss == "log_loss")  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Matrix:
        """The logarithm of `predict_proba`."""
        return np.asarray(special.log_softmax(self._class_scores(X), axis=1))

    def _class_scores(self, X: Any) -> Matrix:
        scores = self._scores(X)
        return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str, dict[str, Any]]:
        check_classification_targets(y)
        classes = np.unique(y)
        indices = np.searchsorted(classes, y)
        if classes.size == 1:
            raise ValueError(f"y needs two classes or more, but has one class only: {classes[0]}")
        if classes.size == 2:
            return 2.0 * indices - 1, self.loss, {"classes_": classes}
        if self.loss == "hinge":
            raise ValueError(
                f"Only binary classification is supported with the hinge loss, but y has "
                f"{classes.size} classes: use log_loss, or sklearn.multiclass.OneVsRestClassifier"
            )
        return indices, "multinomial", {"classes_": classes}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = self.loss != "hinge" and self.solver != "bandit"
        return tags


@dataclass(eq=False, repr=False)
class RobustRegressor(RegressorMixin, RobustLinearModel):  # type: ignore[misc]
    __doc__ = (
        """A linear regression that minimises the worst-case loss over reweightings of the rows.

    Parameters
    ----------
    loss : {"squared_error", "absolute_error"}, default "squared_error"
        (prediction - y)^2 or |prediction - y|."""
        + SHARED_DOC
    )
    _losses = ("squared_error", "absolute_error")
    loss: str = "squared_error"

    def predict(self, X: Any) -> Vector:
        """X @ coef_ + intercept_."""
        return self._scores(X)

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str, dict[str, Any]]:
        return finite_vector("y", y), self.loss, {}

    def _store_model(self, coef: Matrix, intercept: Vector) -> None:
        self.coef_, self.intercept_ = coef[0], float(intercept[0])
