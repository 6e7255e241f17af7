import pytest

from experiments import large_data
from tests.experiments.test_experiments import run, table_rows


@pytest.mark.heavy
def test_every_solver_gets_three_digits_at_both_sizes_of_ball(tmp_path, capsys):
    out = run(large_data, tmp_path, capsys)
    for problem in "rho 1.92 (generated data)", "radius 0.1 (generated data)":
        errors = {row[0]: float(row[-1]) for row in table_rows(out, problem)}
        assert errors.keys() == {"Algorithm 1", "certified", "auto on a subsample"}
        assert max(errors.values()) <= 1e-3
