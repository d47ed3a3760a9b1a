import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=200,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker serves all tests that need the search server, which is slow to start."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("search" if "search" in item.fixturenames else item.path.stem))
