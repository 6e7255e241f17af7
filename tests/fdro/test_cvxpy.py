"""The dual that the solver sees, against the risk that `fast` finds by another method."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import settings

import fdro
from fdro.cvxpy import robust_risk

pytestmark = pytest.mark.heavy

RETURNS = np.random.default_rng(0).normal([1, 0.6, 0.3, 0.1], [3, 2, 1, 0.5], size=(60, 4))
COUNTS = np.arange(60) % 4
SETS = [
    *(
        {"k": k, "radius": 0.1}
        for k in (-10, -1, -0.01, 0, 0.1, 0.5, 0.99, 1, 1.01, 2**0.5, 2, 3, 10)
    ),
    *({"k": k, "radius": 1e6} for k in (0.5, 1, 2, 3)),
    *({"k": k} for k in (0, 1e-16, 1 + 1e-12, 2)),
    *({"share": share} for share in (1, 0.33, 1e-9)),
    *({"k": k, "temperature": 0.5} for k in (-1, 0, 0.3, 0.7, 1, 2, 3)),
    {"rho": 0},
    {"radius": np.inf},
]
ROWS = {
    "plain": {},
    "weights": {"sample_weight": COUNTS},
    "groups": {"sample_weight": COUNTS, "sample_group": list("abcde") * 12},
}


def portfolio():
    holdings = cp.Variable(4, nonneg=True)
    return holdings, [cp.sum(holdings) == 1, holdings <= 0.6]


@pytest.mark.parametrize("rows", ROWS.values(), ids=list(ROWS))
@pytest.mark.parametrize("size", SETS, ids=str)
def test_the_solver_minimises_the_true_risk(size, rows):
    holdings, limits = portfolio()
    losses = cp.square(RETURNS @ holdings) / 10 - RETURNS @ holdings
    risk, ceiling = robust_risk(losses, **size, **rows), cp.Variable()
    cp.Problem(cp.Minimize(ceiling), [risk <= ceiling, *limits]).solve()
    expected = fdro.robust_risk(losses.value, **size, **rows)
    assert ceiling.value == pytest.approx(expected, abs=1e-6)
    assert risk.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("size", [{"share": 0.2}, {"radius": 0.3}, {"radius": 0.3, "k": 0.5}])
def test_as_objective_and_as_constraint_it_traces_one_frontier(size):
    holdings, limits = portfolio()
    risk, gain = robust_risk(-RETURNS @ holdings, **size), RETURNS.mean(axis=0) @ holdings
    floor = cp.Parameter(value=0.55)
    safest = cp.Problem(cp.Minimize(risk), [gain >= floor, *limits])
    least = safest.solve(enforce_dpp=True)
    richest = cp.Problem(cp.Maximize(gain), [risk <= least, *limits])
    assert richest.solve() == pytest.approx(0.55, abs=1e-6)
    floor.value = 0.5
    assert safest.solve() < least - 1e-3


@pytest.mark.parametrize("size", [{"share": 0.5}, {"k": 1}, {"k": 2}])
def test_value_and_gradient_need_no_solve_and_hold_in_a_slack_constraint(size):
    x = cp.Variable(4)
    risk = robust_risk(cp.exp(x), **size)
    assert risk.value is None
    x.value = np.log([1, 2, 3, 4])
    assert (2 * risk + 1).value == pytest.approx(2 * fdro.robust_risk([1, 2, 3, 4], **size) + 1)
    gradient = (2 * risk).grad[x].toarray()[:, 0]
    assert gradient == pytest.approx(2 * fdro.robust_weights([1, 2, 3, 4], **size) * [1, 2, 3, 4])
    cp.Problem(cp.Minimize(cp.sum_squares(x)), [risk <= 100]).solve()
    assert risk.value == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("k", [0, 2, 3])
def test_one_expression_can_stand_in_several_places_with_parameters(k):
    x, points = cp.Variable(), cp.Parameter(3, value=[0.0, 1.0, 5.0])
    risk = robust_risk(cp.abs(x - points), radius=0.2, k=k)
    least = cp.Problem(cp.Minimize(risk)).solve()
    problem = cp.Problem(cp.Minimize(cp.square(risk) + risk), [risk <= 9])
    assert problem.solve() == pytest.approx(least**2 + least, abs=1e-5)
    points.value = 2 * points.value
    assert problem.solve(ignore_dpp=True) == pytest.approx(4 * least**2 + 2 * least, abs=1e-5)


@pytest.mark.parametrize("k", [0, 0.5, 1, 2**0.5, 2])
def test_cvxpy_chooses_a_solver_with_the_cones_beside_a_quadratic_objective(k):
    x = cp.Variable()
    risk = robust_risk(np.array([1, 2, 4]) - x, radius=0.1, k=k)
    cp.Problem(cp.Minimize(cp.square(x)), [risk <= 0]).solve()
    assert x.value == pytest.approx(fdro.robust_risk([1, 2, 4], radius=0.1, k=k), abs=1e-6)


@pytest.mark.parametrize("k", [0.5, 1])
def test_default_settings_solve_thousands_of_heavy_tailed_days(k):
    returns = 0.01 * np.random.default_rng(0).standard_t(4, size=(2000, 10)) + 5e-4
    holdings, ceiling = cp.Variable(10, nonneg=True), cp.Variable()
    risk = robust_risk(-returns @ holdings, radius=0.1, k=k)
    limits = [risk <= ceiling, cp.sum(holdings) == 1, holdings <= 0.3]
    assert cp.Problem(cp.Minimize(ceiling), limits).solve() == pytest.approx(risk.value, abs=1e-7)


def five_assets(seed, days=250):
    means, deviations = np.linspace(0.2, 1, 5), np.linspace(1, 4, 5)
    return np.random.default_rng(seed).normal(means, deviations, size=(days, 5))


def least_risk(returns, **size):
    holdings = cp.Variable(returns.shape[1], nonneg=True)
    risk = robust_risk(-returns @ holdings, **size)
    problem = cp.Problem(cp.Minimize(risk), [cp.sum(holdings) == 1])
    problem.solve()
    assert problem.status == cp.OPTIMAL
    return problem.value


@pytest.mark.parametrize(
    ("k", "scale", "expected"),
    [(3, 1e7, -0.0243), (-1, 1e7, 0.0578), (0.5, 1e8, -0.0299), (0.5, 0.01, -0.0299)],
)
def test_the_units_of_the_returns_do_not_matter(k, scale, expected):
    found = least_risk(scale * five_assets(0), radius=0.1, k=k) / scale
    assert found == pytest.approx(expected, abs=5e-5)
    assert found == pytest.approx(least_risk(five_assets(0), radius=0.1, k=k), abs=1e-7)


@pytest.mark.parametrize("scale", [1e-4, 1e5, 1e7])
@pytest.mark.parametrize(
    "size",
    [{"share": 0.1}, {"sample_group": np.arange(80) // 2}, {"radius": 1}, {"radius": 1, "k": 1}],
    ids=["share", "worst group", "k = 2", "k = 1"],
)
def test_the_units_of_a_limit_do_not_matter(size, scale):
    returns = five_assets(0, days=80)

    def best_mean(scale):
        holdings = cp.Variable(5, nonneg=True)
        limits = [
            cp.sum(holdings) == 1,
            robust_risk(-scale * returns @ holdings, **size) <= 2 * scale,
        ]
        return cp.Problem(cp.Maximize(returns.mean(axis=0) @ holdings), limits).solve()

    assert best_mean(scale) == pytest.approx(best_mean(1), abs=1e-5)


@pytest.mark.parametrize(
    "size", [{"share": 0.1}, {"radius": 0.1}, {"radius": 0.1, "k": 1}], ids=str
)
def test_returns_that_cancel_at_equal_holdings(size):
    returns = five_assets(0, days=80)
    returns -= returns.mean(axis=1, keepdims=True)
    holdings, ceiling = cp.Variable(5, nonneg=True), cp.Variable()
    risk = robust_risk(0.1 - returns @ holdings, **size)
    limits = [risk <= ceiling, cp.sum(holdings) == 1, holdings[0] >= 0.5]
    assert cp.Problem(cp.Minimize(ceiling), limits).solve() == pytest.approx(risk.value, abs=1e-6)


@pytest.mark.parametrize("k", [0, 1, 1.01])
def test_the_solver_does_not_stall_near_a_logarithm(k):
    for seed in range(max(4, settings().max_examples // 100)):
        returns = five_assets(seed)
        even = fdro.robust_risk(-returns.mean(axis=1), radius=0.1, k=k)
        assert least_risk(returns, radius=0.1, k=k) < even


@pytest.mark.parametrize(("features", "target"), [(1e6, 1), (1, 1e6), (1e6, 1e6), (1, 1e-3)])
@pytest.mark.parametrize("size", [{"radius": 0.1, "k": 1}, {"share": 0.2}], ids=str)
def test_the_units_of_a_regression_do_not_matter(features, target, size):
    def least(X, y):
        risk = robust_risk(cp.abs(X @ cp.Variable(4) - y), **size)
        return cp.Problem(cp.Minimize(risk)).solve()

    y = RETURNS.sum(axis=1) + np.random.default_rng(1).normal(size=60)
    assert least(features * RETURNS, target * y) / target == pytest.approx(least(RETURNS, y), 1e-6)


@pytest.mark.parametrize(
    "logarithms",
    [
        lambda x: cp.log(x - np.array([0, 1, 5])),
        lambda x: cp.hstack([cp.log(x - point) for point in (0, 1, 5)]),
        lambda x: cp.sum(cp.log(x - np.array([[0, 0], [1, 1], [5, 5]])), axis=1) / 2,
        lambda x: cp.log(x - np.array([[0, 0], [1, 1], [5, 5]])) @ np.array([0.5, 0.5]),
    ],
)
def test_an_absent_row_does_not_constrain_the_variables(logarithms):
    x = cp.Variable()
    cp.Problem(
        cp.Minimize(robust_risk(x - logarithms(x), radius=0.1, sample_weight=[1, 1, 0]))
    ).solve()
    found = float(x.value)
    cp.Problem(cp.Minimize(robust_risk(x - cp.log(x - np.array([0, 1])), radius=0.1))).solve()
    assert found == pytest.approx(x.value, abs=1e-4)
    assert found == pytest.approx(1.85, abs=5e-3)


@pytest.mark.parametrize(
    "loss", [cp.abs, cp.square, lambda error: error], ids=["abs", "square", "affine"]
)
@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_an_absent_row_may_hold_missing_numbers(loss, missing):
    def least(X, y, **rows):
        holdings, limits = portfolio()
        risk = robust_risk(loss(X @ holdings - y), radius=0.1, **rows)
        return cp.Problem(cp.Minimize(risk), limits).solve()

    X, y, present = RETURNS.copy(), np.ones(60), np.arange(60) > 1
    X[0, 0] = y[1] = missing
    assert least(X, y, sample_weight=present) == pytest.approx(least(X[2:], y[2:]), abs=1e-6)


def test_absent_rows_that_cannot_be_taken_out_are_refused():
    with pytest.raises(ValueError, match="leave those rows out"):
        robust_risk(-cp.cumsum(cp.log(cp.Variable(3))), sample_weight=[1, 1, 0])


def test_the_risk_of_a_parameter_is_a_constant():
    losses, v = cp.Parameter(4, value=[1, 1, 0, 8]), cp.Variable()
    problem = cp.Problem(cp.Minimize(robust_risk(losses, share=0.5) * v), [v >= 1])
    assert problem.solve(ignore_dpp=True) == pytest.approx(4.5)


def test_it_has_a_domain_and_a_tangent_as_cvxpys_own_atoms_do():
    x = cp.Variable(3, value=[1.0, 2.0, 4.0])
    risk = robust_risk(-cp.log(x), radius=0.1, k=1)
    assert risk.variables() == [x]
    assert cp.Problem(cp.Minimize(cp.sum(x)), risk.domain).solve() == pytest.approx(0, abs=1e-7)
    x.value = [1.0, 2.0, 4.0]
    tangent = cp.linearize(risk)
    x.value = [1.001, 2.001, 3.999]
    assert 0 < risk.value - tangent.value < 1e-6


def test_groups_with_no_size_mean_the_worst_group():
    x = cp.Variable()
    risk = robust_risk(cp.abs(x - np.array([0, 0, 0, 4])), sample_group=list("aaab"))
    assert cp.Problem(cp.Minimize(risk)).solve() == pytest.approx(2)


def test_a_share_stays_linear_so_that_whole_lots_can_be_chosen():
    lots = cp.Variable(4, integer=True, bounds=[0, 2])
    risk = robust_risk(-RETURNS @ lots, share=0.5)
    best = cp.Problem(cp.Minimize(risk), [cp.sum(lots) == 2]).solve(solver=cp.SCIPY)
    pairs = (RETURNS[:, i] + RETURNS[:, j] for i in range(4) for j in range(4))
    assert best == pytest.approx(min(fdro.robust_risk(-pair, share=0.5) for pair in pairs))


def test_numbers_and_lists_of_expressions_are_losses_too():
    x = cp.Variable(value=2.0)
    assert robust_risk([1, x, 3, cp.square(x)], share=0.5).value == 3.5
    assert robust_risk([1, 2, 3, 4], share=0.5).value == 3.5


def test_the_risk_cannot_be_maximised():
    holdings, limits = portfolio()
    with pytest.raises(cp.DCPError):
        cp.Problem(cp.Maximize(robust_risk(RETURNS @ holdings)), limits).solve()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"losses": cp.Variable((3, 1))}, r"one-dimensional .* \(3, 1\)"),
        ({"losses": cp.log(cp.Variable(3))}, "convex"),
        ({"share": 0}, "share"),
        ({"share": 0.5, "radius": 1}, "share"),
        ({"radius": [0.1, 0.2]}, "radius"),
        ({"radius": cp.Parameter()}, "radius"),
        ({"k": 11}, "k must"),
        ({"sample_weight": [1, 2]}, "sample_weight"),
        ({"sample_group": [1, None, 2]}, "sample_group"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        robust_risk(**{"losses": cp.Variable(3)} | change)
