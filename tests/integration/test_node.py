"""node on a real startd: which jobs start and which end. tests/unit/ops/hosts has what it plans and says."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import DOMAIN, Pool, wait_for
from .helpers import refusal, runbook

# A graceful drain lets a job run on.
POLICY = "START = TARGET.RequestCpus < 9\nSTARTD.START = TARGET.RequestCpus < 10\n"
POLICY += "MaxJobRetirementTime = 3600\nCLAIM_WORKLIFE = 1200"
CLOSE = {"state": "closed", "reason": "disk"}


@pytest.fixture(scope="module")
def site():
    with Pool(("ap1",), config=POLICY) as started:
        started.env = environment(started, **started.client_settings())
        yield started


@pytest.fixture
def pool(site):
    """An open node with no job."""
    site.clear()
    assert node(site, state="open", cancel_drain=True)["state"] == "open"
    return site


@pytest.fixture
def busy(pool):
    """An open node with one job."""
    pool.wait_until(pool.submit(), "NumJobStarts == 1")
    return pool


def node(pool, **options):
    return modules.call("node", pool.env, **options)


def drain(pool, *flags):
    pool.tool("condor_drain", *flags, f"slot1@ep1.{DOMAIN}")


def takes_jobs(pool):
    """Whether a new job starts before the negotiator has turned it down several times."""
    cluster = pool.submit()
    refusals = set()

    def decided():
        [ad] = pool.jobs(f"ClusterId == {cluster}", "NumJobStarts", "LastRejMatchTime")
        refusals.update({ad.get("LastRejMatchTime")} - {None})
        return ad["NumJobStarts"] or len(refusals) > 2

    wait_for(decided, "the job to start or to be turned down")
    [starts] = pool.values(cluster, "NumJobStarts")
    pool.tool("condor_rm", cluster)
    return bool(starts)


def on_this_node(pool, name, *flags):
    local = {"ansible_become": False, "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    done = runbook(name, pool.env, "-i", "localhost,", "-e", json.dumps(local), *flags, hosts="localhost")
    assert done.code == 0, done.output
    return done


def slot(pool):
    return pool.tool(
        "condor_status", "-constraint", "PartitionableSlot", "-af:t", "unparse(Start)", "PoolopsClosedReason"
    ).rstrip("\n")


def test_closing_evicts_no_job_starts_none_and_survives_a_restart(pool):
    policy, reason = slot(pool), 'Disk "b" #2 $(START) $ENV(HOME) é\\'
    script, go = pool.work / "wait.sh", pool.work / "go"
    script.write_text(f"#!/bin/sh\nuntil test -e {go}; do sleep 0.2; done\n")
    script.chmod(0o755)
    cluster = pool.submit(f"executable = {script}\nrequest_cpus = 8", count=4)
    pool.wait_until(cluster, "NumJobStarts == 1", 2)
    assert len(node(pool, state="closed", reason=reason)["jobs"]) == 2
    go.touch()
    emptied = node(pool, state="empty")
    assert emptied["state"] == "empty"
    assert not emptied["changed"]
    pool.tool("condor_off", "-daemon", "STARTD")
    wait_for(lambda: "STARTD_PID = 0" in pool.tool("condor_who", "-quick"), "the startd to stop")
    down, stopped = node(pool, state="empty", timeout=0, wait_timeout=0), int(time.time())
    pool.tool("condor_on", "-daemon", "STARTD")
    assert "does not answer" in refusal(down)
    assert down["state"] == "closed"
    assert down["jobs"] is None
    pool.wait_for_ad("-any", f"PartitionableSlot && DaemonStartTime >= {stopped}")
    assert slot(pool) == f"false\t{reason}"
    pool.wait_until(cluster, f"LastRejMatchTime > {int(time.time())}")
    assert pool.values(cluster, "NumJobStarts", tool="condor_history") == [1, 1]
    assert pool.values(cluster, "NumJobStarts") == [0, 0]
    go.unlink()
    node(pool, state="open")
    wait_for(lambda: slot(pool) == policy, "the site's own policy")
    pool.wait_until(cluster, "JobStatus == 2")


def test_maintenance_leaves_a_node_closed_that_somebody_closes_meanwhile(pool, tmp_path):
    work = tmp_path / "work.yml"
    work.write_text(json.dumps([{"poolops.htcondor.node": {"state": "closed", "reason": "Bad disk"}}]))
    on_this_node(pool, "node_maintenance", "-e", f"poolops_tasks_file={work}")
    wait_for(lambda: slot(pool) == "false\tBad disk", "the collector to show the later closing")


def test_a_drain_lets_jobs_onto_a_closed_node_until_it_is_cancelled(busy):
    node(busy, **CLOSE)
    drain(busy, "-graceful", "-start", "true")
    assert node(busy)["accepts_jobs"]
    assert takes_jobs(busy)
    assert on_this_node(busy, "close_black_hole").stats == {"close_black_hole": {"localhost": {"was_open": True}}}
    assert node(busy)["reason"] == "disk"
    assert not takes_jobs(busy)
    [job] = busy.jobs("JobStatus == 2 && NumJobStarts == 1", "GlobalJobId")
    drain(busy, "-graceful", "-start", "true")
    emptied = node(busy, state="empty", evict=True, wait_timeout=0, timeout=8)
    assert emptied["state"] == "empty"
    assert emptied["evicted"] == [job["GlobalJobId"]]
    busy.wait_until(job["ClusterId"], "JobStatus == 1")


def test_a_drained_node_takes_no_jobs_until_the_drain_is_cancelled(pool):
    drain(pool, "-reason", "kernel")
    done = on_this_node(pool, "node_maintenance")
    assert done.stats["node_maintenance"]["localhost"]["open"] is False
    assert "draining (kernel), and takes no jobs" in " ".join(done.output.split())
    assert node(pool)["state"] == "empty"
    assert not takes_jobs(pool)
    assert node(pool, state="open", cancel_drain=True)["warnings"] == []
    assert takes_jobs(pool)


def test_simultaneous_runs_all_succeed(pool):
    def together(*options):
        with ThreadPoolExecutor(len(options)) as executor:
            results = list(executor.map(lambda one: node(pool, **one), options))
        assert [result.get("msg") for result in results] == [None] * len(options)
        return results

    reasons = [f"reason {number}" for number in range(5)]
    results = together(*({"state": "closed", "reason": reason} for reason in reasons))
    assert [(result["state"], result["reason"]) for result in results] == [("empty", reason) for reason in reasons]
    assert [path.name for path in pool.folder.glob("config.d/*") if path.is_file()] == ["zzzz-poolops-closed.conf"]
    assert sorted(result["changed"] for result in together(*[{"state": "open"}] * 3)) == [False, False, True]
    results = together(*[{"state": "closed"}, {"state": "open"}] * 2)
    assert [result["state"] for result in results] == ["empty", "open"] * 2
    last = node(pool)
    assert last["warnings"] == []
    assert (last["state"] == "open") == (last["stored_reason"] is None)


def test_a_node_that_is_opened_during_the_wait_loses_no_job(busy):
    with ThreadPoolExecutor(1) as executor:
        emptying = executor.submit(node, busy, state="empty", evict=True, wait_timeout=60)
        wait_for(lambda: node(busy)["state"] == "closed", "the node to close")
        assert node(busy, state="open")["state"] == "open"
        assert "Somebody opened the node" in refusal(emptying.result())
    assert [(ad["JobStatus"], ad["NumJobStarts"]) for ad in busy.jobs("true", "JobStatus", "NumJobStarts")] == [(2, 1)]


def test_check_mode_warns_of_the_writes_that_are_denied(busy, tmp_path):
    (tmp_path / "token").write_text(busy.token(scopes=["READ"]) + "\n")
    (tmp_path / "token").chmod(0o600)
    reading = dict.fromkeys(["_CONDOR_SEC_TOKEN_DIRECTORY", "_CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY"], tmp_path)
    env = environment(busy, **{**busy.client_settings(), **reading})
    empty = {"state": "empty", "evict": True, "wait_timeout": 0}
    preview = modules.call("node", env, check=True, **empty)
    assert [text.split("allow us ")[1].split(",")[0] for text in preview["warnings"]] == [
        "condor_reconfig",
        "condor_vacate",
    ]
    assert node(busy, **empty, check=True)["warnings"] == []
    real, asked = modules.call("node", env, **empty), modules.call("node", env)
    assert "DENIED" in refusal(real)
    assert [real["state"], asked["state"]] == ["open"] * 2
    assert "stored as closed, but the startd does not act on that" in asked["warnings"][0]


def test_check_mode_warns_of_a_folder_that_cannot_be_written(pool):
    (pool.folder / "config.d").chmod(0o555)
    # Root writes anywhere, unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    preview, real = (
        subprocess.run(
            [*unprivileged, *modules.command("node")],
            input=modules.arguments(state="closed", check=check),
            env=pool.env,
            capture_output=True,
            text=True,
            check=False,
        )
        for check in (True, False)
    )
    (pool.folder / "config.d").chmod(0o755)
    assert [preview.returncode, real.returncode] == [0, 1]
    assert "The write would be denied" in preview.stdout
    assert "Does the task have become?" in real.stdout


def test_a_startd_that_shuts_down_is_not_called_open(busy):
    """The last on this pool, whose startd it stops."""
    busy.tool("condor_off", "-peaceful", "-startd")
    wait_for(lambda: node(busy)["state"] == "closed", "the startd to begin its shutdown")
    assert node(busy, state="open")["warnings"] == ["The node takes no jobs: the startd is shutting down."]
