"""Each fault on real daemons. Every test asserts all findings, so a second one for the same cause fails it too."""

import os
import signal
import time
from importlib.metadata import version

import pytest

from ..testbed import command, faults, modules
from ..testbed.ansible import environment
from ..testbed.pool import Pool, free_ports, wait_for
from .helpers import HELD, NEVER_RUNS, runbook

AP1, AP2, NODE = "ap1@pool.test", "ap2@pool.test", "ep1.pool.test"
SLOT, NEGOTIATOR = 'MyType == "Machine"', 'MyType == "Negotiator"'
CONFIG = f"""{faults.STAYS_DEAD}
GROUP_NAMES = funded, unfunded
GROUP_QUOTA_funded = 2
AP2.MAX_JOBS_RUNNING = 3
AP2.MAX_JOBS_PER_OWNER = 20
AP2.MAX_CONCURRENT_UPLOADS = 1
BYTES_REQUIRED_TO_QUEUE_FOR_TRANSFER = 0
PERIODIC_EXPR_INTERVAL = 2
MASTER_UPDATE_INTERVAL = 2
"""


@pytest.fixture(scope="module")
def site():
    with Pool(config=CONFIG) as started:
        started.env = environment(started)
        yield started


@pytest.fixture
def pool(site):
    yield site
    site.clear()


def health(pool, env=None, **options):
    return modules.call("health_info", {**pool.env, **(env or {})}, **options)


def found(result):
    assert "findings" in result, result
    return [(one["check"], one["severity"], one["daemon_type"], *one["subjects"]) for one in result["findings"]]


def poolops(pool, *words):
    return command.poolops(*words, env=pool.env, code=None)


def wait_for_schedd(pool, name, constraint):
    query = ["condor_status", "-schedd", "-direct", name, "-af", constraint]
    wait_for(lambda: pool.tool(*query).strip() == "true", f"{name} to have {constraint}")


def test_a_pool_that_has_just_started_and_a_busy_one_are_ok(pool):
    fresh = health(pool, expected=["ap1", "schedd:ap2", "startd:ep1", "negotiator"])
    assert (fresh["status"], fresh["findings"], fresh["warnings"]) == ("ok", [], [])
    busy = pool.submit("request_cpus = 7", count=30)
    pool.wait_until(busy, "JobStatus == 2", 2)  # before a smaller job can take one of the cores that these need
    pool.submit("accounting_group = funded\nrequest_cpus = 2", count=5, owner="bob")
    pool.submit(HELD, count=200)
    pool.submit(NEVER_RUNS)
    pool.submit("deferral_time = time() + 86400")
    pool.tool("condor_hold", "-name", AP1, pool.submit(NEVER_RUNS, count=60))
    pool.wait_for_ad("-any", faults.MASTER)
    result = health(pool, fail_on="warning", env={"POOLOPS_CONDOR_TOKEN": pool.token("reader", scopes=["READ"])})
    assert (result["failed"], result["status"], result["findings"], result["not_checked"]) == (False, "ok", [], []), (
        result["findings"]
    )
    done = poolops(pool, "health")
    assert (done.returncode, done.stdout, done.stderr) == (0, "OK - No check found a fault.\n", "")


def test_faults_of_jobs(pool):
    pool.submit("request_memory = 1000000", count=300, owner="bob")
    pool.submit("request_memory = 1000000", count=3, owner="bob", schedd=AP2)
    pool.submit("accounting_group = unfunded", count=2)
    storm = pool.submit(
        f'{NEVER_RUNS}\nperiodic_hold = true\nperiodic_hold_reason = "quota of /data/7 is full"', count=60
    )
    pool.wait_until(storm, "JobStatus == 5", 60)
    pool.wait_for_ad("-any", 'Name == "unfunded" && Requested > 0')
    result = health(pool)
    assert found(result) == [
        ("hold_storm", "warning", "schedd", AP1),
        ("never_matches", "warning", "schedd", "bob"),
        ("group_quota", "warning", "negotiator", "unfunded"),
    ]
    messages = [finding["message"] for finding in result["findings"]]
    assert "60 jobs within 30 min, above all of alice: quota of <path> is full" in messages[0]
    assert "bob (303 jobs" in messages[1]

    mute = ["hold_storm", "bob until 2100-01-01", {"check": "group_quota", "until": "2020-01-01"}]
    muted = health(pool, mute=mute, fail_on="warning")
    assert (muted["failed"], found(muted)) == (True, found(result)[2:])
    assert [finding["check"] for finding in muted["muted"]] == ["hold_storm", "never_matches"]

    metrics = poolops(pool, "health", "--prometheus", "--mute", "group_quota", "--thresholds", "holds=61")
    lines = metrics.stdout.splitlines()
    assert (metrics.returncode, "poolops_health_status 1" in lines) == (0, True), metrics.stderr
    assert [line for line in lines if "subjects{" in line and not line.endswith(" 0")] == [
        'poolops_health_subjects{check="never_matches",severity="warning"} 1',
        'poolops_health_muted_subjects{check="group_quota"} 1',
    ]


def test_stalled_transfers_and_caps(pool):
    pipe = pool.work / "never-written"
    (pool.work / "small").write_text("x")
    os.mkfifo(pipe, 0o644)
    stalling = f"transfer_input_files = small, {pipe}\nshould_transfer_files = YES\nskip_filechecks = true"
    pool.submit(stalling, count=20, schedd=AP2)
    wait_for_schedd(pool, AP2, "ShadowsRunning >= 3 && TransferQueueUploadWaitTime > 2")
    assert found(health(pool, thresholds={"transfer_wait": 2})) == [
        ("transfers", "warning", "schedd", AP2),
        *[("job_cap", "warning", "schedd", AP2)] * (1 if version("htcondor").startswith("24.0.") else 2),
    ]
    pipe.unlink()


def test_a_schedd_that_turns_down_matches(pool):
    with faults.reconfigured(pool, pool.pid(AP1), "AP1.CURB_MATCHMAKING = true"):
        wait_for_schedd(pool, AP1, "CurbMatchmaking")
        assert found(health(pool)) == [("overload", "warning", "schedd", AP1)]
    wait_for_schedd(pool, AP1, "!CurbMatchmaking")


def test_free_cores_that_the_negotiator_does_not_hand_out(pool):
    [negotiator] = pool.descendants("condor_negotiat")
    with faults.reconfigured(pool, negotiator, "NEGOTIATOR_CYCLE_DELAY = 3000\nNEGOTIATOR_MIN_INTERVAL = 3000"):
        pool.wait_for_ad("-any", f"{NEGOTIATOR} && MyCurrentTime - LastNegotiationCycleEnd0 > 3")
        cluster = pool.submit(count=2)
        pool.wait_until(cluster, "time() - QDate > 2", 2)
        pool.wait_for_ad("-any", f"{SLOT} && Cpus == 16 && time() - (NumDynamicSlotsTime ?: 0) > 2")
        assert found(health(pool, thresholds={"unused_cores": 2})) == [
            ("unused_cores", "warning", "negotiator", "alice")
        ]
        paused = health(pool, thresholds={"unused_cores": 2, "negotiation_pause": 3})
        assert [one[:2] for one in found(paused)] == [("negotiation", "critical")]


def test_a_frozen_schedd(pool):
    with pool.frozen(AP2):
        done = poolops(pool, "health", "--timeout", "4")
    assert done.returncode == 2
    assert done.stdout.splitlines()[0] == f"CRITICAL - The schedd is frozen ({AP2}). 8 checks not made in full."


def test_a_frozen_and_then_a_dead_negotiator(pool):
    with faults.frozen(pool, "condor_negotiat"):
        pool.submit(count=2)
        # Its silence counts only beside cycles that were short, and a loaded machine may have drawn them out.
        cycles = faults.ads(pool, NEGOTIATOR, *(f"LastNegotiationCycleDuration{n}" for n in range(3)))[0].split()
        result = health(pool, timeout=max(4, *(10 * int(seconds) for seconds in cycles)))
        assert [one[:3] for one in found(result)] == [("negotiation", "critical", "negotiator")]
        [pid] = pool.descendants("condor_negotiat")
        faults.kill(pool, "NEGOTIATOR", pid)
        try:
            dead = health(pool)
            assert [one[:3] for one in found(dead)] == [("negotiation", "critical", "negotiator")]
            assert "it is not running; 2 idle jobs" in dead["findings"][0]["message"]
            pool.clear()
            assert [one[:3] for one in found(health(pool))] == [("daemon_down", "warning", "negotiator")]
        finally:
            faults.start(pool, "NEGOTIATOR", NEGOTIATOR)


def test_failing_shadows_then_a_killed_and_a_stopped_schedd(pool):
    with faults.settings(pool, "SHADOW.BROKEN = true\nif $(BROKEN:false)\nerror : broken on purpose\nendif\n"):
        cluster = pool.submit(count=6)
        wait_for_schedd(pool, AP1, "RecentJobsExitException >= 12")
        pool.tool("condor_hold", "-name", AP1, cluster)
    assert [(one[0], *one[2:]) for one in found(health(pool))] == [("shadows", "schedd", AP1)]
    pool.wait_for_ad("-submitters", f'ScheddName == "{AP1}" && Name == "alice@pool.test" && HeldJobs == 6')

    faults.kill(pool, "AP1", pool.pid(AP1))
    assert found(health(pool)) == [("daemon_down", "critical", "schedd", AP1)]
    assert found(health(pool, exclude_schedds="ap1")) == []
    faults.start(pool, "AP1", f'Name == "{AP1}"')

    faults.kill(pool, "AP1", pool.pid(AP1), signal.SIGQUIT)
    try:
        assert found(health(pool, expected="schedd:ap1")) == [("daemon_gone", "critical", "schedd", AP1)]
    finally:
        faults.start(pool, "AP1", f'Name == "{AP1}"')
    assert found(health(pool)) == []


def test_a_frozen_a_killed_and_a_full_startd(pool):
    with faults.frozen(pool, "condor_startd"):
        pool.wait_for_ad("-any", f"{SLOT} && time() - LastHeardFrom > 8")
        assert ("daemon_stale", "warning", "startd", NODE) in found(health(pool, thresholds={"stale_ad": 7}))
        faults.kill(pool, "STARTD", *pool.descendants("condor_startd"))
    assert found(health(pool)) == [("daemon_down", "warning", "startd", NODE)]
    with faults.settings(pool, "STARTD.RESERVED_DISK = 2000000000"):
        faults.start(pool, "STARTD", SLOT)
    assert found(health(pool)) == [("node_full", "warning", "startd", NODE)]
    faults.kill(pool, "STARTD", *pool.descendants("condor_startd"), signal.SIGQUIT)
    faults.start(pool, "STARTD", SLOT)


def test_a_broken_and_a_drained_node(pool):
    [startd] = pool.descendants("condor_startd")
    with faults.reconfigured(pool, startd, 'START = "yes" + 1'):
        pool.wait_for_ad("-any", f"{SLOT} && isError(Start)")
        assert found(health(pool)) == [("node_broken", "warning", "startd", NODE)]
    pool.wait_for_ad("-any", f"{SLOT} && Start")
    pool.tool("condor_drain", "-reason", "new disks", NODE)
    try:
        pool.wait_for_ad("-any", f'{SLOT} && State == "Drained" && time() - EnteredCurrentState > 1')
        assert found(health(pool)) == []
        result = health(pool, thresholds={"closed_node": 1})
        assert found(result) == [("node_closed", "warning", "startd", NODE)]
        assert "drained: new disks" in result["findings"][0]["message"]
    finally:
        pool.tool("condor_drain", "-cancel", NODE)


def test_collectors_and_tokens(pool):
    nowhere = f"127.0.0.1:{free_ports(1)[0]}"
    lost = health(pool, collectors=[nowhere])
    assert (lost["failed"], found(lost)) == (False, [("daemon_down", "critical", "collector", nowhere)])
    assert {"negotiation", "node_full", "token"} <= {one["check"] for one in lost["not_checked"]}
    short_lived = {"POOLOPS_CONDOR_TOKEN": pool.token(lifetime=86400)}
    half = health(pool, short_lived, collectors=[nowhere, pool.collectors[0]], expected="startd:wn9")
    assert found(half) == [
        ("daemon_down", "critical", "collector", nowhere),
        ("daemon_gone", "warning", "startd", "wn9"),
        ("token", "warning", "client", "token"),
    ]
    assert found(health(pool, {"POOLOPS_CONDOR_TOKEN": pool.token(scopes=["WRITE"])[:-4] + "AAAA"})) == [
        ("access", "critical", "collector", *sorted(pool.collectors))
    ]
    mistake = poolops(pool, "health", "--mute", "node_ful")
    assert (mistake.returncode, mistake.stdout[:10], "node_full" in mistake.stdout) == (3, "UNKNOWN - ", True)


def test_many_nodes_with_one_fault_and_the_runbook(pool):
    """The ads are made up, since one host has one clock and one HTCondor. They stay, so this test comes last."""
    now = int(time.time())
    kinds = {
        "skewed": {"MyCurrentTime": now + 900},
        "old": {"CondorVersion": '"$CondorVersion: 9.0.17 2022-10-04 $"'},
        "broken": {"SlotBrokenReason": '"Could not clean up the job\'s volume"'},
        "closed": {"PoolopsClosed": True, "PoolopsClosedAt": now - 30 * 86400, "Start": False, "TotalDisk": 0},
        "picky": {"Start": "TARGET.Owner + 1 > 0 || stringListMember(TARGET.Group, 5)"},
    }
    nodes = {kind: [f"{kind}{number:02}" for number in range(40)] for kind in kinds}
    pool.advertise(
        [{"Name": f'"slot1@{node}"', "Machine": f'"{node}"', **kinds[kind]} for kind in kinds for node in nodes[kind]]
    )
    assert found(health(pool)) == [
        ("node_broken", "warning", "startd", *nodes["broken"]),
        ("node_closed", "warning", "startd", *nodes["closed"]),
        ("clock_skew", "warning", "startd", *nodes["skewed"]),
        ("versions", "warning", "startd", *nodes["old"]),
    ]
    done = runbook("pool_health", pool.env, fail_on="warning", mute="old*, broken0?")
    assert done.code == 2, done.output
    assert "WARNING - Slots are broken and take no jobs (broken10, broken11 and 28 more)" in done.output
    assert (done.stats["pool_health"]["status"], int(done.stats["pool_health"]["warning"])) == ("warning", 3)
