"""The work that Newton's linear systems take, in Hessian products and factorisations."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy import sparse

from fdro import RobustClassifier, RobustRegressor
from fdro._linear.solvers.newton import systems
from fdro._linear.solvers.newton.hessian import Hessian


def work_of(model, X, y):
    """The products and the whole factorisations of a certified fit."""
    with (
        patch.object(Hessian, "times", autospec=True, side_effect=Hessian.times) as products,
        patch.object(systems, "cholesky_solver", side_effect=systems.cholesky_solver) as factors,
    ):
        model.fit(X, y)
    assert model.gap_ <= 1e-6 * model.objective_
    return products.call_count, factors.call_count


def test_many_classes_are_not_factorised_though_the_unknowns_are_few():
    rng = np.random.default_rng(0)
    y = np.arange(500) % 50
    X = rng.normal(size=(50, 2))[y] + rng.normal(size=(500, 2))
    products, factorisations = work_of(RobustClassifier(), X, y)
    assert factorisations == 0
    assert products < 50


def test_correlated_features_of_any_scale_take_few_products_with_several_classes():
    rng = np.random.default_rng(0)
    y = np.arange(800) % 10
    X = (rng.normal(size=(10, 20))[y] + 3 * rng.normal(size=(800, 20))) @ rng.normal(size=(20, 20))
    products, factorisations = work_of(RobustClassifier(), X * np.logspace(-2, 3, 20), y)
    assert factorisations <= 1
    assert products < 120


@pytest.mark.heavy
@pytest.mark.parametrize("skew", [0, 1], ids=["even", "Zipf"])
def test_wide_sparse_data_take_few_products_however_the_columns_are_used(skew):
    rng = np.random.default_rng(0)
    chances = np.arange(1.0, 20_001) ** -skew
    columns = rng.choice(chances.size, 300 * 40, p=chances / chances.sum())
    X = sparse.csr_array((rng.lognormal(size=columns.size), columns, 40 * np.arange(301)))
    model = RobustClassifier("hinge", fit_intercept=False)
    products, _ = work_of(model, X / 10, rng.random(300) < 0.5)
    assert products < 35 * model.n_iter_


@pytest.mark.heavy
def test_conjugate_gradients_give_way_where_they_are_slow():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 600)) * np.logspace(-3, 0, 600) @ rng.normal(size=(600, 600))
    model = RobustRegressor(radius=0.1)
    products, factorisations = work_of(model, X, rng.normal(size=1500))
    assert products < 200
    assert factorisations >= 1
    assert model.n_iter_ < 15
