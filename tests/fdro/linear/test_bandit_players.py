"""Each part of the solver "bandit" alone: its units, either player, and both together."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

from fast import worst_case
from fdro._linear.certificate import evaluate
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.rows import standardise
from fdro._linear.solvers.bandit.schedule import Schedule
from fdro._linear.solvers.bandit.solve import best_average
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import REGRESSION, changed, problem_of, sample, small_problem


def badly_scaled(loss, wide, **options):
    """Columns that are far from 0, rare, huge and empty. Wide data are too sparse to whiten."""
    X, y = sample(loss, features=4)
    X = X * [1, 1e-3, 1e4, 0] + [50, 0, 0, 0]
    X[4:, 1] = 0
    X = sparse.csr_array(np.pad(X, [(0, 0), (30, 5)])) if wide else X
    return problem_of(X, 30 * y + 500 if loss in REGRESSION else y, loss, rho=1.0, **options)


def features_of(rows, units):
    shape = rows.y.size, units.basis.shape[1]
    return sparse.csr_array((rows.values, rows.columns, rows.starts.astype(int)), shape).toarray()


@pytest.mark.parametrize("wide", [False, True], ids=["whitened", "scaled"])
@pytest.mark.parametrize("loss", ["hinge", *REGRESSION])
@pytest.mark.parametrize(
    "options", [{}, {"fit_intercept": False}, {"sample_weight": np.arange(24) % 3 + 1.0}], ids=len
)
def test_the_standardised_problem_is_the_same_problem(loss, wide, options):
    problem = badly_scaled(loss, wide, max_norm=1e9, **options)
    rows, units = standardise(problem)
    standard = problem_of(features_of(rows, units), rows.y, loss, rho=1.0, alpha=0.0)
    unit = units.target_scale ** (problem.loss.degree or 0)
    for w in np.random.default_rng(0).normal(size=(2, units.basis.shape[1])):
        b, squares = 0.4 * problem.design.fit_intercept, units.penalty_weights @ w**2
        coef, intercept = units.model(w, b)
        expected = evaluate(standard, w, b).objective + units.alpha / 2 * squares
        assert evaluate(problem, coef, intercept).objective == pytest.approx(unit * expected)
        assert np.linalg.norm(coef) / 1e9 == pytest.approx(
            np.sqrt(squares) / units.max_norm, rel=1e-7, abs=0
        )
        assert problem.design.fit_intercept or intercept == 0


@pytest.mark.parametrize("wide", [False, True], ids=["whitened", "scaled"])
def test_standardised_data_are_centred_and_of_size_one(wide):
    rows, units = standardise(badly_scaled("absolute_error", wide, alpha=0.0))
    X = features_of(rows, units)
    assert (np.abs(rows.y).mean(), np.median(rows.y)) == pytest.approx((1, 0), abs=0.1)
    if wide:
        assert np.count_nonzero(X, axis=0).tolist() == [24, 4, 24]
        assert X[:, 0].mean() == pytest.approx(0, abs=1e-12)
        assert (X**2).sum(axis=0) == pytest.approx([24, 4, 24])
    else:
        assert X.mean(axis=0) == pytest.approx(0, abs=1e-9)
        assert np.linalg.eigvalsh(X.T @ X / 24) == pytest.approx([0, 1, 1, 1], abs=1e-6)


def test_a_model_is_scaled_into_the_norm_ball():
    _, units = standardise(badly_scaled("squared_error", False, max_norm=0.5))
    assert np.linalg.norm(units.model(np.ones(4), 0.0)[0]) == pytest.approx(0.5)


@pytest.mark.parametrize(
    "options",
    [{}, {"fit_intercept": False}, {"max_norm": 0.4}, {"alpha": 0.0, "max_norm": 0.4}],
    ids=str,
)
def test_the_model_player_alone_minimises_the_mean_loss(options):
    """With the rows in turn and a short step, the average has almost no noise."""
    X, y = sample("squared_error", rows=4)
    problem = problem_of(X * [1, 3], y, "squared_error", rho=0.0, **{"alpha": 0.5} | options)
    game = Game(problem, 0)
    game.draws[:, 0] = (np.resize([0, 1, 2, 3, 3, 2, 1, 0], len(game.draws)) + 0.5) / 4
    game.run.longest = 1.0
    for steps, game.run.step_x in (160, 0.03), (800, 0.004):
        game.advance(steps)
    mark = game.mark()
    game.advance(1000)
    coef, intercept = game.average_since(mark)
    best = solve_newton(problem, tol=1e-10, max_iter=50)
    assert_allclose([*coef, intercept], [*best.coef[0], *best.intercept], atol=0.01)


@pytest.mark.parametrize(("alpha", "max_norm"), [(0.7, None), (0.7, 0.2), (0.0, 0.2), (0.7, 9.0)])
def test_a_step_without_a_slope_is_the_proximal_step_of_the_penalty(alpha, max_norm):
    X = np.array([[1.0, 5], [2, 3], [3, 9]])
    game = Game(problem_of(X, np.ones(3), "hinge", rho=0.0, alpha=alpha, max_norm=max_norm), 0)
    start, basis = np.array([1.0, -2.0]), game.units.basis
    game.model.w[:], game.run.b, game.run.step_x = start, 99.0, 0.5
    game.advance(1)
    expected = optimize.minimize(
        lambda w: np.sum((w - start) ** 2) + 0.5 * alpha * np.sum((basis @ w) ** 2),
        0 * start,
        constraints={"type": "ineq", "fun": lambda w: (max_norm or 99) - np.linalg.norm(basis @ w)},
        tol=1e-13,
    ).x
    assert_allclose(game.model.w, expected, atol=1e-6)


def test_no_step_overshoots_an_outsize_row():
    X, y = np.array([[3.0, 4.0]]), np.array([2.0])
    game = Game(problem_of(X, y, "squared_error", rho=0.0, alpha=0.0, fit_intercept=False), 0)
    game.run.step_x, game.run.longest = 1e3, 0.5
    mark = game.mark()
    game.advance(1)
    assert X @ game.average_since(mark)[0] == pytest.approx(y)


@pytest.mark.parametrize("batch", [None, 5], ids=["single steps", "batches"])
@pytest.mark.parametrize(("k", "rho"), [(0.0, 0.3), (1.0, 0.3), (2.0, 5.0), (3.0, 0.3)])
def test_the_adversary_alone_finds_the_worst_case(k, rho, batch):
    y = np.array([0.1, -0.4, 0.5, 1.0, -3.0])
    problem = problem_of(np.zeros((5, 1)), y, "absolute_error", k, rho, fit_intercept=False)
    game = Game(problem, 0)
    game.draws[:, 0] = np.arange(len(game.draws)) * (np.sqrt(5) - 1) / 2 % 1
    game.run.step_p = 0.02 if rho < 1 else 0.05
    for steps in range(50, 401, 50):
        if batch:
            game.batch, game.engine.state.stale, game.engine.state.age = batch, True, 0
        game.advance(steps)
    assert game.run.done == 400
    assert not game.model.pending.any()
    found, expected = game.engine.weights(), worst_case(np.abs(y), rho=rho, k=k)
    assert_allclose(found, expected, atol=0.1 * np.ptp(expected))
    assert found.sum() == pytest.approx(1, abs=0.03)
    assert found.min() > 0  # or that row would never be drawn again


@pytest.mark.parametrize("k", [1.0, 3.0])
def test_a_batch_of_short_steps_moves_the_weights_as_the_single_steps_do(k):
    single, batched = (Game(small_problem("absolute_error", k=k), 0) for _ in range(2))
    batched.batch, batched.engine.state.stale = 40, True
    for game in single, batched:
        game.run.step_p = 1e-6
        game.advance(40)
    assert (single.engine.dense_steps, batched.engine.dense_steps) == (0, 1)
    moves = [24 * game.engine.weights() - 1 for game in (single, batched)]
    assert np.ptp(moves[0]) > 1e-6
    assert_allclose(*moves, atol=0.1 * np.ptp(moves[0]))


@pytest.mark.parametrize("k", [0.0, 1.5, 2.0])
def test_together_they_go_most_of_the_way_from_the_plain_fit_to_the_robust_one(k):
    x = np.array([-2, -1.5, -1, -0.8, -0.4, 0.3, 1, 1.4, 2.2, 0.9])
    problem = problem_of(x[:, None], x + np.r_[np.zeros(8), -1, 4], "squared_error", k, 3.0)
    best = solve_newton(problem, tol=1e-6, max_iter=50).objective
    plain = solve_newton(changed(problem, rho=0.0), tol=1e-6, max_iter=50)
    excess = evaluate(problem, plain.coef, plain.intercept).objective - best
    error = best_average(problem, 100, 0).objective - best
    assert error < excess / 4


def test_a_run_goes_on_when_its_random_numbers_run_out():
    game = Game(small_problem("hinge"), 0)
    game.draws = game.draws[:30]
    used, game.run.step_p = game.draws.copy(), 0.01
    game.advance(40)
    assert game.run.done == 40
    assert not np.isin(game.draws, used).any()


def steps_after(problem, measured, intercept=0.0):
    """The two step sizes that the schedule takes from a stage in which nothing moves."""
    game = Game(problem, 0)
    schedule = Schedule(game, problem.loss, 1000)
    game.draws[:, 0] = np.arange(len(game.draws)) % game.n / game.n + 1e-9
    game.run.b, game.run.shift_rate = intercept, 0.0
    for steps in (game.n, game.n + measured):
        game.run.step_x, game.run.step_p = 0.0, 1e-12
        game.advance(steps)
        schedule.begin_stage(1.0)
    return game.run.step_x, game.run.step_p


def test_the_step_sizes_follow_the_scores_and_losses_and_not_the_length_of_a_stage():
    problem = small_problem("absolute_error", k=1.0)
    step_x, step_p = steps_after(problem, 24, intercept=100.0)
    assert steps_after(problem, 72, intercept=100.0) == pytest.approx((step_x, step_p))
    farther = steps_after(problem, 24, intercept=1000.0)
    assert farther == pytest.approx((10 * step_x, step_p / 10), rel=0.02)


@pytest.mark.parametrize("k", [-3.0, 0.0])
def test_one_step_on_an_outlier_stays_short_of_the_pole(k):
    y = np.r_[100.0, np.zeros(99)]  # in standard units too
    _, step_p = steps_after(problem_of(np.zeros((100, 1)), y, "absolute_error", k, 50.0), 100)
    assert 0.01 < step_p * y.max() * (1 - k) < 1
