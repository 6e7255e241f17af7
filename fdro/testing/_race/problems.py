"""Robust linear problems whose optima are certified."""

import math
import warnings
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.utils import check_X_y

from fast.internal import Vector, finite_number, finite_vector
from fdro._core.arrays import Indices
from fdro._estimators.classes import RobustClassifier, RobustRegressor
from fdro._linear.losses import loss_named, loss_names
from fdro._linear.solvers.bandit.row_losses import ROW_LOSSES
from fdro._weights.rows import checked_rows
from fdro._weights.size import SIZE_NAMES, Size
from fdro.testing._race.rows import scores_of, sum_of

ASKED_GAP = 1e-10  # relative; the certified solver reaches it unless rounding stops it
LARGEST_GAP = 1e-7  # a tenth of the least error in a race's table


class Hints(NamedTuple):
    """What the certified solution tells the baselines, in place of tuning."""

    optimum: float
    distance: float  # from the start, 0, to the optimal coefficients
    largest_loss: float  # at either of the two


class Problem:
    """Minimise the robust risk of the scores X @ coef, plus (alpha / 2) |coef|^2.

    The risk is over the simplex set. There is no intercept: add a constant column for one.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        The features.
    y : array-like of shape (n,)
        Real targets, or two classes, which are stored as -1 and 1.
    loss : {"log_loss", "hinge", "squared_error", "absolute_error"}
        Each row's loss, as in the estimators.
    rho, radius, share, temperature : float, optional
        At most one size, as in `fdro.robust_risk`. The default is rho = 1.9207 or, with groups,
        the worst group.
    k : float
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    sample_group : sequence of n hashable labels, optional
        The worst case then reweights whole groups only.
    alpha : float
        The penalty. It must be above 0, or no optimum can be certified.
    name : str, optional
        The title in a race's table and plot. The default describes the problem.

    Attributes
    ----------
    y, loss, k, sample_group, alpha, name
        As above. The groups are numbered from 0.
    shape : tuple
        (n, d).
    rho : float or None
        The size of the ball, or None with a share or a temperature.
    size : dict
        k and the radius, share or temperature, as keywords for `fdro.robust_weights`. They do not
        depend on n, so they serve a batch too.
    rows_asked : int
        How many rows' losses have been computed. `race` counts a solver's passes by it.

    Examples
    --------
    >>> problem = Problem([[1.0], [1.0]], [1.0, 3.0], "squared_error", alpha=1e-9)
    >>> round(problem.optimum, 6), round(problem.objective([2.0]), 6)
    (1.0, 1.0)
    """

    def __init__(
        self,
        X: Any,
        y: ArrayLike,
        loss: str = "log_loss",
        *,
        rho: float | None = None,
        radius: float | None = None,
        share: float | None = None,
        temperature: float | None = None,
        k: float = 2.0,
        sample_group: Any = None,
        alpha: float = 1e-3,
        name: str | None = None,
    ) -> None:
        losses = loss_names("binary") + loss_names("regression")
        if loss not in losses:
            raise ValueError(f"loss must be one of {', '.join(losses)}, not {loss!r}")
        if finite_number("alpha", alpha) <= 0:
            raise ValueError(f"alpha must be above 0 for the optimum to be certified, not {alpha}")
        # The data are copied, since a later change to them would falsify the optimum.
        X, labels = check_X_y(X, y, accept_sparse="csr", dtype=np.float64, order="C", copy=True)
        if sparse.issparse(X):  # scikit-learn's SGD needs the narrow indices that this picks
            X = sparse.csr_matrix((X.data, X.indices, X.indptr), X.shape)
        self._X, self.shape = X, X.shape
        size = Size(rho=rho, radius=radius, share=share, temperature=temperature, k=k)
        self.loss, self.k, self.alpha = loss, float(k), float(alpha)
        self.y = finite_vector("y", labels).copy() if self.is_regression else _signs(labels)
        self.rows_asked, self._matrix_was_read = 0, False

        n = self.y.size
        rows = checked_rows(n, None, sample_group)
        self.sample_group, self._weight_set = rows.groups, rows.weight_set(size)
        size = size if sample_group is None else size.for_groups()
        kind = (size.given or ["rho"])[0]
        self.rho = size.ball_rho(n) if kind in ("rho", "radius") else None
        value = size.ball_rho(n) if kind == "rho" else float(getattr(size, kind))
        for_any_n = {"radius": value / n} if kind == "rho" else {kind: value}
        self.size: dict[str, Any] = {**for_any_n, "k": self.k}

        parts = [loss, f"{kind} {value:.3g}", *([] if share else [f"k = {self.k:g}"]), f"n = {n:,}"]
        groups = [] if rows.groups is None else [f"{rows.groups.max() + 1:,} groups"]
        self.name = name or ", ".join(parts + groups)

    def __repr__(self) -> str:
        return f"<Problem: {self.name}>"

    @property
    def X(self) -> Any:
        """A float64 array or CSR matrix. `race` cannot count the work that a solver does on it."""
        self._matrix_was_read = True
        return self._X

    @property
    def is_regression(self) -> bool:
        """Whether y holds real targets, not classes."""
        return self.loss in loss_names("regression")

    @property
    def is_ball_over_rows(self) -> bool:
        """Whether this is the paper's problem: a ball of finite radius, with no groups."""
        return self.sample_group is None and self.rho is not None and self.rho < math.inf

    @property
    def optimum(self) -> float:
        """A proved lower bound on the objective, within 1e-7 of it (relative) and usually 1e-10."""
        return self.hints.optimum

    @cached_property
    def hints(self) -> Hints:
        """The `optimum`, the `distance` to it from 0, and the `largest_loss` at 0 or there."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = self.estimator(tol=ASKED_GAP)
            model.fit(self._X, self.y, sample_group=self.sample_group)
        if not model.gap_ < LARGEST_GAP * model.objective_:
            raise ValueError(
                f"the optimum of {self.name!r} cannot be certified: the objective is "
                f"{model.objective_:.3g}, with a gap of {model.gap_:.3g}. Scale X or raise alpha."
            )
        coef = np.ravel(model.coef_)
        largest = max(float(self.losses(each)[0].max()) for each in (coef, 0 * coef))
        distance = float(np.linalg.norm(coef)) or 1.0
        return Hints(float(model.objective_ - model.gap_), distance, largest)

    def estimator(self, **options: Any) -> RobustClassifier | RobustRegressor:
        """An unfitted estimator for this problem, with further options such as `solver`.

        If the problem has groups, give `sample_group` to its `fit`.
        """
        kind = RobustRegressor if self.is_regression else RobustClassifier
        size = {"rho": self.rho} if self.is_ball_over_rows else self.size
        if options.keys() & set(SIZE_NAMES):
            size = {}
        options = {**size, "k": self.k, "alpha": self.alpha, **options}
        return kind(self.loss, fit_intercept=False, **options)

    def losses(self, coef: ArrayLike, rows: Any = None) -> tuple[Vector, Vector]:
        """The loss of each of `rows` (an index array; all by default), and its slope in the score.

        The gradient of a row's loss is its slope times that row of X.
        """
        coef = np.asarray(coef, dtype=float)
        if coef.shape != self.shape[1:]:
            raise ValueError(f"coef must have the shape {self.shape[1:]}, not {coef.shape}")
        if rows is None:
            y, scores = self.y, self._X @ coef
        else:
            rows, y = self._select(rows)
            scores = scores_of(self._X, rows, coef)
        self.rows_asked += y.size
        if y.size == 1 and self.loss in ROW_LOSSES:  # NumPy's overhead would be most of the time
            value, slope = ROW_LOSSES[self.loss].value_and_slope(scores[0], y[0])
            return np.array([value]), np.array([slope])
        loss = loss_named(self.loss)(y)
        residuals = (scores - loss.target)[None]
        return loss.values(residuals), loss.slopes(residuals)[0]

    def gradient(self, slopes: ArrayLike, rows: Any = None) -> Vector:
        """slopes @ X[rows]: the sum of the gradients of those rows, without the penalty.

        For a weighted sum, multiply the slopes by the weights first.
        """
        slopes = np.asarray(slopes, dtype=float)
        rows, y = (None, self.y) if rows is None else self._select(rows)
        if slopes.shape != y.shape:
            raise ValueError(f"slopes must have the shape {y.shape}, not {slopes.shape}")
        return np.asarray(self._X.T @ slopes) if rows is None else sum_of(self._X, rows, slopes)

    def value_and_gradient(self, coef: ArrayLike) -> tuple[float, Vector]:
        """The objective and a subgradient, as `scipy.optimize.minimize(jac=True)` takes them."""
        coef = np.asarray(coef, dtype=float)
        losses, slopes = self.losses(coef)
        if not np.isfinite(losses).all():
            return np.inf, np.full(coef.size, np.nan)
        risk, weights = self._weight_set.risk(losses)
        value = risk + self.alpha / 2 * coef @ coef
        return float(value), self.gradient(weights * slopes) + self.alpha * coef

    def objective(self, coef: ArrayLike) -> float:
        """The exact objective at these d coefficients. It is infinite if a loss overflows."""
        return self.value_and_gradient(coef)[0]

    def _select(self, rows: Any) -> tuple[Indices, Vector]:
        """The rows as a vector of indices, and their targets, whose lookup checks the range."""
        indices = np.asarray(rows)
        if indices.dtype.kind != "i":  # a mask or a slice
            indices = np.arange(self.y.size)[rows]
        indices = indices.ravel()
        return indices, self.y[indices]


def _signs(labels: Any) -> Vector:
    classes = np.unique(labels)
    if classes.size != 2:
        raise ValueError(f"y must hold two classes, not {classes.size}")
    return np.where(labels == classes[1], 1.0, -1.0)


def standard_problems() -> dict[str, Problem]:
    """Four problems that need no download, each with alpha = 0.001.

    Returns
    -------
    dict of Problem
        "breast cancer": logistic, 569 x 30, correlated features, rho = 1.92.
        "diabetes": absolute error, 442 x 10, radius 0.1.
        "digits": hinge, odd against even, 1,797 x 64, Kullback-Leibler with radius 0.05.
        "census": logistic, radius 0.1, generated in the shape of Adult: 32,561 x 123, sparse.
        The first three are scikit-learn's copies of the data, standardised.

    Examples
    --------
    >>> standard_problems()["diabetes"].shape
    (442, 10)
    """
    cancer, diabetes = datasets.load_breast_cancer(), datasets.load_diabetes()
    digits = datasets.load_digits()
    problems = [
        Problem(scale(cancer.data), cancer.target, name="breast cancer"),
        Problem(
            scale(diabetes.data),
            scale(diabetes.target),
            "absolute_error",
            radius=0.1,
            name="diabetes",
        ),
        Problem(scale(digits.data), digits.target % 2, "hinge", radius=0.05, k=1, name="digits"),
        Problem(*_census(), radius=0.1, name="census"),
    ]
    return {problem.name: problem for problem in problems}


def _census(rows: int = 32_561) -> tuple[Any, Vector]:
    """Rows shaped like Adult's: 14 of 123 binary features set in each, and 24% positive."""
    rng = np.random.default_rng(0)
    groups = np.array_split(np.arange(123), 14)
    columns = np.column_stack([rng.choice(group, rows) for group in groups])
    X = sparse.csr_matrix((np.ones(columns.size), columns.ravel(), 14 * np.arange(rows + 1)))
    scores = X @ rng.normal(scale=0.6, size=123) + rng.logistic(size=rows)
    return X, np.where(scores > np.quantile(scores, 0.76), 1.0, -1.0)
