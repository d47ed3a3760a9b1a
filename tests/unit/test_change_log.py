"""The change log's files, and the old values that are taken from them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import classad2
import pytest
from hypothesis import given

from plugins.module_utils._changes import folder
from plugins.module_utils._changes.listing import ChangeInfoRequest, list_changes
from plugins.module_utils._changes.lookup import LATEST, find_change
from plugins.module_utils._changes.old_values import writable
from plugins.module_utils._changes.recording import recording
from plugins.module_utils._changes.records import Entry, UnreadableError, read_change
from plugins.module_utils._classad.expressions import constant, parse, stored
from plugins.module_utils._core.operations import Context
from plugins.module_utils._core.options import parse_request
from plugins.module_utils._errors import InputError, PoolOpsError
from plugins.module_utils._pool.options import PoolOptions
from plugins.module_utils._pool.pool import Pool

from ..strategies import VALUES

VERSION_1 = Path(__file__).parents[1] / "data/changes"
ENTRY = Entry("floor", "cm", "bob@d", "floor none -> 4", {"value": None}, {"value": 4}, {"bob@d": None})


def record(log, **options):
    pool = Pool(parse_request(PoolOptions, {"collectors": "cm.test"}))
    request = parse_request(folder.Logged, {"change_log": str(log), **options})
    with recording(pool, request, Context(), "user") as recorder:
        recorder.record([ENTRY], list)
    return recorder.id


def listed(log, **options):
    warnings = []
    request = parse_request(ChangeInfoRequest, {"change_log": str(log), **options})
    return list_changes(request, Context(warn=warnings.append))["changes"], warnings


def test_a_record_that_is_cut_off_anywhere_is_read_as_far_as_it_is_whole(tmp_path):
    change = record(tmp_path)
    path = folder.path_of(tmp_path, change)
    text = path.read_bytes()
    seen = []
    for length in range(len(text) + 1):
        path.write_bytes(text[:length])
        found = read_change(tmp_path, change)
        seen.append(found and (found.state, len(found.entries)))
    assert list(dict.fromkeys(seen)) == [None, ("interrupted", 0), ("interrupted", 1), ("finished", 1)]


def test_simultaneous_runs_each_get_a_record(tmp_path):
    with ThreadPoolExecutor(8) as runs:
        changes = list(runs.map(record, [tmp_path / "new/log"] * 40))
    rows, warnings = listed(tmp_path / "new/log")
    assert ([row["id"] for row in rows], warnings) == (sorted(set(changes), reverse=True), [])
    assert (len(rows), {row["state"] for row in rows}) == (40, {"finished"})


def test_only_our_own_old_records_are_pruned(tmp_path):
    def aged(days):
        return folder.path_of(tmp_path, record(tmp_path)).rename(
            folder.path_of(tmp_path, folder.id_at(time.time() - days * 86400))
        )

    notes = tmp_path / "20200101-notes.jsonl"
    notes.touch()
    recent, old = aged(89), aged(91)
    record(tmp_path)
    assert [path.exists() for path in (notes, recent, old)] == [True, True, False]
    record(tmp_path, change_log_keep="4w")
    assert [path.exists() for path in (notes, recent)] == [True, False]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o620), "is not trusted"),
        (lambda path: path.write_text(path.read_text().replace('"v":1', '"v":2')), "has format version 2"),
        (lambda path: path.write_text("<html>\n"), "is damaged"),
    ],
)
def test_a_latest_record_that_cannot_be_used_is_not_passed_over(tmp_path, spoil, message):
    earlier, latest = record(tmp_path), record(tmp_path)
    spoil(folder.path_of(tmp_path, latest))
    with pytest.raises(UnreadableError, match=message):
        find_change(tmp_path, LATEST)
    rows, [warning] = listed(tmp_path)
    assert ([row["id"] for row in rows], message in warning) == ([earlier], True)


def test_a_full_disk_stops_the_write_and_leaves_no_record(tmp_path, monkeypatch):
    def full(descriptor):
        if not os.path.isdir(f"/proc/self/fd/{descriptor}"):
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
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
