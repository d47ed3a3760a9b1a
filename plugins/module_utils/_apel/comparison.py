"""Which records each finished job lacks."""

from __future__ import annotations

import os
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, option
from .._times import duration, iso_time, moment
from .ads import JobAd, Wanted
from .findings import Audit, Fault, Finding, LeftOut, Tally
from .history import PER_JOB_NAME, job_texts
from .lines import NAMES, FinishedJob
from .output import FixupFile
from .records import BATCH, BLAH, CURRENT, LEGACY, NOT_LOADED, PAIR, Existing
from .site import Site

# In Existing.halves, beside BLAH and BATCH: a second table of a million ids would double the memory.
_SEEN = 8
_MAX_LISTED = 1000


@dataclass(frozen=True)
class Scope:
    clusters: range
    since: int
    until: int
    settled: int
    bounded: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any], now: float) -> Scope:
        times = {"since": 0, "until": 2**63}
        for name in times:
            with option(name):
                times[name] = times[name] if options[name] is None else moment(options[name], now)
        with option("settle"):
            settled = int(now) - duration(options["settle"])
        clusters = range(options["min_job"] or 0, 2**31 if options["max_job"] is None else options["max_job"] + 1)
        if not clusters or times["since"] > times["until"]:
            raise InputError("min_job is above max_job, or since is after until, so no job would be looked at")
        bounded = options["min_job"] is not None or options["since"] is not None
        return cls(clusters, times["since"], times["until"], settled, bounded)


class Comparison:
    """`pending` are the ids of the jobs that the CE has yet to convert."""

    def __init__(
        self,
        site: Site,
        scope: Scope,
        existing: Existing,
        dialect: str,
        pending: Container[str],
        files: Mapping[str, FixupFile],
    ) -> None:
        self.left_out, self.errors, self.audit = Tally(), existing.errors, Audit()
        self.billed_twice: list[str] = []
        self.counts = dict.fromkeys(("jobs", "billed_twice", "unknown_hours", "unused_benchmarks"), 0)
        self._site, self._scope, self._dialect, self._pending, self._files = site, scope, dialect, pending, files
        self._halves = existing.halves
        self._oldest = 0 if scope.bounded else existing.oldest or 0
        self._wanted = Wanted([site.scaling_attr, site.spec_attr, *NAMES])

    def read(self, path: str, progress: Callable[[str], None]) -> None:
        named = PER_JOB_NAME.fullmatch(os.path.basename(path))
        try:
            if named and int(named[1]) not in self._scope.clusters:
                raise LeftOut("out_of_range", "it is outside min_job and max_job")
            for text in job_texts(path):
                job = None
                try:
                    job = FinishedJob(JobAd(text, self._wanted), self._site)
                    self._compare(job)
                except Finding as finding:
                    self._note(finding, path, str(job) if job else None)
                progress("jobs")
        except Finding as finding:
            self._note(finding, path, named and f"{named[1]}.{named[2]}")

    def _note(self, finding: Finding, path: str, job: str | None) -> None:
        (self.errors if isinstance(finding, Fault) else self.left_out).add(finding, path, job)

    def _compare(self, job: FinishedJob) -> None:
        job.check_finished()
        keys = {dialect: (job_id or "").encode().lower() for dialect, job_id in job.ids.items()}
        identity = keys[CURRENT] or keys[LEGACY]
        if self._see(identity):
            return
        self.counts["jobs"] += 1
        self._check_scope(job)
        halves = {dialect: self._halves.get(key, 0) & PAIR for dialect, key in keys.items()}
        if PAIR in halves.values():
            self._add_to_audit(job, accounted=True)
            if halves[LEGACY] == halves[CURRENT]:
                self.counts["billed_twice"] += 1
                self.billed_twice += [str(job.ids[CURRENT])] if len(self.billed_twice) < _MAX_LISTED else []
            return
        # With a half in each dialect, completing both would bill the job twice.
        # So would another dialect than that of a line which APEL loads once its file has been mended.
        unloaded = {dialect: self._halves.get(key, 0) & NOT_LOADED for dialect, key in keys.items()}
        dialect = max(halves, key=lambda name: (halves[name] > 0, unloaded[name], name == self._dialect))
        self._check_due(job, None if halves[dialect] or unloaded[dialect] else dialect)
        self._add_to_audit(job, accounted=halves[dialect] == BATCH and job.is_local())
        if keys[dialect] != identity and dialect == LEGACY and self._see(keys[dialect]):
            raise Fault("id_reused", f"another job also has the id {job.ids[LEGACY]}, and APEL would mix them up")
        self._complete(job, dialect, halves[dialect])

    def _see(self, key: bytes) -> bool:
        """Whether the id was seen before."""
        known = self._halves.get(key, 0)
        self._halves[key] = known | _SEEN
        return bool(known & _SEEN)

    def _check_scope(self, job: FinishedJob) -> None:
        scope = self._scope
        if job.cluster not in scope.clusters or not scope.since <= job.ended <= scope.until:
            raise LeftOut("out_of_range", "it is outside min_job and max_job, or since and until")
        if job.ended > scope.settled:
            raise LeftOut("not_settled", f"it ended at {iso_time(job.ended)}, within settle")
        if str(job) in self._pending:
            raise LeftOut("left_to_the_ce", f"the CE has yet to convert its file in {self._site.per_job_history}")

    def _check_due(self, job: FinishedJob, dialect: str | None) -> None:
        """Without a dialect the job has a line already, and so is always completed."""
        job.check_billable(dialect)
        if dialect and job.ended < self._oldest:
            raise LeftOut("before_oldest_record", f"it ended at {iso_time(job.ended)}")

    def _complete(self, job: FinishedJob, dialect: str, halves: int) -> None:
        # A job that can have no batch line gets no blah line either; the other way round it does.
        if not halves & BATCH:
            line = job.batch(dialect)
            self.counts["unused_benchmarks"] += dialect == CURRENT and not self._site.specs and job.has_benchmarks()
            self._files["batch"].add(job.cluster, job.proc, line)
        if not halves & BLAH:
            self._files["blah"].add(job.cluster, job.proc, job.blah(dialect))

    def _add_to_audit(self, job: FinishedJob, accounted: bool) -> None:
        vo, seconds = None, 0
        try:
            vo = job.vo()
            seconds = job.core_seconds()
        except Fault:
            self.counts["unknown_hours"] += 1
        self.audit.add(job.timestamp[:7], vo, seconds, accounted)
