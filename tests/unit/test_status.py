import pytest

from plugins.module_utils._jobs.ids import JobId
from plugins.module_utils._jobs.job import Job
from plugins.module_utils._recovery.marks import Attempt, begun
from plugins.module_utils._status.life import MAX_TIMESTAMPS, counted_runs, epoch, updated
from plugins.module_utils._status.runs import NAMES, Run, from_job, parent_slot
from plugins.module_utils._status.slots import Heartbeat
from plugins.module_utils._times import iso_time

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
    assert from_job({**dict.fromkeys(NAMES), **RAN, **ad}) == expected


def test_parent_slots():
    names = ["slot1_3@123@h", "slot12@glidein_1_2@h", "wn_1"]
    assert [parent_slot(name) for name in names] == ["slot1@123@h", *names[1:]]


def test_the_times_of_a_long_life_stay_few_and_cover_it():
    source = {}
    for heard in range(T, T + 2000 * 600, 600):
        fields = {"DaemonStartTime": iso_time(T), "LastHeardFrom": iso_time(heard), "duration": heard - T}
        source, _ = updated(source, Heartbeat("slot", T, heard, fields), [], T)
    times = [epoch(time) for time in source["@timestamp"]]
    assert (len(times) <= MAX_TIMESTAMPS, times[0], times[-1]) == (True, T, heard)
    assert max(after - before for before, after in zip(times, times[1:], strict=False)) <= 16 * 600  # noqa: RUF007
    late, _ = updated(source, Heartbeat("slot", T, T + 5, {"LastHeardFrom": iso_time(T + 5), "duration": 5}), [], T)
    assert late == source


def test_what_version_1_stored_is_still_understood():
    assert counted_runs({"poolops.v": 1, "runs.failed": [f"ap-1-0-5@{T}"]}) == {Run("ap-1-0-5", T, T, "", "", ()).key}
    mark = {"v": 1, "task": "0123456789ab", "attempt": 2, "holds": 1, "at": T, "raised": {"RequestMemory": 400}}
    values = {"JobStatus": 5, "NumHolds": 1, "EnteredCurrentStatus": T, "PoolopsResubmit": mark}
    assert begun(Job("ap", JobId(1, 0), values, {}, 0)) == Attempt(2, {"RequestMemory": 400})
    assert begun(Job("ap", JobId(1, 0), {**values, "NumHolds": 2}, {}, 0)) is None
