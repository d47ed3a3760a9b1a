"""Closing, emptying and opening this host's execution point."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from ...._base import human
from ...._base.errors import InputError, PartialError, PoolOpsError, spelled
from ...._base.programs import ProgramError
from ...._base.times import iso_time
from ...._base.waiting import attempts, growing, locked
from ...._declare.operations import Context
from ...._io.host.closed_parts import GPUS_FILE, gpus_in
from ...._io.host.closing_file import ClosingFile, closing_in, closing_text, person
from ...._io.host.downtime_file import downtime_in_force
from ...._io.host.master import Master, end_retirement
from ...._io.host.tools import knob
from ...._model.machine import Machine
from ...._model.slot import Closing, Drain, RunningJob, stop_reason
from ...._services.changelog.on_host import HostLog
from .gpus import Gpus
from .request import NodeRequest, NodeResult
from .startd import RECONFIGURE, VACATE, Startd, refuse_harmful_edits


def manage_node(request: NodeRequest, context: Context, log: HostLog) -> NodeResult:
    node = Node(replace(request, state=None, gpus=()) if request.gpus else request, context, log)
    gpus = Gpus(request, context, log)
    try:
        if request.gpus:
            gpus.bring_into_state()
        node.bring_into_state()
        if not request.gpus:
            gpus.bring_into_state()
    except InputError:
        raise
    except PoolOpsError as error:
        raise PartialError(str(error), _with_gpus(node.result(), gpus, context)) from None
    return _with_gpus(node.result(), gpus, context)


def _with_gpus(result: NodeResult, gpus: Gpus, context: Context) -> NodeResult:
    result["gpus"] = gpus.rows()
    result["changed"] |= gpus.changed
    for side, closed in {"before": gpus.before, "after": gpus.stored}.items() if context.diff else ():
        result["diff"][side] += "".join(f"{gpu} closed: {closing.reason}\n" for gpu, closing in closed.items())
    return result


def put_back(path: str, text: str | None, log: HostLog, context: Context, _force: bool) -> bool:
    """A closing comes back with its own reason, person and time."""
    if os.path.basename(path) == GPUS_FILE:
        gpus = Gpus(NodeRequest(state="closed"), context, log)
        gpus.bring_into_state(gpus_in(text, path))
        return gpus.changed

    class Undoing(Node):
        def _wanted(self, present: Closing | None) -> Closing | None:
            return None if text is None else closing_in(text)

    node = Undoing(NodeRequest(state="open" if text is None else "closed"), context, log)
    node.bring_into_state()
    return node.result()["changed"]


class Node:
    def __init__(self, request: NodeRequest, context: Context, log: HostLog) -> None:
        self._request, self._context, self._log = request, context, log
        self._state, self._timeout, self._warn = request.state, request.timeout, context.warn
        self._startd, self._file = Startd(), ClosingFile()
        # What the closing file says, as it was found and as it is (in check mode, would be) now
        self._before = self._stored = self._file.closing()
        self._slots: Machine | None = None
        self._changed = False
        self._cancelled: Drain | None = None
        self._evicted: list[str] = []
        self._most_jobs = 0

    def bring_into_state(self) -> None:
        if self._state is None:
            self._ask_startd()
        else:
            # Runs take turns until the startd shows their change, for which each may wait twice. Waiting for jobs
            # holds up nobody.
            with nullcontext() if self._context.check else locked(self._file.folder, 2 * self._timeout + 60):
                self._change()
        if self._state == "empty":
            self._empty()
        self._explain()

    def result(self) -> NodeResult:
        slots, stored, deadline = self._slots, self._stored, self._request.wait_timeout.at
        stored_reason = stored.reason if stored else None
        reason, accepts = (slots.closed_because, slots.accepts) if slots else (stored_reason, None)
        drain = slots.drain if slots else None
        if slots and self._context.check and self._changed:
            drain = None if self._cancelled else drain
            reason, accepts = self._foreseen(slots)
        result: NodeResult = {
            "changed": self._changed or bool(self._evicted),
            "state": "open" if reason is None else "empty" if slots and not slots.jobs else "closed",
            "machine": slots.name if slots else None,
            "reason": reason,
            "stored_reason": stored_reason,
            "closed_by": stored.by if stored else None,
            "closed_at": iso_time(stored.at) if stored and stored.at else None,
            "canary_user": stored.canary_user if stored else None,
            "replaced": self._replaced(),
            "draining": bool(drain) if slots else None,
            "drain": drain.reason if drain else None,
            "accepts_jobs": accepts,
            "jobs": [job.id for job in slots.jobs] if slots else None,
            "running": [
                {"id": job.id, "owner": job.owner, "started": iso_time(job.started) if job.started else None}
                for job in self._jobs()
            ],
            "gpus": [],
            "evicted": self._evicted,
            "deadline": iso_time(deadline) if deadline else None,
        }
        if self._context.diff:
            drained = f"draining: {self._cancelled.reason}\n" if self._cancelled else ""
            result["diff"] = {"before": _in_diff(self._before) + drained, "after": _in_diff(stored)}
        return result

    def _replaced(self) -> str | None:
        before, stored = self._before, self._stored
        if before is None or not self._changed or (stored and stored.reason == before.reason):
            return None
        return f"{before.reason}, by {before.by}" if before.by else before.reason

    def _foreseen(self, slots: Machine) -> tuple[str | None, bool | None]:
        """Why the node would be closed after the change, and whether it would accept jobs."""
        reason = self._stored.reason if self._stored else None
        if not slots.overridden or self._cancelled:
            return reason, None if reason is None else False
        if slots.closed_because is None:
            return None, slots.accepts
        return reason or stop_reason(slots.drain), False

    def _wanted(self, present: Closing | None) -> Closing | None:
        """Who closed the node and when stays as long as the reason does, so that a rerun changes nothing."""
        request = self._request
        if self._state == "open":
            return None
        canary_user = request.canary_user and _with_domain(request.canary_user)
        if present and request.reason is None:
            return replace(present, canary_user=canary_user or present.canary_user)
        if present and request.reason == present.reason:
            return replace(present, canary_user=canary_user)
        default = "closed with poolops node" if self._context.front_end == "command" else "closed through Ansible"
        return Closing(request.reason or default, request.closed_by or person(), int(time.time()), canary_user)

    def _change(self) -> None:
        self._before = self._stored = self._file.closing()
        wanted = self._wanted(self._before)
        if wanted != self._before:
            refuse_harmful_edits(self._warn)
        self._store(wanted)
        slots = self._ask_startd()
        if not slots.show(self._stored):
            if wanted == self._before:
                refuse_harmful_edits(self._warn)
            self._changed = True
            self._reconfigure()
        if self._stored and slots.overridden and not self._context.check and not self._startd.is_set_to_refuse():
            raise PoolOpsError(
                f"A later file than {self._file.path} sets START (see condor_config_val -v), so the node will "
                "take jobs again when its drain or restart is over."
            )
        # After the file, so that the site's START never gets a moment on a node that is to be closed
        if slots.drain and self._request.cancel_drain:
            self._changed, self._cancelled = True, slots.drain
            if self._context.check:
                self._warn_if_denied(RECONFIGURE, "condor_drain -cancel")
                return
            self._startd.cancel_drain(slots.drain)
            if not self._wait(lambda now: now.drain is None, self._timeout):
                raise PoolOpsError("The startd still drains after condor_drain -cancel. Has somebody drained it anew?")

    def _store(self, closing: Closing | None) -> None:
        """The file comes first, so that a startd that is down starts in the right state."""
        text = None if closing is None else closing_text(closing, *self._startd.overrides())
        self._log.writing(self._file.path, text)
        if text != self._file.text():
            self._file.store(text, self._context.check, self._warn)
            self._changed = True
        self._stored = closing

    def _reconfigure(self) -> None:
        if self._context.check:
            self._warn_if_denied(RECONFIGURE, "condor_reconfig")
            return
        try:
            self._startd.reconfigure()
        except ProgramError as error:
            raise PoolOpsError(
                f"The state is stored in {self._file.path}, but the startd takes it up only at its next reconfig or "
                f"restart: {error}"
            ) from None
        if not self._wait(lambda slots: slots.show(self._stored), self._timeout):
            raise PoolOpsError(
                f"The startd has not taken up the change to {self._file.path} within {self._timeout} s. Either it "
                "denies us condor_reconfig, or a later file sets START or STARTD_ATTRS (see condor_config_val -v)."
            )

    def _warn_if_denied(self, command: str, tool: str) -> None:
        if not self._startd.allows(command):
            self._warn(f"The write would be denied: the startd does not allow us {tool}, which needs ADMINISTRATOR.")

    def _empty(self) -> None:
        if self._context.check:
            self._evicted = [job.id for job in self._jobs()] if self._request.evict else []
            if self._evicted:
                self._warn_if_denied(VACATE, "condor_vacate")
            return
        deadline = self._request.wait_timeout
        if self._wait(self._is_empty, deadline.seconds_left()):
            return
        if not self._request.evict:
            admitted = f" {self._drain_admits_jobs()}" if self._drain_admits_jobs() else " The node stays closed."
            when = f"at {human.local_time(deadline.at)}" if deadline.at else f"after {human.duration(deadline.seconds)}"
            raise PoolOpsError(
                f"{self._jobs_still_run()} {when}.{admitted} "
                f"Run again, raise {spelled('wait_timeout')}, or set {spelled('evict')}."
            )
        self._evicted = [job.id for job in self._jobs()]
        for fast in (False, True):
            self._startd.vacate(fast)
            if not fast and (startd := Master().daemons().get("STARTD")):
                end_retirement(startd, self._warn)
            if self._wait(self._is_empty, self._timeout):
                return
        raise PoolOpsError(
            f"{self._jobs_still_run()} after being evicted. "
            + (self._drain_admits_jobs() or "Does the startd allow us condor_vacate?")
        )

    def _is_empty(self, slots: Machine) -> bool:
        """An error if the node has been opened, so that no job of an open node is waited for or evicted."""
        self._stored = self._file.closing()
        if self._stored is None:
            raise PoolOpsError("Somebody opened the node while we waited for its jobs. It stays open.")
        self._most_jobs = max(self._most_jobs, len(slots.jobs))
        self._context.progress(_waiting_for(slots.jobs), self._most_jobs - len(slots.jobs), self._most_jobs)
        return not slots.jobs and slots.closed_because is not None

    def _drain_admits_jobs(self) -> str | None:
        """Says so if a drain lets jobs onto the node in spite of the closing file."""
        slots = self._slots
        if self._stored is None or not slots or not slots.drain or slots.closed_because is not None:
            return None
        return (
            f"A drain ({slots.drain.reason}) has a START of its own, by which jobs start although the node is stored "
            f"as closed. {_how_to_cancel()}"
        )

    def _explain(self) -> None:
        """Tell where the node does something else than its stored state says."""
        result = self.result()
        if result["drain"] and (admitting := self._drain_admits_jobs()):
            if self._state is not None and not self._context.check:
                raise PoolOpsError(admitting)
            self._warn(admitting)
        elif self._state is None and self._slots and not self._slots.show(self._stored):
            self._warn(
                f"The node is stored as {'open' if self._stored is None else 'closed'}, but the startd does not act "
                "on that: it has not been reconfigured, or a later file sets START. Ask for that state again."
            )
        elif self._stored is None and result["drain"]:
            takes = "only the jobs that the drain's START admits" if result["state"] == "open" else "no jobs"
            self._warn(f"The node is draining ({result['drain']}), and takes {takes}. {_how_to_cancel()}")
        elif self._stored is None and result["reason"] is not None:
            self._warn(f"The node takes no jobs: {result['reason']}.")
        elif self._stored is None and (downtime := downtime_in_force(self._file.folder)):
            self._warn(f"The node is open, but takes no jobs during its downtime ({downtime.in_words}).")
        elif self._stored is None and result["accepts_jobs"] is False:
            self._warn(
                "The node is open, but takes no jobs: its own START is false, or its slots are broken or unhealthy."
            )

    def _jobs(self) -> list[RunningJob]:
        return self._slots.jobs if self._slots else []

    def _jobs_still_run(self) -> str:
        return human.plural(len(self._jobs()), "job still runs", "jobs still run")

    def _ask_startd(self) -> Machine:
        self._wait(lambda _: True, self._timeout)
        if not self._slots:
            raise PoolOpsError("The startd gave no answer.")
        return self._slots

    def _wait(self, condition: Callable[[Machine], bool], seconds: float) -> bool:
        """Whether the startd's answer met the condition in time. It is an error if it gives none at the end."""
        for _ in attempts(growing(0.2, 5, 1.5), seconds):
            try:
                self._slots = self._startd.slots()
            except ProgramError as error:
                self._slots, silence = None, error
                self._context.progress("Waiting for the startd to answer")
            else:
                if condition(self._slots):
                    return True
        if self._slots is None:
            raise PoolOpsError(f"The startd does not answer, so nothing is known of its jobs: {silence}")
        return False


def short_id(global_id: str) -> str:
    """12.0 on ap1.example.org, for ap1.example.org#12.0#1700000000"""
    schedd, *rest = global_id.split("#")
    return f"{rest[0]} on {schedd}" if rest else global_id


def _waiting_for(jobs: list[RunningJob]) -> str:
    named = [f"{short_id(job.id).partition(' on ')[0]} of {(job.owner or 'unknown').partition('@')[0]}" for job in jobs]
    return f"Waiting for {human.plural(len(jobs), 'job')}: {human.listed(named, 3)}" if jobs else "No job is left"


def _how_to_cancel() -> str:
    return f"Wait for the drain to end, or cancel it with {spelled('cancel_drain')} or condor_drain -cancel."


def _in_diff(closing: Closing | None) -> str:
    if closing is None:
        return "open\n"
    return f"closed: {closing.reason}\n" + (
        f"admits canaries of {closing.canary_user}\n" if closing.canary_user else ""
    )


def _with_domain(user: str) -> str:
    return user if "@" in user else f"{user}@{knob('UID_DOMAIN')}"
