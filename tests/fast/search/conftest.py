"""A count of the work that the searches do, which stands in for a clock."""

from types import SimpleNamespace

import pytest

from fast._search import twins
from fast._search.searcher import Searcher


@pytest.fixture
def work(monkeypatch):
    """`work.rows` counts the rows of every pass. The slow search in logarithms fails the test."""
    work, search = SimpleNamespace(rows=0), Searcher.search

    def counted(searcher, *arguments, **options):
        root = search(searcher, *arguments, **options)
        work.rows += root.passes * searcher.weights.size
        return root

    monkeypatch.setattr(Searcher, "search", counted)
    monkeypatch.setattr(twins, "log_search", lambda path: pytest.fail("searched in logarithms"))
    return work
