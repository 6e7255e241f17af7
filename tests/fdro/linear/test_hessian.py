"""The smoothed objective's derivatives, held against differences."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fdro._linear import design as design_module
from fdro._linear.design import Design
from fdro._linear.losses import loss_of
from fdro._linear.solvers.newton import hessian as hessian_module
from fdro._linear.solvers.newton.hessian import Hessian
from fdro._linear.solvers.newton.smoothing import Smoothing
from tests.linear_problems import LOSSES, small_problem

both_forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
with_and_without_intercept = pytest.mark.parametrize("fit_intercept", [True, False])


class Smoothed:
    def __init__(self, problem, euclidean=False):
        self.loss, self.design = loss_of(problem), Design(problem.X, problem.fit_intercept)
        shape = (self.loss.outputs, self.design.width)
        self.model, self.change = 0.5 * np.random.default_rng(2).normal(size=(2, *shape))
        slopes = np.zeros((self.loss.outputs, 24))
        self.smoothing = Smoothing(problem, self.loss, problem.uniform, slopes, 1.5, 0.8, euclidean)
        self.point = self.at(self.model)
        sensitivity = self.smoothing.sensitivity(self.point)
        self.hessian = Hessian(self.design, self.point, sensitivity, np.full(shape[1], 0.01))

    def at(self, model):
        return self.smoothing.at(model, self.design.scores(model) - self.loss.target)

    def gradient(self, model):
        point = self.at(model)
        return self.design.pull_back(point.weights * point.rows.slopes)

    def check(self):
        above, below = (self.gradient(self.model + t * self.change) for t in (1e-5, -1e-5))
        expected = (above - below) / 2e-5 + 0.01 * self.change
        assert_allclose(self.hessian.times(self.change, 0.0), expected, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_hessian_of_each_loss(loss):
    Smoothed(small_problem(loss, rho=0.1)).check()


@pytest.mark.parametrize(("rho", "binds"), [(0.0, True), (0.5, True), (1e6, False)])
@pytest.mark.parametrize("k", [-1.0, 0.0, 1.0, 2.0, 3.0])
def test_the_hessian_for_each_divergence(k, rho, binds):
    smoothed = Smoothed(
        small_problem("squared_error", k=k, rho=rho, sample_weight=np.linspace(0.5, 1.5, 24))
    )
    assert (smoothed.point.lam > 0) == binds
    smoothed.check()


@pytest.mark.parametrize(
    ("k", "rho"), [(-3.0, 2.0), (0.0, 2.0), (0.0, 1e6), (5.0, 2.0), (5.0, 1e9)]
)
def test_the_hessian_with_the_euclidean_distance(k, rho):
    Smoothed(small_problem("squared_error", k=k, rho=rho), euclidean=True).check()


@pytest.mark.parametrize(
    ("k", "extreme", "lam", "expected"),
    [
        (0, 11, 0, True),
        (0, 9, 0, False),
        (0, 11, 1, False),
        (4, 0.09, 0, True),
        (4, 0.11, 0, False),
        (0.5, 23, 0, False),
    ],
)
def test_when_the_mirror_map_is_too_flat(k, extreme, lam, expected):
    smoothed = Smoothed(small_problem("log_loss", k=k))
    point = smoothed.point._replace(weights=np.array([extreme, 0] + [1] * 22) / 24, lam=lam)
    assert smoothed.smoothing.too_flat(point) == expected
    assert not replace(smoothed.smoothing, euclidean=True).too_flat(point)


@both_forms
@with_and_without_intercept
@pytest.mark.parametrize("largest", [0, 1024], ids=["conjugate gradients", "Cholesky"])
@pytest.mark.parametrize("loss", ["hinge", "multinomial"])
def test_the_solvers_invert_the_hessian(loss, largest, fit_intercept, form, monkeypatch):
    monkeypatch.setattr(hessian_module, "LARGEST_FACTORISED", largest)
    monkeypatch.setattr(hessian_module, "CG_TOLERANCE", 0.5 if largest else 1e-12)
    problem = small_problem(loss, rho=0.1, fit_intercept=fit_intercept)
    smoothed = Smoothed(replace(problem, X=form(np.maximum(problem.X, 0))))
    right = smoothed.hessian.times(smoothed.change, 0.3)
    assert_allclose(smoothed.hessian.solver(0.3)(right), smoothed.change, atol=1e-9)


@both_forms
@with_and_without_intercept
def test_one_preconditioned_iteration_solves_one_feature(fit_intercept, form, monkeypatch):
    monkeypatch.setattr(hessian_module, "LARGEST_FACTORISED", 0)
    monkeypatch.setattr(hessian_module, "CG_ITERATIONS", 1)
    problem = small_problem("log_loss", rho=0.0, fit_intercept=fit_intercept)
    X = 3 + problem.X[:, :1] if fit_intercept else np.eye(24)[:, :2] * [1, 5]
    smoothed = Smoothed(replace(problem, X=form(X)))
    right = smoothed.hessian.times(smoothed.change, 0.3)
    assert_allclose(smoothed.hessian.solver(0.3)(right), smoothed.change, atol=1e-12)


@both_forms
@with_and_without_intercept
def test_products_with_the_design(fit_intercept, form, monkeypatch):
    monkeypatch.setattr(design_module, "BLOCK_ENTRIES", 1)
    rng = np.random.default_rng(0)
    X, weights = np.round(rng.normal(size=(1500, 3))), np.round(rng.normal(size=1500) + 1, 1)
    full = np.column_stack([X, np.ones(1500)]) if fit_intercept else X
    design, model = Design(form(X), fit_intercept), rng.normal(size=(2, full.shape[1]))
    assert_allclose(design.scores(model), model @ full.T, atol=1e-14)
    assert_allclose(design.pull_back(weights[None]), weights[None] @ full)
    assert_allclose(design.pull_back_squares(weights[None]), weights[None] @ full**2)
    assert_allclose(design.gram(weights), full.T * weights @ full)


@pytest.mark.parametrize(("largest", "formed"), [(5, False), (6, True)])
def test_no_matrix_is_formed_for_too_many_unknowns(largest, formed, monkeypatch):
    monkeypatch.setattr(hessian_module, "LARGEST_FACTORISED", largest)
    hessian = Smoothed(small_problem("multinomial", fit_intercept=False)).hessian  # 3 by 2
    hessian.solver(0.3)
    assert ("_matrix" in vars(hessian)) == formed


def test_empty_last_columns_keep_their_place():
    design = Design(sparse.csr_array([[2.0, 0, 0]]), False)
    assert design.pull_back_squares(np.ones((1, 1))).tolist() == [[4, 0, 0]]
