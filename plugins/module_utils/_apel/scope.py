"""Which jobs a run looks at."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, option
from .._times import duration, moment


@dataclass(frozen=True)
class Scope:
    clusters: range
    since: int
    until: int
    settled: int
    bounded: bool

    @classmethod
    def from_options(cls, options: Mapping[str, Any], now: float) -> Scope:
        times = {"since": 0, "until": 2**63}
        for name in times:
            with option(name):
                times[name] = times[name] if options[name] is None else moment(options[name], now)
        with option("settle"):
            settled = int(now) - duration(options["settle"])
        clusters = range(options["min_job"] or 0, 2**31 if options["max_job"] is None else options["max_job"] + 1)
        if not clusters or times["since"] > times["until"]:
            raise InputError("min_job is above max_job, or since is after until, so no job would be looked at")
        bounded = options["min_job"] is not None or options["since"] is not None
        return cls(clusters, times["since"], times["until"], settled, bounded)
