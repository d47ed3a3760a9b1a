import re

import pytest

from ..testbed import modules
from ..testbed.ansible import environment, task
from ..testbed.command import as_json, poolops
from ..testbed.pool import Pool
from ..testbed.programs import TestbedError
from .helpers import HELD, ids

EPOCH_1000 = "1970-01-01T00:16:40Z"


@pytest.fixture(scope="module")
def archive():
    """Schedds whose history files the tests write, for times that no job can be made to end at."""
    config = "CAPPED.HISTORY_HELPER_MAX_HISTORY = 2\nSMALL.MAX_HISTORY_LOG = 40000\nSMALL.MAX_HISTORY_ROTATIONS = 1"
    with Pool(("full", "capped", "small", "young"), startd=False, config=config) as started:
        yield started


def write_history(pool, name, *jobs):
    """Jobs are (cluster, status, time, further lines), oldest record first."""
    records = []
    for cluster, status, time, more in jobs:
        completed = time if status == 4 else 0
        records.append(
            f'ClusterId = {cluster}\nProcId = 0\nOwner = "alice"\nJobStatus = {status}\nCompletionDate = {completed}\n'
            f"EnteredCurrentStatus = {time}\n{more}"
            f'*** Offset = 0 ClusterId = {cluster} ProcId = 0 Owner = "alice" CompletionDate = {completed}\n'
        )
    (pool.folder / f"spool/{name.upper()}/history").write_text("".join(records))


def ask(pool, name, *questions, **variables):
    env = environment(pool, **variables)
    return [modules.call("job_history_info", env, schedds=f"{name}@*", **options) for options in questions]


def test_jobs_that_really_ended(pool, run):
    done = pool.submit("executable = /bin/false\n+Batch = 77", schedd=pool.schedds[1])
    pool.wait_until_gone("true", schedd=pool.schedds[1])
    removed = pool.submit(f"{HELD}\n+Batch = 77", owner="bob")
    pool.tool("condor_rm", "-name", pool.schedds[0], removed)
    pool.wait_until_gone("true")
    [ended] = pool.values(done, "CompletionDate", schedd=pool.schedds[1], tool="condor_history")
    listed, grouped = run(
        task("job_history_info", since="10m", constraint="Batch == 77"),
        task("job_history_info", constraint="Batch == 77", group_by="Owner"),
    )
    assert {job["Owner"]: (job["id"], job["status"], job["ExitCode"]) for job in listed["jobs"]} == {
        "bob": (f"{removed}.0", "removed", None),
        "alice": (f"{done}.0", "completed", 1),
    }
    assert (listed["jobs"][1]["ended"], listed["truncated"], listed["warnings"]) == (ended, False, [])
    assert grouped["groups"] == [{"Owner": "alice", "count": 1}, {"Owner": "bob", "count": 1}]


def test_a_removed_job_ends_when_it_was_removed(archive):
    write_history(archive, "full", (1, 4, 900, ""), (2, 4, 1500, ""), (3, 3, 2000, ""), (4, 4, 3000, ""))
    since, last_two = ask(archive, "full", {"since": EPOCH_1000}, {"limit": 2})
    assert [(job["id"], job["ended"]) for job in since["jobs"]] == [("4.0", 3000), ("3.0", 2000), ("2.0", 1500)]
    assert (since["truncated"], since["since"]) == (False, EPOCH_1000)
    assert (ids(last_two), last_two["truncated"], last_two["warnings"]) == (["4.0", "3.0"], True, [])


def test_old_jobs_that_left_the_queue_late_hide_no_newer_job(archive):
    old = [(cluster, 4, 10, "") for cluster in range(1, 3000)]
    lingered = [(cluster, 4, 10, "LeaveJobInQueue = JobStatus == 4\n") for cluster in range(4000, 6500)]
    write_history(archive, "full", *old, (3000, 4, 1500, ""), (3001, 3, 10, ""), *lingered, (7000, 4, 1200, ""))
    [found] = ask(archive, "full", {"since": EPOCH_1000})
    assert (ids(found), found["truncated"]) == (["3000.0", "7000.0"], False)


def test_a_history_cut_short_by_the_schedd_says_so(archive):
    write_history(archive, "capped", (1, 4, 1500, ""), (2, 4, 2000, ""), (3, 4, 3000, ""))
    *cut, recent = ask(
        archive, "capped", {}, {"since": EPOCH_1000}, {"ids": [1]}, {"limit": 3}, {"since": "1970-01-01T00:40:00Z"}
    )
    assert [ids(result) for result in cut] == [["3.0", "2.0"], ["3.0", "2.0"], [], ["3.0", "2.0"]]
    for result in cut:
        assert result["truncated"]
        assert "HISTORY_HELPER_MAX_HISTORY" in result["warnings"][0]
    assert (ids(recent), recent["truncated"], recent["warnings"]) == (["3.0"], False, [])
    assert as_json("history", 3, "--schedds", "capped", env=environment(archive))["incomplete"] == []


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin"])
def test_since_does_not_depend_on_the_local_zone(archive, zone):
    write_history(archive, "full", (1, 4, 1792888200, ""), (2, 4, 1792891800, ""))
    times = ["2026-10-25 01:00", "2026-10-25T02:30:00+01:00", 1792891800]
    assert [ids(result) for result in ask(archive, "full", *({"since": t} for t in times), TZ=zone)] == [["2.0"]] * 3


def end_jobs(pool, schedd, count):
    cluster = pool.submit(HELD, count=count, schedd=schedd)
    pool.clear(f"ClusterId == {cluster}")
    return cluster


def test_what_rotation_took_is_said_in_every_format(archive):
    schedd, env = archive.schedds[2], environment(archive)
    cluster = end_jobs(archive, schedd, 200)
    kept = [f"{ad['ClusterId']}.{ad['ProcId']}" for ad in archive.jobs("true", schedd=schedd, tool="condor_history")]
    lost = next(f"{cluster}.{proc}" for proc in range(200) if f"{cluster}.{proc}" not in kept)
    on_it = ["--schedds", schedd]
    for words in (
        ["usage", "--csv", *on_it],
        ["usage", "--month", "this", *on_it],
        ["usage", archive.journal(schedd).parent, "--csv"],
        ["history", "--since", "1d", *on_it],
        ["history", cluster, "--csv", *on_it],
        ["history", lost, *on_it],
    ):
        assert "had lost older jobs" in poolops(*words, env=env, code=3).stderr, words
    listed = as_json("history", *on_it, env=env, code=3)
    assert listed["count"] == len(kept)
    assert listed["truncated"]
    for words in ([kept[-1]], ["--limit", "2"]):
        assert as_json("history", *words, *on_it, env=env)["incomplete"] == []


def test_a_young_history_is_whole_despite_failed_submissions_and_jobs_in_the_queue(archive):
    schedd, env = archive.schedds[3], environment(archive)
    with pytest.raises(TestbedError):
        archive.submit("executable = /nonexistent\ntransfer_executable = true", schedd=schedd)
    staying = archive.submit(HELD, count=3, schedd=schedd)
    assert staying == 3
    archive.tool("condor_rm", "-name", schedd, f"{staying}.1")
    archive.wait_until_gone("ProcId == 1", schedd=schedd)
    # As if all had been submitted before the first job ended
    history = archive.journal(schedd).with_name("history")
    history.write_text(re.sub(r"QDate = \d+", "QDate = 1000", history.read_text()))
    for words in (["usage"], ["history", "--since", "1d"], ["history", staying], ["history", "999"]):
        assert as_json(*words, "--schedds", schedd, env=env)["truncated"] is False
