"""Which jobs a history has lost. HTCondor does not say, but it numbers clusters and their jobs without holes."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timezone

from ..._base import human
from ..._declare.results import Gap, gap
from .ads import JobAd
from .files import shown

# A submission that fails uses up a cluster's number, so a few missing numbers prove no loss.
FAILED_SUBMISSIONS = 20
# The schedd's file, and those that it has rotated
_SCHEDDS_OWN = re.compile(r"history(\.\d{8}T\d{6})?(?:\.gz|\.bz2|\.xz)?")
_MAY_LINGER = re.compile(rb"\nLeaveJobInQueue = (?!false)", re.IGNORECASE)


def begins_late(source: str, begin: float, zone: timezone | None) -> Gap:
    return gap(
        source,
        "had lost older jobs",
        f"its history begins at {human.zoned_time(begin, zone)}, and jobs that ended earlier are missing. "
        "MAX_HISTORY_LOG and MAX_HISTORY_ROTATIONS say how much is kept before it is rotated away",
    )


def lost_epochs(source: str) -> Gap:
    return gap(
        source,
        "had lost the times of earlier runs",
        "its epoch history does not reach back to them, so their hours were spread evenly across the period's edge. "
        "MAX_EPOCH_HISTORY_LOG, MAX_EPOCH_HISTORY_ROTATIONS and HISTORY_HELPER_MAX_HISTORY say how far it reaches",
    )


class Census:
    """The jobs that are known, from the history and from the queue. `begin` is when the history begins."""

    def __init__(self, begin: float) -> None:
        self.begin = begin
        # No cluster from this one on has lost a job, since it was submitted after the history began.
        self.horizon = math.inf
        self._procs: dict[int, set[int]] = {}
        self._sizes: dict[int, int] = {}

    def add(self, cluster: int, proc: int, submitted: float = 0, size: int = 0) -> None:
        self._procs.setdefault(cluster, set()).add(proc)
        self._sizes[cluster] = max(self._sizes.get(cluster, 0), size, proc + 1)
        if submitted > self.begin:
            self.horizon = min(self.horizon, cluster)

    def missing_jobs(self) -> int:
        """Of the clusters that are known."""
        return sum(self._sizes[one] - len(procs) for one, procs in self._procs.items() if one < self.horizon)

    def missing_clusters(self, first: int = 1, step: int = 1) -> int:
        known = [one for one in self._procs if first <= one <= self.horizon]
        return max(0, len(range(first, max(known, default=0) + 1, step)) - len(known))

    def may_lack(self, spans: Iterable[tuple[int, int, int]]) -> bool:
        """Whether a history that has lost jobs may have lost one of these, given as cluster, first and last proc."""
        for cluster, first, last in (span for span in spans if span[0] < self.horizon):
            if cluster not in self._procs:
                return True
            asked = range(first, min(last + 1, self._sizes[cluster]))
            if sum(proc in asked for proc in self._procs[cluster]) < len(asked):
                return True
        return False


class Reach:
    """Whether the history files that were read reach over a period. There is no queue to ask about missing jobs."""

    def __init__(self) -> None:
        self._begin = math.inf
        # Job 3.5 shows that at least 8 jobs were submitted, of which 7 before it.
        self.jobs = self._submitted = 0
        self._lowest = (math.inf, 0)

    def add(self, ad: JobAd, ended: int) -> None:
        job = (ad["ClusterId"], ad["ProcId"] if isinstance(ad["ProcId"], int) else 0)
        self.jobs += 1
        if job < self._lowest:
            self._lowest = job
        self._submitted = max(self._submitted, job[0] + job[1])
        # A job that stayed in the queue was written long after it ended.
        if ended < self._begin and not _MAY_LINGER.search(ad.text):
            self._begin = ended

    def absorb(self, other: Reach) -> None:
        self.jobs += other.jobs
        self._submitted, self._lowest = max(self._submitted, other._submitted), min(self._lowest, other._lowest)
        self._begin = min(self._begin, other._begin)

    def gaps(
        self, source: str, paths: Sequence[str], period: tuple[int | None, int | None], zone: timezone | None
    ) -> list[Gap]:
        since = period[0]
        own = [path for path in paths if _SCHEDDS_OWN.fullmatch(os.path.basename(path))]
        unread = dict(_beside(own))
        # A job in any later file may have run in the period.
        if within := [path for path, last in unread.items() if period != (None, None) and (since or 0) <= last]:
            advice = "it may have runs of the period, so name its folder"
            return [gap(shown(path), "was not read", advice) for path in sorted(within)]
        if not (since or 0) < self._begin < math.inf:
            return []
        earlier = sum(self._lowest) - 1
        if any(re.search(r"\d", os.path.basename(path)) for path in (*own, *unread)):
            is_lost = earlier > 0 or self._submitted - self.jobs > FAILED_SUBMISSIONS
        else:
            # Without a period, such files are themselves what is asked about.
            is_lost = since is not None and earlier > FAILED_SUBMISSIONS
        return [begins_late(source, self._begin, zone)] if is_lost else []


def _beside(paths: Sequence[str]) -> Iterator[tuple[str, float]]:
    """The schedd's other files in the same folders, and when each was last written."""
    read = {os.path.abspath(path) for path in paths}
    for folder in {os.path.dirname(path) for path in read}:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if _SCHEDDS_OWN.fullmatch(entry.name) and entry.path not in read:
                    yield entry.path, entry.stat().st_mtime
