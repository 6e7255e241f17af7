import pytest
from matplotlib.image import imread

from experiments import convergence
from tests.benchmarks import step_cost


def table_rows(text, first_cell):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [row[1:] for row in rows if row[:1] == [first_cell]]


def run(script, folder, capsys, *files):
    script.main([*files, "--quick", "--out", str(folder)])
    (picture,) = folder.glob("*.png")
    assert imread(picture)[..., :3].std() > 0.01
    return capsys.readouterr().out


def test_make_bench_times_every_method_and_finds_it_accurate(capsys):
    step_cost.compare([20], seconds=0.001)
    out = capsys.readouterr().out
    rows = {method: table_rows(out, method) for method in step_cost.METHODS}
    assert list(map(len, rows.values())) == [2, 2, 2, 1, 2]  # the paper's tree serves only k = 2
    for method, found in rows.items():
        assert all(float(error) < (1e-4 if method == "CVXPY" else 1e-7) for *_, error in found)


def test_convergence_ends_at_the_optimum(tmp_path, capsys):
    out = run(convergence, tmp_path, capsys)
    errors = [float(row[-1]) for row in table_rows(out, "certified")[3:]]
    assert errors == pytest.approx([0, 0, 0], abs=1e-7)
    ((_, certified, _, cvxpy),) = table_rows(out, "100")
    assert min(float(certified), float(cvxpy)) > 0


def test_a_file_of_three_classes_is_refused(tmp_path, capsys):
    (tmp_path / "f").write_text("1 1:1\n2 1:2\n3 1:3\n")
    with pytest.raises(SystemExit, match="2"):
        convergence.main([str(tmp_path / "f")])
    assert "two classes, not 3" in capsys.readouterr().err
