import itertools

import pytest

from ..testbed.ansible import task
from ..testbed.interference import interfere, kill
from .helpers import PARKED, outcomes, refusal


def test_values_read_back_with_their_type_and_a_second_run_is_unchanged(pool, run):
    cluster = pool.submit(PARKED, count=2)
    values = {
        "Parts": ["1", "2"],
        "Site": "T2_X",
        "Note": 'say "hi" to C:\\dir\\"é☃\tx',
        "Folder": "C:\\dir\\",
        "Count": -7,
        "Ratio": 0.1,
        "Whole": 2.0,
        "Flag": False,
        "Digits": "12",
        "Blank": "",
        "Nested": {"a": [1, {"b": "x"}]},
    }
    edit = task("job", owners="alice", attributes=values, expressions={"Twice": "Count  *  2 // comment"})
    first, second, listed = run(edit, edit, task("job_info", projection=[*values, "Twice"]))
    # condor_q -json does not escape a backslash, so strings are compared in its plain form.
    texts = ["Note", "Folder"]
    for ad in pool.jobs("true", *(name for name in values if name not in texts)):
        assert all(
            (ad[name], type(ad[name])) == (values[name], type(values[name])) for name in ad.keys() & values.keys()
        )
        assert len(ad) == len(values)
    for name in texts:
        assert pool.tool("condor_q", "-name", pool.schedds[0], f"{cluster}.0", "-af", name) == f"{values[name]}\n"
    assert (first["changed"], first["counts"]) == (True, {"changed": 2, "unchanged": 0, "skipped": 0, "failed": 0})
    assert (second["changed"], set(outcomes(second).values())) == (False, {"unchanged"})
    assert listed["jobs"][0] == {"id": f"{cluster}.0", "schedd": pool.schedds[0], **values, "Twice": -14}


def test_a_change_of_case_or_type_is_a_change(pool, run):
    cluster = pool.submit(f'{PARKED}\n+A = "x"\n+B = 1\n+C = 1 + 1\n+D = 1')
    [result] = run(task("job", owners="alice", attributes={"A": "X", "B": True, "C": 2, "d": 1, "E": None}))
    assert result["jobs"][0]["reason"] == "set A, B, C"
    assert pool.jobs("true", "A", "B", "C") == [{"ClusterId": cluster, "ProcId": 0, "A": "X", "B": True, "C": 2}]


def test_check_mode_shows_the_diff_of_the_real_run_and_writes_nothing(pool, run):
    cluster = pool.submit(PARKED)
    options = {"status": "held", "attributes": {"RequestMemory": 512, "Note": "é"}, "state": "released"}
    journal = pool.journal(pool.schedds[0])
    before = journal.read_bytes()
    [preview] = run(task("job", check=True, diff=True, **options))
    assert journal.read_bytes() == before
    [real] = run(task("job", diff=True, **options))
    head = f"{pool.schedds[0]} {cluster}.0\n"
    assert preview["diff"] == {
        "before": f"{head}  RequestMemory = 128\n  Note = undefined\n  status = held\n",
        "after": f'{head}  RequestMemory = 512\n  Note = "é"\n  status = idle\n',
    }
    assert (preview["changed"], preview["jobs"], preview["diff"]) == (True, real["jobs"], real["diff"])
    assert (pool.values(cluster, "JobStatus"), pool.values(cluster, "RequestMemory")) == ([1], [512])


def test_bad_requests_are_refused_before_the_first_write(pool, run):
    pool.submit(f"{PARKED}\n+Double = RequestMemory * 2", count=3)
    good = {"owners": "alice", "state": "released"}
    cases = {
        "No jobs are selected": {"state": "released", "exclude": []},
        "Nothing to do": {"owners": "alice"},
        "3 jobs would change, more than max_jobs (2)": {**good, "max_jobs": 2},
        "not an attribute name": {**good, "attributes": {"Fine": 1, "Not fine": 1}},
        "ProcId cannot be changed": {**good, "attributes": {"Fine": 1, "ProcId": 9}},
        "would be stored as text": {**good, "attributes": {"Requirements": "Memory > 4096"}},
        "line break": {**good, "attributes": {"Note": "a\nb"}},
        "refers to itself": {**good, "expressions": {"RequestMemory": "MY.requestmemory * 2"}},
        "would depend on itself": {**good, "expressions": {"RequestMemory": "Double"}},
        "not a ClassAd expression": {**good, "expressions": {"A": "1; B = 2"}},
        "given twice": {**good, "attributes": {"A": 1}, "expressions": {"a": "2"}},
        "force goes only with": {**good, "force": True},
    }
    journal = pool.journal(pool.schedds[0])
    before = journal.read_bytes()
    *results, no_match = run(*(task("job", **o) for o in cases.values()), task("job", owners=[], state="absent"))
    for expected, result in zip(cases, results, strict=True):
        assert expected in refusal(result)
    assert (no_match["failed"], no_match["changed"], no_match["jobs"]) == (False, False, [])
    assert journal.read_bytes() == before


def test_a_job_whose_edit_did_not_take_is_not_released(pool, run):
    cluster = pool.submit(PARKED)
    [result] = run(task("job", owners="alice", attributes={"A": 1, "AuthTokenSubject": "x"}, state="released"))
    assert "the edit of AuthTokenSubject did not take" in refusal(result)
    assert (outcomes(result), result["changed"]) == ({f"{cluster}.0": "failed"}, True)
    assert pool.values(cluster, "JobStatus") == [5]


@pytest.mark.parametrize("edits", [{}, {"attributes": {"A": 1}}])
def test_another_owners_job_fails_and_stops_no_other(pool, run, edits):
    bobs = pool.submit(PARKED, owner="bob")
    own = pool.submit(PARKED)
    [result] = run(task("job", status="held", state="released", condor_token=pool.token("alice"), **edits))
    assert outcomes(result) == {f"{bobs}.0": "failed", f"{own}.0": "changed"}
    assert "own" in refusal(result)
    assert (pool.values(bobs, "JobStatus"), pool.values(bobs, "A"), pool.values(own, "JobStatus")) == ([5], [None], [1])


def test_a_job_that_leaves_meanwhile_is_skipped(pool, env):
    cluster = pool.submit(PARKED, count=3)

    def remove_one(_pid):
        pool.tool("condor_rm", "-name", pool.schedds[0], f"{cluster}.1")
        pool.wait_until_gone(f"ClusterId == {cluster} && ProcId == 1")

    release = task("job", owners="alice", attributes={"A": 1, "B": 2}, state="released")
    result = interfere(release, env, before_write=1, meanwhile=remove_one)
    assert (result["failed"], list(outcomes(result).values())) == (False, ["changed", "skipped", "changed"])
    assert [(ad["JobStatus"], ad["A"], ad["B"]) for ad in pool.jobs("true", "JobStatus", "A", "B")] == [(1, 1, 2)] * 2


def test_an_edit_with_a_hold_survives_the_exiting_shadow(pool, run):
    cluster = pool.submit(
        "executable = /bin/sh\narguments = \"-c 'trap : TERM; sleep 3; sleep 3; sleep 3600'\"\nkill_sig_timeout = 3"
    )
    pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1")
    [result] = run(task("job", status="running", state="held", attributes={"NumJobStarts": 0, "BytesSent": 5}))
    assert outcomes(result) == {f"{cluster}.0": "changed"}
    [ad] = pool.jobs("true", "JobStatus", "RemoteHost", "NumJobStarts", "BytesSent")
    assert (ad["JobStatus"], ad.get("RemoteHost"), ad["NumJobStarts"], ad["BytesSent"]) == (5, None, 0, 5)


def test_a_killed_run_is_completed_even_if_its_edit_ends_the_match(pool, env, run):
    release = task(
        "job",
        status="held",
        constraint="RequestMemory < 512",
        attributes={"RequestMemory": 512, "A": 1},
        state="released",
    )
    bystander = pool.submit(f"{PARKED}\nrequest_memory = 600")
    for write in itertools.count(1):
        cluster = pool.submit(PARKED)
        if interfere(release, env, before_write=write, meanwhile=kill) is None:
            break
        again, third = run(release, release)
        assert (again["changed"], third["changed"]) == (True, False)
        [ad] = pool.jobs(f"ClusterId == {cluster}", "JobStatus", "RequestMemory", "A", "PoolopsPending")
        assert (ad["JobStatus"], ad["RequestMemory"], ad["A"], ad["PoolopsPending"]) == (1, 512, 1, None)
    assert write > 3
    assert pool.values(bystander, "JobStatus") == [5]


@pytest.mark.parametrize("count", [200, 5001])
def test_among_many_jobs_the_odd_ones_are_noticed(pool, env, call, count):
    """So many jobs are read back by counting, and from 5,000 they are edited by constraint."""
    cluster = pool.submit(PARKED, count=count)
    ap1 = pool.schedds[0]

    def disturb(_pid):
        pool.tool("condor_qedit", "-name", ap1, f"{cluster}.7", "A", "0")
        pool.tool("condor_rm", "-name", ap1, f"{cluster}.9")
        pool.wait_until_gone("ProcId == 9")

    release = task("job", status="held", attributes={"A": 1, "B": "x"}, state="released", max_jobs=count)
    result = interfere(release, env, before_write=2, meanwhile=disturb)
    assert {job: outcome for job, outcome in outcomes(result).items() if outcome != "changed"} == {
        f"{cluster}.9": "skipped"
    }
    assert len(pool.jobs('JobStatus == 1 && A == 1 && B == "x"')) == count - 1
    refused = call("job", owners="alice", attributes={"AuthTokenSubject": "x"}, max_jobs=count)
    assert refused["counts"]["failed"] == count - 1
