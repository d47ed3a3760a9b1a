"""What a person sees of a write: alike jobs together, in the view and in the diff."""

import pytest

OUT_OF_MEMORY = {"HoldReasonCode": 34, "HoldReasonSubCode": 102, "RequestMemory": 1000}
RELEASE = {"status": "held", "state": "released"}


def test_alike_jobs_are_one_line(paper):
    paper.add_slot(16000)
    paper.add(count=1200, Owner='"bob"', MemoryUsage=7270, **OUT_OF_MEMORY)
    assert paper.shown("job", check=True, attributes={"RequestMemory": "8GB"}, max_jobs=2000, **RELEASE) == [
        "Would edit and release 1,200 jobs.",
        "Jobs Owner Schedd Ids State Change",
        "1,200 bob ap1 1.0-1.1199 held: out of memory (used 7.1 GB) RequestMemory 1000 -> 8192, release",
    ]


def test_jobs_are_alike_despite_their_paths_and_values_but_not_despite_their_errors(paper):
    for number in range(40):
        reason = f'"reading /data/{number}.root: (errno {2 if number else 13})"'
        paper.add(HoldReasonCode=13, HoldReason=reason, RequestMemory=100 + number, EnteredCurrentStatus=number)
    assert paper.shown("job", attributes={"RequestMemory": 500}, **RELEASE)[2:-1] == [
        "39 alice ap1 2.0, 3.0 ... 40.0 held: reading <path>: (errno 2) RequestMemory 101..139 -> 500, release",
        "1 alice ap1 1.0 held: reading /data/0.root: (errno 13) RequestMemory 100 -> 500, release",
    ]


def test_what_is_foreseen_or_skipped_sets_jobs_apart(paper):
    paper.add(count=3)
    paper.add(count=2, PeriodicRemove="JobStatus == 1")
    paper.add(HoldReasonCode=16, HoldReason='"Spooling input data files"')
    paper.add(1)
    lines = paper.shown("job", check=True, owners="alice", state="released")
    assert lines[0] == "Would release 5 jobs; 1 skipped, 1 already as requested."
    assert lines[2:6] == [
        "3 alice ap1 1.0-1.2 held release",
        "2 alice ap1 4.0-4.1 held release",
        "Foreseen: will be removed by its PeriodicRemove",
        "Skipped",
    ]
    assert lines[-1].startswith("it is held while its input is spooled")


def test_a_policy_sees_each_jobs_own_hold_reason_and_id(paper):
    policy = {"PeriodicRemove": 'JobStatus == 5 && Doomed =?= true && HoldReason == "b" && ProcId == 1'}
    for reason in "ab":
        paper.add(count=2, HoldReason=f'"{reason}"', **policy)
    jobs = paper.call("job", check=True, owners="alice", attributes={"Doomed": True})["jobs"]
    assert [job["id"] for job in jobs if "foreseen" in job] == ["3.1"]


def test_a_resubmission_names_its_steps_and_not_its_bookkeeping(paper):
    paper.add_slot(16000)
    paper.add(count=2, NumJobStarts=1, **OUT_OF_MEMORY)
    [group] = paper.call("job_triage", check=True)["groups"]
    assert group["change"] == "RequestMemory 1000 -> 2000, reset counters, release (attempt 1)"
    assert (group["rule"], group["ids"]) == ("out of memory", ["1.0-1.1"])


def test_the_ids_of_a_preview_can_be_given_back(paper):
    paper.add(count=12)
    [group] = paper.call("job", check=True, ids="1.2-10", **RELEASE)["groups"]
    assert paper.call("job", ids=group["ids"], **RELEASE)["counts"]["changed"] == 9
    assert "is neither a cluster" in paper.call("job", ids="1.2-2.5", **RELEASE)["msg"]


@pytest.mark.parametrize("check", [True, False])
def test_a_diff_has_each_distinct_change_once(paper, check):
    paper.add(count=300)
    paper.add(RequestMemory=200)
    diff = paper.call("job", check, diff=True, attributes={"RequestMemory": 500}, **RELEASE)["diff"]
    many, one, after = "ap1 1.0-1.299 (300 jobs of alice)\n", "ap1 301.0\n", "  RequestMemory = 500\n  status = idle\n"
    assert diff == {
        "before": f"{many}  RequestMemory = 100\n  status = held\n{one}  RequestMemory = 200\n  status = held\n",
        "after": f"{many}{after}{one}{after}",
    }
