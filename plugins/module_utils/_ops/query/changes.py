"""`change_info`: what was changed, when, by whom and why."""

from __future__ import annotations

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, NamedTuple, TypedDict

from ..._base import human
from ..._base.errors import InputError, excerpt, spelled
from ..._base.inputs import words
from ..._base.rows import Row
from ..._base.times import iso_time
from ..._declare.front_ends import Command
from ..._declare.kinds import Count, Moment, Raw, RawList
from ..._declare.operations import Context, Operation
from ..._declare.options import option
from ..._declare.results import Doc
from ..._declare.views import Column, Table, View
from ..._io.pool.discovery import schedds_called
from ..._model.classad.expressions import readable
from ..._services.changelog.folder import DEFAULT_FOLDER, ENVIRONMENT, Folder, folder_to_read, time_of
from ..._services.changelog.log import ChangeId, Record, find_change, records_in, runs_of
from ..._services.changelog.records import (
    CHANGED,
    FACTORY,
    FINISHED,
    HOST,
    JOB,
    UNKNOWN,
    Change,
    Entry,
    Key,
    Outcome,
    UnreadableError,
    read_change,
)
from ..._services.changelog.words import change_words, id_ranges, summary

_OUTCOMES = (CHANGED, "unchanged", "skipped", "failed", UNKNOWN)
_JOB_ID = re.compile(
    r"(?:(?P<schedd>[\w.@+-]+)#)?(?P<cluster>\d{1,10})"
    r"(?:\.(?P<first>\d{1,10})(?:-(?:(?P=cluster)\.)?(?P<last>\d{1,10}))?)?(?(schedd)(?:#\d+)?)",
    re.ASCII,
)


class _Job(NamedTuple):
    """Without `procs`, it is a whole cluster."""

    schedd: str | None
    cluster: int
    procs: range | None

    def is_target(self, key: Key) -> bool:
        cluster, _, proc = key.target.partition(".")
        if key.kind not in (JOB, FACTORY) or int(cluster) != self.cluster:
            return False
        if self.procs is not None and not (proc and int(proc) in self.procs):
            return False
        return not self.schedd or bool(schedds_called(self.schedd, [key.daemon]))


def _job(value: object) -> _Job:
    if isinstance(value, float):
        raise InputError(f'put {value} in quotes, as in "12.10": YAML reads an unquoted 12.10 as the number 12.1')
    match = _JOB_ID.fullmatch(str(value).strip())
    if not match:
        raise InputError(f'{excerpt(value)} is neither a cluster such as 12 nor a job such as "12.3" or ap1#12.3')
    procs = range(int(match["first"]), int(match["last"] or match["first"]) + 1) if match["first"] else None
    return _Job(match["schedd"], int(match["cluster"]), procs)


@dataclass(frozen=True)
class ChangeInfoRequest:
    job: _Job | None = option(
        Raw.then(_job, "JOB"),
        refuse_null=True,
        doc='Only the changes to this job or cluster, such as V("12.3"), V(12.0-9), V(12) or V(ap1#12.3), with their '
        "values.",
    )
    owner: list[str] | None = option(
        RawList.then(words),
        refuse_null=True,
        aliases=["owners"],
        doc="Only the changes to these users' settings and jobs, such as V(alice), with their values.",
    )
    change: str | None = option(ChangeId, refuse_null=True, doc="Only the change with this id, with its values.")
    since: float | None = option(
        Moment, doc="Only the changes from this time on, such as V(12h), V(yesterday) or V(2026-03-01T08:00Z)."
    )
    until: float | None = option(Moment, doc="Only the changes before this time.")
    limit: int = option(Count, 50, doc="The most changes to list. The latest are kept.")
    change_log: str | None = option(
        Folder,
        env=ENVIRONMENT,
        doc=[
            "The folder of the change log.",
            f"Falls back on the environment variable E({ENVIRONMENT}), and then on {DEFAULT_FOLDER}.",
        ],
    )

    def wants_targets(self) -> bool:
        return bool(self.job or self.owner or self.change)


class Targets(TypedDict):
    kind: Annotated[str, Doc("V(job), V(factory), V(host), or the setting of a user.")]
    daemon: Annotated[str, Doc("The schedd, the negotiator or the host.")]
    owner: Annotated[str | None, Doc("The jobs' owner, or the user. Null for a host, and if it could not be read.")]
    ids: Annotated[list[str], Doc("The jobs, the cluster, the user, or in words what was done on the host.")]
    action: Annotated[str | None, Doc("What was done to the jobs' state, such as V(held) or V(released); or null.")]
    before: Annotated[Row, Doc("Each attribute's expression as text, or null if it was missing; a setting's value.")]
    after: Annotated[Row, Doc("The same, as it was planned.")]
    outcome: Annotated[str, Doc("One of the keys of RV(changes[].counts).")]
    reason: Annotated[str | None, Doc("Why they were not changed as planned, or null.")]


class ChangeRow(TypedDict):
    id: Annotated[str, Doc("For M(poolops.htcondor.job_undo).", sample="20260301-080000-3fa2")]
    time: Annotated[str, Doc("When it began, in UTC.")]
    operation: Annotated[str, Doc("The module that made it, also behind a command or a runbook.")]
    front_end: Annotated[str, Doc("V(module), V(command) or V(runbook).")]
    user: Annotated[str, Doc("The account that ran it; under sudo, as in V(carol as root).")]
    host: Annotated[str, Doc("Where it ran.")]
    identity: Annotated[str | None, Doc("The subject of the token, if one was given; else null.")]
    awx_job: Annotated[str | None, Doc("The id of its job in AWX, or null.")]
    reason: Annotated[str | None, Doc("The reason that was given, or null.")]
    summary: Annotated[str, Doc("What it set out to do to the chosen targets.", sample="8 jobs of bob: held")]
    state: Annotated[str, Doc("V(finished), V(running) or V(interrupted).")]
    counts: Annotated[
        dict[str, int],
        Doc("The chosen targets by outcome: changed, unchanged, skipped, failed, and unknown unless it has finished."),
    ]
    undoes: Annotated[str | None, Doc("For an undo, the change that it undoes; else null.")]
    continues: Annotated[str | None, Doc("For a rerun, the unfinished change that it continues; else null.")]
    undone_by: Annotated[list[str], Doc("The undos of this change.")]
    targets: Annotated[
        list[Targets], Doc("With O(job), O(owner) or O(change), the chosen targets, grouped. Else empty.")
    ]


class ChangeInfoResult(TypedDict):
    changes: Annotated[list[ChangeRow], Doc("The latest first.")]
    truncated: Annotated[bool, Doc("Whether O(limit) left out earlier ones.")]
    change_log: Annotated[str, Doc("The folder that was read.")]


def list_changes(request: ChangeInfoRequest, context: Context) -> ChangeInfoResult:
    folder = folder_to_read(request.change_log)
    records = records_in(folder)
    only = request.change and find_change(folder, records, request.change).header.id
    undone_by: dict[str, list[str]] = {}
    rows: list[ChangeRow] = []
    for record in reversed(records):
        change_id, header = record.id, record.header
        if len(rows) > request.limit:
            break
        if header and header.undoes:
            undone_by.setdefault(header.undoes, []).insert(0, change_id)
        when = header.time if header else time_of(change_id)
        if only not in (None, change_id) or when < (request.since or 0) or when >= (request.until or math.inf):
            continue
        try:
            rows += _row(folder, records, change_id, request, undone_by)
        except UnreadableError as error:
            context.incomplete.add(f"change {change_id}", "could not be read", str(error))
    return {"changes": rows[: request.limit], "truncated": len(rows) > request.limit, "change_log": str(folder)}


def _row(
    folder: Path, records: Sequence[Record], change_id: str, request: ChangeInfoRequest, undone_by: dict[str, list[str]]
) -> Iterator[ChangeRow]:
    """Its row, unless it has none of the chosen targets."""
    mentions = f'"{request.job.cluster}' if request.job else ""
    change = read_change(folder, change_id, mentions.encode())
    groups = _chosen(change, request) if change else []
    if change is None or not groups:
        return
    header, counts = change.header, Counter[str]()
    runs = [run.header.id for run in runs_of(records, change)]
    for _, outcome, ids in groups:
        counts[outcome.name] += len(ids)
    yield ChangeRow(
        id=header.id,
        time=iso_time(header.time),
        operation=header.operation,
        front_end=header.front_end,
        user=header.user,
        host=header.host,
        identity=header.identity,
        awx_job=header.awx_job,
        reason=header.reason,
        summary=summary((entry, len(ids)) for entry, _, ids in groups),
        state=change.state,
        counts={name: counts[name] for name in _OUTCOMES},
        undoes=header.undoes,
        continues=runs[runs.index(change_id) - 1] if runs[0] != change_id else None,
        undone_by=[undo for run in runs for undo in undone_by.get(run, [])],
        targets=_targets(groups) if request.wants_targets() else [],
    )


def _chosen(change: Change, request: ChangeInfoRequest) -> list[tuple[Entry, Outcome, list[str]]]:
    groups: dict[tuple[int, Outcome], tuple[Entry, Outcome, list[str]]] = {}
    if (owners := request.owner) is not None:
        theirs = [entry for entry in change.entries if any(_belongs_to(entry, owner) for owner in owners)]
        change = replace(change, entries=theirs)
    for key, entry, outcome in change.targets():
        if request.job is None or request.job.is_target(key):
            groups.setdefault((id(entry), outcome), (entry, outcome, []))[2].append(key.target)
    return list(groups.values())


def _belongs_to(entry: Entry, user: str) -> bool:
    """A job's Owner may have no domain, and a setting may be that of an accounting name such as physics.alice."""
    (own, _, own_domain), (name, _, domain) = (entry.owner or "").partition("@"), user.partition("@")
    if entry.kind in (JOB, FACTORY):
        return own == name and (not own_domain or domain.lower() in ("", own_domain.lower()))
    return f".{own}".endswith(f".{name}") and domain.lower() in ("", own_domain.lower())


def _targets(groups: Iterable[tuple[Entry, Outcome, list[str]]]) -> list[Targets]:
    def values(entry: Entry, state: Row) -> Row:
        if entry.kind == HOST:
            return {}
        if entry.kind not in (JOB, FACTORY):
            return {entry.kind: state["value"]}
        return {name: text and readable(text) for name, text in state["attributes"].items()}

    merged: dict[str, Targets] = {}
    for entry, outcome, ids in groups:
        found = Targets(
            kind=entry.kind,
            daemon=entry.daemon,
            owner=entry.owner,
            ids=[],
            action=entry.after.get("action"),
            before=values(entry, entry.before),
            after=values(entry, entry.after),
            outcome=outcome.name,
            reason=outcome.reason,
        )
        merged.setdefault(json.dumps(found), found)["ids"].extend(ids)
    return list(merged.values())


def _change_line(row: ChangeRow) -> Row:
    counts = row["counts"]
    results = [row["state"]] if row["state"] != FINISHED else []
    if row["state"] == FINISHED and counts[CHANGED] < sum(counts.values()):
        results = [f"{human.count(count)} {outcome}" for outcome, count in counts.items() if count]
    if row["continues"]:
        results.append(f"continues {row['continues']}")
    if row["undone_by"]:
        results.append(f"undone by {row['undone_by'][-1]}")
    return {
        **row,
        "who": f"AWX job {row['awx_job']}" if row["awx_job"] else f"{row['user']} on {row['host'].partition('.')[0]}",
        "result": ", ".join(results) or "done",
        "why": f"undo of {row['undoes']}" if row["undoes"] else row["reason"],
    }


def _target_line(change: str, targets: Targets) -> Row:
    ids = f"factory {targets['ids'][0]}" if targets["kind"] == FACTORY else None
    if targets["kind"] == JOB:
        ranges = id_ranges(map(int, job.split(".")) for job in targets["ids"])
        ids = human.listed(ranges) if len(ranges) <= 3 else f"{ranges[0]} and others, {len(targets['ids']):,} in all"
    if targets["kind"] == HOST:
        return {**targets, "id": change, "ids": None, "change": ", ".join(targets["ids"])}
    change_in_words = change_words(targets["kind"], targets["action"], targets["before"], targets["after"])
    return {**targets, "id": change, "ids": ids, "change": change_in_words}


def changes_view(result: ChangeInfoResult, request: ChangeInfoRequest, check: bool) -> View:
    rows = result["changes"]
    if not rows:
        narrowed = request.wants_targets() or request.since or request.until
        return View(f"The log in {result['change_log']} has no {'such ' if narrowed else ''}change.")
    columns = [
        *(
            Column("id", "Change"),
            Column("time", "When", human.local_time, spare=1),
            Column("who", "Who", often_alike=True),
        ),
        *(Column("summary", "What"), Column("result", "Outcome"), Column("why", "Why", optional=True, max_width=60)),
    ]
    details = [
        *(Column("id", "Change"), Column("daemon", "On", often_alike=True), Column("owner", "Owner", optional=True)),
        *(
            Column("ids", "Jobs", optional=True),
            Column("change", "What"),
            Column("outcome", "Outcome", often_alike=True),
        ),
        Column("reason", below=True),
    ]
    tables = [
        Table("Changes", [_change_line(row) for row in rows], columns),
        Table("In detail", [_target_line(row["id"], some) for row in rows for some in row["targets"]], details),
    ]
    headline = f"{human.plural(len(rows), 'change')}, the latest at {human.local_time(rows[0]['time'])}."
    notes = [f"There are earlier ones; raise {spelled('limit')} to see them."] if result["truncated"] else []
    return View(headline, tables, notes)


CHANGE_INFO = Operation(
    "change_info",
    ChangeInfoRequest,
    ChangeInfoResult,
    run=list_changes,
    view=changes_view,
    summary="List the changes to HTCondor jobs, users and hosts that the change log has",
    description=[
        "Says who changed what, when and why. It reads only the log's folder, and asks no daemon.",
        "A change to hosts has no values here, since the earlier texts stay on them. Its undo shows them as a diff.",
        "The log has the writes of this collection that were made with it, and not those of other tools.",
    ],
)
CHANGES_COMMAND = Command(
    "changes",
    CHANGE_INFO,
    "List what was changed, when, by whom and why",
    arguments=("job",),
    examples=[
        ("See what was done last night", "poolops changes --since 16h"),
        ("See who changed a job, and its values before", "poolops changes 12.3"),
        ("Show one change in full", "poolops changes --change 20260301-080000-3fa2"),
    ],
)
