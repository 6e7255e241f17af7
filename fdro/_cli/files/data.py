"""Rows to train on, to score and to predict, from CSV, LIBSVM or scikit-learn's bundle."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.preprocessing import scale

from fdro._cli.files import libsvm
from fdro._cli.files.cells import Column, CsvOptions
from fdro._cli.files.features import Feature, encode, learn_features
from fdro._cli.files.files import listed, quoted, read_utf8
from fdro._cli.files.labels import class_codes, from_numbers, learn_classes
from fdro._cli.files.schema import (
    Roles,
    Schema,
    chosen_columns,
    matching_columns,
    refuse_unclear_names,
)
from fdro._cli.files.sheet import Sheet
from fdro._cli.files.table import Table


@dataclass(frozen=True)
class Data:
    source: str
    schema: Schema
    X: Any
    rows: NDArray[np.intp]  # which of the file's rows these are, counted from 1
    size: int  # the file's rows, with those that were dropped
    y: Any = None  # with classes, positions in `schema.classes`
    groups: NDArray[np.intp] | None = None  # positions in `group_names`
    group_names: tuple[str, ...] = ()


def read_training(path: str, options: CsvOptions, roles: Roles, *, classify: bool) -> Data:
    text = read_utf8(path, options.encoding)
    if options.sep is not None or not libsvm.is_libsvm(path, text):
        return _training_csv(Sheet(path, text, options), roles, classify)
    try:
        X, y = libsvm.read_libsvm(path, text)
    except ValueError as error:
        raise ValueError(f"{error}; if the file is a table, give its --sep") from None
    _refuse_csv_options(f"{path}, which reads as LIBSVM", options, roles)
    if X.nnz == 0:
        raise ValueError(f"{path} has labels but no features")
    indices = range(min(1, X.indices.min()), X.shape[1])  # from 1, unless a 0 occurs
    return _from_arrays(path, indices, libsvm.select_features(path, X, indices), y, classify)


def bundled(name: str, options: CsvOptions, roles: Roles, *, classify: bool) -> Data:
    """One of scikit-learn's data sets, standardised."""
    _refuse_csv_options("--dataset", options, roles)
    bunch = getattr(datasets, "load_" + name.replace("-", "_"))()
    features = [Feature(str(feature)) for feature in bunch.feature_names]
    return _from_arrays(name, features, scale(bunch.data), bunch.target, classify)


def read_like(schema: Schema, path: str, options: CsvOptions, *, labelled: bool = True) -> Data:
    """A later file, with the features of the training data and, if `labelled`, its classes."""
    text = read_utf8(path, options.encoding)
    if isinstance(schema.features, range):
        _refuse_csv_options("a model of LIBSVM rows", options, Roles())
        X, y = libsvm.read_libsvm(path, text if labelled else libsvm.with_labels(text))
        X = libsvm.select_features(path, X, schema.features)
        data = Data(path, schema, X, np.arange(y.size) + 1, y.size)
        if not labelled:
            return data
        return _with_target(data, from_numbers(y) if schema.classes else Column(y))

    options = replace(options, missing=(*options.missing, *schema.missing))
    sheet = Sheet(path, text, options, keep_empty=schema.impute and not labelled)
    names = [feature.name for feature in schema.features]
    answers = [str(schema.target), *schema.groups] if labelled else []
    columns = matching_columns(sheet, schema, [*names, *answers])
    features, others = columns[: len(names)], columns[len(names) :]
    categorical = {c for c, f in zip(features, schema.features, strict=True) if f.categories}
    table = Table(sheet, columns, {*categorical, *(others if schema.classes else others[1:])})
    table.drop_gaps(others, features, impute=schema.impute)
    numeric = [column for column in features if column not in categorical]
    table.require_numbers(numeric if schema.classes else numeric + others[:1])
    table.refuse_faults()
    return _from_table(table, schema, features, others)


def _training_csv(sheet: Sheet, roles: Roles, classify: bool) -> Data:
    features, target, groups, categorical = chosen_columns(sheet, roles)
    others = [target, *groups]
    table = Table(sheet, features + others, {*categorical, *(others if classify else groups)})
    table.require_header(features if classify else [*features, target])
    refuse_unclear_names(sheet, features + others)
    table.require_some_cells(others, "give another --target or --group")
    table.require_some_cells(features, "give --ignore COLUMN")
    table.drop_gaps(others, features, impute=roles.impute)
    table.require_some_cells(features, "give --ignore COLUMN")  # among the rows that are left

    learnt = learn_features(table, features, categorical, impute=roles.impute)
    numeric = [c for c, feature in zip(features, learnt, strict=True) if not feature.categories]
    table.require_numbers(numeric, ", or give --ignore COLUMN or --categorical COLUMN")
    if not classify:
        otherwise = ", or give --loss log_loss or another --target"
        table.require_numbers([target], otherwise if table.columns[target].is_text else "")
    table.refuse_faults()
    table.warn_of_totals(numeric)

    name = sheet.names[target]
    described = f"{sheet.path}: the target, {quoted(name)},"
    cells, keep_text = table.columns[target], target in categorical
    schema = Schema(
        learnt,
        learn_classes(cells, described, keep_text=keep_text) if classify else None,
        name,
        tuple(sheet.names[column] for column in groups),
        tuple(sheet.names.get(column, "") for column in range(max(sheet.names) + 1)),
        sheet.has_header,
        sheet.options.plain_marks(),
        roles.impute,
    )
    return _from_table(table, schema, features, others)


def _from_table(table: Table, schema: Schema, features: list[int], others: list[int]) -> Data:
    """`others` are the target and then the groups, or none for rows to predict."""
    assert not isinstance(schema.features, range)
    X = encode(table, features, schema.features)
    data = Data(table.sheet.path, schema, X, table.rows, table.size)
    if groups := [table.columns[column] for column in others[1:]]:
        keys = np.column_stack([np.asarray(cells.codes) for cells in groups])
        keys, codes = np.unique(keys, axis=0, return_inverse=True)
        names = (" & ".join(g.texts[j] for g, j in zip(groups, key, strict=True)) for key in keys)
        data = replace(data, groups=codes.ravel(), group_names=tuple(names))
    return _with_target(data, table.columns[others[0]]) if others else data


def _from_arrays(
    source: str, features: list[Feature] | range, X: Any, y: NDArray[Any], classify: bool
) -> Data:
    cells = from_numbers(y) if classify else Column(y.astype(np.float64))
    classes = learn_classes(cells, f"{source}: the target") if classify else None
    data = Data(source, Schema(features, classes), X, np.arange(y.size) + 1, y.size)
    return _with_target(data, cells)


def _with_target(data: Data, cells: Column) -> Data:
    if (classes := data.schema.classes) is None:
        return replace(data, y=cells.numbers)
    codes = class_codes(cells, classes)
    if codes.min() < 0:
        row = int(codes.argmin())
        label = quoted(cells.text(row)) if cells.words else cells.text(row)
        raise ValueError(
            f"{data.source}: row {data.rows[row]} has the label {label}, which is not among the "
            f"training classes, {listed(classes)}"
        )
    return replace(data, y=codes)


def _refuse_csv_options(source: str, options: CsvOptions, roles: Roles) -> None:
    defaults = {**vars(Roles()), **vars(CsvOptions(encoding=options.encoding))}
    for option, value in {**vars(roles), **vars(options)}.items():
        if value != defaults[option]:
            flag = ("no-" if value is False else "") + option.replace("_", "-")
            raise ValueError(f"--{flag} is for CSV, not for {source}")
