"""LIBSVM files, read by scikit-learn: a label, then index:value pairs, on each line."""

import io
import re
from typing import Any

import numpy as np

from fast.internal import Vector
from fdro._cli.files.files import quoted
from fdro._core.warn import warn

FIRST_ROW = re.compile(rb"^[ \t]*([^#\s].*)", re.MULTILINE)
# A whole row, also with several labels or none.
PAIRS = re.compile(r"[-+.,:\de]+(\s+(qid|\d+):[-+.\de]+)+\s*", re.IGNORECASE)
# A row, though perhaps a damaged one. A row of zeros is a label alone.
LIBSVM_ROW = re.compile(
    r"([^\s,;]+(\s+(qid|-?\d+):[^\s,;]+)+|[-+]?[\d.]+(e[-+]?\d+)?)\s*(#|$)", re.IGNORECASE
)
UNLABELLED = re.compile(rb"^(?=[ \t]*\w+:)", re.MULTILINE)
LARGEST_INDEX = 2**31 - 1


def is_libsvm(path: str, data: bytes) -> bool:
    if re.search(r"\.[ct]sv(\.\w+)?$", path, re.IGNORECASE):
        return False
    row = match[1].decode() if (match := FIRST_ROW.search(data)) else ""
    return bool(LIBSVM_ROW.match(row) or PAIRS.fullmatch(row))


def with_labels(data: bytes) -> bytes:
    """Put a label of 0 on the rows that have none. Among such rows, a blank one is all zeros."""
    data, count = UNLABELLED.subn(b"0 ", data)
    return re.sub(rb"(?m)^[ \t]*\n", b"0\n", data) if count else data


def read_libsvm(path: str, data: bytes) -> tuple[Any, Vector]:
    """The features, with index j in column j, and the labels."""
    try:
        return _parse(data)
    except ValueError:
        lines = data.split(b"\n")
    line, stop = 0, len(lines)  # scikit-learn does not say where, so the lines are bisected
    while (middle := (line + stop) // 2) > line:
        line, stop = (line, middle) if _fault(lines[line:middle]) else (middle, stop)
    raise ValueError(
        f"{path}: line {line + 1}, {quoted(lines[line].decode())}, is not a LIBSVM row, 'label "
        f"index:value ...' with one label and indices rising: {_fault([lines[line]])[:120]}"
    )


def select_features(path: str, X: Any, indices: range) -> Any:
    """The columns `indices`, which may reach past the last one that occurs in the file."""
    X.resize(X.shape[0], max(X.shape[1], indices.stop))
    selected = X[:, indices.start : indices.stop]
    if unseen := X.nnz - selected.nnz:
        warn(f"{path}: features that the training file lacks count for 0 ({unseen:,} values)")
    return selected


def _parse(data: bytes) -> tuple[Any, Vector]:
    from sklearn.datasets import load_svmlight_file  # a table need not wait for it to load

    try:
        X, y = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except OverflowError:
        raise ValueError(f"the limit for an index is {LARGEST_INDEX:,}") from None
    if not (np.isfinite(X.data).all() and np.isfinite(y).all()):
        raise ValueError("a number is not finite")
    return X, y


def _fault(lines: list[bytes]) -> str:
    try:
        _parse(b"\n".join(lines))
    except ValueError as error:
        return str(error)
    return ""
