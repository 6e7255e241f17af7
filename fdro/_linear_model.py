"""What the classifier and the regressor share: their settings, and the fit."""

from copy import copy
from dataclasses import KW_ONLY, dataclass
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from fast.internal import Vector, checked_counts, checked_k
from fdro._fitting import check_settings, chosen_solver, warn_about
from fdro._linear.conditioning import solve_conditioned
from fdro._linear.problem import Matrix, Problem, Progress
from fdro._radius import resolve_rho

SHARED_DOC = """
    k : float from -10 to 10, default 2
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    rho, radius : float, optional
        The size of the ball, with radius = rho / n. Give at most one. The default, rho = 1.9207,
        makes the robust risk the upper end of a 95% confidence interval for the true risk.
    alpha : float, default 1e-4
        The objective is the robust risk + (alpha / 2) |coef|^2.
    max_norm : float, optional
        A limit on |coef|.
    fit_intercept : bool, default True
        The intercept is neither penalised nor limited.
    solver : {"auto", "bandit", "reference"}, default "auto"
        Newton's method to a proved gap, the paper's Algorithm 1, or CVXPY.
    tol : float, default 1e-6
        "auto" stops once gap_ <= tol max(objective_, 1e-3 x the best constant's mean loss), and
        warns if it cannot.
    max_iter : int, optional
        Newton steps for "auto" (1,000 by default), or epochs for "bandit" (100).
    random_state : int or RandomState, optional
        Seeds "bandit". The other solvers draw nothing.

    Attributes
    ----------
    coef_, intercept_
        The model, shaped as in scikit-learn's linear models.
    weights_ : ndarray of shape (n_samples,)
        The worst case at this model: each row's share of the mass.
    objective_ : float
        The objective at this model.
    gap_ : float
        A proved bound on objective_ minus the optimum. Infinite if alpha = 0 without max_norm.
    n_iter_ : int
        The solver's steps or epochs.
    solve_time_ : float
        The seconds that the solver took.
    """


# A dataclass writes the signature that scikit-learn reads, here and in each subclass.
@dataclass(eq=False, repr=False)
class RobustLinearModel(BaseEstimator):  # type: ignore[misc]
    _losses: ClassVar[tuple[str, ...]]

    loss: str
    _: KW_ONLY
    k: float = 2.0
    rho: float | None = None
    radius: float | None = None
    alpha: float = 1e-4
    max_norm: float | None = None
    fit_intercept: bool = True
    solver: str = "auto"
    tol: float = 1e-6
    max_iter: int | None = None
    random_state: Any = None

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to dense or sparse X. Sample weights are counts: 2 is a repeated row, 0 no row."""
        return self._fit(X, y, sample_weight)

    def _fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        check_settings(self, self._losses)
        problem, present, fitted = self._problem(X, y, sample_weight)
        solver = chosen_solver(self, problem, progress)
        start = perf_counter()
        solution = solve_conditioned(problem, solver)
        seconds = perf_counter() - start

        # Nothing is stored before this point, so a fit that fails leaves the last one whole.
        validate_data(self, X, skip_check_array=True)
        for name, value in fitted.items():
            setattr(self, name, value)
        self._store_model(solution.coef, solution.intercept)
        self.weights_ = np.zeros(present.size)
        self.weights_[present] = solution.weights
        self.objective_, self.gap_ = solution.objective, solution.gap
        self.n_iter_, self.solve_time_ = solution.n_iter, seconds
        warn_about(self, problem, solution, stacklevel=3)
        return self

    def _problem(
        self, X: Any, y: Any, sample_weight: ArrayLike | None
    ) -> tuple[Problem, NDArray[np.bool_], dict[str, Any]]:
        """The problem, the rows that are in it, and the attributes that describe the targets."""
        if np.ma.is_masked(X) or np.ma.is_masked(y):  # scikit-learn would use the hidden values
            raise ValueError("X or y has masked entries: fill them in, or leave out their rows")
        # On a copy, because it also stores the number and the names of the features.
        X, y = validate_data(copy(self), X, y, accept_sparse="csr", dtype=np.float64, order="C")
        if sparse.issparse(X) and not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        counts = None if sample_weight is None else checked_counts(sample_weight, y.size)
        rho = resolve_rho(self.rho, self.radius, y.size, counts, stacklevel=4)
        present = np.ones(y.size, dtype=bool) if counts is None else counts > 0
        if counts is not None and not present.all():
            X, y, counts = X[present], y[present], counts[present]
        targets, loss, fitted = self._encode(y)
        problem = Problem(
            X,
            targets,
            loss,
            k=checked_k(self.k),
            rho=rho,
            alpha=float(self.alpha),
            max_norm=None if self.max_norm is None else float(self.max_norm),
            fit_intercept=bool(self.fit_intercept),
            sample_weight=counts,
        )
        return problem, present, fitted

    def _encode(self, y: NDArray[Any]) -> tuple[NDArray[Any], str, dict[str, Any]]:
        """The targets and the loss as the solvers know them, and attributes to store."""
        raise NotImplementedError

    def _store_model(self, coef: Matrix, intercept: Vector) -> None:
        self.coef_: Matrix = coef
        self.intercept_: Vector | float = intercept

    def _scores(self, X: Any) -> Matrix:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse=("csr", "csc"), reset=False)
        return np.asarray(X @ self.coef_.T + self.intercept_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
