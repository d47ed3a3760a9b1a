"""This host's startd, asked directly through HTCondor's tools: a collector lags, and knows no more about a dead one."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass

from .._errors import PoolOpsError
from .._knobs import knob
from .._programs import ProgramError, run_program
from .closure import CLOSED, REASON

_COLUMNS = ("Name", "State", "Activity", "JobId", "GlobalJobId", "unparse(Start)", CLOSED, REASON)
_PER_CALL = 20


@dataclass(frozen=True)
class Slot:
    """`job` is None on a slot that runs none."""

    name: str
    job: str | None
    refuses: bool
    reason: str | None


class Startd:
    def __init__(self) -> None:
        address_file = knob("STARTD_ADDRESS_FILE")
        if not address_file:
            raise PoolOpsError(
                "HTCondor is not installed here, or not on PATH. This module runs on an execution point."
            )
        self._address_file = address_file

    def slots(self) -> list[Slot]:
        """An error if it does not answer, which a startd without slots is taken for, too."""
        output = self._run("condor_status", "-pool", self._address(), "-af:t", *_COLUMNS)
        rows = [line.split("\t", len(_COLUMNS) - 1) for line in output.split("\n") if line]
        if not rows or any(len(row) < len(_COLUMNS) for row in rows):
            raise ProgramError("it lists no slots")
        return [_slot(*row) for row in rows]

    def overrides(self) -> tuple[list[str], list[str]]:
        """The site's settings that win over a plain START, and over a plain STARTD_ATTRS."""
        dump = self._run("condor_config_val", "-dump", "START").upper()
        starts = re.findall(r"^((?:STARTD\.)?(?:SLOT(?:_TYPE_)?\d+_)?START) *@?=", dump, re.MULTILINE)
        return starts, re.findall(r"^(STARTD\.STARTD_ATTRS) *@?=", dump, re.MULTILINE)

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


def _slot(
    name: str, state: str, activity: str, job: str, global_job: str, start: str, closed: str, reason: str
) -> Slot:
    busy = job != "undefined" or (state in ("Claimed", "Preempting") and activity != "Idle")
    known = next((text for text in (global_job, job) if text != "undefined"), f"the job on {name}")
    return Slot(name, known if busy else None, start.lower() == "false", reason if closed == "true" else None)
