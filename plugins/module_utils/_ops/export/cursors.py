"""How far each schedd's histories have been read, and the runs that have ended since.

The cursors are kept on the search server. A stored format: see docs/formats.md.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from ..._base.errors import PoolOpsError
from ..._io.history.epochs import runs_of_epochs
from ..._io.history.schedd import read_history
from ..._io.pool.schedd import Schedd
from ..._io.search.documents import Address, Document, get, write
from ..._io.search.layouts import Layout
from ..._io.search.server import Server
from ..._model.classad.expressions import all_of
from ..._model.classad.library import Ad
from ..._model.classad.quoting import literal
from ..._model.classad.values import present
from ..._model.run import NAMES, Run, from_job

VERSION = 2
LAYOUT = Layout(
    VERSION,
    {"index": "keyword", "schedd": "keyword", "v": "number", "migrated": "boolean", "cursor": "unindexed"},
    append_only=False,
)
# A cursor in which only the time has changed is written again after so many seconds.
_STALE = 600
# Seconds by which exports overlap, for shadows that linger and clocks that differ. Reading a run again does no harm.
_OVERLAP = 3600
_RAN = "LastRemoteHost =!= undefined"
_DYNAMIC = re.compile(r"^([^@]*?\d+)_\d+(?=@)")
_MARKS = {"history": ["GlobalJobId"], "epochs": ["GlobalJobId", "JobCurrentStartDate", "EpochWriteDate"]}
# The attributes that identify a record of a history
RecordId = Mapping[str, Any]


@dataclass(frozen=True)
class Cursor:
    """No run that ended before `floor` is taken. `history` and `epochs` identify the newest record that was read."""

    floor: int
    time: int
    history: Mapping[str, Any] | None = None
    epochs: Mapping[str, Any] | None = None


class Cursors:
    def __init__(self, server: Server, index: str, status_index: str, schedds: Sequence[str]) -> None:
        self._server, self._status_index = server, status_index
        self._addresses = {schedd: Address(index, f"{status_index}:{schedd}") for schedd in schedds}
        self._stored = get(server, self._addresses.values())

    def of(self, schedd: str) -> Cursor | None:
        document = self._stored.get(self._addresses[schedd])
        if document is None:
            return None
        try:
            if document.source["v"] in (1, VERSION):
                return Cursor(**document.source["cursor"])
        except (KeyError, TypeError):
            pass
        raise PoolOpsError(
            f"The cursor {document.address.id} in {document.address.index} is damaged, or from a later release. "
            "Upgrade, or delete it and set after to the time since the last export."
        )

    def is_migrated(self) -> bool:
        """Whether some export has searched the whole status index and left no document of version 1."""
        return any(document.source.get("migrated") for document in self._stored.values())

    def move(self, cursors: Mapping[str, Cursor], migrated: bool) -> dict[Address, str]:
        """Returns why cursors were rejected. A conflict is harmless: the other exporter has stored its runs too."""
        documents = {}
        for schedd, new in cursors.items():
            old, address = self.of(schedd), self._addresses[schedd]
            stored = self._stored.get(address) or Document(address, {})
            if (
                old is None
                or new.time - old.time > _STALE
                or replace(new, time=old.time) != old
                or stored.source.get("migrated") != migrated
            ):
                source = {"v": VERSION, "index": self._status_index, "schedd": schedd, "migrated": migrated}
                documents[address] = replace(stored, source={**source, "cursor": asdict(new)})
        written = write(self._server, documents.values())
        self._stored.update({at: replace(documents[at], version=version) for at, version in written.stored.items()})
        return written.rejected


@dataclass(frozen=True)
class Harvest:
    """`gaps` say which histories did not reach back far enough."""

    runs: list[Run]
    cursor: Cursor
    gaps: list[str]


def harvest(schedd: Schedd, cursor: Cursor, now: int) -> Harvest:
    """In a child process."""
    since = max(cursor.floor, cursor.time - _OVERLAP)
    # The queue is read first, so a job that leaves it meanwhile is found in the history. Where several sources tell of
    # one run, the later source is the more exact and wins.
    recent = f"{_RAN} && (EnteredCurrentStatus >= {since} || LastVacateTime >= {since})"
    records = {"queue": [present(ad, NAMES) for ad in schedd.query(recent, NAMES)], "history": [], "epochs": []}
    newest_read: dict[str, RecordId | None] = dict.fromkeys(_MARKS)
    gaps, kept = [], []
    for kind, setting in (("history", "HISTORY"), ("epochs", "JOB_EPOCH_HISTORY")):
        if schedd.setting(setting) is None:
            gaps += ["it keeps no history"] if kind == "history" else []
            continue
        kept.append(kind)
        ads, newest_read[kind], complete = _new_records(schedd, kind, getattr(cursor, kind), since)
        records[kind] = [present(ad, NAMES) for ad in ads]
        if not complete:
            gaps.append(f"its {setting} was rotated away or is longer than HISTORY_HELPER_MAX_HISTORY")
    jobs = [*records["queue"], *records["history"]]
    runs = [*(from_job(ad, "epochs" in kept) for ad in jobs), *runs_of_epochs(schedd, records["epochs"], jobs, recent)]
    distinct = {run.key: as_stored(run, schedd.name) for run in runs if run and run.end >= cursor.floor}
    return Harvest(
        list(distinct.values()), Cursor(cursor.floor, now, newest_read["history"], newest_read["epochs"]), gaps
    )


def as_stored(run: Run, schedd: str) -> Run:
    """With its job as the index lists it, and the slot that has a document, which a dynamic one has not."""
    job = run.job.replace("#", "-").replace(".", "-")
    return run._replace(job=job, slot=_DYNAMIC.sub(r"\1", run.slot), schedd=schedd)


def _new_records(
    schedd: Schedd, kind: str, last_read: RecordId | None, since: int
) -> tuple[Sequence[Ad], RecordId | None, bool]:
    """The records that were written after `last_read`, the id of the newest, and whether none was out of reach."""
    read: Callable[..., list[Ad]] = partial(schedd.history, epochs=kind == "epochs")
    marks = _MARKS[kind]
    newest = next((dict(present(ad, marks)) for ad in read("true", marks, 1)), None)
    if newest is None or newest == last_read:
        return [], newest, newest == last_read
    if last_read is not None:
        there = all_of(f"{name} =?= {literal(last_read.get(name))}" for name in marks)
        ads = read(_RAN if kind == "history" else "true", NAMES, stop=there)
        # The schedd does not say why it stopped: at that record, at its cap, or at the end of its files.
        return ads, newest, bool(read(there, marks, 1))
    if kind == "history":
        ads, cap = read_history(schedd, _RAN, NAMES, since)
        return ads, newest, cap is None
    ads = read("true", NAMES, stop=f"EpochWriteDate < {since}")
    return ads, newest, len(ads) < schedd.history_cap()
