"""Reading a file to score or to predict, in the way that the training file was read."""

from dataclasses import replace

import numpy as np

from fdro._cli.files import formats, labels, libsvm
from fdro._cli.files.cells import Texts, Unreadable
from fdro._cli.files.data import Data, from_table, read_groups, refuse_table_options, with_target
from fdro._cli.files.features import Feature, read_known_categories
from fdro._cli.files.files import quoted, read_utf8
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.quantities import Notation
from fdro._cli.files.schema import Roles, Schema, matching_columns
from fdro._cli.files.sheet import Expected, Sheet
from fdro._cli.files.table import Column, Table


def read_like(schema: Schema, path: str, options: CsvOptions, *, labelled: bool = True) -> Data:
    """A later file, with the features of the training data and, if `labelled`, its classes."""
    if not isinstance(schema.features, range):
        return _later_table(schema, schema.features, path, options, labelled)
    refuse_table_options("a model of LIBSVM rows", options, Roles())
    text = read_utf8(path, options.encoding)
    X, y = libsvm.read_libsvm(path, text if labelled else libsvm.with_labels(text))
    X = libsvm.select_features(path, X, schema.features)
    data = Data(path, schema, X, np.arange(y.size) + 1, y.size)
    return with_target(data, labels.as_labels(y) if schema.classes else y) if labelled else data


def _later_table(
    schema: Schema, features: list[Feature], path: str, options: CsvOptions, labelled: bool
) -> Data:
    trained = schema.options
    options = replace(options, drop_missing=options.drop_missing or trained.drop_missing)
    if schema.verbatim:
        options = replace(
            options,
            decimal=options.decimal or ".",
            thousands=options.thousands or "",
            skip_rows=(options.skip_rows or 0) if options.header is False else options.skip_rows,
            skip_footer=options.skip_footer or 0,
        )
    names = [feature.name for feature in features]
    known = [text for feature in features for text in feature.categories or ()]
    expected = Expected(
        tuple(names) if trained.header else (),
        trained,
        schema.checksum,
        one_column_suffices=len(names) == 1 and not labelled,
        decimal_marks=frozenset(schema.decimal_marks),
        categories=[*known, *map(str, schema.classes or ())],
        keeps_bare_rows=schema.verbatim and schema.impute,
    )
    sheet = formats.open_sheet(path, options, expected)
    if labelled:
        names += [str(schema.target), *schema.groups]
    positions = matching_columns(sheet, schema, names)
    pairs, others = list(zip(positions, features, strict=False)), positions[len(features) :]

    has_two_marks = len(schema.decimal_marks) > 1  # so each column must follow its own
    as_text = {p for p, feature in pairs if feature.categories or has_two_marks}
    as_text |= {*(others if schema.classes else others[1:])}
    table = Table(sheet, as_text)
    if schema.verbatim and not schema.impute:  # format 1 never reads a row that it drops
        table.keep(table.complete_rows([], [_with_gaps(table, *pair) for pair in pairs]))
    columns, answers = [], []
    for position, feature in pairs:
        with table.reading(position):
            columns.append(_read_known_feature(table, position, feature, schema))
    if labelled:
        with table.reading(others[0]):
            answers.append(_read_known_target(table, others[0], schema))
        answers += read_groups(table, others[1:], {p for p, feature in pairs if feature.exact})
    table.keep_complete_rows(answers, columns, impute=schema.impute)
    if options.header is None and not sheet.has_header:
        _refuse_unknown_first_row(sheet, columns, features)
    return from_table(table, schema, columns, answers)


def _with_gaps(table: Table, position: int, feature: Feature) -> Column:
    """A column under format 1, read only so far as to show its gaps."""
    if feature.categories:
        return Column(position, table.texts(position, (), verbatim=True))
    found = table.quantities(position)
    return Column(position, found.values if found else table.texts(position))


def _read_known_feature(table: Table, position: int, feature: Feature, schema: Schema) -> Column:
    if not feature.categories:
        return table.required_quantities(position, feature.notation or Notation())
    if schema.verbatim:
        return Column(position, table.texts(position, (), verbatim=True))
    column = read_known_categories(table, position, feature.categories, feature.exact)
    assert isinstance(column.cells, Texts)
    encoding = None if table.options.encoding else schema.options.encoding
    for text in sorted({*column.cells.texts} - {*feature.categories}):
        if encoding not in (None, "utf-8") and not text.isascii():
            complaint = f"holds {quoted(text)}, which is a new category or in another encoding"
            raise Unreadable(complaint, f"give --encoding {encoding} or --encoding utf-8", text)
    return column


def _read_known_target(table: Table, position: int, schema: Schema) -> Column:
    if schema.target_notation is None:
        known = [str(label) for label in schema.classes or ()]
        return read_known_categories(table, position, known, exact=False)
    column = table.required_quantities(position, schema.target_notation)
    if schema.classes and not isinstance(column.cells, Texts):
        column.cells = labels.as_labels(column.cells, table.texts(position))
    return column


def _refuse_unknown_first_row(sheet: Sheet, columns: list[Column], features: list[Feature]) -> None:
    """Where every feature is a category, nothing else would show up a header."""
    for column, feature in zip(columns, features, strict=True):
        cells, known = column.cells, feature.categories or ()
        if not isinstance(cells, Texts) or cells.texts[cells.codes[0]] in known:
            return
    raise sheet.error("its first row has no known category: give --header, or --no-header")
