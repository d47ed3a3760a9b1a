"""`usage` on history files that are written here, with figures that can be worked out by hand."""

import calendar
import gzip
import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError, PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.history import portions, seeking
from plugins.module_utils._model.charges import NAMES, charges_of
from plugins.module_utils._ops.query.usage import from_files
from plugins.module_utils._ops.query.usage.interface import USAGE_INFO
from plugins.module_utils._ops.query.usage.options import UsageRequest
from plugins.module_utils._ops.query.usage.sums import Spread

HOUR, DAY = 3600, 86400
NOVEMBER, DECEMBER = (calendar.timegm((2025, month, 1, 0, 0, 0)) for month in (11, 12))


def job(start=NOVEMBER, hours=1, **more):
    """One that ran once, to its end. An attribute that is None is left out."""
    end = start + int(hours * HOUR)
    times = {"QDate": start, "JobStartDate": start, "JobCurrentStartDate": start, "CompletionDate": end}
    ended = {"JobStatus": 4, "EnteredCurrentStatus": end, "RemoteWallClockTime": end - start, "ExitCode": 0}
    return {"Owner": "alice", "RequestCpus": 1, "LastRemoteHost": "slot1@wn1", **times, **ended, **more}


def text_of(jobs):
    ads = ({"ClusterId": n, "ProcId": 0, "GlobalJobId": f"ap#{n}.0#1", **one} for n, one in enumerate(jobs, 1))
    lines = (
        "".join(f"{name} = {json.dumps(value)}\n" for name, value in ad.items() if value is not None) for ad in ads
    )
    return "".join(f"{text}***\n" for text in lines)


@pytest.fixture
def usage(tmp_path):
    def call(*jobs, **options):
        if jobs:
            (tmp_path / "history").write_text(text_of(jobs))
        request = parse_request(UsageRequest, {"history_files": [str(tmp_path)], **options})
        return USAGE_INFO.perform(request, Context())

    return call


def test_each_month_has_its_hours(usage):
    long = job(hours=30 * 24 + 1, RequestCpus=64)
    assert usage(long, month="2025-11")["total"]["core_hours"] == 46_080
    assert usage(long, month="2025-12")["total"]["core_hours"] == 64
    assert [step["core_hours"] for step in usage(long, every="month")["series"]] == [46_080, 64]


def test_a_job_that_still_runs_counts_up_to_when_the_queue_was_read(usage):
    running = job(JobStatus=2, CompletionDate=None, RemoteWallClockTime=0, RemoteHost="s", ServerTime=DECEMBER + HOUR)
    assert usage(running, month="2025-11")["total"]["core_hours"] == 720
    assert usage(running, month="2025-12")["total"]["core_hours"] == 1
    lost_touch = {**running, "JobDisconnectedDate": NOVEMBER + HOUR}
    assert usage(lost_touch)["total"]["core_hours"] == 1


def test_a_job_that_was_idle_between_its_runs_is_not_charged_for_the_wait(usage):
    twice = job(DECEMBER + DAY, 2, JobStartDate=NOVEMBER, JobLastStartDate=NOVEMBER, RemoteWallClockTime=7 * HOUR)
    november = usage({**twice, "NumShadowStarts": 2}, month="2025-11")["total"]
    assert november["evicted_core_hours"] == november["core_hours"] == 5
    assert november["placed_core_hours"] == 0


def test_earlier_runs_whose_times_are_not_known_are_spread_and_that_is_said(usage):
    often = job(DECEMBER + 10 * DAY, JobStartDate=DECEMBER - 30 * DAY, RemoteWallClockTime=41 * HOUR, NumShadowStarts=5)
    november = usage(often, month="2025-11")["total"]
    assert november["placed_core_hours"] == november["core_hours"] == pytest.approx(30)


def test_a_start_without_an_epoch_has_the_same_place_in_every_period(usage, tmp_path):
    """The first run is in a file that was rotated in October. The second start has no epoch, and held its slot 48 h."""
    first, last = NOVEMBER - 20 * DAY, DECEMBER + 10 * DAY
    run = {"JobCurrentStartDate": first, "EpochWriteDate": first + HOUR, "VacateReasonCode": 1000, "JobStatus": 2}
    run.update(RemoteHost="slot1@wn1", NumShadowStarts=1, RequestCpus=1)
    (tmp_path / "epoch_history.20251013T000000").write_text(text_of([run]))
    thrice = job(last, JobStartDate=first, JobLastStartDate=DECEMBER - DAY, RemoteWallClockTime=50 * HOUR)
    months = [usage({**thrice, "NumShadowStarts": 3}, month=f"2025-{month}")["total"] for month in (10, 11, 12)]
    assert [month["core_hours"] for month in months] == [1, 24, 25]


def test_the_time_that_checkpoints_saved_is_not_lost(usage):
    twice = job(NOVEMBER + DAY, JobStartDate=NOVEMBER, RemoteWallClockTime=5 * HOUR, NumShadowStarts=2)
    assert usage({**twice, "CommittedTime": 4 * HOUR})["total"]["evicted_core_hours"] == pytest.approx(1)


@pytest.mark.parametrize(("code", "hours"), [(3, 3), (0, 2)])
def test_runs_that_were_retried_have_failed_and_were_not_evicted(usage, code, hours):
    third = job(NOVEMBER + DAY, JobStartDate=NOVEMBER, RemoteWallClockTime=3 * HOUR, ExitCode=code)
    total = usage({**third, "NumShadowStarts": 3, "NumJobCompletions": 3, "CommittedTime": HOUR})["total"]
    assert total["failed_core_hours"] == pytest.approx(hours)
    assert total["evicted_core_hours"] == 0


@pytest.mark.parametrize(("code", "hours"), [(3, 0), (0, 1), (1, 1)])
def test_a_job_may_name_its_own_code_for_success(usage, code, hours):
    assert usage(job(ExitCode=code, JobSuccessExitCode=3))["total"]["failed_core_hours"] == hours


def test_a_removal_in_an_old_file_is_no_eviction(usage):
    total = usage(job(JobStatus=3, CompletionDate=0, ExitCode=None, LastRemoteHost=None))["total"]
    assert total["removed_core_hours"] == total["core_hours"] == 1


def test_a_record_with_only_its_end_and_its_wall_time(usage):
    bare = job(DECEMBER - HOUR, 3, JobStartDate=None, JobCurrentStartDate=None, LastRemoteHost=None, QDate=None)
    assert usage(bare, month="2025-11")["total"]["core_hours"] == 1


def test_a_canary_is_told_apart_unless_it_is_too_large_for_one(usage):
    total = usage(job(hours=0.01, PoolopsCanary=True), job(hours=5, PoolopsCanary=True))["total"]
    assert (total["jobs"], total["core_hours"]) == (1, 5)
    assert (total["canaries"], total["canary_core_hours"]) == (1, 0.01)


def test_on_a_ce_alone_the_originals_count(usage):
    original = job(RoutedToJobId="2.0", Managed="ScheddDone", LastRemoteHost=None)
    assert usage(original)["total"]["core_hours"] == 1
    assert usage(original, job(RoutedFromJobId="1.0", Owner="bob"), owners="alice")["total"]["core_hours"] == 0


@pytest.mark.parametrize(("executed", "seconds"), [(1, 3), (3, 26)])
def test_starts_that_the_slot_refused_are_not_charged(usage, executed, seconds):
    """The figures of a real job whose node was closed between its match and its start, and then another."""
    last = {"JobCurrentStartDate": NOVEMBER + 30, "LastRemoteWallClockTime": 3, "JobLastStartDate": NOVEMBER + 13}
    counts = {"NumShadowStarts": 3, "JobRunCount": 3, "NumJobStarts": executed, "NumJobCompletions": 1}
    total = usage(job(hours=33 / HOUR, RemoteWallClockTime=26, **last, **counts))["total"]
    assert total["core_hours"] * HOUR == pytest.approx(seconds)


def refusal(start):
    times = dict.fromkeys(("JobCurrentStartDate", "EpochWriteDate", "LastVacateTime"), NOVEMBER + start)
    return {"GlobalJobId": "ap#1.0#1", "JobStatus": 2, "RemoteHost": "slot1@wn1", "VacateReasonCode": 1006, **times}


@pytest.mark.parametrize(("wall", "seconds"), [(39, 3), (139, 139)])
def test_refusals_before_a_resubmission_are_known_by_their_epochs(usage, tmp_path, wall, seconds):
    """A real job was refused for 16, 10 and 10 s, and its counts were then reset. More than that is a lost run."""
    (tmp_path / "epoch_history").write_text(text_of(map(refusal, (0, 17, 28))))
    last = {"JobCurrentStartDate": NOVEMBER + 197, "LastRemoteWallClockTime": 3}
    counts = {"NumShadowStarts": 1, "JobRunCount": 1, "NumJobStarts": 1, "NumJobCompletions": 1}
    total = usage(job(hours=200 / HOUR, RemoteWallClockTime=wall, **last, **counts))["total"]
    assert total["core_hours"] * HOUR == pytest.approx(seconds, abs=0.01)


@pytest.mark.parametrize("ends", [(3, 14), (14, 3)])
def test_a_run_with_two_epochs_held_its_slot_until_the_later(usage, tmp_path, ends):
    """A real job exited after 3 s and was held, and its shadow left the slot after 14 s."""
    run = {"GlobalJobId": "ap#1.0#1", "JobStatus": 2, "RemoteHost": "slot1@wn1", "JobCurrentStartDate": NOVEMBER}
    run.update(NumJobCompletions=1, ExitCode=0, OnExitHold=True)
    (tmp_path / "epoch_history").write_text(text_of({**run, "EpochWriteDate": NOVEMBER + end} for end in ends))
    last = {"JobCurrentStartDate": NOVEMBER + 57, "LastRemoteWallClockTime": 3}
    counts = {"NumShadowStarts": 2, "JobRunCount": 2, "NumJobStarts": 2, "NumJobCompletions": 2}
    total = usage(job(hours=60 / HOUR, RemoteWallClockTime=17, **last, **counts))["total"]
    assert total["core_hours"] * HOUR == pytest.approx(17, abs=0.01)


def test_a_job_that_was_refused_and_then_removed_never_ran(usage, tmp_path):
    (tmp_path / "epoch_history").write_text(text_of([refusal(0)]))
    ended = {"JobStatus": 3, "CompletionDate": None, "ExitCode": None, "LastRemoteWallClockTime": 10}
    total = usage(job(hours=10 / HOUR, VacateReasonCode=1006, LastVacateTime=NOVEMBER, **ended))["total"]
    assert (total["core_hours"], total["jobs_never_ran"]) == (0, 1)


def test_waits_and_what_would_have_served(usage):
    jobs = [
        job(NOVEMBER + n, n / 60, QDate=NOVEMBER, RemoteUserCpu=6 * n * n, DiskUsage=n, MemoryUsage=n)
        for n in range(1, 21)
    ]
    total = usage(*jobs)["total"]
    assert (total["median_wait"], total["p95_wait"]) == (10, 19)
    assert [total[f"suggested_{name}"] for name in ("cpus", "memory", "disk", "runtime")] == [2, 19, 19, 1140]


@given(st.lists(st.integers(1, 500_000), min_size=1, max_size=60))
def test_a_suggestion_serves_95_percent_and_little_less_would_not(peaks):
    spread = Spread()
    for peak in peaks:
        spread.add(peak)
    enough = spread.at(0.95)
    assert sum(peak <= enough for peak in peaks) >= 0.95 * len(peaks) > sum(peak < 0.99 * enough for peak in peaks)


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(NAMES), st.integers(-2, 12) | st.floats() | st.booleans() | st.text(max_size=1)))
def test_whatever_an_owner_sets_no_charge_is_negative_or_endless(changes):
    for charge in charges_of({**dict.fromkeys(NAMES), **job(), **changes}, DECEMBER):
        assert 0 <= (charge.end - charge.start) * charge.share * charge.held.cores < math.inf


def test_a_series_has_every_step_in_the_zone_of_the_period(usage):
    period = {"since": "2025-11-01T00:00+02:00", "until": "2025-11-11T00:00+02:00", "capacity": 2}
    weeks = usage(job(hours=50), **period, every="week")["series"]
    assert [step["since"] for step in weeks] == [f"2025-{day}T22:00:00Z" for day in ("10-31", "11-02", "11-09")]
    assert [step["core_hours"] for step in weeks] == [46, 4, 0]
    assert weeks[0]["utilisation"] == 46 / 96


def many_days():
    return [job(NOVEMBER - 300 * DAY + n * 4 * HOUR, Padding="x" * 400) for n in range(330 * 6)]


@pytest.mark.parametrize("is_in_order", [True, False])
def test_the_months_before_are_passed_over_only_in_a_file_that_is_in_order(usage, tmp_path, is_in_order):
    jobs = many_days()
    if not is_in_order:
        random.Random(1).shuffle(jobs)
    result = usage(*jobs, month="2025-11")
    assert result["total"]["core_hours"] == 30 * 6
    assert result["incomplete"] == []
    offset = seeking.start_of(str(tmp_path / "history"), NOVEMBER).offset
    assert (offset > 0.75 * (tmp_path / "history").stat().st_size) == is_in_order


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_file_that_was_rotated_before_the_period_is_not_read_unless_its_name_lies(tmp_path, suffix):
    path = tmp_path / f"history.20250101T000000{suffix}"
    for start, offset in ((NOVEMBER - 400 * DAY, None), (NOVEMBER, 0)):
        path.write_bytes((gzip.compress if suffix else bytes)(text_of([job(start)]).encode()))
        assert seeking.start_of(str(path), NOVEMBER).offset == offset


@pytest.mark.parametrize("copies", [0, 1])
def test_several_processes_give_what_one_gives(usage, tmp_path, monkeypatch, copies):
    alone = usage(*many_days(), every="month")
    for number in range(copies):
        (tmp_path / f"history-copy{number}").write_bytes((tmp_path / "history").read_bytes())
    monkeypatch.setattr(portions, "_LEAST", 100_000)
    monkeypatch.setattr(from_files, "_cores", lambda: 3)
    assert len(portions.portions([portions.Piece(str(tmp_path / "history"))], 3)) == 3
    assert usage(every="month") == alone


@pytest.mark.parametrize("line", [b"\n", b" \r\n", b"#\n\n", b"***\n", b"A = 1\n***\n"])
def test_a_gzip_of_nothing_is_refused_long_before_its_end(usage, tmp_path, line):
    (tmp_path / "history.gz").write_bytes(gzip.compress(line * 2**20) * 1200)
    with pytest.raises(PoolOpsError, match="no job can be read"):
        usage()


def test_the_page_has_the_figures_the_period_and_what_is_missing(usage, tmp_path):
    (tmp_path / "history.cut").write_text(text_of([job()]) + "Owner = ")
    page = tmp_path / "usage.html"
    jobs = job(), job(hours=3, Owner="<b>bob", ExitCode=1)
    assert usage(*jobs, month="2025-11", html=str(page), capacity=8)["changed"]
    assert not usage(*jobs, month="2025-11", html=str(page), capacity=8)["changed"]
    for words in ("From 2025-11-01 00:00 to 2025-12-01 00:00 UTC", "2 Nov", "1 Nov: &lt;b&gt;bob 3; alice 1"):
        assert words in page.read_text()
    assert "history.cut could not be read whole" in page.read_text()
    assert "<b>" not in page.read_text()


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
