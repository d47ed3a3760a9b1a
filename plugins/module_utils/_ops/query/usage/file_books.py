"""Booking the records of history files, each job once."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ...._io.history.ads import AdReader, JobAd
from ...._io.history.completeness import Reach
from ...._io.history.epoch_index import EpochIndex
from ...._io.history.files import PER_JOB_NAME, Fault, job_texts, shown
from ...._io.history.portions import Piece
from ...._model import copies
from ...._model.charges import epochs_needed_from
from ...._model.job.fields import DERIVED_IN_HISTORY
from ...._model.job.status import ENDED
from ...._model.owner import ACCOUNTING_ATTRIBUTES, Owner
from ...._model.run import amount
from .ledger import NAMES, Ledger
from .options import UsageRequest

_end_of = DERIVED_IN_HISTORY["ended"].compute
# A record that another tool has written may have no JobStatus.
_HAS_ENDED = (*ENDED, None)
PROGRESS_EVERY = 20_000
# A file with so many faults, and more of them than jobs, is no history.
_MOST_FAULTS = 1000


class Findings(NamedTuple):
    """What reading has brought to light besides the sums. Links are hashes, which take half the memory."""

    reach: Reach
    faults: dict[str, list[str]]
    # The ads of jobs that have not ended, which are booked last
    queued: list[bytes]
    copies: set[int]
    # The piece that has each original
    originals: dict[int, Piece]


class Books:
    """`tick` is called after every PROGRESS_EVERY records."""

    def __init__(self, request: UsageRequest, epochs: EpochIndex, tick: Callable[[], None]) -> None:
        self.ledger = Ledger(request)
        self.found = Findings(Reach(), {}, [], set(), {})
        self._epochs, self._tick = epochs, tick
        self._owners = None if request.owners is None else set(request.owners)
        # Names of attributes have no case, and the reader wants each in one spelling.
        spellings = {name.lower(): name for name in [*request.group_by, *NAMES, "ServerTime"]}
        self._keys = [None if name == "schedd" else spellings[name.lower()] for name in request.group_by]
        self.names = list(spellings.values())
        self._reader = AdReader(self.names)
        self._seen: set[int] = set()
        self._read = 0

    def read(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self.read_each(piece, partial(self._add, piece))

    def read_each(self, piece: Piece, add: Callable[[bytes], None]) -> None:
        path, offset, end = piece
        faults, before = [], self._read
        try:
            for text in job_texts(path, offset, end, of_one_job=bool(PER_JOB_NAME.fullmatch(os.path.basename(path)))):
                self._read += 1
                if not self._read % PROGRESS_EVERY:
                    self._tick()
                try:
                    add(text)
                except Fault as fault:
                    faults.append(str(fault))
                    if len(faults) > max(_MOST_FAULTS, (self._read - before) / 2):
                        break
        except Fault as fault:
            faults.append(str(fault))
        if faults:
            self.found.faults.setdefault(shown(path), []).extend(faults)

    def handed_over(self) -> tuple[Ledger, Findings, array[int]]:
        """From a child, for `absorb`."""
        return self.ledger, self.found, array("q", self._seen)

    def absorb(self, ledger: Ledger, found: Findings, seen: array[int]) -> bool:
        """It takes nothing, and returns false, if one of these jobs is booked already."""
        if not self._seen.isdisjoint(seen):
            return False
        self._seen.update(seen)
        self.ledger.absorb(ledger)
        self.found.reach.absorb(found.reach)
        self.found.queued.extend(found.queued)
        self.found.copies.update(found.copies)
        self.found.originals.update(found.originals)
        for name, faults in found.faults.items():
            self.found.faults.setdefault(name, []).extend(faults)
        return True

    def pass_over(self, text: bytes) -> None:
        """A record from before the period shows that the history reaches back so far."""
        with suppress(Fault):
            ad = self._reader.read(text)
            if (ended := _end_of(ad["CompletionDate"], ad["EnteredCurrentStatus"])) and type(ad["ClusterId"]) is int:
                self.found.reach.add(ad, ended)

    def finish(self) -> None:
        """Book the queue, and the originals whose copies were not found."""
        found = self.found
        originals = [text for text in found.queued if not self._guarded(self._add_queued, text)]
        for text in originals:
            self._guarded(self._add_original, text)
        # Reading these again takes less memory than keeping them: on a CE, every job is an original.
        for piece in dict.fromkeys(piece for link, piece in found.originals.items() if link not in found.copies):
            self.read_each(piece, lambda text: self._add_original(self._reader.read(text)))
        for name, faults in found.faults.items():
            found.faults[name] = list(dict.fromkeys(faults)) if found.originals else faults

    def _guarded(self, add: Callable[[JobAd], bool | None], text: bytes) -> bool | None:
        try:
            return add(self._reader.read(text))
        except Fault as fault:
            self.found.faults.setdefault("the queue", []).append(str(fault))
            return True

    def _add(self, piece: Piece, text: bytes) -> None:
        ad = self._reader.read(text)
        if ad["EpochWriteDate"] is not None:
            raise Fault("bad_value", "it is an epoch history; give it a name that begins with epoch_history")
        if ad["JobStatus"] not in _HAS_ENDED:
            if type(ad["ServerTime"]) is not int:
                raise Fault("bad_value", "a job in it has not ended, and lacks the ServerTime of condor_q -long")
            self.found.queued.append(ad.text if ad["JobCurrentStartDate"] is not None else b"\n")
            return
        ended = _end_of(ad["CompletionDate"], ad["EnteredCurrentStatus"])
        if ended is None or not isinstance(ad["ClusterId"], int):
            raise Fault("bad_value", "a record has no ClusterId or no time at which the job ended")
        self.found.reach.add(ad, ended)
        if ended < self.ledger.since:
            return
        if links := copies.links_to_originals(ad):
            self.found.copies.update(map(hash, links))
        if link_to_copy := copies.link_to_copy(ad):
            self.found.originals[hash(link_to_copy)] = piece
        else:
            self._book(ad, ended)

    def _add_queued(self, ad: JobAd) -> bool:
        """False for an original, which must wait until all copies are known."""
        self.found.copies.update(map(hash, copies.links_to_originals(ad)))
        if copies.link_to_copy(ad):
            return False
        self._book(ad, _end_if_any(ad))
        return True

    def _add_original(self, ad: JobAd) -> None:
        if (link := copies.link_to_copy(ad)) and hash(link) not in self.found.copies:
            self._book(ad, _end_if_any(ad))

    def _book(self, ad: JobAd, ended: int | None) -> None:
        if self._owners is not None:
            names = Owner.of(ad["Owner"], ad["User"]).spellings(*(ad[name] for name in ACCOUNTING_ATTRIBUTES))
            if self._owners.isdisjoint(names):
                return
        global_id: Any = ad["GlobalJobId"]
        identity = hash(str(global_id or (ad["ClusterId"], ad["ProcId"], ended)))
        if identity not in self._seen:
            self._seen.add(identity)
            schedd = global_id and str(global_id).partition("#")[0]
            keys = [ad[key] if key else schedd for key in self._keys]
            self._epochs.reach_back(epochs_needed_from(ad, self.ledger.since))
            epochs, epochs_from = self._epochs.of(identity), self._epochs.begins.get(schedd, 0)
            self.ledger.add(ad, keys, ended, amount(ad["ServerTime"]) or 0, epochs, epochs_from)


def _end_if_any(ad: JobAd) -> int | None:
    return _end_of(ad["CompletionDate"], ad["EnteredCurrentStatus"]) if ad["JobStatus"] in _HAS_ENDED else None
