import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.lived_in import LivedInPool
from ..testbed.pool import Pool


@pytest.fixture(scope="session")
def shared_pool():
    with Pool() as started:
        # A daemon that came up before the collectors is missing from them until its next update.
        for kind in ("-master", "-negotiator", "-collector"):
            started.wait_for_ad(kind, "true")
        yield started


@pytest.fixture
def pool(shared_pool):
    """The shared pool, with empty queues."""
    shared_pool.clear()
    return shared_pool


@pytest.fixture
def env(pool):
    return environment(pool)


@pytest.fixture
def run(env):
    """Run tasks one after another and return their results."""

    def run_tasks(*tasks, **variables):
        given = {name: value for name, value in {**env, **variables}.items() if value is not None}
        return modules.results_of(tasks, given)

    return run_tasks


@pytest.fixture
def call(env):
    """Run one module without ansible-playbook, and return its result."""
    return lambda module, **options: modules.call(module, env, **options)


@pytest.fixture(scope="module")
def lived_in():
    """The lived-in pool. The tests that use it must leave its residents' jobs as they were."""
    with LivedInPool() as started:
        before = started.residents()
        yield started
        assert started.residents() == before
