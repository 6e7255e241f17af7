"""The training and test data of `fdro fit`, from CSV, LIBSVM or scikit-learn's bundle."""

import warnings
from argparse import Namespace
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.preprocessing import scale

from fdro._cli.arguments import CLASSIFICATION
from fdro._io.cells import Cells
from fdro._io.files import listed, quoted, read_text
from fdro._io.libsvm import is_libsvm, read_libsvm, select_features
from fdro._io.sheet import Sheet

# Each with its value when it is not given.
CSV_OPTIONS: dict[str, object] = {
    "target": None,
    "ignore": [],
    "sep": None,
    "decimal": ".",
    "thousands": None,
    "skip_rows": 0,
    "header": None,
    "drop_missing": False,
    "missing": [],
}


@dataclass(frozen=True)
class Data:
    """`features` are names, or a range of LIBSVM indices; `rows` count the file's rows from 1."""

    source: str
    X: Any
    y: NDArray[Any]
    rows: NDArray[np.intp]
    features: list[str] | range
    target: str | None = None
    classes: list[Any] | None = None  # given these, y holds positions in this list


def load_training(args: Namespace) -> Data:
    data = _read(args.file, args) if args.dataset is None else _bundled(args)
    if args.loss not in CLASSIFICATION:
        return data
    classes, codes = np.unique(data.y, return_inverse=True)
    labels = [_plain(label) for label in classes.tolist()]
    target = "the target" if data.target is None else f"the target, {quoted(data.target)},"
    if len(labels) < 2:
        raise ValueError(f"{data.source}: {target} has only one class, {listed(labels)}")
    fractional = any(isinstance(label, float) for label in labels)
    if len(labels) > 2 and (fractional or 2 * len(labels) > codes.size > 20):
        raise ValueError(
            f"{data.source}: {target} looks like a quantity, not classes ({listed(labels)}): "
            "give --loss squared_error or absolute_error, or another --target"
        )
    return replace(data, y=codes, classes=labels)


def load_test(args: Namespace, training: Data) -> Data:
    """The test file, with the columns and classes of the training data."""
    if args.dataset is not None:
        raise ValueError("--test needs a training FILE, because --dataset is standardised")
    data = _read(args.test, args, training)
    if training.classes is None:
        return data
    positions = {str(label): position for position, label in enumerate(training.classes)}
    labels = [_plain(label) for label in data.y.tolist()]
    codes = np.array([positions.get(str(label), -1) for label in labels])
    if codes.min() < 0:
        row = int(codes.argmin())
        raise ValueError(
            f"{data.source}: row {data.rows[row]} has the label {listed([labels[row]])}, which is "
            f"not among the training classes, {listed(training.classes)}"
        )
    return replace(data, y=codes, classes=training.classes)


def _plain(label: object) -> object:
    return int(label) if isinstance(label, float) and label.is_integer() else label


def _bundled(args: Namespace) -> Data:
    _refuse_csv_options(args, "--dataset")
    bunch = getattr(datasets, "load_" + args.dataset.replace("-", "_"))()
    rows, names = np.arange(bunch.target.size) + 1, [str(name) for name in bunch.feature_names]
    return Data(args.dataset, scale(bunch.data), bunch.target, rows, names)


def _read(path: str, args: Namespace, training: Data | None = None) -> Data:
    text = read_text(path, args.encoding)
    libsvm = is_libsvm(path, text)
    if training is not None and libsvm != isinstance(training.features, range):
        raise ValueError(f"{path} and {training.source} must both be CSV or both be LIBSVM")
    if not libsvm:
        return _from_sheet(Sheet(path, text, args, _text_target(training)), args, training)
    _refuse_csv_options(args, f"{path}, which reads as LIBSVM")
    X, y = read_libsvm(path, text)
    if training is not None and isinstance(training.features, range):
        indices = training.features
    elif X.nnz == 0:
        raise ValueError(f"{path} has labels but no features")
    else:
        indices = range(min(1, X.indices.min()), X.shape[1])  # from 1, unless a 0 occurs
    return Data(path, select_features(path, X, indices), y, np.arange(y.size) + 1, indices)


def _text_target(training: Data | None) -> str | None:
    """The target if its classes are text, so that a test file with only `01` does not read as 1."""
    if training is None or training.classes is None or training.classes == ["False", "True"]:
        return None
    return training.target if isinstance(training.classes[0], str) else None


def _refuse_csv_options(args: Namespace, source: str) -> None:
    for option, default in CSV_OPTIONS.items():
        if (value := getattr(args, option)) != default:
            flag = ("no-" if value is False else "") + option.replace("_", "-")
            raise ValueError(f"--{flag} is for CSV, not for {source}")


def _from_sheet(sheet: Sheet, args: Namespace, training: Data | None) -> Data:
    if training is None:
        features, target = _chosen_columns(sheet, args)
    else:
        features, target = _matching_columns(sheet, args, training)
    classify = args.loss in CLASSIFICATION
    cells = Cells(sheet, features, target) if classify else Cells(sheet, [*features, target])
    _refuse_unclear_names(sheet, [*features, target])
    X = cells.numbers(features, otherwise="--ignore COLUMN or --target COLUMN")
    y = cells.labels(target) if classify else cells.numbers([target])[:, 0]
    names = [sheet.names[column] for column in features]
    return Data(sheet.path, X, y, cells.rows, names, sheet.names[target])


def _chosen_columns(sheet: Sheet, args: Namespace) -> tuple[list[int], int]:
    ignored = {sheet.column(name, "--ignore") for name in args.ignore}
    columns = [column for column in sheet.names if column not in ignored]
    if len(columns) < 2:
        found = listed(sheet.names[column] for column in columns) or "nothing"
        raise sheet.error(f"a fit needs a target and a feature, not just {found}: see --sep")
    target = columns[-1] if args.target is None else sheet.column(args.target, "--target")
    return [column for column in columns if column != target], target


def _matching_columns(sheet: Sheet, args: Namespace, training: Data) -> tuple[list[int], int]:
    """By name, so that the order of a test file's columns does not matter."""
    columns = {name: column for column, name in sheet.names.items()}
    wanted = [*map(str, training.features), str(training.target)]
    if absent := [name for name in wanted if name not in columns]:
        raise sheet.error(f"it lacks the training column(s) {listed(absent)}")
    if extra := sorted(columns.keys() - {*wanted, *args.ignore, ""}):
        if not sheet.has_header:
            raise sheet.error(f"it has more columns than {training.source}, and no names")
        warnings.warn(f"{sheet.path}: the model does not use {listed(extra)}", stacklevel=1)
    return [columns[name] for name in wanted[:-1]], columns[wanted[-1]]


def _refuse_unclear_names(sheet: Sheet, columns: list[int]) -> None:
    """A column without a name is usually a saved row index, which must not become a feature."""
    occurrences = Counter(sheet.names.values())
    for column in columns:
        name, place = sheet.names[column], f"line {sheet.top.first_line}, column {column + 1}"
        if not name:
            raise sheet.error(f"{place} has no name: name it, or give --ignore {column + 1}")
        if occurrences[name] > 1:
            raise sheet.error(f"{place} shares the name {quoted(name)} with another: rename it")
