import pytest
from matplotlib.image import imread

from experiments import convergence, step_cost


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
    errors = [float(row[-1]) for row in table_rows(out, "certified")[3:]]
    assert errors == pytest.approx([0, 0, 0], abs=1e-7)
    ((_, certified, _, cvxpy),) = table_rows(out, "100")
    assert min(float(certified), float(cvxpy)) > 0


def test_a_file_of_three_classes_is_refused(tmp_path, capsys):
    (tmp_path / "f").write_text("1 1:1\n2 1:2\n3 1:3\n")
    with pytest.raises(SystemExit, match="2"):
        step_cost.main([str(tmp_path / "f")])
    assert "two classes, not 3" in capsys.readouterr().err
