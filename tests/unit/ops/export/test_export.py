import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.times import iso_time
from plugins.module_utils._model.job.ids import JobId
from plugins.module_utils._model.run import Past, Run
from plugins.module_utils._ops.export import ledger as ledger_module
from plugins.module_utils._ops.export.cursors import as_stored
from plugins.module_utils._ops.export.ledger import DAY, Ledger
from plugins.module_utils._ops.export.life import MAX_TIMESTAMPS, Life, epoch
from plugins.module_utils._ops.export.missed import missed_before
from plugins.module_utils._ops.export.slots import Heartbeat
from plugins.module_utils._services.write.job import Job
from plugins.module_utils._services.write.marks import Attempt, begun

from ....testbed.programs import CHECKOUT

T = 1_800_000_000


@pytest.mark.parametrize(
    ("slot", "stored"),
    [("slot1_3@123@h", "slot1@123@h"), ("slot12@glidein_1_2@h", "slot12@glidein_1_2@h"), ("wn_1", "wn_1")],
)
def test_a_run_is_stored_under_its_parent_slot(slot, stored):
    run = as_stored(Run("ap#1.0#5", T, T + 12, slot, "failed", ()), "ap")
    assert run == Run("ap-1-0-5", T, T + 12, stored, "failed", (), schedd="ap")


def test_a_pending_run_keeps_the_keys_that_releases_have_stored():
    row = {"job": "ap-1-0-5", "start": T, "end": T + 12, "slot": "slot1@h", "category": "failed"}
    row.update(requests=[1, 2, 3, 0], owner="alice", group=None, schedd="ap")
    ledger = Ledger.from_stored({"pending": [row]})
    assert ledger.pending == [Run("ap-1-0-5", T, T + 12, "slot1@h", "failed", (1, 2, 3, 0), "alice", None, "ap")]
    assert ledger.to_stored() == {"pending": [row]}


def heard_at(source, heard):
    fields = {"DaemonStartTime": iso_time(T), "LastHeardFrom": iso_time(heard), "duration": heard - T}
    life = Life(source)
    life.hear(Heartbeat("slot", T, heard, fields, {}))
    return life.source()


def test_the_times_of_a_long_life_stay_few_and_cover_it():
    source = {}
    for heard in range(T, T + 30 * DAY, 1200):
        source = heard_at(source, heard)
    times = [epoch(time) for time in source["@timestamp"]]
    assert (len(times) <= MAX_TIMESTAMPS, times[0], times[-1]) == (True, T, heard)
    assert max(after - before for before, after in pairwise(times)) <= 6 * 3600
    assert {time // 3600 for time in times} >= set(range((heard - 7 * DAY) // 3600, heard // 3600))
    assert heard_at(source, T + 5) == source


@given(st.lists(st.lists(st.tuples(st.integers(0, 20 * DAY), st.integers(0, 3 * DAY)), max_size=9), max_size=6))
def test_a_ledger_never_takes_a_counted_run_for_new(batches):
    counted, ledger = [], Ledger()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ledger_module, "MAX_RECENT", 3)
        patch.setattr(ledger_module, "MAX_PERIODS", 4)
        for batch in batches:
            runs = [
                Run(f"job {len(counted) + n}", T + start, T + start + seconds, "", "", ())
                for n, (start, seconds) in enumerate(batch)
            ]
            ledger.enter((run.key, run.start, run.end) for run in runs)
            ledger = Ledger.from_stored(json.loads(json.dumps(ledger.to_stored())))
            counted += runs
    assert (len(ledger.recent) <= 3, len(ledger.periods) <= 4) == (True, True)
    for run in (run for run in counted if run.key not in ledger.named()):
        period = ledger.period_that_may_hide(run)
        assert period.runs == sum(period.holds(other.start) for other in counted)
        assert not ledger.ended_since_it_forgot(run._replace(end=run.end + 60))


def test_the_dashboards_differ_only_in_their_data_source():
    elastic, opensearch = (
        json.loads((CHECKOUT / f"examples/grafana/condor_status{suffix}.json").read_text())
        for suffix in ("", "_opensearch")
    )
    expected = json.loads(json.dumps(elastic).replace('"elasticsearch"', '"grafana-opensearch-datasource"'))
    for panel in expected["panels"]:
        panel["targets"][0]["queryType"] = "lucene"
    assert opensearch == {
        **expected,
        "uid": f"{elastic['uid']}-opensearch",
        "title": f"{elastic['title']} (OpenSearch)",
    }
    assert opensearch["templating"]["list"][0]["query"] == "grafana-opensearch-datasource"


def test_a_mark_of_version_1_is_still_understood():
    mark = {"v": 1, "task": "0123456789ab", "attempt": 2, "holds": 1, "at": T, "raised": {"RequestMemory": 400}}
    values = {"JobStatus": 5, "NumHolds": 1, "EnteredCurrentStatus": T, "PoolopsResubmit": mark}
    assert begun(Job("ap", JobId(1, 0), values, {}, 0)) == Attempt(2, {"RequestMemory": 400})
    assert begun(Job("ap", JobId(1, 0), {**values, "NumHolds": 2}, {}, 0)) is None


@pytest.mark.parametrize(
    ("stored", "first_start", "expected"),
    [
        ({}, 100, [(3, 30)]),
        ({100: {"seconds": 10}}, 100, [(2, 20)]),
        ({200: {"seconds": 10, "number": 2, "job_seconds": 20}}, 1, [(1, 10)]),
        ({300: {"seconds": 10, "number": 3, "job_seconds": 30}}, 100, []),
        ({}, 1, [(1, 0)]),
        ({300: {"seconds": 10}}, 1, []),
    ],
)
def test_the_runs_that_were_missed_before_a_jobs_fourth(stored, first_start, expected):
    """Each takes ten seconds, and the exports began at second 50."""
    fourth = Run("job", 400, 410, "slot1@wn", "finished", (), schedd="ap1", past=Past(4, 40, first_start, 300))
    assert [(one.runs, one.seconds) for one in missed_before([fourth], {"job": stored}, {"ap1": 50})] == expected
