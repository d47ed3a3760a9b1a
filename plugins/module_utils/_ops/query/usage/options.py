"""What a report on usage is asked for."""

from __future__ import annotations

import calendar
import math
import re
import time
from dataclasses import dataclass
from datetime import timezone

from ...._base.dates import is_a_month, with_the_year_first
from ...._base.errors import InputError, excerpt
from ...._declare.kinds import Choice, Count, FilePath, Moment, Names, Text
from ...._declare.options import option
from ...._io.history.files import Patterns
from ...._io.pool.options import PoolOptions
from ...._model.classad.kinds import Attributes, Constraint
from ..history import PeriodOptions
from .figures import Figures
from .sums import HOUR

DAY = 24 * HOUR
LONGEST_BY_THE_HOUR = 4 * DAY


def _month(text: str) -> tuple[int, int]:
    """Its first second, and that of the next month."""
    word, now = " ".join(text.lower().split()).removesuffix(" month"), time.gmtime()
    if is_a_month(word):
        word = with_the_year_first(word, time.time()).removesuffix("-01")
    # The pattern leaves out 2026.1, which is what YAML makes of 2026.10.
    if word in ("this", "last"):
        number = now.tm_year * 12 + now.tm_mon - 1 - (word == "last")
    elif match := re.fullmatch(r"(2\d{3})(?:[-/]|\.(?!1$)|(?=\d\d$))(0?[1-9]|1[0-2])", word, re.ASCII):
        number = int(match[1]) * 12 + int(match[2]) - 1
    else:
        raise InputError(f"{excerpt(text)} is no month; give one such as 2026-11, or last, or this")
    first, following = (calendar.timegm((one // 12, one % 12 + 1, 1, 0, 0, 0)) for one in (number, number + 1))
    return first, following


def _grouping(names: list[str]) -> list[str]:
    if taken := [name for name in names if name in (*Figures.__annotations__, "lost", "lost_core_hours")]:
        raise InputError(f"{taken[0]} is the key of a figure; spell the attribute with a capital letter")
    return list(dict.fromkeys(names))


@dataclass(frozen=True)
class UsageRequest(PeriodOptions, PoolOptions):
    since: int | None = option(
        Moment.then(lambda epoch: max(0, epoch)),
        question="Since",
        doc="The start of the period. A duration before now (seconds, V(36h) or V(2 days)), a date or time such as "
        "V(2026-03-01T08:00) or V(20260301) (UTC unless it has a zone), or an epoch time of ten digits.",
    )
    until: int | None = option(Moment, question="Until", doc="The end of the period, given like O(since).")
    month: tuple[int, int] | None = option(
        Text.then(_month, "MONTH"),
        excludes=["since", "until"],
        question="Month (such as 2026-11, or last)",
        doc="A month in UTC, such as V(2026-11), or V(last) or V(this). Excludes O(since) and O(until).",
    )
    group_by: list[str] = option(
        Attributes.then(_grouping),
        ["Owner"],
        question="Attributes to group by (empty for Owner)",
        doc="The attributes by which jobs are grouped, such as C(AcctGroup). V(schedd) stands for the job's schedd. "
        "At most 100,000 groups.",
    )
    owners: list[str] | None = option(
        Names, refuse_null=True, doc="Only the jobs of these owners, as V(alice) or as V(alice@example.org)."
    )
    constraint: str | None = option(
        Constraint,
        refuse_null=True,
        excludes=["history_files"],
        doc="Only the jobs for which this ClassAd expression is true. Excludes O(history_files).",
    )
    history_files: list[str] | None = option(
        Patterns,
        doc=[
            "Read these files on the host, and ask no schedd: history files of one job or of many, or the saved output "
            "of C(condor_history -long), plain or compressed; and folders, of which the files C(history*) are read.",
            "The schedd's C(epoch_history*) adds the times of earlier runs, and its C(job_queue.log) or the saved "
            "output of C(condor_q -long) the jobs that have not ended. Both are read from a folder that has them.",
            "Globs are allowed, and one that matches nothing is an error. A job that is in several files counts once.",
        ],
    )
    every: str | None = option(
        Choice("hour", "day", "week", "month"),
        added="0.3.0",
        question="Also a series, by",
        doc="Also give the figures of up to 4,000 such steps, in the period's zone. A week begins on Monday.",
    )
    capacity: int | None = option(
        Count,
        added="0.3.0",
        question="The pool's cores in the period (empty for today's)",
        doc="The cores that the pool had in the period, for the utilisation. By default those that it has today; with "
        "O(history_files) there is no default.",
    )
    html: str | None = option(
        FilePath, added="0.3.0", doc="Also write the report to this file, as a web page that needs no other file."
    )

    @property
    def offset(self) -> int:
        """The seconds by which the period's zone is ahead of UTC."""
        return int(self.zone.utcoffset(None).total_seconds()) if self.zone else 0

    @property
    def finest_step(self) -> int:
        """The seconds by which a series is collected, or 0 if neither the result nor the page needs one."""
        since, until = self.period
        is_short = since is not None and min(until or math.inf, time.time()) - since <= LONGEST_BY_THE_HOUR
        if self.every == "hour" or (self.html and is_short and not self.every):
            return HOUR
        return DAY if self.every or self.html else 0

    @property
    def period(self) -> tuple[int | None, int | None]:
        return self.month or (self.since, self.until)

    @property
    def zone(self) -> timezone | None:
        return timezone.utc if self.month else super().zone

    def period_in_words(self) -> str:
        if self.month is None:
            return super().period_in_words()
        is_local = not any(time.localtime(at).tm_gmtoff for at in self.month)
        return time.strftime(" in %B %Y", time.gmtime(self.month[0])) + ("" if is_local else " (UTC)")
