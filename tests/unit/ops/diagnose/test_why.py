"""`why` on recorded pools. The truth is what the real negotiator did with each job: see tests/recordings."""

import pytest

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"

# For each job of the scene, the verdict and words of its reason or advice
CURABLE = {
    "memory": ("never_matches", "512,000 MB"),
    "gpus": ("never_matches", "2 GPUs"),
    "typo": ("never_matches", "HasFileTransfer"),
    "indirect": ("never_matches", "LINUX"),
    "combination": ("never_matches", "no slot offers both"),
    "start": ("refused", "RequestGPUs >= 1"),
    "group refused": ("refused", "biology.genomics"),
    "no quota": ("limited", "guests"),
    "deferred": ("deferred", "until"),
    "ever deferred": ("deferred", "never comes"),
    "parked": ("never_matches", "false"),
    "two licences": ("limited", "LICENCE_LIMIT"),
}
OTHERS = {
    "glidein": ("unknown", "glidein"),
    "flocking": ("unknown", "cm.far.test"),
    "crontab": ("deferred", "crontab"),
    "missed": ("never_matches", "DeferralWindow"),
    "later": ("deferred", "QDate"),
    "too late": ("never_matches", "QDate"),
    "widening": ("deferred", "QDate"),
    "own attribute": ("never_matches", "JobPrioo"),
    "misspelt value": ("never_matches", "LINUX"),
    "misspelt machine": ("never_matches", "himem1"),
    "rack": ("never_matches", "Rack"),
    "disk": ("never_matches", "disk"),
    "either": ("never_matches", "X86_64"),
    "two wishes": ("never_matches", "north"),
    "capability": ("never_matches", "Capability"),
    "load": ("unknown", "LoadAvg"),
    "wide": ("never_matches", "100 nodes"),
    "not dedicated": ("never_matches", "DedicatedScheduler"),
    "routed": ("unknown", "router"),
    "cooling": ("deferred", "cool-down"),
}


def why(pool, cluster, schedd=AP1):
    result = pool.call("job_analysis_info", ids=[f"{schedd}#{cluster}"])
    assert not result["failed"], result
    [group] = result["groups"]
    return group


def words(group):
    return f"{group['reason']} {group['advice']}"


@pytest.mark.parametrize(
    ("moment", "job", "verdict", "said"),
    [
        *(("cannot start", job, *expected) for job, expected in {**CURABLE, **OTHERS}.items()),
        ("waits for another", "machine", "waiting", "1 machine"),
        ("waits for another", "licence", "limited", "licence"),
        ("draining", "draining", "refused", "kernel"),
        ("no negotiator", "ready", "ready", "negotiator"),
    ],
)
def test_a_job_that_stayed_idle(replay, moment, job, verdict, said):
    pool = replay("lived_in", moment)
    assert pool.truth["statuses"][job] == 1
    group = why(pool, pool.truth["clusters"][job])
    assert group["verdict"] == verdict, group
    assert said in words(group)


@pytest.mark.parametrize("job", CURABLE)
def test_the_edit_after_which_a_job_started_makes_it_ready(replay, job):
    pool = replay("lived_in", "cannot start")
    cluster, (name, text) = pool.truth["clusters"][job], pool.truth["started_after"][job]
    pool.edit_job(AP1, f"{cluster}.0", **{name: text}, EnteredCurrentStatus=str(pool.now), LastRejMatchTime="0")
    assert why(pool, cluster)["verdict"] == "ready"


def test_alike_jobs_are_one_group(replay):
    pool = replay("lived_in", "no negotiator")
    cluster = pool.truth["clusters"]["ready"]
    group = why(pool, cluster)
    assert group["count"] == 2
    assert group["example"] == f"{cluster}.0"
    assert group["machines"] == ["ep1.pool.test"]


def test_every_idle_job_of_the_pool_has_one_verdict(replay):
    pool = replay("lived_in", "as it lives")
    idle = sum(status == "1" for jobs in pool.truth["condor_q"].values() for _, status in jobs)
    counts = pool.call("job_analysis_info")["counts"]
    assert sum(counts.values()) == idle
    assert counts["ready"] == counts["unknown"] == 0
    assert counts["waiting"] > 0.9 * idle
    assert f"{idle:,}" in pool.shown("job_analysis_info")[0]


def test_jobs_that_are_not_idle(replay):
    pool = replay("lived_in", "cannot start")
    held = pool.shown("job_analysis_info", ids=[f"ap1#{pool.truth['clusters']['held']}"])
    assert "held" in held[0]
    assert "submitted on hold" in " ".join(held)
    reco = next(ad["ClusterId"] for ad in pool.named(AP1).queue.values() if ad.get("JobBatchName") == "reco")
    [running] = pool.call("job_analysis_info", ids=[f"ap1#{reco}"])["not_idle"]
    assert running["status"] == "running"
    assert running["count"] == 3


def test_the_view_of_one_job_has_its_id_and_the_way_out(replay):
    pool = replay("lived_in", "cannot start")
    cluster = pool.truth["clusters"]["memory"]
    shown = pool.shown("job_analysis_info", ids=[f"ap1#{cluster}"])
    assert f"{cluster}.0" in shown[0]
    assert "512000" in " ".join(shown)


@pytest.mark.parametrize(
    ("moment", "owner", "verdict", "said"),
    [
        ("busy", "bob", "limited", "funded"),
        ("stalled transfers", "alice", "limited", "MAX_JOBS_RUNNING"),
        ("hidden slots", "bob", "refused", "NEGOTIATOR_SLOT_CONSTRAINT"),
        ("ceiling", "bob", "limited", "--ceiling none"),
        ("frozen negotiator", "alice", "ready", "negotiator"),
        ("dead negotiator", "alice", "ready", "negotiator"),
        ("refusing negotiator", "alice", "unknown", "READ"),
    ],
)
def test_what_a_daemon_holds_against_a_job(replay, moment, owner, verdict, said):
    [group] = replay("sick", moment).call("job_analysis_info", owners=[owner])["groups"]
    assert group["verdict"] == verdict, group
    assert said in words(group)


@pytest.mark.parametrize("universe", ["vanilla", "local"])
def test_a_job_that_its_schedd_does_not_start(replay, universe):
    pool = replay("sick", "gated")
    assert pool.truth["condor_q"][AP1] == [["alice", "1"]] * 2
    group = why(pool, pool.truth["clusters"][universe])
    assert group["verdict"] == "limited"
    assert f"START_{universe.upper()}_UNIVERSE" in words(group)


def test_a_job_that_is_wider_than_what_is_left_waits(replay):
    pool = replay("sick", "busy")
    group = why(pool, pool.truth["busy"])
    assert group["verdict"] == "waiting"
    assert group["count"] == 28


@pytest.mark.parametrize(
    ("slot", "verdict", "said"),
    [
        ({"Offline": "true"}, "unknown", "Offline"),
        ({"Start": "false"}, "refused", "START"),
        ({"PoolopsClosed": "true", "PoolopsClosedReason": '"new disks"', "Start": "false"}, "refused", "new disks"),
    ],
)
def test_a_job_whose_only_machine_is_not_to_be_had(replay, slot, verdict, said):
    pool = replay("sick", "unused cores")
    pool.edit_ads("Startd", "true", **slot)
    [group] = pool.call("job_analysis_info")["groups"]
    assert group["verdict"] == verdict
    assert said in words(group)


def test_a_pool_without_slots_may_yet_get_some(replay):
    pool = replay("sick", "unused cores")
    for daemon in pool.daemons.values():
        daemon.ads.pop("Startd", None)
        daemon.ads.pop("Master", None)
    [group] = pool.call("job_analysis_info")["groups"]
    assert group["verdict"] == "unknown"
    assert "no slots" in group["reason"]
