"""What the undos that came after a change mean for undoing it now."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ..._declare.operations import Context
from ..._model.job.status import HELD as HELD_STATUS
from ..._services.changelog.log import Record, as_one, is_alike, runs_of
from ..._services.changelog.records import CHANGED, HELD, HOST, JOB, RELEASED, RESTARTED, Change, Entry, Key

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


class LaterUndos:
    """`runs` are the change's ids. `undos` are all those after it, each with what it undoes, if the log has that."""

    def __init__(self, runs: Collection[str], undos: Sequence[tuple[Change, Change | None]]) -> None:
        self._undos = undos
        self.undone_by = [undo.header.id for undo, _ in undos if undo.header.undoes in runs]
        # The parts of each target that have been restored already. If one differs again, somebody wanted that.
        self.restored = self._restored(runs)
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

    def _restored(self, runs: Collection[str]) -> dict[Key, frozenset[str]]:
        parts: dict[Key, frozenset[str]] = {}
        for undo in (undo for undo, _ in self._undos if undo.header.undoes in runs):
            redone = self._restored([undo.header.id])
            for key, entry, outcome in undo.targets():
                # A host knows by itself which of its files are back.
                if outcome.name == CHANGED and key.kind != HOST:
                    parts[key] = parts.get(key, frozenset()) | (_parts(entry) - redone.get(key, frozenset()))
        return parts


def _parts(entry: Entry) -> frozenset[str]:
    has_state = "value" in entry.after or entry.after["action"]
    return frozenset([*entry.after.get("attributes", ()), *([STATE] if has_state else [])])


def read_later_undos(records: Sequence[Record], runs: Sequence[Change], context: Context) -> LaterUndos:
    """Only the undos of this change, or of later ones, have a bearing on it."""
    ids = [run.header.id for run in runs]
    first = [record.id for record in records].index(ids[0])
    later = {record.id: record for record in records[first:]}
    undos = []
    for record in later.values():
        if record.header and record.header.undoes in later and record.change:
            undone = later[record.header.undoes].change
            undos.append((record.change, undone and as_one(runs_of(records, undone))))
    for record in (record for record in records if record.problem):
        if is_alike(record.header, runs[0].header):
            cause = f"it may be another run of this change. {record.problem}"
            context.incomplete.add(f"change {record.id}", "could not be read", cause)
        elif record.id in later:
            context.warn(f"A later change is not taken into account: {record.problem}")
    return LaterUndos(ids, undos)
