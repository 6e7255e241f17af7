"""Robust linear problems whose optima are certified."""

import warnings
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import datasets
from sklearn.preprocessing import scale
from sklearn.utils import check_X_y

import fast
from fast.internal import Vector, checked_k, finite_number, finite_vector
from fdro._estimators.classes import RobustClassifier, RobustRegressor
from fdro._linear.losses import loss_named, loss_names
from fdro._weights.size import Size

ASKED_GAP = 1e-10  # relative; the certified solver reaches it unless rounding stops it
LARGEST_GAP = 1e-7  # a tenth of the least error in a race's table


class Problem:
    """Minimise the robust risk of the scores X @ coef, plus (alpha / 2) |coef|^2.

    The risk is over the simplex set. There is no intercept: add a constant column for one.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
    y : array-like of shape (n,)
        Real targets, or two classes, which are stored as -1 and 1.
    loss : {"log_loss", "hinge", "squared_error", "absolute_error"}
    rho, radius : float, optional
        The size of the ball, with radius = rho / n. The default is rho = 1.9207.
    k : float
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    alpha : float
        The penalty. It must be above 0, or no optimum can be certified.
    name : str, optional
        The title in a race's table and plot. The default describes the problem.

    Attributes
    ----------
    X, y, loss, rho, k, alpha, name
        As above. X is a float64 array or CSR matrix.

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
        k: float = 2.0,
        alpha: float = 1e-3,
        name: str | None = None,
    ) -> None:
        losses = loss_names("binary") + loss_names("regression")
        if loss not in losses:
            raise ValueError(f"loss must be one of {', '.join(losses)}, not {loss!r}")
        if finite_number("alpha", alpha) <= 0:
            raise ValueError(f"alpha must be above 0 for the optimum to be certified, not {alpha}")
        self.X, labels = check_X_y(X, y, accept_sparse="csr", dtype=np.float64, order="C")
        if sparse.issparse(self.X):  # scikit-learn's SGD needs the narrow indices that this picks
            self.X = sparse.csr_matrix((self.X.data, self.X.indices, self.X.indptr), self.X.shape)
        self.loss, self.k, self.alpha = loss, checked_k(k), float(alpha)
        self.y = finite_vector("y", labels) if self.is_regression else _signs(labels)
        self.rho = finite_number("rho", Size(rho, radius).ball_rho(self.y.size))
        ball = f"rho {self.rho:.3g}" if radius is None else f"radius {radius:g}"
        self.name = name or f"{loss}, {ball}, k = {self.k:g}, n = {self.y.size:,}"

    def __repr__(self) -> str:
        return f"<Problem: {self.name}>"

    @property
    def is_regression(self) -> bool:
        """Whether y holds real targets, not classes."""
        return self.loss in loss_names("regression")

    @cached_property
    def optimum(self) -> float:
        """A proved lower bound on the objective, within 1e-7 of it (relative) and usually 1e-10."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = self.estimator(tol=ASKED_GAP).fit(self.X, self.y)
        if not model.gap_ < LARGEST_GAP * model.objective_:
            raise ValueError(
                f"the optimum of {self.name!r} cannot be certified: the objective is "
                f"{model.objective_:.3g}, with a gap of {model.gap_:.3g}. Scale X or raise alpha."
            )
        return float(model.objective_ - model.gap_)

    def estimator(self, **options: Any) -> RobustClassifier | RobustRegressor:
        """An unfitted estimator for this problem, with further options such as `solver`."""
        kind = RobustRegressor if self.is_regression else RobustClassifier
        options = {"rho": self.rho, "k": self.k, "alpha": self.alpha, **options}
        return kind(self.loss, fit_intercept=False, **options)

    def losses(self, coef: ArrayLike, rows: Any = None) -> tuple[Vector, Vector]:
        """The loss of each of `rows` (an index array; all by default), and its slope in the score.

        The gradient of a row's loss is its slope times that row of X.
        """
        X, y = (self.X, self.y) if rows is None else (self.X[rows], self.y[rows])
        loss = loss_named(self.loss)(y)
        residuals = (X @ np.asarray(coef, dtype=float) - loss.target)[None]
        return loss.values(residuals), loss.slopes(residuals)[0]

    def value_and_gradient(self, coef: ArrayLike) -> tuple[float, Vector]:
        """The objective and a subgradient, as `scipy.optimize.minimize(jac=True)` takes them."""
        coef = np.asarray(coef, dtype=float)
        losses, slopes = self.losses(coef)
        if not np.isfinite(losses).all():
            return np.inf, np.full(coef.size, np.nan)
        weights = fast.worst_case(losses, rho=self.rho, k=self.k)
        value = weights @ losses + self.alpha / 2 * coef @ coef
        return float(value), self.X.T @ (weights * slopes) + self.alpha * coef

    def objective(self, coef: ArrayLike) -> float:
        """The exact objective at these d coefficients. It is infinite if a loss overflows."""
        return self.value_and_gradient(coef)[0]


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
    >>> standard_problems()["diabetes"].X.shape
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
