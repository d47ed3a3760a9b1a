"""Writing the record of a change: what is planned before the first write, and what came of it after the last."""

from __future__ import annotations

import json
import os
import shlex
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Any, BinaryIO, TypedDict

from ..._base.errors import PoolOpsError, in_the_command, spelled
from ..._base.inputs import from_environment
from ..._base.rows import Row
from ..._declare.operations import Context
from ..._declare.results import Doc
from ..._io.pool.pool import Pool
from . import folder as log
from .folder import ENVIRONMENT, NO_LOG, Folder, Logged
from .log import Record, account, next_order, prune, records_in
from .records import VERSION, Entry, Header, Key, Outcome

# Asked once the writes are over, for the targets that were not changed as planned
Exceptions = Callable[[], Iterable[tuple[Key, Outcome]]]


class Recorded(TypedDict, total=False):
    change: Annotated[
        str | None,
        Doc(
            "The id of this write in the change log, for M(poolops.htcondor.job_undo). "
            "It is null in check mode, if there was nothing to change, and if no log is kept.",
            "when the targets were read",
            "20260301-080000-3fa2",
        ),
    ]


def how_to_undo(result: Mapping[str, Any], request: Logged) -> list[str]:
    """The notes for a view: one if the write was recorded and changed something, and else none."""
    change = result.get("change")
    if not change or not result.get("changed"):
        return []
    inherited = from_environment(ENVIRONMENT)
    folder = None if inherited and Folder.parse(inherited) == request.change_log else request.change_log
    if in_the_command():
        words = ["poolops", "undo", change, *(["--change-log", folder] if folder else [])]
    else:
        words = ["ansible-playbook", "poolops.htcondor.undo_change", "-e", f"poolops_change={change}"]
        words += ["-e", f"poolops_change_log={shlex.quote(folder)}"] if folder else []
    return [f"To undo this: {shlex.join(words)}"]


class Recorder:
    """`id` is None until something is recorded. A run that has nothing to change leaves no record."""

    def __init__(self, pool: Pool, request: Logged, context: Context, about: Row) -> None:
        self.id: str | None = None
        # A hash of the selection and the change, by which a rerun is known
        self.request: str | None = None
        self._pool = pool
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
            self._pool.warnings.append(f"The change log {self._folder} cannot be written, so {consequence}: {cause}.")
        return self.is_on

    def record(self, entries: Iterable[Entry], exceptions: Exceptions) -> None:
        """The entries are on disk when this returns. It is an error if a log that was asked for cannot be written."""
        assert self._folder is not None
        first = self._file is None
        lines = [entry._asdict() for entry in entries]
        try:
            if first:
                self.id, self._file = log.create(self._folder)
                self._earlier = records_in(self._folder)
                lines.insert(0, {"v": VERSION, **self._header(self.id)._asdict()})
            self._append(lines)
        except OSError as error:
            self._give_up(error, first)
        else:
            self._exceptions.append(exceptions)

    def finish(self) -> None:
        if self._file is None or self._folder is None:
            return
        alike: dict[tuple[str, str, Outcome], list[str]] = {}
        for key, outcome in (pair for exceptions in self._exceptions for pair in exceptions()):
            alike.setdefault((key.kind, key.daemon, outcome), []).append(key.target)
        lines: list[Row] = [
            {"outcome": name, "written": written, "reason": reason, "kind": kind, "daemon": daemon, "targets": targets}
            for (kind, daemon, (name, written, reason)), targets in alike.items()
        ]
        try:
            self._append([*lines, {"ended": time.time(), "silent": list(self._pool.not_contacted)}])
        except OSError as error:
            self._pool.warnings.append(
                f"The outcome could not be added to the change log {self._folder}: {error.strerror}. "
                f"Change {self.id} shows as interrupted, and can be undone all the same."
            )
        prune(self._folder, self._earlier, self._request.change_log_keep)

    def close(self) -> None:
        if self._file:
            with suppress(OSError):  # it has been reported
                self._file.close()

    def _append(self, lines: Sequence[Row]) -> None:
        assert self._file is not None
        self._file.write("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines).encode())
        self._file.flush()
        os.fsync(self._file.fileno())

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
            self._pool.warnings.append(f"{problem} The undo is made all the same, but the log will not show it.")
        else:
            self._pool.warnings.append(
                f"{problem} So this change cannot be undone{'' if first else ' in full'}. "
                f"Set {spelled('change_log')} to another folder, or to {NO_LOG}."
            )

    def _header(self, change: str) -> Header:
        options = self._pool.options
        only_this_host = options.collectors is None and options.schedds is None
        return Header(
            id=change,
            time=time.time(),
            front_end=self._context.front_end,
            user=account(),
            host=socket.gethostname(),
            identity=", ".join(dict.fromkeys(token.identity for token in options.tokens if token.identity)) or None,
            awx_job=from_environment("JOB_ID") if from_environment("AWX_HOST") else None,
            collectors=None if only_this_host else self._pool.collector_names,
            order=next_order(self._earlier, time.time()),
            request=self.request,
            **self._about,
        )


@contextmanager
def recording(
    pool: Pool, request: Logged, context: Context, operation: str, reason: str | None = None, undoes: str | None = None
) -> Iterator[Recorder]:
    """If the block is left by an error or by Ctrl-C, the record stays as that of an interrupted run."""
    recorder = Recorder(pool, request, context, {"operation": operation, "reason": reason, "undoes": undoes})
    try:
        yield recorder
        recorder.finish()
    finally:
        recorder.close()
