"""What the undos that came after a change mean for undoing it now."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._jobs.status import HELD as HELD_STATUS
from .folder import change_ids
from .records import (
    CHANGED,
    HELD,
    JOB,
    RELEASED,
    RESTARTED,
    Change,
    Entry,
    Key,
    UnreadableError,
    read_change,
    read_header,
)

# Beside the names of attributes: the part of a change that is a job's state, or a user's setting
STATE = ""


class Hold(NamedTuple):
    """Whether a job is held, and its NumHolds. Together they tell one hold, or one release, from the next."""

    held: bool
    number: int


def hold_before(entry: Entry) -> Hold:
    return Hold(entry.before["status"] == HELD_STATUS, entry.before["holds"])


def hold_after(entry: Entry) -> Hold:
    action = entry.after["action"]
    return Hold(action == HELD, entry.before["holds"] + (action in (HELD, RESTARTED)))


class Sequel:
    """`undos` are all those after the change, each with the change that it undoes if the log still has that."""

    def __init__(self, change: Change, undos: Sequence[tuple[Change, Change | None]]) -> None:
        self._undos = undos
        self.undone_by = [undo.header.id for undo, _ in undos if undo.header.undoes == change.header.id]
        # The parts of each target that have been restored already. If one differs again, somebody wanted that.
        self.restored = self._restored(change.header.id)
        # An undo cannot turn NumHolds back. So the hold that it makes stands for the one that had been released.
        self._stands_for: dict[Key, dict[Hold, Hold]] = {}
        for undo, undone in undos:
            earlier = {key: entry for key, entry, _ in undone.targets() if key.kind == JOB} if undone else {}
            for key, entry, outcome in undo.targets():
                if key in earlier and outcome.written and entry.after["action"] in (HELD, RELEASED):
                    self._stands_for.setdefault(key, {})[hold_after(entry)] = hold_before(earlier[key])

    def equivalents(self, key: Key, now: Hold) -> tuple[Hold, ...]:
        """The job's present state, and the earlier ones to which undos have brought it back."""
        found, steps = [now], self._stands_for.get(key, {})
        while (earlier := steps.get(found[-1])) and earlier not in found:
            found.append(earlier)
        return tuple(found)

    def _restored(self, change: str) -> dict[Key, frozenset[str]]:
        parts: dict[Key, frozenset[str]] = {}
        for undo in (undo for undo, _ in self._undos if undo.header.undoes == change):
            redone = self._restored(undo.header.id)
            for key, entry, outcome in undo.targets():
                if outcome.name == CHANGED:
                    parts[key] = parts.get(key, frozenset()) | (_parts(entry) - redone.get(key, frozenset()))
        return parts


def _parts(entry: Entry) -> frozenset[str]:
    has_state = "value" in entry.after or entry.after["action"]
    return frozenset([*entry.after.get("attributes", ()), *([STATE] if has_state else [])])


def read_sequel(folder: Path, change: Change, warnings: list[str]) -> Sequel:
    """Only the undos of this change, or of later ones, have a bearing on it."""
    first = change.header.id
    read: dict[str, Change | None] = {first: change}
    undos = []
    for later in (one for one in change_ids(folder) if one > first):
        try:
            header = read_header(folder, later)
            if header and header.undoes and header.undoes >= first and (undo := read_change(folder, later)):
                read[later] = undo
                if header.undoes not in read:
                    read[header.undoes] = read_change(folder, header.undoes)
                undos.append((undo, read[header.undoes]))
        except UnreadableError as error:
            warnings.append(f"A later change is not taken into account: {error}")
    return Sequel(change, undos)
