"""Which jobs a history has lost. HTCondor does not say, but it numbers clusters and their jobs without holes."""

from __future__ import annotations

import math
from collections.abc import Iterable
from datetime import timezone

from ..._base import human
from ..._declare.incomplete import Gap, gap

# A submission that fails uses up a cluster's number, so a few missing numbers prove no loss.
FAILED_SUBMISSIONS = 20


def begins_late(source: str, begin: float, zone: timezone | None) -> Gap:
    return gap(
        source,
        "had lost older jobs",
        f"its history begins at {human.zoned_time(begin, zone)}, and jobs that ended earlier are missing. "
        "MAX_HISTORY_LOG and MAX_HISTORY_ROTATIONS say how much is kept before it is rotated away",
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
