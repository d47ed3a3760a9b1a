"""In a child: a schedd's recent past, read at a cost that does not grow with its history."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import NamedTuple

from ..._io.history.epochs import once_each, runs_of_epochs
from ..._io.pool.diagnosis import DaemonError
from ..._io.pool.schedd import Schedd
from ..._model.classad.values import present
from ..._model.recent_run import NAMES, RecentRun, recent_run, turned_away, under_way
from ..._model.run import Ad, from_job, time_in

NO_HISTORY = "no history is kept"


class Bounds(NamedTuple):
    """How many seconds to look back, and the most records to read of the history, and of the queue."""

    window: int = 3600
    records: int = 2000


class Cost(NamedTuple):
    """The records that the schedd sent from its history and from its queue, and the seconds that it all took."""

    history_records: int = 0
    queue_records: int = 0
    seconds: float = 0.0


class Recent(NamedTuple):
    """`runs` have ended, the latest first. `running` are under way, and began within the window.

    The history is whole from `since` on, which is later than the window's start if the bound on records was reached.
    Without `has_epochs`, only the last run of each job that has ended is known. Where `is_sample`, the queue has
    more jobs that started lately than were read. `lack` says why no history could be read.
    """

    runs: Sequence[RecentRun] = ()
    running: Sequence[RecentRun] = ()
    since: int = 0
    has_epochs: bool = False
    is_sample: bool = False
    lack: str | None = None
    cost: Cost = Cost()


def read_recent(schedd: Schedd, bounds: Bounds) -> Recent:
    began, now = time.monotonic(), int(time.time())
    start = now - bounds.window
    # A job that has never had a slot has no JobCurrentStartDate, and is passed over at the first test.
    lately = f"JobCurrentStartDate isnt undefined && EnteredCurrentStatus >= {start}"
    epochs, lack = _epochs(schedd, start, bounds.records), None
    queued = [present(ad, NAMES) for ad in schedd.query(lately, NAMES, bounds.records)]
    records = epochs
    if epochs := once_each(epochs):
        ended = zip(epochs, runs_of_epochs(schedd, epochs, queued, lately))
        found = [recent_run(ad, run) if run else turned_away(ad) for ad, run in ended]
    else:
        records, lack = _finished(schedd, bounds.records)
        found = [recent_run(ad, run) for ad in (*records, *queued) if (run := from_job(ad))]
    # A job that leaves the queue meanwhile is read twice. Two tries that fail within one second are two records.
    distinct = found if epochs else {one.run.key: one for one in found if one}.values()
    runs = sorted((one for one in distinct if one and one.run.end >= start), key=lambda one: -one.run.end)
    if len(records) >= min(bounds.records, _cap(schedd)):
        start = max(start, time_in(records[-1], "EpochWriteDate" if epochs else "EnteredCurrentStatus"))
    return Recent(
        [_on(schedd, one) for one in runs],
        [_on(schedd, one) for ad in queued if (one := under_way(ad, now))],
        start,
        bool(epochs),
        len(queued) >= bounds.records,
        lack,
        Cost(len(records), len(queued), round(time.monotonic() - began, 3)),
    )


def _epochs(schedd: Schedd, since: int, most: int) -> list[Ad]:
    """None if the schedd keeps none. Without a constraint, it stops reading its file at the last that it sends."""
    try:
        ads = schedd.history("true", NAMES, most, f"EpochWriteDate < {since}", epochs=True)
    except DaemonError:
        return []
    return [present(ad, NAMES) for ad in ads]


def _finished(schedd: Schedd, most: int) -> tuple[list[Ad], str | None]:
    """The scan does not stop at the first old record: a job may have stayed in the queue long after its end."""
    if schedd.setting("HISTORY") is None:
        return [], NO_HISTORY
    try:
        return [present(ad, NAMES) for ad in schedd.history("true", NAMES, most)], None
    except DaemonError as error:
        return [], f"the history could not be read: {error}"


def _cap(schedd: Schedd) -> float:
    try:
        return max(1, schedd.history_cap())
    except DaemonError:
        return float("inf")


def _on(schedd: Schedd, one: RecentRun) -> RecentRun:
    return one._replace(run=one.run._replace(schedd=schedd.name))
