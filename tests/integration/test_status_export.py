"""Claims of jobs that really ran, against the pool's event log."""

import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.event_log import events
from ..testbed.pool import Pool
from ..testbed.programs import condor_version
from ..testbed.web import front, serving
from .helpers import runbook

ENDINGS = {"JobTerminatedEvent", "JobEvictedEvent", "JobHeldEvent", "JobAbortedEvent"}
REQUESTS = "request_cpus = 1\n+Base = 100\nrequest_memory = Base * 2\nrequest_disk = 3000"


def shell(script):
    return f"executable = /bin/sh\narguments = \"-c '{script}'\""


def logged_runs(pool, schedd):
    """The seconds of each run, by category and cluster. A hold or removal follows its own eviction within a second."""
    runs, starts = defaultdict(list), {}
    log = events(pool, schedd)
    wanted = pool.jobs("true", "JobSuccessExitCode", schedd=schedd, tool="condor_history")
    success = {ad["ClusterId"]: ad.get("JobSuccessExitCode", 0) for ad in wanted}
    for event in log:
        cluster, kind = event["Cluster"], event["MyType"]
        if kind == "ExecuteEvent":
            starts[cluster] = event["time"]
        elif kind in ENDINGS and cluster in starts:
            stops = [e for e in log if e["Cluster"] == cluster and e["MyType"] in ("JobHeldEvent", "JobAbortedEvent")]
            if kind == "JobTerminatedEvent":
                category = "finished" if event.get("ReturnValue") == success[cluster] else "failed"
            else:
                category = "removed" if any(0 <= stop["time"] - event["time"] < 1.5 for stop in stops) else "evicted"
            runs[category].append((cluster, event["time"] - starts.pop(cluster)))
    return runs


def export(pool, schedd, url, backend, index, **more):
    env = environment(pool, POOLOPS_SEARCH_URL=url, POOLOPS_SEARCH_BACKEND=backend, POOLOPS_SEARCH_PASSWORD="")
    result = modules.call("status_export", env, schedds=schedd, index=index, cursor_index=f"{index}_cursors", **more)
    assert not result["failed"], result
    return result


def end_in_every_way(pool, schedd, between_runs):
    """Without an epoch history, an export must come between two runs of a job."""
    at = {"schedd": schedd}
    for description in (
        shell("sleep 4; exit 3") + "\nsuccess_exit_code = 3",
        shell("sleep 4"),
        shell("sleep 5; exit 3"),
        "executable = /usr/bin/perl\narguments = \"-e 'sleep 4; kill 9, 0'\"",
    ):
        pool.submit(f"{description}\n{REQUESTS}\nbatch_name = brief", **at)
    removed, held, twice, later = (pool.submit(REQUESTS, **at) for _ in range(4))

    def after_a_while(starts, *clusters):
        for cluster in clusters:
            pool.wait_until(
                cluster, f"NumJobStarts == {starts} && time() - JobCurrentStartDate >= 5 && JobStatus == 2", **at
            )

    after_a_while(1, removed, held, twice, later)
    pool.tool("condor_qedit", "-name", schedd, later, "Requirements", "false")
    for tool, clusters in (("condor_rm", [removed]), ("condor_hold", [held]), ("condor_vacate_job", [twice, later])):
        pool.tool(tool, "-name", schedd, *clusters)
    pool.wait_until(twice, "NumJobStarts == 2 && JobStatus == 2", **at)
    between_runs()
    after_a_while(2, twice)
    pool.tool("condor_qedit", "-name", schedd, twice, "Requirements", "false")
    pool.tool("condor_vacate_job", "-name", schedd, twice)
    pool.wait_until(twice, "JobStatus == 1 && RemoteHost is undefined", **at)
    pool.tool("condor_hold", "-name", schedd, later)
    between_runs()
    # The event log tells an eviction from a removal only by the time between the two.
    pool.wait_until(twice, "time() - EnteredCurrentStatus >= 3", **at)
    pool.wait_until_gone('JobBatchName == "brief"', **at)
    pool.tool("condor_rm", "-name", schedd, held, twice, later)
    pool.wait_until_gone("true", **at)


def run_again_and_again(pool, schedd, after_runs):
    """What three exports told: after the job's third run, after its fifth, and once more. Also its wall seconds."""
    again = "on_exit_remove = false\nrequirements = NumJobStarts < Wanted\n+Wanted = 3"
    job, told = pool.submit(f"{shell('sleep 1')}\n{again}", schedd=schedd), []
    for wanted in (3, 5):
        pool.tool("condor_qedit", "-name", schedd, job, "Wanted", wanted)
        pool.wait_until(job, f"NumJobStarts == {wanted} && JobStatus == 1 && RemoteHost is undefined", schedd=schedd)
        told.append(after_runs())
    return [*told, after_runs()], float(pool.tool("condor_q", "-name", schedd, job, "-af", "RemoteWallClockTime"))


@pytest.fixture(scope="module")
def site(search):
    """Three schedds run their jobs side by side, each for an index of its own. Only the first has an epoch history."""
    prefix = f"test_{os.urandom(4).hex()}"
    with (
        Pool(("ap1", "ap2", "ap3"), config="NUM_CPUS = 32") as pool,
        serving(front(search.url, as_elasticsearch=True)) as as_elasticsearch,
    ):
        reach = [(as_elasticsearch, "elasticsearch"), (search.url, search.backend), (search.url, search.backend)]
        indices = [f"{prefix}_{number}" for number in range(3)]
        exports = [partial(export, pool, pool.schedds[n], *reach[n], index=indices[n]) for n in range(3)]
        between = []
        with ThreadPoolExecutor() as threads:
            scenes = [
                threads.submit(end_in_every_way, pool, pool.schedds[0], lambda: None),
                threads.submit(end_in_every_way, pool, pool.schedds[1], lambda: between.append(exports[1]())),
                threads.submit(run_again_and_again, pool, pool.schedds[2], exports[2]),
            ]
        repeated = [scene.result() for scene in scenes][-1]
        yield SimpleNamespace(pool=pool, indices=indices, exports=exports, between=between, repeated=repeated)
    for found in search("GET", f"{prefix}*/_alias?expand_wildcards=all"):
        search("DELETE", found)


def test_the_runbook_shows_each_site(site, search, index):
    env = environment(site.pool, POOLOPS_SEARCH_URL=search.url, POOLOPS_SEARCH_BACKEND=search.backend)
    options = {"index": index, "cursor_index": f"{index}_cursors", "site_map": "pool.test: Home", "snapshot_index": ""}
    done = runbook("export_status", env, **options, schedds=site.pool.schedds[0], ignore_evictions_under="1m")
    assert done.code == 0, done.output
    assert done.shown()[3].split()[:2] == ["Home", "1"]
    assert {run["category"] for run in search.documents(f"{index}_runs").values()} == {"finished", "failed", "removed"}
    assert done.stats["export_status"]["new_runs"] == 6


@pytest.mark.parametrize("number", [0, 1], ids=["epochs", "no epochs"])
def test_claims_equal_the_event_log(site, search, number):
    index, results = site.indices[number], [*site.between, site.exports[number]()]
    assert [result["warnings"] for result in results] == [[]] * 3
    search("DELETE", f"{index}_cursors")
    assert site.exports[number]()["counts"]["new_runs"] == 0
    expected = logged_runs(site.pool, site.pool.schedds[number])
    [life] = search.documents(index).values()
    assert {category: len(runs) for category, runs in expected.items()} == {
        "finished": 2,
        "failed": 2,
        "removed": 2,
        "evicted": 3,
    }
    for category, runs in expected.items():
        seconds = life[f"claims.{category}.Cpus"]
        # Job ads have whole seconds, and a run begins there a moment before the job executes.
        assert seconds == pytest.approx(sum(length for _, length in runs), abs=1.5 * len(runs))
        assert [life[f"claims.{category}.{name}"] for name in ("Memory", "Disk", "GPUs")] == [
            200 * seconds,
            3000 * seconds,
            0,
        ]
        assert life[f"occupancy.{category}.Memory"] == pytest.approx(200 * seconds / (life["duration"] * 24000))
        assert sorted(int(job.split("-")[-3]) for job in life[f"jobs.{category}"]) == sorted(
            {cluster for cluster, _ in runs}
        )
    assert life["occupancy.total.Cpus"] == pytest.approx(
        sum(life[f"occupancy.{category}.Cpus"] for category in expected)
    )
    assert (life["Name"], life["TotalSlotCpus"], life["resource"]) == ("slot1@ep1.pool.test", 32, None)


def test_runs_between_two_exports_without_an_epoch_history_are_told_once(site, search):
    told, total = site.repeated
    assert [result["missed_runs"] for result in told] == [2, 1, 0]
    assert [[gap["source"] for gap in result["incomplete"]] for result in told] == [site.pool.schedds[2:]] * 2 + [[]]
    counted = sum(run["seconds"] for run in search.documents(f"{site.indices[2]}_runs").values())
    assert counted + sum(result["missed_seconds"] for result in told) == pytest.approx(total, abs=2)


@pytest.mark.parametrize("number", [0, 1], ids=["epochs", "no epochs"])
def test_a_run_that_is_retried_with_more_memory_is_evicted(search, index, number):
    if condor_version() < (25, 1):
        pytest.skip("these daemons have no retry_request_memory")
    grow = """executable = /usr/bin/perl\narguments = "-e '$x = 1 x 150e6; sleep 60'"\nrequest_memory = 50"""
    with Pool(config="MODIFY_REQUEST_EXPR_REQUESTMEMORY = RequestMemory") as pool:
        at = {"schedd": pool.schedds[number]}

        def categories(cluster):
            options = {"url": search.url, "backend": search.backend, "index": index, "cursor_index": f"{index}_cursors"}
            assert not modules.call("status_export", environment(pool), **options)["failed"]
            runs = sorted(search.documents(f"{index}_runs").values(), key=lambda run: run["start"])
            return [run["category"] for run in runs if run["job"].split("-")[-3] == str(cluster)]

        # No slot has room for the first job's second request, and the second job outgrows that too.
        waiting, held = (pool.submit(f"{grow}\nretry_request_memory = {size}", **at) for size in ("90 GB", "60 MB"))
        pool.wait_until(waiting, "JobStatus == 1 && RequestMemory > 50 && RemoteHost is undefined", **at)
        pool.wait_until(held, "JobStatus == 5 && RemoteHost is undefined", **at)
        assert [event["Cluster"] for event in events(pool, at["schedd"]) if event["MyType"] == "JobHeldEvent"] == [held]
        assert (categories(waiting), categories(held)) == (["evicted"], ["evicted", "removed"][number:])
