"""Writes to factories, to jobs on a shared file system, and to queues that are long or hard to read."""

import os
import signal
import time

import pytest

from ..testbed import modules
from ..testbed.ansible import environment, task
from ..testbed.interference import interfere
from ..testbed.pool import SLEEPER, Pool, wait_for
from ..testbed.programs import TestbedError
from .helpers import NEVER_RUNS, PARKED, outcomes, runbook


def factory(pool, **options):
    cluster = pool.submit(f"{NEVER_RUNS}\nmax_materialize = 2", count=10, **options)
    pool.wait_until(cluster, "true", 2)
    return cluster


def paused(pool, cluster):
    """None once the cluster is gone."""
    printed = pool.tool("condor_q", "-name", pool.schedds[0], "-factory", cluster, "-af", "JobMaterializePaused ?: 0")
    return bool(int(printed)) if printed else None


def test_a_factory_that_is_named_is_removed_with_its_jobs(pool, call):
    whole, narrowed = factory(pool), factory(pool)
    remove = {"schedds": "ap1", "state": "absent"}
    preview = call("job", check=True, ids=[whole], **remove)
    assert (preview["factories"][0]["reason"], paused(pool, whole)) == ("removed, with 8 jobs yet to make", False)
    assert call("job", ids=[whole], **remove)["factories"] == preview["factories"]
    wait_for(lambda: paused(pool, whole) is None, "the cluster to go")
    assert pool.values(whole, "ProcId", tool="condor_history") == [0, 1]
    assert call("job", ids=[whole], **remove)["changed"] is False
    some = call("job", ids=[narrowed], constraint="ProcId == 0", **remove)
    assert (some["factories"], "yet to make" in some["warnings"][0]) == ([], True)
    pool.wait_until(narrowed, "ProcId == 2")


def test_holding_pauses_a_factory_and_releasing_resumes_it_with_the_edits(pool, env, call):
    cluster = factory(pool)
    named = {"schedds": "ap1", "ids": [cluster]}
    assert [call("job", state="held", **named)["changed"] for _ in range(2)] == [True, False]
    assert (paused(pool, cluster), pool.values(cluster, "JobStatus")) == (True, [5, 5])
    pool.tool("condor_rm", "-name", pool.schedds[0], f"{cluster}.0")
    done = runbook("release_jobs", env, attributes={"RequestMemory": 300}, **named)
    assert (done.code, "resumed, with 8 jobs yet to make" in done.output) == (0, True), done.output
    pool.wait_until(cluster, "JobStatus == 1 && RequestMemory == 300", 2)
    pool.tool("condor_hold", "-name", pool.schedds[0], cluster)
    pool.tool("condor_rm", "-name", pool.schedds[0], f"{cluster}.1", f"{cluster}.2")
    pool.wait_until_gone("true")
    without_jobs = call("job", state="released", **named)
    assert (without_jobs["changed"], without_jobs["jobs"], paused(pool, cluster)) == (True, [], False)


def test_a_job_that_a_factory_makes_during_the_write_is_held_too(pool, env):
    cluster = factory(pool)

    def make_another(_pid):
        pool.tool("condor_rm", "-name", pool.schedds[0], f"{cluster}.0")
        pool.wait_until(cluster, "ProcId == 2")

    result = interfere(
        task("job", schedds="ap1", ids=[cluster], state="held"), env, before_write=1, meanwhile=make_another
    )
    assert (list(outcomes(result).values()), pool.values(cluster, "JobStatus")) == (
        ["skipped", "changed", "changed"],
        [5, 5],
    )


def test_factories_that_read_a_list_or_have_made_all_their_jobs(pool, call):
    items = pool.tool(
        *("condor_submit", "-terse", "-name", pool.schedds[0], "-"),
        input=f"{SLEEPER}{NEVER_RUNS}\nmax_idle = 2\n+Item = $(Item)\nqueue Item in (1, 2, 3, 4, 5, 6, 7)\n",
    )
    listed, done = int(items.split(".")[0]), pool.submit(f"{NEVER_RUNS}\nmax_materialize = 5", count=2)
    for cluster in (listed, done):
        pool.wait_until(cluster, "true", 2)
    result = call("job", schedds="ap1", ids=[listed, done], state="absent")
    assert (result["factories"][0]["reason"], result["warnings"]) == ("removed, with 5 jobs yet to make", [])
    wait_for(lambda: (paused(pool, listed), paused(pool, done)) == (None, None), "the clusters to go")


def test_another_owners_factory_fails_the_task(pool, call):
    cluster = factory(pool, owner="bob")
    result = call("job", schedds="ap1", ids=[cluster], state="absent", condor_token=pool.token("alice"))
    assert (result["changed"], result["factories"][0]["outcome"], paused(pool, cluster)) == (False, "failed", False)


@pytest.mark.parametrize("transfer", ["NO", "IF_NEEDED"])
def test_output_on_a_shared_file_system_is_kept_to_its_last_line(pool, env, transfer):
    script = 'trap ""echo last; exit"" TERM; echo run $RANDOM; while sleep 1; do :; done'
    out = pool.work / f"shared_{transfer}.stdout"
    cluster = pool.submit(
        f"executable = /bin/bash\narguments = \"-c '{script}'\"\noutput = {out}\nshould_transfer_files = {transfer}"
    )
    pool.wait_until(cluster, "NumJobStarts == 1")
    first = wait_for(out.read_text, "the job's output")
    # With condor_tail on PATH and so long a timeout, waiting for it would end the test.
    [row] = modules.call("job_resubmit", env, owners="alice", log_dir=str(pool.work), timeout="1h")["jobs"]
    assert (row["outcome"], row["note"]) == ("changed", None)
    assert (pool.work / f"backup/shared_{transfer}_0.stdout").read_text() == f"{first}last\n"


@pytest.mark.parametrize("stop", [signal.SIGQUIT, signal.SIGKILL])
def test_a_job_whose_shadow_went_with_the_schedd_is_edited(stop):
    with Pool(("ap1",), config="MASTER_BACKOFF_CONSTANT = 1\nKILLING_TIMEOUT = 60") as pool:
        [ap1] = pool.schedds
        cluster = pool.submit("executable = /bin/sh\narguments = \"-c 'trap : TERM; while sleep 1; do :; done'\"")
        pool.wait_until(cluster, "NumJobStarts == 1")
        pool.tool("condor_hold", "-name", ap1, cluster)
        stopped = int(time.time())
        os.kill(pool.pid(ap1), stop)
        pool.wait_for_ad("-schedd", f"DaemonStartTime > {stopped}")
        assert pool.values(cluster, "RemoteHost") != [None]
        result = modules.call("job", environment(pool), owners="alice", attributes={"A": 1}, timeout=20)
        assert (outcomes(result), pool.values(cluster, "A")) == ({f"{cluster}.0": "changed"}, [1])


@pytest.mark.parametrize("timeout", [3, 120])
@pytest.mark.acceptance
def test_jobs_with_their_own_arguments_are_finished_in_portions(pool, call, timeout):
    count = 5000 if timeout == 3 else 1200
    pool.submit(f"{PARKED}\narguments = $(ProcId)", count=count)
    result = call("job_resubmit", status="held", redirector="root://new", max_jobs=count, timeout=timeout)
    ads = {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in pool.jobs("true", "JobStatus", "Args")}
    for row in result.get("jobs", []):
        proc, ad = row["id"].split(".")[1], ads[row["id"]]
        if "may have taken part" not in row["reason"]:
            expected = (1, f"{proc} -x root://new/") if row["outcome"] == "changed" else (5, proc)
            assert (ad["JobStatus"], ad["Args"]) == expected, row
    assert result["changed"] or all("-x" not in ad["Args"] for ad in ads.values())
    assert timeout == 3 or result["counts"]["changed"] == count


def test_a_job_that_the_bindings_cannot_read_stops_no_other(pool, call):
    good = pool.submit(PARKED, count=3)
    try:
        deep = pool.submit(f"{PARKED}\nrequest_memory = {'int(' * 250}100{')' * 250}", count=2)
    except TestbedError:
        pytest.skip("this condor_submit refuses such an expression")
    bobs = pool.submit(PARKED, owner="bob")
    listed, counted = call("job_info"), call("job_info", group_by="RequestMemory")
    if not listed["warnings"] and listed["jobs"][3]["RequestMemory"] == 100:
        pytest.skip("these bindings can read it")
    assert [job["RequestMemory"] for job in listed["jobs"]] == [128, 128, 128, None, None, 128]
    assert counted["groups"] == [{"RequestMemory": 128, "count": 4}, {"RequestMemory": None, "count": 2}]
    assert f"cannot read RequestMemory of job {deep}.0, {deep}.1" in listed["warnings"][0]
    idle = pool.submit(f"requirements = {'int(' * 250}0{')' * 250}")
    [group] = call("job_analysis_info", schedds="ap1", ids=[idle])["groups"]
    assert group["verdict"] == "unknown"
    assert "cannot read requirements" in group["reason"].lower()
    pool.clear(f"ClusterId == {idle}")
    resubmitted = outcomes(call("job_resubmit", status="held"))
    assert [job for job, outcome in resubmitted.items() if outcome != "changed"] == [f"{deep}.0", f"{deep}.1"]
    assert call("job", constraint="true", state="absent")["counts"]["changed"] == 6
    pool.wait_until_gone("true")
    history = call("job_history_info", ids=[good, deep, bobs], projection="RequestMemory")
    assert (history["count"], len(history["warnings"])) == (6, 1)


def test_a_job_that_crashes_the_classad_library_is_still_written_to(pool, call):
    """No schedd evaluates a held job's Requirements, so only our foresight meets the cycle."""
    crashing = "hold = true\n+Loop = countMatches(MY.Loop, {[a = 1]}) > 0\nrequirements = Loop"
    odd, plain = pool.submit(crashing), pool.submit("hold = true")
    result = call("job", schedds="ap1", ids=[odd, plain], attributes={"RequestMemory": 99_000})
    assert [row["outcome"] for row in result["jobs"]] == ["changed", "changed"]
    assert "may match no slot, which was not checked" in result["jobs"][0]["foreseen"]
    assert "will match no slot" in result["jobs"][1]["foreseen"]
