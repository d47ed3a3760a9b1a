"""What a run has to report: jobs left out, errors, and the audit."""

from __future__ import annotations

from collections import defaultdict

from ..._base.rows import Row
from ..._io.history.faults import Finding, shown

_MAX_EXAMPLES = 5
_STATES = ("found", "accounted", "missing")


class LeftOut(Finding):
    """A job that is to get no record."""


class Tally:
    def __init__(self) -> None:
        self.by_reason: dict[str, Row] = {}

    def add(self, finding: Finding, file: str, job: str | None = None) -> None:
        entry = self.by_reason.setdefault(finding.reason, {"count": 0, "examples": []})
        entry["count"] += 1
        if len(entry["examples"]) < _MAX_EXAMPLES:
            entry["examples"].append({"file": shown(file), "job": job, "cause": str(finding)})

    def count(self, reason: str | None = None) -> int:
        return sum(entry["count"] for key, entry in self.by_reason.items() if reason in (None, key))


class Audit:
    def __init__(self) -> None:
        # Jobs and core-seconds, of those that are missing and those that are accounted
        self._sums: dict[tuple[str, str], list[list[int]]] = defaultdict(lambda: [[0, 0], [0, 0]])

    def add(self, month: str, vo: str | None, core_seconds: int, accounted: bool) -> None:
        sums = self._sums[month, vo or ""][accounted]
        sums[0] += 1
        sums[1] += core_seconds

    def rows(self) -> list[Row]:
        rows = []
        for (month, vo), (missing, accounted) in sorted(self._sums.items()):
            sums = dict(zip(_STATES, ([a + b for a, b in zip(accounted, missing)], accounted, missing)))
            jobs = {f"jobs_{state}": count for state, (count, _) in sums.items()}
            hours = {f"core_hours_{state}": round(seconds / 3600, 2) for state, (_, seconds) in sums.items()}
            rows.append({"month": month, "vo": vo or None, **jobs, **hours})
        return rows
