"""The sum of the assessments of all jobs: each job once, its lines in the fix-up files, and the audit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from ..._base.rows import Row
from ..._io.history.files import Fault
from .assessing import Assessment
from .lines import LeftOut
from .output import FixupFile
from .records import Existing, Tally

_STATES = ("found", "accounted", "missing")
# A further flag in Existing.halves, since a second table of a million ids would double the memory.
_SEEN = 8
_MAX_LISTED = 1000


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


class Comparison:
    def __init__(self, existing: Existing, files: Mapping[str, FixupFile]) -> None:
        self.left_out, self.errors, self.audit = Tally(), existing.errors, Audit()
        self.oldest: int | None = None
        self.billed_twice: list[str] = []
        self.counts = dict.fromkeys(("jobs", "billed_twice", "unknown_hours", "unused_benchmarks"), 0)
        self._halves, self._batch, self._blah = existing.halves, files["batch"], files["blah"]

    def add(self, assessment: Assessment) -> None:
        path, job, identity, fault, audit, billed_twice, legacy_id, batch, blah, unused_benchmarks, ended = assessment
        if ended and (self.oldest is None or ended < self.oldest):
            self.oldest = ended
        if identity is not None:
            if self._see(identity):
                return
            self.counts["jobs"] += 1
        if audit:
            month, vo, seconds, accounted = audit
            self.counts["unknown_hours"] += seconds is None
            self.audit.add(month, vo, seconds or 0, accounted)
        if billed_twice:
            self.counts["billed_twice"] += 1
            self.billed_twice += [billed_twice] if len(self.billed_twice) < _MAX_LISTED else []
        if legacy_id and self._see(legacy_id.encode().lower()):
            cause = f"another job also has the id {legacy_id}, and APEL would mix them up"
            self.errors.add(Fault("id_reused", cause), path, job)
            return
        if batch:
            self._batch.add(batch)
            self.counts["unused_benchmarks"] += unused_benchmarks
        if blah:
            self._blah.add(blah)
        if fault:
            (self.left_out if isinstance(fault, LeftOut) else self.errors).add(fault, path, job)

    def _see(self, key: bytes) -> bool:
        """Whether the id was seen before."""
        known = self._halves.get(key, 0)
        self._halves[key] = known | _SEEN
        return known >= _SEEN
