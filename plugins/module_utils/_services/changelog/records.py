"""The record of one change, and reading it. This is a stored format: see docs/formats.md."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ..._base.errors import PoolOpsError
from ..._base.rows import Row
from ..._base.times import LAST_TIME
from .folder import is_being_written, is_private, path_of

# The versions that are written. Only a change to hosts needs the later one.
OF_A_POOL, OF_HOSTS = 2, 3
# The other kinds of target are the settings of users.
JOB, FACTORY, HOST = "job", "factory", "host"
RUNNING, INTERRUPTED, FINISHED = "running", "interrupted", "finished"
CHANGED, UNCHANGED, FAILED, UNKNOWN = "changed", "unchanged", "failed", "unknown"
HELD, RELEASED, REMOVED, RESTARTED = "held", "released", "removed", "restarted"
SUSPENDED, RESUMED, VACATED = "suspended", "resumed", "vacated"


class UnreadableError(PoolOpsError):
    """A record is damaged, is of a later version, or is not ours."""


class Header(NamedTuple):
    """Who made the change, when and why. `collectors` is None for the schedd of the host on which it ran.

    `order` is the time, or just above the order of the record before if that is higher. `request` is a hash of the
    selection and the change. Version 1 has neither.
    """

    id: str
    time: float
    operation: str
    front_end: str
    user: str
    host: str
    identity: str | None
    awx_job: str | None
    reason: str | None
    undoes: str | None
    collectors: list[str] | None
    order: float | None = None
    request: str | None = None


class Entry(NamedTuple):
    """What was planned for some alike targets. `targets` maps each id to what tells it from a later one of that id."""

    kind: str
    daemon: str
    owner: str | None
    what: str
    before: Row
    after: Row
    targets: dict[str, str | None]


class Outcome(NamedTuple):
    """A target was `written` to, or may have been."""

    name: str
    written: bool = True
    reason: str | None = None


class Key(NamedTuple):
    kind: str
    daemon: str
    target: str


_AS_PLANNED, _NOT_KNOWN = Outcome(CHANGED), Outcome(UNKNOWN)

# The shapes of the lines, for _require
_NULL = type(None)
_TEXT, _NUMBER = (str, _NULL), (int, float)
_HEADER = {
    **dict.fromkeys(("id", "operation", "front_end", "user", "host"), str),
    **dict.fromkeys(("identity", "awx_job", "reason", "undoes", "request"), _TEXT),
    "time": _NUMBER,
    "order": (*_NUMBER, _NULL),
    "collectors": (list, _NULL),
}
_ENTRY = {"kind": str, "daemon": str, "owner": _TEXT, "what": str, "before": dict, "after": dict, "targets": dict}
_OUTCOME = {"outcome": str, "written": bool, "reason": _TEXT, "kind": str, "daemon": str, "targets": list}
_TARGETS = {JOB: re.compile(r"\d+\.\d+", re.ASCII), FACTORY: re.compile(r"\d+", re.ASCII)}
_SETTINGS = {"access": dict, **dict.fromkeys(("priority_factor", "ceiling", "floor", "max_running"), _NUMBER)}


@dataclass
class Change:
    header: Header
    state: str
    entries: list[Entry] = field(default_factory=list)
    # Only of the targets that were not changed as planned
    exceptions: dict[Key, Outcome] = field(default_factory=dict)
    # The daemons that gave the run no answer
    silent: list[str] = field(default_factory=list)
    # Whether its hosts are those of an inventory, and not the one that has the log
    by_ansible: bool = False

    def is_of_hosts(self) -> bool:
        return any(entry.kind == HOST for entry in self.entries)

    def is_unfinished(self) -> bool:
        return self.state != FINISHED or bool(self.silent) or any(o.name == FAILED for o in self.exceptions.values())

    def targets(self) -> Iterator[tuple[Key, Entry, Outcome]]:
        usual = _AS_PLANNED if self.state == FINISHED else _NOT_KNOWN
        for entry in self.entries:
            for target in entry.targets:
                key = Key(entry.kind, entry.daemon, target)
                yield key, entry, self.exceptions.get(key, usual)


def read_header(folder: Path, change: str) -> Header | None:
    """None if its run has only just begun."""
    with _opened(folder, change) as file:
        return _header(file, change)


def read_change(folder: Path, change: str, mentioning: bytes = b"") -> Change | None:
    """Also None if the text of its entries lacks `mentioning`, which spares parsing them."""
    with _opened(folder, change) as file:
        state = RUNNING if is_being_written(file) else INTERRUPTED
        header, text = _header(file, change), file.read()
        if header is None or mentioning not in text:
            return None
        found = Change(header, state)
        # What follows the last line break was cut off by a kill. No write came after it.
        lines = list(map(json.loads, text.split(b"\n")[:-1]))
        if any(line.get("kind") == HOST for line in lines[:2] if isinstance(line, dict)):
            return _of_hosts(found, lines)
        for line in lines:
            if "ended" in line:
                found.state, found.silent = FINISHED, line.get("silent", [])
                _require_all(found.silent, str)
            elif "outcome" in line:
                _require(line, _OUTCOME)
                outcome = Outcome(line["outcome"], line["written"], line["reason"])
                found.exceptions.update({Key(line["kind"], line["daemon"], one): outcome for one in line["targets"]})
            else:
                found.entries.append(_entry(line))
        if not found.entries and state != RUNNING:
            raise _empty(file)
        return found


def _of_hosts(found: Change, lines: list[Row]) -> Change:
    """Each step on a host has an entry before it and an outcome after it. A playbook may repeat a step."""
    entries: dict[Key, Entry] = {}
    under_way: set[Key] = set()
    for line in lines:
        if "hosts" in line:
            _require(line, {"pid": int, "marker": str})
            _require_all(line["hosts"], str)
            found.by_ansible, found.silent = True, line["hosts"]
            found.state = RUNNING if _goes_on(line["pid"], line["marker"]) else found.state
        elif "outcome" in line:
            _require(line, _OUTCOME)
            key = Key(HOST, line["daemon"], *line["targets"])
            was_written = key in found.exceptions and found.exceptions[key].written
            if not (was_written and line["outcome"] == UNCHANGED):
                found.exceptions[key] = Outcome(line["outcome"], line["written"] or was_written, line["reason"])
            under_way.discard(key)
        elif "ended" not in line:
            _require(line, _ENTRY)
            key = Key(HOST, line["daemon"], line["what"])
            entries[key] = host_entry(key.daemon, key.target)
            under_way.add(key)
    found.entries = list(entries.values())
    found.exceptions.update(dict.fromkeys(under_way, _NOT_KNOWN))
    reached = {key.daemon for key in entries}
    found.silent = [host for host in found.silent if host not in reached]
    if found.state != RUNNING and not under_way:
        found.state = FINISHED
    return found


def host_entry(host: str, what: str) -> Entry:
    """It has no values, which stay on the host."""
    return Entry(HOST, host, None, what, {}, {}, {what: None})


def _goes_on(pid: int, marker: str) -> bool:
    """Ansible removes the marker as it ends, unless it is killed. Its own workers ask only about its steps."""
    with suppress(OSError, OverflowError):
        os.kill(pid, 0)
        return os.path.exists(marker) and pid != os.getppid()
    return False


def _header(file: BinaryIO, change: str) -> Header | None:
    text = file.readline()
    if not text.endswith(b"\n"):
        if is_being_written(file):
            return None
        # Its run may have ended since the line was read.
        if not (text := text + file.readline()).endswith(b"\n"):
            raise _empty(file)
    line = json.loads(text)
    _require(line, {"v": int})
    if not 1 <= line["v"] <= OF_HOSTS:
        raise UnreadableError(f"{file.name} has format version {line['v']}; upgrade poolops.htcondor to read it.")
    _require(line, _HEADER)
    _require_all(line["collectors"] or [], str)
    if not (0 <= line["time"] < LAST_TIME and 0 <= (line.get("order") or 0) < LAST_TIME):
        raise ValueError(line)
    return Header(*map(line.get, Header._fields))._replace(id=change)


def _empty(file: BinaryIO) -> UnreadableError:
    return UnreadableError(
        f"{file.name} is empty or cut short: its disk was full, or its run was killed as it began. "
        "Delete the file once you have taken note."
    )


def _entry(line: Row) -> Entry:
    _require(line, _ENTRY)
    entry = Entry(*map(line.__getitem__, Entry._fields))
    before, after = entry.before, entry.after
    if entry.kind not in _TARGETS:
        for value in (before["value"], after["value"]):
            _require_all([value], (_SETTINGS[entry.kind], _NULL))
            if isinstance(value, dict):
                _require(value, {"enabled": bool, "reason": _TEXT})
        return entry
    _require(after, {"attributes": dict, "action": _TEXT, "reason": _TEXT})
    _require(before, {"attributes": dict, "hold_cause": _TEXT})
    if entry.kind == JOB:
        _require(before, {"status": int, "holds": int, "hold_code": (int, _NULL), "hold_subcode": (int, _NULL)})
    _require_all(list(after["attributes"].values()), str)
    _require_all([before["attributes"][name] for name in after["attributes"]], _TEXT)
    if not entry.targets or not all(map(_TARGETS[entry.kind].fullmatch, entry.targets)):
        raise ValueError(line)
    return entry


def _require(line: Any, shape: Mapping[str, Any]) -> None:
    if not isinstance(line, dict) or not all(isinstance(line.get(name), kind) for name, kind in shape.items()):
        raise TypeError(line)


def _require_all(values: Any, kind: Any) -> None:
    if not isinstance(values, list) or not all(isinstance(value, kind) for value in values):
        raise TypeError(values)


@contextmanager
def _opened(folder: Path, change: str) -> Iterator[BinaryIO]:
    path = path_of(folder, change)
    try:
        with open(str(path), "rb") as file:
            if not is_private(file):
                raise UnreadableError(
                    f"{path} belongs to another account, or others may write to it, so it is not trusted. "
                    "Run as its owner; or read it, and then make it yours with chown and chmod 600."
                )
            yield file
    except OSError as error:
        raise UnreadableError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise UnreadableError(f"{path} is damaged: it is not the record of a change.") from None
