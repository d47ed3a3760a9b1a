"""Killing job_resubmit before each of its writes, and running it again, ends as a run that was left alone does."""

import itertools

import pytest

from ..testbed.ansible import task
from ..testbed.demo import reading_from
from ..testbed.interference import interfere, kill
from .helpers import NEVER_RUNS, PARKED


@pytest.mark.acceptance
def test_killed_before_any_write(pool, env, run, tmp_path):
    names = ["JobStatus", "RequestMemory", "DESIRED_Sites", "NumJobStarts", "PoolopsResubmitAttempts", "PoolopsPending"]
    endings = []
    for write in itertools.count(1):
        folder = tmp_path / str(write)
        folder.mkdir()
        (folder / "held.stdout").write_text("held\n")
        # The first edit takes a job out of this selection.
        resubmit = task(
            "job_resubmit",
            constraint='DESIRED_Sites == "T2_A" && (JobStatus != 5 || HoldReasonCode == 15)',
            add_sites="T2_B",
            raise_requests={"RequestMemory": {"factor": 2}},
            expressions={"Requirements": "TARGET.NeverSet"},
            log_dir=str(folder),
        )
        sites = '+DESIRED_Sites = "T2_A"'
        running = pool.submit(f"{reading_from('x')}\noutput = running.stdout\n{sites}")
        pool.submit(f'{PARKED}\n+Out = "held.stdout"\n{sites}')
        pool.submit(f"{NEVER_RUNS}\n{sites}")
        pool.wait_until(running, "NumJobStarts == 1")
        killed = interfere(resubmit, {**env, "TMPDIR": str(tmp_path)}, before_write=write, meanwhile=kill)
        [again] = run(resubmit)
        assert (again["failed"], again["changed"]) == (False, killed is not None), again
        jobs = [
            [ad.get(name) for name in names] for ad in pool.jobs('regexp("NeverSet", unparse(Requirements))', *names)
        ]
        endings.append((jobs, {path.name: path.read_text() for path in (folder / "backup").iterdir()}))
        pool.clear()
        if killed is None:
            break
    jobs = [[1, 128, "T2_A,T2_B", 0, 1, None], [1, 256, "T2_A,T2_B", 0, 1, None], [1, 128, "T2_A,T2_B", 0, None, None]]
    assert endings == [(jobs, {"running_0.stdout": "reading from x\n", "held_0.stdout": "held\n"})] * write
    assert write > 8
