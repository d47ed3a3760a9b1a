"""Edits of the configuration that the startd has not read yet, and would at our reconfig."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from ...._base.files import scratch_folder
from ...._base.programs import ProgramError
from ...._io.host.evictions import Evictions
from ...._io.host.folder import Folders
from ...._io.host.master import Master
from ...._io.host.plan import refuse, waiting_faults
from ...._io.host.running_jobs import on_slots


def refuse_harmful_edits(warn: Callable[[str], None]) -> None:
    """An error if they would evict jobs, or end the startd with its jobs."""
    master = Master()
    # A startd that does not answer takes no reconfig either, and its state must be stored all the same.
    with suppress(ProgramError), scratch_folder() as scratch:
        startd = master.daemons().get("STARTD")
        if startd and startd.is_running and startd.address and on_slots(master, startd):
            configuration = Folders(scratch).configuration()
            if reader := configuration.daemons.get("STARTD"):
                knobs = configuration.seen_by(reader)
                refuse(
                    waiting_faults(master, startd, knobs)
                    or list(Evictions(master, configuration, warn).by_startd(startd, knobs)),
                    "That edit waits in the configuration, and the reconfig would make it live. Nothing was changed; "
                    "take it back first, or run condor_reconfig if it is meant.",
                )
