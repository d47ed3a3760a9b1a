"""A story from live daemons, through the module and the command. The recorded ones are in tests/unit/ops/diagnose."""

import pytest

from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.command import poolops
from ..testbed.pool import Pool, wait_for


def test_a_job_that_ran_twice_and_its_machine(pool, call, env):
    cluster = pool.submit("executable = /bin/false\nmax_retries = 1")
    wait_for(lambda: pool.jobs(f"ClusterId == {cluster}", tool="condor_history"), "the job's end")
    [story] = call("job_analysis_info", ids=[f"ap1#{cluster}.0"])["stories"]
    assert [(run["outcome"], run["exit_code"]) for run in story["runs"]] == [("failed", 1)] * 2
    assert poolops("why", cluster, "--schedds", "ap1", env=env).stdout.startswith(story["summary"])
    [machine] = call("machine_info", machines="ep1")["machines"]
    assert machine["recent_failures"] >= 2


@pytest.mark.parametrize(("schedd", "has_epochs"), [("ap1@pool.test", True), ("ap2@pool.test", False)])
def test_a_run_that_on_exit_hold_holds_counts_once(pool, call, schedd, has_epochs):
    """Its shadow writes two epoch records."""
    text = "executable = /bin/sh\narguments = \"-c 'sleep 1; exit 77'\"\non_exit_hold = ExitCode != 0"
    cluster = pool.submit(text, schedd=schedd)
    pool.wait_until(cluster, "JobStatus == 5 && RemoteHost is undefined", schedd=schedd)
    pool.tool("condor_release", "-name", schedd, cluster)
    pool.wait_until(cluster, "JobStatus == 5 && NumJobStarts == 2 && RemoteHost is undefined", schedd=schedd)
    [story] = call("job_analysis_info", ids=[f"{schedd}#{cluster}.0"])["stories"]
    assert "it was held once before, and released" in story["summary"]
    if has_epochs:
        assert len({run["start"] for run in story["runs"] if run["exit_code"] == 77}) == 2
        [machine] = call("machine_info", machines="ep1", schedds=schedd)["machines"]
        assert [one["count"] for one in machine["failures"] if one["how"] == "exit code 77"] == [2]


def test_runs_that_periodic_policies_end_were_not_evicted(pool, call):
    """On 25.x they end with the code of an eviction. The schedd counts the one hold several times."""
    policy = "JobStatus == 2 && NumJobStarts > 0 && time() - JobCurrentStartDate > 2"
    held, removed = (pool.submit(f"periodic_{verb} = {policy}") for verb in ("hold", "remove"))
    pool.wait_until(held, "JobStatus == 5 && RemoteHost is undefined")
    pool.wait_until_gone(f"ClusterId == {removed}")
    [story] = call("job_analysis_info", ids=[f"ap1#{held}.0"])["stories"]
    assert "This is its first hold." in " ".join(story["details"])
    total = call("usage_info", schedds="ap1", since="1h", constraint=f"ClusterId == {held}")["total"]
    assert total["held_core_hours"] == total["core_hours"] > 0
    [machine] = call("machine_info", machines="ep1", schedds="ap1")["machines"]
    endings = {one["example"]: one["how"] for one in machine["failures"] if not one["how"].startswith("never started")}
    assert endings[f"ap1@pool.test#{held}.0"].startswith("held")
    assert f"ap1@pool.test#{removed}.0" not in endings


def test_the_slots_that_a_crashed_startd_leaves_in_the_collector_are_not_counted():
    with Pool(("ap1",), config=faults.STAYS_DEAD) as pool:
        lost = pool.submit("request_cpus = 2", count=3)
        wait_for(lambda: len(faults.ads(pool, "JobId isnt undefined", "Name")) == 3, "three slots with a job")
        with faults.frozen(pool, "condor_startd"):
            pool.wait_for_ad("-any", 'MyType == "Machine" && time() > DaemonStartTime + 1')
            pool.tool("condor_hold", lost)
            faults.kill(pool, "STARTD", *pool.descendants("condor_startd"))
        faults.start(pool, "STARTD", 'MyType == "Machine"')
        new = pool.submit("request_cpus = 5")
        pool.wait_for_ad("-any", f'JobId == "{new}.0"')
        pool.wait_for_ad("-any", "PartitionableSlot && Cpus == 11")
        assert sorted(faults.ads(pool, "DynamicSlot", "Cpus")) == ["2", "2", "5"]

        [machine] = modules.call("machine_info", environment(pool), machines="ep1")["machines"]
        assert [job["id"] for job in machine["jobs"]] == [f"{new}.0"]
        capacity = modules.call("pool_report_info", environment(pool))["capacity"]
        [cores] = [one for one in capacity if one["resource"] == "Cpus"]
        assert cores["total"] == 16
        assert cores["in_use"] == 5
