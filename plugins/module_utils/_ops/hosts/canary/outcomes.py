"""What became of a machine's canary, judged from its job ad."""

from __future__ import annotations

from typing import NamedTuple

from ...._base.rows import Row, as_number
from ...._model.job.status import COMPLETED, HELD, IDLE, REMOVED
from .description import MACHINE

OUTCOMES = ("passed", "failed", "held", "timeout", "unknown", "closed", "draining", "full", "skipped")
# These say that something is wrong with the machine. The others that are not `passed` say only that it was not tested.
FAULTS = ("failed", "held", "timeout", "unknown")

JOB_ATTRIBUTES = (
    *(MACHINE, "User", "JobStatus", "ExitCode", "ExitBySignal", "ExitSignal", "HoldReason", "RemoveReason"),
    *("NumShadowStarts", "VacateReason", "LastRejMatchReason", "MachineAttrMachine0"),
)
# One lost start may be chance. A node that loses this many would lose every job.
_MAX_LOST_STARTS = 3


class Outcome(NamedTuple):
    outcome: str
    reason: str


def final_outcome(job: Row | None) -> Outcome | None:
    """None while the job may still pass. `job` is None if it has left the queue."""
    if job is None or job["JobStatus"] == REMOVED:
        why = job and job["RemoveReason"]
        return Outcome("failed", f"The canary was removed by somebody else or by a policy{f': {why}' if why else '.'}")
    if job["JobStatus"] == HELD:
        return Outcome("held", str(job["HoldReason"] or "The canary was held, with no reason given."))
    if job["JobStatus"] == COMPLETED:
        return _outcome_on_exit(job)
    return _lost_starts(job, _MAX_LOST_STARTS)


def _outcome_on_exit(job: Row) -> Outcome:
    ran_on = job["MachineAttrMachine0"]
    if str(ran_on).lower() != str(job[MACHINE]).lower():
        return Outcome(
            "failed", f"The canary ran on {ran_on or 'an unknown machine'}. Does a job transform replace Requirements?"
        )
    if job["ExitBySignal"] is True:
        return Outcome("failed", f"The command was killed by signal {job['ExitSignal']}.")
    if job["ExitCode"] != 0:
        hint = " (a program was not found)" if job["ExitCode"] == 127 else ""
        return Outcome("failed", f"The command exited with {job['ExitCode']}{hint}.")
    return Outcome("passed", "The command exited with 0.")


def _lost_starts(job: Row, limit: int) -> Outcome | None:
    starts = int(as_number(job["NumShadowStarts"]) or 0)
    if job["JobStatus"] != IDLE or starts < limit:
        return None
    why = f": {job['VacateReason']}" if job["VacateReason"] else ". See the machine's StarterLog."
    return Outcome("failed", f"The canary went back to idle after each of its starts ({starts}){why}")


def outcome_at_deadline(job: Row, obstacle: Outcome | None, is_refused: bool, waited: str) -> Outcome:
    """`obstacle` is what the machine's slots show now, and `is_refused` that no free slot matches the job."""
    if job["JobStatus"] != IDLE:
        return Outcome("timeout", f"The canary still ran after {waited}.")
    if is_refused:
        why = "no free slot matches it. The machine's START refuses it, or it requests too much."
    elif job["LastRejMatchReason"]:
        why = f"the negotiator says: {str(job['LastRejMatchReason']).strip()}."
    else:
        why = "the negotiator has not matched it, or the schedd could not claim the slot."
    return _lost_starts(job, 1) or obstacle or Outcome("timeout", f"The canary did not start within {waited}: {why}")
