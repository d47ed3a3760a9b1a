import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..testbed import modules
from ..testbed.ansible import environment, playbook
from ..testbed.host import Host, connection_settings
from ..testbed.pool import DOMAIN, Pool, wait_for
from .helpers import needs_root, refusal, runbook

POLICY = "START = TARGET.RequestCpus < 9\nSTARTD.START = TARGET.RequestCpus < 10\n"
POLICY += "MaxJobRetirementTime = 0\nCLAIM_WORKLIFE = 1200"


@pytest.fixture
def pool():
    with Pool(("ap1",), config=POLICY) as started:
        yield started


def node(pool, *options):
    return [modules.call("node", environment(pool, **pool.client_settings()), **one) for one in options]


@pytest.fixture
def busy():
    """A node with one job, which a graceful drain lets run."""
    with Pool(("ap1",), config="MaxJobRetirementTime = 3600\nCLAIM_WORKLIFE = 1200") as started:
        started.wait_until(started.submit(), "NumJobStarts == 1")
        yield started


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


def told(result):
    return result["state"], result["reason"], result["stored_reason"], result["drain"], result["accepts_jobs"]


def on_this_node(pool, name, *flags):
    local = {"ansible_become": False, "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    env = environment(pool, **pool.client_settings())
    done = runbook(name, env, "-i", "localhost,", "-e", json.dumps(local), *flags, hosts="localhost")
    assert done.code == 0, done.output
    return done


def slot(pool):
    return pool.tool(
        "condor_status", "-constraint", "PartitionableSlot", "-af:t", "unparse(Start)", "PoolopsClosedReason"
    ).rstrip("\n")


def test_closing_evicts_no_job_starts_none_and_survives_a_restart(pool):
    policy = slot(pool)
    cluster = pool.submit("arguments = 15\nrequest_cpus = 8", count=4)
    pool.wait_until(cluster, "NumJobStarts == 1", 2)
    close = {"state": "closed", "reason": 'Disk "b" #2 $(START) $ENV(HOME) é\\'}
    preview, first, second, impatient = node(
        pool, {**close, "check": True, "diff": True}, close, close, {"state": "empty", "wait_timeout": 0}
    )
    assert [(result["changed"], result["state"], len(result["jobs"])) for result in (preview, first, second)] == [
        *[(True, "closed", 2)] * 2,
        (False, "closed", 2),
    ]
    assert (preview["diff"]["before"], "2 jobs still run" in refusal(impatient)) == ("open\n", True)
    [emptied] = node(pool, {"state": "empty"})
    assert (emptied["changed"], emptied["state"], emptied["reason"]) == (False, "empty", close["reason"])
    born = pool.tool("condor_status", "-constraint", "PartitionableSlot", "-af", "DaemonStartTime")
    os.kill(next(pool.descendants("condor_startd")), signal.SIGQUIT)
    [down] = node(pool, {"state": "empty", "timeout": 0, "wait_timeout": 0})
    assert ("does not answer" in refusal(down), down["state"], down["jobs"]) == (True, "closed", None)
    pool.wait_for_ad("-any", f"PartitionableSlot && DaemonStartTime > {born.strip()}")
    time.sleep(3)
    assert slot(pool) == f"false\t{close['reason']}"
    assert [ad["NumJobStarts"] for ad in pool.jobs("JobStatus == 4", "NumJobStarts", tool="condor_history")] == [1, 1]
    assert pool.values(cluster, "NumJobStarts") == [0, 0]
    assert [result["changed"] for result in node(pool, {"state": "open"}, {"state": "open"})] == [True, False]
    wait_for(lambda: slot(pool) == policy, "the site's own policy")
    pool.wait_until(cluster, "JobStatus == 2")


def test_evicting_and_a_policy_that_cannot_be_overridden(pool):
    cluster = pool.submit()
    pool.wait_until(cluster, "NumJobStarts == 1")
    [job] = pool.values(cluster, "GlobalJobId")
    (waiting := pool.folder / "config.d/50-waiting.conf").write_text("PREEMPT = true\n")
    assert "PREEMPT would evict 1 running job" in refusal(node(pool, {"state": "closed"})[0])
    waiting.unlink()
    [result] = node(pool, {"state": "empty", "evict": True, "wait_timeout": 1})
    assert (result["state"], result["evicted"]) == ("empty", [job])
    pool.wait_until(cluster, "JobStatus == 1")
    [opening] = node(pool, {"state": "open", "check": True})
    assert opening["replaced"] == f"closed through Ansible, by {result['closed_by']}"
    (pool.folder / "config.d/zzzzz").write_text("STARTD.START = true\n")
    assert "a later file sets START" in refusal(node(pool, {"state": "closed", "reason": "again", "timeout": 3})[0])


def test_maintenance_leaves_a_node_closed_that_somebody_closes_meanwhile(pool, tmp_path):
    work = tmp_path / "work.yml"
    work.write_text(json.dumps([{"poolops.htcondor.node": {"state": "closed", "reason": "Bad disk"}}]))
    on_this_node(pool, "node_maintenance", "-e", f"poolops_tasks_file={work}")
    wait_for(lambda: slot(pool) == "false\tBad disk", "the collector to show the later closing")


def test_a_drain_that_lets_jobs_onto_a_closed_node(busy):
    close = {"state": "closed", "reason": "disk"}
    node(busy, close)
    drain(busy, "-graceful", "-reason", "defrag\ttest", "-start", "true")
    assert takes_jobs(busy)
    asked, preview, again, impatient = node(
        busy, {}, {**close, "check": True}, close, {"state": "empty", "wait_timeout": 0}
    )
    assert {told(result) for result in (asked, preview, again)} == {("open", None, "disk", "defrag test", True)}
    for text in (*asked["warnings"], *preview["warnings"], refusal(again), refusal(impatient)):
        assert "A drain (defrag test) has a START of its own" in text
    assert (len(asked["warnings"]), len(preview["warnings"])) == (1, 1)
    cancel = {**close, "cancel_drain": True}
    results = node(busy, {**cancel, "check": True}, cancel, cancel)
    assert {told(result) for result in results} == {("closed", "disk", "disk", None, False)}
    assert [(result["changed"], result["warnings"]) for result in results] == [(True, []), (True, []), (False, [])]
    assert not takes_jobs(busy)
    # This START is false for all but some jobs.
    drain(busy, "-graceful", "-start", "Backfill =?= true")
    assert told(node(busy, {})[0])[::4] == ("open", None)
    assert on_this_node(busy, "close_black_hole").stats == {"close_black_hole": {"localhost": {"was_open": True}}}
    assert told(node(busy, {})[0]) == ("closed", "disk", "disk", None, False)
    assert busy.jobs("JobStatus == 2", "NumJobStarts")[0]["NumJobStarts"] == 1
    drain(busy, "-graceful", "-start", "true")
    [emptied] = node(busy, {"state": "empty", "evict": True, "wait_timeout": 0, "timeout": 8})
    assert (emptied["state"], len(emptied["evicted"]), emptied["accepts_jobs"]) == ("empty", 1, False)


def test_a_drained_node_is_not_called_open(pool):
    drain(pool, "-reason", "kernel")
    drained = ("empty", "draining: kernel", None, "kernel", False)
    for result in node(pool, {}, {"state": "open", "check": True}, {"state": "open"}):
        assert (told(result), result["changed"], result["failed"]) == (drained, False, False)
        assert "draining (kernel), and takes no jobs" in result["warnings"][0]
    closed, preview = node(pool, {"state": "closed", "reason": "disk"}, {"state": "open", "check": True})
    assert (told(closed), closed["warnings"], told(preview)) == (
        ("empty", "disk", "disk", "kernel", False),
        [],
        drained,
    )
    node(pool, {"state": "open"})
    done = on_this_node(pool, "node_maintenance")
    assert done.stats["node_maintenance"]["localhost"]["open"] is False
    assert ("draining (kernel), and takes no jobs" in " ".join(done.output.split()), takes_jobs(pool)) == (
        True,
        False,
    ), done.output[-1500:]
    late = pool.folder / "config.d/zzzzz"
    late.write_text("START = true\n")
    assert "will take jobs again when its drain" in refusal(node(pool, {"state": "closed"})[0])
    late.unlink()
    [opened] = node(pool, {"state": "open", "cancel_drain": True})
    assert (told(opened), opened["warnings"], takes_jobs(pool)) == (("open", None, None, None, True), [], True)


def test_other_reasons_for_which_a_node_takes_no_jobs(busy):
    (busy.folder / "config.d/site").write_text("DISK_OK = false\nSTARTD_ATTRS = DISK_OK\nSTART = DISK_OK =?= true\n")
    busy.tool("condor_reconfig", "-startd")
    busy.wait_for_ad("-startd", "DISK_OK =?= false")
    [result] = node(busy, {"state": "open"})
    assert (told(result), "its own START is false" in result["warnings"][0]) == (("open", *[None] * 3, False), True)
    busy.tool("condor_off", "-peaceful", "-startd")
    wait_for(lambda: "Retiring" in (busy.folder / "log/StartLog").read_text(), "the startd to begin its shutdown")
    [result] = node(busy, {"state": "open"})
    assert (told(result)[:2], len(result["warnings"])) == (("closed", "the startd is shutting down"), 1)


def test_simultaneous_runs_all_succeed(pool):
    def together(*options):
        with ThreadPoolExecutor(len(options)) as executor:
            results = list(executor.map(lambda one: node(pool, one)[0], options))
        assert [result.get("msg") for result in results] == [None] * len(options)
        return results

    reasons = [f"reason {number}" for number in range(5)]
    results = together(*({"state": "closed", "reason": reason} for reason in reasons))
    assert [(result["state"], result["reason"]) for result in results] == [("empty", reason) for reason in reasons]
    assert [path.name for path in pool.folder.glob("config.d/*")] == ["zzzz-poolops-closed.conf"]
    assert sorted(result["changed"] for result in together(*[{"state": "open"}] * 3)) == [False, False, True]
    results = together(*[{"state": "closed"}, {"state": "open"}] * 2)
    assert [result["state"] for result in results] == ["empty", "open"] * 2
    [last] = node(pool, {})
    assert (last["warnings"], last["state"] == "open") == ([], last["stored_reason"] is None)


def test_a_node_that_is_opened_during_the_wait_loses_no_job(busy):
    with ThreadPoolExecutor(1) as executor:
        emptying = executor.submit(node, busy, {"state": "empty", "evict": True, "wait_timeout": 60})
        busy.wait_for_ad("-startd", "PoolopsClosed")
        [opened] = node(busy, {"state": "open"})
        [result] = emptying.result()
    assert (opened["state"], "Somebody opened the node" in refusal(result), result["evicted"]) == ("open", True, [])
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
    assert node(busy, {**empty, "check": True})[0]["warnings"] == []
    real, asked = modules.call("node", env, **empty), modules.call("node", env)
    assert ("DENIED" in refusal(real), real["state"], asked["state"]) == (True, "open", "open")
    assert "stored as closed, but the startd does not act on that" in asked["warnings"][0]


def test_check_mode_warns_of_a_folder_that_cannot_be_written(pool):
    (pool.folder / "config.d").chmod(0o555)
    # Root writes anywhere, unless it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    preview, real = (
        subprocess.run(
            [*unprivileged, *modules.command("node")],
            input=modules.arguments(state="closed", check=check),
            env=environment(pool, **pool.client_settings()),
            capture_output=True,
            text=True,
            check=False,
        )
        for check in (True, False)
    )
    (pool.folder / "config.d").chmod(0o755)
    assert (preview.returncode, "The write would be denied" in preview.stdout) == (0, True), preview
    assert (real.returncode, "Does the task have become?" in real.stdout) == (1, True)


@needs_root
def test_maintenance_of_real_hosts(tmp_path):
    look = "condor_status -af PoolopsClosedReason; condor_q -all -run -af ClusterId"
    (tmp_path / "work.yml").write_text(
        json.dumps([{"ansible.builtin.shell": f"test ! -e /broken && ({look}) > /worked"}])
    )
    with Host("wn1") as first, Host("wn2") as second:
        inventory = tmp_path / "hosts.json"
        inventory.write_text(json.dumps({"all": {"hosts": {host.name: host.variables() for host in (first, second)}}}))

        def run(name, *flags, **answers):
            variables = {f"poolops_{key}": value for key, value in {"hosts": "all", **answers}.items()}
            return playbook(
                f"poolops.htcondor.{name}",
                "-i",
                inventory,
                *flags,
                env=environment(**connection_settings()),
                variables=variables,
            )

        def reason(host):
            return host("sed -n 's/^PoolopsClosedReason = //p' /etc/condor/config.d/*").strip()

        assert 0 not in (run("close_black_hole").code, run("node_maintenance", hosts="wn3").code)
        assert (reason(first), reason(second)) == ("", "")
        for host in (first, second):
            host.submit(15)
        wait_for(lambda: all(host("condor_q -all -run -af ClusterId") for host in (first, second)), "the jobs to start")
        assert run("close_black_hole", hosts="wn2").code == 0
        work = {"tasks_file": str(tmp_path / "work.yml"), "reason": "kernel"}
        assert (run("node_maintenance", "--check", **work).code, reason(first)) == (0, "")
        first("touch /broken")
        assert run("node_maintenance", **work).code == 2
        assert (reason(first), second("ls /worked || true")) == ('"node_maintenance: kernel"', "")
        boots = [host("rm -f /broken; cat /proc/sys/kernel/random/boot_id") for host in (first, second)]
        done = run("node_maintenance", **work, reboot="true")
        assert done.stats == {
            "node_maintenance": {"wn1": {"evicted": 0, "open": True}, "wn2": {"evicted": 0, "open": False}}
        }, done.output
        assert (reason(first), "Black hole" in reason(second)) == ("", True)
        assert set(first("cat /worked").splitlines()) == {"node_maintenance: kernel"}
        for host, boot in zip((first, second), boots, strict=True):
            log = host("cat ~alice/jobs.log")
            assert (log.count("Job executing"), "Normal termination" in log, "evicted" in log) == (1, True, False)
            assert host("cat /proc/sys/kernel/random/boot_id") != boot
