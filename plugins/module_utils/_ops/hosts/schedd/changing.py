"""Closing this host's schedds to new submissions, and opening them."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress

from ...._base.errors import PartialError, PoolOpsError
from ...._base.files import scratch_folder
from ...._base.human import listed
from ...._base.programs import ProgramError
from ...._base.times import iso_time
from ...._base.waiting import locked, wait_for
from ...._declare.operations import Context
from ...._io.host.closed_parts import REQUIREMENTS, SCHEDD_FILE, schedd_text
from ...._io.host.closing_file import ClosingFile, closing_in, renewed
from ...._io.host.configuration import Configuration
from ...._io.host.evictions import Evictions
from ...._io.host.folder import Folders
from ...._io.host.master import LocalDaemon, Master, prefixed, queued
from ...._io.host.plan import refuse, waiting_faults
from ...._model.closed_parts import device_ids
from ...._model.slot import CLOSED, REASON, Closing
from ...._services.changelog.on_host import HostLog
from .request import Queue, ScheddRequest, ScheddResult


def manage_schedd(request: ScheddRequest, context: Context, log: HostLog) -> ScheddResult:
    def wanted(present: Closing | None) -> Closing | None:
        return None if request.state == "open" else renewed(present, request.reason, request.closed_by, time.time())

    return _run(request, context, log, wanted)


def put_back(_path: str, text: str | None, log: HostLog, context: Context, _force: bool) -> bool:
    closing = None if text is None else closing_in(text)
    return _run(ScheddRequest(state="closed" if closing else "open"), context, log, lambda _: closing)["changed"]


def _run(
    request: ScheddRequest, context: Context, log: HostLog, wanted: Callable[[Closing | None], Closing | None]
) -> ScheddResult:
    with scratch_folder() as scratch:
        schedds = Schedds(Folders(scratch).configuration(), request, context, log)
        try:
            if request.state:
                schedds.change(wanted)
            schedds.look()
        except PoolOpsError as error:
            if not schedds.changed:
                raise
            raise PartialError(str(error), schedds.result()) from None
        return schedds.result()


class Schedds:
    def __init__(self, configuration: Configuration, request: ScheddRequest, context: Context, log: HostLog) -> None:
        self._configuration, self._request, self._context, self._log = configuration, request, context, log
        self._master, self._file = Master(), ClosingFile(SCHEDD_FILE)
        self._names = [name for name, reader in configuration.daemons.items() if reader.subsystem == "SCHEDD"]
        self._before = self._stored = self._file.closing()
        if not self._names and not self._stored:
            raise PoolOpsError("This host's DAEMON_LIST has no schedd. Run this on an access point.")
        self._queues: list[Queue] = []
        self.changed = False

    def _running(self) -> list[LocalDaemon]:
        daemons = self._master.daemons()
        return [daemons[name] for name in self._names if name in daemons and daemons[name].is_running]

    def change(self, wanted: Callable[[Closing | None], Closing | None]) -> None:
        """The file comes first, so that a schedd that is down starts in the right state."""
        check, timeout = self._context.check, self._request.timeout
        with nullcontext() if check else locked(self._file.folder, 2 * timeout + 60):
            self._before = self._file.closing()
            closing, running = wanted(self._before), self._running()
            text = schedd_text(closing, prefixed(self._master, "SCHEDD_ATTRS", REQUIREMENTS)) if closing else None
            if text == self._file.text() and all(self._shows(schedd, closing) for schedd in running):
                self._stored = closing
                return
            self._refuse_harmful_edits(running)
            self._log.writing(self._file.path, text)
            self._file.store(text, check, self._context.warn)
            self.changed, self._stored = True, closing
            if check:
                return
            for schedd in running:
                self._master.tool("condor_reconfig", "-addr", schedd.address)
            if not wait_for(lambda: all(self._shows(schedd, closing) for schedd in running), timeout):
                raise PoolOpsError(
                    f"The state is stored in {self._file.path}, but the schedd has not taken it up within {timeout} s. "
                    f"Either it denies us condor_reconfig, or a later file sets {REQUIREMENTS} or SCHEDD_ATTRS."
                )

    def _refuse_harmful_edits(self, running: list[LocalDaemon]) -> None:
        """A schedd that does not answer takes no reconfig either."""
        evictions = Evictions(self._master, self._configuration, self._context.warn)
        for schedd in running:
            with suppress(ProgramError):
                knobs = self._configuration.seen_by(self._configuration.daemons[schedd.name])
                refuse(
                    waiting_faults(self._master, schedd, knobs) or list(evictions.by_schedd(schedd)),
                    "That edit waits in the configuration, and the reconfig would make it live. Nothing was changed; "
                    "take it back first, or run condor_reconfig if it is meant.",
                )

    def _ask(self, schedd: LocalDaemon, attribute: str) -> str:
        return self._master.tool("condor_status", "-direct", schedd.address, "-schedd", "-af", attribute).strip()

    def _shows(self, schedd: LocalDaemon, closing: Closing | None) -> bool:
        with suppress(ProgramError):
            names = self._master.knobs(schedd, [REQUIREMENTS]).get(REQUIREMENTS)
            refuses = bool(names and CLOSED in device_ids(names.value))
            reason = self._ask(schedd, f'{REASON} ?: ""')
            return (refuses, reason) == ((True, closing.reason) if closing else (False, ""))
        return False

    def look(self) -> None:
        running = self._running()
        if stopped := [name for name in self._names if name not in {schedd.name for schedd in running}]:
            self._context.incomplete.add(listed(stopped), "does not run", "it will start in the state that is stored")
        for schedd in running:
            if self._request.state is None and not self._shows(schedd, self._stored):
                self._context.warn(
                    f"{schedd.name} does not act on the state that is stored: it has not been reconfigured, or a later "
                    f"file sets {REQUIREMENTS}. Ask for that state again."
                )
            try:
                self._queues.append(self._queue(schedd))
            except ProgramError as error:
                self._context.incomplete.add(schedd.name, "did not tell of its jobs", str(error))

    def _queue(self, schedd: LocalDaemon) -> Queue:
        """The totals in a schedd's ad lag, and leave out DAGMan's own jobs."""
        name = self._ask(schedd, "Name")
        states = list(queued(self._master, schedd, "true", "JobStatus", "DAG_NodesTotal").values())
        query = ("-pool", schedd.address, "-name", name, "-allusers", "-factory", "-af", "ClusterId")
        return {
            "name": name,
            "running": sum(status in ("2", "6", "7") for status, _ in states),
            "idle": sum(status == "1" for status, _ in states),
            "held": sum(status == "5" for status, _ in states),
            "jobs": len(states),
            "dags": sum(nodes != "undefined" for _, nodes in states),
            "factories": len(self._master.tool("condor_q", *query).split()),
        }

    def result(self) -> ScheddResult:
        stored = self._stored
        result: ScheddResult = {
            "changed": self.changed,
            "state": "closed" if stored else "open",
            "reason": stored.reason if stored else None,
            "closed_by": stored.by if stored else None,
            "closed_at": iso_time(stored.at) if stored and stored.at else None,
            "schedds": self._queues,
        }
        if self._context.diff:
            before, after = (f"closed: {one.reason}\n" if one else "open\n" for one in (self._before, stored))
            result["diff"] = {"before": before, "after": after}
        return result
