"""Fits of large data on workers of 1 GB each: their passes, their memory and the speed-up.

The driver runs in a process of its own, so that its peak memory is not that of other benchmarks.
"""

import multiprocessing
import os
import resource
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import perf_counter

import numpy as np
import pytest

from tests.sharded_data import LOSSES, estimator, targets

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

BLOCKS, HEIGHT, FEATURES = 80, 250_000, 20
CASES = [("log_loss", 2, None), ("hinge", 2, 0.1), ("squared_error", 1, 0.1)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blocks")
    for index in range(BLOCKS):
        rng = np.random.default_rng(index)
        X = rng.normal(size=(HEIGHT, FEATURES))
        np.save(folder / f"X{index}", X)
        for loss in LOSSES[:3]:
            np.save(folder / f"{loss}{index}", targets(X, loss, rng))
    yield folder
    for file in folder.iterdir():
        file.unlink()


def load(path):
    with open(path.with_suffix(".reads"), "a") as log:
        log.write("x")
    return np.load(path)


def stored(folder, name, *shape):
    parts = (dask.delayed(load)(folder / f"{name}{index}.npy") for index in range(BLOCKS))
    return da.concatenate([da.from_delayed(part, shape, float) for part in parts])


def cluster_of(workers):
    return distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit="1GB",
        host="127.0.0.1",
        dashboard_address=None,
    )


def peak_megabytes(process):
    status = Path(f"/proc/{process}/status").read_text()  # ru_maxrss would include the parent's
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def drive(folder, workers, loss, k, radius):
    """The fit's seconds, passes and relative gap, and the driver's peak memory in MB."""
    X, y = stored(folder, "X", HEIGHT, FEATURES), stored(folder, loss, HEIGHT)
    with cluster_of(workers) as cluster, distributed.Client(cluster):
        estimator(loss).fit(X[: 2 * HEIGHT], y[: 2 * HEIGHT])  # the workers load their kernels
        for log in Path(folder).glob("*.reads"):
            log.unlink()
        start = perf_counter()
        model = estimator(loss, k=k, radius=radius).fit(X, y)
        seconds = perf_counter() - start
    passes = sum(log.stat().st_size for log in folder.glob("X*.reads")) / BLOCKS
    return seconds, passes, model.gap_ / model.objective_, peak_megabytes("self")


def in_a_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


@pytest.mark.parametrize(("loss", "k", "radius"), CASES)
def test_two_workers(folder, figure, loss, k, radius):
    seconds, passes, gap, peak = in_a_new_process(drive, folder, 2, loss, k, radius)
    assert gap <= 1e-6
    case = f"Dask, 2e7 x 20, {loss}, k = {k}, radius {radius or 'by default'}"
    accuracy = f"gap {gap:.0e}; {seconds / passes:.1f} s a pass"
    figure(f"{case}: passes", passes, at_most=12, accuracy=accuracy)
    figure(f"{case}: the driver's MB", peak, at_most=500)
    if (loss, k, radius) == CASES[0]:
        alone = in_a_new_process(drive, folder, 1, loss, k, radius)[0]
        figure(f"{case}: one worker / two", alone / seconds, at_least=1.5)


def drawn(rows, features, height):
    rng = da.random.default_rng(0)
    X = rng.normal(size=(rows, features), chunks=(height, features))
    return X, X[:, :5].sum(axis=1) + rng.normal(size=rows, chunks=height)


def fit_on_small_workers(shape, settings):
    """The relative gap, and the workers' peak memory in MB. No worker may be restarted."""
    with cluster_of(2) as cluster, distributed.Client(cluster) as client:
        before = client.run(os.getpid)
        warnings.filterwarnings("ignore", "the Dask input is gathered")
        model = estimator("squared_error", **settings).fit(*drawn(*shape))
        assert client.run(os.getpid) == before
        return model.gap_ / model.objective_, max(map(peak_megabytes, before.values()))


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((160_000, 600, 20_000), {}),
        ((96_000, 1000, 12_000), {}),
        ((2_000_000, 40, 125_000), {"share": 0.5}),
    ],
    ids=["wide", "widest", "gathered"],
)
def test_small_workers_are_enough(figure, shape, settings):
    gap, peak = in_a_new_process(fit_on_small_workers, shape, settings)
    assert gap <= 1e-6
    rows, features, height = shape
    case = f"Dask, {rows:,} x {features} in blocks of {height * features * 8e-6:.0f} MB {settings}"
    figure(f"{case}: a worker's MB", peak, at_most=800)


def refusal_under_a_limit():
    resource.setrlimit(resource.RLIMIT_AS, (6 * 2**30,) * 2)
    model, start = estimator("squared_error", share=0.5), perf_counter()
    with pytest.raises(ValueError, match=r"needs about .* the limit here is 6.0 GiB"):
        model.fit(*drawn(25_000_000, 40, 250_000))
    return perf_counter() - start


def test_what_cannot_be_gathered_is_refused_at_once(figure):
    figure("Dask, 8 GB to gather: seconds to refuse", in_a_new_process(refusal_under_a_limit))
