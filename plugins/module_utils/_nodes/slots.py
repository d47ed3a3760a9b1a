"""What a startd's slots say about the node: its jobs, and whether it takes more."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .closure import CLOSED, REASON

# What condor_status is asked for each slot. The reason comes last, because it may hold a tab.
COLUMNS = {
    "name": "Name",
    "state": "State",
    "activity": "Activity",
    "job": "JobId",
    "global_job": "GlobalJobId",
    "start_is_false": 'unparse(Start) == "false"',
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
class Slot:
    """`job` is None on a slot that runs none, and `reason` on one that we have not closed.

    `accepts` is None where that depends on the job in a way that cannot be told from here.
    """

    job: str | None
    reason: str | None
    start_is_false: bool
    stopped: bool
    accepts: bool | None
    drain: Drain | None

    @classmethod
    def from_columns(cls, texts: Sequence[str]) -> Slot:
        found = dict(zip(COLUMNS, texts))
        holds = {name for name, text in found.items() if text == "true"}
        claimed = found["state"] in ("Claimed", "Preempting") and found["activity"] != "Idle"
        ids = [found[name] for name in ("global_job", "job") if found[name] != "undefined"]
        job = [*ids, f"the job on {found['name']}"][0] if claimed or found["job"] != "undefined" else None
        accepts: bool | None = not holds & {"stopped", "unfit"}
        if accepts and "start_fails" in holds:
            accepts = None if "start_reads_job" in holds else False
        drain = Drain(found["drain_id"], found["drain_reason"] or "no reason given") if "draining" in holds else None
        reason = found["reason"] if "closed" in holds else None
        return cls(job, reason, "start_is_false" in holds, "stopped" in holds, accepts, drain)

    @property
    def closed_because(self) -> str | None:
        """None for a slot whose START, the site's or a drain's, decides which jobs it takes."""
        if self.accepts is not False:
            return None
        if self.reason is not None and (self.start_is_false or self.stopped):
            return self.reason
        return stop_reason(self.drain) if self.drain or self.stopped else None


@dataclass(frozen=True)
class Slots:
    all: Sequence[Slot]

    @property
    def jobs(self) -> list[str]:
        return sorted(slot.job for slot in self.all if slot.job)

    @property
    def drain(self) -> Drain | None:
        return next((slot.drain for slot in self.all if slot.drain), None)

    @property
    def closed_because(self) -> str | None:
        """None unless every slot is closed."""
        reasons = [slot.closed_because for slot in self.all]
        return None if None in reasons else reasons[0]

    @property
    def accepts(self) -> bool | None:
        answers = {slot.accepts for slot in self.all}
        return True if True in answers else None if None in answers else False

    @property
    def overridden(self) -> bool:
        """Whether a drain or a shutdown hides the START of the configuration."""
        return any(slot.drain or slot.stopped for slot in self.all)

    def show(self, reason: str | None) -> bool:
        """Whether the startd has read the file that closes it for this reason, or with None that there is no file."""
        start_fits = reason is None or self.overridden or all(slot.start_is_false for slot in self.all)
        return start_fits and all(slot.reason == reason for slot in self.all)
