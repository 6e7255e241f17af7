import pytest

from experiments import large_data
from tests.experiments.test_experiments import run, table_rows


@pytest.mark.heavy
def test_our_solvers_get_three_digits_at_both_sizes_of_ball(tmp_path, capsys):
    out = run(large_data, tmp_path, capsys)
    for problem in "rho 1.92 (generated data)", "radius 0.1 (generated data)":
        errors = {row[0]: row[-1] for row in table_rows(out, problem)}
        assert len(errors) == 5
        for solver in "Algorithm 1, tuned", "certified", "auto on a subsample":
            assert float(errors[solver]) <= 1e-3
