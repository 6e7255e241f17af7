"""Class labels, as the numbers that the losses read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdro._core.arrays import Indices


def class_indices(classes: Any, y: NDArray[Any]) -> Indices:
    """The place of each label of y among a fitted classifier's `classes`."""
    places = {label: place for place, label in enumerate(np.asarray(classes).tolist())}
    labels, inverse = np.unique(y, return_inverse=True)
    if unknown := [label for label in labels.tolist() if label not in places]:
        raise ValueError(f"y has the label {unknown[0]!r}, which the model was not fitted on")
    return np.array([places[label] for label in labels.tolist()], int)[inverse]
