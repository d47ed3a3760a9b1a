"""Turning a document of version 1, or of condor_status_to_es.py, into one of the current version.

Those list every job that ever ran in the life. The lists move to the run index, and the totals stay as they are.
"""

from __future__ import annotations

from typing import NamedTuple

from ..._base.rows import Row
from ..._base.times import LAST_TIME
from ..._model.run import OUTCOMES
from .ledger import start_in
from .life import MAX_JOBS, Life, listed

_RUN_LISTS = {f"runs.{outcome}" for outcome in OUTCOMES}


class ListedRun(NamedTuple):
    """All that such a document tells of a run. condor_status_to_es.py kept no `start`."""

    job: str
    start: int | None
    outcome: str


def migrated_life(stored: Row, now: int) -> tuple[Life, list[ListedRun]]:
    """The life may be stored only after the runs."""
    life = Life({name: value for name, value in stored.items() if name not in _RUN_LISTS})
    if "poolops.v" not in stored:
        life.fields["poolops.adopted"] = now
    runs, starts = [], {}
    for outcome in OUTCOMES:
        jobs = list(dict.fromkeys(map(str, listed(stored, f"jobs.{outcome}"))))
        keys = [key for key in dict.fromkeys(listed(stored, f"runs.{outcome}")) if start_in(key) < LAST_TIME]
        own = [ListedRun(key.rpartition("@")[0], start_in(key), outcome) for key in keys]
        with_a_run = {run.job for run in own}
        inherited = [ListedRun(job, None, outcome) for job in jobs if job not in with_a_run]
        runs += [*inherited, *own]
        starts.update({key: run.start or 0 for key, run in zip(keys, own)})
        life.ledger.inherited += len(inherited)
        life.fields[f"jobs.{outcome}"] = jobs[-MAX_JOBS:]
        life.fields[f"poolops.runs.{outcome}"] = len(own) + len(inherited)
    if starts:
        # Of their ends we know only that they lie between their starts and now.
        life.ledger.enter((key, start, start) for key, start in starts.items())
        life.ledger.forgotten_end = now
        life.note_start(max(starts.values()))
    return life, runs
