"""The jobs of a schedd or a startd on this host."""

from __future__ import annotations

from .._programs import ProgramError
from .master import LocalDaemon, Master

RUNNING = "(JobStatus == 2 || JobStatus == 6 || JobStatus == 7)"
_LOCATING = ("SCHEDD_ADDRESS_FILE", "SCHEDD_DAEMON_AD_FILE")


def queued(master: Master, schedd: LocalDaemon, constraint: str, *attributes: str) -> dict[str, list[str]]:
    """The attributes of each matching job, by its id."""
    # condor_q takes no address, but it can be told where this schedd keeps its own.
    files = {name: knob.value for name, knob in master.knobs(schedd, _LOCATING).items() if name in _LOCATING}
    query = ["-allusers", "-constraint", constraint, "-af:jt", *(attributes or ["JobStatus"])]
    rows = [line.split() for line in master.tool("condor_q", *query, knobs={**files, "SCHEDD_HOST": ""}).splitlines()]
    return {row[0]: row[1:] for row in rows if row}


def schedd_figure(master: Master, schedd: LocalDaemon, attribute: str) -> int:
    printed = master.tool("condor_status", "-direct", schedd.address, "-schedd", "-af", attribute).strip()
    if not printed.isdigit():
        raise ProgramError(f"{schedd.name} does not tell its {attribute}")
    return int(printed)


def on_slots(master: Master, startd: LocalDaemon) -> list[str]:
    """The GlobalJobId of each job that the startd runs."""
    query = ["-constraint", "GlobalJobId isnt undefined", "-af", "GlobalJobId"]
    return sorted(set(master.tool("condor_status", "-pool", startd.address, *query).split()))
