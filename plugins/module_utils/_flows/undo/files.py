"""The module host_undo: giving this host's files the texts that they had before a change."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

from ..._base import human
from ..._base.errors import InputError, PartialError, PoolOpsError
from ..._base.files import scratch_folder
from ..._declare.kinds import Flag, Line, Names
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import CRITICAL, OK, WARNING, Column, Table, View
from ..._io.host.closed_parts import GPUS_FILE, SCHEDD_FILE, gpus_in
from ..._io.host.closing_file import CLOSING_FILE, closing_in
from ..._io.host.downtime_file import DOWNTIME_FILE
from ..._io.host.folder import Folders
from ..._io.host.tools import knob
from ..._ops.hosts.config import undoing as config
from ..._ops.hosts.downtime import planning as downtime
from ..._ops.hosts.node import changing as node
from ..._ops.hosts.schedd import changing as schedd
from ..._services.changelog.log import LATEST, ChangeId
from ..._services.changelog.on_host import ChangedSince, HostLog, HostLogged, HostRecorded, recorded
from ..._services.changelog.receipts import Earlier, Receipt, digest, read_receipt, receipts_in
from ..._services.changelog.records import CHANGED, FAILED, UNCHANGED

SKIPPED = "skipped"
# By the operation that changed a file, what writes an earlier text and makes it live. It says if it had to.
PUT_BACK: Mapping[str, Callable[[str, str | None, HostLog, Context, bool], bool]] = {
    "config": config.put_back,
    "downtime": downtime.put_back,
    "node": node.put_back,
    "schedd": schedd.put_back,
}


def _change_ids(words: Sequence[str]) -> list[str]:
    ids = [ChangeId.parse(word) for word in words]
    if LATEST in ids:
        raise InputError(f"{LATEST} is known only to the change log; give an id, or use the runbook undo_change")
    return ids


@dataclass(frozen=True)
class Forced:
    force: bool = option(
        Flag,
        False,
        added="0.3.0",
        doc="Put an earlier file of the configuration back although that evicts, holds or removes jobs. A file that "
        "was changed since is left alone all the same.",
    )


@dataclass(frozen=True)
class HostUndoRequest(Forced, HostLogged):
    changes: Sequence[str] = option(
        Names.then(_change_ids),
        required=True,
        doc="The id of the change. Of one that took several runs, those of all, the first one first.",
    )
    reason: str | None = option(Line, doc="Why, for the change log.")

    def in_words(self) -> str:
        return "earlier files put back"

    def undone(self) -> Sequence[str]:
        return self.changes


class FileOutcome(TypedDict):
    path: Annotated[str, Doc("The file.", sample="/etc/condor/config.d/50-limits.conf")]
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    reason: Annotated[str, Doc("What was done, or why not.")]


class _Changes(HostRecorded, total=False):
    changed: bool
    diff: list[dict[str, str]]


class HostUndoResult(_Changes):
    files: Annotated[list[FileOutcome], Doc("The files that the change wrote on this host, the last one first.")]


def _run(request: HostUndoRequest, context: Context, log: HostLog) -> HostUndoResult:
    result = HostUndoResult(changed=False, files=[])
    for path, earlier in reversed(_files_of(request.changes).items()):
        found = Earlier.read(earlier.operation, path)
        try:
            outcome, reason = _put_back(path, earlier, found, request, context, log)
        except PoolOpsError as error:
            log.settle(is_live=False)
            outcome, reason = SKIPPED if log.has_met_a_later_change else FAILED, str(error)
            result["changed"] |= Earlier.read(earlier.operation, path).text != found.text
        result["files"].append({"path": path, "outcome": outcome, "reason": reason})
        if outcome == SKIPPED:
            context.incomplete.add(path, "was changed since, and is left alone")
        elif outcome == CHANGED:
            result["changed"] = True
            if context.diff and all(one.mode & 0o444 == 0o444 for one in (found, earlier)):
                result.setdefault("diff", []).append(_diff(path, found, earlier))
    if failures := [f"{file['path']}: {file['reason']}" for file in result["files"] if file["outcome"] == FAILED]:
        raise PartialError(" ".join(failures), result)
    return result


def _files_of(changes: Sequence[str]) -> dict[str, Earlier]:
    """As they were before the first run that wrote them, unless somebody else came between two runs."""
    with scratch_folder() as scratch:
        folders = Folders(scratch).paths
    # A local file may name others. With a broken configuration that cannot be asked, and the undo is needed most.
    with suppress(PoolOpsError):
        folders += map(os.path.normpath, (knob("LOCAL_CONFIG_DIR") or "").replace(",", " ").split())
    files: dict[str, Earlier] = {}
    for receipt in filter(None, (read_receipt(one, change) for change in changes for one in dict.fromkeys(folders))):
        for name, earlier in receipt.files.items():
            path = os.path.join(receipt.folder, name)
            if path in files and digest(earlier.text) in files[path].left:
                files[path].left = earlier.left
            else:
                files[path] = earlier
    return files


def _put_back(
    path: str, earlier: Earlier, found: Earlier, request: HostUndoRequest, context: Context, log: HostLog
) -> tuple[str, str]:
    folder, name = os.path.split(path)
    receipts = [receipt for receipt in receipts_in(folder) if name in receipt.files]
    if _is_undone(request.changes[-1], name, receipts):
        # Whatever it has now, somebody wanted that.
        earlier.left = []
    log.take_back(earlier)
    try:
        log.require_as_left(found)
    except ChangedSince as error:
        by = [one.change for one in receipts if one.files[name].left == [digest(found.text)]]
        return SKIPPED, f"{error} Change {by[-1]} left it so." if by and by[-1] not in request.changes else str(error)
    if earlier.operation not in PUT_BACK:
        raise PoolOpsError("It was changed by a later release of poolops.htcondor; use that one.")
    # Also for a file that is as it was: a run that was killed may have left its daemons behind.
    changed = PUT_BACK[earlier.operation](path, earlier.text, log, context, request.force)
    log.settle(is_live=True)
    if found.text != earlier.text:
        return CHANGED, _effect(path, earlier.text, found.text)
    return (CHANGED, "daemons reconfigured") if changed else (UNCHANGED, "It is as it was before the change.")


def _effect(path: str, text: str | None, found: str | None) -> str:
    name = os.path.basename(path)
    if what := {CLOSING_FILE: "node", SCHEDD_FILE: "schedd"}.get(name):
        return f"the {what} is open" if text is None else f"the {what} is closed ({closing_in(text).reason})"
    if name == GPUS_FILE:
        return f"closed: {human.listed(list(gpus_in(text, path)))}" if text else "no GPU is closed"
    if name == DOWNTIME_FILE:
        return "no downtime" if text is None else "the earlier downtime"
    return "removed" if text is None else "brought back" if found is None else "earlier text"


def _is_undone(change: str, name: str, receipts: Sequence[Receipt]) -> bool:
    others = [one for one in receipts if one.change != change]
    undos = (one for one in others if change in one.undoes and name in one.completed)
    return any(not _is_undone(one.change, name, others) for one in undos)


def _diff(path: str, found: Earlier, earlier: Earlier) -> dict[str, str]:
    sides = {"before": found.text, "after": earlier.text}
    return {
        **{side: (text or "").encode(errors="replace").decode() for side, text in sides.items()},
        **{f"{side}_header": "/dev/null" if text is None else path for side, text in sides.items()},
    }


def files_view(files: Sequence[Mapping[str, Any]], check: bool) -> View:
    """Rows that have `hosts` stand for the same file on all of those."""
    counts: Counter[str] = Counter()
    for file in files:
        counts[file["outcome"]] += len(file.get("hosts") or [None])
    words = {FAILED: "failed", SKIPPED: "left alone", UNCHANGED: "already as before"}
    rest = ", ".join(f"{human.count(counts[outcome])} {text}" for outcome, text in words.items() if counts[outcome])
    restored = human.plural(counts[CHANGED], "file") if counts[CHANGED] else "no file"
    rows = [
        {**file, "change": file["reason"], "reason": None} if file["outcome"] == CHANGED else file for file in files
    ]
    columns = [
        Column("hosts", "Hosts", lambda hosts: human.listed(hosts, 8), optional=True),
        *(Column("path", "File", optional=True), Column("outcome", "Outcome")),
        *(Column("change", "Afterwards", optional=True), Column("reason", below=True)),
    ]
    return View(
        f"{'Would restore' if check else 'Restored'} {restored}{f'; {rest}' if rest else ''}.",
        [Table("", rows, columns)],
        level=CRITICAL if counts[FAILED] else WARNING if counts[SKIPPED] else OK,
        names_the_gaps=True,
    )


NOTHING_KEPT = "The host has kept no file of this change: it was not written there, or has been pruned or tidied away."


def _view(result: HostUndoResult, _request: HostUndoRequest, check: bool) -> View:
    return files_view(result["files"], check) if result["files"] else View(NOTHING_KEPT, level=WARNING)


def _view_of_hosts(results: Mapping[str, Any], _request: HostUndoRequest, check: bool) -> View:
    """Hosts that are alike share a row, but each one that needs attention is named."""
    rows: dict[tuple[str, ...], dict[str, Any]] = {}
    for host, result in sorted(results.items()):
        trouble = result.get("msg")
        nothing = {"path": "", "outcome": FAILED if trouble else SKIPPED, "reason": trouble or NOTHING_KEPT}
        for file in result.get("files") or [nothing]:
            alone = host if file["outcome"] in (FAILED, SKIPPED) else ""
            rows.setdefault((alone, *file.values()), {**file, "hosts": []})["hosts"].append(host)
    order = (FAILED, SKIPPED, CHANGED, UNCHANGED)
    return files_view(sorted(rows.values(), key=lambda row: order.index(row["outcome"])), check)


HOST_UNDO = Operation(
    "host_undo",
    HostUndoRequest,
    HostUndoResult,
    run=recorded("host_undo", _run),
    view=_view,
    view_of_hosts=_view_of_hosts,
    summary="Undo a recorded change to a host's HTCondor configuration",
    description=[
        "Gives the files that a change wrote on this host their earlier texts, owners and modes, with the checks of "
        "the module that wrote them, and reconfigures the daemons. The runbook C(undo_change) runs it on each host of "
        "a change.",
        "A file that somebody has changed since is left alone, and named. Evictions, restarts and cancelled drains "
        "cannot be undone, and an undo restarts no daemon.",
        "It is a change like any other, and can be undone in its turn. A run that is killed is completed by the next.",
    ],
    notes=["It runs on the host, as the user who made the change; usually with C(become)."],
    requirements=["HTCondor's command-line tools, on Linux"],
    writes=True,
    added="0.3.0",
    main_key="files",
)
