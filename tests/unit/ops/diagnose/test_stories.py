"""Stories of real jobs, against the jobs' own event logs, which the code does not read."""

import re

import pytest

from plugins.module_utils._ops.diagnose.story.case import NAMES

from ...commands import module_options

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
HOUR = 3600
WITH_LOGS = [
    *("fine", "retried", "crashed", "own success", "fails everywhere", "elsewhere", "on the broken node", "hog"),
    *("typo", "too long", "asleep", "evicted", "released", "lingering", "removed", "blocker"),
]


@pytest.fixture
def pool(replay):
    return replay("stories", "tickets")


def job_id(pool, name):
    return f"{pool.truth['clusters'][name]}.0"


def story_of(pool, name, schedd=AP1, **options):
    result = pool.call("job_analysis_info", ids=[job_id(pool, name)], schedds=[schedd], **options)
    assert result["incomplete"] == []
    [story] = result["stories"]
    return story


def logged_runs(pool, name):
    """Each execute event, with the event that follows it."""
    events = [event for event in pool.truth["events"][name] if event["job"] == job_id(pool, name)]
    pairs = zip(events, [*events[1:], None], strict=False)
    return [(event, after) for event, after in pairs if event["event"] == "started"]


def edit_anywhere(pool, cluster, **texts):
    """As `edit_job`, for a cluster's first job in the queue or in the history. Returns its ad."""
    schedd, job = pool.named(AP1), f"{cluster}.0"
    if job in schedd.queue:
        pool.edit_job(AP1, job, **texts)
        return schedd.queue[job]
    [place] = (at for at, ad in enumerate(schedd.finished) if (ad["ClusterId"], ad["ProcId"]) == (cluster, 0))
    schedd.queue[job] = schedd.finished[place]
    pool.edit_job(AP1, job, **texts)
    schedd.finished[place] = schedd.queue.pop(job)
    return schedd.finished[place]


def commands_in(story):
    return [module_options(line) for line in re.findall(r"`(poolops [^`]*)`", story["advice"])]


@pytest.mark.parametrize("name", WITH_LOGS)
def test_the_runs_are_those_of_the_event_log(pool, name):
    runs, logged = story_of(pool, name)["runs"], logged_runs(pool, name)
    assert [run["slot"] for run in runs] == [start["SlotName"] for start, _ in logged]
    for run, (start, end) in zip(runs, logged, strict=True):
        # A run begins with its shadow, which on a loaded machine is some seconds before the program does.
        assert 0 <= start["time"] - run["start"] <= 10
        assert run["end"] == (end and pytest.approx(end["time"], abs=10))
        assert run["machine"] == start["SlotName"].rpartition("@")[2]
        if end and end["event"] == "ended":
            assert run["exit_code"] == end.get("ReturnValue")
            assert run["exit_signal"] == end.get("TerminatedBySignal")


@pytest.mark.parametrize(
    ("name", "state", "trouble", "outcomes", "said"),
    [
        ("fine", "completed", None, ["finished"], "exit code 0"),
        ("retried", "completed", None, ["failed", "failed", "finished"], "ran 3 times: it exited twice"),
        ("retried", "completed", None, ["failed", "failed", "finished"], "max_retries = 5"),
        ("crashed", "completed", "failed", ["failed"], "SIGSEGV"),
        ("own success", "completed", None, ["finished"], "success_exit_code"),
        ("on the broken node", "completed", "failed", ["failed"], "fail only on wn2.pool.test"),
        ("on the broken node", "completed", "failed", ["failed"], "not found"),
        ("hog", "held", "held", ["held"], "of the 128 MB of memory"),
        ("typo", "held", "held", [], "calib.db"),
        ("released", "held", "held", [], "its own periodic_release"),
        ("too long", "held", "held", ["held"], "allowed job duration"),
        ("asleep", "running", "near_limit", ["running"], "SYSTEM_PERIODIC_REMOVE will have it removed in 1"),
        ("blocker", "running", None, ["running"], "wn1.pool.test"),
        ("removed", "removed", None, ["removed"], "by user alice"),
        ("lingering", "removed", "lingering", [], "leave_in_queue"),
        ("wide", "idle", "starving", [], "smaller jobs"),
        ("refused by wn1", "idle", "cannot_start", [], "START"),
    ],
)
def test_the_answer(pool, name, state, trouble, outcomes, said):
    story = story_of(pool, name)
    assert story["state"] == state
    assert story["trouble"] == trouble
    assert [run["outcome"] for run in story["runs"]] == outcomes
    assert said in story["summary"]
    assert pool.shown("job_analysis_info", ids=[story["id"]], schedds=[AP1])[0] == story["summary"]


@pytest.mark.parametrize("name", [*WITH_LOGS, "wide"])
def test_the_commands_of_the_advice_can_be_pasted_and_name_the_job(pool, name):
    for options in commands_in(story_of(pool, name)):
        if "ids" in options:
            assert options["ids"] == job_id(pool, name)
            assert options["schedds"] == AP1


def test_a_job_that_is_evicted_again_and_again_is_not_said_to_start_soon(pool):
    pool.edit_job(AP1, job_id(pool, "evicted"), Node='"wn1"')
    story = story_of(pool, "evicted")
    assert story["trouble"] == "restarting"
    assert f"evicted {len(logged_runs(pool, 'evicted'))} times on wn1.pool.test" in story["summary"]
    assert "PREEMPT" in story["summary"]
    assert "cycle" not in story["summary"] + story["advice"]


def test_without_an_epoch_history_the_last_run_is_told_and_the_rest_is_said_to_be_missing(pool):
    story = story_of(pool, "retried on ap2", AP2)
    assert [run["slot"] for run in story["runs"]] == [logged_runs(pool, "retried on ap2")[-1][0]["SlotName"]]
    assert "exited twice" in story["summary"]
    assert "JOB_EPOCH_HISTORY" in story["missing"][0]


def test_a_removed_job_that_stays_is_to_be_forced_out(pool):
    assert commands_in(story_of(pool, "lingering"))[0]["force"] is True


def test_a_starving_job_names_the_node_to_drain_and_its_owners_place(pool):
    story = story_of(pool, "wide")
    assert "Drain wn1.pool.test" in story["advice"]
    assert re.search(r"alice@pool.test is in place \d of the 2 submitters", " ".join(story["details"]))


@pytest.mark.parametrize(
    ("name", "edits", "said", "unsaid"),
    [
        ("fine", {"MemoryUsage": "2800"}, "`request_cpus = 1`, `request_memory = 3584MB`", "error"),
        ("crashed", {"MemoryUsage": "10"}, "error", "request_memory"),
        ("crashed", {"MemoryUsage": "MemoryProvisioned", "ExitSignal": "9"}, "about all that it had", "error"),
    ],
)
def test_the_requests_for_next_time_cover_what_was_used(pool, name, edits, said, unsaid):
    """A job that has failed is never told to ask for less."""
    edit_anywhere(pool, pool.truth["clusters"][name], **edits)
    advice = story_of(pool, name)["advice"]
    assert said in advice
    assert unsaid not in advice


@pytest.mark.parametrize(
    ("edits", "said", "flags"),
    [
        ({"MemoryUsage": "3000"}, "raise its memory to 5.9 GB", {}),
        ({"MemoryUsage": "20480"}, "no job over 16 GB", {"memory_max": "40GB"}),
        ({"PoolopsResubmitAttempts": "3"}, "resubmitted 3 times", {"max_attempts": "4"}),
    ],
)
def test_what_a_triage_would_do(pool, edits, said, flags):
    pool.edit_job(AP1, job_id(pool, "hog"), **edits)
    story = story_of(pool, "hog")
    assert said in " ".join(story["details"])
    assert commands_in(story) == [{"ids": story["id"], "schedds": AP1, **flags}]


def test_a_triage_is_said_to_take_the_jobs_that_it_takes(pool):
    planned = {job["id"] for job in pool.call("job_triage", check=True, schedds=[AP1], change_log="none")["jobs"]}
    stories = [story_of(pool, name) for name in ("hog", "typo", "too long", "released")]
    assert {story["id"] for story in stories if "poolops triage" in story["advice"]} == planned != set()


def running_for(pool, seconds, **more):
    times = dict.fromkeys(["JobCurrentStartDate", "JobCurrentStartExecutingDate"], str(pool.now - seconds))
    pool.edit_job(AP1, job_id(pool, "blocker"), **times, StatsLifetimeStarter=str(seconds - 600), **more)
    return story_of(pool, "blocker")


@pytest.mark.parametrize(
    ("more", "trouble", "said"),
    [
        ({}, "doing_nothing", "seems to do nothing"),
        ({"RemoteUserCpu": "17400.0"}, None, "As of 10 min ago, it uses 1 of 1 core"),
        ({"RemoteUserCpu": "17400.0", "RequestGPUs": "1", "GPUsAverageUsage": "0.0"}, "doing_nothing", "0 of 1 GPU"),
        (
            {"RemoteUserCpu": "17400.0", "MemoryUsage": "MemoryProvisioned - 1"},
            "near_limit",
            "of memory, and its limit",
        ),
        ({"RemoteUserCpu": "17400.0", "AllowedExecuteDuration": "19800"}, "near_limit", "held in 30 min"),
        ({"RemoteUserCpu": "17400.0", "PeriodicHold": "time() - JobCurrentStartDate >= 86400"}, None, "held in 19 h"),
    ],
)
def test_a_job_that_has_run_for_five_hours(pool, more, trouble, said):
    story = running_for(pool, 5 * HOUR, **more)
    assert story["trouble"] == trouble
    assert said in " ".join([story["summary"], *story["details"]])


def test_a_cluster_is_told_as_groups_and_named_jobs_one_by_one(pool):
    cluster = pool.truth["clusters"]["typo"]
    for ids, counts in (([cluster], [3]), ([f"{cluster}.0", f"{cluster}.2"], [1, 1])):
        stories = pool.call("job_analysis_info", ids=ids, schedds=[AP1])["stories"]
        assert [story["count"] for story in stories] == counts


def test_every_job_of_every_cluster_is_in_one_story(pool):
    schedd = pool.named(AP1)
    ads = [*schedd.queue.values(), *schedd.finished]
    result = pool.call("job_analysis_info", ids=sorted({ad["ClusterId"] for ad in ads}), schedds=[AP1])
    assert sum(story["count"] for story in result["stories"]) == len(ads)


def test_an_owners_jobs_are_summed_up(pool):
    stories = pool.call("job_analysis_info", owners=["alice"])["stories"]
    counts = dict.fromkeys(["held", "failed", "restarting", "near_limit"], 0)
    for story in (story for story in stories if story["trouble"] in counts):
        counts[story["trouble"]] += story["count"]
    assert counts == {"held": 6, "failed": 9, "restarting": 1, "near_limit": 1}
    assert re.search("idle.*6 are held", pool.shown("job_analysis_info", owners=["alice"])[0])


def test_a_job_that_never_was(pool):
    assert pool.shown("job_analysis_info", ids=["9999.0"]) == ["No such job is in the queue or in the history."]


def test_no_secret_of_a_job_is_in_its_story(pool):
    reason = "\"Failed to execute '/bin/x' with arguments --key=s3cret\""
    pool.edit_job(
        AP1, job_id(pool, "hog"), HoldReason=reason, Arguments='"s3cret"', Out='"https://s.test/o?sig=s3cret"'
    )
    assert "s3cret" not in repr(story_of(pool, "hog"))


@pytest.mark.parametrize("odd", ['"text"', "{1, 2}", "[a = 1]", "-5", "1e300", "undefined", "true"])
@pytest.mark.parametrize("name", ["hog", "asleep", "wide", "lingering"])
def test_an_owners_odd_attributes_cost_nobody_their_answer(pool, name, odd):
    fixed = {"ClusterId", "ProcId", "JobStatus", "Owner", "User", "GlobalJobId", "ServerTime"}
    pool.edit_job(AP1, job_id(pool, name), **dict.fromkeys(set(NAMES) - fixed, odd))
    assert pool.shown("job_analysis_info", ids=[job_id(pool, name)], schedds=[AP1])[0].startswith("Job ")


def test_our_own_changes_are_in_the_timeline(paper, tmp_path):
    job = paper.add(5, QDate=1000)
    other = paper.add(5, QDate=1000)
    edits = {"RequestMemory": 400, "Args": "s3cret"}
    change = paper.call("job", ids=[job], attributes=edits, reason="ticket 7", change_log=str(tmp_path))["change"]
    stories = paper.call("job_analysis_info", ids=[job, other], change_log=str(tmp_path))["stories"]
    [[own], others] = ([one["event"] for one in story["timeline"] if change in one["event"]] for story in stories)
    assert own.endswith("(ticket 7): set Args, RequestMemory 100 -> 400")
    assert others == []


def test_the_jobs_of_a_machine(pool):
    stories = pool.call("job_analysis_info", machines="wn2")["stories"]
    assert [(story["id"], story["count"]) for story in stories] == [(job_id(pool, "on the broken node"), 4)]


def test_a_large_cluster_fits_on_a_screen_and_its_commands_take_no_other_job(paper):
    first = paper.add(5, count=300, TotalSubmitProcs=300, HoldReasonCode=13, HoldReasonSubCode=2)
    for proc in range(300):
        ad = paper.queue[f"{first[:-2]}.{proc}"]
        ad["HoldReason"] = f"reading from file /data/run_{proc}.root: (errno 2) No such file"
        if proc % 3 == 0:
            ad.update({"HoldReasonCode": 1, "HoldReasonSubCode": 0, "HoldReason": "via condor_hold"})
    stories = paper.call("job_analysis_info", ids=[first[:-2]])["stories"]
    assert [story["count"] for story in stories] == [200, 100]
    assert [len(paper.call("job", check=True, **commands_in(story)[0])["jobs"]) for story in stories] == [200, 100]
    assert len(paper.shown("job_analysis_info", ids=[first[:-2]])) < 24
