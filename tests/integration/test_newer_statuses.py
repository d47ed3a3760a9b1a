"""Jobs that are blocked (9) or preparing (10). Only the newest row of the matrix has daemons that know these."""

import json
import os
import signal

import pytest

from ..testbed.ansible import BIN, environment, play, task
from ..testbed.event_log import by_job, transitions
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import condor_version, run
from .helpers import outcomes


def block(pool, count):
    """Jobs wait for their common input for as long as the file `gate` keeps its shadow from starting."""
    for name in ("gate", "common"):
        (pool.work / name).write_text("text")
    shadow = pool.work / "shadow"
    wait = f'while [ "$1" != -classad ] && [ -e {pool.work}/gate ]; do sleep 0.2; done'
    shadow.write_text(f'#!/bin/sh\n{wait}\nexec {pool.program("condor_shadow")} "$@"\n')
    shadow.chmod(0o755)
    (pool.folder / "config.d/shadow").write_text(f"SHADOW = {shadow}\n")
    os.kill(pool.pid(pool.schedds[0]), signal.SIGHUP)
    return pool.submit("arguments = 1\nshould_transfer_files = yes\ntransfer_common_input = common", count=count)


def events_of(pool):
    replay = run(BIN / "poolops", "watch", "--format=json", "--replay", pool.journal(pool.schedds[0]))
    return by_job((event["job"], event["event"]) for event in map(json.loads, replay.splitlines()))


@pytest.mark.parametrize("status", [9, 10])
def test_such_jobs_are_held_released_removed_and_watched(status):
    if condor_version() < (25, 14):
        pytest.skip("these daemons do not have that status; `make test-matrix` tests it")
    preparing = "JOB_PREPARING_TASK_NAMES = DelayCluster" if status == 10 else ""
    with Pool(("ap1",), config=f"SCHEDD_JOB_QUEUE_LOG_FLUSH_DELAY = 1\n{preparing}") as pool:
        cluster = block(pool, 4) if status == 9 else pool.submit(count=4)
        pool.wait_until(cluster, f"JobStatus == {status}", 4)
        states = {"held": 1, "absent": 2, "released": 3, "vacated": 3}
        tasks = [task("job", ids=[f"{cluster}.{proc}"], status=status, state=state) for state, proc in states.items()]
        results = play(tasks, env=environment(pool)).results
        assert [list(outcomes(result).values()) for result in results] == [["changed"]] * 2 + [["unchanged"]] * 2
        pool.wait_until_gone(f"ClusterId == {cluster} && ProcId == 2")
        assert pool.values(cluster, "JobStatus") == [status, 5, status]
        if status == 9:
            (pool.work / "gate").unlink()
            pool.wait_until_gone("JobStatus != 5")
        truth = transitions(pool, pool.schedds[0])
        wait_for(lambda: len(events_of(pool)) >= len(truth), "the schedd to write its journal")
        assert events_of(pool) == truth
