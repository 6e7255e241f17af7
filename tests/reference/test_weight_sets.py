"""Shares and groups: the definition against answers known by hand, and the dual against it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from reference import fit_linear, robust_weights, worst_case
from tests.linear_problems import sample

pytestmark = pytest.mark.heavy

GROUPS = np.arange(24) % 5
COUNTS = np.arange(24) % 3 + 0.5


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"share": 1}, [0.25, 0.25, 0.25, 0.25]),
        ({"share": 0.375}, [0, 0, 1 / 3, 2 / 3]),
        ({"share": 1e-300}, [0, 0, 0, 1]),
        ({"rho": np.inf, "k": 0}, [0, 0, 0, 1]),
        ({"share": 0.5, "sample_weight": [5, 1, 2, 0]}, [0.25, 0.25, 0.5, 0]),
        ({"rho": np.inf, "sample_group": ["a", (1, 2), (1, 2), 7]}, [0, 0, 0, 1]),
        ({"share": 0.75, "sample_group": "abab"}, [1 / 6, 1 / 3, 1 / 6, 1 / 3]),
        (
            {"rho": np.inf, "sample_group": "abbc", "sample_weight": [1, 1, 3, 0]},
            [0, 0.25, 0.75, 0],
        ),
        ({"rho": 0.5, "sample_group": "aabb"}, [0.125, 0.125, 0.375, 0.375]),
    ],
)
@pytest.mark.parametrize("scale", [1, 1e-9])
def test_known_worst_cases(options, expected, scale):
    assert_allclose(robust_weights(scale * np.array([1, 2, 3, 4]), **options), expected, atol=1e-7)


def test_groups_of_one_row_are_no_groups():
    weights = robust_weights([3, 1, 2], rho=0.4, k=0.5, sample_group="xyz")
    assert_allclose(weights, worst_case([3, 1, 2], rho=0.4, k=0.5))


@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
@pytest.mark.parametrize(
    "size",
    [
        {"share": 1},
        {"share": 0.4},
        {"share": 1e-9},
        {"rho": np.inf},
        {"rho": 2},
        {"rho": 2, "k": 0},
    ],
    ids=str,
)
def test_a_fit_is_a_saddle_point_of_the_definition(size, groups):
    X, y = sample("squared_error")
    options = size | {"sample_weight": COUNTS, "sample_group": groups}
    fit = fit_linear(X, y, loss="squared_error", alpha=0.1, **options)
    residuals = X @ fit.coef[0] + fit.intercept - y
    risk = robust_weights(residuals**2, **options) @ residuals**2
    assert fit.objective == pytest.approx(risk + 0.05 * np.sum(fit.coef**2), abs=1e-7)
    assert_allclose(fit.weights * fit.slopes[0], fit.weights * 2 * residuals, atol=1e-4)
    assert_allclose(X.T @ (fit.weights * fit.slopes[0]), -0.1 * fit.coef[0], atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of rho, share and temperature"),
        ({"rho": 1, "share": 0.5}, "exactly one of rho, share and temperature"),
        ({"rho": np.nan}, "rho must"),
        ({"share": 0}, "share must"),
        ({"share": 1.5}, "share must"),
        ({"rho": 1, "sample_group": [1]}, "sample_group must have 2 entries"),
        ({"rho": 1, "sample_group": [[1], [2]]}, "sample_group must hold a hashable"),
        *(
            ({"rho": 1, "sample_group": [1, missing]}, "sample_group must have no missing")
            for missing in (None, np.nan, pd.NA, pd.NaT)
        ),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        robust_weights([1, 2], **options)
