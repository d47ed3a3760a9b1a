"""The jobs of a schedd or a startd on this host."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ..._base.programs import ProgramError
from .master import LocalDaemon, Master

RUNNING = "(JobStatus == 2 || JobStatus == 6 || JobStatus == 7)"


def queued(master: Master, schedd: LocalDaemon, constraint: str, *attributes: str) -> dict[str, list[str]]:
    """The attributes of each matching job, by its id."""
    # condor_q takes no address, but a schedd answers for itself as a collector would.
    query = ["-pool", schedd.address, "-name", _told(master, schedd, "Name"), "-allusers", "-constraint", constraint]
    printed = master.tool("condor_q", *query, "-af:jt", *(attributes or ["JobStatus"]))
    rows = [line.split() for line in printed.splitlines()]
    return {row[0]: row[1:] for row in rows if row}


def _told(master: Master, schedd: LocalDaemon, attribute: str) -> str:
    return master.tool("condor_status", "-direct", schedd.address, "-schedd", "-af", attribute).strip()


def schedd_figure(master: Master, schedd: LocalDaemon, attribute: str) -> int:
    printed = _told(master, schedd, attribute)
    if not printed.isdigit():
        raise ProgramError(f"{schedd.name} does not tell its {attribute}")
    return int(printed)


def end_retirement(startd: LocalDaemon, warn: Callable[[str], None]) -> None:
    """Have the startd's jobs get their soft signal now.

    After condor_vacate, a job gets none until its retirement is over, which in a peaceful shutdown is never. A quick
    drain ends that only while START admits the job. So each starter gets the signal that the startd would send it.
    """
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # It has ended, or is hidden from us.
            if re.match(rb"\d+ \(condor_starter\) \S %d " % startd.pid, path.read_bytes()):
                try:
                    os.kill(int(path.parent.name), signal.SIGTERM)
                except PermissionError:
                    warn("Jobs that are retiring get no soft signal before they are killed. Does the task have become?")
                    return


def on_slots(master: Master, startd: LocalDaemon) -> list[str]:
    """The GlobalJobId of each job that the startd runs."""
    query = ["-constraint", "GlobalJobId isnt undefined", "-af", "GlobalJobId"]
    return sorted(set(master.tool("condor_status", "-pool", startd.address, *query).split()))
