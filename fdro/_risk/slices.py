"""An array of losses as many problems, one for each slice along an axis."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fast.internal import real_vector
from fdro._core.arrays import Matrix
from fdro._weights.base import WorstCases
from fdro._weights.rows import Rows, checked_rows
from fdro._weights.size import Size


class Slices:
    """The checked losses, as a matrix with a row for each slice."""

    def __init__(self, losses: Any, axis: Any, sample_weight: Any, sample_group: Any) -> None:
        if not isinstance(axis, Integral):
            raise TypeError(f"axis must be an integer or None, not {type(axis).__name__}")
        array = np.asanyarray(losses)
        self._axis = normalize_axis_index(int(axis), array.ndim, "losses")
        self._shape = np.moveaxis(array, self._axis, -1).shape
        if not (length := self._shape[-1]):
            raise ValueError("losses must not be empty along axis")
        self._losses = self._as_rows("losses", array)
        if not np.isfinite(self._losses).all():
            where = np.argwhere(~np.isfinite(array.astype(float)))[0].tolist()
            raise ValueError(f"losses must be finite, but losses{where} is {array[*where]}")
        if np.ndim(sample_weight) < 2:
            counts = [sample_weight]
        elif np.shape(sample_weight) == array.shape:
            counts = list(self._as_rows("sample_weight", np.asanyarray(sample_weight)))
        else:
            raise ValueError(
                f"sample_weight must have shape ({length},) or {array.shape}, "
                f"not {np.shape(sample_weight)}"
            )
        self._rows = [checked_rows(length, each, sample_group) for each in counts]

    def worst_cases(self, size: Size) -> WorstCases:
        """The risks, shaped as the losses without the axis, and the weights, shaped as they are."""
        if len(self._rows) == 1:
            found = _solved(self._losses, self._rows[0], size)
        else:
            found = WorstCases(np.empty(len(self._losses)), np.empty(self._losses.shape))
            for index, rows in enumerate(self._rows):
                one = slice(index, index + 1)
                found.risks[one], found.weights[one] = _solved(self._losses[one], rows, size)
        weights = np.moveaxis(found.weights.reshape(self._shape), -1, self._axis)
        return WorstCases(found.risks.reshape(self._shape[:-1])[()], weights)

    def _as_rows(self, name: str, array: Any) -> Matrix:
        flat = np.moveaxis(array, self._axis, -1).ravel()
        return (real_vector(name, flat) if flat.size else np.empty(0)).reshape(-1, self._shape[-1])


def _solved(losses: Matrix, rows: Rows, size: Size) -> WorstCases:
    present = losses if rows.present is None else losses.compress(rows.present, axis=1)
    with np.errstate(under="ignore"):
        risks, weights = rows.weight_set(size).risks(present)
    return WorstCases(risks, rows.expand(weights))
