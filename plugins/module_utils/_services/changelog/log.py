"""The records of a change log in the order in which they were made, and how long they are kept.

A host's clock may be wrong for a while, so neither depends on a single reading of it.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .folder import change_ids, is_being_written, is_private, path_of, time_of
from .records import Change, Header, UnreadableError, read_change, read_header

DAY = 86400
_STEP = 0.001


@dataclass
class Record:
    """Its `problem` says why it, or its `header`, cannot be read."""

    folder: Path
    id: str
    order: float = 0
    header: Header | None = None
    problem: str | None = None

    @cached_property
    def change(self) -> Change | None:
        try:
            return read_change(self.folder, self.id)
        except UnreadableError as error:
            self.problem = str(error)
            return None


def records_in(folder: Path) -> list[Record]:
    """Oldest first. A record that does not state its order comes after all those whose ids are lower.

    The exception is one that was dated ahead, which shows in that another record was placed just after it.
    """
    records, highest, orders = [], 0.0, set()
    for change in change_ids(folder):
        header = problem = None
        try:
            header = read_header(folder, change)
        except UnreadableError as error:
            problem = str(error)
        if header or problem:
            date = time_of(change)
            order = (header and header.order) or (date if date + _STEP in orders else max(highest, date))
            orders.add(order)
            highest = max(highest, order)
            records.append(Record(folder, change, order, header, problem))
    return sorted(records, key=lambda record: (record.order, record.id))


def next_order(records: list[Record], now: float) -> float:
    return max(now, records[-1].order + _STEP) if records else now


def prune(folder: Path, records: list[Record], keep: int) -> None:
    """A record goes once it is too old by the date of another one, which the clock has since passed by a day.

    So a clock that jumps ahead deletes nothing unless it stays there for that long.
    """
    now = time.time()
    dates = {record.id: date for record in records if (date := time_of(record.id)) <= now}
    oldest = max((date for date in dates.values() if date <= now - min(keep, DAY)), default=0) - keep
    for change, date in dates.items():
        # Whatever its own date, no record is older than one that was made before it.
        if date >= oldest:
            return
        path = path_of(folder, change)
        # A simultaneous run may have been faster.
        with suppress(OSError), path.open("rb") as file:
            if is_private(file) and not is_being_written(file):
                path.unlink()
