"""The module `node`: close, empty and open an execution point."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

from .._errors import InputError, PartialError, PoolOpsError, option, spelled
from .._inputs import one_line
from .._locks import locked
from .._mode import Mode
from .._programs import ProgramError
from .._rows import Row
from .._times import duration
from .closure import Closure, closing_text
from .slots import Drain, Slots, stop_reason
from .startd import RECONFIGURE, VACATE, Startd

_DEFAULT_REASON = "closed through Ansible"
_CANCEL = "Wait for the drain to end, or cancel it with cancel_drain or condor_drain -cancel."


def manage_node(options: Mapping[str, Any], mode: Mode, warn: Callable[[str], None]) -> Row:
    node = Node(options, mode, warn)
    try:
        node.bring()
    except InputError:
        raise
    except PoolOpsError as error:
        raise PartialError(str(error), node.result()) from None
    return node.result()


class Node:
    def __init__(self, options: Mapping[str, Any], mode: Mode, warn: Callable[[str], None]) -> None:
        self._state, self._evict, self._cancel_drain = options["state"], options["evict"], options["cancel_drain"]
        if self._evict and self._state != "empty":
            raise InputError("evict goes only with state: empty")
        if self._cancel_drain and self._state is None:
            raise InputError("cancel_drain goes only with a state")
        with option("timeout"):
            self._timeout = duration(options["timeout"])
        with option("wait_timeout"):
            self._wait_timeout = duration(options["wait_timeout"])
        with option("reason"):
            self._given = None if options["reason"] is None else one_line(options["reason"])
        self._mode, self._warn = mode, warn
        self._startd, self._closure = Startd(), Closure()
        # The reason in the closing file, as it was found and as it is (in check mode, would be) now
        self._before = self._stored = self._closure.reason()
        self._slots: Slots | None = None
        self._changed = False
        self._cancelled: Drain | None = None
        self._evicted: list[str] = []

    def bring(self) -> None:
        if self._state is None:
            self._answer(self._timeout)
        else:
            # Runs take turns until the startd shows their change, for which each may wait twice. Waiting for jobs
            # holds up nobody.
            with nullcontext() if self._mode.check else locked(self._closure.folder, 2 * self._timeout + 60):
                self._change()
        if self._state == "empty":
            self._empty()
        self._explain()

    def result(self) -> Row:
        slots = self._slots
        reason, accepts = (slots.closed_because, slots.accepts) if slots else (self._stored, None)
        drain = slots.drain if slots else None
        if slots and self._mode.check and self._changed:
            drain = None if self._cancelled else drain
            reason, accepts = self._foreseen(slots)
        result = {
            "changed": self._changed or bool(self._evicted),
            "state": "open" if reason is None else "empty" if slots and not slots.jobs else "closed",
            "reason": reason,
            "stored_reason": self._stored,
            "drain": drain and drain.reason,
            "accepts_jobs": accepts,
            "jobs": slots and slots.jobs,
            "evicted": self._evicted,
        }
        sides = {"before": self._before, "after": self._stored}
        diff = {side: "open\n" if text is None else f"closed: {text}\n" for side, text in sides.items()}
        if self._cancelled:
            diff["before"] += f"draining: {self._cancelled.reason}\n"
        return {**result, "diff": diff} if self._mode.diff else result

    def _foreseen(self, slots: Slots) -> tuple[str | None, bool | None]:
        """Why the node would be closed after the change, and whether it would accept jobs."""
        if not slots.overridden or self._cancelled:
            return self._stored, None if self._stored is None else False
        if slots.closed_because is None:
            return None, slots.accepts
        return self._stored or stop_reason(slots.drain), False

    def _change(self) -> None:
        self._before = self._stored = self._closure.reason()
        self._store(None if self._state == "open" else self._given or self._before or _DEFAULT_REASON)
        slots = self._answer(self._timeout)
        if not slots.show(self._stored):
            self._changed = True
            self._reconfigure()
        if (
            self._stored is not None
            and slots.overridden
            and not self._mode.check
            and not self._startd.is_set_to_refuse()
        ):
            raise PoolOpsError(
                f"A later file than {self._closure.path} sets START (see condor_config_val -v), so the node will "
                "take jobs again when its drain or restart is over."
            )
        # After the file, so that the site's START never gets a moment on a node that is to be closed
        if slots.drain and self._cancel_drain:
            self._changed, self._cancelled = True, slots.drain
            if self._mode.check:
                self._warn_if_denied(RECONFIGURE, "condor_drain -cancel")
                return
            self._startd.cancel_drain(slots.drain)
            if not self._wait(lambda now: now.drain is None, self._timeout):
                raise PoolOpsError("The startd still drains after condor_drain -cancel. Has somebody drained it anew?")

    def _store(self, reason: str | None) -> None:
        """The file comes first, so that a startd that is down starts in the right state."""
        text = None if reason is None else closing_text(reason, *self._startd.overrides())
        if text != self._closure.text():
            if not self._mode.check:
                self._closure.replace(text)
            elif not self._closure.is_writable():
                self._warn(
                    f"The write would be denied: {self._closure.path} cannot be changed. Does the task have become?"
                )
            self._changed = True
        self._stored = reason

    def _reconfigure(self) -> None:
        if self._mode.check:
            self._warn_if_denied(RECONFIGURE, "condor_reconfig")
            return
        try:
            self._startd.reconfigure()
        except ProgramError as error:
            raise PoolOpsError(
                f"The state is stored in {self._closure.path}, but the startd takes it up only at its next reconfig or "
                f"restart: {error}"
            ) from None
        if not self._wait(lambda slots: slots.show(self._stored), self._timeout):
            raise PoolOpsError(
                f"The startd has not taken up the change to {self._closure.path} within {self._timeout} s. Either it "
                "denies us condor_reconfig, or a later file sets START or STARTD_ATTRS (see condor_config_val -v)."
            )

    def _warn_if_denied(self, command: str, tool: str) -> None:
        if not self._startd.allows(command):
            self._warn(f"The write would be denied: the startd does not allow us {tool}, which needs ADMINISTRATOR.")

    def _empty(self) -> None:
        if self._mode.check:
            self._evicted = self._jobs() if self._evict else []
            if self._evicted:
                self._warn_if_denied(VACATE, "condor_vacate")
            return
        if self._wait(self._is_empty, self._wait_timeout):
            return
        if not self._evict:
            admitted = f" {self._admitting()}" if self._admitting() else " The node stays closed."
            raise PoolOpsError(
                f"{len(self._jobs())} jobs still run after {self._wait_timeout} s.{admitted} "
                f"Run again, raise {spelled('wait_timeout')}, or set {spelled('evict')}."
            )
        self._evicted = self._jobs()
        for fast in (False, True):
            self._startd.vacate(fast)
            if self._wait(self._is_empty, self._timeout):
                return
        raise PoolOpsError(
            f"{len(self._jobs())} jobs still run after being evicted. "
            + (self._admitting() or "Does the startd allow us condor_vacate?")
        )

    def _is_empty(self, slots: Slots) -> bool:
        """An error if the node has been opened, so that no job of an open node is waited for or evicted."""
        self._stored = self._closure.reason()
        if self._stored is None:
            raise PoolOpsError("Somebody opened the node while this task waited for its jobs. It stays open.")
        return not slots.jobs and slots.closed_because is not None

    def _admitting(self) -> str | None:
        """Says so if a drain lets jobs onto the node in spite of the closing file."""
        slots = self._slots
        if self._stored is None or not slots or not slots.drain or slots.closed_because is not None:
            return None
        return (
            f"A drain ({slots.drain.reason}) has a START of its own, by which jobs start although the node is stored "
            f"as closed. {_CANCEL}"
        )

    def _explain(self) -> None:
        """Tell where the node does something else than its stored state says."""
        result = self.result()
        if result["drain"] and (admitting := self._admitting()):
            if self._state is not None and not self._mode.check:
                raise PoolOpsError(admitting)
            self._warn(admitting)
        elif self._state is None and self._slots and not self._slots.show(self._stored):
            self._warn(
                f"The node is stored as {'open' if self._stored is None else 'closed'}, but the startd does not act "
                "on that: it has not been reconfigured, or a later file sets START. Run the task with that state."
            )
        elif self._stored is None and result["drain"]:
            takes = "only the jobs that the drain's START admits" if result["state"] == "open" else "no jobs"
            self._warn(f"The node is draining ({result['drain']}), and takes {takes}. {_CANCEL}")
        elif self._stored is None and result["reason"] is not None:
            self._warn(f"The node takes no jobs: {result['reason']}.")
        elif self._stored is None and result["accepts_jobs"] is False:
            self._warn(
                "The node is open, but takes no jobs: its own START is false, or its slots are broken or unhealthy."
            )

    def _jobs(self) -> list[str]:
        return self._slots.jobs if self._slots else []

    def _answer(self, seconds: int) -> Slots:
        self._wait(lambda _: True, seconds)
        assert self._slots
        return self._slots

    def _wait(self, condition: Callable[[Slots], bool], seconds: int) -> bool:
        """Whether the startd's answer met the condition in time. It is an error if it gives none at the end."""
        deadline, pause = time.monotonic() + seconds, 0.2
        while True:
            self._slots = None
            try:
                self._slots = self._startd.slots()
            except ProgramError as error:
                if time.monotonic() >= deadline:
                    raise PoolOpsError(
                        f"The startd does not answer, so nothing is known of its jobs: {error}"
                    ) from None
            else:
                if condition(self._slots):
                    return True
                if time.monotonic() >= deadline:
                    return False
            time.sleep(pause)
            pause = min(pause * 1.5, 5)
