"""Which column plays which part: chosen in the training file, and found again in later ones."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from fdro._cli.files.categories import folded
from fdro._cli.files.features import Feature
from fdro._cli.files.files import listed, quoted
from fdro._cli.files.labels import Label
from fdro._cli.files.options import CsvOptions
from fdro._cli.files.quantities import Notation
from fdro._cli.files.sheet import Sheet


@dataclass(frozen=True)
class Roles:
    """What the user asks of a training file's columns, each given by its name or position."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    impute: bool = False


class Parts(NamedTuple):
    """The columns that `Roles` names, as positions."""

    features: list[int]
    target: int
    groups: list[int]
    categorical: set[int]
    kept: set[int]


@dataclass(frozen=True)
class Schema:
    """What training decided, so that later files are read in the same way."""

    features: list[Feature] | range  # a range holds LIBSVM indices
    classes: list[Label] | None = None
    target: str | None = None
    groups: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # all those of the training file, in order
    impute: bool = False
    target_notation: Notation | None = None
    options: CsvOptions = field(default_factory=CsvOptions)  # with the separator that was found
    decimal_marks: tuple[str, ...] = ()  # all that the file showed
    checksum: int | None = None
    verbatim: bool = False  # as in format 1: no spelling of a category or a number is worked out

    @property
    def feature_names(self) -> list[str] | range:
        """The name of each column of X."""
        if isinstance(self.features, range):
            return self.features
        return [name for feature in self.features for name in feature.names]


def chosen_columns(sheet: Sheet, roles: Roles) -> Parts:
    ignored = {sheet.column(name, "--ignore") for name in roles.ignore}
    groups = [sheet.column(name, "--group") for name in roles.group]
    categorical = {sheet.column(name, "--categorical") for name in roles.categorical}
    aside = ignored | ({*groups} - categorical)
    columns = [column for column in sheet.names if column not in aside]
    target = [sheet.column(roles.target, "--target")] if roles.target is not None else columns[-1:]
    features = [column for column in columns if column not in target]
    if not features:
        found = listed(sheet.names[column] for column in columns) or "nothing"
        raise sheet.error(f"a fit needs a target and a feature, not just {found}")
    kept = {sheet.column(name, "--keep") for name in roles.keep}
    return Parts(features, target[0], groups, categorical, kept)


def refuse_unclear_names(sheet: Sheet, columns: list[int]) -> None:
    """A later file could not be matched to a column without a name of its own."""
    occurrences = Counter(sheet.names.values())
    for column in columns:
        name, place = sheet.names[column], f"column {column + 1}"
        if not name:
            raise sheet.error(f"{place} has no name: name it, or give --ignore {column + 1}")
        if occurrences[name] > 1:
            raise sheet.error(f"{place} shares the name {quoted(name)} with another: rename it")


def matching_columns(sheet: Sheet, schema: Schema, wanted: list[str]) -> list[int]:
    """Where a later file has these training columns: by name, if both files have names."""
    if schema.options.header is False or not sheet.has_header:
        return _by_position(sheet, schema, wanted)
    unique = {name: column for column, name in sheet.names.items()}
    matches = [[unique[name]] if name in unique else sheet.named(name) for name in wanted]
    # Of the training columns x and X, a file that has only one lacks the other.
    taken = {unique[name] for name in schema.columns if name in unique}
    absent = [
        name
        for name, found in zip(wanted, matches, strict=True)
        if name not in unique and (len(found) != 1 or found[0] in taken)
    ]
    if absent:
        advice = "; if it has no header, give --no-header" if absent == wanted else ""
        raise sheet.error(f"it lacks the training column(s) {listed(absent)}{advice}")
    columns = [found[0] for found in matches]
    refuse_unclear_names(sheet, columns)
    known = {folded(name) for name in (*schema.columns, "")}
    if extra := [name for name in unique if folded(name) not in known]:
        sheet.warn(f"the model does not use {listed(extra)}")
    return columns


def _by_position(sheet: Sheet, schema: Schema, wanted: list[str]) -> list[int]:
    used, width = set(wanted), max(sheet.names) + 1  # without a separator at the end of each row
    if schema.target in used:
        layouts = [schema.columns[:width]]
    else:  # rows to predict may leave out the target, or all but the features
        omitted = [set(), {str(schema.target)}, {*schema.columns} - used]
        layouts = [tuple(name for name in schema.columns if name not in gone) for gone in omitted]
    for cells in (sheet.width, width):
        for layout in layouts:
            if len(layout) == cells and used <= set(layout):
                position = {name: column for column, name in enumerate(layout)}
                return [position[name] for name in wanted]
    raise sheet.error(
        f"it has {width} column(s) to match by position, where the training file had "
        f"{len(schema.columns)}, of which the model needs {len(used)}"
    )
