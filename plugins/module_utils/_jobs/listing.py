"""Listing and counting the jobs in the queues."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from .._errors import option, spelled
from .._inputs import positive
from .._pool.ads import grouping, projection
from .._pool.daemons import Daemon
from .._pool.pool import Pool
from .._rows import Row, group
from .details import DETAILS
from .fields import DERIVED, Derived, Fields
from .scope import readable_schedds
from .selection import Selection
from .vocabulary import resembled_attribute

_DEFAULT_PROJECTION = (
    "Owner",
    "status",
    "JobStatus",
    "QDate",
    "EnteredCurrentStatus",
    "Cmd",
    "RequestCpus",
    "RequestMemory",
    "RemoteHost",
    "HoldReason",
    "HoldReasonCode",
    "HoldReasonSubCode",
)


@dataclass(frozen=True)
class Listing:
    """What job_info and job_history_info are asked for."""

    selection: Selection
    fields: Fields
    group_by: Sequence[str] | None
    limit: int | None

    @classmethod
    def from_options(
        cls, options: Mapping[str, Any], always: Sequence[str], default: Sequence[str], derived: Mapping[str, Derived]
    ) -> Listing:
        with option("limit"):
            limit = None if options["limit"] is None else positive(options["limit"])
        group_by = grouping(options)
        names = projection(options, default) if group_by is None else group_by
        if options["details"]:
            derived = {**derived, **DETAILS}
            names = [*names, *DETAILS] if group_by is None else names
        fields = Fields([*always, *names], derived, options["evaluate"])
        return cls(Selection.from_options(options), fields, group_by, limit)

    @property
    def constraint(self) -> str:
        return self.selection.constraint()

    def name_warnings(self, result: Row) -> list[str]:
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
        found = {"jobs": kept} if self.group_by is None else {"groups": group(((j, 1) for j in kept), self.group_by)}
        return {**found, "count": len(kept), "truncated": len(kept) < len(jobs)}


def job_info(pool: Pool, options: Mapping[str, Any]) -> Row:
    listing = Listing.from_options(options, ["id", "schedd"], _DEFAULT_PROJECTION, DERIVED)
    result = _listed(pool, readable_schedds(pool, listing.selection), listing, options["evaluate"])
    pool.warnings += listing.name_warnings(result)
    return result


def _listed(pool: Pool, schedds: Sequence[Daemon], listing: Listing, evaluate: bool) -> Row:
    if listing.group_by is not None and listing.limit is None:
        groups = count_jobs(pool, schedds, listing.constraint, listing.group_by, listing.fields.derived, evaluate)
        return {"groups": groups, "count": sum(found["count"] for found in groups), "truncated": False}

    def read(schedd: Daemon) -> list[Row]:
        ads = pool.connect(schedd).query(listing.constraint, listing.fields.projection(), listing.to_fetch())
        return [listing.fields.row(ad, schedd.name) for ad in ads]

    return listing.result([job for jobs in pool.serve(schedds, read).values() for job in jobs], by_id)


def count_jobs(
    pool: Pool,
    schedds: Sequence[Daemon],
    constraint: str,
    group_by: Sequence[str],
    derived: Mapping[str, Derived] = DERIVED,
    evaluate: bool = True,
) -> list[Row]:
    fields = Fields(group_by, derived, evaluate)
    answers = pool.serve(schedds, partial(count_schedd, pool, constraint, fields, group_by))
    return group(((found, found["count"]) for groups in answers.values() for found in groups), group_by)


def count_schedd(pool: Pool, constraint: str, fields: Fields, group_by: Sequence[str], schedd: Daemon) -> list[Row]:
    """In a child."""
    counted = pool.connect(schedd).count(constraint, fields.attributes)
    return group(((fields.row(ad, schedd.name), size) for ad, size in counted), group_by)


def by_id(job: Row) -> tuple[str, int, int]:
    cluster, proc = job["id"].split(".")
    return job["schedd"], int(cluster), int(proc)
