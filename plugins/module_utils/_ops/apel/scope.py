"""Which jobs a run looks at."""

from __future__ import annotations

from dataclasses import dataclass

from .request import ApelRequest


@dataclass(frozen=True)
class Scope:
    clusters: range
    since: int
    until: int
    settled: int
    bounded: bool

    @classmethod
    def of(cls, request: ApelRequest, now: float) -> Scope:
        clusters = range(request.min_job or 0, 2**31 if request.max_job is None else request.max_job + 1)
        until = 2**63 if request.until is None else request.until
        bounded = request.min_job is not None or request.since is not None
        return cls(clusters, request.since or 0, until, int(now) - request.settle, bounded)
