"""The runs of epoch history files by their jobs, in little memory."""

from __future__ import annotations

import os
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..._model import charges
from ..._model.charges import LOSSES, Charge, Epoch, Held, epoch_of
from .ads import AdReader
from .files import Fault, job_texts
from .portions import Piece
from .seeking import start_of

# An `Epoch` in 53 bytes, and not in 400
_PACKED = struct.Struct("=2q3dBiq")
# So many records at the start of a piece are parsed in any case, to learn from when on it has the runs.
FIRST_RECORDS = 10
# Reading back a week more than is needed spares seeking in the files for each job.
_STEP = 7 * 86400
_FATES = (None, *LOSSES)
_FIRST_RUN_HAS_EXITED = (b"\nNumShadowStarts = 1\n", b"\nNumJobCompletions = 1\n")


class EpochIndex:
    def __init__(self, paths: Sequence[str]) -> None:
        # By file, the offset from which it has been read, or None
        self._read_from: dict[str, int | None] = dict.fromkeys(paths)
        self._since = 0
        self._reader = AdReader(charges.NAMES)
        self._packed: dict[int, bytes] = {}
        # By schedd, the time of the oldest record that was read
        self.begins: dict[str, int] = {}

    def unread_since(self, since: int | None) -> Iterator[Piece]:
        """The pieces that must be added for the index to have every run that ended since then."""
        self._since = since or 0
        for path, end in self._read_from.items():
            offset, passed = start_of(path, since)
            with suppress(Fault):
                self.add(passed, True)
            if offset is not None and (end is None or offset < end):
                self._read_from[path] = offset
                yield Piece(path, offset, end)

    def reach_back(self, since: int) -> None:
        """For a job that began before the period. Runs that a damaged file hides are placed, as lost ones are."""
        for piece in self.unread_since(max(0, since - _STEP)) if since < self._since else ():
            with suppress(Fault):
                for place, text in enumerate(job_texts(*piece)):
                    self.add(text, place < FIRST_RECORDS)

    def add(self, text: bytes, is_first: bool = False) -> None:
        """Most records are of a run that ended its job, which the job's ad tells as well, and need not be parsed."""
        is_known = all(line in text for line in _FIRST_RUN_HAS_EXITED) and b"\nVacateReasonCode" not in text
        is_final = b"\nOnExitRemove" not in text and b"\nOnExitHold" not in text
        if (is_known and is_final and not is_first) or b"\nEpochWriteDate" not in text:
            return
        ad = self._reader.read(text)
        job, written = ad["GlobalJobId"], ad["EpochWriteDate"]
        if not isinstance(job, str) or type(written) is not int:
            return
        schedd = job.partition("#")[0]
        self.begins[schedd] = min(written, self.begins.get(schedd, written))
        if epoch := epoch_of(ad):
            start, end, held, fate, *_ = epoch.charge
            packed = _PACKED.pack(start, end, *held, _FATES.index(fate), min(epoch.code, 2**30), epoch.disconnected)
            self._packed[hash(job)] = self._packed.get(hash(job), b"") + packed

    def of(self, job: int) -> list[Epoch]:
        """`job` is the hash of its GlobalJobId."""
        if job not in self._packed:
            return []
        return [
            Epoch(Charge(start, end, Held(*held), _FATES[fate]), code, disconnected)
            for start, end, *held, fate, code, disconnected in _PACKED.iter_unpack(self._packed[job])
        ]


def is_of_epochs(path: str) -> bool:
    name = os.path.basename(path)
    if name.startswith(("history", "epoch_history")):
        return name.startswith("epoch_history")
    try:
        return b"\nEpochWriteDate" in next(job_texts(path), b"")
    except Fault:
        return False
