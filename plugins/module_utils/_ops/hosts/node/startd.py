"""This host's startd, asked directly through HTCondor's tools: a collector lags, and knows no more about a dead one."""

from __future__ import annotations

import re
import shutil

from ...._base.errors import PoolOpsError
from ...._base.programs import ProgramError, run_program
from ...._io.host.knobs import knob
from ...._model.machine import Slots
from ...._model.slot import COLUMNS, Drain, Slot

RECONFIGURE, VACATE = "DC_RECONFIG_FULL", "VACATE_ALL_CLAIMS"
_START = r"(?:STARTD\.)?(?:SLOT(?:_TYPE_)?\d+_)?START"
_PER_CALL = 20


class Startd:
    def __init__(self) -> None:
        address_file = knob("STARTD_ADDRESS_FILE")
        if not address_file:
            raise PoolOpsError("HTCondor is not installed here, or not on PATH. Run this on an execution point.")
        self._address_file = address_file

    def slots(self) -> Slots:
        """An error if it does not answer, which a startd without slots is taken for, too."""
        output = self._run("condor_status", "-pool", self._address(), "-af:t", *COLUMNS.values())
        rows = [line.split("\t", len(COLUMNS) - 1) for line in output.split("\n") if line]
        if not rows or any(len(row) < len(COLUMNS) for row in rows):
            raise ProgramError("it lists no slots")
        return Slots([Slot.from_columns(dict(zip(COLUMNS, row))) for row in rows])

    def overrides(self) -> tuple[list[str], list[str]]:
        """The site's settings that win over a plain START, and over a plain STARTD_ATTRS."""
        dump = self._start_settings()
        starts = re.findall(rf"^({_START}) *@?=", dump, re.MULTILINE)
        return starts, re.findall(r"^(STARTD\.STARTD_ATTRS) *@?=", dump, re.MULTILINE)

    def is_set_to_refuse(self) -> bool:
        """Whether every START of the configuration is false. The slots do not show that during a drain."""
        return set(re.findall(rf"^{_START} *@?= *(.*)$", self._start_settings(), re.MULTILINE)) == {"FALSE"}

    def _start_settings(self) -> str:
        return self._run("condor_config_val", "-dump", "START").upper()

    def allows(self, command: str) -> bool:
        """Whether it would take the command from us. The command is not sent."""
        try:
            return "ALLOW" in self._run("condor_ping", "-address", self._address(), "-table", command).split()
        except ProgramError as error:
            if "FAIL" in str(error) or "DENY" in str(error):
                return False
            raise

    def cancel_drain(self, drain: Drain) -> None:
        self._run("condor_drain", "-cancel", "-request-id", drain.id, self._address())

    def reconfigure(self) -> None:
        self._run("condor_reconfig", "-addr", self._address())

    def vacate(self, fast: bool) -> None:
        self._run("condor_vacate", "-fast" if fast else "-graceful", "-addr", self._address())

    def _address(self) -> str:
        try:
            with open(self._address_file, encoding="ascii", errors="replace") as file:
                address = file.readline().strip()
        except OSError as error:
            raise ProgramError(f"{self._address_file}: {error.strerror}") from None
        if not address.startswith("<"):
            raise ProgramError(f"{self._address_file} holds no address")
        return address

    @staticmethod
    def _run(program: str, *arguments: str) -> str:
        # Some are in sbin, which need not be on PATH.
        path = shutil.which(program) or f"{knob('SBIN')}/{program}"
        return run_program([path, *arguments], _PER_CALL).decode(errors="replace")
