"""`certify`, and `gap_` itself, held against the checker in ball arithmetic."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import fdro
from tests.certificates import cases, simple
from tests.linear_problems import LOSSES, plain_logistic

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("certify") / "certificate.json"


def checked_fit(case, path):
    """The fit, its certificate and the checker's bounds, which bear out what both claim."""
    model = case.fitted()
    certificate = case.certify(model)
    certificate.save(path)
    checked = case.check(path)
    # A temperature charges even for the rounding of uniform weights to floats.
    proved = checked.lower + case.settings.get("temperature", 0) * np.spacing(1.0) ** 2
    assert certificate.lower <= np.nextafter(proved, 1e300)
    assert checked.upper <= certificate.upper * (1 + 1e-9) + 1e-300
    assert model.objective_ - model.gap_ <= proved + 1e-15 * checked.upper
    return model, certificate, checked


@settings(max_examples=settings().max_examples // 3)
@given(case=cases(), length=st.sampled_from([0, 0.01, 0.5]))
def test_the_checker_proves_the_gap_of_a_fit_and_of_any_other_model(case, length, path):
    best, certificate, checked = checked_fit(case, path)
    assert checked.upper == pytest.approx(best.objective_, rel=1e-9, abs=1e-13)
    assert certificate.gap <= best.gap_ + 1e-9 * checked.upper + 1e-13

    coef = np.random.default_rng(0).normal(size=best.coef_.shape)
    certificate = case.certify(coef=coef * length / np.linalg.norm(coef))
    certificate.save(path)
    checked = case.check(path)
    assert checked.upper == pytest.approx(certificate.upper, rel=1e-9)
    assert checked.gap == pytest.approx(
        checked.upper - best.objective_, abs=1e-6 * best.objective_ + 1e-13
    )


@settings(max_examples=settings().max_examples // 5, phases=[Phase.generate])
@given(case=cases(extreme=True))
def test_the_gap_is_true_at_extreme_scales(case, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the gap may be large, but not false
        checked_fit(case, path)


@pytest.mark.parametrize("loss", LOSSES)
def test_large_offsets_do_not_loosen_the_certificate(loss, path):
    case = simple(loss, k=0)
    case = case._replace(X=case.X + 1e9, y=case.y + 1e8 * loss.endswith("error"))
    model, certificate, checked = checked_fit(case, path)
    assert max(certificate.gap, checked.gap) <= model.gap_ + 1e-12


@pytest.mark.parametrize("loss", ["log_loss", "multinomial"])
def test_scikit_learn_solves_the_plain_problem_and_not_the_robust_one(loss):
    case = simple(loss, rho=0)
    case = case._replace(y=np.array(["c", "a", "b"])[case.y.astype(int)])
    plain = plain_logistic(0.05 * case.y.size, tol=1e-10).fit(case.X, case.y)
    model = {"coef": plain.sparsify().coef_, "intercept": plain.intercept_}
    assert case.certify(**model).gap < 1e-8
    assert case.certify(fdro.RobustClassifier(alpha=0.05, share=0.5), **model).gap > 1e-2


@pytest.mark.parametrize("loss", LOSSES)
def test_the_bound_does_not_depend_on_how_the_model_was_fitted(loss):
    with pytest.warns(ConvergenceWarning):
        hasty = simple(loss, max_iter=1).fitted()
    before, case = pickle.dumps(hasty), simple(loss)
    assert case.certify(hasty).lower == pytest.approx(case.fitted().objective_, rel=1e-6)
    assert pickle.dumps(hasty) == before


def test_the_witness_keeps_the_model_that_was_certified(path):
    case, coef, intercept = simple(), np.array([0.5, -0.25]), np.array([0.125])
    certificate = case.certify(coef=coef, intercept=intercept)
    coef[:] = intercept[:] = 9
    certificate.save(path)
    checked = case.check(path)
    assert (checked.coef.tolist(), checked.intercept.tolist()) == ([[0.5, -0.25]], [0.125])


@pytest.mark.parametrize(
    ("settings", "model", "message"),
    [
        ({"alpha": 0}, {"coef": [0, 0]}, "give alpha > 0 or a max_norm"),
        ({}, {"coef": [0, 0, 0]}, r"coef must have shape \(1, 2\)"),
        ({}, {"coef": [0, np.nan]}, "coef contains NaN"),
        ({}, {"coef": [1e200, 0]}, "must be at most 1e\\+100"),
        ({}, {"coef": [0, 0], "intercept": [1, 2]}, "intercept must have 1"),
        ({}, {"intercept": 1}, "goes with coef"),
        ({"fit_intercept": False}, {"coef": [0, 0], "intercept": 1}, "fit_intercept=False"),
        ({"max_norm": 1}, {"coef": [1, 0.001]}, "above max_norm"),
        ({"share": 2}, {"coef": [0, 0]}, "share must"),
    ],
)
def test_refusals(settings, model, message):
    with pytest.raises(ValueError, match=message):
        simple(**settings).certify(**model)


def test_the_model_must_be_ours_and_match_the_data():
    case = simple()
    with pytest.raises(TypeError, match="as coef and intercept"):
        case.certify(plain_logistic(1))
    with pytest.raises(NotFittedError, match="or give coef"):
        case.certify()
    with pytest.raises(ValueError, match="has the classes"):
        case._replace(y=case.y + 5).certify(case.fitted())
    named = case._replace(X=pd.DataFrame(case.X, columns=["a", "b"]))
    with pytest.raises(ValueError, match="feature names"):
        named._replace(X=named.X[["b", "a"]]).certify(named.fitted())


def test_a_fit_that_is_certified_without_its_groups_gets_a_warning():
    X, y, groups = np.arange(6.0)[:, None], [0, 1, 2, 3, 4, 9], [0, 0, 0, 0, 0, 1]
    model = fdro.RobustRegressor().fit(X, y, sample_group=groups)
    assert fdro.certify(model, X, y, sample_group=groups).gap < 1e-5
    with pytest.warns(UserWarning, match="another problem"):
        found = fdro.certify(model, X, y)
    assert fdro.certify(model, X, y, coef=model.coef_, intercept=model.intercept_).gap == found.gap
