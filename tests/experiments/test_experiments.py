import numpy as np
import pytest
from matplotlib.image import imread
from sklearn.datasets import dump_svmlight_file

from experiments import convergence, robustness, step_cost
from experiments._data import Objective, generate
from fdro import RobustClassifier


def table_rows(text, first_cell):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [row[1:] for row in rows if row[:1] == [first_cell]]


def run(script, folder, capsys, *files):
    script.main([*files, "--quick", "--out", str(folder)])
    (picture,) = folder.glob("*.png")
    assert imread(picture)[..., :3].std() > 0.01
    return capsys.readouterr().out


def test_step_cost_times_every_engine(tmp_path, capsys):
    out = run(step_cost, tmp_path, capsys)
    assert out.startswith("No file was given")
    assert [sum(map(bool, row)) for row in table_rows(out, "40")] == [4, 3]


def test_convergence_ends_at_the_optimum(tmp_path, capsys):
    out = run(convergence, tmp_path, capsys)
    errors = [float(row[-1]) for row in table_rows(out, "certified")]
    assert errors == pytest.approx([0, 0, 0], abs=1e-7)
    ((_, certified, _, cvxpy),) = table_rows(out, "100")
    assert min(float(certified), float(cvxpy)) > 0


def test_robustness_reads_a_file_and_the_shift_closes_the_gap(tmp_path, capsys):
    _, X, y = generate(200)
    dump_svmlight_file(X[:, :20], y + 2, str(tmp_path / "mine"))
    out = run(robustness, tmp_path, capsys, str(tmp_path / "mine"))
    assert "generated" not in out
    gap, after_shift, cost = map(float, table_rows(out, "0.02")[-1])
    assert gap > cost > 1e-6 > abs(after_shift)


def test_a_file_of_three_classes_is_refused(tmp_path, capsys):
    (tmp_path / "f").write_text("1 1:1\n2 1:2\n3 1:3\n")
    with pytest.raises(SystemExit, match="2"):
        robustness.main([str(tmp_path / "f")])
    assert "two classes, not 3" in capsys.readouterr().err


@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_the_yardstick_is_the_estimators_objective_with_its_gradient(loss):
    data = generate(200)
    model = RobustClassifier(loss, rho=2, alpha=0.1).fit(data.X, data.y)
    objective = Objective(data, loss, rho=2, alpha=0.1)
    assert objective(model.coef_[0], model.intercept_[0])[0] == pytest.approx(model.objective_)
    coef, direction = np.random.default_rng(0).normal(size=(2, 123))
    value, gradient, slope = objective(coef)
    rise = objective(coef + 1e-7 * direction, 1e-7)[0] - value
    assert rise / 1e-7 == pytest.approx(gradient @ direction + slope, rel=1e-4)
