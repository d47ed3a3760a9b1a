"""The index with one document for each counted run. It is append-only. A stored format: see docs/formats.md."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..._base.rows import Row
from ..._base.times import iso_time
from ..._io.search.documents import MAX_ID, Address, Document, write
from ..._io.search.indices import Index
from ..._io.search.layouts import Layout
from ..._io.search.searching import count_each, existing_ids, find, find_each
from ..._io.search.server import Server
from ..._model.run import RESOURCES, Run
from .ledger import DAY, Period
from .life import VERSION, epoch
from .migration import ListedRun
from .slots import LOCATION_FIELDS

_OF_THE_SLOT = ("resource", *LOCATION_FIELDS)
_REQUEST_KEYS = [(f"requested.{name}", f"claimed.{name}") for name in RESOURCES]
LAYOUT = Layout(
    VERSION,
    {
        **dict.fromkeys(("@timestamp", "start", "end"), "date"),
        # These have no `.keyword`, so the server has a third fewer fields to index.
        **dict.fromkeys(("job", "category", "slot", "schedd", "owner", "group", *_OF_THE_SLOT), "label"),
        "life": "id",
        **dict.fromkeys(("seconds", "number", "job_seconds"), "number"),
        **{key: "number" for keys in _REQUEST_KEYS for key in keys},
    },
    all_mapped=True,
)


class Stretch(NamedTuple):
    """The documents of one life's runs that began in a period; with no period, those of its inherited jobs.

    The runs with the keys in `pending` are left out, since they may or may not have arrived.
    """

    life: str
    period: Period | None
    pending: tuple[str, ...]
    expected: int


def run_id(key: str) -> str:
    return key if len(key.encode()) <= MAX_ID else hashlib.sha256(key.encode()).hexdigest()


def inherited_key(job: str, outcome: str, life: str) -> str:
    return f"{job}@{outcome}@{life}"


class RunIndex:
    """`index` is None if check mode has not made it. In that mode, `add` only remembers what it would have stored."""

    def __init__(self, server: Server, name: str, index: Index | None, check: bool) -> None:
        self._server, self._name, self._index, self._check = server, name, index, check
        self._life_field = index.exact_field("life") if index else "life"
        self._previewed_ids: set[str] = set()
        self._previewed_lives: set[str] = set()

    def address(self, key: str) -> Address:
        return Address(self._name, run_id(key))

    def document(self, life: str, fields: Row, run: Run) -> Document:
        seconds, end = run.seconds, iso_time(run.end)
        source = {
            **_common(life, fields, run.job, run.outcome),
            "@timestamp": end,
            "start": iso_time(run.start),
            "end": end,
            "seconds": seconds,
            "schedd": run.schedd,
            "owner": run.owner,
            "group": run.group,
        }
        if run.past:
            source.update(number=run.past.number, job_seconds=run.past.seconds)
        for (requested, claimed), request in zip(_REQUEST_KEYS, run.requests):
            source[requested], source[claimed] = request, seconds * request
        return Document(self.address(run.key), source)

    def listed_document(self, life: str, fields: Row, run: ListedRun) -> Document:
        source = _common(life, fields, run.job, run.outcome)
        if run.start is None:
            source["@timestamp"] = iso_time(epoch(fields.get("LastHeardFrom")))
            return Document(self.address(inherited_key(run.job, run.outcome, life)), source)
        source["@timestamp"] = source["start"] = iso_time(run.start)
        return Document(self.address(f"{run.job}@{run.start}"), source)

    def add(self, documents: Iterable[Document]) -> Mapping[Address, str]:
        """Returns why documents were rejected. Searches find the others from now on, also those stored earlier."""
        if not self._check:
            return write(self._server, documents, refresh=True).rejected
        for document in documents:
            self._previewed_ids.add(document.address.id)
            self._previewed_lives.add(document.source["life"])
        return {}

    def forget_preview(self) -> None:
        self._previewed_ids, self._previewed_lives = set(), set()

    def existing(self, keys: Iterable[str]) -> set[str]:
        ids = {run_id(key): key for key in keys}
        found = ids.keys() & self._previewed_ids
        if self._index:
            found |= existing_ids(self._server, self._index.searched, sorted(ids.keys() - found))
        return {ids[one] for one in found}

    def of_jobs(self, jobs: Iterable[str]) -> dict[str, dict[int, Row]]:
        """The length and the number of each run of these jobs, by its start."""
        if (index := self._index) is None:
            return {}
        name = index.exact_field("job", otherwise="job.keyword")
        fields = ["job", "start", "seconds", "number", "job_seconds"]

        def search(some: list[str]) -> Iterator[Row]:
            query = {"bool": {"filter": [{"terms": {name: some}}, {"exists": {"field": "start"}}]}}
            return find(self._server, index.searched, query, [name, "start"], fields)

        found: dict[str, dict[int, Row]] = {}
        for source in (hit["_source"] for hit in find_each(self._server, index.searched, sorted(set(jobs)), search)):
            found.setdefault(source["job"], {})[epoch(source["start"])] = source
        return found

    def incomplete(self, stretches: Iterable[Stretch]) -> set[Stretch]:
        """The stretches of which some documents have expired, or were deleted in another way."""
        asked: Sequence[Stretch] = [one for one in set(stretches) if one.life not in self._previewed_lives]
        if self._index is None:
            return set(asked)
        counts = count_each(self._server, self._index.searched, [self._query(one) for one in asked])
        return {one for one, count in zip(asked, counts) if count < one.expected}

    def _query(self, stretch: Stretch) -> Row:
        wanted: list[Row] = [{"term": {self._life_field: stretch.life}}]
        if stretch.period is None:
            return {"bool": {"filter": wanted, "must_not": [{"exists": {"field": "start"}}]}}
        days = {"gte": iso_time(stretch.period.first * DAY), "lt": iso_time((stretch.period.last + 1) * DAY)}
        pending = [{"ids": {"values": [run_id(key) for key in stretch.pending]}}] if stretch.pending else []
        return {"bool": {"filter": [*wanted, {"range": {"start": days}}], "must_not": pending}}


def _common(life: str, fields: Row, job: str, outcome: str | None) -> Row:
    of_the_slot = {name: fields.get(name) for name in _OF_THE_SLOT}
    return {"job": job, "category": outcome, "slot": fields.get("Name"), "life": life, **of_the_slot}
