"""The values of JobStatus and JobUniverse."""

from __future__ import annotations

from ..._base.errors import InputError, excerpt

IDLE, RUNNING, REMOVED, COMPLETED, HELD, TRANSFERRING_OUTPUT, SUSPENDED = range(1, 8)
# Of schedds from 25.x: a job waits for its common input files, or for the schedd's own tasks after its submission.
BLOCKED, PREPARING = 9, 10
WAITING = frozenset({IDLE, BLOCKED, PREPARING})
ON_A_MACHINE = frozenset({RUNNING, TRANSFERRING_OUTPUT, SUSPENDED})
ENDED = frozenset({REMOVED, COMPLETED})
# Two values of HoldReasonCode that change what a schedd does with a held job
HELD_BY_A_PERSON, SPOOLING_INPUT = 1, 16
# Those that somebody asked for, which includes a submission on hold
HELD_ON_PURPOSE = (HELD_BY_A_PERSON, 15, SPOOLING_INPUT)

STATUS_NAMES = {
    IDLE: "idle",
    RUNNING: "running",
    REMOVED: "removed",
    COMPLETED: "completed",
    HELD: "held",
    TRANSFERRING_OUTPUT: "transferring_output",
    SUSPENDED: "suspended",
}
_NUMBERS = {name: number for number, name in STATUS_NAMES.items()}


def status_name(number: object) -> str:
    """Any other status is shown as its number, and playbooks may rely on that."""
    return STATUS_NAMES.get(number, str(number)) if isinstance(number, int) else "unknown"


def status_number(name: str) -> int:
    if name.isascii() and name.isdigit():
        return int(name)
    if name.lower() not in _NUMBERS:
        raise InputError(f"{excerpt(name)} is none of {', '.join(_NUMBERS)}")
    return _NUMBERS[name.lower()]


REQUESTS = ("RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs")
SCHEDULER_UNIVERSE, GRID_UNIVERSE, PARALLEL_UNIVERSE, LOCAL_UNIVERSE = 7, 9, 11, 12
