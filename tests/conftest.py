import os

import pytest
from hypothesis import HealthCheck, settings

from .testbed import shortcuts
from .testbed.ansible import STATE
from .testbed.programs import hear_signals
from .testbed.search import Client, OpenSearch

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=200,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure():
    hear_signals()


@pytest.fixture(scope="session", autouse=True)
def _shortcuts():
    with shortcuts.taken():
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_change_log():
    """For what runs in this process, or inherits its environment."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", STATE.name)
        patch.setenv("XDG_CONFIG_HOME", STATE.name)
        for name in ("POOLOPS_CHANGE_LOG", "POOLOPS_SETTINGS", "COLUMNS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def search():
    """A real OpenSearch, or the server that POOLOPS_TEST_SEARCH_URL and POOLOPS_TEST_SEARCH_BACKEND name."""
    if url := os.environ.get("POOLOPS_TEST_SEARCH_URL"):
        yield Client(url, os.environ.get("POOLOPS_TEST_SEARCH_BACKEND", "elasticsearch"))
    else:
        with OpenSearch() as started:
            yield started


@pytest.fixture
def index(search):
    """A new name for an index. Afterwards, the indices and templates that begin with it are deleted."""
    name = f"test_{os.urandom(4).hex()}"
    yield name
    for found in search("GET", f"{name}*/_alias?expand_wildcards=all"):
        search("DELETE", found)
    for found in search("GET", "_index_template")["index_templates"]:
        if name in found["name"]:
            search("DELETE", f"_index_template/{found['name']}")


LONGEST = ["search", "test_config", "test_undo", "test_roll_out", "test_real_hosts", "test_node", "test_foresight"]
LONGEST += ["test_installing", "test_guides", "test_health", "test_soak", "test_demo", "test_awkward_jobs"]
LONGEST += ["test_results", "test_user", "test_job_resubmit_killed", "test_watcher_role", "test_awx"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker serves all tests that need the search server, which is slow to start.

    The longest groups go first, so that no worker is left alone with one at the end.
    """

    def group(item):
        return "search" if "search" in item.fixturenames else item.path.stem

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))
        if "replay" in item.fixturenames:
            item.add_marker(pytest.mark.replayed)
    items.sort(
        key=lambda item: (
            LONGEST.index(group(item)) if group(item) in LONGEST else len(LONGEST),
            "unit" in item.path.parts,
        )
    )
