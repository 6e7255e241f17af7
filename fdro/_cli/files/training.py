"""Reading the training data: a table, LIBSVM rows, or a data set of scikit-learn's."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import datasets
from sklearn.preprocessing import scale

from fdro._cli.files import formats, labels, libsvm
from fdro._cli.files.categories import MOST_LEVELS
from fdro._cli.files.cells import Texts, Unreadable, gaps
from fdro._cli.files.csv_sheet import CsvSheet
from fdro._cli.files.data import Data, from_table, read_groups, refuse_table_options, with_target
from fdro._cli.files.features import Feature, learnt, read_categorical, read_feature
from fdro._cli.files.files import quoted, read_utf8
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.schema import Parts, Roles, Schema, chosen_columns, refuse_unclear_names
from fdro._cli.files.sheet import Expected, Sheet
from fdro._cli.files.table import Column, Table


def read_training(path: str, options: CsvOptions, roles: Roles, *, classify: bool | None) -> Data:
    """With `classify` None, the target decides."""
    expected = Expected.with_name(roles.target)
    if not formats.is_text(path):
        return _training_table(formats.open_sheet(path, options, expected), roles, classify)
    text = read_utf8(path, options.encoding)
    if options.sep is not None or not libsvm.is_libsvm(path, text):
        return _training_table(CsvSheet(path, text, options, expected), roles, classify)
    try:
        X, y = libsvm.read_libsvm(path, text)
    except ValueError as error:
        raise ValueError(f"{error}; if the file is a table, give its --sep") from None
    refuse_table_options(f"{path}, which reads as LIBSVM", options, roles)
    if X.nnz == 0:
        raise ValueError(f"{path} has labels but no features")
    indices = range(min(1, X.indices.min()), X.shape[1])  # from 1, unless a 0 occurs
    return _from_arrays(path, indices, libsvm.select_features(path, X, indices), y, classify)


def bundled(name: str, options: CsvOptions, roles: Roles, *, classify: bool | None) -> Data:
    """One of scikit-learn's data sets, standardised."""
    refuse_table_options("--dataset", options, roles)
    bunch = getattr(datasets, "load_" + name.replace("-", "_"))()
    features = [Feature(str(feature)) for feature in bunch.feature_names]
    classify = "target_names" in bunch if classify is None else classify
    return _from_arrays(name, features, scale(bunch.data), bunch.target.astype(float), classify)


def _training_table(sheet: Sheet, roles: Roles, classify: bool | None) -> Data:
    parts = chosen_columns(sheet, roles)
    as_text = {*parts.categorical, *parts.groups}
    if classify or (classify is None and len({*sheet.sample(parts.target)}) <= MOST_LEVELS):
        as_text.add(parts.target)
    table = Table(sheet, as_text)
    columns = _read_features(table, parts)
    answers = []  # the target, and then the groups
    with table.reading(parts.target):
        if roles.target is None:
            labels.refuse_ids(table, parts.target)
        exact = parts.target in parts.categorical
        answers.append(labels.read_target(table, parts.target, classify, exact=exact))
    answers += read_groups(table, parts.groups, parts.categorical)
    refuse_unclear_names(sheet, [column.position for column in columns + answers])
    for column in answers:
        with table.reading(column.position):
            if gaps(column.cells).all():
                raise Unreadable("is empty throughout", "give another --target or --group")
    if not columns and not table.faults.by_column:
        raise sheet.error(f"no feature is left ({'; '.join(sheet.notes)}): see --keep")
    table.keep_complete_rows(answers, columns, impute=roles.impute)
    schema = _schema(table, parts, columns, answers[0], roles.impute)
    return from_table(table, schema, columns, answers)


def _read_features(table: Table, parts: Parts) -> list[Column]:
    columns = []
    for position in parts.features:
        with table.reading(position):
            if position in parts.categorical:
                columns.append(read_categorical(table, position))
            elif column := read_feature(table, position, keep=position in parts.kept):
                columns.append(column)
    return columns


def _schema(
    table: Table, parts: Parts, columns: list[Column], target: Column, impute: bool
) -> Schema:
    sheet, names, classes = table.sheet, table.sheet.names, None
    if isinstance(target.cells, Texts):
        described = f"{sheet.path}: the target, {quoted(names[target.position])},"
        classes = labels.learn_classes(target.cells, described, are_numbers=bool(target.notation))
    features = [
        learnt(names[c.position], c, exact=c.position in parts.categorical, impute=impute)
        for c in columns
    ]
    return Schema(
        features,
        classes,
        names[target.position],
        tuple(names[position] for position in parts.groups),
        tuple(names.get(position, "") for position in range(max(names) + 1)),
        impute,
        target.notation,
        replace(sheet.options, sep=sheet.sep, header=sheet.has_header, missing=table.missing),
        tuple(sorted(table.marks_shown)),
        sheet.checksum,
    )


def _from_arrays(
    source: str, features: list[Feature] | range, X: Any, y: NDArray[Any], classify: bool | None
) -> Data:
    try:
        cells = labels.as_labels(y) if labels.calls_for_classes(y, classify) else y
    except Unreadable as error:
        raise ValueError(f"{source}: the target {error}") from None
    classes = None
    if isinstance(cells, Texts):
        classes = labels.learn_classes(cells, f"{source}: the target", are_numbers=True)
    data = Data(source, Schema(features, classes), X, np.arange(y.size) + 1, y.size)
    return with_target(data, cells)
