"""The loop over many short vectors gives what one call for each would."""

import numpy as np
import pytest

import fast
from fast._search import batch

pytestmark = pytest.mark.heavy


@pytest.mark.parametrize("k", [-10, -1, 0, 0.03, 0.5, 1, 1.01, 1.5, 2, 3, 10])
@pytest.mark.parametrize("rho", [0, 1e-9, 0.5, 30, 1e6])
def test_every_row_has_its_own_worst_case(k, rho):
    rng = np.random.default_rng(0)
    plain = rng.standard_t(2, size=(8, 12))
    losses = np.vstack(
        [plain, plain.round(), 1e-200 * plain, 1e200 * plain, 1e14 + plain, 0 * plain]
    )
    with np.errstate(all="raise"):
        found = batch.worst_cases(np.asfortranarray(losses), rho, k)
    expected = [fast.worst_case(row, rho=rho, k=k) for row in losses]
    assert found == pytest.approx(np.array(expected), rel=1e-10, abs=1e-11)


@pytest.mark.parametrize("k", [-1, 0, 1, 2])
def test_ordinary_rows_stay_in_the_compiled_loop(monkeypatch, k):
    monkeypatch.delattr(batch, "worst_case")
    losses = np.random.default_rng(0).exponential(size=(500, 32))
    assert batch.worst_cases(losses, 3.2, k).sum(axis=1) == pytest.approx(1, abs=1e-13)
