"""Each verdict against a real negotiator: the job stays idle, and starts once the advice is followed."""

import signal

import pytest

from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.command import poolops
from ..testbed.lived_in import LivedInPool
from ..testbed.pool import DOMAIN
from .helpers import PARKED, runbook

_LIMITS = """
LICENCE_LIMIT = 1
GROUP_NAMES = $(GROUP_NAMES), guests
GROUP_QUOTA_guests = 0
GROUP_ACCEPT_SURPLUS_guests = False
GROUP_AUTOREGROUP_guests = False
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
"""
HIMEM = f'requirements = Machine == "himem1.{DOMAIN}"\nrequest_memory = 30000'


@pytest.fixture(scope="module")
def site():
    with LivedInPool(config=_LIMITS + faults.STAYS_DEAD) as started:
        yield started


@pytest.fixture
def pool(site):
    yield site
    site.clear()


def why(pool, cluster):
    found = modules.call(
        "job_analysis_info",
        environment(pool, POOLOPS_CONDOR_TOKEN=pool.token("reader", scopes=["READ"])),
        ids=[f"{pool.schedds[0]}#{cluster}"],
    )
    [group] = found["groups"]
    return group


def pass_two_cycles(pool):
    """Two jobs that are submitted one after the other both start."""
    for _ in range(2):
        pool.wait_until(pool.submit(owner="bob"), "JobStatus == 2")


# A submit description, the verdict, words of its reason and advice, and the edit that follows the advice
CASES = [
    ("request_memory = 600000", "never_matches", "512,000 MB", ("RequestMemory", 512000)),
    ("request_gpus = 3", "never_matches", "2 GPUs", ("RequestGPUs", 1)),
    (
        "requirements = HasFileTransfr",
        "never_matches",
        "HasFileTransfer",
        ("Requirements", "HasFileTransfer && SlotID == 1"),
    ),
    ('+Wish = TARGET.OpSys == "WINDOWS"\nrequirements = Wish', "never_matches", "LINUX", ("Wish", "true")),
    ("request_cpus = 9\nrequest_memory = 30000", "never_matches", "no slot offers both", ("RequestMemory", 1000)),
    (f'requirements = Machine == "gpu1.{DOMAIN}"', "refused", "RequestGPUs >= 1", ("Requirements", "SlotID == 1")),
    (f"{HIMEM}\naccounting_group = biology.genomics", "refused", "biology.genomics", ("AcctGroup", '"physics"')),
    ("accounting_group = guests", "limited", "guests", ("AccountingGroup", '"physics.alice"')),
    ("deferral_time = QDate + 7200\ndeferral_window = 900", "deferred", "until", ("DeferralTime", "QDate")),
    ("deferral_time = time() + 7200\ndeferral_window = 900", "deferred", "never comes", ("DeferralTime", "QDate")),
]


def test_jobs_that_cannot_start_as_they_are(pool):
    clusters = [pool.submit(description) for description, *_ in CASES]
    pass_two_cycles(pool)
    assert [pool.values(cluster, "JobStatus") for cluster in clusters] == [[1]] * len(CASES)
    found = [why(pool, cluster) for cluster in clusters]
    wrong = [
        (case, group["verdict"], group["reason"], group["advice"])
        for case, group in zip(CASES, found, strict=True)
        if group["verdict"] != case[1] or case[2] not in group["reason"] + group["advice"]
    ]
    assert not wrong, "\n".join(map(str, wrong))
    pool.clear('Owner == "bob"')
    # One at a time, since some of them need the same machine
    for cluster, (*_, edit) in zip(clusters, CASES, strict=True):
        pool.tool("condor_qedit", cluster, *edit)
        pool.wait_until(cluster, "JobStatus == 2")
        pool.tool("condor_rm", cluster)


@pytest.mark.parametrize(
    ("description", "verdict", "words"),
    [(f"{HIMEM}\nrequest_cpus = 8", "waiting", "1 machine"), ("concurrency_limits = licence", "limited", "licence")],
)
def test_a_job_that_waits_for_another(pool, description, verdict, words):
    first = pool.submit(description)
    pool.wait_until(first, "JobStatus == 2")
    second = pool.submit(description)
    pass_two_cycles(pool)
    group = why(pool, second)
    assert (pool.values(second, "JobStatus"), group["verdict"], words in group["reason"]) == ([1], verdict, True), group
    pool.tool("condor_rm", "-name", pool.schedds[0], first)
    pool.wait_until(second, "JobStatus == 2")


def test_a_job_whose_machine_drains(pool):
    slot = f"slot1@himem1.{DOMAIN}"
    address = pool.tool("condor_status", slot, "-af", "MyAddress").strip()
    pool.tool("condor_drain", "-reason", "kernel", address)
    pool.wait_for_ad("-any", f'Name == "{slot}" && Draining')
    cluster = pool.submit(HIMEM)
    pass_two_cycles(pool)
    group = why(pool, cluster)
    assert (pool.values(cluster, "JobStatus"), group["verdict"], "drain" in group["reason"]) == ([1], "refused", True)
    pool.tool("condor_drain", "-cancel", address)
    pool.wait_until(cluster, "JobStatus == 2")


def test_a_job_with_room_and_no_negotiator(pool):
    [negotiator] = pool.descendants("condor_negotiat")
    faults.kill(pool, "NEGOTIATOR", negotiator, signal.SIGTERM)
    cluster = pool.submit(count=2)
    group = why(pool, cluster)
    faults.start(pool, "NEGOTIATOR", 'MyType == "Negotiator"')
    assert (group["verdict"], group["count"], group["example"]) == ("ready", 2, f"{cluster}.0")
    assert "negotiator" in group["reason"]
    pool.wait_until(cluster, "JobStatus == 2", 2)


def test_what_cannot_be_told_is_unknown(pool):
    cluster = pool.submit('requirements = stringListMember(GLIDEIN_Site, "Far,Away")')
    assert why(pool, cluster)["verdict"] == "unknown"


def test_the_whole_pool_and_jobs_that_are_not_idle(pool):
    env, idle = environment(pool), sum(len(pool.jobs("JobStatus == 1", schedd=schedd)) for schedd in pool.schedds)
    counts = runbook("why_idle", env).stats["why_idle"]
    assert (sum(counts.values()), counts["ready"], counts["unknown"]) == (idle, 0, 0)
    assert counts["waiting"] > 0.9 * idle
    held = pool.submit(PARKED)
    printed = poolops("why", held, "--schedds", "ap1", env=env).stdout
    assert ("held" in printed.splitlines()[0], "submitted on hold" in printed) == (True, True), printed
