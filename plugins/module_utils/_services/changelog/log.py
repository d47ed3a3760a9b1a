"""The records of a change log: their order, how long they are kept, and which make up the change that somebody means.

A host's clock may be wrong for a while, so nothing here depends on a single reading of it.
"""

from __future__ import annotations

import getpass
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path

from ..._base import human
from ..._base.errors import InputError, excerpt, spelled
from ..._base.inputs import from_environment
from ..._base.rows import Row
from ..._declare.kinds import Text
from .folder import CHANGE_ID, change_ids, is_being_written, is_private, path_of, time_of
from .records import (
    CHANGED,
    FAILED,
    FINISHED,
    RESTARTED,
    RUNNING,
    UNKNOWN,
    Change,
    Entry,
    Header,
    Key,
    Outcome,
    UnreadableError,
    read_change,
    read_header,
)

DAY = 86400
_STEP = 0.001
LATEST = "latest"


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


def runs_of(records: Sequence[Record], change: Change) -> list[Change]:
    """The runs of the change that this one belongs to, the first one first.

    A change takes several if one is killed or runs out of time, and each has a record of its own.
    A run continues an earlier one of the same request if it does what that left undone, with no undo between them.
    """
    own = change.header
    place = [record.id for record in records].index(own.id)
    runs = [change]
    for later in records[place + 1 :]:
        if not runs[-1].is_unfinished() or (later.header and later.header.undoes == runs[-1].header.id):
            break
        if is_alike(later.header, own) and later.change and _is_continued(runs[-1], [later.change]):
            runs.append(later.change)
    undone = {record.header.undoes for record in records[:place] if record.header}
    taken_back: list[Change] = []
    for earlier in reversed(records[:place]):
        if is_alike(earlier.header, own) and (run := earlier.change):
            if earlier.id in undone or (taken_back and _is_continued(run, taken_back)):
                taken_back.insert(0, run)
            elif _is_continued(run, runs):
                runs.insert(0, run)
            elif run.header.request:
                break
    return runs


def is_alike(header: Header | None, own: Header) -> bool:
    """Records of users' settings, and those of version 1, do not name their request."""
    if header is None or (header.operation, header.undoes) != (own.operation, own.undoes):
        return False
    return header.request == own.request if header.request and own.request else abs(header.time - own.time) <= DAY


def _is_continued(earlier: Change, runs: Sequence[Change]) -> bool:
    # A schedule repeats one request for months, and one job that always fails must not join all those runs.
    if not earlier.is_unfinished() or (earlier.state == FINISHED and runs[-1].header.time - earlier.header.time > DAY):
        return False
    left = {key: entry for key, entry, outcome in earlier.targets() if outcome.name in (FAILED, UNKNOWN)}
    for run in runs:
        same_request = bool(run.header.request and earlier.header.request)
        for key, entry, outcome in run.targets():
            if key in left and left[key].targets[key.target] == entry.targets[key.target]:
                # A run that fails in its turn leaves the same to the next.
                counts = outcome.name in (CHANGED, UNKNOWN) or run is runs[-1]
                if counts and (same_request or _is_part_of(entry.after, left[key].after)):
                    return True
            elif same_request and key.daemon in earlier.silent:
                return True
    return False


def _is_part_of(later: Row, earlier: Row) -> bool:
    if "attributes" not in later:
        return later == earlier
    return later["action"] in (None, earlier["action"]) and later["attributes"].items() <= earlier["attributes"].items()


def as_one(runs: Sequence[Change]) -> Change:
    """With the last run's header, and for each target what it had before the first run that wrote to it."""
    return reduce(_joined, runs)


def _joined(first: Change, second: Change) -> Change:
    targets = {key: (entry, outcome) for key, entry, outcome in first.targets()}
    made: dict[tuple[int, int], Entry] = {}
    for key, entry, outcome in second.targets():
        earlier, its_outcome = targets.get(key, (entry, Outcome(FAILED, written=False)))
        if not its_outcome.written or earlier.targets[key.target] != entry.targets[key.target]:
            targets[key] = entry, outcome
        elif outcome.written:
            pair = id(earlier), id(entry)
            both = made.get(pair) or made.setdefault(pair, _both(earlier, entry))
            targets[key] = both, outcome if both.after.get("action") == entry.after.get("action") else its_outcome
    entries: dict[int, Entry] = {}
    for key, (entry, _) in targets.items():
        if id(entry) not in entries:
            entries[id(entry)] = entry._replace(targets={})
        entries[id(entry)].targets[key.target] = entry.targets[key.target]
    outcomes: dict[Key, Outcome] = {key: outcome for key, (_, outcome) in targets.items()}
    return Change(second.header, FINISHED, list(entries.values()), outcomes, by_ansible=second.by_ansible)


def _both(first: Entry, second: Entry) -> Entry:
    """An old value is the second run's, unless that is what the first run wrote."""
    if "attributes" not in first.after:
        return second._replace(before=first.before) if second.before == first.after else second
    old, written = first.before["attributes"], first.after["attributes"]
    found = {name: text for name, text in second.before["attributes"].items() if written.get(name, "") != text}
    # The second run of a restart finds the job held, but only by the first.
    acted = second if second.after["action"] and first.after["action"] != RESTARTED else first
    return second._replace(
        before={**acted.before, "attributes": {**old, **found}},
        after={**acted.after, "attributes": {**written, **second.after["attributes"]}},
    )


def _change_id(text: str) -> str:
    word = text.strip().lower().rstrip(".,:").removesuffix(".jsonl")
    if word != LATEST and not CHANGE_ID.fullmatch(word):
        raise InputError(f"{excerpt(text)} is neither the id of a change, such as 20260301-080000-3fa2, nor {LATEST}")
    return word


ChangeId = Text.then(_change_id, "ID")


def find_change(folder: Path, records: Sequence[Record], wanted: str) -> Change:
    """LATEST is the latest that is no undo and wrote something. One that cannot be read is never passed over."""
    for record in reversed(records):
        if record.id == wanted or (wanted == LATEST and not (record.header and record.header.undoes)):
            found = record.change
            if record.problem:
                advice = f" It may be the latest change; to take another, name it in {spelled('change')}."
                raise UnreadableError(f"{record.problem}{advice if wanted == LATEST else ''}")
            if found and (wanted != LATEST or _has_written(as_one(runs_of(records, found)))):
                return found
    what = (
        "no change" if wanted == LATEST else f"no change {wanted}; it may have been pruned, or made by another account"
    )
    raise InputError(f"The log in {folder} has {what}. If it is kept elsewhere, set {spelled('change_log')}.")


def _has_written(change: Change) -> bool:
    return change.state == RUNNING or any(outcome.written for _, _, outcome in change.targets())


def require_no_doubt(latest: Header, records: Sequence[Record], collectors: Sequence[str] | None, now: float) -> None:
    """Whoever names no change means their own last one, in the pool that they name."""

    def doubt(header: Header) -> str | None:
        if header.user != account():
            return f"was made by {header.user}, and you are {account()}"
        if collectors and header.collectors and _hosts(collectors).isdisjoint(_hosts(header.collectors)):
            return f"was made in the pool of {human.listed(header.collectors)}, not of {human.listed(collectors)}"
        if header.order is None and header.time > now + 60 and len(records) > 1:
            return "is dated in the future, so others may have come after it"
        return None

    if why := doubt(latest):
        headers = (record.header for record in reversed(records) if record.header and not record.header.undoes)
        other = next((f" Your latest other change is {one.id}." for one in headers if not doubt(one)), "")
        raise InputError(f"The latest change, {latest.id}, {why}. Name the one to undo in {spelled('change')}.{other}")


def _hosts(collectors: Sequence[str]) -> set[str]:
    return {name.lower().removesuffix(":9618") for name in collectors}


def account() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):  # as in a container that runs under a uid of its own
        name = f"uid {os.getuid()}"
    person = from_environment("SUDO_USER")
    return f"{person} as {name}" if person and person != name else name
