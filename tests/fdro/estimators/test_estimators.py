import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fdro import RobustClassifier, RobustRegressor, robust_risk
from tests.linear_problems import REGRESSION, sample

X, LABELS = sample("log_loss", rows=60)
_, TARGETS = sample("squared_error", rows=60)
regressions = pytest.mark.parametrize("loss", REGRESSION)
classifications = pytest.mark.parametrize("loss", ["log_loss", "hinge"])


@pytest.mark.filterwarnings("ignore:the best model is constant")  # the checks fit random labels
@pytest.mark.heavy
@parametrize_with_checks(
    [
        RobustClassifier(),
        RobustClassifier("hinge"),
        RobustRegressor(),
        RobustRegressor("absolute_error"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_fitted_attributes_describe_the_model():
    model = RobustRegressor(k=1, radius=0.1, alpha=0.2).fit(X, TARGETS)
    losses = (model.predict(X) - TARGETS) ** 2
    risk = robust_risk(losses, k=1, rho=6)
    assert model.objective_ == pytest.approx(risk + 0.1 * model.coef_ @ model.coef_, rel=1e-13)
    assert model.weights_ @ losses == pytest.approx(risk, rel=1e-13)
    assert_array_equal(np.argsort(model.weights_), np.argsort(losses))
    assert 0 <= model.gap_ <= 1e-6 * model.objective_
    assert model.solve_time_ > 0


def test_a_data_frame_with_text_labels_in_a_grid_search_and_a_pickle():
    frame, labels = (
        pd.DataFrame(X, columns=["a", "b"]),
        pd.Series(np.where(LABELS > 0, "no", "yes")),
    )
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), RobustClassifier())
    search = GridSearchCV(pipeline, {"robustclassifier__k": [0, 2]}, cv=2).fit(frame, labels)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert list(restored[-1].feature_names_in_) == ["a", "b"]
    assert list(restored.classes_) == ["no", "yes"]
    assert restored.score(frame, labels) > 0.8
    assert_allclose(np.exp(restored.predict_log_proba(frame)), search.predict_proba(frame))


def test_a_row_of_weight_zero_is_absent_and_so_is_its_class():
    counts = np.arange(60) % 3
    labels = np.where(counts == 0, 7, LABELS)
    model = RobustClassifier(tol=1e-10).fit(X, labels, counts)
    repeated = RobustClassifier(tol=1e-10).fit(X.repeat(counts, axis=0), labels.repeat(counts))
    assert_allclose(model.predict_proba(X), repeated.predict_proba(X), atol=1e-7)
    assert_allclose(
        model.weights_, np.bincount(np.arange(60).repeat(counts), repeated.weights_), atol=1e-7
    )


def test_sparse_input_with_repeated_entries_is_read_as_their_sum_and_left_alone():
    halves = sparse.csr_matrix((X[:, [1, 0, 1, 0]].ravel() / 2, [1, 0] * 120, 4 * np.arange(61)))
    model = RobustRegressor().fit(halves, TARGETS)
    assert_allclose(model.coef_, RobustRegressor().fit(X, TARGETS).coef_)
    assert halves.nnz == 240


@classifications
def test_the_fit_leaves_the_kink_where_every_loss_ties(loss):
    model = RobustClassifier(loss, radius=0.5, fit_intercept=False).fit(X, LABELS)
    assert model.objective_ < 0.98 * (np.log(2) if loss == "log_loss" else 1)


@classifications
def test_a_huge_radius_gives_the_constant_model_and_says_why(loss):
    with pytest.warns(UserWarning, match="constant.*smaller rho or radius") as caught:
        model = RobustClassifier(loss, radius=20).fit(X, LABELS)
    assert caught[0].filename == __file__
    assert not model.coef_.any()
    assert model.gap_ <= 1e-6


@classifications
def test_separable_classes_without_a_penalty(loss):
    with pytest.warns(ConvergenceWarning, match="separable.*max_norm"):
        model = RobustClassifier(loss, alpha=0).fit(X, X[:, 0] > 0)
    assert model.gap_ == np.inf
    assert model.n_iter_ <= 25
    model.set_params(max_norm=500).fit(X, X[:, 0] > 0)
    assert np.linalg.norm(model.coef_) == pytest.approx(500)


@regressions
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_array])
def test_a_line_far_from_the_origin(form, loss):
    x = np.arange(20.0)[:, None]
    model = RobustRegressor(loss).fit(form(x), 100 + 2 * x[:, 0])
    assert_allclose([*model.coef_, model.intercept_], [2, 100], atol=1e-4)


@regressions
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_scaling_the_targets_scales_the_fit(scale, loss):
    alpha = 1e-4 if loss == "squared_error" else 1e-4 / scale
    model, plain = RobustRegressor(loss, alpha=alpha), RobustRegressor(loss).fit(X, TARGETS)
    assert_allclose(model.fit(X, scale * TARGETS).coef_, scale * plain.coef_, rtol=1e-6)
    assert model.n_iter_ == plain.n_iter_


@regressions
def test_constant_targets_need_no_warning(loss):
    model = RobustRegressor(loss).fit(X, np.full(60, 0.1))
    assert (model.intercept_, model.objective_, model.gap_) == (0.1, 0, 0)


@pytest.mark.parametrize(
    ("settings", "scale", "message"),
    [
        ({"max_iter": 1}, 1, "reached max_iter after 1 steps, with a gap of .* raise max_iter"),
        ({"max_iter": 1, "alpha": 0}, 1, "reached max_iter .* before it had converged"),
        ({}, 1e20, "stopped by rounding .* scale the data"),
    ],
)
def test_an_unfinished_fit_warns(settings, scale, message):
    with pytest.warns(ConvergenceWarning, match=message):
        model = RobustClassifier(**settings).fit(X * scale, LABELS)
    assert model.score(X * scale, LABELS) > 0.8


@pytest.mark.parametrize(
    ("settings", "data", "message"),
    [
        ({"loss": "squared_error"}, {}, "loss must be 'log_loss' or 'hinge'"),
        ({"solver": "lbfgs"}, {}, "solver must be"),
        ({"fit_intercept": "no"}, {}, "fit_intercept must be"),
        ({"k": 11}, {}, "k must"),
        ({"rho": 1, "radius": 1}, {}, "not both"),
        ({"share": 0.5, "radius": 1}, {}, "share or radius, not both"),
        ({"share": 0}, {}, "share must lie in"),
        ({"share": 1.5}, {}, "share must lie in"),
        ({}, {"sample_group": [1, 2]}, "sample_group must have 60 entries"),
        ({}, {"sample_group": [1] * 59 + [None]}, "sample_group has a missing label"),
        ({"solver": "bandit", "share": 0.5}, {}, "'bandit'.*share"),
        ({"solver": "bandit"}, {"sample_group": LABELS}, "'bandit'.*group"),
        ({"solver": "bandit", "radius": np.inf}, {}, "'bandit'.*radius"),
        ({"solver": "bandit", "temperature": 1}, {}, "'bandit'.*temperature"),
        ({"alpha": -1}, {}, "alpha must"),
        ({"alpha": np.nan}, {}, "alpha must"),
        ({"tol": 0}, {}, "tol must"),
        ({"max_norm": 0}, {}, "max_norm must"),
        ({"max_iter": 0}, {}, "max_iter must"),
        ({}, {"X": X[:, :1] * 1e200}, "scale X"),
        ({}, {"y": np.ones(60)}, "one class only"),
        ({}, {"sample_weight": -np.ones(60)}, "sample_weight must not be negative"),
        ({"loss": "hinge"}, {"y": np.arange(60) % 3}, "Only binary .* hinge"),
        ({"solver": "bandit"}, {"y": np.arange(60) % 3}, "Only binary .* 'bandit'"),
        ({"solver": "bandit"}, {"sample_weight": np.full(60, 1.5)}, "only whole numbers"),
    ],
)
def test_a_refused_fit_names_the_cause_and_leaves_the_last_one_whole(settings, data, message):
    model = RobustClassifier().fit(X, LABELS)
    before = model.predict(X)
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(**{"X": X, "y": LABELS} | data)
    assert_array_equal(model.predict(X), before)


def test_only_the_log_loss_has_probabilities():
    assert not hasattr(RobustClassifier("hinge"), "predict_proba")
    assert not hasattr(RobustClassifier("hinge"), "predict_log_proba")


def test_masked_entries_are_refused():
    values = np.ma.masked_equal([1.0, 2.0, -999.0], -999)
    for X, y in [(values[:, None], [1, 2, 3]), ([[1], [2], [3]], values)]:
        with pytest.raises(ValueError, match="masked entries"):
            RobustRegressor().fit(X, y)


@pytest.mark.parametrize("kind", ["datetime64[ns]", "datetime64[s, UTC]", "timedelta64[s]"])
def test_dates_are_refused_by_fit_and_by_predict(kind):
    numbers = pd.DataFrame({"a": X[:, 0], "when": np.arange(60)})
    for columns in (["a", "when"], ["when"]):
        dates = numbers.astype({"when": kind})[columns]
        with pytest.raises(ValueError, match="'when' holds dates or durations"):
            RobustRegressor().fit(dates, TARGETS)
        with pytest.raises(ValueError, match="'when' holds dates or durations"):
            RobustRegressor().fit(numbers[columns], TARGETS).predict(dates)


def test_bad_column_names_are_refused_before_any_work(monkeypatch):
    monkeypatch.delattr("fdro._estimators.linear_model.solve_conditioned")
    with pytest.raises(TypeError, match="string names"):
        RobustRegressor().fit(pd.DataFrame(np.eye(2), columns=["a", 1]), [0, 1])


def test_decimal_targets_and_one_weight_for_all_rows():
    decimals = [Decimal(repr(value)) for value in TARGETS.tolist()]
    model = RobustRegressor().fit(X, decimals, sample_weight=2.0)
    doubled = RobustRegressor().fit(X.repeat(2, axis=0), TARGETS.repeat(2))
    assert model.objective_ == pytest.approx(doubled.objective_, rel=1e-6)


def test_underflow_is_no_error_whatever_numpy_is_told():
    labels = np.digitize(X[:, 0], [-0.5, 0.5])
    with np.errstate(all="raise"):
        model = RobustClassifier(k=1, radius=1, alpha=1e-6).fit(100 * X, labels)
        assert model.predict_proba(1000 * X).min() == 0
        assert np.isfinite(model.predict_log_proba(1000 * X)).all()
        assert model.score(100 * X, labels) == 1


def test_a_large_problem_is_refused_by_the_reference_solver():
    rows = np.arange(200_000.0)
    with pytest.raises(ValueError, match=r"200,000 rows.*'auto'"):
        RobustRegressor(solver="reference").fit(rows[:, None], rows)


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (RobustClassifier(), np.where(LABELS > 0, "yes", "no")),
        (RobustClassifier(), np.digitize(TARGETS, [0, 1.5])),
        (RobustClassifier("hinge"), LABELS),
        (RobustRegressor("absolute_error"), TARGETS),
    ],
)
def test_the_rows_losses_give_the_objective_on_any_rows(model, y):
    losses = model.fit(X, y)._row_losses(X, y)
    ridge = model.alpha / 2 * np.sum(model.coef_**2)
    assert robust_risk(losses, rho=model.rho_) + ridge == pytest.approx(model.objective_, rel=1e-12)
    assert_allclose(model._row_losses(X[:1], y[:1]), losses[:1])
