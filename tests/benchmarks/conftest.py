"""What every benchmark shares: interleaved timing, the table of figures, and the data."""

from time import perf_counter
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from threadpoolctl import threadpool_limits

from tests.benchmarks.charts import draw

ROWS = pytest.StashKey[list[str]]()
POINTS = pytest.StashKey[list[tuple]]()


class Data(NamedTuple):
    X: sparse.csr_matrix
    y: np.ndarray
    name: str


def pytest_addoption(parser):
    parser.addoption("--adult", help="the LIBSVM file a9a; without it, generated data stands in")
    parser.addoption("--adult-test", help="the LIBSVM file a9a.t, for the errors of networks")
    parser.addoption("--rcv1", help="a sample of RCV1 in LIBSVM format; generated without it")
    parser.addoption("--picture", help="where to write the plots, as one PNG file")


def pytest_terminal_summary(terminalreporter, config):
    terminalreporter.section("figures")
    terminalreporter.line("| Figure | Measured | Target | Accuracy |\n| --- | --- | --- | --- |")
    for row in config.stash.get(ROWS, []):
        terminalreporter.line(row)
    if path := config.getoption("--picture"):
        draw(config.stash.get(POINTS, []), path)


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture
def time_ratio(benchmark):
    """time_ratio(work, beside): the best time of `work` over the best time of `beside`.

    The two alternate, so a noisy machine slows both alike. One call a test.
    """

    def measure(work, beside, *, rounds=7, warm_up=True):
        beside_times = []

        def time_beside():
            start = perf_counter()
            beside()
            beside_times.append(perf_counter() - start)

        benchmark.pedantic(work, setup=time_beside, rounds=rounds, warmup_rounds=int(warm_up))
        return benchmark.stats["min"] / min(beside_times)

    return measure


@pytest.fixture
def figure(request):
    """Add a row to the table, if it has a label, and a dot to the picture, if it has a mark.

    A missed target is flagged and fails nothing: clocks are noisy.
    """

    def record(label, value, *, at_most=None, at_least=None, accuracy="", mark=None):
        if mark:
            request.config.stash.setdefault(POINTS, []).append((mark, value, at_most or at_least))
        if label is None:
            return
        target = ""
        if at_most is not None:
            target = f"<= {at_most:g}" + ("" if value <= at_most else ", missed")
        if at_least is not None:
            target = f">= {at_least:g}" + ("" if value >= at_least else ", missed")
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        rows = request.config.stash.setdefault(ROWS, [])
        rows.append(f"| {label} | {shown} | {target} | {accuracy} |")

    return record


@pytest.fixture(scope="session")
def adult(request):
    """Adult, or 32,561 generated rows of its shape: 14 of 123 binary features set in each."""
    if path := request.config.getoption("--adult"):
        X, y = load_svmlight_file(path)
        return Data(sparse.csr_matrix((X.data, X.indices, X.indptr)), y, "Adult")
    rng = np.random.default_rng(0)
    rows, groups = 32_561, np.array_split(np.arange(123), 14)
    columns = np.column_stack([rng.choice(group, rows) for group in groups])
    X = sparse.csr_matrix((np.ones(columns.size), columns.ravel(), 14 * np.arange(rows + 1)))
    scores = X @ rng.normal(scale=0.6, size=123) + rng.logistic(size=rows)
    return Data(X, np.where(scores > np.quantile(scores, 0.76), 1.0, -1.0), "generated data")
