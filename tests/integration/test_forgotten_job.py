"""A job that its schedd no longer offers to the negotiator, which docs/guides/why-idle.md describes.

A schedd leaves a job out of its list of runnable jobs while it claims a slot for it. If that claim fails, nothing
makes it rebuild the list.
"""

import os
import signal

import pytest

from ..testbed import faults
from ..testbed.ansible import environment
from ..testbed.command import as_json
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool, wait_for

_CONFIG = f"DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR\n{faults.STAYS_DEAD}"
_PID_FILE = "STARTD_ARGS = -pidfile $(LOG)/startd.pid\n"


def lose_a_claim(pool, node):
    """Returns the job for which the schedd was claiming the node when its startd died."""
    pool.wait_for_ad("-slot", f'Machine == "{node.machine}"')
    startd = int((node.folder / "log/startd.pid").read_text())
    os.kill(startd, signal.SIGSTOP)
    try:
        cluster = pool.submit("should_transfer_files = YES")
        wait_for(lambda: f"{cluster}.0" in pool.matched_jobs(), "the match")
        # A new job makes the schedd rebuild its list.
        pool.wait_until(pool.submit("requirements = false"), "LastRejMatchTime > 0")
    finally:
        os.kill(startd, signal.SIGKILL)
    return cluster


@pytest.mark.acceptance
def test_it_is_not_called_ready_for_long_and_a_new_priority_starts_it():
    with Pool(("ap1",), startd=False, config=_CONFIG) as pool, ExecutionPoint(pool, "wn1", _PID_FILE) as node:
        cluster = lose_a_claim(pool, node)
        its_master = f'{faults.MASTER} && Machine == "{node.machine}" && STARTD_StartTime == 0'
        [address] = wait_for(lambda: faults.ads(pool, its_master, "MyAddress"), "the master to miss its startd")
        pool.tool("condor_on", "-daemon", "STARTD", "-addr", address)

        def passed_over():
            [group] = as_json("why", "--ids", f"{cluster}.0", env=environment(pool), code=None)["groups"]
            return group if group["cause"] == "passed_over" else None

        assert wait_for(passed_over, "the verdict to change", seconds=180)["verdict"] == "unknown"
        assert pool.values(cluster, "NumJobStarts") == [0]
        pool.tool("condor_prio", "+1", f"{cluster}.0")
        pool.wait_until(cluster, "JobStatus == 2")
