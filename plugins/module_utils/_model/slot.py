"""What a startd's slots say about the node: its jobs, and whether it takes more."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

# Attributes of a closed node's slots
CLOSED, REASON = "PoolopsClosed", "PoolopsClosedReason"
CLOSED_BY, CLOSED_AT, CANARY_USER = "PoolopsClosedBy", "PoolopsClosedAt", "PoolopsCanaryUser"
# The attribute that marks a job as a canary. Anybody can set it, but only the schedd sets User.
CANARY = "PoolopsCanary"
CANARY_START = f"TARGET.{CANARY} =?= true && TARGET.User =?= MY.{CANARY_USER}"


@dataclass(frozen=True)
class Closing:
    """Why a node is closed, by whom, since which epoch time, and whose canaries it admits."""

    reason: str
    by: str | None = None
    at: int | None = None
    canary_user: str | None = None


# Some versions print =?= as "is".
_CANARY_START = CANARY_START.replace("=?=", "(=[?]=|is)")

# The expressions that are evaluated for each slot. The reason comes last, because it may hold a tab.
COLUMNS = {
    "name": "Name",
    "machine": "Machine",
    "state": "State",
    "activity": "Activity",
    "job": "JobId",
    "global_job": "GlobalJobId",
    "owner": 'replaceall("[[:cntrl:]]", RemoteUser ?: "", " ")',
    "job_start": "JobStart",
    "start_is_ours": f'regexp("^(false|{_CANARY_START})$", unparse(Start))',
    # Evaluated with no job. It holds for every job only if START reads nothing from jobs.
    "start_fails": "isError(Start) || !Start",
    "start_reads_job": 'unresolved(Start) != ""',
    # A drain or a shutdown puts this in the place of the slot's whole policy.
    "stopped": 'unparse(Requirements) == "false"',
    # On 25.x a broken slot has text as its Requirements, and a failed health check is a clause of them.
    "unfit": r'isString(Requirements) || (regexp("\bHealthy\b", unparse(Requirements)) && !Healthy)',
    "draining": "Draining",
    "drain_id": "DrainingRequestId",
    "drain_reason": 'replaceall("[[:cntrl:]]", DrainReason ?: "", " ")',
    "closed": CLOSED,
    "closed_by": f'{CLOSED_BY} ?: ""',
    "closed_at": CLOSED_AT,
    "canary_user": f'{CANARY_USER} ?: ""',
    "reason": REASON,
}


@dataclass(frozen=True)
class Drain:
    """A request of condor_drain or of the defrag daemon. While it lasts, its own START replaces the node's."""

    id: str
    reason: str


def stop_reason(drain: Drain | None) -> str:
    return f"draining: {drain.reason}" if drain else "the startd is shutting down"


@dataclass(frozen=True)
class RunningJob:
    id: str
    owner: str | None
    started: int | None


@dataclass(frozen=True)
class Slot:
    """`job` is None on a slot that runs none, and `closing` on one that we have not closed.

    `start_is_ours` says that START is one that a closing file sets. `accepts` leaves canaries aside, and is None where
    it depends on the job in a way that cannot be told from here.
    """

    machine: str
    job: RunningJob | None
    closing: Closing | None
    start_is_ours: bool
    stopped: bool
    unfit: bool
    accepts: bool | None
    drain: Drain | None

    @classmethod
    def from_columns(cls, found: Mapping[str, str]) -> Slot:
        """From the values of COLUMNS, as condor_status -af prints them."""
        holds = {name for name, text in found.items() if text == "true"}
        accepts: bool | None = not holds & {"stopped", "unfit", "start_is_ours"}
        if accepts and "start_fails" in holds:
            accepts = None if "start_reads_job" in holds else False
        drain = Drain(found["drain_id"], found["drain_reason"] or "no reason given") if "draining" in holds else None
        closing = Closing(
            found["reason"], found["closed_by"] or None, _epoch(found["closed_at"]), found["canary_user"] or None
        )
        return cls(
            machine=found["machine"],
            job=_job(found),
            closing=closing if "closed" in holds else None,
            start_is_ours="start_is_ours" in holds,
            stopped="stopped" in holds,
            unfit="unfit" in holds,
            accepts=accepts,
            drain=drain,
        )

    @property
    def closed_because(self) -> str | None:
        """None for a slot whose START, the site's or a drain's, decides which jobs it takes."""
        if self.accepts is not False:
            return None
        if self.closing and (self.start_is_ours or self.stopped):
            return self.closing.reason
        return stop_reason(self.drain) if self.drain or self.stopped else None


def _job(found: Mapping[str, str]) -> RunningJob | None:
    busy = found["state"] in ("Claimed", "Preempting") and found["activity"] != "Idle"
    if not busy and found["job"] == "undefined":
        return None
    ids = [found[name] for name in ("global_job", "job") if found[name] != "undefined"]
    return RunningJob(
        ids[0] if ids else f"the job on {found['name']}", found["owner"] or None, _epoch(found["job_start"])
    )


def _epoch(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) <= 10 else None
