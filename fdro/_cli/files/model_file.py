"""The model file: readable JSON that holds a linear model and the encoding of its features.

docs/model-file.md defines the formats. A change that older readers would misread needs a new one.
"""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from fdro._cli.files.features import Feature, Finite
from fdro._cli.files.files import reason
from fdro._cli.files.labels import Label
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.quantities import Notation
from fdro._cli.files.schema import Schema

FORMAT = 2


class Version(msgspec.Struct):
    format: Annotated[int, msgspec.Meta(ge=1)]


class Libsvm(msgspec.Struct):
    first_index: Literal[0, 1]


class Csv(msgspec.Struct, omit_defaults=True):
    """The keys are named as the fields of a `Schema`, or of its options."""

    header: bool
    columns: tuple[str, ...]
    target: str
    missing: tuple[str, ...]
    impute: bool
    features: list[Feature]
    # Format 1 has none of these.
    target_notation: Notation | None = None
    options: CsvOptions = msgspec.field(default_factory=CsvOptions)
    decimal_marks: tuple[str, ...] = ()
    checksum: int | None = None


class ModelFile(Version):
    loss: str
    classes: list[Label] | None
    intercept: list[Finite]
    coef: list[list[Finite]]
    libsvm: Libsvm | None = None
    csv: Csv | None = None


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
        options = schema.options  # two of them have keys of their own, as in format 1
        keys: dict[str, Any] = {"header": options.header, "missing": options.missing}
        keys["options"] = replace(options, header=None, missing=())
        csv = msgspec.convert(vars(schema) | keys, Csv, from_attributes=True)
        fields["csv"] = _without_nulls(msgspec.to_builtins(csv))
    fields |= {"intercept": model.intercept.tolist(), "coef": model.coef.tolist()}
    with path.open("w", encoding="utf-8") as stream:
        json.dump(fields, stream, indent=2, ensure_ascii=False, allow_nan=False)
        stream.write("\n")


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [*map(_without_nulls, value)] if isinstance(value, list) else value


def read_model(path: str) -> SavedModel:
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {reason(error)}") from None
    try:
        fields = json.loads(text)
        version = msgspec.convert(fields, Version).format
        if version <= FORMAT:
            return _checked(msgspec.convert(fields, ModelFile))
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged, or is not a model from fdro fit --model-out: {error}"
        ) from None
    raise ValueError(f"{path} has format {version}, and this fdro reads {FORMAT}: upgrade fdro")


def _checked(file: ModelFile) -> SavedModel:
    """The types are right. This checks that the parts agree."""
    coef, classes = np.array(file.coef), file.classes
    _require(classes is None or len({*classes}) == len(classes) > 1, "'classes' repeats a label")
    if file.libsvm:
        first = file.libsvm.first_index
        schema = Schema(range(first, first + coef.shape[-1]), classes)
    elif csv := file.csv:
        names = [feature.name for feature in csv.features]
        known = {*names} & {*csv.columns} - {csv.target}
        _require(len(known) == len(names), "a feature is repeated, or is not among 'columns'")
        can_fill = all(one.categories or one.median is not None for one in csv.features)
        _require(can_fill or not csv.impute, "no median")
        keys = msgspec.structs.asdict(csv)
        header, missing = keys.pop("header"), keys.pop("missing")
        keys["options"] = replace(csv.options, header=header, missing=missing)
        schema = Schema(**keys, classes=classes, verbatim=file.format == 1)
    else:
        raise ValueError("it has neither 'csv' nor 'libsvm'")
    outputs = len(classes) if classes and len(classes) > 2 else 1
    fits = coef.shape == (outputs, len(schema.feature_names)) and len(file.intercept) == outputs
    _require(fits and coef.size, "'coef' or 'intercept' does not suit the classes and features")
    return SavedModel(file.loss, coef, np.array(file.intercept), schema)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
