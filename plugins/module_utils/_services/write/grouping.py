"""Alike jobs of a write together, so that a person can judge 100,000 of them in a few lines."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Annotated, TypedDict

from ..._base import human
from ..._base.redaction import without_secrets
from ..._base.rows import Row, as_number
from ..._base.table import printable
from ..._declare.results import Doc
from ..._model.classad.expressions import readable
from ..._model.job.holds import hold_cause, hold_name
from ..._model.job.status import HELD, status_name
from ..changelog.words import id_ranges
from .actions import FORCE_OUT, REMOVE
from .job import CHANGED, FAILED, SKIPPED, UNCHANGED, Job
from .operation import Work
from .predicted_effects import BY_THE_MACHINE, OUT_OF_MEMORY, USAGE

_ORDER = (FAILED, CHANGED, SKIPPED, UNCHANGED)
_LONGEST_VALUE = 60
_MAX_DIFF_GROUPS = 200
_RANGES_IN_A_HEADING = 5
# Works that differ only in their jobs' ids
Twins = list[Work]


class JobGroup(TypedDict):
    outcome: Annotated[str, Doc("V(changed), V(unchanged), V(skipped) or V(failed).")]
    count: Annotated[int, Doc("The number of jobs.")]
    owner: Annotated[str, Doc("Their owner.")]
    schedd: Annotated[str, Doc("Their schedd.")]
    ids: Annotated[list[str], Doc("Their ids and ranges of ids, such as V(8.0-8.1199).")]
    state: Annotated[str, Doc("Their status before the write, and for held jobs the cause.")]
    change: Annotated[str | None, Doc("What was planned for them, or null.")]
    final: Annotated[bool, Doc("Whether that is their removal, which cannot be undone.")]
    reason: Annotated[str | None, Doc("Why that was not done or nothing was planned, or null.")]
    foreseen: Annotated[str | None, Doc("What HTCondor will do with them after the write, or null.")]
    note: Annotated[str | None, Doc("What else there is to know, such as why no output was kept, or null.")]
    rule: Annotated[str | None, Doc("The rule of a triage that took them, or null.")]


def twins_among(works: Iterable[Work]) -> list[Twins]:
    """Such works share their objects, so this is quick, and all that follows is done once for each kind."""
    twins: dict[Hashable, Twins] = {}
    for work in works:
        job, ending = work.job, work.ending
        last = ending and ending.last and (id(ending.last.texts), ending.last.status)
        ended = ending and (ending.outcome, ending.reason, ending.loss, last)
        twins.setdefault((id(job.values), id(job.texts), id(work.plan), job.hold_reason, ended), []).append(work)
    return list(twins.values())


def groups_of(twins: Sequence[Twins]) -> list[JobGroup]:
    """Failures first, and then the largest group of each outcome."""
    groups = [_group(alike) for alike in _gathered(twins, _likeness)]
    return sorted(groups, key=lambda group: (_ORDER.index(group["outcome"]), -group["count"]))


def diff_of(twins: Sequence[Twins]) -> Row:
    """One entry for the jobs of an owner and a schedd that get exactly the same change."""

    def change(work: Work) -> Hashable:
        return work.job.schedd, work.job.text("Owner"), *(tuple(state.items()) for state in work.states())

    changes = [alike for alike in _gathered(twins, change) if alike[0][0].states()[0]]
    sides: tuple[list[str], list[str]] = ([], [])
    for alike in changes[:_MAX_DIFF_GROUPS]:
        work, count = alike[0][0], sum(map(len, alike))
        whose = f" ({human.plural(count, 'job')} of {work.job.text('Owner')})" if count > 1 else ""
        heading = printable(f"{work.job.schedd} {some_ranges(_ranges(alike), _RANGES_IN_A_HEADING)}{whose}")
        for lines, state in zip(sides, work.states()):
            lines.append(f"{heading}\n")
            lines.extend(f"  {key} = {printable(readable(text or 'undefined'))}\n" for key, text in state.items())
    if more := sum(len(some) for alike in changes[_MAX_DIFF_GROUPS:] for some in alike):
        sides[1].append(f"... and other changes to {human.plural(more, 'more job')}\n")
    return {"before": "".join(sides[0]), "after": "".join(sides[1])}


def some_ranges(ranges: Sequence[str], most: int) -> str:
    """8.0-8.9, 12.0; or where there are more than `most`, the first ones and the last: 8.0-8.9, 12.0 ... 990.0"""
    return ", ".join(ranges) if len(ranges) <= most else f"{', '.join(ranges[: most - 1])} ... {ranges[-1]}"


def _gathered(twins: Sequence[Twins], likeness: Callable[[Work], Hashable]) -> list[list[Twins]]:
    gathered: dict[Hashable, list[Twins]] = {}
    for some in twins:
        gathered.setdefault(likeness(some[0]), []).append(some)
    return list(gathered.values())


def _likeness(work: Work) -> Hashable:
    """Jobs are alike even if their values differ, or the paths, hosts and numbers in what is said of them."""
    job, plan = work.job, work.plan
    said = (hold_cause(_why_not(work)), hold_cause(work.foreseen()), hold_cause(plan.details.get("note")))
    change = (*_shown_edits(work), *work.steps())
    return job.schedd, job.text("Owner"), work.outcome, work.operation.rule, job.status, _cause(job), change, said


def _group(alike: Sequence[Twins]) -> JobGroup:
    examples = [some[0] for some in alike]
    work = examples[0]
    edits = [_edit(name, examples) for name in _shown_edits(work)]
    return {
        "outcome": work.outcome,
        "count": sum(map(len, alike)),
        "owner": work.job.text("Owner"),
        "schedd": work.job.schedd,
        "ids": _ranges(alike),
        "state": _state([example.job for example in examples]),
        "change": ", ".join([*edits, *work.steps()]) or None,
        "final": work.action() in (REMOVE, FORCE_OUT),
        "reason": _one_of(examples, _why_not),
        "foreseen": _one_of(examples, Work.foreseen),
        "note": _one_of(examples, lambda example: example.plan.details.get("note")),
        "rule": work.operation.rule,
    }


def _ranges(alike: Sequence[Twins]) -> list[str]:
    return id_ranges(work.job.id for some in alike for work in some)


def _why_not(work: Work) -> str | None:
    """Of a job that was changed as planned there is nothing to say, unless that was only to finish an earlier run."""
    if work.ending and work.ending.reason:
        return work.ending.reason
    return None if work.plan.outcome == CHANGED and (_shown_edits(work) or work.steps()) else work.plan.reason


def _one_of(examples: Sequence[Work], said: Callable[[Work], str | None]) -> str | None:
    first = said(examples[0])
    return first if all(said(work) == first for work in examples) else f"{examples[0].job.id}, for example: {first}"


def _ran_out_of_memory(job: Job) -> bool:
    return job.number("HoldReasonCode") in BY_THE_MACHINE and job.number("HoldReasonSubCode") == OUT_OF_MEMORY


def _cause(job: Job) -> str | None:
    if job.status != HELD:
        return None
    if _ran_out_of_memory(job):
        return "out of memory"
    return hold_cause(job.hold_reason) or hold_name(job.values["HoldReasonCode"])


def _state(jobs: Sequence[Job]) -> str:
    job = jobs[0]
    if job.status != HELD:
        return status_name(job.status) if job.status else "left the queue"
    if _ran_out_of_memory(job):
        used = [usage for one in jobs if (usage := as_number(one.values.get(USAGE)))]
        return "held: out of memory" + (f" (used {_span(used, human.megabytes)})" if used else "")
    # Where all have the same reason, its particulars are worth seeing.
    cause = (
        job.hold_reason if job.hold_reason and all(one.hold_reason == job.hold_reason for one in jobs) else _cause(job)
    )
    shown = without_secrets(cause) if cause else "held"
    return shown if shown.partition(" ")[0] == "held" else f"held: {shown}"


def _shown_edits(work: Work) -> list[str]:
    return [name for name in work.plan.edits if name not in work.operation.bookkeeping]


def _edit(name: str, examples: Sequence[Work]) -> str:
    """RequestMemory 1000 -> 8192"""
    old, other_old = _values([work.job.texts.get(name) or "undefined" for work in examples])
    new, other_new = _values([work.plan.edits[name].canonical for work in examples])
    old, new = human.where_they_differ(old, new, _LONGEST_VALUE)
    return f"{name} {old}{other_old} -> {new}{other_new}"


def _values(texts: Sequence[str]) -> tuple[str, str]:
    """The first value or the range of all, and a remark if there are others."""
    distinct = list(dict.fromkeys(texts))
    if len(distinct) > 1 and all(text.isdigit() for text in distinct):
        return _span([int(text) for text in distinct], str), ""
    return readable(distinct[0]), f" (or {human.plural(len(distinct) - 1, 'other value')})" if len(distinct) > 1 else ""


def _span(numbers: Sequence[float], show: Callable[[float], str]) -> str:
    return "..".join(dict.fromkeys([show(min(numbers)), show(max(numbers))]))
