"""What happened to a job and when: its submission, its runs and holds, and our own changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...._base.errors import PoolOpsError
from ...._base.human import duration
from ...._model.job.endings import evicted_by, exit_in_words
from ...._model.job.status import HELD, REMOVED
from ...._model.run import EVICTED, FAILED, FINISHED, STOPPED
from ...._services.changelog.folder import change_ids, time_of
from ...._services.changelog.records import CHANGED, JOB, Key, read_change
from ...._services.changelog.words import change_words
from .case import NOT_STARTED, RUNNING_RUN, Case, Try, safe_text
from .result import Event

# The clocks of this host and of a schedd may differ by so many seconds.
_SKEW = 3600
# A change of these shows only their names.
_PRIVATE = ("args", "arguments", "env", "environment")


def timeline(case: Case, changes: Sequence[Event]) -> list[Event]:
    submitted, first = int(case.number("QDate")), int(case.number("JobStartDate"))
    waited = f", and waited {duration(first - submitted)} for its first start" if first >= submitted > 0 else ""
    events: list[Event] = [{"time": submitted, "event": f"Submitted{waited}"}] if submitted else []
    events += [{"time": one.run.start, "event": _in_words(one, case)} for one in case.tries]
    entered = int(case.number("EnteredCurrentStatus"))
    last = case.tries[-1] if case.tries else None
    has_said = last is not None and last.was_held and entered <= last.run.end + 2
    if case.status == HELD and not has_said:
        events.append({"time": entered, "event": "Held"})
    elif case.status == REMOVED and not (last and last.outcome == STOPPED):
        events.append({"time": entered, "event": "Removed"})
    return sorted([*events, *changes], key=lambda event: event["time"])


def _in_words(one: Try, case: Case) -> str:
    run, machine = one.run, "the access point" if one.run.slot == case.schedd else one.machine
    if one.outcome == RUNNING_RUN:
        return f"Started on {machine}"
    if one.outcome == NOT_STARTED:
        ending = "was held before it started" if one.was_held else "did not start"
        return f"Was given a slot on {machine}, and {ending}"
    exited = f"ended with {exit_in_words(run.exit_code, run.exit_signal, explained=False)}"
    by = evicted_by(one.code)
    endings = {FINISHED: exited, FAILED: exited, EVICTED: f"was evicted by {by}" if by else "was evicted"}
    return f"Ran on {machine} for {duration(run.seconds)}, and {endings.get(one.outcome, f'was {one.outcome}')}"


def our_changes(folder: Path | None, cases: Sequence[Case]) -> dict[int, list[Event]]:
    """By the `id` of each case. A record that cannot be read is noted in the cases that it may be about."""
    events: dict[int, list[Event]] = {id(case): [] for case in cases}
    if folder is None or not cases:
        return events
    since = min(case.number("QDate") for case in cases) - _SKEW
    clusters = {case.id[0] for case in cases}
    mentioning = f'"{clusters.pop()}.'.encode() if len(clusters) == 1 else b""
    try:
        changes = [change for change in change_ids(folder) if time_of(change) >= since]
    except PoolOpsError as error:
        changes = []
        for case in cases:
            case.missing.append(str(error))
    for change in changes:
        try:
            for case, event in _events(folder, change, mentioning, cases):
                events[id(case)].append(event)
        except PoolOpsError:
            for case in (case for case in cases if time_of(change) >= case.number("QDate") - _SKEW):
                case.missing.append(f"The change {change} may be about it, and cannot be read.")
    return events


def _events(folder: Path, name: str, mentioning: bytes, cases: Sequence[Case]) -> Iterator[tuple[Case, Event]]:
    change = read_change(folder, name, mentioning)
    if change is None:
        return
    header = change.header
    for entry in (entry for entry in change.entries if entry.kind == JOB):
        for case in (case for case in cases if case.schedd == entry.daemon):
            job = "{}.{}".format(*case.id)
            outcome = change.exceptions.get(Key(JOB, case.schedd, job))
            if entry.targets.get(job, "") != case.ad["GlobalJobId"] or (outcome and not outcome.written):
                continue
            edits = entry.after["attributes"]
            shown = {
                key: text
                for key, text in edits.items()
                if key.lower() not in _PRIVATE and not key.startswith("Poolops")
            }
            words = [f"set {key}" for key in edits if key.lower() in _PRIVATE]
            words.append(safe_text(change_words(JOB, entry.after["action"], entry.before["attributes"], shown)))
            doubt = " (not confirmed)" if outcome and outcome.name != CHANGED else ""
            why = f" ({safe_text(header.reason)})" if header.reason else ""
            what = f"{'Undo' if header.undoes else 'Change'} {header.id} by {header.user}{why}"
            yield case, {"time": int(header.time), "event": f"{what}: {', '.join(filter(None, words))}{doubt}"}
