"""This host's startd, asked directly through HTCondor's tools: a collector lags, and knows no more about a dead one."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from ...._base.errors import PoolOpsError
from ...._base.files import scratch_folder
from ...._base.programs import ProgramError
from ...._io.host.evictions import Evictions, attributes_in
from ...._io.host.folder import Folders
from ...._io.host.master import Master, on_slots
from ...._io.host.plan import refuse, waiting_faults
from ...._io.host.tools import knob, run_tool
from ...._model.machine import Machine
from ...._model.slot import COLUMNS, Drain, Slot

RECONFIGURE, VACATE = "DC_RECONFIG_FULL", "VACATE_ALL_CLAIMS"
_START = r"(?:STARTD\.)?(?:SLOT(?:_TYPE_)?\d+_)?START"


class Startd:
    def __init__(self) -> None:
        address_file = knob("STARTD_ADDRESS_FILE")
        if not address_file:
            raise PoolOpsError("HTCondor is not installed here, or not on PATH. Run this on an execution point.")
        self._address_file, self._master = address_file, Master()

    def slots(self) -> Machine:
        return Machine([Slot.from_columns(dict(zip(COLUMNS, row))) for row in self.rows(list(COLUMNS.values()))])

    def rows(self, columns: Sequence[str]) -> list[list[str]]:
        """One for each slot. An error if it does not answer, which a startd without slots is taken for, too."""
        output = self._master.tool("condor_status", "-pool", self._address(), "-af:t", *columns)
        rows = [line.split("\t", len(columns) - 1) for line in output.split("\n") if line]
        if not rows or any(len(row) < len(columns) for row in rows):
            raise ProgramError("it lists no slots")
        return rows

    def whole_ads(self) -> list[dict[str, str]]:
        """The slots' attributes, by their names in upper case. An error as for `slots`."""
        output = self._master.tool("condor_status", "-pool", self._address(), "-long")
        if not (ads := [ad for ad in map(attributes_in, output.split("\n\n")) if "NAME" in ad]):
            raise ProgramError("it lists no slots")
        return ads

    def overrides(self) -> tuple[list[str], list[str]]:
        """The site's settings that win over a plain START, and over a plain STARTD_ATTRS."""
        dump = self._start_settings()
        starts = re.findall(rf"^({_START}) *@?=", dump, re.MULTILINE)
        return starts, re.findall(r"^(STARTD\.STARTD_ATTRS) *@?=", dump, re.MULTILINE)

    def is_set_to_refuse(self) -> bool:
        """Whether every START of the configuration is false. The slots do not show that during a drain."""
        return set(re.findall(rf"^{_START} *@?= *(.*)$", self._start_settings(), re.MULTILINE)) == {"FALSE"}

    def _start_settings(self) -> str:
        return self._master.tool("condor_config_val", "-dump", "START").upper()

    def allows(self, command: str) -> bool:
        """Whether it would take the command from us. The command is not sent."""
        done = run_tool("condor_ping", "-address", self._address(), "-table", command)
        if done.code and re.search("FAIL|DENY", done.errors + done.text):
            return False
        return "ALLOW" in done.checked().text.split()

    def cancel_drain(self, drain: Drain) -> None:
        self._master.tool("condor_drain", "-cancel", "-request-id", drain.id, self._address())

    def reconfigure(self) -> None:
        self._master.tool("condor_reconfig", "-addr", self._address())

    def vacate(self, fast: bool) -> None:
        self._master.tool("condor_vacate", "-fast" if fast else "-graceful", "-addr", self._address())

    def _address(self) -> str:
        try:
            with open(self._address_file, encoding="ascii", errors="replace") as file:
                address = file.readline().strip()
        except OSError as error:
            raise ProgramError(f"{self._address_file}: {error.strerror}") from None
        if not address.startswith("<"):
            raise ProgramError(f"{self._address_file} holds no address")
        return address


def refuse_harmful_edits(warn: Callable[[str], None]) -> None:
    """An error if edits that the startd would read at our reconfig would evict jobs, or end it with its jobs."""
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
