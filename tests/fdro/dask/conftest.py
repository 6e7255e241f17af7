import pytest


@pytest.fixture
def small_subsample(monkeypatch):
    """A few thousand rows then stand to the driver's rows as a few hundred thousand do in use."""
    monkeypatch.setattr("fdro._dask.survey.SUBSAMPLE", 600)
    monkeypatch.setattr("fdro._dask.sweep.HARDEST", 64)
