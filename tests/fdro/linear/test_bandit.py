"""Algorithm 1 for linear models: how near it comes, what it proves, and the work that it does."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse

from fdro._linear.certificate import evaluate
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.row_losses import ROW_LOSSES
from fdro._linear.solvers.bandit.schedule import Schedule
from fdro._linear.solvers.bandit.solve import best_average, solve_bandit
from fdro._linear.solvers.newton.solve import solve_newton
from tests.lattice import LATTICE
from tests.linear_problems import BINARY, REGRESSION, changed, problem_of
from tests.ordinary_problems import ordinary_problem

LOSSES = (*BINARY, *REGRESSION)


def problem_with(loss="log_loss", n=600, **options):
    """Noisy, with a minority that follows another rule, so that robustness changes the model."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 5)) * (rng.random((n, 5)) < 0.7)
    y = X @ [1, -1, 0.5, 0, 0] + 0.7 + 0.6 * rng.normal(size=n)
    y[: n // 10] -= 2 * X[: n // 10, 0]
    y = np.sign(y) if loss in BINARY else y
    return problem_of(X, y, loss, **{"k": 2.0, "rho": 0.05 * n, "alpha": 0.01, **options})


def widened(problem, spacing):
    """The same problem with empty columns between the features, so that it is not whitened."""
    X = sparse.csr_array(problem.design.X)
    shape = X.shape[0], spacing * X.shape[1]
    return changed(problem, X=sparse.csr_array((X.data, spacing * X.indices, X.indptr), shape))


def assert_near_the_optimum(problem, within=2e-3, epochs=150):
    best = solve_newton(problem, tol=1e-8, max_iter=500)
    found = solve_bandit(problem, epochs=epochs, seed=0)
    error = found.objective - best.objective
    assert -best.gap <= error <= within * best.objective
    assert error <= found.gap <= 1.5 * (error + best.gap)
    assert found.objective == evaluate(problem, found.coef, found.intercept).objective
    return found


@pytest.mark.heavy
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("k", [0.5, 1.0, 1.5, 2.0])
def test_it_nears_the_optimum_and_the_plain_fit_does_not(loss, k):
    problem = problem_with(loss, k=k)
    found = assert_near_the_optimum(problem, epochs=400 if k < 1 else 150)
    plain = solve_newton(changed(problem, rho=0.0), tol=1e-6, max_iter=99)
    excess = evaluate(problem, plain.coef, plain.intercept).objective - found.objective
    assert excess > 2 * found.gap


@pytest.mark.heavy
@pytest.mark.parametrize(
    "options",
    [
        {"k": -1.0, "rho": 1.92},
        {"k": 0.0, "rho": 6.0},
        {"k": 3.0, "rho": 100.0},
        {"rho": 1e-12},
        {"fit_intercept": False},
        {"alpha": 3.0},
        {"sample_weight": np.arange(600.0) % 3 + 1},
    ],
    ids=", ".join,
)
def test_other_balls_and_models(options):
    assert_near_the_optimum(problem_with(**options))


@pytest.mark.heavy
@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
@pytest.mark.parametrize("spacing", [1, 9])
def test_a_norm_ball_that_binds(loss, spacing):
    found = assert_near_the_optimum(widened(problem_with(loss, alpha=0.0, max_norm=0.5), spacing))
    assert 0.495 < np.linalg.norm(found.coef) <= 0.5 * (1 + 1e-15)


@pytest.mark.heavy
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(("size", "spacing"), [(1e-6, 1), (1e6, 1), (1e-6, 9), (1e6, 9)])
def test_unscaled_data(loss, size, spacing):
    problem = problem_with(loss)
    X = problem.design.X * [1e4, 1, 1e-5, 1e6, 30] + [0, 1e3, 0, 0, -500]
    y = problem.loss.y if loss in BINARY else size * (problem.loss.y + 100)
    problem = widened(changed(problem, X=X, y=y), spacing)
    best = solve_newton(problem, tol=1e-6, max_iter=500)
    assert best_average(problem, 150, 0).objective <= 1.004 * best.objective


@pytest.mark.heavy
@pytest.mark.parametrize("options", [{}, {"alpha": 0.0, "max_norm": 1.0}], ids=str)
def test_repeated_and_constant_columns(options):
    problem = problem_with(**options)
    X = problem.design.X
    assert_near_the_optimum(changed(problem, X=np.c_[X, 3 * X[:, 0], np.ones(600), 0 * X[:, 0]]))


@pytest.mark.heavy
@pytest.mark.parametrize("seed", range(7))
def test_by_default_an_ordinary_problem_gets_three_digits(seed):
    assert_near_the_optimum(ordinary_problem(seed), within=1e-3, epochs=None)


@pytest.mark.heavy
def test_nearly_separable_classes_get_longer_steps_and_more_of_them():
    found = assert_near_the_optimum(problem_with("hinge", n=14, alpha=1e-3), 1e-3, epochs=None)
    assert found.objective < 0.1


@pytest.mark.heavy
def test_a_very_wide_matrix_costs_only_its_non_zeros():
    wide, narrow = (widened(problem_with(), spacing) for spacing in (200_000, 9))
    assert Game(wide, 0).model.w.size == 5
    found, expected = (best_average(each, 3, 0).coef[0] for each in (wide, narrow))
    assert found[::200_000].tolist() == expected[::9].tolist()


@pytest.mark.heavy
def test_on_wide_sparse_data_the_penalty_is_applied_in_blocks_but_in_full():
    X = sparse.random_array((200, 400), density=0.02, format="csr", rng=0)
    problem = problem_of(
        X, np.sign(X @ np.cos(np.arange(400)) + 0.01), "log_loss", rho=2, alpha=0.01
    )
    assert Game(problem, 0).run.block > 10
    assert_near_the_optimum(problem, epochs=500)


@pytest.mark.parametrize("name", LOSSES)
def test_the_loss_of_one_row_is_the_same_loss(name):
    loss = problem_with(name, n=24).loss
    residuals = 2 * np.random.default_rng(1).normal(size=(1, 24))
    rows = map(ROW_LOSSES[name].value_and_slope, residuals[0] + loss.target, loss.y)
    expected = np.c_[loss.values(residuals), loss.slopes(residuals)[0]]
    assert np.array(list(rows)) == pytest.approx(expected)


def test_the_gap_leaves_the_model_as_algorithm_1_found_it():
    problem = problem_with(n=50)
    found, plain = solve_bandit(problem, epochs=2, seed=0), best_average(problem, 2, 0)
    assert (found.coef.tolist(), found.objective) == (plain.coef.tolist(), plain.objective)
    assert 0 < found.gap < found.objective / 2
    assert found.gap == found.objective - found.bound.value


@pytest.mark.parametrize(
    "options", [{"rho": 0.0}, {"k": 1.0}, {"fit_intercept": False}, {"max_norm": 20.0}], ids=str
)
def test_a_short_run_goes_most_of_the_way_on_small_features_and_far_targets(options):
    problem = problem_with("squared_error", n=20, alpha=1e-4, **options)
    level = 1e3 * problem.design.fit_intercept
    problem = changed(problem, X=problem.design.X / 100, y=problem.loss.y + level)
    best = solve_newton(problem, tol=1e-6, max_iter=50)
    start = evaluate(problem, *problem.design.split(problem.constant_model)).objective
    found = best_average(problem, 25, 0)
    assert found.objective - best.objective < 0.1 * (start - best.objective)
    assert level or found.intercept == 0


@pytest.mark.heavy
@pytest.mark.parametrize("k", [1.0, 2.0])
def test_the_compiled_loop_draws_each_row_with_its_weight(k):
    problem = problem_of(np.zeros((7, 1)), np.ones(7), "hinge", k, 3.0, fit_intercept=False)
    game = Game(problem, 0)
    for i, increment in (1, 2.0), (6, 1.2), (0, -0.3), (3, 0.05):
        game.engine.update(i, increment / game.engine.increment_per_gain)
    # With losses of 1 and a batch that never ends, each draw of a row adds 1 / (7 share) to it.
    game.run.step_p, game.run.shift, game.run.shift_rate, game.run.batching = 1.0, 0.0, 0.0, True
    game.draws = np.r_[LATTICE, np.zeros((99, 2))]
    while (left := len(LATTICE) - game.run.drawn) > 0:
        game.play(game.run.done + max(1, left // 8))
    shares = game.engine.weights() / game.engine.total()
    assert shares.max() > 3 * shares.min()
    assert 7 * shares * game.model.pending == pytest.approx(shares * game.run.done, abs=10)


@pytest.mark.heavy
@pytest.mark.parametrize(("k", "rho", "n"), [(10.0, 40.0, 80), (-3.0, 1e3, 10), (2.0, 1e6, 10)])
def test_where_the_engine_refuses_steps_the_dense_work_is_bounded(k, rho, n):
    problem, steps = problem_with(n=n, k=k, rho=rho), 20_000
    game = Game(problem, 0)
    Schedule(game, problem.loss, steps).begin_stage(1.0)
    game.advance(steps // 4)
    assert game.run.done == steps // 4
    assert game.engine.dense_steps + game.engine.rebuilds / 4 <= 500
    assert not game.model.pending.any()


def test_a_refused_increment_moves_the_weights_as_a_taken_one_does():
    taken, refused = (Game(problem_with(n=5, k=3.0), 0) for _ in range(2))
    refused.engine.state.stale = True
    for game in taken, refused:
        game.run.step_p = 0.05
        game.advance(1)
    assert (taken.engine.dense_steps, refused.engine.dense_steps) == (0, 1)
    assert refused.engine.weights() == pytest.approx(taken.engine.weights(), rel=1e-12)
    assert np.ptp(taken.engine.weights()) > 1e-3


@pytest.mark.parametrize(("epochs", "steps"), [(2, 60), (0.5, 15), (1e-9, 1)])
def test_it_takes_the_steps_asked_for_and_is_never_worse_than_its_start(epochs, steps):
    calls = []
    found = solve_bandit(
        problem_with(n=30), epochs=epochs, seed=1, progress=lambda *c: calls.append(c)
    )
    assert calls == sorted(set(calls))
    assert (calls[-1], found.n_iter) == ((steps, steps), epochs)
    assert found.objective <= np.log(2) * (1 + 1e-15)


def test_a_run_is_seeded():
    problem = problem_with("squared_error", n=30)
    same, again, other = (best_average(problem, 2, seed).objective for seed in (1, 1, 2))
    assert same == again != other


@pytest.mark.heavy
def test_no_compiled_run_is_long_so_ctrl_c_is_answered():
    X = np.random.default_rng(0).normal(size=(20, 2000))
    problem, calls = problem_of(X, np.arange(20.0), "squared_error", rho=1.0), [0]

    def interrupt(done, total):
        calls.append(done)
        if len(calls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve_bandit(problem, epochs=10**9, seed=0, progress=interrupt)
    assert all(0 < (late - early) * 2000 <= 1e8 for early, late in pairwise(calls))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "X", [np.zeros((2, 2)), np.zeros((4, 99)), np.ones((4, 1))], ids=["zero", "wide", "one"]
)
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_data_with_nothing_to_learn(loss, X, alpha):
    y = np.resize([1.0, -1.0], len(X))
    problem = problem_of(X, y, loss, 2.0, 1.0, alpha, fit_intercept=X.any())
    found = solve_bandit(problem, epochs=2, seed=0)
    start = problem.design.split(problem.constant_model)[1]
    assert not found.coef.any()
    assert found.objective <= evaluate(problem, found.coef, start).objective


@pytest.mark.parametrize("spacing", [1, 9])
def test_a_column_whose_squares_underflow_does_no_harm(spacing):
    problem = problem_with(n=10, alpha=0.0)
    problem = widened(changed(problem, X=problem.design.X * 1e-160), spacing)
    assert solve_bandit(problem, epochs=1, seed=0).objective <= np.log(2) * (1 + 1e-15)
