"""The module `node`: close, empty and open an execution point."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._errors import InputError, PartialError, PoolOpsError, option
from .._inputs import one_line
from .._mode import Mode
from .._programs import ProgramError
from .._rows import Row
from .._times import duration
from .closure import Closure, closing_text
from .startd import Slot, Startd

_DEFAULT_REASON = "closed through Ansible"


def manage_node(options: Mapping[str, Any], mode: Mode) -> Row:
    node = Node(options)
    try:
        node.bring(options["state"], options["evict"], mode.check)
    except InputError:
        raise
    except PoolOpsError as error:
        raise PartialError(str(error), node.result(mode)) from None
    return node.result(mode)


class Node:
    def __init__(self, options: Mapping[str, Any]) -> None:
        if options["evict"] and options["state"] != "empty":
            raise InputError("evict goes only with state: empty")
        with option("timeout"):
            self._timeout = duration(options["timeout"])
        with option("wait_timeout"):
            self._wait_timeout = duration(options["wait_timeout"])
        with option("reason"):
            self._given = None if options["reason"] is None else one_line(options["reason"])
        self._startd, self._closure = Startd(), Closure()
        self._before = self._reason = self._closure.reason()
        self._slots: Sequence[Slot] | None = None
        self._changed = False
        self._evicted: list[str] = []

    def bring(self, state: str | None, evict: bool, check: bool) -> None:
        if state is not None:
            self._configure(None if state == "open" else self._given or self._before or _DEFAULT_REASON, check)
        self._wait(lambda: True, self._timeout)
        if state is not None and not self._shows_state():
            self._changed = True
            if not check:
                self._apply()
        if state == "empty" and check:
            self._evicted = self._jobs() if evict else []
        elif state == "empty":
            self._empty(evict)

    def result(self, mode: Mode) -> Row:
        jobs = None if self._slots is None else self._jobs()
        result = {
            "changed": self._changed or bool(self._evicted),
            "state": "open" if self._reason is None else "empty" if jobs == [] else "closed",
            "reason": self._reason,
            "jobs": jobs,
            "evicted": self._evicted,
        }
        sides = {"before": self._before, "after": self._reason}
        diff = {side: "open\n" if reason is None else f"closed: {reason}\n" for side, reason in sides.items()}
        return {**result, "diff": diff} if mode.diff else result

    def _configure(self, reason: str | None, check: bool) -> None:
        """The file comes first, so that a startd that is down starts in the right state."""
        text = None if reason is None else closing_text(reason, *self._startd.overrides())
        if text != self._closure.text():
            if not check:
                self._closure.replace(text)
            self._changed = True
        self._reason = reason

    def _apply(self) -> None:
        self._startd.reconfigure()
        if not self._wait(self._shows_state, self._timeout):
            raise PoolOpsError(
                f"The startd has not taken up the change to {self._closure.path} within {self._timeout} s. Either it "
                "denies us condor_reconfig, or a later file sets START or STARTD_ATTRS (see condor_config_val -v)."
            )

    def _empty(self, evict: bool) -> None:
        if self._wait(lambda: not self._jobs(), self._wait_timeout):
            return
        if not evict:
            raise PoolOpsError(
                f"{len(self._jobs())} jobs still run after {self._wait_timeout} s. The node stays closed: "
                "run again, raise wait_timeout, or set evict."
            )
        self._evicted = self._jobs()
        for fast in (False, True):
            self._startd.vacate(fast)
            if self._wait(lambda: not self._jobs(), self._timeout):
                return
        raise PoolOpsError(
            f"{len(self._jobs())} jobs still run after being evicted. Does the startd allow us condor_vacate?"
        )

    def _shows_state(self) -> bool:
        return all(slot.reason == self._reason and (slot.refuses or self._reason is None) for slot in self._slots or [])

    def _jobs(self) -> list[str]:
        return sorted(slot.job for slot in self._slots or [] if slot.job)

    def _wait(self, condition: Callable[[], bool], seconds: int) -> bool:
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
            if self._slots is not None and (met := condition()) | (time.monotonic() >= deadline):
                return met
            time.sleep(pause)
            pause = min(pause * 1.5, 5)
