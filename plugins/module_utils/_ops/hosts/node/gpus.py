"""Closing and opening single GPUs of this host's execution point."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import NamedTuple

from ...._base import human
from ...._base.errors import InputError, PoolOpsError, excerpt, spelled
from ...._base.programs import ProgramError
from ...._base.times import iso_time
from ...._base.waiting import attempts, growing, locked
from ...._declare.operations import Context
from ...._io.host.closed_parts import GPUS_FILE, OFFLINE, gpus_in, gpus_text
from ...._io.host.closing_file import ClosingFile, renewed
from ...._io.host.master import Master, prefixed
from ...._model.closed_parts import device_ids, gpu_attributes
from ...._model.slot import GPUS_REASON, Closing
from ...._services.changelog.on_host import HostLog
from .request import Gpu, NodeRequest
from .startd import Startd, refuse_harmful_edits


class Devices(NamedTuple):
    """What the startd says. One that was offline when it started is `offline` and not `assigned`."""

    assigned: set[str]
    offline: set[str]
    jobs: Mapping[str, list[str]]
    reasons: set[str]

    def show(self, closed: Mapping[str, Closing]) -> bool:
        reason = gpu_attributes(closed)[GPUS_REASON] if closed else ""
        return self.reasons == {reason} and not (self.assigned - self.offline) & closed.keys()


class Gpus:
    def __init__(self, request: NodeRequest, context: Context, log: HostLog) -> None:
        self._request, self._context, self._log = request, context, log
        self._startd, self._file = Startd(), ClosingFile(GPUS_FILE)
        self.before = self.stored = self._read()
        self._named: list[str] = []
        self._devices: Devices | None = None
        self.changed = False

    def _read(self) -> dict[str, Closing]:
        return gpus_in(self._file.text(), self._file.path)

    def bring_into_state(self, wanted: Mapping[str, Closing] | None = None) -> None:
        """Without `wanted`, as the request says."""
        request = self._request
        if request.state is None or (not request.gpus and wanted is None):
            if self.stored or request.gpus:
                self._wait(lambda _: True, request.timeout)
                self._named = [self._resolved(given) for given in request.gpus]
            return
        with nullcontext() if self._context.check else locked(self._file.folder, 2 * request.timeout + 60):
            self.before = self.stored = self._read()
            self._wait(lambda _: True, request.timeout)
            self._named = [self._resolved(given) for given in request.gpus] or sorted({*self.before, *(wanted or ())})
            self._change(self._wanted() if wanted is None else dict(wanted))
        self._explain()
        if request.state == "empty" and not self._context.check:
            self._empty()

    def _resolved(self, given: str) -> str:
        """HTCondor's id is the start of the UUID that nvidia-smi shows."""
        known = sorted({*self._answer().assigned, *self._answer().offline, *self.stored})
        same = [gpu for gpu in known if gpu.lower() == given.lower()]
        found = same or [gpu for gpu in known if given.lower().startswith(f"{gpu.lower()}-")]
        if len(found) != 1:
            has = f"It has {human.listed(known, 16)}." if known else "Its startd has no GPUs with ids."
            raise InputError(f"{spelled('gpus')}: this node has no GPU {excerpt(given)}. {has}", "gpus")
        return found[0]

    def _wanted(self) -> dict[str, Closing]:
        request, wanted = self._request, dict(self.before)
        for gpu in self._named:
            if request.state == "open":
                wanted.pop(gpu, None)
            else:
                wanted[gpu] = renewed(wanted.get(gpu), request.reason, request.closed_by, time.time())
        return dict(sorted(wanted.items()))

    def _change(self, wanted: dict[str, Closing]) -> None:
        text = gpus_text(wanted, prefixed(Master(), "STARTD_ATTRS", OFFLINE)) if wanted else None
        if text == self._file.text() and self._answer().show(wanted):
            return
        refuse_harmful_edits(self._context.warn)
        self._log.writing(self._file.path, text)
        self._file.store(text, self._context.check, self._context.warn)
        self.changed, self.stored = True, wanted
        if self._context.check:
            return
        self._startd.reconfigure()
        if not self._wait(lambda devices: devices.show(wanted), self._request.timeout):
            raise PoolOpsError(
                f"The startd has not taken up the change to {self._file.path} within {self._request.timeout} s. Either "
                f"it denies us condor_reconfig, or a later file sets {OFFLINE} or STARTD_ATTRS."
            )

    def _explain(self) -> None:
        devices = self._answer()
        for gpu in (gpu for gpu in self._named if gpu not in self.stored and gpu in devices.offline):
            if gpu not in devices.assigned:
                self._context.warn(
                    f"{gpu} was offline when the startd started, so it comes back only with a restart of the startd: "
                    "poolops restart startd"
                )
            elif not (self._context.check and gpu in self.before):
                self._context.warn(f"{gpu} stays offline, since the site's own {OFFLINE} lists it.")

    def _empty(self) -> None:
        def is_empty(devices: Devices) -> bool:
            if not self._read().keys() >= set(self._named):
                raise PoolOpsError("Somebody opened the GPU while we waited for its job. It stays open.")
            self._context.progress(f"Waiting for the jobs on {human.listed(self._named)}")
            return not any(map(devices.jobs.get, self._named))

        if not self._wait(is_empty, self._request.wait_timeout.seconds_left()):
            raise PoolOpsError(
                f"Jobs still run on {human.listed(self._named)}, and no new one starts there. Run again, raise "
                f"{spelled('wait_timeout')}, or evict them with poolops vacate."
            )

    def _wait(self, condition: Callable[[Devices], bool], seconds: float) -> bool:
        """As for the node, it is an error if the startd gives no answer at the end."""
        for _ in attempts(growing(0.2, 5, 1.5), seconds):
            self._devices = None
            with suppress(ProgramError):
                self._devices = self._ask()
            if self._devices and condition(self._devices):
                return True
        self._answer()
        return False

    def _answer(self) -> Devices:
        """What the startd said when it was last asked."""
        if self._devices is None:
            raise PoolOpsError("The startd does not answer, so nothing is known of its GPUs.")
        return self._devices

    def _ask(self) -> Devices:
        assigned, offline, reasons = set[str](), set[str](), set[str]()
        jobs: dict[str, list[str]] = {}
        names = ("AssignedGPUs", "OfflineGPUs", "GlobalJobId", GPUS_REASON)
        for own, out, job, reason in self._startd.rows([f'{name} ?: ""' for name in names]):
            assigned.update(device_ids(own))
            offline.update(device_ids(out))
            reasons.add(reason)
            for gpu in set(device_ids(own)) if job else ():
                jobs.setdefault(gpu, []).append(job)
        return Devices(assigned, offline, jobs, reasons)

    def rows(self) -> list[Gpu]:
        return [self._row(gpu, self.stored.get(gpu)) for gpu in sorted({*self._named, *self.stored})]

    def _row(self, gpu: str, closing: Closing | None) -> Gpu:
        devices = self._devices
        would_return = devices and self._context.check and gpu in self.before and gpu in devices.assigned
        is_offline = devices and gpu in devices.offline and not would_return
        return {
            "id": gpu,
            "state": "closed" if closing else "offline" if is_offline else "open",
            "reason": closing.reason if closing else None,
            "closed_by": closing.by if closing else None,
            "closed_at": iso_time(closing.at) if closing and closing.at else None,
            "jobs": devices.jobs.get(gpu, []) if devices else None,
        }
