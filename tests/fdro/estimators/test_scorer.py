"""`robust_scorer`, and the way of `sample_group` through pipelines and searches."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifierCV, RidgeCV
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    TunedThresholdClassifierCV,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_scorer
from tests.linear_problems import sample

X, TARGETS = sample("squared_error", rows=60)
TWO = np.where(TARGETS > 1, "yes", "no")
THREE = np.array(["low", "middle", "high"])[np.digitize(TARGETS, [0, 2])]
GROUPS = [("site", int(x > 0.5)) for x in X[:, 0] * X[:, 1]]
WEIGHTS = np.arange(60) % 3 + 1


@pytest.mark.parametrize(
    ("loss", "model", "y", "metric", "method"),
    [
        ("log_loss", LogisticRegression(), TWO, metrics.log_loss, "predict_proba"),
        ("log_loss", DecisionTreeClassifier(), THREE, metrics.log_loss, "predict_proba"),
        ("hinge", SVC(), TWO, metrics.hinge_loss, "decision_function"),
        ("zero_one", SVC(), THREE, metrics.zero_one_loss, "predict"),
        ("squared_error", Ridge(), TARGETS[:, None], metrics.mean_squared_error, "predict"),
        ("absolute_error", Ridge(), TARGETS, metrics.mean_absolute_error, "predict"),
        ("squared_error", Ridge(), X**2, metrics.mean_squared_error, "predict"),
        ("zero_one", DecisionTreeClassifier(), X**2 > 1, metrics.zero_one_loss, "predict"),
        (lambda y, u: abs(y - u), Ridge(), TARGETS, metrics.mean_absolute_error, "predict"),
    ],
)
def test_at_radius_zero_it_is_scikit_learns_metric(loss, model, y, metric, method):
    model.fit(X[:30], y[:30])
    expected = metric(y, getattr(model, method)(X), sample_weight=WEIGHTS)
    assert robust_scorer(loss, radius=0)(model, X, y, WEIGHTS) == pytest.approx(-expected)


@pytest.mark.parametrize("size", [{}, {"radius": 0.3, "k": 0}, {"share": 0.2}], ids=str)
def test_it_is_minus_the_robust_risk(size):
    model, scorer = Ridge().fit(X, TARGETS), robust_scorer("squared_error", **size)
    risk = robust_risk((model.predict(X) - TARGETS) ** 2, **size)
    assert pickle.loads(pickle.dumps(scorer))(model, X, TARGETS) == pytest.approx(-risk)


def test_rows_that_lack_a_class_are_scored_by_the_models_classes():
    model, rows = LogisticRegression().fit(X, THREE), THREE == "middle"
    expected = model.predict_log_proba(X[rows])[:, 2].mean()
    assert robust_scorer("log_loss", share=1)(model, X[rows], THREE[rows]) == pytest.approx(
        expected
    )


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="loss must be a function or 'log_loss'"):
        robust_scorer("accuracy")
    with pytest.raises(ValueError, match="share must"):
        robust_scorer("hinge", share=2)
    model = LogisticRegression().fit(X, THREE)
    with pytest.raises(ValueError, match="two classes only"):
        robust_scorer("hinge")(model, X, THREE)
    for loss in ("log_loss", "zero_one"):
        with pytest.raises(ValueError, match="y holds numbers, but the model's classes are text"):
            robust_scorer(loss)(model, X, WEIGHTS)
    with pytest.raises(ValueError, match="loss function must give one value for each of 60 rows"):
        robust_scorer(metrics.zero_one_loss)(model, X, THREE)


def test_groups_pass_through_a_pipeline_in_a_search():
    pipeline = Pipeline([("scale", StandardScaler()), ("fit", RobustRegressor())])
    scorer = robust_scorer("squared_error", radius=np.inf)
    search = GridSearchCV(pipeline, {"fit__radius": [np.inf]}, scoring=scorer, cv=KFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        search.fit(X, TARGETS, sample_group=GROUPS)

    def by_hand(rows):
        model = clone(search.best_estimator_)
        return model.fit(X[rows], TARGETS[rows], fit__sample_group=GROUPS[rows])

    assert np.unique(search.best_estimator_[-1].weights_).size == 2
    assert search.best_estimator_[-1].objective_ == by_hand(slice(None))[-1].objective_
    expected = scorer(by_hand(slice(30)), X[30:], TARGETS[30:], None, GROUPS[30:])
    assert search.cv_results_["split1_test_score"] == pytest.approx([expected])


def test_with_routing_any_model_is_scored_on_its_worst_group():
    with sklearn.config_context(enable_metadata_routing=True):
        worst = robust_scorer("absolute_error", radius=np.inf).set_score_request(sample_weight=True)
        scores = cross_validate(
            Ridge().set_fit_request(sample_weight=False),
            X,
            TARGETS,
            scoring={"worst": worst},
            cv=[(np.arange(60), np.arange(60))],
            params={"sample_group": GROUPS, "sample_weight": WEIGHTS},
        )
    errors = np.abs(Ridge().fit(X, TARGETS).predict(X) - TARGETS)
    sites = np.array([site for _, site in GROUPS])
    means = np.bincount(sites, WEIGHTS * errors) / np.bincount(sites, WEIGHTS)
    assert scores["test_worst"] == pytest.approx([-means.max()])


def test_the_worst_group_is_refused_where_the_groups_do_not_arrive():
    scorer = robust_scorer("squared_error", radius=np.inf)
    search = GridSearchCV(
        RobustRegressor(), {"radius": [0]}, scoring=scorer, cv=2, error_score="raise"
    )
    data = {"X": np.zeros((8, 1)), "y": [0, 0, 0, 4] * 2, "sample_group": [0, 0, 1, 1] * 2}
    with pytest.raises(ValueError, match=r"no sample_group.*metadata routing"):
        search.fit(**data)
    with sklearn.config_context(enable_metadata_routing=True):
        assert search.fit(**data).best_score_ == pytest.approx(-5)


def test_it_takes_sample_weights_beside_other_scorers():
    scoring = {"ours": robust_scorer("squared_error", radius=0), "own": "neg_mean_squared_error"}
    search = GridSearchCV(Ridge(), {"alpha": [1]}, scoring=scoring, refit="ours", cv=2)
    results = search.fit(X, TARGETS, sample_weight=WEIGHTS).cv_results_
    assert results["mean_test_ours"] == pytest.approx(results["mean_test_own"])


def test_it_tunes_a_threshold():
    def tuned(scoring, **metadata):
        model = TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, cv=2)
        return model.fit(X, TWO, **metadata)

    ours, own = tuned(robust_scorer("zero_one", radius=0)), tuned("accuracy")
    assert ours.best_score_ == pytest.approx(own.best_score_ - 1)
    with sklearn.config_context(enable_metadata_routing=True):
        worst = tuned(robust_scorer("zero_one", radius=np.inf), sample_group=TWO)
    assert -0.5 < worst.best_score_ < ours.best_score_
    with pytest.raises(ValueError, match="'log_loss' does not depend on a threshold"):
        tuned(robust_scorer("log_loss"))


@pytest.mark.parametrize(
    ("model", "y", "loss", "own", "offset"),
    [
        (RidgeCV, TARGETS, "squared_error", "neg_mean_squared_error", 0),
        (RidgeClassifierCV, THREE, "zero_one", "accuracy", 1),
    ],
)
def test_it_scores_leave_one_out_predictions(model, y, loss, own, offset):
    ours = model(scoring=robust_scorer(loss, radius=0)).fit(X, y)
    assert ours.best_score_ + offset == pytest.approx(model(scoring=own).fit(X, y).best_score_)


@pytest.mark.parametrize("margin", [30, 408, -408, 5000, -5000])
@pytest.mark.parametrize("model", [LogisticRegression(), RobustClassifier()], ids=str)
def test_the_log_loss_of_a_confident_mistake_is_not_clipped(model, margin):
    model.fit(X, TWO)
    row = (margin - model.intercept_) * model.coef_ / np.sum(model.coef_**2)
    wrong = ["no" if margin > 0 else "yes"]
    assert robust_scorer("log_loss")(model, row, wrong) == pytest.approx(-abs(margin), rel=1e-12)


def test_the_log_loss_is_read_from_logarithms_where_there_are_no_scores():
    model = GaussianNB().fit(X, TWO)
    row = 1e3 * X[:1]
    logs = model.predict_log_proba(row)[0]
    assert (
        robust_scorer("log_loss")(model, row, model.classes_[[logs.argmin()]]) == logs.min() < -800
    )


def test_a_class_that_a_fold_never_saw_has_a_chance_of_zero():
    rest, high = np.flatnonzero(THREE != "high"), np.flatnonzero(THREE == "high")
    scorer = robust_scorer("log_loss")
    scores = cross_val_score(LogisticRegression(), X, THREE, scoring=scorer, cv=[(rest, high)])
    assert scores == pytest.approx([-36.04], abs=0.005)
