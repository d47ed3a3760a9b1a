"""The notice of a downtime in the collectors: copies of the slots' ads, which stay when the node is switched off.

They are generic ads, so that no negotiator matches them and condor_status does not list them as slots.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence

from ...._base.files import scratch_folder
from ...._base.programs import ProgramError
from ...._base.waiting import wait_for
from ...._io.host.downtime_file import DIGEST
from ...._io.host.master import Master
from ...._io.host.tools import knob
from ...._model.downtime import IS_A_NOTICE, SLOTS, Downtime

# Names in upper case, with their texts as condor_status -long prints them
Ad = Mapping[str, str]

# For so long after the end, or after the start if there is none, the pool misses a node that has not come back.
_AFTER_THE_END, _WITHOUT_AN_END = 7 * 86400, 366 * 86400
_OF_THE_UPDATE = ("TARGETTYPE", "LASTHEARDFROM", "AUTHENTICAT", "UPDATES")
_WAIT = 5


class Notice:
    """Its methods return a sentence for each collector that does not have what it should."""

    def __init__(self, slots: Sequence[Ad]) -> None:
        self._master = Master()
        self._collectors = (knob("COLLECTOR_HOST") or "").replace(",", " ").split()
        self._startd = slots[0]["NAME"].strip('"').split("@", 1)[-1]
        self._types: dict[str, list[Ad]] = {}
        for slot in (slot for slot in slots if slot.get("SLOTTYPE") != '"Dynamic"'):
            self._types.setdefault(f"downtime{slot.get('SLOTTYPEID', '')}@{self._startd}", []).append(slot)
        # Whether a collector lacked it, or had an earlier one
        self.was_amiss = False

    def update(self, downtime: Downtime | None, digest: str | None, check: bool) -> list[str]:
        wanted = dict.fromkeys(self._types, digest) if downtime else {}
        return [fault for one in self._collectors for fault in self._update(one, downtime, wanted, check)]

    def _update(
        self, collector: str, downtime: Downtime | None, wanted: Mapping[str, str | None], check: bool
    ) -> Iterator[str]:
        try:
            if (found := self._read(collector)) == wanted:
                return
            if not check:
                self._send(collector, "INVALIDATE_ADS_GENERIC", [_removal(name) for name in found.keys() - wanted])
                copies = [_copy(name, slots, downtime) for name, slots in self._types.items()] if downtime else []
                self._send(collector, "UPDATE_AD_GENERIC", copies)
                # A collector does not answer an update, not even to deny it.
                if not wait_for(lambda: self._read(collector) == wanted, _WAIT):
                    raise ProgramError("it has not taken the ad, for which this host needs DAEMON there")
            self.was_amiss = True
        except ProgramError as error:
            yield f"{collector} ({str(error).rstrip('.')})"

    def _read(self, collector: str) -> dict[str, str]:
        ours = f'{IS_A_NOTICE} && splitSlotName(Name)[1] == "{self._startd}"'
        query = ["-pool", collector, "-generic", "-constraint", ours, "-af:V", "Name", DIGEST]
        rows = (line.split() for line in self._master.tool("condor_status", *query).splitlines() if line.strip())
        return {row[0].strip('"'): row[-1] for row in rows}

    def _send(self, collector: str, command: str, ads: Sequence[Ad]) -> None:
        if ads:
            with scratch_folder() as folder, open(f"{folder}/ads", "w", encoding="utf-8") as file:
                file.write("\n".join("".join(f"{name} = {text}\n" for name, text in ad.items()) for ad in ads))
                file.flush()
                self._master.tool("condor_advertise", "-pool", collector, "-multiple", command, file.name)


def _copy(name: str, slots: Sequence[Ad], downtime: Downtime) -> Ad:
    until = downtime.end + _AFTER_THE_END if downtime.end else downtime.start + _WITHOUT_AN_END
    return {
        **{key: text for key, text in slots[0].items() if not key.startswith(_OF_THE_UPDATE)},
        "MYTYPE": '"Generic"',
        "NAME": f'"{name}"',
        "CLASSADLIFETIME": str(max(until - int(time.time()), _AFTER_THE_END)),
        SLOTS: str(len(slots)),
    }


def _removal(name: str) -> Ad:
    return {"MyType": '"Query"', "TargetType": '"Generic"', "Name": f'"{name}"'}
