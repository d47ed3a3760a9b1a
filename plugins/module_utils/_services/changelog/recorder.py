"""Writing the record of a change: what is planned before the first write, and what came of it after the last."""

from __future__ import annotations

import json
import os
import socket
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import BinaryIO

from ..._base.errors import PoolOpsError, spelled
from ..._base.inputs import from_environment
from ..._base.rows import Row
from ..._declare.operations import Context
from . import folder as log
from .folder import NO_LOG, Logged
from .log import Record, account, next_order, prune, records_in
from .records import OF_A_POOL, Entry, Header, Key, Outcome

# Asked once the writes are over, for the targets that were not changed as planned
Exceptions = Callable[[], Iterable[tuple[Key, Outcome]]]


class Recorder:
    """`id` is None until something is recorded. A run that has nothing to change leaves no record.

    `about` has the header's fields that depend on the operation.
    """

    version = OF_A_POOL

    def __init__(self, request: Logged, context: Context, about: Row, warn: Callable[[str], None]) -> None:
        self.id: str | None = None
        # A hash of the selection and the change, by which a rerun is known
        self.request: str | None = None
        self._warn = warn
        self._request = request
        self._context = context
        self._about = about
        self._file: BinaryIO | None = None
        self._exceptions: list[Exceptions] = []
        self._folder = log.folder_for(request)
        self._earlier: list[Record] = []
        # An undo is wanted at once, also when the disk is full.
        self._is_required = bool(request.change_log) and not about["undoes"]

    @property
    def is_on(self) -> bool:
        return self._folder is not None and not self._context.check

    def wants_entries(self) -> bool:
        """Call it when there is something to change. In check mode it only warns if the log could not be written."""
        if self._folder and self._context.check and (cause := log.why_unwritable(self._folder)):
            consequence = "nothing would be changed" if self._is_required else "this could not be undone"
            self._warn(f"The change log {self._folder} cannot be written, so {consequence}: {cause}.")
        return self.is_on

    def record(self, entries: Iterable[Entry], exceptions: Exceptions) -> None:
        """The entries are on disk when this returns. It is an error if a log that was asked for cannot be written."""
        if self._folder is None:
            return
        first = self._file is None
        lines = [entry._asdict() for entry in entries]
        try:
            if self._file is None:
                self.id, self._file = log.create(self._folder)
                self._earlier = records_in(self._folder)
                about = {**self._about, **self._reach(), "request": self.request}
                lines.insert(0, header_line(self.version, self.id, self._context.front_end, self._earlier, about))
            append(self._file, lines)
        except OSError as error:
            self._give_up(error, first)
        else:
            self._exceptions.append(exceptions)

    def finish(self, silent: Iterable[str] = ()) -> None:
        if self._file is None or self._folder is None:
            return
        alike: dict[tuple[str, str, Outcome], list[str]] = {}
        for key, outcome in (pair for exceptions in self._exceptions for pair in exceptions()):
            alike.setdefault((key.kind, key.daemon, outcome), []).append(key.target)
        lines = [outcome_line(*group, targets) for group, targets in alike.items()]
        try:
            append(self._file, [*lines, {"ended": time.time(), "silent": list(silent)}])
        except OSError as error:
            self._warn(
                f"The outcome could not be added to the change log {self._folder}: {error.strerror}. "
                f"Change {self.id} shows as interrupted, and can be undone all the same."
            )
        prune(self._folder, self._earlier, self._request.change_log_keep)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # it has been reported
                self._file.close()

    def _reach(self) -> Row:
        """The header's fields that say which pool was changed, and as whom."""
        return {}

    def _give_up(self, error: OSError, first: bool) -> None:
        folder, self._folder = self._folder, None
        if first and folder and self.id and self._file:
            log.discard(folder, self.id, self._file)
            if not self._is_required and not self._about["undoes"]:
                # The write goes on. An empty record keeps an undo of the latest change from taking the one before.
                with suppress(OSError):
                    log.path_of(folder, self.id).touch(0o600)
            self.id = self._file = None
        cause = "it is no folder" if isinstance(error, FileExistsError) else error.strerror
        problem = f"The change log {folder} cannot be written: {cause}."
        if self._is_required:
            done = "Nothing was changed." if first else f"Change {self.id} was stopped part-way; run again, or undo it."
            raise PoolOpsError(f"{problem} {done} Mend it, or set {spelled('change_log')} to another folder.") from None
        if self._about["undoes"]:
            self._warn(f"{problem} The undo is made all the same, but the log will not show it.")
        else:
            self._warn(
                f"{problem} So this change cannot be undone{'' if first else ' in full'}. "
                f"Set {spelled('change_log')} to another folder, or to {NO_LOG}."
            )


def header_line(version: int, change: str, front_end: str, earlier: list[Record], about: Row) -> Row:
    about = {"identity": None, "collectors": None, **about}
    header = Header(
        id=change,
        time=time.time(),
        front_end=front_end,
        user=account(),
        host=socket.gethostname(),
        awx_job=from_environment("JOB_ID") if from_environment("AWX_HOST") else None,
        order=next_order(earlier, time.time()),
        **about,
    )
    return {"v": version, **header._asdict()}


def outcome_line(kind: str, daemon: str, outcome: Outcome, targets: list[str]) -> Row:
    name, written, reason = outcome
    return {"outcome": name, "written": written, "reason": reason, "kind": kind, "daemon": daemon, "targets": targets}


def append(file: BinaryIO, lines: Sequence[Row]) -> None:
    file.write("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode())
    file.flush()
    os.fsync(file.fileno())
