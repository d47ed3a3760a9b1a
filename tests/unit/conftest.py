import functools

import pytest

from .paper_pool import PaperPool, RecordedPool


@pytest.fixture
def paper(monkeypatch):
    return PaperPool(monkeypatch)


@pytest.fixture
def replay(monkeypatch):
    """For the name of a recording and of one of its moments: the pool as it was then."""
    return functools.partial(RecordedPool, monkeypatch)
