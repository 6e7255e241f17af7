"""The smoothed objective's Hessian, held against differences of its gradient."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fdro._linear.solvers.newton.hessian import Hessian
from fdro._linear.solvers.newton.smoothing import Smoothing
from fdro._linear.solvers.newton.systems import LinearSystems
from fdro._weights import DivergenceBall, Penalised
from tests.linear_problems import LOSSES, changed, small_problem

COUNTS, GROUPS = np.linspace(1, 3, 24), np.arange(24) % 7


def check_the_hessian(problem, weight_set=None):
    """Its product is the gradient's derivative, and its solver undoes the product."""
    design, loss, weight_set = problem.design, problem.loss, weight_set or problem.weight_set
    model, change = 0.5 * np.random.default_rng(2).normal(size=(2, loss.outputs, design.width))
    slopes = np.zeros((loss.outputs, 24))
    smoothing = Smoothing(loss, weight_set, weight_set.uniform, slopes, mu=1.5, nu=0.8)

    def at(model):
        return smoothing.at(model, design.scores(model) - loss.target)

    def gradient(model):
        return design.column_sums(at(model).weights * at(model).rows.slopes)

    hessian = Hessian(design, at(model), smoothing.jacobian(at(model)), np.full(design.width, 0.01))
    above, below = (gradient(model + t * change) for t in (1e-5, -1e-5))
    expected = (above - below) / 2e-5 + 0.01 * change
    assert_allclose(hessian.times(change, hessian.damping), expected, rtol=1e-5, atol=1e-7)
    product = hessian.times(change, hessian.added_diagonal(0.3))
    assert_allclose(LinearSystems(problem).solver(hessian, 0.3)(product), change, atol=1e-9)
    return at(model).proximal


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("loss", LOSSES)
def test_each_loss(loss, groups, form):
    problem = small_problem(loss, rho=0.1, sample_group=groups)
    check_the_hessian(changed(problem, X=form(np.maximum(problem.design.X, 0))))


@pytest.mark.parametrize(("rho", "binds"), [(0.0, True), (0.5, True), (1e6, False)])
@pytest.mark.parametrize("k", [-1.0, 0.0, 1.0, 2.0, 3.0])
def test_each_divergence(k, rho, binds):
    step = check_the_hessian(small_problem("squared_error", k=k, rho=rho, sample_weight=COUNTS))
    assert (step.multiplier > 0) == binds


@pytest.mark.parametrize(("k", "rho"), [(-3, 2), (-0.5, 2), (0, 2), (0, 1e6), (5, 2), (5, 1e9)])
def test_the_euclidean_distance(k, rho):
    ball = DivergenceBall(24, None, rho=float(rho), k=float(k))
    ball.euclidean = True
    check_the_hessian(small_problem("squared_error"), ball)


@pytest.mark.parametrize(("k", "euclidean"), [(-1, True), (0, False), (1, False), (3, True)])
def test_a_temperature(k, euclidean):
    weight_set = Penalised(24, COUNTS, temperature=0.3, k=float(k))
    weight_set.euclidean = euclidean
    check_the_hessian(small_problem("squared_error"), weight_set)


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize("size", [{"rho": None, "share": 0.4}, {"rho": np.inf}], ids=str)
def test_shares_and_the_whole_simplex(size, groups):
    problem = small_problem("squared_error", sample_weight=COUNTS, sample_group=groups, **size)
    assert 1 < np.count_nonzero(check_the_hessian(problem).weights) < 24
