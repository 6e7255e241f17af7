import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file

from experiments import robustness, subgroups
from experiments._data import generate
from fdro import RobustClassifier
from tests.experiments.test_experiments import table_rows


def figures(text, first_cell):
    """The numbers in the last row of a printed table that starts with this cell."""
    return [float(cell) for cell in table_rows(text, first_cell)[-1]]


def test_the_best_shift_closes_the_gap_to_the_relaxed_set(tmp_path, capsys):
    _, X, y = generate(200)
    dump_svmlight_file(X[:, :20], y + 2, str(tmp_path / "mine"))
    robustness.main([str(tmp_path / "mine"), "--quick", "--out", str(tmp_path)])
    out = capsys.readouterr().out
    assert "generated" not in out
    assert (tmp_path / "robustness.png").exists()
    gap, after_shift, cost = figures(out, "0.02")
    assert gap > cost > 1e-6 > abs(after_shift)


def test_the_objective_and_its_gradient_agree_with_the_estimator():
    data = generate(200)
    model = RobustClassifier(rho=2, alpha=robustness.ALPHA, tol=1e-10).fit(data.X, data.y)
    value, gradient = robustness.objective(np.append(model.coef_, model.intercept_), data, 2, None)
    assert value == pytest.approx(model.objective_)
    assert np.abs(gradient).max() < 1e-5


def test_known_groups_lower_the_worst_error(tmp_path, capsys):
    rng = np.random.default_rng(0)
    for name in "ab":
        X = np.zeros((600, subgroups.SEX + 1))
        X[:, 0], X[:, 1], X[:, -1] = 1, rng.normal(size=600), rng.random(600) < 0.5
        y = np.sign(2 * X[:, 1] - 2 * X[:, -1] - 1 + rng.logistic(size=600))
        dump_svmlight_file(X, y, str(tmp_path / name), zero_based=False)
    subgroups.main(["--adult", str(tmp_path / "a"), str(tmp_path / "b")])
    out = capsys.readouterr().out
    assert figures(out, "groups, infinite radius")[1] < 0.7 * figures(out, "plain")[1]


def test_a_radius_helps_a_grade_that_the_fit_never_saw(tmp_path, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 3)), columns=["carat", "depth", "table"])
    table["cut"], table["color"], table["clarity"] = "Good", "E", np.arange(200) % 10 == 0
    table["price"] = np.exp(table["carat"] - 2 * table["clarity"] + 0.1 * rng.normal(size=200))
    table.to_csv(tmp_path / "diamonds.csv")
    subgroups.main(["--diamonds", str(tmp_path / "diamonds.csv")])
    out = capsys.readouterr().out
    assert figures(out, "radius 4.5")[1] < 0.7 * figures(out, "plain")[1]
