import os

import pytest

from ...testbed.search import OpenSearch


@pytest.fixture(scope="package")
def search():
    """It is stopped before the integration tests start theirs."""
    with OpenSearch() as started:
        yield started


@pytest.fixture
def index():
    return f"test_{os.urandom(4).hex()}"
