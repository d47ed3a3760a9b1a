"""What a job is charged: each of its runs, for the time that it held a slot, with the cores and GPUs of that slot.

A job's ad tells its last `Run`, and has only sums for the earlier ones. The epoch history tells each. What neither
tells is placed by `_earlier`.

Here `ad.get(name)` gives a value only if it is a plain one, and `ad[name]` also evaluates an expression.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._base.times import LAST_TIME
from . import run as runs
from .job.status import (
    COMPLETED,
    LOCAL_UNIVERSE,
    ON_A_MACHINE,
    PARALLEL_UNIVERSE,
    REMOVED,
    REQUESTS,
    SCHEDULER_UNIVERSE,
)
from .run import EVICTED, FAILED, FINISHED, STOPPED, Ad, amount, outcome_of_exit

# How the time of a run was lost. That of a run which succeeded, or is under way, has none of these fates.
LOSSES = LOST_TO_EVICTION, LOST_TO_HOLD, LOST_TO_FAILURE, LOST_TO_REMOVAL = ("evicted", "held", "failed", "removed")
WITHOUT_A_SLOT = (SCHEDULER_UNIVERSE, LOCAL_UNIVERSE)
NAMES = (
    *(*runs.NAMES, "JobUniverse", "MaxHosts", "AllRemoteHosts", "LastJobStatus", "QDate", "JobDisconnectedDate"),
    *("CpusProvisioned", "GPUsProvisioned", "MachineAttrCpus0", "MachineAttrSlotWeight0", "CumulativeSlotTime"),
    *("CommittedTime", "NumShadowStarts", "NumJobStarts", "OnExitRemove", "OnExitHold", "CronMinute", "CronHour"),
)
_FATES = {FINISHED: None, FAILED: LOST_TO_FAILURE, EVICTED: LOST_TO_EVICTION, STOPPED: LOST_TO_HOLD}
_CUT_OFF = (LOST_TO_EVICTION, LOST_TO_HOLD, LOST_TO_REMOVAL)
# Seconds by which the clocks of a shadow and its schedd may differ about one run
_SLACK = 5
# A shadow whose slot refuses the job tries for up to so many seconds, which the schedd counts as a run.
_LONGEST_REFUSAL = 30
_OF_A_RUN = tuple(name for name in runs.NAMES if name not in (*REQUESTS, "ToE"))
_LEFT_OUT = dict.fromkeys((*REQUESTS, "ToE"))


class Held(NamedTuple):
    """Of all nodes of a run together: what the slots had, and the cores that the job asked for."""

    cores: float
    gpus: float
    requested: float


class Charge(NamedTuple):
    """The job held its slots for the part `share` of the time from `start` to `end`.

    A charge that is `placed` stands for runs whose times are not known.
    """

    start: float
    end: float
    held: Held
    fate: str | None
    share: float = 1
    placed: bool = False

    @property
    def seconds(self) -> float:
        return (self.end - self.start) * self.share


class Epoch(NamedTuple):
    """A run of the epoch history, with its VacateReasonCode and its JobDisconnectedDate, or 0 for either."""

    charge: Charge
    code: int = 0
    disconnected: int = 0

    @property
    def is_refused(self) -> bool:
        return self.charge.fate == LOST_TO_EVICTION and runs.is_refusal(self.code)


def held_by(ad: Ad) -> Held:
    """In its current or last run. The request may have been edited since, or rounded up by the slot."""
    get = ad.get
    given = amount(get("CpusProvisioned")) or amount(get("MachineAttrCpus0"))
    asked = amount(get("RequestCpus")) or amount(get("RequestCpus") is None and ad["RequestCpus"]) or given or 1
    gpus = amount(get("GPUsProvisioned"))
    if gpus is None:
        gpus = amount(ad["RequestGPUs"]) or 0
    if get("JobUniverse") != PARALLEL_UNIVERSE:
        return Held(given or asked, gpus, asked)
    # All procs of a parallel job run under the first one's shadow, and only that one's ad has any times.
    hosts = get("AllRemoteHosts")
    nodes = hosts.count(",") + 1 if isinstance(hosts, str) else amount(get("MaxHosts")) or 1
    return Held((given or asked) * nodes, gpus * nodes, asked * nodes)


def epoch_of(ad: Ad) -> Epoch | None:
    """None for a record of something else, and for the run that has ended its job, which the job's ad tells as well."""
    if ad["EpochAdType"] not in (None, "EPOCH"):
        return None
    run, code = runs.from_epoch(_as_run_reads(ad)), _time(ad, "VacateReasonCode")
    if run is None and runs.is_refusal(code):
        start = _time(ad, "JobCurrentStartDate")
        return Epoch(Charge(start, start, held_by(ad), LOST_TO_EVICTION), code)
    if run is None or (run.outcome in (FINISHED, FAILED) and _leaves_when_it_exits(ad)):
        return None
    return Epoch(Charge(run.start, run.end, held_by(ad), _FATES[str(run.outcome)]), code, runs.disconnected_at(ad))


def _leaves_when_it_exits(ad: Ad) -> bool:
    return ad.get("OnExitRemove", False) in (None, True) and ad.get("OnExitHold", True) in (None, False)


def epochs_needed_from(ad: Ad, since: int) -> int:
    """How far back the epoch history must be read for a job of a period that begins at `since`.

    The time of a start that has no epoch, such as one whose shadow was killed, is placed among the job's other runs.
    It gets the same place in every period only if all of those are known. The ad alone fixes two runs.
    """
    return min(since, _time(ad, "JobStartDate") or since) if _time(ad, "NumShadowStarts") > 2 else since


def charges_of(ad: Ad, now: float, epochs: Sequence[Epoch] = (), epochs_from: float = 0) -> list[Charge]:
    """`now` is when the ad was read. The `epochs` are all that the epoch history has from `epochs_from` on."""
    get = ad.get
    if get("JobUniverse") in WITHOUT_A_SLOT:
        return []
    start, end, wall = get("JobCurrentStartDate"), get("CompletionDate"), amount(get("RemoteWallClockTime")) or 0
    # Most jobs ran once, to their end.
    is_plain = type(start) is type(end) is int and start == get("JobStartDate") and get("JobStatus") == COMPLETED
    if is_plain and not epochs and start and end and start <= end < LAST_TIME and abs(end - start - wall) <= _SLACK:
        outcome = outcome_of_exit(ad["ExitBySignal"], ad["ExitCode"], ad["JobSuccessExitCode"])
        return [Charge(start, end, held_by(ad), _FATES[outcome])]
    return _of_any_job(ad, now, epochs, epochs_from) if start or wall else []


def _of_any_job(ad: Ad, now: float, epochs: Sequence[Epoch], epochs_from: float) -> list[Charge]:
    held, start = held_by(ad), _time(ad, "JobCurrentStartDate")
    # An epoch that is newer than the ad has ended since the ad was read.
    # A run that on_exit_hold holds has two epochs, and keeps its slot until the later.
    ended = sorted((one for one in epochs if one.charge.start <= start), key=lambda one: one.charge.end)
    known = {one.charge.start: _as_it_turned_out(one, ad) for one in ended if not one.is_refused}
    refused = {one.charge.start for one in ended} - known.keys()
    has_a_shadow = ad["RemoteHost"] is not None and ad["JobStatus"] != COMPLETED
    is_running = bool(start) and (ad["JobStatus"] in ON_A_MACHINE or has_a_shadow)
    last = known.pop(start, None) or (Charge(start, max(start, now), held, None) if is_running else _last(ad, held))
    if _was_removed_from(ad, last):
        last = last._replace(fate=LOST_TO_REMOVAL)
    # After a restart, the schedd has counted the time up to the new shadow of the same run.
    counted = max(0, _time(ad, "ShadowBday") - start) if is_running else last.end - last.start
    in_order = sorted(known.values(), key=_times)
    earlier = _earlier(ad, in_order, len(refused - {start}), last, counted, is_running, epochs_from)
    losses_of_touch = {_time(ad, "JobDisconnectedDate"), *(one.disconnected for one in epochs)} - {0}
    charges = [_while_in_touch(one, losses_of_touch, False) for one in (*earlier, *known.values())]
    # A job can be refused by one slot and start on another within a second.
    if start not in refused or is_running or last.end - last.start > _LONGEST_REFUSAL or last.fate not in _CUT_OFF:
        charges.append(_while_in_touch(last, losses_of_touch, is_running))
    return list(_less_checkpoints(charges, amount(ad.get("CommittedTime")) or 0, last if is_running else None))


def _as_it_turned_out(epoch: Epoch, job: Ad) -> Charge:
    """See _io/history/epochs.py: the schedd may have put the job back in the queue in place of a hold."""
    is_doubtful = epoch.charge.fate == LOST_TO_HOLD and runs.ended_with_hold_code({"VacateReasonCode": epoch.code})
    if is_doubtful and not runs.was_held_for(job, epoch.code) and runs.may_be_requeued(job):
        return epoch.charge._replace(fate=LOST_TO_EVICTION)
    return epoch.charge


def _last(ad: Ad, held: Held) -> Charge:
    """The last run of a job that does not run now. Ads of old versions and of other tools lack some of its times."""
    wall, first, start = (_time(ad, name) for name in ("RemoteWallClockTime", "JobStartDate", "JobCurrentStartDate"))
    ended = _time(ad, "CompletionDate") or _time(ad, "EnteredCurrentStatus")
    is_only = first == start if first and start else _time(ad, "NumShadowStarts") <= 1
    length = _time(ad, "LastRemoteWallClockTime") or (
        wall if is_only or not start else min(wall, max(0, ended - start))
    )
    start = start or max(1, ended - length)
    told = {"JobCurrentStartDate": start, "LastRemoteWallClockTime": length, "RemoteHost": None}
    run = runs.from_job({**_as_run_reads(ad), **told, "LastRemoteHost": "", "GlobalJobId": ""}, has_epochs=True)
    end, fate = (run.end, _FATES[str(run.outcome)]) if run else (start + length, LOST_TO_EVICTION)
    if is_only and wall and abs(end - start - wall) > _SLACK and not _time(ad, "NumJobReconnects"):
        # The times contradict the schedd's own count, which is the one that condor_history shows.
        start, end = (end - wall, end) if wall > end - start and ad["JobStatus"] == COMPLETED else (start, start + wall)
    return Charge(start, end, held, fate)


def _was_removed_from(ad: Ad, last: Charge) -> bool:
    if ad["JobStatus"] != REMOVED:
        return False
    if ad["LastJobStatus"] is None:
        return _time(ad, "EnteredCurrentStatus") <= last.end + _SLACK and last.fate != LOST_TO_FAILURE
    return ad["LastJobStatus"] in ON_A_MACHINE


def _earlier(
    ad: Ad, known: Sequence[Charge], refusals: int, last: Charge, counted: float, is_running: bool, epochs_from: float
) -> list[Charge]:
    """The runs before the last that are not `known`. `counted` are the last one's seconds in RemoteWallClockTime.

    The ad has the starts of the first run and of the last but one. Any time that they do not fix is spread evenly over
    the spans in which those runs can have been. `refusals` is how many refused starts the epochs tell of, which they
    do even where a resubmission has reset the ad's counts.
    """
    seconds = _time(ad, "RemoteWallClockTime") - counted - sum(one.end - one.start for one in known)
    starts = max(_time(ad, "JobRunCount"), _time(ad, "NumShadowStarts")) - _time(ad, "NumJobReconnects")
    first = _time(ad, "JobStartDate") or max(1, _time(ad, "QDate") or last.start - seconds)
    taken = [(one.start, one.end) for one in (*known, last)]
    lacks_the_first = all(start > first for start, _ in taken)
    count = max(starts - len(taken), lacks_the_first)
    if seconds <= 0 or count <= 0:
        return []
    held, fates = _held_earlier(ad, known, last, counted, seconds), _fates(ad, known, last, is_running, count)
    never_executed = starts - _time(ad, "NumJobStarts") if ad.get("NumJobStarts") is not None else 0
    if fates == [(LOST_TO_EVICTION, 1)] and count <= never_executed:
        refusals = max(refusals, count)
    if seconds <= refusals * _LONGEST_REFUSAL:
        return []  # The slots refused these starts, and the job held none of them.
    fixed: list[tuple[float, float]] = []
    previous = _time(ad, "JobLastStartDate")
    has_previous = first <= previous < last.start and all(start != previous for start, _ in taken)
    if has_previous and count > 1:
        end = previous + _time(ad, "LastRemoteWallClockTime") if is_running else _time(ad, "LastVacateTime")
        if previous < end <= min(last.start, previous + seconds):
            fixed.append((previous, end))
            seconds, count, has_previous = seconds - (end - previous), count - 1, False
    if count == 1 and (has_previous or (lacks_the_first and _time(ad, "JobStartDate"))):
        start = previous if has_previous else first
        fixed.append((start, min(start + seconds, last.start)))
        seconds = 0
    charges = [Charge(start, end, held, fate, part) for start, end in fixed for fate, part in fates]
    free = list(_between(first, sorted([*taken, *fixed])))
    # What the epoch history lacks has ended before that begins, if it fits there.
    early = [(start, min(end, epochs_from)) for start, end in free if start < epochs_from]
    spans = early if _length(early) >= seconds - _SLACK and _length(early) else free
    if seconds > 0 and _length(spans):
        share = min(1, seconds / _length(spans))
        charges += [Charge(start, end, held, fate, share * part, True) for start, end in spans for fate, part in fates]
    return charges


def _between(first: float, taken: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    for start, end in taken:
        if first < start:
            yield first, start
        first = max(first, end)


def _length(spans: Sequence[tuple[float, float]]) -> float:
    return sum(end - start for start, end in spans)


def _held_earlier(ad: Ad, known: Sequence[Charge], last: Charge, counted: float, seconds: float) -> Held:
    """Where a slot's weight is its cores, CumulativeSlotTime shows whether the earlier runs had other slots."""
    weight, slot_time = (amount(ad.get(name)) for name in ("MachineAttrSlotWeight0", "CumulativeSlotTime"))
    if (
        not (weight and slot_time)
        or weight != last.held.cores
        or slot_time == weight * _time(ad, "RemoteWallClockTime")
    ):
        return last.held
    cores = (slot_time - counted * weight - sum((one.end - one.start) * one.held.cores for one in known)) / seconds
    if cores < 0.5:
        return last.held
    return last.held._replace(cores=cores, requested=min(cores, last.held.requested))


def _fates(
    ad: Ad, known: Sequence[Charge], last: Charge, is_running: bool, count: int
) -> list[tuple[str | None, float]]:
    """How `count` earlier runs ended, each fate with its part of their time. The ad has only the number of each."""
    told = [one.fate for one in (known if is_running else (*known, last))]
    exits = min(count, max(0, _time(ad, "NumJobCompletions") - sum(fate not in _CUT_OFF for fate in told)))
    holds = min(count - exits, max(0, _time(ad, "NumHolds") - told.count(LOST_TO_HOLD)))
    # A job that exits and runs again is being retried, unless it runs by the clock.
    of_an_exit = LOST_TO_FAILURE if ad["CronMinute"] is None and ad["CronHour"] is None else None
    numbers = ((of_an_exit, exits), (LOST_TO_HOLD, holds), (LOST_TO_EVICTION, count - exits - holds))
    return [(fate, number / count) for fate, number in numbers if number]


def _while_in_touch(charge: Charge, losses_of_touch: set[int], is_running: bool) -> Charge:
    """A shadow waits up to a whole lease for a starter that has died, while the slot has long been another job's."""
    if charge.placed or not (is_running or charge.fate in _CUT_OFF):
        return charge
    return charge._replace(
        end=min((at for at in losses_of_touch if charge.start <= at < charge.end), default=charge.end)
    )


def _less_checkpoints(charges: Sequence[Charge], committed: float, running: Charge | None) -> Iterator[Charge]:
    """CommittedTime beyond that of the runs which exited was saved by checkpoints, and so is not lost."""
    seconds = [one.seconds for one in charges]
    cut_off = sum(length for one, length in zip(charges, seconds) if one.fate in _CUT_OFF)
    saved = committed - (sum(seconds) - cut_off - (seconds[-1] if running else 0))
    kept = min(1, saved / cut_off) if saved > _SLACK and cut_off else 0
    for one in charges:
        if kept and one.fate in _CUT_OFF:
            yield one._replace(fate=None, share=one.share * kept)
            yield one._replace(share=one.share * (1 - kept))
        else:
            yield one


def _as_run_reads(ad: Ad) -> Ad:
    """Without the requests, which are often expressions and slow to evaluate. So is ToE, which few runs need."""
    found = {**_LEFT_OUT, **{name: ad[name] for name in _OF_A_RUN}}
    if found["JobStatus"] != COMPLETED and found["NumJobCompletions"] and _time(ad, "NumShadowStarts") > 1:
        found["ToE"] = ad["ToE"]
    return found


def _times(charge: Charge) -> tuple[float, float]:
    return charge.start, charge.end


def _time(ad: Ad, name: str) -> int:
    """An owner can set most attributes to anything."""
    value = amount(ad.get(name)) or 0
    return int(value) if value < LAST_TIME else 0
