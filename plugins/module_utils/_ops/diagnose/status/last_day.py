"""The runs that began in each of the last 24 hours, by how they ended."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ...._base import human
from ...._base.failures import Failure
from ...._declare.page.charts import Columns, Layer
from ...._io.pool.daemons import Daemon
from ...._io.pool.pool import Pool
from ...._model.run import EVICTED, FAILED, FINISHED, STOPPED
from ...._services.snapshot.recent import Bounds, read_recent

_HOUR, _HOURS = 3600, 24
_MOST_RECORDS = 10_000
_OUTCOMES = {
    FAILED: ("Failed", "red"),
    EVICTED: ("Evicted", "amber"),
    STOPPED: ("Held or removed", "grey"),
    FINISHED: ("Succeeded", "green"),
    None: ("Still running", "blue"),
}


class Day(NamedTuple):
    """One schedd's runs by the hour in which they began, and their outcome. The rest is as in `Recent`."""

    runs: Counter[tuple[int, str | None]]
    since: int = 0
    has_epochs: bool = True
    is_sample: bool = False
    lack: str | None = None


def last_day(pool: Pool, schedds: Sequence[Daemon]) -> Columns:
    now = int(time.time())
    first = now - (now + time.localtime(now).tm_gmtoff) % _HOUR - (_HOURS - 1) * _HOUR
    outcomes = pool.run([partial(_read, pool, schedd, first) for schedd in schedds])
    days = {
        schedd.name: Day(Counter(), lack=f"its runs were not read: {day.error}") if isinstance(day, Failure) else day
        for schedd, day in zip(schedds, outcomes)
    }
    return chart_of(days, first)


def _read(pool: Pool, schedd: Daemon, first: int) -> Day:
    """In a child."""
    recent = read_recent(pool.connect(schedd), Bounds(_HOURS * _HOUR, _MOST_RECORDS))
    runs = (one.run for one in (*recent.runs, *recent.running) if one.run.start >= first)
    counts = Counter((min((run.start - first) // _HOUR, _HOURS - 1), run.outcome) for run in runs)
    return Day(counts, recent.since, recent.has_epochs or not recent.runs, recent.is_sample, recent.lack)


def chart_of(days: Mapping[str, Day], first: int) -> Columns:
    """`first` is the start of the first hour."""
    runs: Counter[tuple[int, str | None]] = sum((day.runs for day in days.values()), Counter())
    layers = [
        Layer(f"{words}: {human.count(sum(values))}", colour, values)
        for outcome, (words, colour) in _OUTCOMES.items()
        if any(values := [runs[hour, outcome] for hour in range(_HOURS)])
    ]
    whole_from = max([first, *(day.since for day in days.values())])
    notes = ["The runs of all owners, by the hour in which they began."]
    if whole_from > first:
        notes.append(
            f"Before {human.local_time(whole_from)} runs are missing: only a schedd's latest records are read."
        )
    if names := [name for name, day in days.items() if not day.has_epochs]:
        notes.append(f"Without JOB_EPOCH_HISTORY on {human.listed(names, 3)}, only each job's latest runs are known.")
    if names := [name for name, day in days.items() if day.is_sample]:
        notes.append(f"Of the jobs in the queue of {human.listed(names, 3)}, only {_MOST_RECORDS:,} were read.")
    notes += [f"{name} is missing: {day.lack.rstrip('.')}." for name, day in days.items() if day.lack]
    failed = sum(count for (_, outcome), count in runs.items() if outcome == FAILED)
    is_whole = whole_from == first and not any(day.is_sample or day.lack for day in days.values())
    starts = f"{'' if is_whole else 'at least '}{human.plural(sum(runs.values()), 'start')}"
    return Columns(
        f"The last day: {starts}, {human.plural(failed, 'failure')}",
        [time.strftime("%H:%M", time.localtime(first + hour * _HOUR)) for hour in range(_HOURS)],
        layers,
        human.count,
        note=" ".join(notes),
        unknown=-((first - whole_from) // _HOUR),
        at_least=5,
    )
