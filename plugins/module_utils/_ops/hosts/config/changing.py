"""The course of a change to one file: check, write, reconfigure, read back, and restore if a daemon is lost."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext

from ...._base.errors import PartialError, PoolOpsError, spelled
from ...._base.files import scratch_folder
from ...._base.human import listed
from ...._base.programs import ProgramError
from ...._base.waiting import attempts, growing, locked
from ...._declare.operations import Context
from ...._io.host.configuration import TOOL, Knobs
from ...._io.host.evictions import Evictions
from ...._io.host.folder import ConfigFile, Folders
from ...._io.host.master import DaemonLost, LocalDaemon, Master
from ...._io.host.plan import Plan, is_readable, refuse, waiting_faults
from ...._io.host.record import Record, Unconfirmed
from ...._io.pool.options import PoolOptions
from ...._model.config.contents import (
    altered_in,
    dropped_from,
    file_text,
    has_same_lines,
    is_as_written,
    is_ours,
    key_of,
    site_file_text,
)
from ...._model.config.site_file import has_conditions, marked, settings_in
from ...._model.policy.effects import BROKEN, effect
from ...._services.changelog.on_host import HostLog
from ...._services.policy.in_the_pool import foresee_in_the_pool
from ..restart.restarting import RESTARTABLE, Restart
from .doubts import describe, is_built_in, is_by_closing, misspellings, openings, overrides, surprises, unquoted
from .foresight import foresee_on_the_host
from .request import ConfigRequest, ConfigResult

_HARMFUL = ("lose_all_slots", "takes_no_job", "rejected", "hold", "remove")
_HIDDEN = "(hidden, since not everybody may read the file)"


def configure(request: ConfigRequest, context: Context, log: HostLog) -> ConfigResult:
    with scratch_folder() as scratch:
        change = Change(ConfigFile(Folders(scratch), request.name), request, context, log)
        try:
            change.make()
        except PoolOpsError as error:
            raise PartialError(str(error), dict(change.result)) from None
        return change.result


def _readable(text: str | None) -> str:
    """A file that somebody else wrote need not be UTF-8."""
    return (text or "").encode(errors="replace").decode()


class Change:
    def __init__(self, file: ConfigFile, request: ConfigRequest, context: Context, log: HostLog) -> None:
        self._file, self._request, self._context, self._log = file, request, context, log
        self._master = Master()
        self.result = ConfigResult(
            changed=False,
            path=file.path,
            dropped=[],
            altered=[],
            backup_file=None,
            reconfigured=False,
            restored=False,
            unconfirmed=False,
            daemons={},
            overridden=[],
            needs_restart=[],
            restarted=[],
            effects=[],
            quotas=[],
            unforeseen=[],
            policy=[],
        )

    def make(self) -> None:
        with self._turn():
            try:
                self._prepare()
            except PoolOpsError as error:
                raise PoolOpsError(f"{self._file.name} was not changed. {error}") from None
            if self._context.check:
                self._preview()
                return
            try:
                self._apply()
            except DaemonLost as error:
                self._restore(error)
            due = self._due()
            if not due or self._request.restart == "never":
                self._finish()
                return
        # Waiting for jobs holds up no other run.
        try:
            self._restart(due)
        except DaemonLost as error:
            with self._turn():
                self._restore(error)
        with self._turn():
            self._finish()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Runs take turns, also with those of the module node."""
        patience = 3 * self._request.timeout + self._request.settle + 60
        with nullcontext() if self._context.check else locked(self._file.folder, patience):
            self._record = Record(self._file.folder)
            yield

    def _prepare(self) -> None:
        """Nothing here changes the host."""
        request, file = self._request, self._file
        self._found = file.text()
        self._unconfirmed = self._record.unconfirmed.get(file.name)
        # What to go back to if a daemon is lost
        proven = self._fallback = self._unconfirmed.previous if self._unconfirmed else self._found
        self._is_private = self._found is not None and not file.is_readable_by_all()
        text = self._wanted()
        if request.state == "restored":
            text, self._fallback = self._earlier_text(), self._found
        self._settings = settings_in(request.site_text) if request.site_text else request.settings
        plan = self._plan = Plan(file, text, [self._found, proven], self._settings, request.settings)
        self._context.progress("Checking a staged copy")
        for blemish in plan.require_sound():
            self._context.warn(blemish)
        if not is_readable(file.staged(self._found)):
            self._master.root = plan.staged.root
        self._find_daemons()
        self._live = {name: self._master.knobs(daemon, plan.questions(name)) for name, daemon in self._asked().items()}
        self._reconfigures = bool(self._daemons) and (
            text != self._found or any(plan.lagging(name, live) for name, live in self._live.items())
        )
        self._judge_settings()
        self._judge_losses()
        if not self._daemons:
            self._context.warn(
                "HTCondor does not run here, so no daemon could prove the file. They read it at their start."
            )
        self._describe(self._daemons)
        self.result["unconfirmed"] = self._unconfirmed is not None

    def _earlier_text(self) -> str | None:
        """What `restored` brings back."""
        return self._fallback

    def _find_daemons(self) -> None:
        self._daemons = self._master.daemons()
        self._running = {name: daemon for name, daemon in self._daemons.items() if daemon.is_running}

    def _wanted(self) -> str | None:
        request, old = self._request, self._found if self._request.merge else None
        if request.state != "present":
            return None
        if request.site_text:
            return site_file_text(self._file.name, request.site_text)
        present = set(map(key_of, dropped_from(old, None)))
        missing = [name for name in request.drop if key_of(name) not in present]
        # A task that has dropped them runs again and again.
        if missing and self._context.front_end == "command":
            self._context.warn(f"{self._file.name} does not have {listed(missing)}, so that is not dropped.")
        if not request.settings and not request.use and len(missing) == len(request.drop):
            return old
        return file_text(self._file.name, request.settings, request.use, old, request.drop)

    def _asked(self) -> dict[str, LocalDaemon]:
        return {name: daemon for name, daemon in self._running.items() if daemon.address}

    def _judge_settings(self) -> None:
        request, plan = self._request, self._plan
        if request.state != "present":
            return
        staged = [plan.staged.seen_by(reader) for reader in plan.readers]
        refuse([text for knobs in staged if knobs.reader.subsystem == "STARTD" for text in openings(self._file, knobs)])
        found = self.result["overridden"] = overrides(self._file, self._settings_for, staged, self._live)
        for override in filter(is_by_closing, found):
            self._context.warn(f"The node is closed, so {override['name']} takes effect only when it is opened.")
        for override in filter(is_built_in, found):
            self._context.warn(describe(override))
        beaten = [describe(one) for one in found if not is_by_closing(one) and not is_built_in(one)]
        self._object(beaten, request.on_override == "warn", f"{spelled('on_override')} to warn")
        typos = misspellings(self._settings, plan.staged)
        self._object(typos, request.on_misspelling == "warn", f"{spelled('on_misspelling')} to warn")
        altered = {entry["name"] for entry in altered_in(self._found, plan.text)}
        numbers = [found for found in unquoted(request.settings, plan.staged.seen_by(TOOL)) if found[0] in altered]
        refuse([sentence for _, is_likely, sentence in numbers if is_likely])
        for _, _, sentence in numbers:
            self._context.warn(sentence)
        for warning in surprises(self._settings, plan.staged.seen_by(TOOL)):
            self._context.warn(warning)

    def _settings_for(self, knobs: Knobs) -> Mapping[str, str]:
        """A site's own file may set a knob only under a condition."""
        text = self._request.site_text
        if not text or not has_conditions(text):
            return self._settings
        return settings_in(text, self._file.staged(marked(text)).seen_by(knobs.reader).knobs)

    def _object(self, sentences: Collection[str], is_meant: bool, setting: str) -> None:
        if not is_meant:
            refuse(sentences, f"If that is meant, set {setting}.")
        for sentence in sentences:
            self._context.warn(sentence)

    def _judge_losses(self) -> None:
        """One refusal names them all, since one option overrules them all."""
        plan, asked, found = self._plan, self._asked(), self._found
        evictions = Evictions(self._master, plan.staged, self._context.warn)
        losses: list[str] = []
        if self._reconfigures:
            # A reconfig also makes live what others have left in their files.
            staged = [(daemon, plan.knobs_of(name)) for name, daemon in asked.items()]
            waiting = [
                text for one, knobs in staged for text in waiting_faults(self._master, one, knobs, plan.spared(knobs))
            ]
            refuse(dict.fromkeys(waiting), "A reconfig would make that live; mend it first.")
            losses += evictions.foresee(asked)
        if self._changes_file():
            losses += evictions.of_stopped_schedds(asked, plan.before)
        for sentence in losses:
            kind, ids = evictions.hits.get(sentence, ("evict", []))
            self.result["effects"].append(effect(kind, sentence, len(ids) or None, ids, is_refused=True))
        losses += self._judge_policy()
        is_foreign = found and found.strip() and not is_ours(found) and not has_same_lines(found, plan.text)
        if is_foreign and self._changes_file() and self._request.state != "restored":
            dropped = dropped_from(found, plan.text)
            lost = f", and it would lose {listed(dropped, 20)}" if dropped else ""
            losses.insert(0, f"{self._file.path} was not written by poolops{lost}.")
        self._require_force(losses)

    def _judge_policy(self) -> list[str]:
        """An error for one that is broken. Returns what needs force. Going back to an earlier text is never held up."""
        request, result = self._request, self.result
        if request.foresee == "none" or request.state == "restored" or not self._changes_file():
            return []
        self._context.progress("Foreseeing the effect")
        before = next(filter(is_readable, map(self._file.staged, [self._found, None])), self._plan.staged)
        outlook = foresee_on_the_host(self._master, self._asked(), before, self._plan.staged)
        # A file can be removed by force, although another one still names its transform.
        for one in outlook.effects if request.state == "absent" else ():
            one["kind"] = "remark" if one["kind"] == BROKEN else one["kind"]
        broken = dict.fromkeys(one["message"] for one in outlook.effects if one["kind"] == BROKEN)
        if request.foresee == "pool" and not broken:
            foresee_in_the_pool(PoolOptions(timeout=request.timeout), outlook)
        result["effects"] += {one["message"]: one for one in outlook.effects}.values()
        result.update({"quotas": outlook.quotas, "unforeseen": outlook.unforeseen, "policy": outlook.changes})
        refuse(broken)
        for sentence in outlook.unforeseen:
            self._context.warn(sentence)
        # Ansible shows a task's warnings, and not its result.
        for one in result["effects"] if self._context.front_end == "module" and request.foresee == "pool" else ():
            if one["kind"] in _HARMFUL and not one["is_refused"]:
                self._context.warn(one["message"])
        return list(dict.fromkeys(one["message"] for one in outlook.effects if one["is_refused"]))

    def _require_force(self, sentences: Collection[str]) -> None:
        self._object(sentences, self._request.force, spelled("force"))

    def _changes_file(self) -> bool:
        return self._plan.text != self._found

    def _text_to_keep(self) -> str | None:
        """A change of ours that is taken back needs no copy."""
        found = self._found if self._changes_file() else None
        return None if found and self._request.state == "restored" and is_as_written(self._file.name, found) else found

    def _report_change(self) -> None:
        found, text, kept = self._found, self._plan.text, self._text_to_keep()
        self.result["changed"] = self._changes_file() or self._reconfigures
        self.result["reconfigured"] = self._reconfigures
        self.result["restored"] = self._request.state == "restored" and self._changes_file()
        self.result["backup_file"] = None if kept is None else self._file.backup_path(kept)
        self.result["dropped"] = dropped_from(_readable(found), _readable(text))
        self.result["altered"] = altered_in(_readable(found), _readable(text))
        # What is restored may have been private too.
        is_hidden = self._is_private or (found is None and self._request.state == "restored")
        for entry in self.result["altered"] if is_hidden else ():
            entry.update({"before": entry["before"] and _HIDDEN, "after": _HIDDEN})
        if self._context.diff and not is_hidden:
            sides = {"before": found, "after": text}
            self.result["diff"] = {
                **{side: _readable(text) for side, text in sides.items()},
                **{f"{side}_header": "/dev/null" if text is None else self._file.path for side, text in sides.items()},
            }
        self._warn_of_the_file()

    def _report_no_loss(self) -> None:
        self.result.update({"dropped": [], "altered": [], "backup_file": None})

    def _warn_of_the_file(self) -> None:
        request, file, found, dropped = self._request, self._file, self._found, self.result["dropped"]
        if self._is_private and self._plan.text is not None:
            self._context.warn(f"Not everybody may read {file.path}. HTCondor's tools fail for those who may not.")
        merges = request.merge and request.state == "present" and not request.site_text
        if not found or not self.result["backup_file"] or merges:
            return
        # Ansible shows a task's warnings, and not its result.
        if dropped and request.state == "present" and self._context.front_end != "command":
            self._context.warn(f"{file.name} loses {listed(dropped, 20)}, since the task gives the whole file.")
        if is_ours(found) and not is_as_written(file.name, found):
            self._context.warn(f"{file.name} was edited by hand. That text is kept as {self.result['backup_file']}.")

    def _preview(self) -> None:
        self._report_change()
        if self._changes_file() and not self._file.is_writable():
            self._context.warn(
                f"The write would be denied: {self._file.path} cannot be changed. Does the task have become?"
            )
        self._note_start_values()
        due = self._due()
        if due and self._request.restart == "if_needed":
            for name in due:
                self._require_force(self._restarter(name).unprotected())
            self.result.update({"changed": True, "restarted": list(due), "needs_restart": []})

    def _note_start_values(self) -> None:
        for name, live in self._live.items():
            knobs, asked = self._plan.knobs_of(name), self._plan.questions(name)
            values = {
                knob: live[knob].value if knob in live else ""
                for knob in self._plan.start_knobs(name)
                if knob in asked and not (knob in live and live[knob].is_from_outside)
            }
            # Where the site's other daemons, such as SHARED_PORT, need a restart, so does the master.
            if knobs.reader.subsystem in RESTARTABLE:
                changing = {knob: value for knob, value in values.items() if value != knobs.value(knob)}
                self._record.note_start_values(self._running[name], self._file.name, changing)

    def _apply(self) -> None:
        plan, unconfirmed = self._plan, self._unconfirmed
        self._proven = sorted({*self._running, *(unconfirmed.daemons if unconfirmed else ())})
        if unconfirmed and unconfirmed.daemons and not self._daemons and plan.text == self._found != self._fallback:
            raise DaemonLost("The master has ended since an earlier run wrote the file.")
        self._log.writing(self._file.path, plan.text)
        if plan.text != self._found and not unconfirmed:
            self._record.unconfirmed[self._file.name] = Unconfirmed(self._found, self._proven)
        self._note_start_values()
        if self._changes_file() or self._reconfigures:
            # First, so that the next run can complete or undo what this one begins
            self._save()
        self._report_change()
        if self._changes_file():
            try:
                if (kept := self._text_to_keep()) is not None:
                    self._file.back_up(kept)
                (self._file.restore if self._request.state == "restored" else self._file.replace)(plan.text)
            except PoolOpsError:
                self.result.update({"changed": False, "reconfigured": False})
                self._report_no_loss()
                raise
        self._master.root = None
        if self._reconfigures or (unconfirmed and self._daemons):
            self._make_live()

    def _make_live(self) -> None:
        plan = self._plan
        if self._reconfigures:
            self._context.progress("Reconfiguring")
            try:
                self._master.reconfigure()
            except ProgramError as error:
                raise DaemonLost(f"The master cannot be reconfigured: {error}.") from None
        staying = {name: daemon for name, daemon in self._running.items() if name not in plan.dropped}
        self._read_back(plan, staying)
        # Those that an earlier run's change has ended must come back, unless somebody has switched them off since.
        lost = {name for name in self._proven if name in self._daemons and self._daemons[name].state != "Hold"}
        if starting := (lost | plan.added) - plan.dropped - staying.keys():
            self._context.progress(f"Waiting for {listed(sorted(starting))} to start")
            started = self._master.await_running(starting, self._request.timeout)
            staying.update({name: started[name] for name in starting})
        self._watch(staying)

    def _read_back(self, plan: Plan, daemons: Mapping[str, LocalDaemon]) -> None:
        """A daemon answers one request at a time, so one that gives the new values has got through its reconfig."""
        waiting = {name: "" for name, daemon in daemons.items() if daemon.address}
        for _ in attempts(growing(0.05, 1), self._request.timeout):
            self._require_alive(daemons)
            for name in list(waiting):
                try:
                    lagging = plan.lagging(name, self._master.knobs(daemons[name], plan.questions(name)))
                except ProgramError as error:
                    waiting[name] = str(error)
                    continue
                waiting[name] = f"{name} has not taken up {listed(sorted(lagging))}"
                if not lagging:
                    del waiting[name]
            if not waiting:
                return
        raise DaemonLost(
            f"{self._request.timeout} s after the reconfig, {next(iter(waiting.values()))}. If it is only busy, raise "
            f"{spelled('timeout')}."
        )

    def _require_alive(self, daemons: Mapping[str, LocalDaemon]) -> bool:
        """An error if one has ended. False if the master does not say."""
        try:
            now = self._master.daemons()
        except ProgramError:
            return False
        ended = [name for name, old in daemons.items() if name not in now or now[name].pid != old.pid]
        if ended:
            raise DaemonLost(f"{'MASTER' if not now else listed(ended)} ended after the reconfig.")
        self._describe(now)
        return True

    def _watch(self, daemons: Mapping[str, LocalDaemon]) -> None:
        """A daemon uses some knobs only at its next round of work."""
        self._context.progress("Watching the daemons")
        answers = [self._require_alive(daemons) for _ in attempts(growing(1, 1), self._request.settle)]
        if not answers[-1]:
            raise DaemonLost("The master no longer answers.")

    def _restore(self, cause: DaemonLost) -> None:
        """Always ends with an error."""
        file = self._file
        if file.text() != self._plan.text or self._plan.text == self._fallback:
            raise PoolOpsError(f"{cause} This run has no earlier text of {file.name} to go back to.")
        self._context.progress("Restoring the earlier file")
        self._log.restoring(file.path, self._fallback)
        file.restore(self._fallback)
        self.result.update({"changed": True, "restored": True, "needs_restart": []})
        self._report_no_loss()
        self.result.pop("diff", None)
        said = f"{cause} {file.path} is {'removed again' if self._fallback is None else 'restored'}"
        logs = f"The logs in {self._plan.file.staged(self._fallback).seen_by(TOOL).value('LOG')} may say why."
        back = Plan(file, self._fallback, [self._plan.text])
        try:
            if self._daemons:
                self._master.revive()
                self._master.reconfigure()
                names = (self._running.keys() | (set(self._proven) & self._daemons.keys())) - back.dropped
                daemons = self._master.await_running(names, self._request.timeout)
                self._read_back(back, {name: daemons[name] for name in names})
        except PoolOpsError as error:
            raise PoolOpsError(f"{said}, but HTCondor has not recovered, and needs your help: {error} {logs}") from None
        if self._request.state != "restored":
            self._record.unconfirmed.pop(file.name, None)
        self._save()
        raise PoolOpsError(f"{said}{', and the daemons run with that' if self._daemons else ''}. {logs}")

    def _due(self) -> dict[str, list[str]]:
        due = self._record.due_restarts(
            self._running.values(), lambda name, knob: self._plan.knobs_of(name).value(knob), self._file.name
        )
        self.result["needs_restart"] = [{"daemon": name, "knobs": knobs} for name, knobs in due.items()]
        return due

    def _restarter(self, name: str) -> Restart:
        return Restart(self._master, name, self._plan.staged.daemons, self._request, False, self._context)

    def _restart(self, due: Collection[str]) -> None:
        for name in due:
            restart = self._restarter(name)
            self._require_force(restart.unprotected())
            self.result["changed"] = True
            survival = restart.carry_out()
            self.result["restarted"].append(name)
            if survival["interrupted"]:
                self._context.warn(f"The restart of {name} interrupted the jobs {listed(survival['interrupted'])}.")
        self._find_daemons()
        self._watch(self._running)

    def _finish(self) -> None:
        self._due()
        keeps = self._request.provisional and self._request.state != "restored"
        if self._file.name in self._record.unconfirmed and not keeps:
            del self._record.unconfirmed[self._file.name]
            self._save()
        elif self.result["restarted"]:
            self._save()

    def _save(self) -> None:
        self._record.forget_ended(self._running)
        self._record.save()
        self.result["unconfirmed"] = self._file.name in self._record.unconfirmed

    def _describe(self, daemons: Mapping[str, LocalDaemon]) -> None:
        self.result["daemons"] = {name: daemon.pid for name, daemon in daemons.items() if daemon.is_running}
