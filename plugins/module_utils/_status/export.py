"""The module `status_export`: read the pool, store its slots and runs, and only then move the cursors."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from .._errors import InputError, PartialError, PoolOpsError, option
from .._mode import Mode
from .._pool.pool import Pool
from .._rows import Row
from .._search.documents import Address, Document, get, write
from .._search.indices import Layout, inspect, prepare
from .._search.options import SearchOptions, index_name
from .._search.server import Server
from .._times import duration
from . import cursors, life, slots
from .cursors import Cursor, Cursors
from .harvest import Harvest, harvest
from .lives import Outcome, assign, store
from .runs import CATEGORIES, EVICTED
from .slots import Heartbeat, SlotOptions

_INDICES = ("index", "snapshot_index", "cursor_index")
_MAX_LISTED = 100


def export_status(pool: Pool, options: Mapping[str, Any], mode: Mode) -> Row:
    export = Export(pool, options, mode.check)
    try:
        export.run()
    except PoolOpsError as error:
        raise PartialError(str(error), export.result()) from None
    result = export.result()
    if result["rejected"]:
        listed = "; ".join(f"{one['id']} ({one['reason']})" for one in result["rejected"][:5])
        count = len(export.outcome.rejected)
        raise PartialError(f"The server rejected {count} documents, and the others are stored: {listed}", result)
    return result


class Export:
    def __init__(self, pool: Pool, options: Mapping[str, Any], check: bool) -> None:
        self._pool, self._check = pool, check
        for name in _INDICES:
            with option(name):
                if (
                    options[name] is not None
                    and [options[other] for other in _INDICES].count(index_name(options[name])) > 1
                ):
                    raise InputError("each of index, snapshot_index and cursor_index must be an index of its own")
        self._index, self._snapshot_index, self._cursor_index = (options[name] for name in _INDICES)
        self._now = int(time.time())
        with option("after"):
            self._since = max(1, self._now - duration(options["after"]))
        with option("ignore_evictions_under"):
            self._shortest = duration(options["ignore_evictions_under"])
        self._slots = SlotOptions.from_options(options)
        search = SearchOptions.from_options(options, pool.options.timeout)
        pool.warnings += search.warnings()
        self._server = Server(search)
        self.outcome = Outcome()
        self._prepared = False
        self._seen: list[Row] = []
        self._counts = dict.fromkeys(("slots", "snapshots", "runs", "runs_without_slot"), 0)
        self._truncated: list[str] = []

    def run(self) -> None:
        pool, server = self._pool, self._server
        server.check_backend()
        schedds = pool.schedds()
        exists = inspect(server, self._index) is not None
        places = Cursors(server, self._cursor_index, self._index, [schedd.name for schedd in schedds])
        # An index that was deleted is filled again from `after`.
        starts = {s.name: (places.of(s.name) if exists else None) or Cursor(self._since, self._since) for s in schedds}
        harvests = pool.attempt(schedds, lambda schedd: harvest(pool.connect(schedd), starts[schedd.name], self._now))
        # After the runs, so that the slot of each has had its chance to reach a collector
        heartbeats = self._slots.read(pool, self._since)
        self._prepare(heartbeats)
        unsettled = self._store(exists, heartbeats, harvests)
        if self._snapshot_index:
            self._store_snapshots(heartbeats)
        for name, found in harvests.items():
            self._truncated += [name] if found.gaps else []
            pool.warnings += [f"Runs of {name} may be missing: {gap}." for gap in found.gaps]
        if not self._check:
            # One that is held back is stored too, or `after` would slide past its runs.
            moved = {
                name: harvests[name].cursor if name in harvests.keys() - unsettled else starts[name] for name in starts
            }
            self.outcome.rejected.update(places.move(moved))

    def result(self) -> Row:
        outcome = self.outcome
        rejected = [{"index": at.index, "id": at.id, "reason": why} for at, why in sorted(outcome.rejected.items())]
        return {
            "changed": bool(self._prepared or outcome.created or outcome.updated or self._counts["snapshots"]),
            "counts": {
                **self._counts,
                "created": outcome.created,
                "updated": outcome.updated,
                "new_runs": outcome.claimed,
            },
            "sites": _by_site(self._seen),
            "truncated": self._truncated,
            "rejected": rejected[:_MAX_LISTED],
        }

    def _prepare(self, heartbeats: Sequence[Heartbeat]) -> None:
        extra = self._slots.extra_fields(heartbeats)
        layouts = [Layout(1, life.FIELDS, extra, append_only=False), Layout(1, slots.FIELDS, extra), cursors.LAYOUT]
        for index, layout in zip((self._index, self._snapshot_index, self._cursor_index), layouts):
            self._prepared |= bool(index) and prepare(self._server, index, layout, check=self._check)

    def _store(self, exists: bool, heartbeats: Sequence[Heartbeat], harvests: Mapping[str, Harvest]) -> set[str]:
        """The schedds whose runs must be read again."""
        runs = {
            run: name
            for name, found in harvests.items()
            for run in found.runs
            if run.category != EVICTED or run.end - run.start >= self._shortest
        }
        changes, homeless = assign(self._server, self._index, exists, heartbeats, list(runs))
        self._counts.update(slots=len(heartbeats), runs=len(runs), runs_without_slot=len(homeless))
        store(self._server, changes, self._check, self._seen, self.outcome)
        unstored = [run for address in self.outcome.rejected for run in changes[address].runs]
        # The slot of a run may be known only to the collector that did not answer.
        blind = any(name in self._pool.not_contacted for name in self._pool.collector_names)
        return {runs[run] for run in (*unstored, *(homeless if blind else []))}

    def _store_snapshots(self, heartbeats: Sequence[Heartbeat]) -> None:
        sources = {
            Address(self._snapshot_index, f"{beat.heard}-{beat.name}"): {
                **beat.fields,
                "@timestamp": beat.fields["LastHeardFrom"],
            }
            for beat in heartbeats
        }
        if self._check:
            self._counts["snapshots"] = len(sources) - len(get(self._server, sources))
        else:
            written = write(self._server, (Document(*item) for item in sources.items()), refresh=True)
            self._counts["snapshots"] = len(written.stored)
            self.outcome.rejected.update(written.rejected)


def _by_site(sources: Iterable[Row]) -> list[Row]:
    by_site = defaultdict(list)
    for source in sources:
        by_site[str(source.get("site") or "other")].append(source)
    rows = []
    for site, lives in sorted(by_site.items()):
        offered = sum(source["duration"] * life.share(source, "Cpus") for source in lives)
        claims = {category: sum(source[f"claims.{category}.Cpus"] for source in lives) for category in CATEGORIES}
        shares = {
            key: round(claim / offered, 4) if offered else None
            for key, claim in {**claims, "total": sum(claims.values())}.items()
        }
        rows.append({"site": site, "slots": len(lives), "cpu_hours": round(offered / 3600, 2), **shares})
    return rows
