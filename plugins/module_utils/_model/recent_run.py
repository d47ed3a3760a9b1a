"""A run of the recent past, with what tells its job from others and why it ended."""

from __future__ import annotations

from typing import NamedTuple

from .._base.redaction import without_secrets
from . import run as runs
from .job.status import ON_A_MACHINE, REQUESTS
from .owner import Owner
from .run import EVICTED, Ad, Run, Use, amount, time_in

# What `recent_run` reads of an ad
NAMES = (
    *(*runs.NAMES, "ClusterId", "ProcId", "User", "Cmd", "QDate", "JobUniverse", "JobCurrentStartExecutingDate"),
    *("RemoteUserCpu", "RemoteSysCpu", "MemoryUsage", "DiskUsage", "VacateReason", "HoldReason"),
)
_LONGEST_TEXT = 400
# The values of VacateReasonCode for ShadowException, JobNotStarted, StarterError and ReconnectFailed
_STARTER_FAILED, _AT_ONCE = (1002, 1003, 1007, 1008), 20


class RecentRun(NamedTuple):
    """`began` is false if the job's program was never started, as when the starter died or the slot turned it away.

    `code` is the VacateReasonCode or the HoldReasonCode with which the run ended, and `reason` has no secrets in it.
    """

    run: Run
    job_id: tuple[int, int]
    owner: Owner
    command: str
    queued: int
    began: bool = True
    code: int | None = None
    reason: str = ""

    @property
    def machine(self) -> str:
        """The name of the startd, as `Slot.startd` gives it."""
        return self.run.slot.split("@", 1)[-1]

    @property
    def likeness(self) -> tuple[object, ...]:
        """The same for like jobs: one owner's, with one program and the same cores, memory and GPUs."""
        cpus, memory, _, gpus = self.run.requests
        return self.owner.user, self.command, cpus, memory, gpus


def recent_run(ad: Ad, run: Run, began: bool = True) -> RecentRun:
    """`run` is the one that was made from this ad. Its use is known only if it is the ad's current one."""
    is_current = run.start == time_in(ad, "JobCurrentStartDate")
    has_ended = is_current and run.outcome is not None
    if is_current:
        cpu_seconds = (amount(ad["RemoteUserCpu"]) or 0) + (amount(ad["RemoteSysCpu"]) or 0)
        cpus = cpu_seconds / run.seconds if run.seconds > 0 else None
        run = run._replace(used=Use(cpus, amount(ad["MemoryUsage"]), amount(ad["DiskUsage"])))
    codes = [ad[name] for name in ("HoldReasonCode", "VacateReasonCode") if has_ended and type(ad[name]) is int]
    reasons = [ad[name] for name in ("HoldReason", "VacateReason") if has_ended and isinstance(ad[name], str)]
    return RecentRun(
        run,
        (time_in(ad, "ClusterId"), time_in(ad, "ProcId")),
        Owner.of(ad["Owner"], ad["User"]),
        ad["Cmd"][-_LONGEST_TEXT:] if isinstance(ad["Cmd"], str) else "",
        time_in(ad, "QDate"),
        began and not (has_ended and _never_began(ad, run)),
        codes[0] if codes else None,
        without_secrets(reasons[0])[:_LONGEST_TEXT] if reasons else "",
    )


def _never_began(ad: Ad, run: Run) -> bool:
    """A shadow takes the job for started once the starter is there, even if that dies a moment later."""
    died_at_once = ad["VacateReasonCode"] in _STARTER_FAILED and run.seconds <= _AT_ONCE
    return run.outcome == EVICTED and (died_at_once or time_in(ad, "JobCurrentStartExecutingDate") < run.start)


def under_way(ad: Ad, now: int) -> RecentRun | None:
    """The run of a job that is on a machine now."""
    run = _current(ad, ad["RemoteHost"], now, None) if ad["JobStatus"] in ON_A_MACHINE else None
    return run and recent_run(ad, run)


def turned_away(epoch: Ad) -> RecentRun | None:
    """From an epoch record that gives no `Run`, because its claim was never activated."""
    is_of_a_run = epoch["EpochAdType"] in (None, "EPOCH")
    run = _current(epoch, epoch["RemoteHost"], time_in(epoch, "EpochWriteDate"), EVICTED) if is_of_a_run else None
    return run and recent_run(epoch, run, began=False)


def _current(ad: Ad, slot: object, end: int, outcome: str | None) -> Run | None:
    job, start = ad["GlobalJobId"], time_in(ad, "JobCurrentStartDate")
    if not (isinstance(slot, str) and isinstance(job, str) and start):
        return None
    requests = tuple(amount(ad[name]) or 0 for name in REQUESTS)
    return Run(job, start, max(start, end), slot, outcome, requests, Owner.of(ad["Owner"], ad["User"]).name)
