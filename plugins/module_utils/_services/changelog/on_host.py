"""Recording a change to files of this host's configuration.

The host keeps the earlier texts. The change log of whoever ran the change has its id, its hosts and some words: the
host's own log, or that of Ansible's controller, which then gives the id in the module's environment.
"""

from __future__ import annotations

import hashlib
import os
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict, TypeVar, cast

from ..._base.errors import InputError, PartialError, PoolOpsError, excerpt
from ..._base.inputs import from_environment
from ..._base.texts import clip
from ..._declare.operations import Context
from ..._declare.options import option
from ..._declare.results import Doc
from .folder import CHANGE_ID, DEFAULT_FOLDER, ENVIRONMENT, KEEP_ENVIRONMENT, NO_LOG, Folder, Logged, Retention
from .receipts import Earlier, Receipt, digest, prune_receipts, read_receipt
from .recorder import Recorder
from .records import CHANGED, FAILED, HOST, OF_HOSTS, Key, Outcome, host_entry

# Set by the controller: the id under which it has recorded the run, or NO_LOG
RECORDED_AS = "POOLOPS_RECORDED_AS"


@dataclass(frozen=True)
class HostLogged(Logged):
    """The base of a request that changes a host's configuration."""

    change_log: str | None = option(
        Folder,
        env=ENVIRONMENT,
        variable="change_log",
        added="0.3.0",
        doc=[
            "A folder in which to record the change, so that it can be undone; V(none) for no record.",
            "With Ansible it is on the controller, and one run of a playbook is one change. The earlier text of a file "
            "stays on the host, in C(.poolops/changes) beside it.",
            f"Falls back on the variable C(poolops_change_log), on E({ENVIRONMENT}), and then on {DEFAULT_FOLDER}.",
        ],
    )
    change_log_keep: int = option(
        Retention,
        "90d",
        env=KEEP_ENVIRONMENT,
        variable="change_log_keep",
        added="0.3.0",
        doc="How long records and earlier texts are kept at least, with a unit, as in V(30d).",
    )

    def in_words(self) -> str | None:
        """What it does, for the change log, with no value of a knob; None if it only reads."""
        raise NotImplementedError

    def undone(self) -> Sequence[str]:
        """The runs of the change that it takes back, if it is an undo."""
        return ()

    def about(self, operation: str) -> dict[str, Any]:
        """For the record's header."""
        return {
            "operation": operation,
            "reason": getattr(self, "reason", None),
            "undoes": next(reversed(self.undone()), None),
        }


class HostRecorded(TypedDict, total=False):
    change: Annotated[
        str | None,
        Doc(
            "The id of this write in the change log, for C(poolops undo) or the runbook C(undo_change). It is null in "
            "check mode, if no file was changed, and if no log is kept.",
            "when HTCondor is there",
            "20260301-080000-3fa2",
        ),
    ]


class _HostRecorder(Recorder):
    version = OF_HOSTS


class ChangedSince(PoolOpsError):
    """An undo has met a file that is not as the change left it."""


class HostLog:
    """`id` is None until a file's earlier text is kept."""

    def __init__(self, operation: str, request: HostLogged, context: Context) -> None:
        self.id: str | None = None
        self._operation = operation
        # In an undo, what the next file to be written was before the change
        self.taking_back: Earlier | None = None
        self.has_met_a_later_change = False
        self._request, self._context = request, context
        self._given = from_environment(RECORDED_AS)
        if self._given and self._given != NO_LOG and not CHANGE_ID.fullmatch(self._given):
            raise InputError(f"{RECORDED_AS} is {excerpt(self._given)}, which is not the id of a change.")
        self._recorder = _HostRecorder(request, context, request.about(operation), context.warn)
        self._recorder.request = hashlib.sha256(repr(request).encode(errors="replace")).hexdigest()[:16]
        self._written: dict[str, None] = {}
        self._outcome = Outcome(CHANGED)

    def take_back(self, earlier: Earlier) -> None:
        self.taking_back, self._operation, self.has_met_a_later_change = earlier, earlier.operation, False

    def require_as_left(self, found: Earlier) -> None:
        earlier = self.taking_back
        if earlier is None or found.text == earlier.text:
            return
        # The earlier mode would show the file to those from whom somebody has hidden it.
        is_more_private = None not in (found.text, earlier.text) and earlier.mode & ~found.mode & 0o044
        if digest(found.text) not in earlier.left or is_more_private:
            self.has_met_a_later_change = True
            raise ChangedSince(f"It was {'removed' if found.text is None else 'changed'} since, so it is left alone.")

    def writing(self, path: str, text: str | None) -> None:
        """Call it under the folder's lock, just before the file is written or, for None, removed."""
        found = Earlier.read(self._operation, path)
        self.require_as_left(found)
        self.taking_back = None
        folder, name = os.path.split(path)
        # Where the folder cannot be written, the write itself will say so.
        if found.text == text or not os.access(folder, os.W_OK | os.X_OK) or not (change := self._change_id()):
            return
        request = self._request
        receipt = read_receipt(folder, change) or Receipt(folder, change, request.change_log_keep, [*request.undone()])
        # An earlier step of the same playbook has the text to go back to, unless somebody else came in between.
        if name not in receipt.files or digest(found.text) not in receipt.files[name].left:
            receipt.files[name] = found
        receipt.files[name].left = [digest(found.text), digest(text)]
        try:
            receipt.save()
        except OSError as error:
            problem = f"The earlier text of {path} cannot be kept: {error.strerror}."
            if request.change_log and not request.undone():
                raise PoolOpsError(f"{problem} The file was not changed.") from None
            self._context.warn(f"{problem} So this change cannot be undone.")
        else:
            self.id, self._written[path] = change, None

    def restoring(self, path: str, text: str | None) -> None:
        """As `writing`, for a rescue that no fault of the log may hold up."""
        with suppress(PoolOpsError):
            self.writing(path, text)

    def _change_id(self) -> str | None:
        if self._given:
            return None if self._given == NO_LOG or self._context.check else self._given
        if self._recorder.id is None and self._recorder.wants_entries():
            key = Key(HOST, socket.gethostname(), self._request.in_words() or self._operation)
            self._recorder.record([host_entry(key.daemon, key.target)], lambda: [(key, self._outcome)])
        return self._recorder.id

    def settle(self, is_live: bool) -> None:
        """Note how the files that were written so far have ended up. Without this an undo accepts either text."""
        written, self._written = self._written, {}
        for path in written:
            folder, name = os.path.split(path)
            with suppress(OSError, PoolOpsError):
                if self.id and (receipt := read_receipt(folder, self.id)):
                    file, now = receipt.files[name], digest(Earlier.read(self._operation, path).text)
                    file.left = [now] if now in file.left and not is_live else file.left[-1:]
                    receipt.completed = sorted({*receipt.completed, *([name] if is_live else [])})
                    receipt.save()
                    prune_receipts(folder)

    def finish(self, failure: str | None = None) -> None:
        self.settle(is_live=failure is None)
        self._outcome = Outcome(FAILED if failure else CHANGED, self.id is not None, failure and clip(failure, 300))
        self._recorder.finish()

    def close(self) -> None:
        self._recorder.close()


Request = TypeVar("Request", bound=HostLogged)
Result = TypeVar("Result", bound=Mapping[str, Any])


def recorded(
    operation: str, run: Callable[[Request, Context, HostLog], Result]
) -> Callable[[Request, Context], Result]:
    """An operation's `run`, whose result gets `change`. After Ctrl-C the record is that of an interrupted run."""

    def run_and_record(request: Request, context: Context) -> Result:
        log = HostLog(operation, request, context)
        try:
            result = run(request, context, log)
            log.finish()
        except PoolOpsError as error:
            log.finish(str(error))
            if log.id or isinstance(error, PartialError):
                raise PartialError(str(error), {**getattr(error, "result", {}), "change": log.id}) from None
            raise
        finally:
            log.close()
        return cast("Result", {**result, "change": log.id})

    return run_and_record
