"""`why` and `health` on jobs that the ads alone do not explain. See tests/recordings/turned_away.py for the scenes."""

import time

import pytest

from ...paper_daemon import PaperDaemon

AP1 = "ap1@pool.test"


@pytest.fixture
def in_vain(replay):
    """With what the recorded startd and the negotiator told HTCondor's own tools."""
    pool = replay("turned_away", "matched in vain")
    for address, knobs in pool.truth["startds"].items():
        startd = pool.daemons[address.strip("<>").partition("?")[0]] = PaperDaemon()
        startd.settings = knobs
    matched(pool, seconds_ago=30)
    return pool


def matched(pool, seconds_ago):
    matches = dict.fromkeys(pool.truth["matches"], pool.now - seconds_ago)
    next(one for one in pool.daemons.values() if one.priorities).matches = {"alice@pool.test": matches}


def verdicts(pool):
    """By the scene's name for the job, from one question about the whole pool."""
    groups = {int(float(group["example"])): group for group in pool.call("job_analysis_info")["groups"][::-1]}
    return {name: groups[cluster] for name, cluster in pool.truth["clusters"].items()}


def why(pool, job):
    [group] = pool.call("job_analysis_info", ids=[pool.truth["clusters"][job]])["groups"]
    return group


def words(group):
    return f"{group['reason']} {group['advice']}"


def findings(pool, check, **options):
    return [one for one in pool.call("health_info", **options)["findings"] if one["check"] == check]


def foreseen(pool, job):
    """What its release would foresee, if the job were held."""
    cluster = pool.truth["clusters"][job]
    pool.edit_job(AP1, f"{cluster}.0", JobStatus="5", HoldReasonCode="1")
    return pool.call("job", check=True, ids=[cluster], state="released", change_log="none")["jobs"][0]["foreseen"]


@pytest.mark.parametrize(
    ("job", "verdict", "cause", "said"),
    [
        ("quota", "limited", "quota", "uses 5 of its quota of 5."),
        ("dynamic slot", "refused", "dynamic_slot", "`Memory >= 1000`"),
        ("rounding", "refused", "rounding", "MUST_MODIFY_REQUEST_EXPRS"),
        ("consumption", "never_matches", "consumption", "CONSUMPTION_MEMORY"),
        ("starter dies", "failing", "no_start", "dying.pool.test"),
        ("claim denied", "failing", "claim", "denying.pool.test"),
        ("submitter", "unknown", "unevaluable", "SubmitterUserResourcesInUse"),
        ("offline gpu", "waiting", "node_broken", "gpu.pool.test"),
        ("scheduler", "never_matches", "access_point", "`TARGET.GPUs >= RequestGPUs`"),
        ("resource", "never_matches", "attribute", "request_ioslots"),
        ("file system", "never_matches", "file_system", "should_transfer_files = YES"),
        ("slip", "never_matches", "clause", "RequestMemory=2000"),
    ],
)
def test_a_job_that_never_started(in_vain, job, verdict, cause, said):
    assert in_vain.truth["jobs"][job][0]["NumJobStarts"] == 0
    group = why(in_vain, job)
    assert (group["verdict"], group["cause"]) == (verdict, cause), group
    assert said in words(group)


def test_a_job_with_room_is_not_ready_while_a_smaller_machine_is_matched_and_refuses_it(in_vain):
    """The negotiator prefers the slot with the fewest free cores. Seed 3 of the oracle has this on real daemons."""
    job = f"{in_vain.truth['clusters']['rounding']}.0"
    either = '(Machine == "rounding.pool.test" || Machine == "ep1.pool.test") && Memory >= RequestMemory'
    in_vain.edit_job(AP1, job, Requirements=either)
    group = why(in_vain, "rounding")
    assert (group["verdict"], group["cause"]) == ("unknown", "diverted")
    assert "room for it on ep1.pool.test, but the negotiator may prefer rounding.pool.test" in group["reason"]
    assert 'Machine != "rounding.pool.test"' in group["cure"]["options"]["expressions"]["Requirements"]
    in_vain.edit_ads("Startd", 'Name == "slot1@ep1.pool.test"', Cpus="2")
    assert why(in_vain, "rounding")["cause"] != "diverted"


def test_a_job_with_room_is_not_ready_while_it_is_matched_with_what_is_free_only_before_rounding(in_vain):
    """The machine has 6,000 MB and rounds up to 4,000. Seed 3 of the oracle has this on real daemons."""
    job = f"{in_vain.truth['clusters']['rounding']}.0"
    either = '(Machine == "rounding.pool.test" || Machine == "ep1.pool.test") && Memory >= RequestMemory'
    in_vain.edit_job(AP1, job, Requirements=either, RequestMemory="1500")
    assert why(in_vain, "rounding")["cause"] != "diverted"
    in_vain.edit_ads("Startd", 'Name == "slot1@rounding.pool.test"', Memory="2000", Cpus="1", NumDynamicSlots="1")
    group = why(in_vain, "rounding")
    assert (group["verdict"], group["cause"]) == ("unknown", "diverted")
    assert "rounds the job's requests up to more than is free" in group["reason"]


def test_a_job_that_only_a_dynamic_slot_would_take_is_not_said_never_to_start(in_vain):
    """Seed 4 of the oracle has such jobs start on real daemons."""
    job = f"{in_vain.truth['clusters']['rounding']}.0"
    wanted = 'Machine == "ep1.pool.test" && PartitionableSlot =!= true && Memory >= RequestMemory'
    in_vain.edit_job(AP1, job, Requirements=wanted)
    group = why(in_vain, "rounding")
    assert (group["verdict"], group["cause"]) == ("unknown", "left_over")
    assert "on ep1.pool.test it can start only by chance" in group["reason"]
    assert "Take `PartitionableSlot isnt true` out of its Requirements." in group["advice"]
    in_vain.edit_job(AP1, job, **group["cure"]["options"]["expressions"])
    assert why(in_vain, "rounding")["verdict"] == "ready"
    in_vain.edit_job(AP1, job, Requirements=wanted)
    in_vain.edit_job(AP1, job, RequestMemory="9000000")
    assert why(in_vain, "rounding")["verdict"] == "never_matches"
    in_vain.edit_job(AP1, job, RequestMemory="100")
    assert foreseen(in_vain, "rounding") == "may start only on a dynamic slot that another job leaves"


def test_a_start_that_reads_what_only_the_collector_has(in_vain):
    """Seed 4 of the oracle has this on real daemons."""
    in_vain.edit_ads("Startd", 'Machine == "particular.pool.test"', Start="time() > DaemonStartTime")
    group = why(in_vain, "kept out")
    assert (group["verdict"], group["cause"]) == ("refused", "unpublished")
    assert "START reads DaemonStartTime" in group["reason"]


def test_a_quota_that_has_just_been_changed_is_not_known(in_vain):
    """The scene's negotiator has been reconfigured, so that only the collectors have the quotas of the last cycle."""
    in_vain.edit_ads("Accounting", 'Name == "dynamic"', ConfigQuota="0.5")
    group = why(in_vain, "quota")
    assert group["verdict"] == "unknown"
    assert "quota of the group dynamic" in group["reason"]


def test_users_shows_the_quota_of_the_last_cycle_after_a_reconfiguration(in_vain):
    [group] = [one for one in in_vain.call("user_info")["groups"] if one["name"] == "dynamic"]
    # The pool has 44 cores, of which a claim that is just ending can be missing from a cycle.
    assert group["quota"] == pytest.approx(0.128 * 44, rel=0.05)


def test_a_job_that_is_evicted_each_time(in_vain):
    group = why(in_vain, "evicted")
    assert group["verdict"] == "failing"
    assert group["evidence"]["times"] == in_vain.truth["jobs"]["evicted"][0]["NumShadowStarts"]
    assert "PREEMPT" in group["advice"]
    assert "evicting.pool.test" in group["reason"]


def test_a_job_behind_one_that_the_startd_refuses_names_that_one(in_vain):
    assert in_vain.truth["jobs"]["kept out"][0]["NumJobStarts"] == 0
    group = verdicts(in_vain)["kept out"]
    assert group["cause"] == "kept_out"
    assert group["evidence"]["by"] == f"{AP1}#{in_vain.truth['clusters']['dynamic slot']}.0"


@pytest.mark.parametrize(
    ("job", "edit"),
    [
        ("consumption", {"attributes": {"RequestMemory": 4000}}),
        ("rounding", {"attributes": {"RequestMemory": 4000}}),
        ("dynamic slot", {"attributes": {"RequestMemory": 1000}}),
        ("slip", {"attributes": {"RequestMemory": 2000}}),
    ],
)
def test_the_cure_is_an_edit_of_just_that_job(in_vain, job, edit):
    options = {"ids": [f"{AP1}#{in_vain.truth['clusters'][job]}.0"], "collectors": in_vain.collectors, **edit}
    assert why(in_vain, job)["cure"] == {"module": "job", "options": options}


def test_the_cure_of_a_misspelt_resource_reserves_it(in_vain):
    assert why(in_vain, "resource")["cure"]["options"]["attributes"] == {"Requestioslots": 1}


def test_a_cure_names_the_jobs_of_a_group_that_are_not_neighbours(in_vain):
    queue, cluster = in_vain.named(AP1).queue, in_vain.truth["clusters"]["slip"]
    for job_id, memory in (("900.0", "2048000"), ("900.1", "128"), ("900.2", "2048000")):
        queue[job_id] = queue[f"{cluster}.0"]
        in_vain.edit_job(AP1, job_id, ClusterId="900", ProcId=job_id[-1], RequestMemory=memory)
    assert verdicts(in_vain)["slip"]["cure"]["options"]["ids"] == [
        f"{AP1}#{job}" for job in (f"{cluster}.0", "900.0", "900.2")
    ]


def test_a_startd_that_cannot_be_asked_leaves_the_sign_of_the_matches(in_vain):
    for address in in_vain.truth["startds"]:
        in_vain.daemon_at(address).state = "down"
    group = why(in_vain, "rounding")
    assert group["verdict"] == "unknown"
    assert "room on rounding.pool.test, and no job has started there" in group["reason"]


def test_a_job_that_has_had_room_for_many_cycles_is_not_ready(in_vain):
    next(one for one in in_vain.daemons.values() if one.priorities).matches = {}
    long_ago = str(in_vain.now - 3600)
    in_vain.edit_job(AP1, f"{in_vain.truth['clusters']['claim denied']}.0", EnteredCurrentStatus=long_ago)
    in_vain.edit_ads("Startd", "true", EnteredCurrentState=long_ago, NumDynamicSlotsTime=long_ago)
    assert why(in_vain, "claim denied")["cause"] == "passed_over"


@pytest.mark.parametrize(
    ("attribute", "said"), [("SubmittersFailed0", "failed to"), ("SubmittersOutOfTime0", "of time")]
)
def test_a_submitter_that_the_last_cycle_left_out(in_vain, attribute, said):
    next(one for one in in_vain.daemons.values() if one.priorities).matches = {}
    in_vain.edit_ads("Negotiator", "true", **{f"LastNegotiationCycle{attribute}": '"bob@x, alice@pool.test"'})
    assert said in why(in_vain, "claim denied")["reason"]


def test_jobs_that_wait_for_a_full_route(in_vain):
    groups = in_vain.call("job_analysis_info", ids=[in_vain.truth["clusters"]["route"]])["groups"]
    assert [(group["cause"], group["count"]) for group in groups] == [("router", 2), ("routed", 1)]
    assert groups[0]["verdict"] == "limited"
    assert "route batch is full" in groups[0]["reason"]


def test_a_route_in_the_old_syntax(in_vain):
    settings = in_vain.named(AP1).settings = dict(in_vain.named(AP1).settings, JOB_ROUTER_ROUTE_NAMES="")
    settings["JOB_ROUTER_ENTRIES"] = '[ Name = "batch"; Requirements = target.WantRouting is true; MaxIdleJobs = 1; ]'
    assert verdicts(in_vain)["route"]["evidence"]["knob"] == "MaxIdleJobs"


def test_a_routed_job_counts_once_among_its_users_jobs(in_vain):
    owner = in_vain.named(AP1).queue[f"{in_vain.truth['clusters']['route']}.0"]["User"]
    [user] = [one for one in in_vain.call("user_info")["users"] if one["name"] == owner]
    assert user["jobs"]["idle"] == len(in_vain.truth["jobs"]["route"])


def test_health_names_the_node_that_gives_no_claim(in_vain):
    assert [one["subjects"] for one in findings(in_vain, "unused_cores")] == [["denying.pool.test"]]


@pytest.mark.parametrize(("seconds_ago", "pause"), [(30, 0), (4, 6), (0, 10), (-3600, 10)])
def test_a_fresh_match_gets_ten_seconds_to_become_a_claim(in_vain, monkeypatch, seconds_ago, pause):
    matched(in_vain, seconds_ago)
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert (why(in_vain, "claim denied")["cause"], sum(pauses)) == ("claim", pause)


def test_health_does_not_blame_a_node_whose_claim_was_on_its_way(in_vain, monkeypatch):
    matched(in_vain, seconds_ago=0)
    monkeypatch.setattr(
        time, "sleep", lambda _: in_vain.edit_ads("Startd", "true", NumDynamicSlotsTime=str(in_vain.now))
    )
    assert findings(in_vain, "unused_cores") == []


def test_a_failed_claim_is_unsure_if_no_collector_answers_the_second_look(in_vain, monkeypatch):
    def collectors_go_down(_):
        for address in in_vain.collectors:
            in_vain.daemon_at(address).state = "down"

    monkeypatch.setattr(time, "sleep", collectors_go_down)
    group = why(in_vain, "claim denied")
    assert (group["verdict"], group["cause"]) == ("unknown", "matched")


def test_health_names_the_node_with_an_offline_gpu(in_vain):
    [finding] = findings(in_vain, "node_broken")
    assert "gpu.pool.test (1 GPU" in finding["message"]


def test_a_job_waits_for_the_cores_that_a_broken_slot_has_kept(replay):
    pool = replay("turned_away", "drained")
    pool.edit_job(AP1, f"{pool.truth['clusters']['too large']}.0", RequestCpus="12")
    pool.edit_ads("Startd", 'Name == "slot1@ep1.pool.test"', Cpus="0", TotalSlotCpus="5", BrokenSlotCpus="11")
    assert "ep1.pool.test, which has 11 cores broken" in why(pool, "too large")["reason"]
    assert [one["subjects"] for one in findings(pool, "node_broken")] == [["ep1.pool.test"]]


def test_jobs_with_a_concurrency_limit_start_one_a_cycle(replay):
    pool = replay("turned_away", "startd off")
    assert len({job["LastMatchTime"] for job in pool.truth["afterwards"]["tagged"]}) > 2
    group = why(pool, "tagged")
    assert group["verdict"] == "ready"
    assert "at least 4 cycles" in group["advice"]


@pytest.mark.parametrize(
    ("job", "verdict", "starts"),
    [("gpu", "waiting", 1), ("too large", "never_matches", 0), ("typo", "never_matches", 0)],
)
def test_only_a_job_that_a_stopped_node_may_take_waits_for_it(replay, job, verdict, starts):
    pool = replay("turned_away", "startd off")
    assert pool.truth["afterwards"][job][0].get("NumShadowStarts", 0) == starts
    group = why(pool, job)
    assert group["verdict"] == verdict
    assert ("gpu.pool.test" in group["reason"]) == bool(starts)
    assert "remove" not in group["advice"]


@pytest.mark.parametrize("job", ["refused", "gpu"])
def test_a_write_and_why_agree_on_a_drained_slot(replay, job):
    """A drained slot does not advertise its START, so the job that it would refuse reads like the other."""
    pool = replay("turned_away", "drained")
    assert why(pool, job)["cause"] == "closed"
    assert "closed or draining" in foreseen(pool, job)


@pytest.mark.parametrize("job", ["dynamic slot", "rounding", "consumption"])
def test_a_write_foresees_what_a_startd_will_refuse(in_vain, job):
    assert "will match no slot" in foreseen(in_vain, job)


@pytest.mark.parametrize(("job", "local_cause"), [("slip", "2,048,000 MB"), ("dynamic slot", "Memory >= 1000")])
def test_one_glidein_hides_no_local_cause(in_vain, job, local_cause):
    in_vain.edit_ads("Startd", 'Machine == "evicting.pool.test"', GLIDEIN_Site='"Far"')
    reason = why(in_vain, job)["reason"]
    assert reason.index(local_cause) < reason.index("glidein")
    assert any("glidein might come" in one["message"] for one in findings(in_vain, "never_matches"))
