"""Claims of jobs that really ran, against the pool's event log."""

import time
from collections import defaultdict

import pytest

from ..testbed import modules
from ..testbed.ansible import environment, play, task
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
    for event in log:
        cluster, kind = event["Cluster"], event["MyType"]
        if kind == "ExecuteEvent":
            starts[cluster] = event["time"]
        elif kind in ENDINGS and cluster in starts:
            stops = [e for e in log if e["Cluster"] == cluster and e["MyType"] in ("JobHeldEvent", "JobAbortedEvent")]
            if kind == "JobTerminatedEvent":
                category = "finished" if event.get("ReturnValue") == 0 else "failed"
            else:
                category = "removed" if any(0 <= stop["time"] - event["time"] < 1.5 for stop in stops) else "evicted"
            runs[category].append((cluster, event["time"] - starts.pop(cluster)))
    return runs


def live(pool, schedd, export):
    """Every way in which a run ends. Without an epoch history, an export must come between two runs of a job."""
    at = {"schedd": schedd}
    for description in (
        shell("sleep 4"),
        shell("sleep 5; exit 3"),
        "executable = /usr/bin/perl\narguments = \"-e 'sleep 4; kill 9, 0'\"",
    ):
        pool.submit(f"{description}\n{REQUESTS}", **at)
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
    after_a_while(2, twice)
    export()
    pool.tool("condor_qedit", "-name", schedd, twice, "Requirements", "false")
    pool.tool("condor_vacate_job", "-name", schedd, twice)
    pool.wait_until(twice, "JobStatus == 1 && RemoteHost is undefined", **at)
    pool.tool("condor_hold", "-name", schedd, later)
    export()
    time.sleep(3)
    pool.clear()


@pytest.mark.parametrize(("number", "backend"), [(0, "elasticsearch"), (1, "opensearch")], ids=["epochs", "no epochs"])
def test_claims_equal_the_event_log(search, index, number, backend):
    disguise = backend != search.backend
    if disguise and backend == "opensearch":
        backend, disguise = search.backend, False
    with Pool() as pool, serving(front(search.url, as_elasticsearch=disguise)) as url:
        schedd = pool.schedds[number]
        env = environment(pool, POOLOPS_SEARCH_URL=url, POOLOPS_SEARCH_BACKEND=backend, POOLOPS_SEARCH_PASSWORD="")
        options = {"index": index, "cursor_index": f"{index}_cursors"}

        def export(**more):
            [result] = play([task("status_export", **{**options, **more})], env=env).results
            assert (result["failed"], result["warnings"]) == (False, []), result
            return result

        live(pool, schedd, export if number else lambda: None)
        done = runbook("export_status", env, **options, site_map="pool.test: Home", snapshot_index="")
        assert (done.code, done.shown()[3].split()[:2]) == (0, ["Home", "1"]), done.output
        search("DELETE", options["cursor_index"])
        assert export()["counts"]["new_runs"] == 0
        expected = logged_runs(pool, schedd)
        longer = export(index=f"{index}_long", ignore_evictions_under="1m")
    [life] = search.documents(index).values()
    assert {category: len(runs) for category, runs in expected.items()} == {
        "finished": 1,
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
    assert (life["Name"], life["TotalSlotCpus"], life["resource"]) == ("slot1@ep1.pool.test", 16, None)
    assert longer["counts"]["new_runs"] == 5


def test_runs_between_two_exports_without_an_epoch_history_are_told_once(search, index):
    with Pool() as pool:
        at = {"schedd": pool.schedds[1]}
        options = {"url": search.url, "backend": search.backend, "index": index, "cursor_index": f"{index}_cursors"}
        again = "on_exit_remove = false\nrequirements = NumJobStarts < Wanted\n+Wanted = 4"
        job = pool.submit(f"{shell('sleep 1')}\n{again}", **at)
        told = []
        for wanted in (4, 6):
            pool.tool("condor_qedit", "-name", at["schedd"], job, "Wanted", wanted)
            pool.wait_until(job, f"NumJobStarts == {wanted} && JobStatus == 1 && RemoteHost is undefined", **at)
            told.append(modules.call("status_export", environment(pool), **options))
        total = float(pool.tool("condor_q", "-name", at["schedd"], job, "-af", "RemoteWallClockTime"))
        told.append(modules.call("status_export", environment(pool), **options))
    assert [result["missed_runs"] for result in told] == [3, 1, 0]
    assert [[gap["source"] for gap in result["incomplete"]] for result in told] == [[at["schedd"]]] * 2 + [[]]
    counted = sum(run["seconds"] for run in search.documents(f"{index}_runs").values())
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
