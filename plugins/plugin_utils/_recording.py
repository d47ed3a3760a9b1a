"""Recording, on the controller, what one run of Ansible changes on its hosts."""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants
from ansible.plugins.action import ActionBase, normal
from ansible.utils.display import Display

from ..module_utils._base.errors import InputError, PoolOpsError
from ..module_utils._base.rows import Row
from ..module_utils._base.texts import clip
from ..module_utils._declare.operations import Operation
from ..module_utils._declare.options import options_of, parse_request, request_for_view
from ..module_utils._services.changelog import folder as log
from ..module_utils._services.changelog.folder import KEEP_ENVIRONMENT, NO_LOG, Logged
from ..module_utils._services.changelog.log import prune, records_in
from ..module_utils._services.changelog.on_host import RECORDED_AS, HostLogged
from ..module_utils._services.changelog.recorder import append, header_line, outcome_line
from ..module_utils._services.changelog.records import (
    CHANGED,
    FAILED,
    FINISHED,
    HOST,
    OF_HOSTS,
    UNCHANGED,
    UNKNOWN,
    Outcome,
    host_entry,
    read_change,
)
from . import _catalogue
from ._declared import load

_RUNBOOKS = Path(__file__).resolve().parents[2] / "playbooks"


class RecordedAction(normal.ActionModule):
    """The action of a module that changes a host's configuration."""

    module: ClassVar[str]

    def run(self, tmp: None = None, task_vars: Any = None) -> Any:
        operation, run = load(_catalogue.OPERATIONS[self.module]), super().run
        try:
            return with_record(self, operation, self._task.args, task_vars, lambda: run(tmp, task_vars))
        except PoolOpsError as error:
            return {"failed": True, "msg": str(error)}


def with_record(
    action: ActionBase, operation: Operation[Any, Any], given: Mapping[str, Any], task_vars: Any, run: Callable[[], Any]
) -> Any:
    """The result of `run`, which executes the module. The record comes first, so that a killed run can be undone."""
    task = action._task
    request = _request(operation, given)
    # A module that is not recorded here, as one that runs in the background, keeps the log of its host.
    if request is None or not (what := request.in_words()) or task.check_mode or task.async_val:
        return run()
    settings = _log_settings(action, given, task_vars)
    host, folder = str(task.delegate_to or task_vars["inventory_hostname"]), log.folder_for(settings)
    record = folder and _Record(folder, settings.change_log_keep)
    change = None
    try:
        about = {**request.about(operation.name), "request": _digest(given)}
        change = record and record.begin(host, what, about, task_vars)
    except OSError as error:
        problem = f"The change log {folder} cannot be written: {error.strerror}."
        if settings.change_log and not request.undone():
            raise PoolOpsError(
                f"{problem} Nothing was changed. Mend it, or set change_log to another folder."
            ) from None
        Display().warning(f"{problem} So this change cannot be undone. Set change_log to another folder, or to none.")
    names = {RECORDED_AS: change or NO_LOG, KEEP_ENVIRONMENT: f"{settings.change_log_keep}s"}
    task.environment = [*(task.environment or []), names]
    result = run()
    if record and change:
        try:
            record.end(host, what, _outcome(result))
        except (OSError, PoolOpsError) as error:
            Display().warning(f"Change {change} shows as interrupted, and can be undone all the same: {error}")
    return result


def _request(operation: Operation[Any, Any], given: Mapping[str, Any]) -> HostLogged | None:
    """None for another kind of operation, and for options that the module will refuse."""
    if issubclass(operation.request, HostLogged):
        # A time of day, for one, may be good only in the host's zone.
        for parse in (parse_request, _in_part):
            with suppress(InputError):
                return parse(operation.request, {name: value for name, value in given.items() if value is not None})
    return None


def _in_part(request: Any, given: Mapping[str, Any]) -> Any:
    good = {}
    for name, value in given.items():
        with suppress(InputError):
            request_for_view(request, {name: value})
            good[name] = value
    if any(declared.required and name not in good for name, declared in options_of(request).items()):
        raise InputError("A required option is missing.")
    return request_for_view(request, good)


def _log_settings(action: ActionBase, given: Mapping[str, Any], task_vars: Any) -> Logged:
    """The variables serve all tasks of a playbook, so that they have one record."""
    values = {name: action._templar.template(task_vars.get(f"poolops_{name}")) for name in options_of(Logged)}
    values.update({name: given[name] for name in values if given.get(name) is not None})
    return parse_request(Logged, {name: value for name, value in values.items() if value not in (None, "")})


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]


def _outcome(result: Mapping[str, Any]) -> Outcome:
    written, reason = bool(result.get("change")), clip(str(result.get("msg", "")), 300)
    if result.get("unreachable") or "module_stdout" in result:
        return Outcome(UNKNOWN, True, reason)
    return (
        Outcome(FAILED, written, reason)
        if result.get("failed")
        else Outcome(CHANGED if written else UNCHANGED, written)
    )


class _Record:
    """That of this run, which Ansible's workers share through a marker in its temporary folder."""

    def __init__(self, folder: Path, keep: int) -> None:
        self._folder, self._keep, self._pid = folder, keep, os.getppid()
        self._marker = Path(constants.DEFAULT_LOCAL_TMP, f"poolops-change-{self._pid}-{_digest(folder)}")

    @contextmanager
    def _turn(self) -> Iterator[Row]:
        """The record's id, if there is one now, and the hosts that needed no change before there was."""
        with self._marker.open("a+", encoding="utf-8") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            shared = json.loads(file.read() or '{"id": null, "unchanged": []}')
            yield shared
            file.truncate(0)
            json.dump(shared, file)

    def begin(self, host: str, what: str, about: Row, task_vars: Any) -> str:
        entry = host_entry(host, what)._asdict()
        with self._turn() as shared:
            if shared["id"]:
                self._append(shared["id"], entry)
                return str(shared["id"])
            earlier = records_in(self._folder)
            change, file = log.create(self._folder)
            front_end = "runbook" if Path(task_vars.get("playbook_dir", "")).resolve() == _RUNBOOKS else "module"
            hosts = sorted({*map(str, task_vars.get("ansible_play_hosts_all", ()))} - {*shared["unchanged"]})
            run = {"hosts": hosts, "pid": self._pid, "marker": str(self._marker)}
            try:
                append(file, [header_line(OF_HOSTS, change, front_end, earlier, about), run, entry])
            except OSError:
                log.discard(self._folder, change, file)
                raise
            file.close()
            prune(self._folder, earlier, self._keep)
            shared["id"] = change
            return change

    def end(self, host: str, what: str, outcome: Outcome) -> None:
        """A run that has changed nothing leaves no record."""
        with self._turn() as shared:
            self._append(shared["id"], outcome_line(HOST, host, outcome, [what]))
            shared["written"] = shared.get("written") or outcome.written
            change = None if shared["written"] else read_change(self._folder, shared["id"])
            if change and change.state == FINISHED:
                shared["unchanged"] += [key.daemon for key, _, end in change.targets() if end.name == UNCHANGED]
                log.path_of(self._folder, shared["id"]).unlink()
                shared["id"] = None

    def _append(self, change: str, line: Row) -> None:
        with open(os.open(log.path_of(self._folder, change), os.O_WRONLY | os.O_APPEND), "wb") as file:
            append(file, [line])
