"""Which jobs a history lacks, and what usage makes of the files that are there."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.history.completeness import Census
from plugins.module_utils._ops.query.usage.interface import USAGE_INFO

NOON = 1767268800  # on 2026-01-01
ROTATED = "history.20260101T120000"


@given(st.lists(st.integers(1, 4), min_size=1, max_size=6), st.data())
def test_a_census_finds_the_jobs_that_were_taken_out(sizes, data):
    jobs = [(cluster, proc) for cluster, size in enumerate(sizes, 1) for proc in range(size)]
    kept = data.draw(st.sets(st.sampled_from(jobs))) | {jobs[-1]}
    census = Census(begin=NOON)
    for cluster, proc in kept:
        census.add(cluster, proc, NOON - 1, sizes[cluster - 1])
    assert bool(census.missing_jobs() or census.missing_clusters()) == (len(kept) < len(jobs))
    assert [job for job in jobs if census.may_lack([(*job, job[1])])] == sorted(set(jobs) - kept)


def test_no_cluster_was_lost_that_came_after_the_history_began():
    census = Census(begin=NOON)
    for cluster, submitted in ((1, NOON - 5), (2, NOON + 5), (90, NOON + 9)):
        census.add(cluster, 0, submitted, 1)
    assert census.missing_clusters() == 0
    assert not census.may_lack([(50, 0, 9)])


def records(ids, status=4):
    return "".join(
        f"ClusterId = {cluster}\nProcId = {proc}\nJobStatus = {status}\nEnteredCurrentStatus = {NOON + proc}\n***\n"
        for cluster, proc in ids
    )


def usage(*paths, **options):
    request = parse_request(USAGE_INFO.request, {"history_files": [str(path) for path in paths], **options})
    return USAGE_INFO.perform(request, Context(False, False, "module", print))


@pytest.mark.parametrize(
    ("files", "period", "is_whole"),
    [
        ({"history": [(1, 0), (2, 0)]}, {"since": "2025-01-01"}, True),
        ({"history": [(3, 0)]}, {"since": "2025-01-01"}, True),
        ({"history": [(300, 0)]}, {}, True),
        ({"history": [(300, 0)]}, {"since": "2025-01-01"}, False),
        ({ROTATED: [(1, 0)], "history": [(1, 1)]}, {}, True),
        ({ROTATED: [(1, 5)], "history": [(1, 6)]}, {}, False),
        ({ROTATED: [(1, 5)], "history": [(1, 6)]}, {"until": "2026-01-01"}, False),
        ({ROTATED: [(1, 5)], "history": [(1, 6)]}, {"since": NOON + 6}, True),
        ({ROTATED: [(1, 0)], "history": [(200, 0)]}, {}, False),
    ],
)
def test_files_are_whole_unless_rotation_took_jobs_of_the_period(tmp_path, files, period, is_whole):
    for name, ids in files.items():
        (tmp_path / name).write_text(records(ids))
    result = usage(tmp_path, **period)
    assert result["truncated"] != is_whole
    assert result["incomplete"] == result["gaps"]


def test_a_file_of_the_period_that_was_not_named_is(tmp_path):
    (tmp_path / ROTATED).write_text(records([(1, 0)]))
    (tmp_path / "history").write_text(records([(1, 1)]))
    os.utime(tmp_path / "history", (NOON + 1, NOON + 1))
    assert [gap["source"] for gap in usage(tmp_path / ROTATED, month="2026-01")["gaps"]] == [str(tmp_path / "history")]
    assert usage(tmp_path / ROTATED, since=NOON + 2)["gaps"] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"ClusterId": 1}]', "it is JSON"),
        (records([(1, 0)], status=2), "has not ended"),
        ("Owner,Hours\nalice,2\n", "no ClusterId"),
    ],
)
def test_a_file_of_another_kind_is_an_error_and_beside_a_history_a_gap(tmp_path, text, cause):
    (tmp_path / "other").write_text(text)
    (tmp_path / "history").write_text(records([(1, 0)]))
    with pytest.raises(PoolOpsError, match=cause):
        usage(tmp_path / "other")
    assert cause in usage(tmp_path / "other", tmp_path / "history")["incomplete"][0]["reason"]


def test_two_people_of_one_name_have_a_row_each_and_each_row_selects(tmp_path):
    users = ["kim@a.example", "kim@b.example", "kim@b.example", "lee@a.example"]
    (tmp_path / "history").write_text(
        "".join(
            f'Owner = "{user[:3]}"\nUser = "{user}"\n{records([(cluster, 0)])}' for cluster, user in enumerate(users, 1)
        )
    )
    rows = {row["Owner"]: row["jobs"] for row in usage(tmp_path)["groups"]}
    assert rows == {"kim@a.example": 1, "kim@b.example": 2, "lee": 1}
    assert {name: usage(tmp_path, owners=name)["total"]["jobs"] for name in rows} == rows
    assert usage(tmp_path, owners="kim@*")["total"]["jobs"] == 3
