"""The course of a write: what is selected, what is sent, and what the result says."""

import pytest

from plugins.module_utils._io.pool.schedd import Schedd
from plugins.module_utils._services.write import batch, portions

WRITES = {
    "job": {"state": "released", "attributes": {"A": 1}},
    "job_resubmit": {"attributes": {"A": 1}},
    "job_triage": {"rules": [{"hold_codes": [1], "action": "remove"}]},
}


def outcomes(result):
    return {job["id"]: job["outcome"] for job in result["jobs"]}


def written_to(paper):
    return {job for _, ids in paper.writes for job in ids}


@pytest.mark.parametrize("module", WRITES)
def test_check_mode_writes_nothing_and_shows_the_real_run(paper, module):
    paper.add(count=2)
    preview = paper.call(module, check=True, owners="alice", **WRITES[module])
    assert (paper.writes, preview["changed"]) == ([], True)
    assert paper.call(module, owners="alice", **WRITES[module])["jobs"] == preview["jobs"]
    assert written_to(paper) == {"1.0", "1.1"}


@pytest.mark.parametrize("module", ["job", "job_resubmit"])
@pytest.mark.parametrize("selection", [{}, {"exclude": []}, {"heartbeat_attribute": "A"}])
def test_a_write_needs_a_selection(paper, module, selection):
    paper.add()
    result = paper.call(module, **selection, **WRITES[module])
    assert ("No jobs are selected" in result["msg"], paper.writes) == (True, [])


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({"exclude": "reco"}, {"2.0", "3.0"}),
        ({"match": "reco"}, {"1.0"}),
        ({"match": ["reco", "disk"], "exclude": "full"}, {"1.0"}),
        ({"owners": "bob"}, {"3.0"}),
        ({"owners": []}, set()),
        ({"ids": ["1.0", 3]}, {"1.0", "3.0"}),
        ({"status": "held", "owners": "alice"}, {"1.0", "2.0"}),
        ({"status": "idle"}, {"3.0"}),
        ({"hold_codes": 12, "hold_subcodes": 28}, {"2.0"}),
        ({"hold_subcodes": 0}, {"1.0"}),
        ({"constraint": "ClusterId == 1 || ClusterId == 3", "owners": "alice"}, {"1.0"}),
    ],
)
def test_only_the_selected_jobs_are_written_to(paper, selection, expected):
    paper.add(Out='"reco_1.stdout"')
    paper.add(HoldReasonCode=12, HoldReasonSubCode=28, HoldReason='"disk full"')
    paper.add(1, Owner='"bob"')
    paper.call("job", state="absent", **selection)
    assert written_to(paper) == expected


def test_a_second_run_writes_nothing(paper):
    paper.add(count=150)
    assert paper.call("job", owners="alice", **WRITES["job"])["counts"]["changed"] == 150
    paper.writes.clear()
    again = paper.call("job", owners="alice", **WRITES["job"])
    assert (again["changed"], again["counts"]["unchanged"], paper.writes) == (False, 150, [])


def test_a_job_whose_edit_is_ignored_is_not_released(paper, monkeypatch):
    paper.add(count=150)
    edit = paper.edit
    monkeypatch.setattr(paper, "edit", lambda ids, *rest: edit([job for job in ids if job != "1.7"], *rest))
    result = paper.call("job", owners="alice", **WRITES["job"])
    assert (result["counts"]["changed"], outcomes(result)["1.7"], paper.value("1.7", "JobStatus")) == (149, "failed", 5)


def test_a_job_that_is_being_spooled_is_not_released(paper):
    paper.add(HoldReasonCode=16)
    results = [paper.call(module, owners="alice", **WRITES[module]) for module in ("job", "job_resubmit")]
    assert ([outcomes(result) for result in results], paper.writes) == ([{"1.0": "skipped"}] * 2, [])


def test_a_triage_rule_takes_only_held_jobs_that_no_earlier_rule_took(paper):
    kept, removed, _idle = paper.add(Keep="true"), paper.add(), paper.add(1)
    rules = [{"constraint": "Keep", "action": "leave"}, {"constraint": "true", "action": "remove"}]
    paper.call("job_triage", rules=rules)
    assert (paper.writes, paper.value(kept, "JobStatus")) == ([("Remove", [removed])], 5)


@pytest.mark.parametrize("module", WRITES)
@pytest.mark.parametrize("check", [False, True])
def test_over_the_limit_the_plan_is_shown_and_nothing_is_written(paper, module, check):
    paper.add(count=3)
    result = paper.call(module, check=check, owners="alice", max_jobs=2, **WRITES[module])
    assert "3 jobs would change, more than max_jobs (2): 3 of alice" in result["msg"]
    assert (result["changed"], result["counts"]["skipped"], paper.writes) == (False, 3, [])
    assert result["jobs"][0]["reason"].startswith("over the limit of max_jobs; the plan was: ")


def test_owners_are_served_in_turn_up_to_the_limit(paper):
    paper.add(count=12)
    bobs = paper.add(count=2, Owner='"bob"').split(".")[0]
    result = paper.call("job", status="held", state="released", max_jobs=5, on_max_jobs="take_turns")
    assert written_to(paper) == {"1.0", "1.1", "1.2", f"{bobs}.0", f"{bobs}.1"}
    assert (result["failed"], result["counts"]["changed"], result["counts"]["skipped"]) == (False, 5, 9)
    assert result["warnings"] == ["9 of 14 jobs wait for a later run, since max_jobs is 5 (9 of alice)."]


@pytest.fixture
def small_portions(monkeypatch):
    """Of 20 jobs, for one edit and a release"""
    monkeypatch.setattr(portions, "_PORTION", 200)


@pytest.mark.usefixtures("small_portions")
def test_each_portion_is_finished_before_the_next(paper):
    paper.add(count=50)
    paper.call("job", owners="alice", **WRITES["job"])
    assert [(name, len(ids)) for name, ids in paper.writes] == [
        (name, size) for size in (20, 20, 10) for name in ("A", "Release")
    ]


@pytest.mark.usefixtures("small_portions")
def test_when_time_runs_out_the_counts_are_true(paper, monkeypatch):
    paper.add(count=50)
    monkeypatch.setattr(Schedd, "may_wait", lambda _: not paper.writes)
    result = paper.call("job", owners="alice", **WRITES["job"])
    assert (result["changed"], result["counts"]["changed"], result["counts"]["failed"]) == (True, 20, 30)
    assert ("nothing was written to it" in result["jobs"][-1]["reason"], len(written_to(paper))) == (True, 20)


@pytest.mark.usefixtures("small_portions")
@pytest.mark.parametrize(("writes", "done"), [(0, 0), (1, 0), (3, 20)])
def test_a_schedd_that_freezes_leaves_only_one_portion_in_doubt(paper, writes, done):
    def freeze():
        if len(paper.writes) == writes:
            raise TimeoutError("no answer")

    paper.add(count=50)
    paper.before_write = freeze
    result = paper.call("job", owners="alice", **WRITES["job"])
    doubtful = [job for job in result["jobs"] if "may have taken part" in job["reason"]]
    assert (result["changed"], result["counts"]["changed"], len(doubtful)) == (writes > 0, done, 20)


def test_a_job_that_is_slow_to_stop_does_not_keep_the_others_held(paper, monkeypatch):
    monkeypatch.setattr(batch, "_SHADOW_PATIENCE", 0)
    slow, quick = paper.add(2, ShadowBday=2000), paper.add(2)

    def stop_once_the_other_is_being_edited():
        if len(paper.writes) > 1:
            paper.queue[slow].pop("ShadowBday", None)

    paper.before_write = stop_once_the_other_is_being_edited
    result = paper.call("job_resubmit", owners="alice")
    assert [ids for name, ids in paper.writes if name == "Release"] == [[quick], [slow]]
    assert outcomes(result) == {slow: "changed", quick: "changed"}


def test_a_parallel_job_is_not_released_before_its_other_part_has_stopped(paper, monkeypatch):
    monkeypatch.setattr(batch, "_SHADOW_PATIENCE", 0)
    paper.add(2, count=2, JobUniverse=11, ShadowBday="ProcId == 0 ? 2000 : undefined")
    result = paper.call("job_resubmit", owners="alice", timeout=1)
    assert (result["counts"]["failed"], [name for name, _ in paper.writes]) == (2, ["Hold"])


def test_the_shadow_of_an_earlier_schedd_is_not_waited_for(paper):
    stale = paper.add(ShadowBday=999)
    assert outcomes(paper.call("job", owners="alice", attributes={"A": 1}, timeout=1)) == {stale: "changed"}


@pytest.mark.parametrize(
    ("record", "outcome", "warned"),
    [
        ({"JobStatus": 3, "RemoveReason": '"The system macro SYSTEM_PERIODIC_REMOVE was TRUE"'}, "failed", True),
        ({"JobStatus": 3, "RemoveReason": '"via condor_rm (by user alice)"'}, "skipped", True),
        ({"JobStatus": 4}, "skipped", False),
        ({"ClusterId": 99}, "skipped", True),  # no record of it
    ],
)
def test_a_job_that_is_lost_is_never_a_quiet_skip(paper, record, outcome, warned):
    paper.add(1, count=3)
    paper.before_write = lambda: len(paper.writes) == 1 and paper.leave("1.1", **record)
    result = paper.call("job", owners="alice", attributes={"A": 1, "B": 2})
    assert outcomes(result) == {"1.0": "changed", "1.1": outcome, "1.2": "changed"}
    assert (any("Job 1.1 of ap1" in warning for warning in result["warnings"]), paper.value("1.2", "B")) == (warned, 2)


@pytest.mark.parametrize("user", ["the job", "the job, through another attribute", "a slot", "the schedd", "nobody"])
def test_an_edit_is_foreseen_whoever_uses_the_attribute(paper, user):
    own = {
        "the job": {"Requirements": "bad =!= true"},
        "the job, through another attribute": {"PeriodicRemove": "Worse", "Worse": "MY.Bad"},
    }
    paper.add(1, Bad="false", **own.get(user, {}))
    paper.add_slot(1000, **({"Start": "Wanted", "Wanted": "TARGET.Bad =!= true"} if user == "a slot" else {}))
    paper.settings.update({"SYSTEM_PERIODIC_HOLD": "Bad"} if user == "the schedd" else {})
    [job] = paper.call("job", check=True, owners="alice", attributes={"Bad": True})["jobs"]
    assert ("foreseen" in job) == (user != "nobody")


@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "expected"), [(0o600, 0o755, 0o600), (0o664, 0o755, 0o644), (0o644, 0o700, 0o600)]
)
def test_a_backup_is_no_more_readable_than_the_output(paper, tmp_path, file_mode, folder_mode, expected):
    output = tmp_path / "sub/a.stdout"
    output.parent.mkdir()
    output.write_text("results")
    output.chmod(file_mode)
    output.parent.chmod(folder_mode)
    paper.add(Out='"sub/a.stdout"')
    paper.call("job_resubmit", owners="alice", log_dir=str(tmp_path))
    assert (tmp_path / "backup/sub/a_0.stdout").stat().st_mode & 0o777 == expected


@pytest.mark.parametrize("state", ["held", "vacated"])
def test_the_plan_names_the_run_that_a_job_loses(paper, state):
    paper.add(2)
    assert "lose unsaved work" in paper.call("job", check=True, owners="alice", state=state)["groups"][0]["change"]


@pytest.mark.parametrize("check", [True, False])
def test_a_removal_says_that_it_is_final(paper, check):
    paper.add()
    assert paper.shown("job", check, owners="alice", state="absent")[-1] == "A removal cannot be undone."


@pytest.mark.parametrize(("memory", "foreseen"), [(100, False), (5000, False), (5001, True)])
def test_a_sample_of_the_slots_settles_only_that_a_job_matches(paper, monkeypatch, memory, foreseen):
    monkeypatch.setattr("plugins.module_utils._services.write.match_context._SAMPLE", 10)
    for size in [5000, *[1000] * 200]:
        paper.add_slot(size)
    job = paper.add(1, RequestMemory=50)
    [row] = paper.call("job", check=True, ids=[job], attributes={"RequestMemory": memory})["jobs"]
    assert ("will match no slot" in row.get("foreseen", "")) == foreseen


def test_an_edit_by_constraint_reaches_only_the_selected_jobs(paper):
    cluster = paper.add(count=1500).partition(".")[0]
    paper.call("job", ids=[cluster], constraint="ProcId >= 100 && ProcId != 700", attributes={"A": 1}, max_jobs=2000)
    assert len(paper.writes) == 1
    assert [proc for proc in range(1500) if paper.value(f"{cluster}.{proc}", "A") is None] == [*range(100), 700]


def test_a_rules_action_is_taken_in_any_case(paper):
    job = paper.add()
    paper.call("job_triage", rules=[{"hold_codes": 1, "action": "RELEASE"}])
    assert paper.value(job, "JobStatus") == 1
