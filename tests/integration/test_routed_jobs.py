"""Writes to jobs that a real job router has routed, and to their copies."""

import getpass
import os

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import DOMAIN, Pool
from .helpers import NEVER_RUNS

# A router that is not root routes only the jobs of its own account.
OWNER = "nobody" if os.getuid() == 0 else getpass.getuser()
ROUTER = f"""
DAEMON_LIST = $(DAEMON_LIST) JOB_ROUTER
ALLOW_WRITE = $(ALLOW_WRITE), {OWNER}@{DOMAIN}
JOB_ROUTER_POLLING_PERIOD = 1
JOB_ROUTER_SCHEDD1_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD2_NAME = ap1@{DOMAIN}
JOB_ROUTER_SCHEDD1_SPOOL = $(SPOOL)/AP1
JOB_ROUTER_SCHEDD1_JOB_QUEUE_LOG = $(SPOOL)/AP1/job_queue.log
JOB_ROUTER_ROUTE_NAMES = here
JOB_ROUTER_ROUTE_here @=end
  UNIVERSE vanilla
  REQUIREMENTS WantRouting =?= true
  SET WantRouting false
@end
"""


@pytest.fixture(scope="module")
def pool():
    with Pool(("ap1",), startd=False, config=ROUTER) as started:
        started.add_user(OWNER)
        yield started


@pytest.fixture
def routed(pool):
    """The cluster of a routed job, and its copy's id."""
    cluster = pool.submit(f"{NEVER_RUNS}\n+WantRouting = true", owner=OWNER)
    pool.wait_until(cluster, "RoutedToJobId isnt undefined")
    return cluster, pool.values(cluster, "RoutedToJobId")[0]


def test_an_edit_names_the_copy_that_it_does_not_reach(pool, call, routed):
    cluster, copy = routed
    [job] = call("job", ids=[cluster], attributes={"JobPrio": 5})["jobs"]
    assert f"does not reach its copy {copy}" in job["foreseen"]
    assert pool.values(int(float(copy)), "JobPrio") == [0]
    assert "foreseen" not in call("job", ids=[cluster, copy], attributes={"JobPrio": 6})["jobs"][0]


@pytest.mark.parametrize("state", ["held", "absent"])
def test_the_copy_goes_with_a_job_that_is_held_or_removed(pool, call, routed, state):
    cluster, copy = routed
    assert f"removes its copy {copy}" in call("job", ids=[cluster], state=state)["jobs"][0]["foreseen"]
    pool.wait_until_gone(f'RoutedFromJobId == "{cluster}.0"')


def test_a_copy_that_is_removed_is_made_anew(pool, call, routed):
    cluster, copy = routed
    assert "is routed anew" in call("job", ids=[copy], state="absent")["jobs"][0]["foreseen"]
    pool.wait_until(cluster, f'RoutedToJobId != "{copy}"')


def test_a_job_that_mirrors_a_held_copy_is_released_through_that(pool, call, routed):
    cluster, copy = routed
    assert "will show as held too" in call("job", ids=[copy], state="held")["jobs"][0]["foreseen"]
    pool.wait_until(cluster, "JobStatus == 5")
    for result in (call("job", ids=[cluster], state="released"), call("job_resubmit", ids=[cluster])):
        assert f"only mirrors the status of its copy {copy}" in result["jobs"][0]["reason"]
    assert call("job_resubmit", ids=[copy])["changed"]
    pool.wait_until(cluster, "JobStatus == 1")


def test_status_counts_a_routed_job_once(pool, routed):
    result = modules.call("pool_report_info", environment(pool), owners=OWNER)
    pairs = len(pool.jobs(f'Owner == "{OWNER}" && RoutedFromJobId is undefined'))
    assert result["totals"]["jobs"] == pairs
    assert sum(one["count"] for one in result["waiting"]) == result["totals"]["idle"]
