"""The runs of epoch history files by their jobs, in little memory."""

from __future__ import annotations

import os
import struct

from ..._model import charges
from ..._model.charges import LOSSES, Charge, Epoch, Held, epoch_of
from .ads import AdReader
from .files import Fault, job_texts

# An `Epoch` in 53 bytes, and not in 400
_PACKED = struct.Struct("=2q3dBiq")
_FATES = (None, *LOSSES)
_FIRST_RUN_HAS_EXITED = (b"\nNumShadowStarts = 1\n", b"\nNumJobCompletions = 1\n")


class EpochIndex:
    def __init__(self) -> None:
        self._reader = AdReader(charges.NAMES)
        self._packed: dict[int, bytes] = {}
        # By schedd, the time of the oldest record that was read
        self.begins: dict[str, int] = {}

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
