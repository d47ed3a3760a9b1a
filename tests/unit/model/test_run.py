import pytest

from plugins.module_utils._io.history.epochs import runs_of_epochs
from plugins.module_utils._model.run import NAMES, from_epoch, from_job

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
    ("ad", "outcome"),
    [
        ({"JobStatus": 1, **VACATED}, "evicted"),
        ({"JobStatus": 5, **VACATED, "EnteredCurrentStatus": T + 19}, "evicted"),
        ({"JobStatus": 3, **VACATED, "EnteredCurrentStatus": T + 33}, "evicted"),
        ({"JobStatus": 5, **VACATED, "VacateReasonCode": 0, "EnteredCurrentStatus": T + 11}, "removed"),
        ({"JobStatus": 1, **VACATED, "VacateReasonCode": 21}, "removed"),
        ({"JobStatus": 1, **EXITED, "LastVacateTime": T - 1, "VacateReasonCode": 21}, "removed"),
        ({"JobStatus": 1, **VACATED, "VacateReasonCode": 13, "VacateReasonSubCode": -1003}, "evicted"),
        ({"JobStatus": 3, **VACATED, "VacateReasonCode": 1023}, "removed"),
        ({"JobStatus": 5, **VACATED, "VacateReasonCode": 1009, "EnteredCurrentStatus": T + 12}, "removed"),
        ({"JobStatus": 5, **VACATED, "VacateReasonCode": 1009, "EnteredCurrentStatus": T + 19}, "evicted"),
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
def test_a_run_from_second_0_to_12(ad, outcome):
    run = from_job({**dict.fromkeys(NAMES), **RAN, **ad})
    assert (run and run[:5]) == (outcome and ("ap#1.0#5", T, T + 12, "slot1_3@h", outcome))


@pytest.mark.parametrize(
    ("ad", "ending"),
    [
        ({"ExitCode": 3}, ("failed", 3, None)),
        ({"ExitCode": 3, "JobSuccessExitCode": 3}, ("finished", 3, None)),
        ({"ExitCode": 0, "JobSuccessExitCode": 3}, ("failed", 0, None)),
        ({"ExitCode": 3, "JobSuccessExitCode": 3, "ExitBySignal": True, "ExitSignal": 9}, ("failed", None, 9)),
        ({"ExitCode": None}, ("finished", None, None)),
        ({"ExitCode": [1]}, ("failed", None, None)),
    ],
)
def test_an_exit_is_a_success_with_the_code_that_the_job_names(ad, ending):
    job = {**dict.fromkeys(NAMES), **RAN, **EXITED, "JobStatus": 4, "CompletionDate": T + 12, **ad}
    record = {**job, "JobStatus": 2, "RemoteHost": "slot1_3@h", "EpochWriteDate": T + 12}
    for run in (from_job(job), from_epoch(record)):
        assert (run.outcome, run.exit_code, run.exit_signal) == ending


@pytest.mark.parametrize(
    ("following", "outcome"),
    [
        ({"JobStatus": 1}, "evicted"),
        ({"JobStatus": 5, "NumHolds": 1, "HoldReasonCode": 21}, "removed"),
        ({"JobStatus": 5, "NumHolds": 1, "HoldReasonCode": 1}, "evicted"),
        ({**AGAIN, "NumHolds": 1, "LastHoldReasonCode": 21}, "removed"),
        ({**AGAIN, "TransformOnEvict": None, "JobCoolDownExpiration": T + 19}, "evicted"),
    ],
)
def test_a_later_ad_tells_whether_a_hold_followed(following, outcome):
    ended = {**dict.fromkeys(NAMES), **RAN, **VACATED, "VacateReasonCode": 21}
    record = {**ended, "JobStatus": 2, "RemoteHost": "slot1_3@h", "EpochWriteDate": T + 12}
    job = {**ended, "TransformOnEvict": "RequestMemory", **following}
    [run] = runs_of_epochs(None, [record], [job], "true")
    assert run.outcome == from_job(job).outcome == outcome


def test_a_start_that_the_slot_may_have_refused_is_left_to_the_epoch_history():
    """Once the job runs again, its ad has lost the code that tells a refusal from a short run."""
    ad = {**dict.fromkeys(NAMES), **RAN, **AGAIN, "LastVacateTime": T + 1}
    assert (from_job(ad, has_epochs=True), from_job(ad).outcome) == (None, "evicted")
    assert from_job({**ad, "LastVacateTime": T + 60, "JobCurrentStartDate": T + 70}, has_epochs=True).end == T + 60
