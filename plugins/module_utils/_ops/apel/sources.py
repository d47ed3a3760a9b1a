"""Assessing the jobs of all sources, on several cores where there are many."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Union

from ..._base.children import run_all
from ..._base.errors import PoolOpsError
from ..._base.failures import Failure
from ..._io.history.files import PER_JOB_NAME, Fault, job_texts
from .assessing import Assessment, Assessor
from .lines import LeftOut

# A job's text with the path of its file, or what is wrong with a file
_Read = Union[tuple[str, bytes], Assessment]
# That, or the path of a file of one job, which the process that assesses the job will read
_Item = Union[_Read, str]

_MAX_CORES = 4
# Fewer jobs than this are not worth a process. So many are assessed first, which loads any library that they need.
_FEW = 200
_MAX_ITEMS, _MAX_BYTES = 20_000, 1 << 25
# Reading some files and then assessing them is a quarter faster than taking turns.
_READ_AHEAD = 50
_TIMEOUT = 24 * 3600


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
