import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._ops.query.usage.options import UsageRequest
from plugins.module_utils._ops.query.usage.sums import NAMES, Sums


def figures(*jobs):
    sums = Sums()
    for job in jobs:
        sums.add(job.get, job.get)
    return sums.row()


@given(st.lists(st.integers(1, 500_000), min_size=1, max_size=60))
def test_the_suggested_memory_serves_95_percent_and_little_less_would_not(peaks):
    enough = figures(*({"RemoteWallClockTime": 1, "MemoryUsage": peak} for peak in peaks))["suggested_memory"]
    assert sum(peak <= enough for peak in peaks) >= 0.95 * len(peaks) > sum(peak < 0.99 * enough for peak in peaks)


@given(st.dictionaries(st.sampled_from(NAMES), st.integers(-2, 12) | st.floats() | st.booleans() | st.text(max_size=1)))
def test_whatever_an_owner_sets_the_losses_are_part_of_the_hours(job):
    row = figures(job)
    losses = [row[f"{cause}_core_hours"] for cause in ("evicted", "held", "failed")]
    assert all(loss >= 0 for loss in losses)
    assert sum(losses) <= row["core_hours"] * 1.000001 < math.inf


def test_retries_parallel_jobs_and_requests_that_are_expressions():
    runs = {"RemoteWallClockTime": 7200, "CommittedTime": 7200, "NumShadowStarts": 2, "JobStatus": 4}
    retried = figures({**runs, "NumJobCompletions": 2, "LastRemoteWallClockTime": 1800, "RequestGPUs": 2})
    assert (retried["failed_core_hours"], retried["gpu_hours"]) == (1.5, 4)
    assert figures({**runs, "JobUniverse": 11, "MaxHosts": 3, "RequestCpus": 2})["core_hours"] == 12
    grown = {**runs, "RequestMemory": "MemoryUsage", "MemoryProvisioned": 2000, "ResidentSetSize": 512_000}
    assert figures(grown)["memory_efficiency"] == 0.25


@pytest.mark.parametrize(("code", "hours"), [(0, 0), (1, 1)])
def test_a_job_that_ran_once_to_its_end_was_not_evicted(code, hours):
    job = {"RemoteWallClockTime": 3600, "CommittedTime": 3599, "NumShadowStarts": 1, "NumJobCompletions": 1}
    row = figures({**job, "ExitCode": code})
    assert row["failed_core_hours"] == hours
    assert row["evicted_core_hours"] == 0


@pytest.mark.parametrize(("code", "hours"), [(3, 3), (0, 2)])
def test_runs_that_were_retried_have_failed_and_were_not_evicted(code, hours):
    job = {"RemoteWallClockTime": 3 * 3600, "CommittedTime": 3600, "LastRemoteWallClockTime": 3600, "ExitCode": code}
    row = figures({**job, "NumShadowStarts": 3, "NumJobCompletions": 3})
    assert row["failed_core_hours"] == hours
    assert row["evicted_core_hours"] == 0


@pytest.mark.parametrize(("code", "hours"), [(3, 0), (0, 1), (1, 1)])
def test_a_job_may_name_its_own_code_for_success(code, hours):
    job = {"RemoteWallClockTime": 3600, "CommittedTime": 3600, "NumShadowStarts": 1, "JobSuccessExitCode": 3}
    assert figures({**job, "ExitCode": code})["failed_core_hours"] == hours


@pytest.mark.parametrize("typed", ["2024-02", "2024-2", " 2024/02 ", 202402])
def test_a_month_as_it_is_typed(typed):
    assert parse_request(UsageRequest, {"month": typed}).period == (1706745600, 1709251200)


@pytest.mark.parametrize(
    "given",
    [
        {"month": "2024-13"},
        {"month": 2024.10},
        {"month": 20241},
        {"month": "last", "since": "1d"},
        {"since": "1d", "until": "2d"},
    ],
)
def test_a_period_that_makes_no_sense_is_refused(given):
    with pytest.raises(InputError):
        parse_request(UsageRequest, given)
