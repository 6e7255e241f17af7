"""The checker trusts nothing: a changed file or changed data give a refusal, or true bounds."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import reference
from tests.certificates import SIZES, cases, simple
from tests.linear_problems import LOSSES

pytestmark = pytest.mark.heavy

NUMBERS = ["coef", "intercept", "depth", "price", "weights", "slopes"]
CHANGES = [
    lambda x, rng: 0 * x,
    lambda x, rng: -x,
    lambda x, rng: x * 1.01,
    lambda x, rng: x * 0.99,
    lambda x, rng: x + 0.01,
    lambda x, rng: x * np.abs(x),
    lambda x, rng: x * rng.uniform(0.9, 1.1, x.shape),
    lambda x, rng: x * (rng.random(x.shape) < 0.8),
    lambda x, rng: np.sign(x) * 1e308,
    lambda x, rng: x * 1e-310,
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("checker") / "certificate.json"


def assert_true_bounds(case, path, witness, optimum):
    path.write_text(json.dumps(witness))
    checked = case.check(path)
    assert checked.lower <= optimum.objective_ * (1 + 1e-12) + 1e-20
    assert checked.upper >= (optimum.objective_ - optimum.gap_) * (1 - 1e-12)
    return checked


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("size", [{"rho": 2.0, "k": 1}, {"temperature": 0.5}], ids=str)
def test_the_bounds_hold_the_optimum_of_cvxpy(loss, size, path):
    case = simple(loss, **size)
    case.witness(path)
    checked = case.check(path)
    optimum = simple(loss, solver="reference", **size).fitted().objective_
    assert checked.lower <= optimum <= checked.upper + 1e-7
    assert checked.gap < 2e-6 * optimum


@settings(max_examples=settings().max_examples // 4)
@given(case=cases(), seed=st.integers(0, 99))
def test_changed_numbers_leave_the_bounds_true(case, seed, path):
    rng, optimum = np.random.default_rng(seed), case.fitted()
    witness, objective = case.witness(path, optimum), case.check(path).upper
    for name in NUMBERS:
        for change in rng.choice(CHANGES, 4, replace=False):
            changed = witness | {name: change(np.array(witness[name]), rng).tolist()}
            try:
                checked = assert_true_bounds(case, path, changed, optimum)
            except ValueError:
                assert name not in ("depth", "slopes")  # any finite values of these will do
                continue
            if name not in ("coef", "intercept"):
                assert checked.upper >= objective * (1 - 1e-9) - 1e-13


@settings(max_examples=settings().max_examples // 3)
@given(case=cases(), data=st.data())
def test_a_witness_of_another_problem_gives_true_bounds_for_this_one(case, data, path):
    """The witness has the greatest lower bound for the old problem, so it tempts the checker."""
    kept = {name: case.settings[name] for name in ("k", "alpha", "max_norm", "fit_intercept")}
    others = [
        *(case._replace(settings=kept | size) for size in SIZES),
        case._replace(settings=case.settings | {"k": -case.settings["k"]}),
        case._replace(settings=case.settings | {"alpha": 1e-4, "max_norm": None}),
        case._replace(X=case.X * 1.5),
        case._replace(y=np.roll(case.y, 1), rows={}),
        *(case._replace(rows=case.rows | {name: each[::-1]}) for name, each in case.rows.items()),
        *6 * [case._replace(settings=case.settings | {"fit_intercept": True})],
    ]
    other = data.draw(st.sampled_from(others))
    optimum = other.fitted()
    old, new = case.witness(path), other.witness(path, optimum)
    if len(old["weights"]) == len(new["weights"]):
        assert_true_bounds(other, path, old | {"problem": new["problem"]}, optimum)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_intercept_cannot_be_ignored(loss, path):
    case = simple(loss)
    case = case._replace(X=case.X + 3)
    without = case._replace(settings=case.settings | {"fit_intercept": False})
    witness, optimum = without.witness(path), case.fitted()
    assert without.check(path).lower > 1.01 * optimum.objective_
    witness["problem"]["fit_intercept"] = True
    assert_true_bounds(case, path, witness, optimum)


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("chance", [0.1, 0.37])
def test_the_entropy_of_ten_classes_cannot_be_overstated(fit_intercept, chance, path):
    """Chances of 0.1 ignore the common class, and nine chances of 0.37 sum to more than 1."""
    case = simple("multinomial", rho=0, fit_intercept=fit_intercept)
    case = case._replace(X=np.zeros((30, 1)), y=np.arange(30).clip(0, 9))
    forged = case.witness(path) | {"slopes": np.full((10, 30), chance).tolist()}
    assert_true_bounds(case, path, forged, case.fitted())


def test_cancellation_that_floats_cannot_see(path):
    """In floats 1e17 + 1 - 1e17 is 0, and this model seems to fit exactly."""
    X, y = np.array([[1e17, 1, -1e17]] * 2), np.zeros(2)
    case = simple("absolute_error", alpha=1e-300, fit_intercept=False)._replace(X=X, y=y)
    path.write_text(json.dumps(case.witness(path) | {"coef": [[1, 1, 1]]}))
    assert case.check(path).upper == pytest.approx(1)


def test_it_states_the_problem(path):
    case = simple("hinge", radius=0.25, k=1, max_norm=3)
    rows = {"sample_weight": 2, "sample_group": [(i % 3, "a") for i in range(24)]}
    case = case._replace(y=np.where(case.y > 0, "yes", "no"), rows=rows)
    case.witness(path)
    assert str(case.check(path)).splitlines()[:-1] == [
        "Minimise: the largest mean loss in the ball with k = 1.0 and radius = 0.25, "
        "plus (0.05 / 2) |coef|^2",
        "Subject to: |coef| <= 3.0",
        "Loss: hinge, max(0, 1 - y u)",
        "Score: u = coef . x + intercept",
        "Data: 24 rows of 2 features",
        "Classes: y = -1 for 'no', y = 1 for 'yes'",
        "Sample weights: counts that sum to 48",
        "Groups: 3; each row's loss is its group's mean loss",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 2', "has format 2, and this checker reads format 1"),
        ('"format": 1', '"format": 1, "gap": 0', "unknown field `gap`"),
        ('"format": 1', '"a": ' + "[" * 3000, "not a valid certificate"),
        ('"format": 1', '"format": 1' + " " * 10**6, "bytes, but these data allow"),
        ("]]}", "]", "not a valid certificate"),
        ('"depth"', '"width"', "not a valid certificate"),
        ('"alpha": 0.05', '"alpha": NaN', "not a valid certificate"),
        ('"alpha": 0.05', '"alpha": 1e999', r"problem\.alpha"),
        ('"alpha": 0.05', '"alpha": -1', r"problem\.alpha"),
        ('"alpha": 0.05', '"alpha": 0', "give alpha > 0 or a max_norm"),
        ('"alpha": 0.05', '"alpha": 0.05, "share": 1', "exactly one of"),
        ('"log_loss"', '"huber"', "loss must be one of"),
        ('"log_loss"', '"multinomial"', "coef must be 2 by 2"),
        ('"max_norm": null', '"max_norm": 1e-3', "longer than its max_norm"),
        ('"fit_intercept": true', '"fit_intercept": false', "has an intercept"),
        ('"grouped": false', '"grouped": true', "with sample_group"),
        ('"weights": [', '"weights": [-', r"weights\[0\]"),
        ('"slopes": [[', '"slopes": [[0, ', "slopes must be 1 by 24"),
    ],
    ids=lambda text: text[:30],
)
def test_a_damaged_file_is_refused(old, new, message, path):
    case = simple()
    text = json.dumps(case.witness(path))
    assert old in text
    path.write_text(text.replace(old, new))
    with pytest.raises(ValueError, match=message):
        case.check(path)


def test_data_that_do_not_fit_are_refused(path):
    case = simple()
    case.witness(path)
    X, y = case.X, case.y
    for arguments, options, message in [
        ((X[1:], y[1:]), {}, "weights must be 1 by 23"),
        ((X[:, :1], y), {}, "coef must be 1 by 1"),
        ((X[:, 0], y), {}, "X must be a matrix"),
        ((sparse.csr_array(X * np.inf), y), {}, "finite numbers"),
        ((X, y[1:]), {}, "y must have an entry for each"),
        ((X, np.arange(24)), {}, "needs two classes"),
        ((X, np.where(y > 0, np.nan, 0)), {}, "missing label"),
        ((X, y), {"sample_weight": np.ones(24)}, "without sample_weight"),
    ]:
        with pytest.raises(ValueError, match=message):
            reference.check_certificate(path, *arguments, **options)


def test_a_file_of_format_1_may_be_laid_out_in_any_way(path):
    """Half the distance between two rows is the least error of the worse one."""
    problem = {"loss": "absolute_error", "k": 2, "radius": "inf", "alpha": 1, "max_norm": None}
    problem |= {"fit_intercept": True, "weighted": False, "grouped": False}
    witness = {"format": 1, "problem": problem, "coef": [[0]], "intercept": [2], "depth": 0}
    witness |= {"price": 0, "weights": [1, 1], "slopes": [[1, -1]]}
    path.write_text(json.dumps(witness, indent=8, sort_keys=True))
    checked = reference.check_certificate(path, [[7], [7]], [1, 3])
    assert 1 - 1e-15 < checked.lower <= 1 <= checked.upper < 1 + 1e-15
