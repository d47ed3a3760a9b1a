"""Changing the lives in the index so that each run counts once, whoever else is writing and wherever we are killed.

A run is counted by one write of its life's document, which succeeds only if the document is as it was read. That write
also leaves the run pending in the ledger. It is then copied to the run index, and a further write strikes it off.
"""

from __future__ import annotations

import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.rows import Row
from ..._io.search.documents import Address, Document, Written, get, write
from ..._io.search.server import Server
from ..._model.run import Run
from .assigning import Change
from .deduplication import Candidates, deduplicate
from .life import VERSION, Life, epoch, is_open_at, runs_counted
from .migration import ListedRun, migrated_life
from .run_index import RunIndex
from .summary import Summary

_LIVES_AT_ONCE = 500
_MAX_PENDING = 500
_MAX_CONFLICTS = 20
# While migrating, we try to hold about this many listed runs in memory.
_LISTED_AT_ONCE = 50_000


@dataclass
class _Work:
    """One life on its way through the writes. `stored` is its document as the server has it, as far as we know."""

    stored: Document
    life: Life
    change: Change
    waiting: list[Run] = field(default_factory=list)
    portion: int = _MAX_PENDING


class _Draft(NamedTuple):
    """The next state of a life and of its document, which counts so many more runs."""

    life: Life
    document: Document
    runs: int


class Lives:
    def __init__(self, server: Server, index: str, runs: RunIndex, check: bool, summary: Summary) -> None:
        self._server, self._index, self._runs, self._check, self._summary = server, index, runs, check, summary
        self._listed = 0

    def migrate(self, ids: Sequence[str]) -> None:
        """A document of version 1 can have megabytes or almost nothing, so the portions follow what is found."""
        if self._check:
            self._summary.migrated.update(ids)
            return
        done, size = 0, 4
        while done < len(ids):
            self._listed = 0
            self.store({one: Change() for one in ids[done : done + size]})
            done += size
            size = min(2 * size, _LIVES_AT_ONCE, max(1, size * _LISTED_AT_ONCE // (self._listed + 1)))

    def store(self, changes: Mapping[str, Change]) -> None:
        ids = []
        for one, change in changes.items():
            if Address(self._index, one) in self._summary.rejected:  # earlier in this export
                self._summary.postponed.update(change.runs)
            else:
                ids.append(one)
        for start in range(0, len(ids), _LIVES_AT_ONCE):
            batch = {one: changes[one] for one in ids[start : start + _LIVES_AT_ONCE]}
            self._store_until_settled(batch, is_last=start + _LIVES_AT_ONCE >= len(ids))
            self._runs.forget_preview()

    def _store_until_settled(self, changes: dict[str, Change], is_last: bool) -> None:
        conflicts, counted = 0, -1
        while changes and conflicts < _MAX_CONFLICTS:
            ids = {*changes, *(one for change in changes.values() for one in change.neighbours)}
            found = get(self._server, [Address(self._index, one) for one in sorted(ids)])
            # While the other writer is still counting runs, it makes progress, so those conflicts are not added up.
            counted, before = sum(runs_counted(document.source) for document in found.values()), counted
            conflicts = conflicts + 1 if counted == before else 1
            works = self._plan(changes, {address.id: document for address, document in found.items()})
            changes = {one: changes[one] for one in self._carry_out(works, is_last)}
            if changes:
                time.sleep(random.uniform(0, 0.05 * conflicts))
        for one, change in changes.items():
            self._reject(one, change, "other writers keep changing it")

    def _plan(self, changes: Mapping[str, Change], stored: Mapping[str, Document]) -> dict[str, _Work]:
        lives, unmoved = self._open(stored)
        works, batch = {}, []
        for one, change in changes.items():
            document = stored.get(one) or Document(Address(self._index, one), {})
            if not (document.source or change.heartbeat):  # it has been deleted meanwhile
                self._summary.postponed.update(change.runs)
                continue
            causes = (unmoved.get(other) for other in (one, *change.neighbours))
            if trouble := _clash(document, change) or next(filter(None, causes), None):
                self._reject(one, change, trouble)
                continue
            life = lives.get(one) or Life(change.location)
            if change.heartbeat:
                life.hear(change.heartbeat)
            if change.replaced:
                life.replace(change.replaced)
            # The next export will find the life that these belong to.
            self._summary.postponed.update(run for run in change.runs if not is_open_at(life.fields, run.start))
            holders = {one: life, **{other: lives[other] for other in change.neighbours if other in lives}}
            batch.append(Candidates(one, holders, [run for run in change.runs if is_open_at(life.fields, run.start)]))
            works[one] = _Work(document, life, change)
        deduplicate(self._runs, batch)
        for candidates in batch:
            works[candidates.home].waiting = candidates.new
            self._summary.unverifiable.update(candidates.unverifiable)
        return works

    def _open(self, stored: Mapping[str, Document]) -> tuple[dict[str, Life], dict[str, str]]:
        """The lives in the current version, and for those whose lists could not be moved to the run index, why not."""
        lives: dict[str, Life] = {}
        listed: dict[str, list[ListedRun]] = {}
        for one, document in stored.items():
            version = document.source.get("poolops.v", 1)
            if version not in (1, VERSION):
                raise PoolOpsError(f"{one} in {self._index} was written by a later release; upgrade this one.")
            if version == VERSION:
                lives[one] = Life(document.source)
            else:
                lives[one], listed[one] = migrated_life(document.source, int(time.time()))
                self._listed += len(listed[one])
        rejected = self._runs.add(
            self._runs.listed_document(one, lives[one].fields, run) for one, runs in listed.items() for run in runs
        )
        unmoved = {
            one: f"its runs cannot be moved to {address.index}: {rejected[address]}"
            for one, runs in (listed.items() if rejected else ())
            for run in runs
            if (address := self._runs.listed_document(one, lives[one].fields, run).address) in rejected
        }
        return lives, unmoved

    def _carry_out(self, works: dict[str, _Work], is_last: bool) -> list[str]:
        """Returns the lives that someone else changed between our reading and our writing."""
        conflicts = []
        while works:
            self._copy_pending(works)
            drafts = {one: draft for one, work in works.items() if (draft := self._draft(one, work))}
            documents = [draft.document for draft in drafts.values()]
            # A refresh costs the server as much as the write. Other exports must find a new or migrated life at
            # once. Other changes may reach searches later, since a life is read by its id before it is changed.
            refresh = is_last or any(works[one].stored.source.get("poolops.v") != VERSION for one in drafts)
            written = _previewed(documents) if self._check else write(self._server, documents, refresh=refresh)
            conflicts += [address.id for address in written.conflicts]
            works = {one: works[one] for one, draft in drafts.items() if self._advance(works[one], draft, written)}
        return conflicts

    def _copy_pending(self, works: Mapping[str, _Work]) -> None:
        pending = [(one, work.life, run) for one, work in works.items() for run in work.life.ledger.pending]
        documents = (self._runs.document(one, life.fields, run) for one, life, run in pending)
        rejected = {} if self._check else self._runs.add(documents)
        self._summary.rejected.update(rejected)
        for work in works.values():
            ledger = work.life.ledger
            ledger.pending = [run for run in ledger.pending if rejected and self._runs.address(run.key) in rejected]

    def _draft(self, one: str, work: _Work) -> _Draft | None:
        """None if nothing is left to write."""
        runs = work.waiting[: max(0, min(work.portion, _MAX_PENDING - len(work.life.ledger.pending)))]
        # The runs are counted in a copy, in case the server refuses a document with so many of them.
        life = work.life.copy() if runs else work.life
        life.count(runs)
        source = life.source()
        if source != work.stored.source:
            return _Draft(life, Document(work.stored.address, source, work.stored.version), len(runs))
        self._summary.note_seen(one, work.change, source)
        self._summary.postponed.update(work.waiting)
        return None

    def _advance(self, work: _Work, draft: _Draft, written: Written) -> bool:
        """Whether the life needs another write."""
        life, document, runs = draft
        address = document.address
        if address in written.refused and runs > 1:
            work.portion = runs // 2
            return True
        if address in written.rejected:
            self._reject(address.id, work.change, written.rejected[address])
        if address not in written.stored:
            return False
        self._summary.note_write(address.id, work.change, work.stored.source, document.source, work.waiting[:runs])
        work.stored = Document(address, document.source, written.stored[address])
        del work.waiting[:runs]
        work.life = life
        return bool(work.waiting or life.ledger.pending)

    def _reject(self, one: str, change: Change, reason: str) -> None:
        self._summary.rejected[Address(self._index, one)] = reason
        self._summary.postponed.update(change.runs)


def _previewed(documents: Sequence[Document]) -> Written:
    return Written({document.address: (0, 0) for document in documents})


def _clash(document: Document, change: Change) -> str | None:
    source: Row = document.source
    if source and change.heartbeat and epoch(source.get("DaemonStartTime")) != change.heartbeat.started:
        return "its id is taken by another life, whose id condor_status_to_es.py shifted; delete or re-index that one"
    return None
