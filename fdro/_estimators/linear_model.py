"""What the classifier and the regressor share: their settings, and the fit."""

from collections.abc import Callable
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from fast.internal import Vector
from fdro._core.arrays import Matrix, is_dask
from fdro._estimators.fitting import check_settings, chosen_solver, timed, warn_about
from fdro._linear.conditioning import solve_conditioned
from fdro._linear.design import Design
from fdro._linear.losses import Loss, Task
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._weights.rows import Rows, checked_rows
from fdro._weights.size import Size

SHARED_DOC = """
    k : float from -10 to 10, default 2
        The divergence: 2 is chi-square, 1 Kullback-Leibler and 0 empirical likelihood.
    rho, radius : float, optional
        The size of the ball, with radius = rho / n. `radius=inf` gives the worst row's loss or,
        with `sample_group`, the worst group's mean loss. Give at most one of rho, radius, share
        and temperature. The default is rho = 1.9207, which adds about two standard errors to the
        mean loss; with `sample_group` it is the worst group.
    share : float in (0, 1], optional
        Minimise the mean loss of the worst share of the sample (CVaR) instead.
    temperature : float above 0, optional
        Charge the worst case temperature x divergence / n instead of limiting its divergence. At
        k = 1 this is the tilted or entropic risk. It has the units of the loss.
    alpha : float, default 1e-4
        The objective is the robust risk + (alpha / 2) |coef|^2.
    max_norm : float, optional
        A limit on |coef|.
    fit_intercept : bool, default True
        The intercept is neither penalised nor limited.
    solver : {"auto", "bandit", "reference"}, default "auto"
        An augmented Lagrangian method that stops at a proved gap, a tuned variant of the paper's
        Algorithm 1, or CVXPY (for up to 100,000 rows). On Dask's workers "auto" is a second
        solver: a Newton method with the same gap, whose every step is a pass over the rows.
    tol : float, default 1e-6
        "auto" stops once gap_ is at most tol x objective_, plus the objective's rounding error,
        and warns if it cannot.
    max_iter : int or float, optional
        Newton steps for "auto" (1,000 by default, or 200 on Dask's workers), or epochs for
        "bandit", which may be a fraction.
        By default "bandit" takes 100 epochs or 250,000 steps, and on small data starts again with
        up to 64 times as many while its gap is above 1e-3 of the objective.
    random_state : int or RandomState, optional
        Seeds "bandit". The other solvers draw nothing.

    Attributes
    ----------
    coef_, intercept_
        The model, shaped as in scikit-learn's linear models.
    weights_ : ndarray of shape (n_samples,)
        The worst case at this model: each row's share of the mass. It is a lazy Dask array if the
        rows stayed on Dask's workers, and a pickle or a copy of the model then leaves it out.
    objective_ : float
        The objective at this model, on the training rows. It is not a bound on the loss on other
        rows: for that, take a `confidence_interval` of held-out losses.
    gap_ : float
        A proved bound on objective_ minus the optimum. Infinite if alpha = 0 without max_norm.
    rho_ : float or None
        The rho that was used, which is the radius times the sum of the sample weights. It is None
        with `share` or `temperature`.
    n_iter_ : int or float
        The solver's steps or epochs.
    solve_time_ : float
        The seconds that the solver took, without compiling. On Dask's workers it is the whole fit,
        with reading the data and any compiling.
    """


class Posed(NamedTuple):
    """A fit's problem, the rows that are in it, and the attributes that describe its targets."""

    problem: LinearProblem
    rows: Rows
    targets: dict[str, Any]


# A dataclass writes the signature that scikit-learn reads, here and in each subclass.
@dataclass(eq=False, repr=False)
class RobustLinearModel(BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    # With metadata routing, groups that are passed are meant for this estimator.
    __metadata_request__fit = {"sample_group": True}  # noqa: RUF012

    loss: str
    _: KW_ONLY
    k: float = 2.0
    rho: float | None = None
    radius: float | None = None
    share: float | None = None
    temperature: float | None = None
    alpha: float = 1e-4
    max_norm: float | None = None
    fit_intercept: bool = True
    solver: str = "auto"
    tol: float = 1e-6
    max_iter: float | None = None
    random_state: Any = None

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sample_group: Any = None,
    ) -> Self:
        """Fit the model. A fit that fails leaves the last one whole.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows of a Dask array or DataFrame stay on the workers.
        y : array-like of shape (n_samples,)
            The labels or targets.
        sample_weight : array-like of shape (n_samples,) or float, optional
            Counts: 2 is a repeated row, and 0 an absent one. If they average below 1 and no size
            is given, n is the number of rows present.
        sample_group : sequence of n_samples hashable labels, optional
            The worst case then reweights whole groups only. `predict` does not need them.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight, sample_group)

    def _fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sample_group: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        check_settings(self)
        if is_dask(X):
            from fdro._estimators.on_dask import fit_dask

            _refuse_times(X)
            fit_dask(self, X, y, sample_weight, sample_group, progress)
            return self
        with np.errstate(under="ignore"):
            problem, rows, fitted = self._problem(X, y, sample_weight, sample_group)
            solver = chosen_solver(self, progress)
            solution, seconds = timed(lambda: solve_conditioned(problem, solver))
            rho, weights = problem.weight_set.definition().get("rho"), rows.expand(solution.weights)
            self._store(X, solution, **fitted, weights_=weights, rho_=rho, solve_time_=seconds)
            warn_about(self, problem, solution)
        return self

    def _store(self, X: Any, solution: Solution, **attributes: Any) -> None:
        """The only place where a fit changes the estimator."""
        validate_data(self, X, skip_check_array=True)
        self._store_model(solution.coef, solution.intercept)
        self.objective_, self.gap_, self.n_iter_ = solution.objective, solution.gap, solution.n_iter
        for name, value in attributes.items():
            setattr(self, name, value)

    def _problem(self, X: Any, y: Any, sample_weight: ArrayLike | None, sample_group: Any) -> Posed:
        if np.ma.is_masked(X) or np.ma.is_masked(y):  # scikit-learn would use the hidden values
            raise ValueError("X or y has masked entries: fill them in, or leave out their rows")
        _refuse_times(X)
        # On a copy, because it also stores the number and the names of the features.
        X, y = validate_data(copy(self), X, y, accept_sparse="csr", dtype=np.float64, order="C")
        if sparse.issparse(X) and not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        rows = checked_rows(y.size, sample_weight, sample_group)
        y = rows.select(y)
        fitted = self._describe_targets(y)
        problem = LinearProblem(
            Design(rows.select(X), bool(self.fit_intercept)),
            self._loss_for(y, **fitted),
            rows.weight_set(Size.of(self)),
            alpha=float(self.alpha),
            max_norm=None if self.max_norm is None else float(self.max_norm),
        )
        return Posed(problem, rows, fitted)

    def _row_losses(self, X: Any, y: ArrayLike) -> Vector:
        """The fitted model's loss on each of these rows."""
        scores = np.atleast_2d(self._scores(X).T)
        loss = self._loss_for(column_or_1d(y), getattr(self, "classes_", None))
        with np.errstate(under="ignore"):
            return loss.values(scores - loss.target)

    def _describe_targets(self, y: NDArray[Any]) -> dict[str, Any]:
        """The fitted attributes that y decides."""
        return {}

    def _loss_for(self, y: NDArray[Any], classes_: Any = None) -> Loss:
        """The loss on these targets."""
        raise NotImplementedError

    def _store_model(self, coef: Matrix, intercept: Vector) -> None:
        self.coef_: Matrix = coef
        self.intercept_: Vector | float = intercept

    def _scores(self, X: Any) -> Matrix:
        check_is_fitted(self)
        _refuse_times(X)
        if is_dask(X):
            from fdro._estimators.on_dask import scores_by_block

            return scores_by_block(self, X)
        X = validate_data(self, X, accept_sparse=("csr", "csc"), reset=False)
        with np.errstate(under="ignore"):
            return np.asarray(X @ self.coef_.T + self.intercept_)

    def _score_by(self, metric: Callable[..., Any], X: Any, y: Any, sample_weight: Any) -> float:
        if is_dask(X):
            from fdro._estimators.on_dask import predictions_with

            predictions, y, sample_weight = predictions_with(self, X, y, sample_weight)
        else:
            predictions = self.predict(X)
        return float(metric(y, predictions, sample_weight=sample_weight))

    def __getstate__(self) -> dict[str, Any]:
        """Lazy weights are left out, as their graph may hold the whole training table."""
        return {name: each for name, each in super().__getstate__().items() if not is_dask(each)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _refuse_times(X: Any) -> None:
    """scikit-learn would count them in whatever unit they happen to be stored in."""
    dtypes = X.dtypes if hasattr(X, "iloc") and X.ndim == 2 else {"X": getattr(X, "dtype", None)}
    for name, dtype in dtypes.items():
        if getattr(dtype, "kind", None) in ("M", "m"):
            raise ValueError(
                f"{name!r} holds dates or durations ({dtype}): convert them to numbers in a unit "
                "of your choice, such as days since a fixed date"
            )
