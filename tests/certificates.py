"""Problems, and their certificates as files, for the tests of `certify` and of its checker."""

import json
import warnings
from typing import Any, NamedTuple

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

import fdro
import reference
from tests.linear_problems import LOSSES, REGRESSION, sample

EVERY_K = [2.0, 1.0, 0.0, -10.0, -1.0, 0.5, 1 + 1e-9, 1.5, 3.0, 10.0]
SIZES = [
    {},
    *({"rho": rho} for rho in (0.0, 1e-20, 0.5)),
    *({"radius": radius} for radius in (0.1, 3.0, np.inf)),
    *({"share": share} for share in (1e-9, 0.13, 0.5, 1.0)),
    *({"temperature": temperature} for temperature in (0.05, 1.0, 1e20)),
]


class Case(NamedTuple):
    loss: str
    settings: dict[str, Any]
    X: Any
    y: Any
    rows: dict[str, Any]  # sample_weight and sample_group

    def estimator(self):
        kind = fdro.RobustRegressor if self.loss in REGRESSION else fdro.RobustClassifier
        return kind(self.loss.replace("multinomial", "log_loss"), **self.settings)

    def fitted(self):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the best model is constant")
            return self.estimator().fit(self.X, self.y, **self.rows)

    def certify(self, model=None, **given):
        model = self.estimator() if model is None else model
        return fdro.certify(model, self.X, self.y, **given, **self.rows)

    def witness(self, path, model=None):
        self.certify(self.fitted() if model is None else model).save(path)
        return json.loads(path.read_text())

    def check(self, path):
        return reference.check_certificate(path, self.X, self.y, **self.rows)


def simple(loss="log_loss", **settings):
    return Case(loss, {"alpha": 0.05} | settings, *sample(loss), {})


@st.composite
def cases(draw, *, extreme=False):
    """Every loss, k and size; dense or sparse; with or without each of the other options."""
    loss, seed = draw(st.sampled_from(LOSSES)), draw(st.integers(0, 2**16))
    rng = np.random.default_rng(seed)
    n, features = draw(st.sampled_from([(8, 1), (8, 10), (20, 3)]))
    X, y = sample(loss, rows=n, features=features, seed=seed)
    X = np.round(X) if draw(st.booleans()) else X  # ties, zeros and repeated rows
    alpha, max_norm = draw(st.sampled_from([(1e-1, None), (1e-3, None), (1e-2, 0.5), (0.0, 2.0)]))
    settings = {"alpha": alpha, "max_norm": max_norm, "k": draw(st.sampled_from(EVERY_K))}
    settings |= {"fit_intercept": draw(st.booleans()), **draw(st.sampled_from(SIZES))}
    if extreme:
        scale = 10.0 ** draw(st.sampled_from([-40, -8, 0, 8, 40]))
        X = scale * (X * 10 ** rng.uniform(-3, 3, features) + draw(st.sampled_from([0, 1e3, 1e9])))
        if draw(st.booleans()):  # keep the penalty in step with the features
            settings |= {"alpha": alpha * scale**2, "max_norm": max_norm and max_norm / scale}
        if loss in REGRESSION:
            y = 10.0 ** draw(st.sampled_from([-30, 0, 30])) * (y + draw(st.sampled_from([0, 1e8])))
    rows = {}
    if draw(st.booleans()):
        rows["sample_weight"] = rng.choice([1, 1.5, 4], n)
        rows["sample_weight"][np.argsort(y)[-1]] *= y.tolist().count(y.max()) == 1  # one is absent
    if draw(st.booleans()):
        rows["sample_group"] = rng.choice(list("abc"), n)
    return Case(loss, settings, sparse.csc_array(X) if draw(st.booleans()) else X, y, rows)
