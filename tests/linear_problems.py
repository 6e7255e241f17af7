"""Small linear fits for the tests of every solver."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fdro._linear.design import Design
from fdro._linear.losses import loss_named
from fdro._linear.problem import LinearProblem
from fdro._weights.rows import checked_rows
from fdro._weights.size import Size

BINARY = ("log_loss", "hinge")
REGRESSION = ("squared_error", "absolute_error")
LOSSES = (*BINARY, *REGRESSION, "multinomial")
OTHER_SIZES = (
    *({"share": 0.5}, {"share": 0.13}, {"rho": np.inf}),
    *({"temperature": 1.0}, {"temperature": 0.05}),
)


def sample(loss, *, rows=24, features=2, noise=0.7, seed=0):
    """Standard normal features, and targets that depend on them. Every class is present."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, features))
    signal = X @ rng.choice([-1.0, 1.0], features) + noise * rng.normal(size=rows)
    if loss in REGRESSION:
        return X, signal + 1
    if loss in BINARY:
        return X, np.where(signal > np.quantile(signal, 0.6), 1.0, -1.0)
    return X, np.digitize(signal, np.quantile(signal, [0.3, 0.7]))


def problem_of(
    X, y, loss, k=2.0, rho=None, alpha=0.05, max_norm=None, fit_intercept=True,
    sample_weight=None, *, share=None, sample_group=None, temperature=None,
):  # fmt: skip
    """The problem with these settings, named as in `reference.fit_linear`."""
    kind = loss_named(loss)
    rows = checked_rows(len(y), sample_weight, sample_group)
    rho, radius = (None, rho) if rho == np.inf else (rho, None)
    return LinearProblem(
        Design(X, bool(fit_intercept)),
        kind(y, int(y.max()) + 1) if kind.task == "multiclass" else kind(y),
        rows.weight_set(Size(rho, radius, share, k, temperature)),
        alpha,
        max_norm,
    )


def settings_of(problem):
    """The arguments of `problem_of` that give this problem."""
    design, loss = problem.design, problem.loss
    data = {"X": design.X, "y": loss.y, "loss": loss.name, "fit_intercept": design.fit_intercept}
    penalty = {"alpha": problem.alpha, "max_norm": problem.max_norm}
    return data | penalty | problem.weight_set.definition()


def changed(problem, **changes):
    return problem_of(**settings_of(problem) | changes)


def small_problem(loss, *, k=2.0, rho=1.0, alpha=0.05, **settings):
    return problem_of(*sample(loss), loss, k, rho, alpha, **settings)


def plain_logistic(n_alpha, **settings):
    """scikit-learn's model with this ridge. From its version 1.10, alpha stands in for 1 / C."""
    has_alpha = "alpha" in LogisticRegression().get_params()
    return LogisticRegression(**{"alpha": n_alpha} if has_alpha else {"C": 1 / n_alpha}, **settings)


@st.composite
def problems(draw, loss, ks, *, unscaled=False, other_sets=False):
    """Dense or sparse, with or without an intercept, a max_norm and sample weights.

    The set of weights is a ball or, with `other_sets`, has groups or another kind of size.
    """
    seed = draw(st.integers(0, 2**16))
    rng = np.random.default_rng(seed)
    rows, features = draw(st.sampled_from([(8, 1), (8, 10), (20, 3), (40, 2)]))
    X, y = sample(loss, rows=rows, features=features, seed=seed)
    if draw(st.booleans()):
        X = np.round(X)  # ties, zeros and repeated rows
    if unscaled:
        X = X * 10 ** rng.uniform(-2, 4, features) + draw(st.sampled_from([0, 100]))
        y = y * 10 ** rng.uniform(-3, 3) if loss in REGRESSION else y
    counts = rng.integers(1, 5, rows)
    alpha, max_norm = draw(st.sampled_from([(1e-1, None), (1e-3, None), (1e-2, 0.5), (0.0, 2.0)]))
    size = {"rho": draw(st.sampled_from([1.92, 0.0, 0.05 * rows, 0.5 * rows]))}
    if other_sets:
        other = draw(st.sampled_from(OTHER_SIZES))
        groups = {"sample_group": rng.integers(draw(st.sampled_from([3, rows])), size=rows)}
        size = draw(st.sampled_from([other | groups, size | groups, other]))
    return problem_of(
        sparse.csr_array(X) if draw(st.booleans()) else X,
        y,
        loss,
        k=draw(st.sampled_from(ks)),
        alpha=alpha,
        max_norm=max_norm,
        fit_intercept=draw(st.booleans()),
        sample_weight=counts / counts.mean() if draw(st.booleans()) else None,
        **size,
    )
