import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.times import iso_time
from plugins.module_utils._model.job.ids import JobId
from plugins.module_utils._ops.export import ledger as ledger_module
from plugins.module_utils._ops.export.dates import MAX_TIMESTAMPS, epoch
from plugins.module_utils._ops.export.ledger import DAY, Ledger
from plugins.module_utils._ops.export.life import Life
from plugins.module_utils._ops.export.missed import missed_before
from plugins.module_utils._ops.export.requeues import runs_of_epochs
from plugins.module_utils._ops.export.runs import NAMES, Past, Run, from_job, parent_slot
from plugins.module_utils._ops.export.slots import Heartbeat
from plugins.module_utils._services.write.job import Job
from plugins.module_utils._services.write.resubmit_marks import Attempt, begun

from ....testbed.programs import CHECKOUT

T = 1_800_000_000
RAN = {
    "GlobalJobId": "ap#1.0#5",
    "LastRemoteHost": "slot1_3@h",
    "JobCurrentStartDate": T,
    "LastRemoteWallClockTime": 12.0,
}
VACATED = {"LastVacateTime": T + 12, "VacateReasonCode": 1005, "ExitBySignal": True}
AGAIN = {
    "JobStatus": 2,
    "RemoteHost": "slot1_9@other",
    "JobLastStartDate": T,
    "JobCurrentStartDate": T + 20,
    "JobRunCount": 2,
}
EXITED = {"NumJobCompletions": 1, "ExitCode": 0, "ExitBySignal": False}


@pytest.mark.parametrize(
    ("ad", "category"),
    [
        ({"JobStatus": 1, **VACATED}, "evicted"),
        ({"JobStatus": 5, **VACATED, "EnteredCurrentStatus": T + 19}, "evicted"),
        ({"JobStatus": 3, **VACATED, "EnteredCurrentStatus": T + 33}, "evicted"),
        ({"JobStatus": 5, **VACATED, "VacateReasonCode": 0, "EnteredCurrentStatus": T + 11}, "removed"),
        ({"JobStatus": 1, **VACATED, "VacateReasonCode": 21}, "removed"),
        ({"JobStatus": 1, **EXITED, "LastVacateTime": T - 1, "VacateReasonCode": 21}, "removed"),
        ({"JobStatus": 1, **VACATED, "VacateReasonCode": 13, "VacateReasonSubCode": -1003}, "evicted"),
        ({"JobStatus": 3, **VACATED, "VacateReasonCode": 1023}, "removed"),
        ({"JobStatus": 5, **VACATED, "VacateReasonCode": None, "EnteredCurrentStatus": T + 11}, "removed"),
        ({"JobStatus": 1, **VACATED, "VacateReasonCode": 1006}, None),
        ({"JobStatus": 5, **VACATED, "RemoteHost": "slot1_3@h"}, None),
        ({"JobStatus": 5, **EXITED, "EnteredCurrentStatus": T + 12}, "finished"),
        ({"JobStatus": 1, **EXITED, "ExitCode": 1}, "failed"),
        ({"JobStatus": 1, **EXITED, "ToE": {"When": T - 100}}, "evicted"),
        (
            {"JobStatus": 4, **EXITED, "CompletionDate": T + 12, "LastVacateTime": T, "LastRemoteWallClockTime": 2.0},
            "finished",
        ),
        ({**AGAIN, "LastVacateTime": T + 12}, "evicted"),
        ({**AGAIN, "LastVacateTime": T + 12, "LastHoldReasonCode": 1, "NumHolds": 1}, "removed"),
        ({**AGAIN, "LastVacateTime": T + 12, "ShadowBday": T + 90}, None),
    ],
)
def test_a_run_from_second_0_to_12(ad, category):
    expected = category and Run("ap-1-0-5", T, T + 12, "slot1@h", category, (0, 0, 0, 0))
    run = from_job({**dict.fromkeys(NAMES), **RAN, **ad})
    assert (run and run._replace(past=None)) == expected


def test_parent_slots():
    names = ["slot1_3@123@h", "slot12@glidein_1_2@h", "wn_1"]
    assert [parent_slot(name) for name in names] == ["slot1@123@h", *names[1:]]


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


@pytest.mark.parametrize(
    ("following", "category"),
    [
        ({"JobStatus": 1}, "evicted"),
        ({"JobStatus": 5, "NumHolds": 1, "HoldReasonCode": 21}, "removed"),
        ({"JobStatus": 5, "NumHolds": 1, "HoldReasonCode": 1}, "evicted"),
        ({**AGAIN, "NumHolds": 1, "LastHoldReasonCode": 21}, "removed"),
        ({**AGAIN, "TransformOnEvict": None, "JobCoolDownExpiration": T + 19}, "evicted"),
    ],
)
def test_a_later_ad_tells_whether_a_hold_followed(following, category):
    ended = {**dict.fromkeys(NAMES), **RAN, **VACATED, "VacateReasonCode": 21}
    record = {**ended, "JobStatus": 2, "RemoteHost": "slot1_3@h", "EpochWriteDate": T + 12}
    job = {**ended, "TransformOnEvict": "RequestMemory", **following}
    [run] = runs_of_epochs(None, [record], [job], "true")
    assert run.category == from_job(job).category == category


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


def test_a_start_that_the_slot_may_have_refused_is_left_to_the_epoch_history():
    """Once the job runs again, its ad has lost the code that tells a refusal from a short run."""
    ad = {**dict.fromkeys(NAMES), **RAN, **AGAIN, "LastVacateTime": T + 1}
    assert (from_job(ad, has_epochs=True), from_job(ad).category) == (None, "evicted")
    assert from_job({**ad, "LastVacateTime": T + 60, "JobCurrentStartDate": T + 70}, has_epochs=True).end == T + 60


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
