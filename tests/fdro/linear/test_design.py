import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fdro._linear.design import Design


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_every_product_is_that_of_the_full_matrix(fit_intercept, form):
    rng, rows = np.random.default_rng(0), 40_000  # several blocks of the dense product
    X = np.round(rng.normal(size=(rows, 4))) * [1, 1, 1, 0]  # the last column is empty
    weights = np.round(rng.normal(size=(2, rows)) + 1, 1)
    full = np.column_stack([X, np.ones(rows)]) if fit_intercept else X
    design, model = Design(form(X), fit_intercept), rng.normal(size=(2, full.shape[1]))
    assert_allclose(design.scores(model), model @ full.T, atol=1e-14)
    assert_allclose(design.column_sums(weights), weights @ full)
    assert_allclose(design.column_squares(weights), weights @ full**2)
    assert_allclose(design.gram(weights[0]), full.T * weights[0] @ full)
    assert_allclose(design.gram_times(weights[0], model[0]), design.gram(weights[0]) @ model[0])
    pooling = sparse.random_array((7, rows), density=0.01, format="csr", rng=rng)
    pooled = np.hstack([pooling @ (row[:, None] * full) for row in weights])
    assert_allclose(design.pooled_gram(pooling, weights), pooled.T @ pooled)
