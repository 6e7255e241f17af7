"""The estimator that serves a loss."""

from fdro._estimators.classes import RobustClassifier, RobustRegressor
from fdro._linear.losses import loss_names

Model = RobustClassifier | RobustRegressor


def estimator_for(loss: str) -> Model:
    kinds = (RobustClassifier, RobustRegressor)
    by_loss = {name: kind for kind in kinds for name in loss_names(kind._task)}
    if loss not in by_loss:
        raise ValueError(f"the loss must be one of {', '.join(by_loss)}, not {loss!r}")
    return by_loss[loss](loss)
