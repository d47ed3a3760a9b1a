"""An export: read the pool, store its slots and runs, and only then move the cursors."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..._base.human import plural
from ..._base.rows import Row
from ..._base.times import iso_time
from ..._declare.operations import Context
from ..._io.pool.pool import Pool
from ..._io.search.documents import Address, Document, write
from ..._io.search.indices import Index
from ..._io.search.searching import existing_ids
from ..._model.run import EVICTED, Run
from .assigning import Assignment, Change, assign, find_lives, find_unfinished
from .cursors import Cursor, Cursors, harvest
from .ledger import DAY
from .lives import Lives
from .missed import Missed, has_past, missed_before
from .run_index import RunIndex
from .slots import Heartbeat, SlotOptions, located
from .summary import Summary
from .targets import Targets

_MAX_LISTED = 100


class Export:
    """`after` is the option of that name, and `shortest` is ignore_evictions_under."""

    def __init__(
        self, pool: Pool, targets: Targets, slots: SlotOptions, after: int, shortest: int, context: Context
    ) -> None:
        self._pool, self._check, self._gaps = pool, context.check, context.incomplete
        self._server, self._targets, self._slots, self._shortest = targets.server, targets, slots, shortest
        self._now = int(time.time())
        self._since = max(1, self._now - after)
        self.summary = Summary()
        self._counts = dict.fromkeys(("slots", "snapshots", "runs", "runs_without_slot"), 0)
        self._truncated: list[str] = []
        self._missed: list[Missed] = []

    def run(self) -> None:
        pool, server, targets = self._pool, self._server, self._targets
        server.check_backend()
        exists = targets.survey()
        schedds = pool.schedds()
        cursors = Cursors(server, targets.cursors, targets.status, [schedd.name for schedd in schedds])
        # An index that was deleted is filled again from `after`.
        kept = {schedd.name: cursors.of(schedd.name) if exists else None for schedd in schedds}
        starts = {name: cursor or Cursor(self._since, self._since) for name, cursor in kept.items()}
        harvests = pool.attempt(schedds, lambda schedd: harvest(pool.connect(schedd), starts[schedd.name], self._now))
        # Slots are read after the runs, so that the slot of each run has had time to reach a collector.
        heartbeats = self._slots.read(pool, self._since)
        runs = [run for found in harvests.values() for run in found.runs if self._is_wanted(run)]
        self._counts.update(slots=len(heartbeats), runs=len(runs))

        of_runs = targets.prepare_runs()
        pool.warnings += targets.hide_runs(of_runs)
        run_index = RunIndex(server, targets.runs, of_runs, self._check)
        targets.prepare_cursors()
        migrated = cursors.is_migrated() or not exists
        # If this export is cut short, `after` must not slide past the runs that it has read.
        self._move(cursors, {name: starts[name] for name, cursor in kept.items() if cursor is None}, migrated)
        index = targets.prepare_status(self._slots.extra_fields(heartbeats))
        lives = Lives(server, targets.status, run_index, self._check, self.summary)
        if index and exists:
            migrated = self._finish_earlier_work(index, lives, thorough=not migrated)
        self._store(index, lives, heartbeats, runs)
        self._note_missed_runs(run_index, {name: start.floor for name, start in starts.items()})
        if targets.snapshots:
            self._store_snapshots(targets.snapshots, heartbeats)

        for name, found in harvests.items():
            self._truncated += [name] if found.gaps else []
            for gap in found.gaps:
                self._gaps.add(name, "may have had runs that are missing", gap)
        self._note_unverifiable_runs()
        settled = harvests.keys() - {run.schedd for run in self.summary.postponed}
        self._move(
            cursors, {name: harvests[name].cursor if name in settled else starts[name] for name in starts}, migrated
        )

    def result(self) -> Row:
        summary = self.summary
        rejected = [{"index": at.index, "id": at.id, "reason": why} for at, why in sorted(summary.rejected.items())]
        written = summary.has_written or summary.migrated or self._counts["snapshots"]
        return {
            "changed": bool(self._targets.changed or written),
            "counts": {
                **self._counts,
                "created": len(summary.created),
                "updated": len(summary.updated),
                "new_runs": len(summary.new_runs),
            },
            "migrated": len(summary.migrated),
            "unverifiable_runs": len(summary.unverifiable),
            "missed_runs": sum(one.runs for one in self._missed),
            "missed_seconds": sum(one.seconds for one in self._missed),
            "sites": summary.by_site(),
            "truncated": self._truncated,
            "rejected": rejected[:_MAX_LISTED],
        }

    def _is_wanted(self, run: Run) -> bool:
        return run.outcome != EVICTED or run.seconds >= self._shortest

    def _move(self, cursors: Cursors, moved: Mapping[str, Cursor], migrated: bool) -> None:
        if not self._check:
            self.summary.rejected.update(cursors.move(moved, migrated))

    def _finish_earlier_work(self, index: Index, lives: Lives, thorough: bool) -> bool:
        """Migrates documents of version 1, and copies the runs that a killed export left pending.

        Returns whether no document of version 1 is left.
        """
        tried: set[str] = set()
        # Paging can pass over documents that sort alike, so we look again until nothing new turns up.
        while True:
            outdated, pending = find_unfinished(self._server, index, thorough)
            if tried.issuperset(outdated):
                lives.store({one: Change() for one in pending})
                return not outdated
            lives.migrate([one for one in outdated if one not in tried])
            tried.update(outdated)

    def _store(self, index: Index | None, lives: Lives, heartbeats: Sequence[Heartbeat], runs: Sequence[Run]) -> None:
        """Two exports must not count a run in two lives of its slot, although only one of them has seen the restart.

        So a new life is stored before we look for the slot's other lives, and then at least one export finds both.
        That one closes the earlier life to later runs before it reads which runs are counted there.
        """
        # A collector may still have the ad of a life that was replaced a while ago.
        since = min([self._now - DAY, *(run.start for run in runs)])
        busy = {run.slot for run in runs}
        known = find_lives(self._server, index, [*busy, *(beat.name for beat in heartbeats)], since)
        plan = assign(known, heartbeats, runs)
        if not self._check:
            new = {one: plan.changes[one] for one in plan.unstored}
            names = {one: beat.name for one, change in new.items() if (beat := change.heartbeat) and beat.name in busy}
            if names:
                lives.store({one: replace(new[one], runs=[], neighbours=[]) for one in names})
                plan = assign({**known, **find_lives(self._server, index, names.values(), since)}, heartbeats, runs)
            self._close_replaced_lives(lives, plan)
        self._counts["runs_without_slot"] = len(plan.runs_without_slot)
        lives.store(plan.changes)
        # The slot of a run may be known only to the collector that did not answer.
        if any(name in self._pool.not_contacted for name in self._pool.collector_names):
            self.summary.postponed.update(plan.runs_without_slot)

    def _close_replaced_lives(self, lives: Lives, plan: Assignment) -> None:
        lives.store({one: Change(replaced=restart) for one, restart in plan.restarts.items()})
        still_open = {one for one in plan.restarts if Address(self._targets.status, one) in self.summary.rejected}
        for change in plan.changes.values():
            if still_open.intersection(change.neighbours):
                self.summary.postponed.update(change.runs)
                change.runs = []

    def _store_snapshots(self, name: str, heartbeats: Sequence[Heartbeat]) -> None:
        index = self._targets.prepare_snapshots(name, self._slots.extra_fields(heartbeats))
        sources = {
            f"{beat.heard}-{beat.name}": {
                **beat.fields,
                **located(self.summary.locations.get((beat.name, beat.started), {}), beat.location),
                "@timestamp": beat.fields["LastHeardFrom"],
            }
            for beat in heartbeats
        }
        if self._check:
            stored = existing_ids(self._server, index.searched, sources) if index else set()
            self._counts["snapshots"] = len(sources) - len(stored)
        else:
            documents = (Document(Address(name, one), source) for one, source in sources.items())
            written = write(self._server, documents, refresh=True)
            self._counts["snapshots"] = len(written.stored)
            self.summary.rejected.update(written.rejected)

    def _note_missed_runs(self, run_index: RunIndex, floors: Mapping[str, int]) -> None:
        new = self.summary.new_runs
        found = missed_before(new, run_index.of_jobs(run.job for run in new if has_past(run)), floors)
        # Short evictions that were seen and left out look the same.
        self._missed = [one for one in found if not 0 < one.seconds < one.runs * self._shortest]
        for schedd in sorted({one.schedd for one in self._missed}):
            own = [one for one in self._missed if one.schedd == schedd]
            runs, jobs = plural(sum(one.runs for one in own), "run"), plural(len({one.job for one in own}), "job")
            self._gaps.add(
                schedd,
                "kept no record of some runs",
                f"the claims lack at least {runs} of {jobs}, with {sum(one.seconds for one in own):,} wall seconds, "
                "since a job's ad tells only where its last run was. Set JOB_EPOCH_HISTORY on that schedd",
            )

    def _note_unverifiable_runs(self) -> None:
        if runs := self.summary.unverifiable:
            self._gaps.add(
                self._targets.runs,
                "had lost older runs",
                f"{plural(len(runs), 'run')} of those days, of which the last ended at "
                f"{iso_time(max(run.end for run in runs))}, could not be checked and were taken as counted already",
            )
