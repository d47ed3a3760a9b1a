"""Listings of jobs and of ads, for people."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..._base import human
from ..._declare.views import LONGEST_SENTENCE, Column, Table, View, columns_of

_TIMES = (
    *("qdate", "enteredcurrentstatus", "enteredcurrentstate", "enteredcurrentactivity", "completiondate", "ended"),
    *("jobstartdate", "jobcurrentstartdate", "daemonstarttime", "lastheardfrom"),
)
_SHOWS: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(_TIMES, human.local_time),
    **dict.fromkeys(("requestmemory", "memoryusage", "memory", "totalmemory", "totalslotmemory"), human.megabytes),
    **dict.fromkeys(("requestdisk", "diskusage", "disk", "totaldisk", "totalslotdisk", "imagesize"), human.kilobytes),
    **dict.fromkeys(("remotewallclocktime", "remoteusercpu", "remotesyscpu", "committedtime"), human.duration),
}
# Each only where some job has it, so that a site without CMS's jobs sees none of their columns
_DETAILS = (
    *(Column("name", "Output", optional=True), Column("machine", "Machine", optional=True)),
    *(Column("matched_site", "Site", optional=True), Column("events", "Events", human.count, optional=True)),
    *(Column("hours", "Hours", optional=True), Column("events_per_second", "Events/s", optional=True)),
    Column("hold_name", "Hold code", optional=True),
    Column("hold_reason", "Hold reason", optional=True, max_width=LONGEST_SENTENCE),
)


def with_details(columns: Sequence[Column]) -> list[Column]:
    """A listing's usual columns and the details, less those that a detail repeats. None is left out for room."""
    kept = [column for column in columns if column.key not in ("RemoteHost", "LastRemoteHost", "HoldReason")]
    return [*(replace(column, spare=0) for column in kept), *_DETAILS]


def listing_view(
    result: Mapping[str, Any], key: str, noun: str, default_columns: Sequence[Column] | None = None
) -> View:
    """Of the rows under `key`, or of the groups. `default_columns` are for a user who chose no attributes."""
    headline = human.plural(result["count"], noun) if result["count"] else f"No {noun} matches"
    notes = [f"More {noun}s match than are shown."] if result.get("truncated") else []
    if "dest" in result:
        return View(f"{headline}; see {result['dest']}." if result["count"] else f"{headline}.", notes=notes)
    if "groups" in result:
        groups = result["groups"]
        # Two groups must not look alike, so their values are not rounded.
        total = result["count"]
        columns = [
            Column("count", f"{noun.capitalize()}s", human.count),
            Column("share", "Share", human.percent),
            *(
                replace(column, max_width=LONGEST_SENTENCE)
                for column in columns_of(groups, {})
                if column.key != "count"
            ),
        ]
        shares = [{"share": found["count"] / total, **found} for found in groups]
        headline += f" in {human.plural(len(groups), 'group')}" if groups else ""
        return View(f"{headline}.", [Table("", shares, columns)], notes, csv=Table("", groups, columns_of(groups, {})))
    whole = Table("", result[key], columns_of(result[key], _SHOWS))
    shown = whole if default_columns is None else replace(whole, columns=default_columns)
    return View(f"{headline}.", [shown], notes, csv=whole)
