"""Fits on worker processes, on loopback: what comes back, and the loss of a worker."""

import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdro import RobustClassifier
from tests.sharded_data import rows

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

pytestmark = pytest.mark.heavy


def test_a_fit_survives_the_loss_of_a_worker(tmp_path):
    X, y = rows("log_loss")

    def read(start):
        """A block. The worker that is asked for block 1 for the third time dies."""
        if start == 10_000:
            with open(tmp_path / "reads", "a") as log:
                log.write("x")
            if (tmp_path / "reads").read_text() == "xxx":
                os._exit(1)
        return X[start : start + 10_000]

    parts = [dask.delayed(read)(start) for start in range(0, len(X), 10_000)]
    blocks = da.concatenate([da.from_delayed(part, (10_000, 4), float) for part in parts])
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        before = set(client.run(os.getpid).values())
        model = RobustClassifier(radius=0.1).fit(blocks, y)
        assert before - set(client.run(os.getpid).values())
    undisturbed = RobustClassifier(radius=0.1).fit(da.from_array(X, (10_000, 4)), y)
    assert model.gap_ <= 1e-6 * model.objective_
    assert_allclose(model.coef_, undisturbed.coef_, rtol=1e-9)


def test_what_reaches_the_driver_does_not_grow_with_the_rows():
    def largest_result(size):
        sizes = []

        def scheduler(graph, keys, **options):
            result = dask.get(graph, keys, **options)
            sizes.append(len(pickle.dumps(result)))
            return result

        X, y = rows("log_loss", size)
        with dask.config.set(scheduler=scheduler):
            RobustClassifier().fit(da.from_array(X, (25_000, 4)), y)
        return np.max(sizes)

    assert largest_result(300_000) <= 1.01 * largest_result(50_000)
