"""Jobs that are matched with a startd that is slow to answer the schedd, or dies before it does."""

import contextlib
import os
import signal
import threading

import pytest

from ..testbed import faults
from ..testbed.ansible import environment
from ..testbed.command import as_json
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import DOMAIN, Pool, wait_for

pytestmark = pytest.mark.acceptance
_CONFIG = f"DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR\n{faults.STAYS_DEAD}"
_ANYWHERE = "should_transfer_files = YES"


@pytest.fixture
def pool():
    """Its only startd, whose process is `startd`, is frozen."""
    with (
        Pool(("ap1",), startd=False, config=_CONFIG) as pool,
        ExecutionPoint(pool, "wn1", "STARTD_ARGS = -pidfile $(LOG)/startd.pid\n") as node,
    ):
        pool.wait_for_ad("-slot", f'Machine == "{node.machine}"')
        pool.startd = int((node.folder / "log/startd.pid").read_text())
        os.kill(pool.startd, signal.SIGSTOP)
        try:
            yield pool
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pool.startd, signal.SIGCONT)


def why(pool, job):
    [group] = as_json("why", "--ids", job, env=environment(pool), code=None)["groups"]
    return group["verdict"], group["cause"]


def test_a_node_is_not_blamed_if_its_claim_shows_a_moment_later(pool):
    last = f"{pool.submit(_ANYWHERE, count=20)}.19"
    wait_for(lambda: why(pool, last) == ("failing", "claim"), "the frozen startd to be blamed")
    thaw = threading.Timer(3, os.kill, (pool.startd, signal.SIGCONT))
    thaw.start()
    verdict, _ = why(pool, last)
    thaw.join()
    pool.wait_until(last.partition(".")[0], "JobStatus == 2")
    assert verdict != "failing"


def test_a_job_that_its_schedd_forgets_is_not_called_ready_for_long(pool):
    """A schedd leaves a job out of its list of runnable jobs while it claims a slot for it.

    If that claim fails, nothing makes it rebuild the list, and it no longer offers the job to the negotiator.
    """
    cluster = pool.submit(_ANYWHERE)
    job = f"{cluster}.0"
    wait_for(lambda: job in pool.matched_jobs(), "the match")
    # A new job makes the schedd rebuild its list.
    pool.wait_until(pool.submit("requirements = false"), "LastRejMatchTime > 0")
    os.kill(pool.startd, signal.SIGKILL)
    its_master = f'{faults.MASTER} && Machine == "wn1.{DOMAIN}" && STARTD_StartTime == 0'
    [address] = wait_for(lambda: faults.ads(pool, its_master, "MyAddress"), "the master to miss its startd")
    pool.tool("condor_on", "-daemon", "STARTD", "-addr", address)

    wait_for(lambda: why(pool, job) == ("unknown", "passed_over"), "the verdict to change", seconds=180)
    assert pool.values(cluster, "NumJobStarts") == [0]
    pool.tool("condor_prio", "+1", job)
    pool.wait_until(cluster, "JobStatus == 2")
