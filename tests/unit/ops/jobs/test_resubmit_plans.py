"""The choices of a resubmission, and what any write foresees."""

import time

import pytest

OUT_OF_MEMORY = {"HoldReasonCode": 34, "HoldReasonSubCode": 102, "NumJobStarts": 1}


def raised(paper, job, ceiling=None, **options):
    """The job's request afterwards, or why it is skipped."""
    rule = {"RequestMemory": {"factor": 2, "max": ceiling}}
    [row] = paper.call("job_resubmit", ids=[job], raise_requests=rule, **options)["jobs"]
    assert (row["outcome"], paper.value(job, "JobStatus")) in (("changed", 1), ("skipped", 5))
    return paper.value(job, "RequestMemory") if row["outcome"] == "changed" else row["reason"]


@pytest.mark.parametrize(
    ("texts", "ceiling", "expected"),
    [
        ({}, None, 200),
        ({"RequestMemory": 10, "MemoryProvisioned": 200, "MemoryUsage": 318}, None, 636),
        ({"RequestMemory": 10, "MemoryProvisioned": 200, "MemoryUsage": 30}, None, 400),
        ({"RequestMemory": 1000, "MemoryUsage": "(RSS + 1023) / 1024", "RSS": 7100 * 1024}, "8GB", 8192),
        ({"RequestMemory": 1000, "MemoryUsage": 7100}, "4GB", "RequestMemory is 1000, it used 7100, and max is 4096"),
        ({"RequestMemory": 12000}, None, 16000),
        ({"RequestMemory": 16000}, None, "RequestMemory is 16000, and the largest slot has 16000"),
        ({"RequestMemory": "LastHoldReasonCode =?= 34 ? 684 : 100"}, None, 684),
        ({"RequestMemory": "LastHoldReasonCode =?= 34 ? 684 : 100"}, 500, 684),
        ({"RequestMemory": "LastHoldReasonCode =?= 34 ? 150 : 100"}, None, 200),
        ({"RequestMemory": "8000 * pow(2, NumJobStarts)", "MemoryProvisioned": 8000}, None, 16000),
        ({"MemoryProvisioned": 16000, "MemoryUsage": 150, "HoldReasonCode": 26}, None, 300),
        ({"RequestMemory": '"much"'}, None, "RequestMemory is no number above 0, so it cannot be raised"),
    ],
)
def test_a_raise_starts_from_what_the_job_had_and_used(paper, texts, ceiling, expected):
    paper.add_slot(16000)
    assert raised(paper, paper.add(**{**OUT_OF_MEMORY, **texts}), ceiling) == expected


def test_a_raise_is_capped_by_the_slots_that_the_job_can_match(paper):
    paper.add_slot(24000, TotalSlotGPUs=1, GPUs=0)
    paper.add_slot(512000, Start='TARGET.Owner == "carol"')
    paper.add_slot(64000, Start='TARGET.Owner == "bob" && TARGET.RequestMemory <= 30000')
    paper.add_slot(900000, Start="false", PoolopsClosed="true", Rack=1)
    big = {**OUT_OF_MEMORY, "RequestMemory": 16000}
    on_a_gpu = "TARGET.GPUs >= 1 && TARGET.Memory >= RequestMemory"
    assert raised(paper, paper.add(**big, Requirements=on_a_gpu, Owner='"carol"')) == 24000
    assert raised(paper, paper.add(**big, Owner='"carol"')) == 32000
    assert raised(paper, paper.add(**big, Owner='"bob"')) == 30000
    assert raised(paper, paper.add(**big), cap_to_slots=False) == 32000
    assert raised(paper, paper.add(**big, Requirements="TARGET.Rack == 1")) == 32000
    assert "that it can match has 24000" in raised(paper, paper.add(**{**big, "RequestMemory": 30000}))


def test_a_job_that_matches_nothing_is_capped_by_the_largest_slot_with_a_warning(paper):
    paper.add_slot(150)
    job = paper.add(**OUT_OF_MEMORY, Requirements="TARGET.NoSuchThing")
    result = paper.call("job_resubmit", ids=[job], raise_requests={"RequestMemory": {"factor": 2}})
    assert (paper.value(job, "RequestMemory"), "largest slot caps the raise" in result["warnings"][-1]) == (150, True)


def test_a_raise_stops_short_of_what_a_policy_punishes(paper):
    paper.add_slot(16000)
    paper.settings = {"SYSTEM_PERIODIC_REMOVE_NAMES": "big", "SYSTEM_PERIODIC_REMOVE_big": "RequestMemory > 3000"}
    assert raised(paper, paper.add(**OUT_OF_MEMORY, RequestMemory=2000)) == 3000
    assert "SYSTEM_PERIODIC_REMOVE_big" in raised(paper, paper.add(**OUT_OF_MEMORY, RequestMemory=3000))


@pytest.mark.parametrize("status", [1, 2, 5])
@pytest.mark.parametrize("request_", ["100 * pow(2, NumJobStarts)", "200 * Starts", 'eval("200 * NumJobStarts")'])
def test_a_counter_that_a_request_reads_is_kept(paper, status, request_):
    job = paper.add(status, RequestMemory=request_, Starts="NumJobStarts", NumJobStarts=1, JobRunCount=1)
    paper.call("job_resubmit", ids=[job])
    assert (paper.value(job, "RequestMemory"), paper.value(job, "JobStatus")) == (200, 1)
    assert paper.value(job, "JobRunCount") == ("eval" in request_)


def test_a_job_that_needs_its_counter_both_kept_and_reset_is_skipped(paper):
    job = paper.add(RequestMemory="100 * NumJobStarts", NumJobStarts=3, PeriodicRemove="NumJobStarts > 3")
    [row] = paper.call("job_resubmit", ids=[job])["jobs"]
    assert (row["outcome"], "unless its counters are reset" in row["reason"], paper.writes) == ("skipped", True, [])


@pytest.mark.parametrize(
    ("policy", "restarted"),
    [
        ("JobStatus == 5", False),
        ("NumHolds > 0", False),
        ("HoldReasonCode =?= 1", False),
        ("NumHoldsByReason.UserRequest >= 1", False),
        ("JobStatus == 5 && CurrentTime - EnteredCurrentStatus > 120", False),
        ("RemoteWallClockTime > 500", False),
        ("JobStatus == 1", False),
        ('eval("JobStatus == 5")', False),
        ("JobStatus == 5 && time() - EnteredCurrentStatus > 86400", True),
        ("JobStatus == 1 && NumJobStarts > 0", True),
        ('userMap("banned", Owner) =?= "yes"', True),
    ],
)
@pytest.mark.parametrize("system", [False, True])
def test_our_own_hold_gets_no_job_removed(paper, policy, restarted, system):
    paper.settings = {"SYSTEM_PERIODIC_REMOVE": policy} if system else {}
    own = {} if system else {"PeriodicRemove": policy}
    job = paper.add(2, NumJobStarts=1, JobCurrentStartDate=int(time.time()) - 1000, **own)
    [row] = paper.call("job_resubmit", ids=[job])["jobs"]
    assert (row["outcome"], bool(paper.writes)) == (("changed", True) if restarted else ("skipped", False))


def test_triage_releases_no_job_into_its_removal_but_a_resubmission_that_was_asked_for_does(paper):
    job = paper.add(PeriodicRemove="JobStatus == 1")
    [row] = paper.call("job_triage", rules=[{"status": "held", "action": "resubmit"}])["jobs"]
    assert (row["outcome"], paper.writes) == ("skipped", [])
    [row] = paper.call("job_resubmit", ids=[job])["jobs"]
    assert (row["outcome"], row["foreseen"]) == ("changed", "will be removed by its PeriodicRemove")


def test_only_payload_jobs_are_rewritten(paper):
    others = [paper.add(2, JobUniverse=7), paper.add(JobUniverse=12), paper.add(Cmd='"/usr/bin/condor_dagman"')]
    payload = paper.add(2, DAGManJobId=1)
    paper.call("job_resubmit", owners="alice", redirector="root://x.test")
    assert {job for _, ids in paper.writes for job in ids} == {payload}
    assert paper.call("job_resubmit", ids=others)["counts"] == {"changed": 2, "unchanged": 0, "skipped": 1, "failed": 0}


@pytest.mark.parametrize(
    ("status", "texts", "options", "foreseen"),
    [
        (
            2,
            {"PeriodicRemove": "JobStatus == 5"},
            {"state": "held"},
            "will be removed by its PeriodicRemove once it is",
        ),
        (1, {"PeriodicRemove": "JobStatus == 5 && time() - EnteredCurrentStatus > 3600"}, {"state": "held"}, "an hour"),
        (1, {"PeriodicRemove": "time() > 1000"}, {"state": "held"}, None),
        (5, {"PeriodicHold": "JobStatus == 1"}, {"state": "released"}, "will be held by its PeriodicHold"),
        (5, {"PeriodicHold": "NumJobStarts > 1", "NumJobStarts": 1}, {"state": "released"}, "once it runs"),
        (5, {"JobStatusOnRelease": 3}, {"state": "released"}, "will be removed"),
        (5, {**OUT_OF_MEMORY, "MemoryUsage": 150}, {"state": "released"}, "will probably be held again"),
        (5, {**OUT_OF_MEMORY, "MemoryUsage": 150}, {"state": "released", "attributes": {"RequestMemory": 300}}, None),
        (5, {"RequestMemory": 9000}, {"state": "released"}, "none meets 'TARGET.Memory >= RequestMemory'"),
        (5, {"Owner": '"eve"'}, {"state": "released"}, "those that it wants refuse it"),
        (5, {"JobUniverse": 9, "RequestMemory": 9000}, {"state": "released"}, None),
        (1, {}, {"attributes": {"RequestMemory": 9000}}, "will match no slot"),
        (5, {}, {"attributes": {"RequestMemory": 9000}}, "if it is released"),
        (1, {"RequestMemory": 9000}, {"attributes": {"JobPrio": 1}}, None),
        (1, {}, {"expressions": {"Requirements": "TARGET.Rack > Limit"}}, "none meets"),
        (1, {"Limit": 1}, {"expressions": {"Requirements": "TARGET.Rack > Limit"}}, None),
        (1, {"PeriodicRemove": "A > 1"}, {"attributes": {"A": 2}}, "will be removed"),
        (2, {"ShadowBday": 2000}, {"attributes": {"AllowedJobDuration": 60}}, "will be held by its AllowedJobDuration"),
        (2, {"PeriodicRemove": "JobStatus == 1"}, {"state": "vacated"}, "will be removed"),
        (2, {"OtherJobRemoveRequirements": '"DAGManJobId =?= 1"'}, {"state": "absent"}, "takes other jobs with it"),
    ],
)
def test_what_was_asked_for_is_done_and_its_consequence_is_told(paper, status, texts, options, foreseen):
    paper.add_slot(8000, Start='TARGET.Owner != "eve"', Rack=2)
    job = paper.add(status, **texts)
    for check in (True, False):
        result = paper.call("job", check=check, ids=[job], **options)
        [row] = result["jobs"]
        assert (row["outcome"], bool(paper.writes)) == ("changed", not check)
        assert result["warnings"] == ([f"Job {job} of ap1 {row['foreseen']}."] if foreseen else [])
        assert foreseen in row["foreseen"] if foreseen else "foreseen" not in row
