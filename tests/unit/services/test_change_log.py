"""The change log's files, and the old values that are taken from them."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest import mock

import classad2
import pytest
from hypothesis import given

from plugins.module_utils._base.errors import InputError, PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._flows.undo.jobs import writable
from plugins.module_utils._io.pool.options import PoolOptions
from plugins.module_utils._io.pool.pool import Pool
from plugins.module_utils._model.classad.expressions import constant, parse, stored
from plugins.module_utils._ops.query.changes import ChangeInfoRequest, list_changes
from plugins.module_utils._services.changelog import folder
from plugins.module_utils._services.changelog.recording import recording
from plugins.module_utils._services.changelog.records import Entry, UnreadableError, read_change

from ...strategies import VALUES

DAY = 86400
ENTRY = Entry("floor", "cm", "bob@d", "floor none -> 4", {"value": None}, {"value": 4}, {"bob@d": None})


def record(log, **options):
    pool = Pool(parse_request(PoolOptions, {"collectors": "cm.test"}))
    request = parse_request(folder.Logged, {"change_log": str(log), **options})
    with recording(pool, request, Context(), "user") as recorder:
        recorder.record([ENTRY], list)
    return recorder.id


def listed(log, **options):
    context = Context()
    request = parse_request(ChangeInfoRequest, {"change_log": str(log), **options})
    return list_changes(request, context)["changes"], [gap["reason"] for gap in context.incomplete]


@pytest.fixture
def log(tmp_path, monkeypatch):
    """The default log, which is this test's own."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return tmp_path / "poolops/changes"


@contextmanager
def clock(ahead):
    real = time.time
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(time, "time", lambda: real() + ahead)
        yield


def edit(paper, value, **options):
    return paper.call("job", owners="alice", attributes={"RequestMemory": value}, **options)


def undo(paper, change="latest", **options):
    return paper.call("job_undo", change=change, **options)


def memory(paper):
    return [paper.value(job, "RequestMemory") for job in paper.queue]


def rewrite(log, change, alter):
    """`alter` gets the record's lines."""
    path = folder.path_of(log, change)
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    alter(lines)
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))


def as_version_1(lines):
    lines[0]["v"] = 1
    del lines[0]["order"], lines[0]["request"]
    lines[-1].pop("silent", None)


@contextmanager
def stopped(paper, after, error=KeyboardInterrupt):
    """Once so many more writes have been made."""
    last = len(paper.writes) + after

    def stop():
        if len(paper.writes) >= last:
            raise error

    paper.before_write = stop
    with suppress(KeyboardInterrupt):
        yield
    paper.before_write = lambda: None


def test_a_record_that_is_cut_off_anywhere_is_read_as_far_as_it_is_whole(tmp_path):
    change = record(tmp_path)
    path = folder.path_of(tmp_path, change)
    text = path.read_bytes()
    seen = []
    for length in range(len(text) + 1):
        path.write_bytes(text[:length])
        try:
            found = read_change(tmp_path, change)
            seen.append((found.state, len(found.entries)))
        except UnreadableError as error:
            seen.append("is empty or cut short" in str(error))
    assert list(dict.fromkeys(seen)) == [True, ("interrupted", 1), ("finished", 1)]


def test_simultaneous_runs_each_get_a_record(tmp_path):
    with ThreadPoolExecutor(8) as runs:
        changes = list(runs.map(record, [tmp_path / "new/log"] * 40))
    rows, warnings = listed(tmp_path / "new/log")
    assert sorted(row["id"] for row in rows) == sorted(set(changes))
    assert warnings == []
    assert (len(rows), {row["state"] for row in rows}) == (40, {"finished"})


def test_only_our_own_old_records_are_pruned(tmp_path):
    def aged(days):
        with clock(-days * DAY):
            return folder.path_of(tmp_path, record(tmp_path))

    notes = tmp_path / "20200101-notes.jsonl"
    notes.touch()
    old, recent, _ = aged(93), aged(89), aged(2)
    record(tmp_path)
    assert [path.exists() for path in (notes, recent, old)] == [True, True, False]
    record(tmp_path, change_log_keep="4w")
    assert [path.exists() for path in (notes, recent)] == [True, False]


@pytest.mark.parametrize("keep", [30, "30", " 1.5 ", "3m", "3 M"])
def test_a_retention_needs_a_unit(tmp_path, keep):
    with pytest.raises(InputError, match="needs a clear unit"):
        record(tmp_path, change_log_keep=keep)


@pytest.mark.parametrize("ahead", [365 * DAY, 7200, -7200, -365 * DAY])
def test_a_wrong_clock_neither_deletes_nor_reorders_changes(paper, log, ahead):
    paper.add()
    with clock(-3 * DAY):
        made = [edit(paper, 1)["change"]]
    made.append(edit(paper, 2)["change"])
    with clock(ahead):
        made += [edit(paper, value)["change"] for value in (3, 4, 5)]
        assert undo(paper, check=True)["undoes"]["id"] == made[-1]
    made += [edit(paper, value)["change"] for value in (6, 7)]
    assert [row["id"] for row in listed(log)[0]] == made[::-1]
    undo(paper)
    assert memory(paper) == [6]


def test_records_of_version_1_keep_their_places_among_newer_ones(paper, log):
    paper.add()
    with clock(7200):
        made = [edit(paper, 1)["change"]]
    rewrite(log, made[0], as_version_1)
    made += [edit(paper, value)["change"] for value in (2, 3)]
    rewrite(log, made[2], as_version_1)
    assert [row["id"] for row in listed(log)[0]] == made[::-1]
    undo(paper)
    assert memory(paper) == [2]


def test_a_record_of_version_1_from_the_future_is_not_taken_for_the_latest(paper, log):
    paper.add()
    with clock(7200):
        early = edit(paper, 1)["change"]
    late = edit(paper, 2)["change"]
    for change in (early, late):
        rewrite(log, change, as_version_1)
    assert f"Your latest other change is {late}" in undo(paper)["msg"]


def wrong(line, *keys):
    def alter(lines):
        place = lines[line]
        for key in keys[:-2]:
            place = place[key]
        place[keys[-2]] = keys[-1]

    return lambda path: rewrite(path.parent, path.stem, alter)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o620), "is not trusted"),
        (wrong(0, "v", 4), "has format version 4"),
        (lambda path: path.write_text("<html>\n"), "is damaged"),
        (lambda path: path.write_text(""), "is empty"),
        (wrong(0, "time", "yesterday"), "is damaged"),
        (wrong(0, "time", 1e300), "is damaged"),
        (wrong(1, "targets", ["1.0"]), "is damaged"),
        (wrong(1, "before", "attributes", {}), "is damaged"),
    ],
)
def test_a_latest_record_that_cannot_be_used_is_named_and_not_passed_over(paper, log, spoil, message):
    paper.add()
    earlier = edit(paper, 1)["change"]
    latest = paper.call("job", owners="alice", attributes={"A": 1})["change"]
    spoil(folder.path_of(log, latest))
    refusal = undo(paper)["msg"]
    assert message in refusal
    assert latest in refusal
    rows, [gap] = listed(log)
    assert [row["id"] for row in rows] == [earlier]
    assert message in gap
    undo(paper, earlier)
    assert memory(paper) == [100]


def places(value):
    """Each mapping in it, with each of its keys."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield value, key
        yield from places(inner)


@pytest.mark.parametrize("value", [None, 7, "x", [7], {"x": 7}, True])
def test_no_wrong_type_anywhere_in_a_record_gives_a_traceback(paper, log, value):
    paper.add()
    path = folder.path_of(log, edit(paper, 1, state="released")["change"])
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    for mapping, key in [place for line in lines for place in places(line)]:
        with mock.patch.dict(mapping, {key: value}):
            path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
        rows, gaps = listed(log, owner="alice")
        assert rows or gaps or key in ("owner", "kind"), key
        refused = undo(paper, path.stem, check=True)
        assert not gaps or "is damaged" in refused["msg"] or "version" in refused["msg"], key


def test_a_module_keeps_the_default_log(paper, log):
    paper.add()
    assert [edit(paper, 1)["change"]] == [path.stem for path in log.iterdir()]


@pytest.mark.parametrize("version", [1, 2])
def test_a_rerun_continues_an_interrupted_change(paper, log, version):
    paper.add(count=600)
    with stopped(paper, after=1):
        edit(paper, 7)
    [first] = folder.change_ids(log)
    if version == 1:
        rewrite(log, first, as_version_1)
    assert edit(paper, 7, reason="once more")["counts"]["changed"] == 100
    assert listed(log)[0][0]["continues"] == first
    assert undo(paper, first, check=True)["counts"]["changed"] == 600
    undone = undo(paper)
    assert set(memory(paper)) == {100}
    assert [row["undone_by"] for row in listed(log)[0][1:]] == [[undone["change"]]] * 2


def test_reruns_continue_a_change_that_ran_out_of_time(paper, log):
    paper.add(count=600)
    for writes in (1, 0):
        with stopped(paper, writes, TimeoutError):
            assert edit(paper, 7)["failed"]
    edit(paper, 7)
    assert len(undo(paper)["undoes"]["runs"]) == 3
    assert set(memory(paper)) == {100}


def test_another_change_does_not_continue_an_interrupted_one(paper, log):
    paper.add(count=600)
    with stopped(paper, after=1):
        edit(paper, 7)
    paper.call("job", ids="1.599", attributes={"RequestMemory": 7})
    undo(paper)
    assert memory(paper).count(7) == 500


def test_a_change_that_was_undone_is_not_continued(paper, log):
    paper.add(count=600)
    for _ in range(2):
        with stopped(paper, after=1):
            edit(paper, 7)
        edit(paper, 7)
        assert len(undo(paper)["undoes"]["runs"]) == 2


def test_a_change_that_is_repeated_for_new_jobs_is_another_change(paper, log):
    for _ in range(2):
        paper.add()
        edit(paper, 7)
    undo(paper)
    assert memory(paper) == [7, 100]


@pytest.mark.parametrize("writes", range(1, 8))
def test_a_raise_that_was_interrupted_anywhere_is_undone_whole(paper, log, writes):
    paper.add(count=2)
    paper.add(RequestMemory=300)
    options = {"owners": "alice", "status": "held", "raise_requests": {"RequestMemory": 2}, "cap_to_slots": False}
    with stopped(paper, writes):
        paper.call("job_resubmit", **options)
    paper.call("job_resubmit", **options)
    assert memory(paper) == [200, 200, 600]
    undo(paper)
    assert memory(paper) == [100, 100, 300]
    assert {paper.value(job, "JobStatus") for job in paper.queue} == {5}


def test_the_undo_of_an_interrupted_undo_is_whole(paper, log):
    paper.add(count=600)
    edit(paper, 7)
    with stopped(paper, after=1):
        undo(paper)
    undo(paper, undo(paper)["change"])
    assert set(memory(paper)) == {7}
    undo(paper)
    assert set(memory(paper)) == {100}


def test_an_undo_that_leaves_a_part_says_so_and_quotes_no_arguments(paper, log):
    job = paper.add(Arguments='"a"')
    paper.call("job", owners="alice", attributes={"Arguments": "b", "RequestMemory": 7})
    paper.queue[job]["Arguments"] = "--token=s3cret"
    assert "s3cret" not in repr(undo(paper, check=True))
    assert paper.shown("job_undo", change="latest")[0].startswith("Incomplete: ap1 had 1 job that could not be put")


def test_another_job_with_the_same_id_is_left_alone(paper, log):
    job = paper.add(status=1)
    paper.call("job", owners="alice", state="held")
    paper.queue[job]["GlobalJobId"] = f"ap1#{job}#2000"
    assert [one["outcome"] for one in undo(paper)["jobs"]] == ["skipped"]
    assert paper.value(job, "JobStatus") == 5


def test_of_a_change_that_was_killed_only_its_own_holds_are_released(paper, log):
    """The record is cut back to what is on disk before the first write. Somebody else holds one of its jobs."""
    paper.add(status=1, count=4)
    change = paper.call("job", owners="alice", state="held", attributes={"JobPrio": 5})["change"]
    rewrite(log, change, list.pop)
    paper.queue["1.3"]["HoldReason"] = "via condor_hold (by user alice)"
    del paper.queue["1.3"]["JobPrio"]
    assert listed(log)[0][0]["state"] == "interrupted"
    assert undo(paper)["counts"] == {"changed": 3, "unchanged": 0, "skipped": 1, "failed": 0}
    assert [paper.value(job, "JobStatus") for job in paper.queue] == [1, 1, 1, 5]
    assert 5 not in [paper.value(job, "JobPrio") for job in paper.queue]


def test_a_log_that_cannot_be_written_stops_a_write_only_if_it_was_asked_for(paper, log):
    log.parent.touch()
    paper.add()
    assert "Nothing was changed" in edit(paper, 7, change_log=str(log))["msg"]
    assert memory(paper) == [100]
    assert "cannot be undone" in edit(paper, 7)["warnings"][-1]
    assert memory(paper) == [7]


def test_the_latest_change_of_another_person_must_be_named(paper, log, monkeypatch):
    paper.add()
    monkeypatch.setenv("SUDO_USER", "carol")
    change = edit(paper, 7)["change"]
    monkeypatch.setenv("SUDO_USER", "dave")
    assert "was made by carol" in undo(paper)["msg"]
    assert undo(paper, f"{change}.")["changed"]


def test_the_latest_change_of_another_pool_must_be_named(paper, log):
    paper.add()
    edit(paper, 7, collectors="other.test")
    assert "was made in the pool of other.test" in undo(paper)["msg"]


def test_changes_takes_the_ranges_that_it_prints(paper, log):
    paper.add(count=5)
    edit(paper, 7)
    assert listed(log, job="1.1-1.3")[0][0]["targets"][0]["ids"] == ["1.1", "1.2", "1.3"]


@pytest.fixture
def fill_disk(monkeypatch):
    def full(descriptor):
        if not os.path.isdir(f"/proc/self/fd/{descriptor}"):
            raise OSError(28, "No space left on device")

    return lambda: monkeypatch.setattr(os, "fsync", full)


def test_an_undo_is_made_although_the_disk_is_full(paper, log, fill_disk):
    paper.add()
    edit(paper, 7)
    fill_disk()
    assert "The undo is made all the same" in undo(paper, change_log=str(log))["warnings"][-1]
    assert memory(paper) == [100]


def test_a_change_that_a_full_disk_kept_out_of_the_log_is_not_passed_over(paper, log, fill_disk):
    paper.add()
    paper.call("job", owners="alice", attributes={"A": 1})
    fill_disk()
    assert edit(paper, 7)["changed"]
    assert "its disk was full" in undo(paper)["msg"]


def test_an_undo_says_what_follows_where_a_hold_code_cannot_be_restored(paper, log):
    job = paper.add(HoldReasonCode=3, HoldReasonSubCode=42)
    paper.settings["IMMUTABLE_JOB_ATTRS"] = "HoldReasonCode"
    paper.call("job", owners="alice", state="released")
    assert "neither its periodic_release nor a triage" in undo(paper, check=True)["jobs"][0]["note"]
    undo(paper)
    assert paper.value(job, "HoldReasonCode") == 1


def test_an_interrupted_undo_restores_the_hold_code_when_it_is_run_again(paper, log):
    job = paper.add(HoldReasonCode=3, HoldReasonSubCode=42)
    paper.call("job", owners="alice", state="released")
    with stopped(paper, after=1):
        undo(paper)
    undo(paper)
    assert (paper.value(job, "HoldReasonCode"), paper.value(job, "HoldReasonSubCode")) == (3, 42)


def test_a_full_disk_stops_the_write_and_leaves_no_record(tmp_path, fill_disk):
    fill_disk()
    with pytest.raises(PoolOpsError, match=r"No space left on device\. Nothing was changed"):
        record(tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"change": "../../etc/passwd"}, "neither the id of a change"),
        ({"change": "20260301-080000-3fa2"}, "has no change 20260301-080000-3fa2"),
        ({"job": 12.1}, "in quotes"),
        ({"change_log": "/no/such/folder"}, "does not exist"),
    ],
)
def test_bad_input(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        listed(tmp_path, **options)


def as_a_schedd_reads(text):
    return stored(classad2.parseOne(f"X = {text}\n", classad2.Parser.Old), "X")


@given(VALUES)
def test_an_old_value_is_written_back_as_it_was(value):
    canonical = as_a_schedd_reads(constant(value).text)
    assert as_a_schedd_reads(writable(canonical).text) == canonical


@pytest.mark.parametrize("source", ["ifThenElse(A =?= undefined, 1.5e-7, MY.B * 2) ?: TARGET.C", r'regexp("a\.b", X)'])
def test_an_old_expression_stays_an_expression(source):
    assert as_a_schedd_reads(writable(parse(source).canonical).text) == as_a_schedd_reads(source)


@pytest.mark.parametrize("canonical", [r'"caf\351"', r'"two\nlines"'])
def test_a_value_that_the_schedd_would_read_as_another_is_not_written(canonical):
    assert writable(canonical) is None
