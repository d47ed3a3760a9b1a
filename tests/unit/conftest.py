import pytest

from .paper_pool import PaperPool


@pytest.fixture
def paper(monkeypatch):
    return PaperPool(monkeypatch)
