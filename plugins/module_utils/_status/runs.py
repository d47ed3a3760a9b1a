"""Runs of jobs, worked out from what the queue, the history and the epoch history say.

The schedd clears VacateReasonCode when a run starts, but leaves LastVacateTime and the exit attributes of earlier runs.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._jobs.status import COMPLETED, HELD, ON_A_MACHINE, REMOVED
from .._rows import as_number

CATEGORIES = FINISHED, FAILED, STOPPED, EVICTED = ("finished", "failed", "removed", "evicted")
RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
NAMES = (
    *("GlobalJobId", "JobStatus", "EnteredCurrentStatus", "JobCurrentStartDate", "JobLastStartDate", "ShadowBday"),
    *("RemoteHost", "LastRemoteHost", "LastRemoteWallClockTime", "LastVacateTime"),
    *("VacateReasonCode", "VacateReasonSubCode"),
    *("CompletionDate", "EpochWriteDate", "EpochAdType", "ExitCode", "ExitBySignal", "NumJobCompletions", "ToE"),
    *("HoldReasonCode", "LastHoldReasonCode", "NumHolds", "JobRunCount", *(f"Request{name}" for name in RESOURCES)),
)

# Values of VacateReasonCode. Those below the first are hold codes, and 0 for a hold or removal by a person.
# With a subcode from -1000 down, a hold code blames the machine, and the job is not held.
_FIRST_VACATE_CODE, _JOB_REMOVED = 1000, 1023
_NEVER_ACTIVATED = {1006, *range(1026, 1037)}
_HELD_FROM_BIRTH = (None, 15, 16)
_DYNAMIC = re.compile(r"^([^@]*?\d+)_\d+(?=@)")

Ad = Mapping[str, Any]


class Run(NamedTuple):
    """`job` is as the index lists it; `slot` is the name of the slot that has a document."""

    job: str
    start: int
    end: int
    slot: str
    category: str
    requests: tuple[float, ...]

    @property
    def key(self) -> str:
        return f"{self.job}@{self.start}"


def parent_slot(name: str) -> str:
    return _DYNAMIC.sub(r"\1", name)


def from_epoch(ad: Ad) -> Run | None:
    start, end = _time(ad, "JobCurrentStartDate"), _time(ad, "EpochWriteDate")
    if ad["EpochAdType"] not in (None, "EPOCH"):
        return None
    return _run(ad, ad["RemoteHost"], start, end, _category(ad, start, stopped=ad["HoldReasonCode"] is not None))


def from_job(ad: Ad) -> Run | None:
    """The last run that has ended. Of the one before, the ad does not say where it ran."""
    if ad["RemoteHost"] is not None and ad["JobStatus"] != COMPLETED:
        return _run_before(ad)
    if ad["JobStatus"] in ON_A_MACHINE or ad["RemoteHost"] is not None:
        return None
    start = _time(ad, "JobCurrentStartDate")
    if _vacated(ad, start):
        end = _time(ad, "LastVacateTime")
    else:
        # After a reconnect, LastRemoteWallClockTime counts only from there.
        end = _time(ad, "CompletionDate") or max(start + _time(ad, "LastRemoteWallClockTime"), _left_machine(ad))
    stopped = ad["JobStatus"] in (HELD, REMOVED) and _time(ad, "EnteredCurrentStatus") <= end
    return _run(ad, ad["LastRemoteHost"], start, end, _category(ad, start, stopped))


def _run_before(ad: Ad) -> Run | None:
    """The job has a shadow again, and the reason why its last run ended is gone."""
    start, following = _time(ad, "JobLastStartDate"), _time(ad, "JobCurrentStartDate")
    if _time(ad, "ShadowBday") > following:  # a reconnect has made the current run the "last" one
        return None
    vacated = start <= _time(ad, "LastVacateTime") <= following
    end = _time(ad, "LastVacateTime") if vacated else start + _time(ad, "LastRemoteWallClockTime")
    if end <= start:  # its slot turned it away
        return None
    if not vacated and _exited(ad, start):
        return _run(ad, ad["LastRemoteHost"], start, end, _by_exit(ad))
    always_held = (
        ad["LastHoldReasonCode"] not in _HELD_FROM_BIRTH and _time(ad, "NumHolds") >= _time(ad, "JobRunCount") - 1
    )
    return _run(ad, ad["LastRemoteHost"], start, end, STOPPED if always_held else EVICTED)


def _category(ad: Ad, start: int, stopped: bool) -> str | None:
    """`stopped` is whether a hold or removal came by the end of the run, for where no code tells."""
    code = ad["VacateReasonCode"]
    if not _vacated(ad, start):
        if ad["JobStatus"] == COMPLETED or _exited(ad, start):
            return _by_exit(ad)
    elif isinstance(code, int):
        if code in _NEVER_ACTIVATED:
            return None
        held = code < _FIRST_VACATE_CODE and (as_number(ad["VacateReasonSubCode"]) or 0) > -_FIRST_VACATE_CODE
        stopped = held or code == _JOB_REMOVED
    return STOPPED if stopped else EVICTED


def _vacated(ad: Ad, start: int) -> bool:
    when = _time(ad, "LastVacateTime")
    return when > start or (when == start and ad["VacateReasonCode"] is not None)


def _exited(ad: Ad, start: int) -> bool:
    if _time(ad, "CompletionDate") >= start:
        return True
    return _time(ad, "NumJobCompletions") > 0 and (_left_machine(ad) or start) >= start


def _left_machine(ad: Ad) -> int:
    """From the starter's ticket of execution, which later schedds of 24.x no longer keep."""
    return _time({"When": None, **ad["ToE"]}, "When") if isinstance(ad["ToE"], dict) else 0


def _by_exit(ad: Ad) -> str:
    return FINISHED if ad["ExitCode"] == 0 and not ad["ExitBySignal"] else FAILED


def _run(ad: Ad, host: object, start: int, end: int, category: str | None) -> Run | None:
    job = ad["GlobalJobId"]
    if not (category and isinstance(host, str) and isinstance(job, str) and 0 < start <= end):
        return None
    requests = tuple(amount(ad[f"Request{name}"]) or 0 for name in RESOURCES)
    return Run(job.replace("#", "-").replace(".", "-"), start, end, parent_slot(host), category, requests)


def amount(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and 0 <= number < 1e18 else None


def _time(ad: Ad, name: str) -> int:
    return int(amount(ad[name]) or 0)
