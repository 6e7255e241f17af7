"""Fits with shares, groups and a far-reaching ball, beside CVXPY and beside each other."""

import multiprocessing
from contextlib import suppress

import cvxpy as cp
import numpy as np
import pytest

from fdro import RobustClassifier, RobustRegressor, robust_risk

ALPHA = 1e-3
PATIENCE = 40  # CVXPY is stopped after this many times the certified fit's time
SETTINGS = {"alpha": ALPHA, "fit_intercept": False}

# Loss, size, whether rows are grouped, and the optimum for a9a by an independent program.
FITS = {
    "logistic, four groups, radius 0.1": ("log_loss", {"radius": 0.1}, True, 0.4112689955),
    "logistic, worst of four groups": ("log_loss", {"radius": np.inf}, True, 0.43460838),
    "logistic, share 0.5": ("log_loss", {"share": 0.5}, False, 0.61226797),
    "hinge, share 0.5": ("hinge", {"share": 0.5}, False, 0.70842089),
}


def four_groups(data):
    """In Adult, sex by label."""
    return (2 * data.X[:, [71]].toarray().ravel() + (data.y > 0)).astype(int)


def by_cvxpy(data, loss, groups, radius=None, share=None):
    """One solve of the smallest form, asked for no more accuracy than the certified fit.

    Returns the optimum, or None if it fails.
    """
    coef, level = cp.Variable(data.X.shape[1]), cp.Variable()
    margins = cp.multiply(data.y, data.X @ coef)
    losses = cp.logistic(-margins) if loss == "log_loss" else cp.pos(1 - margins)
    if share is not None:
        risk = level + cp.mean(cp.pos(losses - level)) / share
    else:
        sizes = np.bincount(groups)
        means = ((np.arange(4)[:, None] == groups) / sizes[:, None]) @ losses
        risk = cp.max(means)
        if radius < np.inf:
            excess = cp.multiply(np.sqrt(sizes / groups.size), cp.pos(means - level))
            risk = level + np.sqrt(1 + 2 * radius) * cp.norm(excess)
    problem = cp.Problem(cp.Minimize(risk + ALPHA / 2 * cp.sum_squares(coef)))
    with suppress(cp.SolverError):
        problem.solve(cp.CLARABEL, tol_gap_rel=1e-6, tol_feas=1e-6)
    return problem.value if problem.status == cp.OPTIMAL else None


def within(seconds, function):
    """Its result, or None if it takes longer. Clarabel's own limit does not cover its set-up."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=lambda: writer.send(function()))
    child.start()
    try:
        return reader.recv() if reader.poll(seconds) else None
    finally:
        child.kill()
        child.join()
        assert child.exitcode <= 0  # it raised nothing


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate", "ignore:.*use of fork")
@pytest.mark.parametrize("name", FITS)
def test_a_fit_beside_cvxpy(name, adult, time_ratio, figure):
    loss, size, grouped, optimum = FITS[name]
    groups, answers = four_groups(adult) if grouped else None, []
    model = RobustClassifier(loss, **size, **SETTINGS).fit(adult.X, adult.y, None, groups)
    seconds = PATIENCE * model.solve_time_
    ratio = time_ratio(
        lambda: model.fit(adult.X, adult.y, None, groups),
        lambda: answers.append(within(seconds, lambda: by_cvxpy(adult, loss, groups, **size))),
        rounds=1,
        warm_up=False,
    )
    verdict = "CVXPY had not finished, so the ratio is larger"
    if answers[0] is not None:
        assert model.objective_ == pytest.approx(answers[0], abs=1e-4)
        verdict = f"{abs(model.objective_ - answers[0]):.0e} from CVXPY"
    if adult.name == "Adult":  # the optima are known to 1e-7 or better
        assert -1e-7 <= model.objective_ - optimum <= model.gap_ + 1e-7
    figure(
        f"CVXPY / certified fit: {name}, {adult.name}",
        1 / ratio,
        at_least=20,
        accuracy=f"gap {model.gap_:.0e}; {verdict}",
    )


@pytest.mark.filterwarnings("ignore:the best model is constant")
@pytest.mark.parametrize("radius", [0.1, np.inf])
def test_many_groups_beside_four(radius, adult, time_ratio, figure):
    few, many = four_groups(adult), np.random.default_rng(0).permutation(adult.y.size) % 10_000
    small, large = (RobustClassifier(radius=radius, **SETTINGS) for _ in range(2))
    ratio = time_ratio(
        lambda: large.fit(adult.X, adult.y, None, many),
        lambda: small.fit(adult.X, adult.y, None, few),
        rounds=3,
    )
    figure(
        f"A logistic fit with 10,000 groups / with four, radius {radius:g}, {adult.name}",
        ratio,
        at_most=3,
        accuracy=f"gaps {large.gap_:.0e} and {small.gap_:.0e}",
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_the_risk_of_a_share_is_linear_in_n(weighted, time_ratio, figure):
    rng = np.random.default_rng(0)
    losses = rng.lognormal(size=(10, 400_000))
    counts = rng.integers(1, 5, losses.shape).astype(float)

    def risk(part):
        weights = counts[part].ravel() if weighted else None
        return robust_risk(losses[part].ravel(), share=0.1, sample_weight=weights)

    ratio = time_ratio(lambda: risk(...), lambda: [risk(row) for row in range(10)], rounds=2)
    label = ", with sample weights" if weighted else ""
    figure(f"`robust_risk(share=0.1)` a row, n = 4e6 / n = 4e5{label}", ratio, at_most=2)


@pytest.mark.parametrize("k", [0, -1, 3])
def test_other_divergences_beside_chi_square(k, time_ratio, figure):
    """Heavy tails put large weights on a few rows, where f_k is nearly flat for k <= 0."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200_000, 10))
    y = X @ rng.normal(size=10) + rng.standard_t(3, 200_000)
    other, usual = RobustRegressor(k=k, radius=0.1), RobustRegressor(radius=0.1)
    ratio = time_ratio(lambda: other.fit(X, y), lambda: usual.fit(X, y), rounds=2)
    figure(
        f"A fit at k = {k} / at k = 2, radius 0.1, 200,000 x 10, t(3) noise",
        ratio,
        at_most={0: 10, -1: 12}.get(k),
        accuracy=f"relative gap {other.gap_ / other.objective_:.0e}",
    )
