"""Storing this host's downtime, having its startd take it up, and telling the collectors."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from ...._base import human
from ...._base.errors import InputError, PartialError, PoolOpsError, about_option, excerpt, spelled
from ...._base.files import scratch_folder
from ...._base.programs import ProgramError
from ...._base.waiting import attempts, growing, locked
from ...._declare.operations import Context
from ...._io.host.closing_file import CLOSING_FILE
from ...._io.host.configuration import Knobs, Reader
from ...._io.host.downtime_file import (
    DIGEST,
    DOWNTIME_FILE,
    DUE,
    POLICY_KNOB,
    RUNTIME_KNOB,
    digest_in,
    downtime_in,
    downtime_text,
)
from ...._io.host.faults import faults
from ...._io.host.folder import ConfigFile, Folders
from ...._io.host.plan import refuse
from ...._io.pool.options import PoolOptions
from ...._io.pool.pool import Pool
from ...._model.downtime import ADMITS, USUAL_RUNTIME, Downtime
from ...._services.changelog.on_host import HostLog
from ..node.startd import RECONFIGURE, Startd, refuse_harmful_edits
from .idle import idle_jobs
from .notice import Ad, Notice
from .request import CutJob, DowntimeRequest, DowntimeResult, IdleJobs
from .running import cut_jobs, figure
from .view import planned

_STARTD = Reader.of("STARTD")


def manage_downtime(request: DowntimeRequest, context: Context, log: HostLog) -> DowntimeResult:
    with _calendar(context, log, request.timeout, request.wanted_state is not None) as calendar:
        try:
            calendar.follow(request)
        except InputError:
            raise
        except PoolOpsError as error:
            if not calendar.changed:
                raise
            raise PartialError(str(error), calendar.result()) from None
    return calendar.result()


def put_back(_path: str, text: str | None, log: HostLog, context: Context, _force: bool) -> bool:
    """For undo: the file gets this very text, and the startd and the collectors follow."""
    with _calendar(context, log, DowntimeRequest().timeout, writes=True) as calendar:
        calendar.bring_in(text)
    if calendar.changed and (cut := calendar.result()["cut"]):
        context.warn(f"The downtime that comes back may cut {human.plural(len(cut), 'running job')}.")
    return calendar.changed


@contextmanager
def _calendar(context: Context, log: HostLog, timeout: int, writes: bool) -> Iterator[Calendar]:
    """Runs take turns with each other, and with those of `node` and `config`."""
    startd = Startd()
    with scratch_folder() as scratch:
        file = ConfigFile(Folders(scratch), DOWNTIME_FILE)
        with locked(file.folder, 2 * timeout + 60) if writes and not context.check else nullcontext():
            yield Calendar(file, startd, context, log, timeout)


class Calendar:
    def __init__(self, file: ConfigFile, startd: Startd, context: Context, log: HostLog, timeout: int) -> None:
        self._log = log
        self._file, self._startd, self._context, self._timeout = file, startd, context, timeout
        # The file's text, as it was found and as it is (in check mode, would be) now
        self._found = self._text = file.text()
        self._slots: Sequence[Ad] = []
        self._cut: list[CutJob] = []
        self._idle: IdleJobs | None = None
        self._announced: bool | None = None
        self.changed = False

    def follow(self, request: DowntimeRequest) -> None:
        if request.wanted_state is None:
            self._ask_startd()
            if not self._is_live():
                self._context.warn(
                    f"The startd does not act on what is stored: it has not been reconfigured since {self._file.path} "
                    f"changed. Run this again with {spelled('state')} {'present' if self._text else 'absent'}."
                )
            self._foresee()
            self._announce(only_asks=True)
        elif request.wanted_state == "absent":
            self.bring_in(None)
        else:
            stored = self._in(self._found)
            wanted = request.applied_to(stored, time.time())
            self.bring_in(downtime_text(wanted, self._knobs(None).names))

    def bring_in(self, text: str | None) -> None:
        """The file comes first, so that a startd that is down starts with it. A run that was killed is completed."""
        if text is not None:
            self._require_sound(text)
        with suppress(ProgramError):
            self._slots = self._startd.whole_ads()
        # Otherwise a run was killed after it had made this check, and its own edit would now count as harmful.
        if text != self._found and self._slots and self._is_live():
            refuse_harmful_edits(self._context.warn)
        self._log.writing(self._file.path, text)
        if text != self._found:
            self._store(text)
        if not self._slots:
            self._ask_startd()
        self._foresee()
        if not self._is_live():
            self.changed = True
            self._reconfigure()
        self._announce(only_asks=False)

    def result(self) -> DowntimeResult:
        before, stored = None, self._in(self._text)
        with suppress(PoolOpsError):  # A damaged file can be removed all the same.
            before = self._in(self._found)
        whole = [slot for slot in self._slots if slot.get("SLOTTYPE") != '"Dynamic"']
        # A backfill slot offers the resources of the other slots a second time.
        own = [slot for slot in whole if slot.get("BACKFILLSLOT") != "true"]
        result: DowntimeResult = {
            "changed": self.changed,
            "machine": whole[0]["MACHINE"].strip('"') if whole else None,
            "downtime": planned(stored) if stored else None,
            "replaced": planned(before) if before and before != stored else None,
            "cpus": sum(figure(slot, "TOTALSLOTCPUS") for slot in own) if whole else None,
            "gpus": sum(figure(slot, "TOTALSLOTGPUS") for slot in own) if whole else None,
            "running": len(self._running()) if whole else None,
            "cut": self._cut,
            "idle": self._idle,
            "announced": self._announced,
        }
        if self._context.diff:
            result["diff"] = {"before": _in_diff(before), "after": _in_diff(stored)}
        return result

    def _in(self, text: str | None) -> Downtime | None:
        return None if text is None else downtime_in(text, self._file.path)

    def _knobs(self, text: str | None) -> Knobs:
        return self._file.staged(text).seen_by(_STARTD)

    def _require_sound(self, text: str) -> None:
        self._file.require_read_once(text)
        knobs = self._knobs(text)
        if knobs.results([RUNTIME_KNOB])[RUNTIME_KNOB] in (None, "error"):
            with about_option("runtime"):
                raise InputError(
                    f"{excerpt(knobs.value(RUNTIME_KNOB))} is not a ClassAd expression for a number of seconds, such "
                    "as MaxHours * 3600"
                )
        for name, knob in knobs.knobs.items():
            is_bypassed = POLICY_KNOB.fullmatch(name) and knob.raw and ADMITS not in knob.raw and DUE not in knob.raw
            if is_bypassed and not knob.file.endswith(CLOSING_FILE):
                raise PoolOpsError(
                    f"{knob.name} is set in {knob.source}, which is read after {self._file.path}, so the startd would "
                    "not keep the downtime. Move that setting to an earlier file. Nothing was changed."
                )
        ours = [name for name, knob in knobs.knobs.items() if knob.file == self._file.path]
        refuse(faults(knobs, ours).values(), "Nothing was changed.")

    def _store(self, text: str | None) -> None:
        if not self._context.check:
            self._file.replace(text)
        elif not self._file.is_writable():
            self._context.warn(
                f"The write would be denied: {self._file.path} cannot be changed. Does the task have become?"
            )
        self._text, self.changed = text, True

    def _is_live(self) -> bool:
        return all(slot.get(DIGEST.upper()) == digest_in(self._text) for slot in self._slots)

    def _reconfigure(self) -> None:
        if self._context.check:
            if not self._startd.allows(RECONFIGURE):
                self._context.warn(
                    "The write would be denied: the startd does not allow us condor_reconfig, which needs "
                    "ADMINISTRATOR."
                )
            return
        stored = (
            f"The change is stored in {self._file.path}, and the startd takes it up at its next reconfig or restart"
        )
        try:
            self._startd.reconfigure()
        except ProgramError as error:
            raise PoolOpsError(f"{stored}: {error}") from None
        self._ask_startd(until_live=True)
        if not self._is_live():
            raise PoolOpsError(f"{stored}. It has not done so within {self._timeout} s; may we run condor_reconfig?")

    def _ask_startd(self, until_live: bool = False) -> None:
        for _ in attempts(growing(0.2, 5, 1.5), self._timeout):
            try:
                self._slots = self._startd.whole_ads()
            except ProgramError as error:
                self._slots, silence = [], error
                self._context.progress("Waiting for the startd to answer")
            else:
                if not until_live or self._is_live():
                    return
        if not self._slots:
            then = "It will read the change when it starts; run this again then, so that the collectors learn of it. "
            stored = then if self.changed and not self._context.check else ""
            raise PoolOpsError(f"The startd does not answer. {stored}({silence})")

    def _announce(self, only_asks: bool) -> None:
        """A downtime that is over needs no notice from a node that is back."""
        downtime, notice = self._in(self._text), Notice(self._slots)
        downtime = None if downtime and downtime.is_over(time.time()) else downtime
        failing = notice.update(downtime, digest_in(self._text), only_asks or self._context.check)
        self.changed |= notice.was_amiss and not only_asks
        if downtime:
            self._announced = not failing and not (only_asks and notice.was_amiss)
        if failing and downtime:
            self._context.warn(
                f"The startd keeps the downtime, but no notice of it is at {human.listed(failing)}. Without that, "
                "`poolops health` and `why` take the node for lost while it is switched off. Run this again once it is "
                "mended."
            )
        elif failing and not only_asks:
            self._context.warn(f"A notice of the downtime may be left at {human.listed(failing)}. Run this again.")
        elif downtime and not self._announced:
            self._context.warn(
                f"A collector has no notice of the downtime, as after its restart. Run this again with "
                f"{spelled('state')} present."
            )

    def _running(self) -> list[Ad]:
        """A slot for each job. That of a parallel job has the cores of all its slots here."""
        by_job: dict[str, Ad] = {}
        for slot in self._slots:
            if job := slot.get("GLOBALJOBID"):
                by_job[job] = {**slot, "CPUS": str(figure(slot, "CPUS") + figure(by_job.get(job, {}), "CPUS"))}
        return list(by_job.values())

    def _foresee(self) -> None:
        downtime, now, warn = self._in(self._text), time.time(), self._context.warn
        if downtime is None or downtime.is_over(now):
            return
        self._cut = cut_jobs(downtime, self._running(), self._knobs(self._text), now, warn)
        if self._context.front_end == "command":
            self._idle = self._idle_jobs(downtime)
        notice = downtime.start - downtime.signal
        if self.changed and 0 < (most := figure(self._slots[0], "MACHINEMAXVACATETIME")) < notice:
            warn(
                f"Jobs are killed {human.duration(most)} after their soft signal, and not {human.duration(notice)}, "
                "since that is the node's MachineMaxVacateTime."
            )
        if any(slot.get("DRAINING") == "true" and slot.get("REQUIREMENTS") != "false" for slot in self._slots):
            warn("A drain has a START of its own. While it lasts, jobs start whatever their runtime, and may be cut.")

    def _idle_jobs(self, downtime: Downtime) -> IdleJobs | None:
        """Only for the command. In a play, each of a thousand nodes would read every queue."""
        try:
            with Pool(PoolOptions()) as pool:
                idle = idle_jobs(pool, {self._slots[0]["NAME"].strip('"').split("@", 1)[-1]}, downtime)
                pool.note_gaps()
                self._context.incomplete.extend(pool.incomplete)
        except PoolOpsError as error:
            self._context.warn(f"What it means for idle jobs was not foreseen: {error}")
            return None
        return idle


def _in_diff(downtime: Downtime | None) -> str:
    if downtime is None:
        return "no downtime\n"
    facts = {
        **planned(downtime)["local"],
        "reason": downtime.reason,
        "runtime": "the usual attributes" if downtime.runtime == USUAL_RUNTIME else downtime.runtime,
        "default runtime": human.duration(downtime.default_runtime),
    }
    return "".join(f"{name}: {value}\n" for name, value in facts.items())
