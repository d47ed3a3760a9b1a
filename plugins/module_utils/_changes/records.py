"""The record of one change, and reading it. This is a stored format: see docs/formats.md."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .._errors import PoolOpsError
from .._rows import Row
from .folder import is_being_written, is_private, path_of

VERSION = 1
# The other kinds of target are the settings of users.
JOB, FACTORY = "job", "factory"
RUNNING, INTERRUPTED, FINISHED = "running", "interrupted", "finished"
CHANGED, UNKNOWN = "changed", "unknown"
HELD, RELEASED, REMOVED, RESTARTED = "held", "released", "removed", "restarted"
SUSPENDED, RESUMED, VACATED = "suspended", "resumed", "vacated"


class UnreadableError(PoolOpsError):
    """A record is damaged, is of a later version, or is not ours."""


class Header(NamedTuple):
    """Who made the change, when and why. `collectors` is None for the schedd of the host on which it ran."""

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


@dataclass
class Change:
    header: Header
    state: str
    entries: list[Entry] = field(default_factory=list)
    # Only of the targets that were not changed as planned
    exceptions: dict[Key, Outcome] = field(default_factory=dict)

    def targets(self) -> Iterator[tuple[Key, Entry, Outcome]]:
        usual = _AS_PLANNED if self.state == FINISHED else _NOT_KNOWN
        for entry in self.entries:
            for target in entry.targets:
                key = Key(entry.kind, entry.daemon, target)
                yield key, entry, self.exceptions.get(key, usual)


def read_header(folder: Path, change: str) -> Header | None:
    """None if the run ended before it had written one, and so before it had changed anything."""
    with _opened(folder, change) as file:
        return _header(file)


def read_change(folder: Path, change: str, mentioning: bytes = b"") -> Change | None:
    """Also None if the text of its entries lacks `mentioning`, which spares parsing them."""
    with _opened(folder, change) as file:
        state = RUNNING if is_being_written(file) else INTERRUPTED
        header, text = _header(file), file.read()
        if header is None or mentioning not in text:
            return None
        found = Change(header, state)
        # What follows the last line break was cut off by a kill. No write came after it.
        for line in map(json.loads, text.split(b"\n")[:-1]):
            if "ended" in line:
                found.state = FINISHED
            elif "outcome" in line:
                outcome = Outcome(line["outcome"], line["written"], line["reason"])
                found.exceptions.update({Key(line["kind"], line["daemon"], one): outcome for one in line["targets"]})
            else:
                found.entries.append(Entry(*(line[name] for name in Entry._fields)))
        return found


def _header(file: BinaryIO) -> Header | None:
    text = file.readline()
    if not text.endswith(b"\n"):
        return None
    line = json.loads(text)
    if line["v"] != VERSION:
        raise UnreadableError(f"{file.name} has format version {line['v']}; upgrade poolops.htcondor to read it.")
    return Header(*(line[name] for name in Header._fields))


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
    except (ValueError, KeyError, TypeError):
        raise UnreadableError(f"{path} is damaged: it is not the record of a change.") from None
