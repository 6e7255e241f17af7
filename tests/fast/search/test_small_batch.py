"""The loop over short vectors, on rows that take each of its ways."""

import numpy as np
import pytest

import fast
from fast.internal import worst_cases

ROW = np.array([0.3, -1.2, 2.0, 0.3, -0.1])
LOSSES = np.array([ROW, 0 * ROW, 1e14 + ROW, 1e-200 * ROW, 1e200 * ROW, [0, 0, 1, 1, 1], -ROW])


@pytest.mark.parametrize("k", [-1, 0, 1, 1.5, 2, 8])
@pytest.mark.parametrize("rho", [0, 0.01, 2.5])
def test_every_row_has_its_own_worst_case(k, rho):
    with np.errstate(all="raise"):
        found = worst_cases(np.asfortranarray(LOSSES), rho, k)
    expected = [fast.worst_case(row, rho=rho, k=k) for row in LOSSES]
    assert found == pytest.approx(np.array(expected), rel=1e-10, abs=1e-11)
