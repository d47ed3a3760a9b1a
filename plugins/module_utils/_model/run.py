"""One execution of a job, how it ended, and what the ads of the queue and the histories tell of it.

The schedd clears VacateReasonCode when a run starts, but leaves LastVacateTime and the exit attributes of earlier runs.
On 25.x, LastVacateTime can stay that of an earlier run even when this one is vacated too.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .._base.rows import as_number
from .._base.times import LAST_TIME
from .job.status import COMPLETED, HELD, ON_A_MACHINE, REMOVED

# A run was ended by its job, with success or without; by a hold or a removal; or by anything else. These are stored.
OUTCOMES = FINISHED, FAILED, STOPPED, EVICTED = ("finished", "failed", "removed", "evicted")
RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
# What `from_job` and `from_epoch` read of an ad
NAMES = (
    *("GlobalJobId", "JobStatus", "EnteredCurrentStatus", "JobCurrentStartDate", "JobLastStartDate", "ShadowBday"),
    *("RemoteHost", "LastRemoteHost", "LastRemoteWallClockTime", "LastVacateTime"),
    *("VacateReasonCode", "VacateReasonSubCode", "RemoveReason"),
    *("CompletionDate", "EpochWriteDate", "EpochAdType", "ExitCode", "ExitBySignal", "NumJobCompletions", "ToE"),
    *("HoldReasonCode", "LastHoldReasonCode", "NumHolds", "JobRunCount", *(f"Request{name}" for name in RESOURCES)),
    *("TransformOnEvict", "JobCoolDownExpiration", "Owner", "AcctGroup"),
    *("JobStartDate", "NumJobReconnects", "RemoteWallClockTime", "ExitSignal", "JobSuccessExitCode"),
)

# Values of VacateReasonCode. Those below the first are hold codes, and 0 for a hold or removal by a person.
# With a subcode from -1000 down, a hold code blames the machine, and the job is not held.
_FIRST_VACATE_CODE, _JOB_REMOVED = 1000, 1023
# The shadow has ended the run. On 25.x, that is also the code where a periodic policy holds or removes the job.
_CLAIM_DEACTIVATED = 1009
_NEVER_ACTIVATED = {1006, *range(1026, 1037)}
# The execute node has stopped the job, by its policy or at a limit of its resources.
_STOPPED_BY_THE_NODE = (21, 34)
_HELD_FROM_BIRTH = (None, 15, 16)
_MAX_NAME = 256
# An owner can set most attributes to anything.
_LARGEST = 10**15
_NUMBERS = (int, float)
# Seconds that a busy startd may take to refuse a job
_LONGEST_REFUSAL = 20

Ad = Mapping[str, Any]


class Past(NamedTuple):
    """A run's number among its job's, and their seconds up to its end. A start is 0 where the ad does not tell it."""

    number: int
    seconds: int
    first_start: int
    previous_start: int


class Use(NamedTuple):
    """Cores on average, and the peaks of memory in MB and of disk in KB."""

    cpus: float | None
    memory: float | None
    disk: float | None


class Run(NamedTuple):
    """A run that is under way has no `outcome`, and its `end` is the time at which it was seen.

    `job` is the GlobalJobId, of which a journal gives only CLUSTER.PROC. `requests` are in the order of RESOURCES.
    Only a run from a journal has `used`, and only one from a schedd with no epoch history has a `past`.
    """

    job: str
    start: int
    end: int
    slot: str
    outcome: str | None
    requests: tuple[float, ...]
    owner: str | None = None
    group: str | None = None
    schedd: str | None = None
    exit_code: int | None = None
    exit_signal: int | None = None
    used: Use | None = None
    past: Past | None = None

    @property
    def key(self) -> str:
        return f"{self.job}@{self.start}"

    @property
    def seconds(self) -> int:
        return self.end - self.start


def outcome_of_exit(by_signal: object, code: object, success_code: object) -> str:
    """Of a run that its job ended, from ExitBySignal, ExitCode and JobSuccessExitCode."""
    return FAILED if by_signal or code not in (None, success_code or 0) else FINISHED


def from_epoch(ad: Ad) -> Run | None:
    start, end = time_in(ad, "JobCurrentStartDate"), time_in(ad, "EpochWriteDate")
    if ad["EpochAdType"] not in (None, "EPOCH"):
        return None
    stopped = ad["HoldReasonCode"] is not None or ad["RemoveReason"] is not None
    return _run(ad, ad["RemoteHost"], start, end, _outcome(ad, start, stopped))


def from_job(ad: Ad, has_epochs: bool = False) -> Run | None:
    """The last run that has ended. Of the one before, the ad does not say where it ran."""
    run = _last_run(ad, has_epochs)
    if run is None or has_epochs or not time_in(ad, "JobRunCount"):
        return run
    is_current = run.start == time_in(ad, "JobCurrentStartDate")
    # JobRunCount also counts each reconnect, and the run that is under way.
    number = time_in(ad, "JobRunCount") - time_in(ad, "NumJobReconnects") - (not is_current)
    previous = time_in(ad, "JobLastStartDate") if is_current else 0
    return run._replace(past=Past(number, time_in(ad, "RemoteWallClockTime"), time_in(ad, "JobStartDate"), previous))


def _last_run(ad: Ad, has_epochs: bool) -> Run | None:
    if ad["RemoteHost"] is not None and ad["JobStatus"] != COMPLETED:
        return _run_before(ad, has_epochs)
    if ad["JobStatus"] in ON_A_MACHINE or ad["RemoteHost"] is not None:
        return None
    start = time_in(ad, "JobCurrentStartDate")
    if _vacated(ad, start):
        end = time_in(ad, "LastVacateTime")
    else:
        # After a reconnect, LastRemoteWallClockTime counts only from there.
        end = time_in(ad, "CompletionDate") or max(start + time_in(ad, "LastRemoteWallClockTime"), _left_machine(ad))
    stopped = ad["JobStatus"] in (HELD, REMOVED) and time_in(ad, "EnteredCurrentStatus") <= end
    outcome = _outcome(ad, start, stopped)
    return _run(ad, ad["LastRemoteHost"], start, end, EVICTED if outcome == STOPPED and _was_requeued(ad) else outcome)


def is_refusal(code: object) -> bool:
    """Whether a VacateReasonCode says that the slot refused the job, which then never ran there."""
    return isinstance(code, int) and code in _NEVER_ACTIVATED


def ended_with_hold_code(ad: Ad) -> bool:
    """Whether a policy or a fault ended the run with a hold code. The schedd may requeue such a job instead."""
    code = ad["VacateReasonCode"]
    return isinstance(code, int) and 1 < code < _FIRST_VACATE_CODE


def was_held_for(ad: Ad, code: int) -> bool:
    return code in (ad["HoldReasonCode"], ad["LastHoldReasonCode"])


def may_be_requeued(ad: Ad) -> bool:
    return ad["TransformOnEvict"] is not None or ad["JobCoolDownExpiration"] is not None


def _was_requeued(ad: Ad) -> bool:
    """See _io/history/epochs.py."""
    return may_be_requeued(ad) and ended_with_hold_code(ad) and not was_held_for(ad, ad["VacateReasonCode"])


def _run_before(ad: Ad, has_epochs: bool) -> Run | None:
    """The previous run of a job that is running again. Its ad no longer says why that run ended."""
    start, following = time_in(ad, "JobLastStartDate"), time_in(ad, "JobCurrentStartDate")
    if time_in(ad, "ShadowBday") > following:  # a reconnect has made the current run the "last" one
        return None
    vacated = start <= time_in(ad, "LastVacateTime") <= following
    end = time_in(ad, "LastVacateTime") if vacated else start + time_in(ad, "LastRemoteWallClockTime")
    if end <= start:  # its slot turned it away
        return None
    if vacated and has_epochs and end - start <= _LONGEST_REFUSAL:  # or may have: its epoch record tells
        return None
    if not vacated and _exited(ad, start):
        return _run(ad, ad["LastRemoteHost"], start, end, _by_exit(ad))
    always_held = (
        ad["LastHoldReasonCode"] not in _HELD_FROM_BIRTH and time_in(ad, "NumHolds") >= time_in(ad, "JobRunCount") - 1
    )
    return _run(ad, ad["LastRemoteHost"], start, end, STOPPED if always_held else EVICTED)


def _outcome(ad: Ad, start: int, stopped: bool) -> str | None:
    """`stopped` is whether a hold or removal came by the end of the run, for where no code tells."""
    code = ad["VacateReasonCode"]
    has_exited = ad["JobStatus"] == COMPLETED or (_exited(ad, start) and code not in _STOPPED_BY_THE_NODE)
    if has_exited and not _vacated(ad, start):
        return _by_exit(ad)
    if isinstance(code, int) and code != _CLAIM_DEACTIVATED:
        if is_refusal(code):
            return None
        held = code < _FIRST_VACATE_CODE and (as_number(ad["VacateReasonSubCode"]) or 0) > -_FIRST_VACATE_CODE
        stopped = held or code == _JOB_REMOVED
    return STOPPED if stopped else EVICTED


def _vacated(ad: Ad, start: int) -> bool:
    when = time_in(ad, "LastVacateTime")
    return when > start or (when == start and ad["VacateReasonCode"] is not None)


def _exited(ad: Ad, start: int) -> bool:
    if time_in(ad, "CompletionDate") >= start:
        return True
    return time_in(ad, "NumJobCompletions") > 0 and (_left_machine(ad) or start) >= start


def _left_machine(ad: Ad) -> int:
    """When the job ended, by the starter's ticket of execution (ToE). Later schedds of 24.x no longer keep that."""
    return time_in({"When": None, **ad["ToE"]}, "When") if isinstance(ad["ToE"], dict) else 0


def _by_exit(ad: Ad) -> str:
    return outcome_of_exit(ad["ExitBySignal"], ad["ExitCode"], ad["JobSuccessExitCode"])


def _run(ad: Ad, host: object, start: int, end: int, outcome: str | None) -> Run | None:
    job = ad["GlobalJobId"]
    if not (outcome and isinstance(host, str) and isinstance(job, str) and 0 < start <= end < LAST_TIME):
        return None
    requests = tuple(amount(ad[f"Request{name}"]) or 0 for name in RESOURCES)
    owner, group = (ad[name][:_MAX_NAME] if isinstance(ad[name], str) else None for name in ("Owner", "AcctGroup"))
    told = ad["ExitSignal" if ad["ExitBySignal"] else "ExitCode"]
    number = told if outcome in (FINISHED, FAILED) and type(told) is int else None
    code, signal = (None, number) if ad["ExitBySignal"] else (number, None)
    return Run(job, start, end, host, outcome, requests, owner, group, None, code, signal)


def disconnected_at(ad: Ad) -> int:
    """When the shadow of the ad's current run lost touch with its starter, unless it has found it again; else 0."""
    when = time_in(ad, "JobDisconnectedDate")
    return when if when >= time_in(ad, "JobCurrentStartDate") else 0


def amount(value: Any) -> float | None:
    """A number that can be a size or a time. A boolean is none."""
    return value if type(value) in _NUMBERS and 0 <= value < _LARGEST else None


def time_in(ad: Ad, name: str) -> int:
    return int(amount(ad[name]) or 0)
