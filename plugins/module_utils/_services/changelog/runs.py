"""A change that took several runs, because one was killed or ran out of time. Each run has a record of its own."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from ..._base.rows import Row
from .log import DAY, Record
from .records import CHANGED, FAILED, FINISHED, RESTARTED, UNKNOWN, Change, Entry, Header, Key, Outcome


def runs_of(records: Sequence[Record], change: Change) -> list[Change]:
    """The runs of the change that this one belongs to, the first one first.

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
    return Change(second.header, FINISHED, list(entries.values()), outcomes)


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
