"""Writes on the lived-in pool. Whatever is foreseen, the real schedd or negotiator then does."""

import time

import pytest

from ..testbed.ansible import environment, task
from ..testbed.command import poolops
from ..testbed.demo import MEMORY_HOG
from ..testbed.interference import interfere
from ..testbed.pool import wait_for
from ..testbed.residents import ON_THE_FARM
from .helpers import NEVER_RUNS, hold, outcomes, refusal

SLOW_TO_STOP = "executable = /bin/sh\narguments = \"-c 'trap : TERM; while sleep 1; do :; done'\"\nkill_sig_timeout = 5"
STUDENT = "accounting_group = students\naccounting_group_user = alice"
DOUBLE = {"RequestMemory": {"factor": 2}}


@pytest.fixture
def pool(lived_in):
    lived_in.clear()
    return lived_in


def held_once(pool, description, code=34, subcode=102, **history):
    """A job that was held after one run, with what that run would have left in its ad."""
    cluster = pool.submit(f"hold = true\n{description}")
    hold(pool, cluster, code, subcode)
    texts = [word for pair in {"NumJobStarts": 1, **history}.items() for word in pair]
    pool.tool("condor_qedit", "-name", pool.schedds[0], cluster, *texts)
    return cluster


def value(pool, cluster, expression):
    return pool.tool("condor_q", "-name", pool.schedds[0], f"{cluster}.0", "-af", expression).strip()


def after_the_policies_ran(pool):
    """The schedd has looked at every job once it has removed this one."""
    cluster = pool.submit(f"{NEVER_RUNS}\nperiodic_remove = true")
    pool.wait_until_gone(f"ClusterId == {cluster}")


def test_a_dag_goes_on_when_its_owners_running_jobs_are_redirected(pool, call):
    node = "executable = /bin/sh\narguments = \"-c 'test $2 = root://new/ || sleep 3600' job -x root://old/\""
    dagman = pool.submit_dag([node, node])
    result = call("job_resubmit", owners="alice", status="running", redirector="root://new")
    assert list(outcomes(result).values()) == ["skipped", "changed", "changed"]
    pool.wait_until(dagman, "JobStatus == 4 && ExitCode == 0 && NumJobStarts == 1", tool="condor_history")


def test_no_job_is_lost_to_our_own_hold(pool, call):
    policy = "periodic_remove = JobStatus == 5"
    fragile = [pool.submit(policy), pool.submit(f"{SLOW_TO_STOP}\n{policy}")]
    sturdy = [pool.submit(f"{policy} && time() - EnteredCurrentStatus > 86400"), pool.submit(SLOW_TO_STOP)]
    for cluster in (*fragile, *sturdy):
        pool.wait_until(cluster, "NumJobStarts == 1")
    result = call("job_resubmit", owners="alice")
    assert list(outcomes(result).values()) == ["skipped", "skipped", "changed", "changed"]
    assert "will be removed by its PeriodicRemove once it is held" in result["jobs"][0]["reason"]
    for cluster in sturdy:
        pool.wait_until(cluster, "JobStatus == 2 && NumHolds == 1")
    assert [value(pool, cluster, "JobStatus == 2 && NumHolds =!= 1") for cluster in fragile] == ["true"] * 2

    asked_for = {"ids": fragile[:1], "schedds": "ap1", "state": "held"}
    for result in (call("job", check=True, **asked_for), call("job", **asked_for)):
        assert (result["counts"]["changed"], "removed" in result["warnings"][0]) == (1, True)
    pool.wait_until(fragile[0], 'regexp("PeriodicRemove", RemoveReason)', tool="condor_history")


def test_parallel_local_and_spooled_jobs_are_restarted(pool, call):
    clusters = [pool.submit("universe = parallel\nmachine_count = 2", count=2), pool.submit("universe = local")]
    clusters.append(pool.submit("should_transfer_files = yes", flags=["-spool"]))
    for cluster in clusters:
        pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1")
    started = max(int(value(pool, cluster, "JobCurrentStartDate")) for cluster in clusters)
    wait_for(lambda: time.time() > started + 1, "the next second")
    assert call("job_resubmit", owners="alice")["counts"] == {"changed": 4, "unchanged": 0, "skipped": 0, "failed": 0}
    for cluster in clusters:
        pool.wait_until(cluster, f"JobStatus == 2 && JobCurrentStartDate > {started}")


@pytest.mark.parametrize("request_", ["100 * pow(2, NumJobStarts)", "200 * NumJobStarts"])
def test_a_request_is_what_a_plain_release_gives(pool, call, request_):
    ours, plain = (held_once(pool, f"{NEVER_RUNS}\nrequest_memory = {request_}", JobRunCount=1) for _ in range(2))
    pool.tool("condor_release", "-name", pool.schedds[0], plain)
    call("job_resubmit", owners="alice", status="held")
    assert [value(pool, cluster, "int(RequestMemory)") for cluster in (ours, plain)] == ["200", "200"]
    assert value(pool, ours, "JobStatus == 1 && JobRunCount == 0") == "true"


def test_a_request_that_raises_itself_is_left_to_do_so(pool, call):
    own = "request_memory = ifThenElse(LastHoldReasonCode =?= 34, 684 * NumJobStarts, 100)"
    cluster = held_once(pool, f"{NEVER_RUNS}\n{own}")
    rule = {"status": "held", "action": "resubmit", "options": {"raise_requests": DOUBLE}}
    [row] = call("job_triage", owners="alice", rules=[rule])["jobs"]
    assert (row["reason"].startswith("RequestMemory raises itself to 684"), value(pool, cluster, "RequestMemory")) == (
        True,
        "684",
    )


def test_the_first_raise_is_above_what_the_job_had_and_used(pool, call):
    cluster = pool.submit(f"{MEMORY_HOG}\nrequest_memory = 10\n+WantSmallSlot = true")
    pool.wait_until(cluster, "HoldReasonCode == 21 && ShadowBday is undefined")
    had, used = (int(value(pool, cluster, name)) for name in ("MemoryProvisioned", "MemoryUsage"))
    call("job_resubmit", owners="alice", raise_requests=DOUBLE, attributes={"WantSmallSlot": False})
    assert (had, used > had) == (200, True)
    pool.wait_until(cluster, f"JobStatus == 4 && ExitCode == 0 && RequestMemory == {2 * used}", tool="condor_history")


def test_a_raise_is_capped_by_what_the_job_can_match_and_policy_allows(pool, call):
    genomics = "accounting_group = biology.genomics\naccounting_group_user = alice"
    cases = [
        ("request_memory = 16000", 32000, "himem1"),
        (f"request_memory = 2000\n{STUDENT}", 3000, "ep1"),
        (f"request_memory = 15000\n{genomics}", 24000, None),  # himem1 refuses this group
        ("request_memory = 16000\nrequest_gpus = 1", 24000, None),
    ]
    clusters = [held_once(pool, description) for description, _, _ in cases]
    result = call("job_resubmit", owners="alice", raise_requests=DOUBLE)
    assert (result["warnings"], result["counts"]["changed"]) == ([], len(cases))
    for cluster, (_, request, machine) in zip(clusters, cases, strict=True):
        assert pool.values(cluster, "RequestMemory") == [request]
        if machine:  # The others need all of a node on which a resident's job runs.
            pool.wait_until(cluster, f'JobStatus == 2 && regexp("@{machine}", RemoteHost)')


def test_the_negotiator_starts_just_the_jobs_that_are_foreseen_to_match(pool, call):
    genomics = "accounting_group = biology.genomics\naccounting_group_user = alice"
    descriptions = [
        "",
        "request_memory = 30000",
        f"request_memory = 30000\n{genomics}",
        "request_memory = 600000",
        "request_cpus = 9\nrequest_memory = 30000",
        "request_gpus = 1\nrequire_gpus = Capability >= 7",
        "request_gpus = 1\nrequire_gpus = Capability >= 9",
        "request_gpus = 3",
        "request_memory = 150\n+WantSmallSlot = true",
        "request_memory = 250\n+WantSmallSlot = true\nrequirements = Rack is undefined",
        'requirements = stringListMember(Machine, MY.Hosts)\n+Hosts = "ep1.pool.test,other"',
        'requirements = stringListMember(Machine, MY.Hosts)\n+Hosts = "gpu1.pool.test"',
        "requirements = TARGET.HasSingulrity",
    ]
    clusters = pool.submit_many([("alice", pool.schedds[0], [(f"hold = true\n{text}", 1) for text in descriptions])])
    result = call("job", owners="alice", state="released")
    matchable = [cluster for cluster, row in zip(clusters, result["jobs"], strict=True) if "foreseen" not in row]
    assert len(matchable) == 5
    for cluster in clusters:
        pool.wait_until(cluster, "JobStatus == 2" if cluster in matchable else "LastRejMatchTime > 0")
    assert [ad["ClusterId"] for ad in pool.jobs('Owner == "alice" && JobStatus == 2')] == matchable


def test_the_schedd_does_what_is_foreseen_of_a_release(pool, call):
    cases = {
        "will be held by the schedd's SYSTEM_PERIODIC_HOLD": (held_once(pool, ON_THE_FARM, 1, 0, NumJobStarts=6), "5"),
        "will be removed by its PeriodicRemove": (
            held_once(pool, f"periodic_remove = JobStatus == 1\n{ON_THE_FARM}", 1, 0),
            "",
        ),
        None: (
            held_once(pool, f"{ON_THE_FARM}\nperiodic_remove = JobStatus == 1 && HoldReason =!= undefined", 1, 0),
            "1",
        ),
    }
    preview = call("job", check=True, owners="alice", state="released")
    assert [row.get("foreseen") for row in preview["jobs"]] == list(cases)
    assert len(preview["warnings"]) == 2
    assert call("job", owners="alice", state="released")["counts"]["changed"] == 3
    greedy = pool.submit(f"{STUDENT}\nhold = true")
    [row] = call("job", ids=[greedy], schedds="ap1", attributes={"RequestMemory": "4GB"})["jobs"]
    assert row["foreseen"] == "will be removed by the schedd's SYSTEM_PERIODIC_REMOVE_students"
    after_the_policies_ran(pool)
    pool.wait_until_gone(f"ClusterId == {greedy}")
    assert [value(pool, cluster, "JobStatus") for cluster, _ in cases.values()] == [end for _, end in cases.values()]


def test_a_job_that_a_policy_removes_during_the_write_fails_the_task(pool, env):
    cluster = pool.submit(count=2)
    pool.wait_until(cluster, "NumJobStarts == 1", 2)

    def change_its_policy(_pid):
        pool.tool("condor_qedit", "-name", pool.schedds[0], f"{cluster}.0", "PeriodicRemove", "JobStatus == 5")
        pool.wait_until_gone(f"ClusterId == {cluster} && ProcId == 0")

    result = interfere(task("job_resubmit", owners="alice"), env, before_write=2, meanwhile=change_its_policy)
    assert list(outcomes(result).values()) == ["failed", "changed"]
    assert "it was removed meanwhile: The job attribute PeriodicRemove" in refusal(result)


def test_jobs_come_and_go_while_scattered_ones_are_edited(pool, call):
    cluster = pool.submit("hold = true", count=3000)
    with pool.churn([f"{cluster}.{proc}" for proc in range(0, 3000, 30)], pause=0) as gone:
        wait_for(lambda: gone, "the first job to leave")
        result = call("job", owners="alice", constraint="ProcId % 3 == 0", attributes={"A": 1, "B": 2, "C": 3})
    edited = {f"{cluster}.{ad['ProcId']}" for ad in pool.jobs(f"ClusterId == {cluster} && A == 1 && B == 2 && C == 3")}
    assert (result["failed"], len(edited), pool.jobs("A =!= undefined && ProcId % 3 != 0")) == (
        False,
        1000 - len(gone),
        [],
    )
    assert {job for job, outcome in outcomes(result).items() if outcome == "changed"} - set(gone) == edited


def test_check_mode_warns_of_a_write_that_would_be_denied(pool, call):
    pool.submit("hold = true")
    release = {"owners": "alice", "attributes": {"A": 1}}
    denials = {
        "WRITE permission is denied": pool.token("admin", scopes=["READ"]),
        "bob@pool.test is not among its QUEUE_SUPER_USERS": pool.token("bob"),
    }
    for expected, token in denials.items():
        [warning] = call("job", check=True, condor_token=token, **release)["warnings"]
        real = call("job", condor_token=token, **release)
        assert (expected in warning, real["failed"], real["changed"]) == (True, True, False)
    for user in ("alice", "admin"):
        assert call("job", check=True, condor_token=pool.token(user), **release)["warnings"] == []
    protected = {"owners": "alice", "attributes": {"AuthTokenSubject": "x"}}
    [warning] = call("job", check=True, **protected)["warnings"]
    assert ("SECURE_JOB_ATTRS has AuthTokenSubject" in warning, call("job", **protected)["failed"]) == (True, True)


@pytest.mark.parametrize("words", [["node"], ["downtime", "--start", "1h", "--end", "2h", "--reason", "x", "--check"]])
def test_a_parallel_job_counts_once_on_its_node(pool, words):
    query = ("-constraint", 'Machine == "ep1.pool.test" && GlobalJobId isnt undefined', "-af", "GlobalJobId")
    [job] = pool.jobs("JobUniverse == 11", "GlobalJobId")
    wait_for(lambda: pool.tool("condor_status", *query).count(job["GlobalJobId"]) == 2, "its two slots")
    done = poolops(*words, env=environment(pool, **pool.client_settings()))
    assert sum(line.startswith(f"{job['ClusterId']}.0 on ap1") for line in done.stdout.splitlines()) == 1
    assert "cannot be read" not in done.stderr
