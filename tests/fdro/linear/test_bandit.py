"""Algorithm 1 for linear models, against the certified solver and against its own definition."""

from itertools import pairwise

import numpy as np
import pytest
from scipy import optimize, sparse

from fast import mirror_step
from fdro._linear.certificate import evaluate
from fdro._linear.solvers.bandit import game as bandit_game
from fdro._linear.solvers.bandit import solve as bandit
from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.loop import LOSS_CODES, _push, apply_penalty, loss_and_slope
from fdro._linear.solvers.bandit.rows import standardise
from fdro._linear.solvers.bandit.solve import Schedule, solve_bandit
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import changed, problem_of


def problem_with(loss="log_loss", n=600, **options):
    """Noisy, with a minority that follows another rule, so that robustness changes the model."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 5)) * (rng.random((n, 5)) < 0.7)
    y = X @ [1, -1, 0.5, 0, 0] + 0.7 + 0.6 * rng.normal(size=n)
    y[: n // 10] -= 2 * X[: n // 10, 0]
    y = np.sign(y) if loss in ("log_loss", "hinge") else y
    return problem_of(X, y, loss, **{"k": 2.0, "rho": 0.05 * n, "alpha": 0.01, **options})


def assert_near_the_optimum(problem, within=2e-3):
    best = solve_newton(problem, tol=1e-8, max_iter=500)
    found = solve_bandit(problem, epochs=150, seed=0)
    error = found.objective - best.objective
    assert -best.gap <= error <= within * best.objective
    assert error <= found.gap
    assert found.objective == evaluate(problem, found.coef, found.intercept).objective
    return found


@pytest.mark.heavy
@pytest.mark.parametrize("loss", LOSS_CODES)
@pytest.mark.parametrize("k", [0.5, 1.0, 1.5, 2.0])
def test_it_nears_the_optimum_and_plain_descent_does_not(loss, k):
    problem = problem_with(loss, k=k)
    found = assert_near_the_optimum(problem)
    plain = solve_bandit(changed(problem, rho=0.0), epochs=30, seed=0)
    assert evaluate(problem, plain.coef, plain.intercept).objective > 1.003 * found.objective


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
    ],
    ids=str,
)
def test_other_balls_and_models(options):
    assert_near_the_optimum(problem_with(**options))


@pytest.mark.heavy
@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_a_norm_ball_that_binds(loss):
    found = assert_near_the_optimum(problem_with(loss, alpha=0.0, max_norm=0.5))
    assert 0.495 < np.linalg.norm(found.coef) <= 0.5 * (1 + 1e-15)


@pytest.mark.heavy
@pytest.mark.parametrize("loss", LOSS_CODES)
@pytest.mark.parametrize("size", [1e-6, 1e6])
def test_unscaled_data(loss, size):
    problem = problem_with(loss)
    X = problem.design.X * [1e4, 1, 1e-5, 1e8, 30] + [0, 1e3, 0, 0, -500]
    y = problem.loss.y if loss in ("log_loss", "hinge") else size * (problem.loss.y + 100)
    assert_near_the_optimum(changed(problem, X=X, y=y), within=4e-3)


@pytest.mark.heavy
def test_a_very_wide_matrix_costs_only_its_non_zeros():
    problem = problem_with()
    narrow = sparse.csr_array(problem.design.X)
    wide = sparse.csr_array((narrow.data, 100_000 * narrow.indices, narrow.indptr), (600, 10**6))
    wide_problem = changed(problem, X=wide)
    assert Game(wide_problem, 0).model.w.size == 5
    found, expected = (solve_bandit(each, epochs=3, seed=0) for each in (wide_problem, problem))
    assert found.coef[0, :500_000:100_000].tolist() == expected.coef[0].tolist()


@pytest.mark.parametrize(
    "options", [{"rho": 0.0}, {"k": 1.0}, {"fit_intercept": False}, {"max_norm": 20.0}], ids=str
)
def test_a_short_run_goes_most_of_the_way_on_small_features_and_far_targets(options):
    problem = problem_with("squared_error", n=20, alpha=1e-4, **options)
    problem = changed(
        problem, X=problem.design.X / 100, y=problem.loss.y + 1e3 * problem.design.fit_intercept
    )
    best = solve_newton(problem, tol=1e-6, max_iter=50)
    start = evaluate(
        problem, np.zeros(5), problem.loss.y.mean() * problem.design.fit_intercept
    ).objective
    found = solve_bandit(problem, epochs=25, seed=0)
    assert found.objective - best.objective < 0.1 * (start - best.objective)
    assert problem.design.fit_intercept or found.intercept == 0


def test_even_a_single_step_counts():
    problem = problem_of(np.ones((1, 1)), np.ones(1), "absolute_error", 2.0, 1.0, 0.0, None, False)
    game = Game(problem, 0)
    Schedule(problem, game, 1).begin_stage(0.5)
    game.advance(1)
    assert solve_bandit(problem, epochs=1, seed=0).coef == game.model.w > 0


def test_an_average_covers_the_models_since_its_mark():
    game = Game(problem_with(n=10), 0)
    game.run.step_x, game.run.longest, models = 0.1, 9.0, []
    game.advance(2)
    mark = game.mark()
    for done in 3, 4, 5:
        game.advance(done)
        models.append(np.append(*game.units.model(game.model.w, game.run.b)))
    assert np.append(*game.average_since(mark)) == pytest.approx(np.mean(models, axis=0))


def test_on_wide_sparse_data_the_penalty_waits_but_is_paid_in_full():
    X = sparse.csr_array((np.ones(60), np.arange(60), np.arange(0, 61, 3)))
    game = Game(problem_of(X, np.ones(20), "hinge", 2.0, 1.0, 1.0), 0)
    game.advance(3 * game.run.block)
    assert game.run.block > 1
    assert game.run.summed == 3


@pytest.mark.parametrize("loss", LOSS_CODES)
def test_the_compiled_losses_are_the_certificates(loss):
    scores = np.array([-800, -2.0, -0.5, 0.0, 0.5, 3.0, 800, -1.5])
    problem = problem_of(scores[:, None], np.array([1.0, -1] * 4), loss, 2.0, 1.0, 1.0)
    residuals = problem.residuals(np.ones((1, 1)), np.zeros(1))
    found = [
        loss_and_slope(LOSS_CODES[loss], *row) for row in zip(scores, problem.loss.y, strict=True)
    ]
    exact = problem.loss.values(residuals), problem.loss.slopes(residuals)[0]
    assert np.transpose(found) == pytest.approx(np.array(exact), rel=1e-14)


@pytest.mark.parametrize("loss", ["hinge", "squared_error", "absolute_error"])
@pytest.mark.parametrize("fit_intercept", [False, True])
def test_standardising_keeps_the_problem(loss, fit_intercept):
    problem = problem_with(loss, n=20, max_norm=50.0, fit_intercept=fit_intercept)
    X = problem.design.X * [1e3, 0, 1, 1, 0] + [0, 0, 100, 0, 7]
    problem = changed(problem, X=X, y=problem.loss.y * (1 if loss == "hinge" else 9))
    rows, units = standardise(problem)
    assert units.used.tolist() == [0, 2, 3, 4]
    assert (units.centres != 0).tolist() == [False, fit_intercept, False, fit_intercept]
    assert 1 <= np.abs(rows.values).max() < 4
    assert np.abs(rows.y).mean() == pytest.approx(1)

    w, b = np.array([0.3, -0.2, 0.5, 0.1]), 0.4 * fit_intercept
    X = sparse.csr_array((rows.values, rows.columns, rows.starts), (20, 4))
    scaled = evaluate(changed(problem, X=X, y=rows.y, alpha=0.0), w, b).objective
    scaled += units.alpha / 2 * np.sum((w / units.scales) ** 2)
    scaled *= units.target_scale ** (2 if loss == "squared_error" else 1)
    assert evaluate(problem, *units.model(w, b)).objective == pytest.approx(scaled, rel=1e-12)
    assert np.linalg.norm(units.model(1e4 * w, b)[0]) == pytest.approx(50)


@pytest.mark.parametrize("max_norm", [None, 0.3])
def test_the_penalty_is_a_proximal_step(max_norm):
    game = Game(problem_with(n=10, alpha=0.5, max_norm=max_norm), 0)
    run, (w, sum_w, stiffness, _) = game.run, game.model
    w[:] = start = np.array([1.0, -2, 0.5, 0, 3])
    stiffness[:] = 1, 10, 0.1, 1, 100
    run.step_x, run.block, run.b, run.sum_b, run.summed = 0.1, 3, 2.0, 5.0, 4
    sum_w.fill(1)
    apply_penalty(run, game.model)

    def excess(pull):
        return np.sqrt(stiffness @ (start / (1 + pull * stiffness)) ** 2) - max_norm

    pull = 0.15 if max_norm is None else optimize.brentq(excess, 0.15, 100)
    assert w == pytest.approx(start / (1 + pull * stiffness), rel=1e-8)
    assert (sum_w.tolist(), run.sum_b, run.summed) == ((w + 1).tolist(), 7.0, 5)


@pytest.mark.parametrize("k", [0.5, 2.0])
@pytest.mark.parametrize("longest", [0.01, 9.0])
def test_each_step_is_algorithm_1(k, longest):
    game = Game(problem_with("squared_error", n=50, k=k, alpha=0.0, rho=0.02), 0)
    run, rows, delta = game.run, game.rows, bandit_game.DELTA if k > 1 else None
    X = sparse.csr_array((rows.values, rows.columns, rows.starts), (50, 5)).toarray()
    X = np.column_stack([X, np.ones(50)])
    run.step_x, run.step_p, run.longest, run.headroom = 0.05, 0.02, longest, 0.25
    for done in range(1, 7):
        x, p, shift = np.append(game.model.w, run.b), game.engine.weights(), run.shift
        run.sum_squares, run.peak = 1.0, -9.0
        height = p * 50 * game.engine.parts[0].average / p.sum()
        game.advance(done)
        residuals = X @ x - rows.y
        steps = np.minimum(0.05 * p.sum(), longest / np.sum(X * X, axis=1))
        moves = x - (2 * steps * residuals)[:, None] * X
        [i] = np.flatnonzero(np.abs(moves - np.append(game.model.w, run.b)).max(axis=1) < 1e-12)
        excess = residuals[i] ** 2 - shift
        assert run.sum_squares == pytest.approx(1 + excess**2 / max(height[i], 1))
        if k > 1:
            surplus = 2 * (p.sum() - 1)
            assert run.shift - shift == pytest.approx(surplus * 2 / 50 / 0.02, abs=1e-12)
            push = 0.02 * excess - 2 * surplus
        else:
            assert (run.shift - shift, run.peak) == pytest.approx((excess / 25 / height[i], excess))
            push = 0.02 * (excess - 0.25)
        gain = np.eye(50)[i] * 50**-k * push * p.sum() / p[i]
        expected = mirror_step(p, gain, rho=0.02, k=k, delta=delta)
        assert game.engine.weights() == pytest.approx(expected, rel=1e-10)


def test_where_the_engine_refuses_steps_the_adversary_takes_them_in_batches():
    game = Game(problem_with(n=80, k=10.0, rho=40.0), 0)
    game.run.step_x, game.run.step_p, game.run.longest = 0.1, 1.0, 9.0
    game.advance(160)
    assert game.run.done == 160
    assert 10 <= game.engine.dense_steps <= 2 * bandit_game.BATCHES_PER_EPOCH
    assert not game.model.held.any()
    assert game.engine.weights().min() == pytest.approx(bandit_game.DELTA / 80)


def test_a_rebuild_that_is_paid_for_spares_a_dense_step():
    game = Game(problem_with(n=64), 0)
    game.run.step_x, game.run.step_p, game.run.longest = 0.1, 0.01, 9.0
    game.engine.parts[0].lifetime = 2
    game.advance(5)
    assert (game.run.done, game.engine.rebuilds, game.engine.dense_steps) == (5, 1, 0)
    assert not game.model.held.any()


@pytest.mark.parametrize("k", [1.0, 1.5, 2.0])
def test_only_k_below_1_has_a_pole(k):
    problem = problem_with(n=10, k=k)
    game = Game(problem, 0)
    Schedule(problem, game, 1).begin_stage(1.0)
    assert (game.run.headroom, game.run.step_p) == pytest.approx((0, 0.3 * 0.1**0.5))


def test_a_short_run_and_a_huge_ball_do_not_lengthen_the_steps():
    problem = problem_with(n=10, rho=1e6)
    game = Game(problem, 0)
    Schedule(problem, game, 1).begin_stage(1.0)
    squares = np.sum(game.rows.values**2) / 10 + 1
    assert (game.run.step_x, game.run.step_p) == pytest.approx((8 / squares, 0.3))


@pytest.mark.parametrize(("weight", "squares", "shift"), [(4.0, 1.0, 1.025), (0.01, 4.0, 2.0)])
def test_a_heavy_row_counts_for_less_and_a_light_one_moves_the_shift_at_most_half_way(
    weight, squares, shift
):
    game = Game(problem_with(n=10, k=1.0), 0)
    _push(game.run, game.engine.parts[0], 3.0, weight)
    assert (game.run.sum_squares, game.run.shift) == pytest.approx((squares, shift))


def test_held_pushes_add_up_and_misses_take_no_step():
    game = Game(problem_with("absolute_error", n=2, k=1.0, fit_intercept=False), 0)
    game.engine.update(1, -np.log(3))  # binds, so the first row is likelier but not threefold
    game.run.step_p, game.run.shift, game.run.shift_rate, game.run.holding = 1.0, 0.0, 0.0, True
    game._darts[:4] = [0.1, 0.9], [0.9, 0.9], [0.9, 0.1], [0.4, 0.6]
    game.advance(3)
    assert game.run.thrown == 4
    expected = [2, 1] * np.abs(game.rows.y) / (2 * game.engine.weights())
    assert game.model.held == pytest.approx(expected)


def test_a_refused_push_on_the_first_row_is_not_lost():
    game = Game(problem_with("absolute_error", n=1, rho=9.0, fit_intercept=False), 0)
    game.run.step_p, game.run.shift = 0.5, 0.0
    game.engine.parts[0].stale = True
    game.advance(1)
    assert game.engine.weights() == pytest.approx([1.5])


def test_a_refused_push_moves_the_weights_as_a_taken_one_does():
    taken, refused = (Game(problem_with(n=5, k=3.0), 0) for _ in range(2))
    refused.engine.parts[0].stale = True
    for game in taken, refused:
        game.run.step_p = 0.05
        game.advance(1)
    assert (taken.engine.dense_steps, refused.engine.dense_steps) == (0, 1)
    assert refused.engine.weights() == pytest.approx(taken.engine.weights(), rel=1e-12)


def test_without_an_adversary_a_step_is_the_one_at_uniform_weights():
    plain, robust = (Game(problem_with(n=10, k=1.0), 0) for _ in range(2))
    robust.run.step_p = 1e-12
    for game in plain, robust:
        game.run.step_x, game.run.longest = 0.1, 9.0
        game.advance(5)
    assert plain.model.w == pytest.approx(robust.model.w)


def test_darts_are_renewed(monkeypatch):
    monkeypatch.setattr(bandit_game, "DARTS", 20)
    game = Game(problem_with(n=10), 0)
    first = game._darts.copy()
    game.advance(9)
    assert (game.run.done, game.run.thrown) == (9, 1)
    assert not np.any(game._darts == first)


def test_the_schedule_follows_the_spread_of_the_losses_and_the_pole():
    problem = problem_with(n=200, k=-1.0, rho=1.0)
    game = Game(problem, 0)
    run, schedule = game.run, Schedule(problem, game, 400)
    schedule.begin_stage(1.0)
    first_x, squares = run.step_x, np.sum(game.rows.values**2) / 200 + 1
    assert first_x == pytest.approx(8 / squares / 8**0.5)
    assert (run.step_p, run.headroom) == pytest.approx((0.15 * 0.1, 0.2**2 / 2))
    run.done, run.sum_squares, run.peak = 10, 40.0, 30.0
    schedule.begin_stage(0.5)
    assert (run.step_x, run.step_p) == pytest.approx((first_x / 4, 0.15 * 0.5 / 60))
    assert (run.headroom, run.peak, run.sum_squares) == pytest.approx((15, 24, 0))
    run.done, run.sum_squares, run.peak = 20, 640.0, 0.0
    schedule.begin_stage(1.0)
    assert run.step_p == pytest.approx(0.15 * 0.1 / 8)
    run.done = 30
    schedule.begin_stage(1.0)
    assert run.step_p == pytest.approx(0.15 * 0.1 / 4)  # The spread at most halves.


def test_the_adversarys_step_grows_as_the_losses_vanish_but_stays_finite():
    problem = problem_with(n=10)
    game = Game(problem, 0)
    schedule, steps = Schedule(problem, game, 1), []
    for game.run.done in range(1100):  # more halvings than a float can take
        schedule.begin_stage(1.0)
        steps.append(game.run.step_p)
    assert 1e3 * steps[0] < steps[-1] == steps[-2] < np.inf


def test_the_step_sizes_fall_evenly_to_zero(monkeypatch):
    shares = []
    monkeypatch.setattr(Schedule, "begin_stage", lambda self, left: shares.append(left))
    solve_bandit(problem_with(n=4), epochs=1, seed=0)
    assert shares == [7 / 8, 5 / 8, 3 / 8, 1 / 8]  # what is left in the middle of each stage


def test_a_short_run_is_seeded_and_reports_progress_in_bounded_stages(monkeypatch):
    monkeypatch.setattr(bandit, "STAGES", 2)
    monkeypatch.setattr(bandit, "STAGE_WORK", 200)
    problem, calls = problem_with(n=30), []
    found = solve_bandit(problem, epochs=2, seed=1, progress=lambda *call: calls.append(call))
    assert calls == [(done, 60) for done in range(12, 61, 12)]
    assert found.n_iter == 2
    assert found.objective <= np.log(2) * (1 + 1e-15)  # never worse than the start
    problem = problem_with("squared_error", n=30)
    same, again, other = (solve_bandit(problem, epochs=2, seed=s).objective for s in (1, 1, 2))
    assert same == again != other


@pytest.mark.heavy
def test_no_compiled_run_is_long_so_ctrl_c_is_answered():
    rng = np.random.default_rng(0)
    problem = problem_of(
        rng.normal(size=(20, 2000)), np.arange(20.0), "squared_error", 2.0, 1.0, 1.0
    )
    calls = [0]

    def interrupt(done, total):
        calls.append(done)
        if len(calls) == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        solve_bandit(problem, epochs=10**9, seed=0, progress=interrupt)
    assert all(0 < (late - early) * 2000 <= 2**24 for early, late in pairwise(calls))


@pytest.mark.parametrize("loss", LOSS_CODES)
@pytest.mark.parametrize("X", [np.zeros((1, 2)), np.zeros((3, 2)), np.ones((3, 1))], ids=str)
@pytest.mark.parametrize("alpha", [0.0, 1.0])
def test_data_with_nothing_to_learn(loss, X, alpha):
    problem = problem_of(X, np.ones(len(X)), loss, 2.0, 1.0, alpha, fit_intercept=X.any())
    found = solve_bandit(problem, epochs=2, seed=0)
    assert not found.coef.any()
    assert found.objective <= evaluate(problem, found.coef, 0.0).objective


@pytest.mark.parametrize(
    ("options", "epochs", "message"),
    [
        ({}, 0, "max_iter must be at least 1"),
        ({"loss": "multinomial"}, 1, "Only binary"),
        ({"sample_weight": np.ones(10)}, 1, "no sample_weight"),
    ],
)
def test_what_it_does_not_serve(options, epochs, message):
    with pytest.raises(ValueError, match=message):
        solve_bandit(changed(problem_with(n=10), **options), epochs=epochs, seed=0)


def test_a_column_whose_squares_underflow_does_no_harm():
    problem = problem_with(n=10, alpha=0.0)
    found = solve_bandit(changed(problem, X=problem.design.X * 1e-160), epochs=1, seed=0)
    assert found.objective <= np.log(2) * (1 + 1e-15)


def test_targets_far_from_zero_are_centred_and_scaled():
    X, y = np.array([[1.0], [2.0], [4.0]]), 1e6 + np.array([-3.0, 0.0, 3.0])
    rows, _ = standardise(problem_of(X, y, "squared_error", 2.0, 1.0, 0.1))
    assert rows.y == pytest.approx([-1.5, 0, 1.5], abs=1e-9)
