"""What each job lacks. That depends on no other job, so many are assessed on several cores."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, Union

from ..._base.children import run_all
from ..._base.errors import PoolOpsError
from ..._base.failures import Failure
from ..._base.times import iso_time
from ..._io.history.ads import AdReader
from ..._io.history.files import PER_JOB_NAME, Fault, job_texts
from .lines import NAMES, FinishedJob, LeftOut
from .options import ApelRequest
from .output import keyed
from .records import BATCH, BLAH, CURRENT, LEGACY, NOT_LOADED, PAIR, Existing
from .site import Site

_MAX_CORES = 4
# Fewer jobs than this are not worth a process. So many are assessed first, which loads any library that they need.
_FEW = 200
_MAX_ITEMS, _MAX_BYTES = 20_000, 1 << 25
# Reading some files and then assessing them is a quarter faster than taking turns.
_READ_AHEAD = 50
_TIMEOUT = 24 * 3600


class Assessment(NamedTuple):
    """`identity` tells the same job in several sources, and is None where there is only a `fault` to report.

    `audit` has the month, the VO, the core-seconds (None if unknown) and whether the job is accounted.
    `legacy_id` is set if lines are due under that id, which another job may have had too.
    """

    path: str
    job: str | None
    identity: bytes | None = None
    fault: Fault | None = None
    audit: tuple[str, str | None, int | None, bool] | None = None
    billed_twice: str | None = None
    legacy_id: str | None = None
    batch: bytes | None = None
    blah: bytes | None = None
    unused_benchmarks: bool = False
    ended: int | None = None


class Assessor:
    """`pending` are the ids of the jobs that the CE has yet to convert, and `now` is when they were listed."""

    def __init__(
        self, request: ApelRequest, site: Site, existing: Existing, dialect: str, pending: Container[str], now: int
    ) -> None:
        self._site, self._halves, self._dialect, self._pending = site, existing.halves, dialect, pending
        self.clusters = range(request.min_job or 0, 2**31 if request.max_job is None else request.max_job + 1)
        self._since, self._until = request.since or 0, 2**63 if request.until is None else request.until
        self._settled = now - request.settle
        self._oldest = (existing.oldest or 0) if request.min_job is None and request.since is None else 0
        self._reader = AdReader([site.scaling_attr, site.spec_attr, *NAMES])

    def job(self, path: str, text: bytes) -> Assessment:
        job = identity = ended = None
        try:
            job = FinishedJob(self._reader.read(text), self._site)
            job.check_finished()
            legacy, current = job.ids[LEGACY] or "", job.ids[CURRENT] or ""
            keys = legacy.encode().lower(), current.encode().lower()
            identity = keys[1] or keys[0]
            ended = job.ended
            self._check_scope(job)
            in_legacy, in_current = self._halves.get(keys[0], 0), self._halves.get(keys[1], 0)
            if PAIR in (in_legacy & PAIR, in_current & PAIR):
                twice = current if in_legacy & in_current & PAIR == PAIR else None
                return Assessment(path, job.name, identity, None, _audit(job, accounted=True), twice, ended=job.ended)
            dialect = self._dialect_for(in_legacy, in_current)
            known = (in_legacy if dialect == LEGACY else in_current) & (PAIR | NOT_LOADED)
            # A job that has a line already is always completed.
            job.check_billable(None if known else dialect)
            if not known and job.ended < self._oldest:
                raise LeftOut("before_oldest_record", f"it ended at {iso_time(job.ended)}")
            return self._complete(path, job, identity, dialect, known & PAIR)
        except Fault as fault:
            return Assessment(path, job.name if job else None, identity, fault.without_traceback(), ended=ended)

    def _check_scope(self, job: FinishedJob) -> None:
        if job.cluster not in self.clusters or not self._since <= job.ended <= self._until:
            raise LeftOut("out_of_range", "it is outside min_job and max_job, or since and until")
        if job.ended > self._settled:
            raise LeftOut("not_settled", f"it ended at {iso_time(job.ended)}, within settle")
        if job.name in self._pending:
            raise LeftOut("left_to_the_ce", f"the CE has yet to convert its file in {self._site.per_job_history}")

    def _dialect_for(self, in_legacy: int, in_current: int) -> str:
        """The dialect in which the job has one of its two lines, or else a line that APEL has not loaded yet.

        In the other dialect the job would be billed twice. If it has one line in each, only one pair is completed.
        """
        for flags in (PAIR, NOT_LOADED):
            if bool(in_legacy & flags) != bool(in_current & flags):
                return LEGACY if in_legacy & flags else CURRENT
        return self._dialect

    def _complete(self, path: str, job: FinishedJob, identity: bytes, dialect: str, halves: int) -> Assessment:
        audit = _audit(job, accounted=halves == BATCH and job.is_local())
        legacy_id = job.ids[LEGACY] if dialect == LEGACY and job.ids[CURRENT] else None
        batch = blah = problem = None
        unused = False
        try:
            # A job that can have no batch line gets no blah line either; the other way round it does.
            if not halves & BATCH:
                batch = keyed(job.cluster, job.proc, job.batch(dialect))
                unused = dialect == CURRENT and not self._site.specs and job.has_benchmarks()
            if not halves & BLAH:
                blah = keyed(job.cluster, job.proc, job.blah(dialect))
        except Fault as fault:
            problem = fault.without_traceback()
        return Assessment(path, job.name, identity, problem, audit, None, legacy_id, batch, blah, unused, job.ended)


def _audit(job: FinishedJob, accounted: bool) -> tuple[str, str | None, int | None, bool]:
    vo = seconds = None
    try:
        vo = job.vo()
        seconds = job.core_seconds()
    except Fault:
        pass
    return job.timestamp[:7], vo, seconds, accounted


# A job's text with the path of its file, or what is wrong with a file
_Read = Union[tuple[str, bytes], Assessment]
# That, or the path of a file of one job, which the process that assesses the job will read
_Item = Union[_Read, str]


def assessments(paths: Iterable[str], assessor: Assessor) -> Iterator[Assessment]:
    """In the order of the files and of their jobs. A file that is named after a job of another cluster is not read."""
    items, work = _items(paths), partial(_assessed, assessor)
    yield from work(list(islice(items, _FEW)))
    while portion := _portion(items):
        cores = min(_MAX_CORES, _cores(), len(portion) // _FEW)
        if cores < 2:
            yield from work(portion)
            continue
        size = -(-len(portion) // cores)
        shares = [partial(work, portion[start : start + size]) for start in range(0, len(portion), size)]
        for result in run_all(shares, _TIMEOUT):
            if isinstance(result, Failure):
                raise PoolOpsError(f"Reading the sources failed, so nothing was written: {result.error}")
            yield from result


def _named_job(path: str) -> re.Match[str] | None:
    return PER_JOB_NAME.fullmatch(path, path.rfind("/") + 1)


def _items(paths: Iterable[str]) -> Iterator[_Item]:
    for path in paths:
        if _named_job(path):
            yield path
        else:
            yield from _read(path, None, ())


def _read(path: str, named: re.Match[str] | None, clusters: Container[int]) -> Iterator[_Read]:
    try:
        if named and int(named[1]) not in clusters:
            raise LeftOut("out_of_range", "it is outside min_job and max_job")
        for text in job_texts(path, of_one_job=bool(named)):
            yield path, text
    except Fault as fault:
        yield Assessment(path, named and f"{named[1]}.{named[2]}", fault=fault.without_traceback())


def _portion(items: Iterator[_Item]) -> list[_Item]:
    portion, size = [], 0
    for item in islice(items, _MAX_ITEMS):
        portion.append(item)
        size += 0 if isinstance(item, (str, Assessment)) else len(item[1])
        if size > _MAX_BYTES:
            break
    return portion


def _assessed(assessor: Assessor, items: Sequence[_Item]) -> list[Assessment]:
    found = []
    for start in range(0, len(items), _READ_AHEAD):
        read: list[_Read] = []
        for item in items[start : start + _READ_AHEAD]:
            read += _read(item, _named_job(item), assessor.clusters) if isinstance(item, str) else [item]
        found += [one if isinstance(one, Assessment) else assessor.job(*one) for one in read]
    return found


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
