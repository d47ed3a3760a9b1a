"""Summing the jobs of a period, from a schedd's history or from files, and noting where some may be missing."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from typing import Any

from ...._base import human
from ...._base.errors import InputError, about_option
from ...._declare.results import Gap, gap
from ...._io.history.ads import AdReader, JobAd
from ...._io.history.completeness import Reach
from ...._io.history.files import PER_JOB_NAME, Fault, files_of, job_texts, require_matches, shown
from ...._io.history.schedd import missing_from, read_history
from ...._io.pool.schedd import Schedd
from ...._model.classad.expressions import all_of
from ...._model.classad.values import row, unevaluated_row
from ...._model.job.fields import DERIVED_IN_HISTORY, ENDED
from ...._model.job.status import HELD, IDLE, RUNNING
from ...._model.owner import ACCOUNTING_ATTRIBUTES, OWNER_ATTRIBUTES, Owner, owners_constraint
from .options import UsageRequest
from .sums import NAMES, Groups

_ENDED = DERIVED_IN_HISTORY["ended"]
_EVALUATED = ("RequestCpus", "RequestGPUs", "RequestMemory", "ExitBySignal", "ExitCode", "JobSuccessExitCode")
_PROGRESS_EVERY = 20_000
_EPOCHS = "epoch_file"


def from_schedd(schedd: Schedd, request: UsageRequest) -> tuple[Groups, list[Gap]]:
    """In a child."""
    (since, until), groups = request.period, Groups(request.group_by)
    parts = [
        request.constraint,
        None if request.owners is None else owners_constraint(request.owners),
        None if until is None else f"({ENDED}) < {until}",
    ]
    attributes = [name for name in request.group_by if name != "schedd"]
    attributes += ["User"] if groups.owner_at is not None else []
    ads, cap = read_history(schedd, all_of(filter(None, parts)), [*NAMES, *attributes], since)
    for ad in ads:
        values = row(ad, [*_EVALUATED, *attributes])
        keys = [schedd.name if name == "schedd" else values[name] for name in request.group_by]
        groups.of_job(keys, values.get).add(unevaluated_row(ad, NAMES).get, values.get)
    missing = missing_from(schedd, cap, since, request.zone)
    return groups, [missing] if missing else []


class Files:
    def __init__(self, request: UsageRequest, progress: Callable[[str], None]) -> None:
        self.groups = Groups(request.group_by)
        self.gaps: list[Gap] = []
        self._request, self._progress = request, progress
        self._since, until = request.period
        self._until = math.inf if until is None else until
        self._owners = None if request.owners is None else set(request.owners)
        own = [*NAMES, *_ENDED.sources, "ClusterId", "ProcId", "GlobalJobId", "EpochWriteDate", *OWNER_ATTRIBUTES]
        own += ACCOUNTING_ATTRIBUTES if self._owners else ()
        # Names of attributes have no case, and the reader wants each in one spelling.
        spellings = {name.lower(): name for name in [*request.group_by, *own]}
        self._keys = [None if name == "schedd" else spellings[name.lower()] for name in request.group_by]
        self._reader = AdReader(spellings.values())
        # Hashes take half the memory of the ids.
        self._seen: set[int] = set()
        self._read = 0
        self._reach = Reach()
        self._has_jobs = False

    def read(self, patterns: Sequence[str]) -> None:
        with about_option("history_files"):
            require_matches(patterns)
            paths = list(files_of(patterns, "history"))
            if not paths:
                raise InputError("holds no file whose name begins with history")
            faulty = {shown(path): faults for path in paths if (faults := self._read_file(path))}
            for name, faults in faulty.items():
                more = f". It has {human.plural(len(faults) - 1, 'more fault')}" if len(faults) > 1 else ""
                if not self._has_jobs:
                    raise InputError(f"no job can be read from {name}: {faults[0]}{more}")
                self.gaps.append(gap(name, "could not be read whole", f"{faults[0]}{more}"))
        source = shown(", ".join(patterns))
        self.gaps[:0] = self._reach.gaps(source, paths, self._since, self._until, self._request.zone)

    def _read_file(self, path: str) -> list[str]:
        faults = []
        try:
            for text in job_texts(path, of_one_job=bool(PER_JOB_NAME.fullmatch(os.path.basename(path)))):
                try:
                    self._add(self._reader.read(text))
                except Fault as fault:
                    faults.append(str(fault))
                    if fault.reason == _EPOCHS:
                        break
        except Fault as fault:
            faults.append(str(fault))
        return faults

    def _add(self, ad: JobAd) -> None:
        self._read += 1
        if not self._read % _PROGRESS_EVERY:
            self._progress(f"Read {self._read:,} jobs")
        if ad["EpochWriteDate"] is not None:
            raise Fault(_EPOCHS, "it is an epoch history, which has runs and not jobs; name the job history instead")
        if ad["JobStatus"] in (IDLE, RUNNING, HELD):
            raise Fault("bad_value", "a job in it has not ended, as in the output of condor_q")
        ended = _ENDED.compute(ad["CompletionDate"], ad["EnteredCurrentStatus"])
        if ended is None or not isinstance(ad["ClusterId"], int):
            raise Fault("bad_value", "a record has no ClusterId or no time at which the job ended")
        self._has_jobs = True
        self._reach.add(ad, ended)
        if not (self._since or 0) <= ended < self._until:
            return
        if self._owners is not None:
            names = Owner.of(ad["Owner"], ad["User"]).spellings(*(ad[name] for name in ACCOUNTING_ATTRIBUTES))
            if self._owners.isdisjoint(names):
                return
        global_id: Any = ad["GlobalJobId"]
        identity = hash(str(global_id or (ad["ClusterId"], ad["ProcId"], ended)))
        if identity not in self._seen:
            self._seen.add(identity)
            keys = [ad[key] if key else global_id and str(global_id).partition("#")[0] for key in self._keys]
            self.groups.of_job(keys, ad.__getitem__).add(ad.get, ad.__getitem__)
