"""The model file: readable JSON that holds a linear model and the encoding of its features.

docs/command-line.md defines format 1. A change that an older fdro would misread needs a new number.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fdro._cli.files.features import Feature
from fdro._cli.files.files import reason
from fdro._cli.files.schema import Schema

FORMAT = 1


@dataclass(frozen=True)
class SavedModel:
    """`coef` has a row and `intercept` an entry for each class, or just one for two or none."""

    loss: str
    coef: NDArray[np.float64]
    intercept: NDArray[np.float64]
    schema: Schema


def write_model(path: Path, model: SavedModel, notes: dict[str, Any]) -> None:
    """`notes` tell the reader how the model was fitted. They are never read back."""
    schema = model.schema
    fields = {"format": FORMAT, "loss": model.loss, "fit": notes, "classes": schema.classes}
    if isinstance(schema.features, range):
        fields["libsvm"] = {"first_index": int(schema.features.start)}
    else:
        fields["csv"] = {
            "header": schema.header,
            "columns": schema.columns,
            "target": schema.target,
            "missing": schema.missing,
            "impute": schema.impute,
            "features": [
                {key: value for key, value in vars(feature).items() if value is not None}
                for feature in schema.features
            ],
        }
    fields |= {"intercept": model.intercept.tolist(), "coef": model.coef.tolist()}
    with path.open("w", encoding="utf-8") as stream:
        json.dump(fields, stream, indent=2, ensure_ascii=False, allow_nan=False)
        stream.write("\n")


def read_model(path: str) -> SavedModel:
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {reason(error)}") from None
    try:
        fields = json.loads(text)
        version = _typed(fields, "format", int)
        if version <= FORMAT:
            return _from_format_1(fields)
    except (ValueError, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a model from fdro fit --model-out: {error}"
        ) from None
    raise ValueError(f"{path} has format {version}, and this fdro reads {FORMAT}: upgrade fdro")


def _from_format_1(fields: dict[str, Any]) -> SavedModel:
    _require(fields["format"] == 1, "'format' is below 1")
    rows = [_items({"coef": row}, "coef", int, float) for row in _items(fields, "coef", list)]
    _require(len({len(row) for row in rows}) == 1, "the rows of 'coef' differ in length")
    coef = np.array(rows, dtype=np.float64)
    intercept = np.array(_items(fields, "intercept", int, float), dtype=np.float64)
    _require(np.isfinite(coef).all() and np.isfinite(intercept).all(), "a number is not finite")

    classes = _typed(fields, "classes", list, type(None))
    if classes is not None:
        labels = set(_items(fields, "classes", int, float, str))
        _require(len(labels) == len(classes) > 1, "'classes' needs two or more, all different")
    outputs = len(classes) if classes and len(classes) > 2 else 1
    if "libsvm" in fields:
        first = _typed(fields["libsvm"], "first_index", int)
        _require(first in (0, 1), "'first_index' is neither 0 nor 1")
        schema = Schema(range(first, first + coef.shape[1]), classes)
    else:
        schema = _csv_schema(_typed(fields, "csv", dict), classes)
    shape = (outputs, len(schema.feature_names))
    fits = coef.shape == shape and intercept.size == outputs and coef.size > 0
    _require(fits, "'coef' or 'intercept' does not match the classes and the features")
    return SavedModel(_typed(fields, "loss", str), coef, intercept, schema)


def _csv_schema(fields: dict[str, Any], classes: list[Any] | None) -> Schema:
    columns, impute = _items(fields, "columns", str), _typed(fields, "impute", bool)
    target, features = _typed(fields, "target", str), []
    unused = set(columns) - {target}
    for entry in _items(fields, "features", dict):
        name = _typed(entry, "name", str)
        _require(name in unused, f"the feature {name!r} is repeated, or is not among 'columns'")
        unused.remove(name)
        if "categories" in entry:
            categories = _items(entry, "categories", str)
            _require(len({*categories}) == len(categories) > 0, f"{name!r} repeats a category")
            features.append(Feature(name, categories))
        else:
            median = float(_typed(entry, "median", int, float)) if impute else None
            _require(np.isfinite(median or 0), "a number is not finite")
            features.append(Feature(name, median=median))
    header, missing = _typed(fields, "header", bool), tuple(_items(fields, "missing", str))
    return Schema(features, classes, target, (), tuple(columns), header, missing, impute)


def _typed(fields: Any, key: str, *types: type) -> Any:
    _require(isinstance(fields, dict) and key in fields, f"it lacks {key!r}")
    _require(type(fields[key]) in types, f"{key!r} has the wrong type")
    return fields[key]


def _items(fields: Any, key: str, *types: type) -> list[Any]:
    items: list[Any] = _typed(fields, key, list)
    _require({type(item) for item in items} <= set(types), f"{key!r} holds the wrong type")
    return items


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
