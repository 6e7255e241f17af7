"""A count of the work that the searches do, which stands in for a clock."""

from types import SimpleNamespace

import pytest

from fast._search import twins
from fast._search.sweep import Sweep


@pytest.fixture
def work(monkeypatch):
    """`work.rows` counts the rows of every pass. The slow search in logarithms fails the test."""
    work, run = SimpleNamespace(rows=0), Sweep.run

    def counted(sweep, line):
        work.rows += sweep.u.size
        return run(sweep, line)

    monkeypatch.setattr(Sweep, "run", counted)
    monkeypatch.setattr(twins, "log_search", lambda path: pytest.fail("searched in logarithms"))
    return work
