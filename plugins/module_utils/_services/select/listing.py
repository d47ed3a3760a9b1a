"""Listing and counting jobs, in a queue or in a history."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..._base.errors import spelled
from ..._base.rows import Row, group
from ..._declare.kinds import Count, Flag
from ..._declare.options import option
from ..._io.pool.daemons import Daemon
from ..._io.pool.pool import Pool
from ..._model.classad.kinds import Grouping, Projection
from ..._model.job.fields import DERIVED, DETAILS, Derived, Fields
from ..._model.job.vocabulary import resembled_attribute
from ..._model.owner import Owner, labels
from .selection import Selection, SelectionOptions


@dataclass(frozen=True)
class EvaluationOptions:
    evaluate: bool = option(
        Flag,
        True,
        doc=[
            "Whether an attribute that is an expression, such as C(Requirements), is evaluated. It is then null if it "
            "needs the other side of a match.",
            "With V(false) it is returned as its text. Literal values keep their types.",
        ],
    )


@dataclass(frozen=True)
class ListingOptions(EvaluationOptions):
    group_by: list[str] | None = option(
        Grouping,
        excludes=["projection"],
        doc=[
            "Count instead of listing. Gives a row for each combination of these attributes' values, with its "
            "C(count), largest first.",
            "Excludes O(projection).",
        ],
    )


@dataclass(frozen=True)
class JobListingOptions(ListingOptions):
    """What job_info and job_history_info show of the selected jobs."""

    projection: list[str] | None = option(
        Projection,
        doc=[
            "The attributes to return, evaluated and spelled as they are asked for; V(*) stands for all. A missing "
            "one is null. Every job also has C(id) and C(schedd).",
            "Here and in O(group_by), these lower-case names are worked out for you. C(status) is the name of the "
            "status, C(hold_name) the name of the hold code, and C(hold_cause) the hold reason with its paths, hosts, "
            "times and numbers folded, but for an errno or an HTTP status.",
        ],
    )
    details: bool = option(
        Flag,
        False,
        doc=[
            "Add to each job its C(name) (C(Out) without C(.stdout) and its last C(_) part), C(hold_reason), "
            "C(hold_name), C(matched_site) (C(MATCH_EXP_JOB_GLIDEIN_CMSSite)), C(machine) (of its current run, else of "
            "its last), and its progress as C(events), C(hours) and C(events_per_second) (from C(ChirpCMSSWEvents) and "
            "C(ChirpCMSSWElapsed)).",
            "What a job does not have is null. With this option, O(group_by) takes these names too.",
        ],
    )
    limit: int | None = option(
        Count,
        doc=[
            "Take at most this many jobs, before any grouping.",
            "From the history these are the last ones written. From a queue the schedd chooses which.",
        ],
    )


@dataclass(frozen=True)
class ListingRequest(SelectionOptions, JobListingOptions):
    pass


@dataclass(frozen=True)
class Listing:
    """What job_info and job_history_info are asked for."""

    selection: Selection
    fields: Fields
    group_by: Sequence[str] | None
    limit: int | None

    @classmethod
    def of(
        cls, request: ListingRequest, always: Sequence[str], default: Sequence[str], derived: Mapping[str, Derived]
    ) -> Listing:
        names = next(names for names in (request.group_by, request.projection, default) if names is not None)
        names = [*names, *_to_tell_owners_apart(request.group_by or ())]
        if request.details:
            derived = {**derived, **DETAILS}
            names = [*names, *DETAILS] if request.group_by is None else names
        fields = Fields([*always, *names], derived, request.evaluate)
        return cls(Selection.of(request), fields, request.group_by, request.limit)

    @property
    def constraint(self) -> str:
        return self.selection.constraint()

    def name_warnings(self, result: Mapping[str, Any]) -> list[str]:
        """About names such as request_memory that are null in every row, and resemble an attribute."""
        rows = result.get("jobs") or result.get("groups") or [{}]
        return [
            f"{spelled('projection' if self.group_by is None else 'group_by')}: no job of the result has {name}. "
            f"Did you mean {meant}?"
            for name in self.fields.plain
            if all(found.get(name, "") is None for found in rows) and (meant := resembled_attribute(name))
        ]

    def to_fetch(self) -> int:
        """One job past the limit shows whether the limit cut anything off."""
        return -1 if self.limit is None else self.limit + 1

    def result(self, jobs: list[Row], order: Callable[[Row], Any]) -> Row:
        kept = sorted(jobs, key=order)[: self.limit]
        found = {"jobs": kept} if self.group_by is None else {"groups": _grouped([(j, 1) for j in kept], self.group_by)}
        return {**found, "count": len(kept), "truncated": len(kept) < len(jobs)}


def count_jobs(
    pool: Pool,
    schedds: Sequence[Daemon],
    constraint: str,
    group_by: Sequence[str],
    derived: Mapping[str, Derived] = DERIVED,
    evaluate: bool = True,
) -> list[Row]:
    names = [*group_by, *_to_tell_owners_apart(group_by)]
    answers = pool.serve(schedds, partial(count_schedd, pool, constraint, Fields(names, derived, evaluate), names))
    return _grouped([(found, found["count"]) for groups in answers.values() for found in groups], group_by)


def _to_tell_owners_apart(group_by: Sequence[str]) -> list[str]:
    names = set(map(str.lower, group_by))
    return ["User"] if "owner" in names and "user" not in names else []


def _grouped(counted: Sequence[tuple[Row, int]], group_by: Sequence[str]) -> list[Row]:
    """Two people of one name have a group each, whose Owner is their name in full."""
    if _to_tell_owners_apart(group_by):
        key = next(name for name in group_by if name.lower() == "owner")
        owners = [Owner.of(found[key], found["User"]) for found, _ in counted]
        called = labels(owners)
        counted = [
            (found if called[owner] == owner.name else {**found, key: called[owner]}, count)
            for owner, (found, count) in zip(owners, counted)
        ]
    return group(counted, group_by)


def count_schedd(pool: Pool, constraint: str, fields: Fields, group_by: Sequence[str], schedd: Daemon) -> list[Row]:
    """In a child."""
    counted = pool.connect(schedd).count(constraint, fields.attributes)
    return group(((fields.row(ad, schedd.name), size) for ad, size in counted), group_by)


def by_id(job: Row) -> tuple[str, int, int]:
    cluster, proc = job["id"].split(".")
    return job["schedd"], int(cluster), int(proc)
