"""Reading a certificate's file and its data. The mathematics is in `_certificate.py`."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from reference._checks import Vector, group_indices, row_counts, vector

FORMAT = 1
BYTES_PER_NUMBER = 64  # a float takes 24 at most, which leaves room for any indentation
OTHER_BYTES = 4096

NonNegative = Annotated[float, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Part = TypeVar("Part")

LOSSES = {
    "log_loss": "log(1 + exp(-y u))",
    "hinge": "max(0, 1 - y u)",
    "multinomial": "log(sum(exp(u))) - u[y]",
    "squared_error": "(u - y)^2",
    "absolute_error": "|u - y|",
}


class StatedProblem(msgspec.Struct, forbid_unknown_fields=True):
    loss: str
    k: Annotated[float, msgspec.Meta(ge=-10, le=10)]
    alpha: NonNegative
    max_norm: Positive | None
    fit_intercept: bool
    weighted: bool
    grouped: bool
    rho: NonNegative | None = None
    radius: NonNegative | Literal["inf"] | None = None
    share: Annotated[float, msgspec.Meta(gt=0, le=1)] | None = None
    temperature: Positive | None = None

    def __post_init__(self) -> None:
        if self.loss not in LOSSES:
            raise ValueError(f"loss must be one of {', '.join(LOSSES)}")
        if [self.rho, self.radius, self.share, self.temperature].count(None) != 3:
            raise ValueError("give exactly one of rho, radius, share and temperature")
        if self.alpha == 0 and self.max_norm is None:
            raise ValueError("nothing can be proved at alpha = 0: give alpha > 0 or a max_norm")


class Version(msgspec.Struct):
    format: int


class Header(Version):
    problem: StatedProblem


class Witness(Header, forbid_unknown_fields=True):
    coef: list[list[float]]
    intercept: list[float]
    depth: float  # the multiplier of sum p = 1 is the largest loss less this
    price: NonNegative  # the multiplier of the ball
    weights: list[NonNegative]
    slopes: list[list[float]]


class Data(NamedTuple):
    """The rows of positive sample weight."""

    X: sparse.csr_array
    y: NDArray[Any]  # targets, or -1 and 1 for two classes, or the place among more classes
    counts: Vector
    groups: NDArray[np.intp]  # numbered from 0. Without groups, each row is its own.
    classes: list[Any]  # sorted; none for a regression


def read(
    path: str | os.PathLike[str],
    X: Any,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    sample_group: Iterable[Hashable] | None,
) -> tuple[Witness, Data]:
    data = _rows(X, y, sample_weight, sample_group)
    (rows, features), size = data.X.shape, Path(path).stat().st_size

    def refuse_if_larger_than_for(outputs: int) -> None:
        numbers = (outputs + 1) * (rows + features + 1)
        if size > (limit := OTHER_BYTES + BYTES_PER_NUMBER * numbers):
            raise ValueError(f"{path} has {size:,} bytes, but these data allow {limit:,} at most")

    def decoded(part: type[Part]) -> Part:
        try:
            return msgspec.json.decode(text, type=part)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is not a valid certificate: {error}") from None

    refuse_if_larger_than_for(np.unique(data.y).size)
    with open(path, "rb") as file:
        text = file.read(size)
    if (found := decoded(Version).format) != FORMAT:
        raise ValueError(f"{path} has format {found}, and this checker reads format {FORMAT}")
    problem = decoded(Header).problem
    for name, needed, given in (
        ("sample_weight", problem.weighted, sample_weight),
        ("sample_group", problem.grouped, sample_group),
    ):
        if needed != (given is not None):
            raise ValueError(f"{path} is for a problem {'with' if needed else 'without'} {name}")
    data = _with_targets(data, problem.loss)
    outputs = len(data.classes) if problem.loss == "multinomial" else 1
    refuse_if_larger_than_for(outputs)
    witness = decoded(Witness)
    for name, table, (height, width) in (
        ("coef", witness.coef, (outputs, features)),
        ("intercept", [witness.intercept], (1, outputs)),
        ("weights", [witness.weights], (1, rows)),
        ("slopes", witness.slopes, (outputs, rows)),
    ):
        if list(map(len, table)) != [width] * height:
            raise ValueError(f"{path} does not fit these data: {name} must be {height} by {width}")
    return witness, data


def _rows(
    X: Any, y: ArrayLike, sample_weight: ArrayLike | None, sample_group: Iterable[Hashable] | None
) -> Data:
    if np.ma.is_masked(X) or np.ma.is_masked(y) or np.iscomplexobj(X):
        raise ValueError("X must be real, and neither X nor y may have masked entries")
    X = sparse.csr_array(X if sparse.issparse(X) else np.asarray(X, float), dtype=float, copy=True)
    X.sum_duplicates()
    if X.ndim != 2 or 0 in X.shape or not np.isfinite(X.data).all():
        raise ValueError("X must be a matrix of finite numbers, and not empty")
    rows, y = X.shape[0], np.asarray(y)
    if y.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"y must have an entry for each of the {rows} rows, not shape {y.shape}")
    one_for_all = sample_weight is not None and not np.iterable(sample_weight)
    counts = row_counts(np.full(rows, sample_weight) if one_for_all else sample_weight, rows)
    groups = np.arange(rows) if sample_group is None else group_indices(sample_group, rows)
    kept = np.flatnonzero(counts)
    groups = np.unique(groups[kept], return_inverse=True)[1]
    return Data(X[kept], y.ravel()[kept], counts[kept], groups, [])


def _with_targets(data: Data, loss: str) -> Data:
    if loss.endswith("_error"):
        return data._replace(y=vector("y", data.y))
    classes, places = np.unique(data.y, return_inverse=True)
    if np.any(classes != classes):
        raise ValueError("y must have no missing label")
    if loss == "multinomial":
        return data._replace(y=places, classes=classes.tolist())
    if classes.size != 2:
        raise ValueError(f"the {loss} loss needs two classes, but y has {classes.size}")
    return data._replace(y=2.0 * places - 1, classes=classes.tolist())


def statement(problem: StatedProblem, data: Data) -> str:
    """The problem in words."""
    if problem.share is not None:
        risk = f"the mean loss of the worst share {problem.share}"
    elif problem.temperature is not None:
        risk = f"the penalised risk at k = {problem.k} and temperature = {problem.temperature}"
    elif problem.radius == "inf":
        risk = "the largest loss"
    else:
        size = f"radius = {problem.radius}" if problem.rho is None else f"rho = {problem.rho}"
        risk = f"the largest mean loss in the ball with k = {problem.k} and {size}"
    (rows, features), groups = data.X.shape, data.groups.max() + 1
    codes = range(len(data.classes)) if problem.loss == "multinomial" else (-1, 1)
    classes = [
        f"y = {code} for {label!r}" for code, label in zip(codes, data.classes, strict=False)
    ]
    lines = {
        "Minimise": f"{risk}, plus ({problem.alpha} / 2) |coef|^2",
        "Subject to": problem.max_norm and f"|coef| <= {problem.max_norm}",
        "Loss": f"{problem.loss}, {LOSSES[problem.loss]}",
        "Score": "u = coef . x" + " + intercept" * problem.fit_intercept,
        "Data": f"{rows:,} rows of {features:,} features",
        "Classes": ", ".join(classes),
        "Sample weights": problem.weighted and f"counts that sum to {data.counts.sum():g}",
        "Groups": problem.grouped and f"{groups:,}; each row's loss is its group's mean loss",
    }
    return "\n".join(f"{name}: {text}" for name, text in lines.items() if text)
