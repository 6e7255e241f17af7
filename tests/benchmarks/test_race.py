"""What a solver pays to ask a `Problem` for one row."""

from timeit import repeat

import numpy as np
import pytest

from fdro.testing import Problem


@pytest.mark.parametrize("form", ["sparse", "dense"])
def test_the_losses_of_one_row(adult, figure, time_ratio, form):
    problem = Problem(adult.X if form == "sparse" else adult.X.toarray(), adult.y)
    coef, rows = np.linspace(-1, 1, adult.X.shape[1]), np.array([1234])
    assert problem.losses(coef, rows)[0] == pytest.approx(problem.losses(coef)[0][rows])

    def calls():
        return [problem.losses(coef, rows) for _ in range(100)]

    ratio = time_ratio(calls, lambda: [adult.X[rows] @ coef for _ in range(100)])
    figure(
        f"Microseconds for `Problem.losses` on one {form} row",
        1e4 * min(repeat(calls, number=1, repeat=20)),
        at_most=20,
        accuracy=f"{ratio:.2g} times SciPy's X[rows] @ coef",
    )
