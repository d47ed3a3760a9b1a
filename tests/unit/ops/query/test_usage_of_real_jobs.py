"""`usage` on a recorded history, against what condor_history printed. A shadow's clock may be 1 s off."""

from collections import namedtuple

import pytest

LOSSES = ("evicted_core_hours", "held_core_hours", "failed_core_hours", "removed_core_hours")
FIGURES = ("jobs", "core_hours", "gpu_hours", *LOSSES)
Job = namedtuple("Job", "owner seconds kept ended")


@pytest.fixture
def pool(replay):
    return replay("finished", "finished")


@pytest.fixture
def jobs(pool):
    """By their batch names, which say how they fared."""
    return {name: Job(owner, *map(float, rest)) for name, owner, *rest in pool.truth["condor_history"]}


def test_the_sums_are_condor_historys_and_each_loss_has_its_cause(pool, jobs):
    groups = pool.call("usage_info", group_by="JobBatchName")["groups"]
    rows = {row["JobBatchName"] or "undefined": row for row in groups}
    used = {name: row["core_hours"] * 3600 for name, row in rows.items()}
    # The slot that evicts a job may refuse its next start, whose time only the schedd counts.
    evicted = jobs.pop("evicted")
    first_run = used.pop("evicted") - evicted.kept
    assert 2 <= first_run <= evicted.seconds - evicted.kept + 1.1
    assert used == pytest.approx({name: job.seconds for name, job in jobs.items()}, abs=2.1)
    lost = {(name, key): row[key] * 3600 for name, row in rows.items() for key in LOSSES if row[key]}
    assert lost == pytest.approx(
        {
            ("failed", "failed_core_hours"): jobs["failed"].seconds,
            ("removed", "removed_core_hours"): jobs["removed"].seconds,
            ("evicted", "evicted_core_hours"): first_run,
            ("held", "held_core_hours"): jobs["held"].seconds - jobs["held"].kept,
        },
        abs=1.1,
    )
    assert rows["busy"]["cpu_efficiency"] > rows["fine"]["cpu_efficiency"]
    assert rows["unstarted"]["cpu_efficiency"] is None


def test_one_owners_use(pool, jobs):
    total = pool.call("usage_info", owners="bob")["total"]
    assert total["jobs"] == 1
    assert total["core_hours"] * 3600 == pytest.approx(jobs["fine"].seconds, abs=2.1)


def test_adjoining_periods_add_up(pool, jobs):
    edge = int(jobs["evicted"].ended)
    before, after, whole = (pool.call("usage_info", **one)["total"] for one in ({"until": edge}, {"since": edge}, {}))
    assert 0 < before["jobs"] < len(jobs)
    assert {key: before[key] + after[key] for key in FIGURES} == pytest.approx({key: whole[key] for key in FIGURES})


def test_a_history_that_is_capped_says_so(replay):
    result = replay("finished", "capped").call("usage_info")
    assert result["total"]["jobs"] == 3
    assert "HISTORY_HELPER_MAX_HISTORY" in result["incomplete"][0]["reason"]
