"""A routine's processes, path and annotations do not get in the way of its check."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from fdro.testing import check
from tests.fdro.testing.routines import by_sorting

INPUTS = [([1, 2, 4], 0.1)]
FORKS = """
import os, time

def f(losses, rho):
    if os.fork() == 0:
        with open({pipe!r}, "w"):  # its reader sees the end only once this worker is gone
            time.sleep(25)
        os._exit(0)
    {ending}
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
@pytest.mark.parametrize(
    ("ending", "kind"), [("os.wait()", "timeout"), ("time.sleep(0.3); os._exit(3)", "crash")]
)
def test_a_worker_that_the_routine_forks_ends_with_it(tmp_path, ending, kind):
    pipe, file = tmp_path / "pipe", tmp_path / "forks.py"
    os.mkfifo(pipe)
    file.write_text(FORKS.format(pipe=str(pipe), ending=ending), encoding="utf-8")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        start = time.monotonic()
        result = check(f"{file}:f", inputs=[([1], 0.1)], timeout=1)
        os.set_blocking(reader.fileno(), True)
        reader.read()
    assert [failure.kind for failure in result.failures] == [kind]
    assert time.monotonic() - start < 20  # the worker's 25 s did not pass


@pytest.mark.skipif(sys.platform == "win32", reason="there is no alarm")
def test_a_routine_that_waits_for_its_workers_as_it_cleans_up_is_interrupted_again():
    released, waits = Event(), []

    def routine(losses, rho):
        with ThreadPoolExecutor() as pool:
            pool.submit(lambda: waits.append(released.wait(25))).result()

    assert check(routine, inputs=INPUTS, timeout=0.2).failures[0].kind == "timeout"
    assert waits == []
    released.set()


def test_sys_path_may_hold_a_path(monkeypatch):
    monkeypatch.setattr(sys, "path", [Path(__file__).parents[3], *sys.path])
    assert check("tests.fdro.testing.routines:by_sorting", inputs=INPUTS)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_an_annotation_may_be_imported_only_for_type_checking():
    names = {"by_sorting": by_sorting}
    exec("def f(losses: Tensor, *, rho: float) -> Tensor: return by_sorting(losses, rho)", names)
    assert check(names["f"], inputs=INPUTS)
