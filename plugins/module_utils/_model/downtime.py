"""A node's planned downtime, and the attributes by which its slots tell of it and enforce it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .._base.human import zoned_time
from .._base.times import epoch_in
from .classad.evaluation import Attributes, string
from .classad.quoting import quote

START, SIGNAL, END, REASON = (f"PoolopsDowntime{name}" for name in ("Start", "Signal", "End", "Reason"))
# These read the job: the runtime that it states, the runtime that it is taken to have, and whether it may start.
STATED, RUNTIME, ADMITS = (f"PoolopsDowntime{name}" for name in ("Stated", "Runtime", "Admits"))
DOWNTIME_NAMES = (START, SIGNAL, END, REASON, ADMITS)
# A constraint on slots: START reads nothing of a job, or only what a downtime has added to it.
START_IS_FOR_ANY_JOB = f'(unresolved(Start) == "" || unresolved(Start) =?= unresolved({ADMITS}))'
# The collector's notice of a downtime is a copy of a slot's ad that outlasts the node. It stands for so many slots.
SLOTS = "PoolopsDowntimeSlots"
IS_A_NOTICE = f"isInteger({SLOTS})"

# In the order in which they count, each with the seconds of its unit
_STATING = {
    "AllowedJobDuration": 1,
    "MaxRuntime": 1,
    "RequestRuntime": 1,
    "BatchRuntime": 1,
    "MaxWallTimeMins": 60,
    "MaxWallTime": 60,
}
USUAL_ATTRIBUTES = tuple(_STATING)
USUAL_RUNTIME = " ?: ".join(f"(TARGET.{name}{'' if unit == 1 else f' * {unit}'})" for name, unit in _STATING.items())
USUAL_NOTICE, USUAL_DEFAULT_RUNTIME = 600, 86400
_LEAST_MARGIN, _MOST_MARGIN = 5, 60


@dataclass(frozen=True)
class Downtime:
    """Epoch times. Jobs get their soft signal at `signal`. Without an `end`, the node stays closed.

    One that is read from an ad has the usual `runtime` and `default_runtime`, whatever the node's are.
    """

    start: int
    signal: int
    end: int | None
    reason: str
    runtime: str = USUAL_RUNTIME
    default_runtime: int = USUAL_DEFAULT_RUNTIME

    @classmethod
    def from_ad(cls, ad: Attributes) -> Downtime | None:
        if START.lower() not in ad:
            return None
        start, signal, end = (epoch_in(ad.get(name.lower(), "")) for name in (START, SIGNAL, END))
        return cls(start, signal or start, end, string(REASON.lower(), ad)) if start else None

    @property
    def last_finish(self) -> int:
        """When a job must be over. The margin is for the time between a claim and the start of the job's program."""
        return self.signal - min(max((self.start - self.signal) // 10, _LEAST_MARGIN), _MOST_MARGIN)

    def is_over(self, now: float) -> bool:
        return self.end is not None and now >= self.end

    def is_in_force(self, now: float) -> bool:
        """Whether no job may run, which is so from the signal on."""
        return now >= self.signal and not self.is_over(now)

    def phase(self, now: float) -> str:
        return "over" if self.is_over(now) else "in_force" if self.is_in_force(now) else "planned"

    @property
    def period(self) -> str:
        until = f"until {zoned_time(self.end)}" if self.end else "with no end"
        return f"from {zoned_time(self.start)} {until}"

    @property
    def in_words(self) -> str:
        return f"{self.reason}, {self.period}"

    def attributes(self) -> dict[str, str]:
        """With no job, ADMITS is undefined until the signal. Were it false, IS_OWNER could keep short jobs out too."""
        default = f"ifThenElse(TARGET.JobUniverse is undefined, undefined, {self.default_runtime})"
        fits = f"time() < {self.signal} && time() + MY.{RUNTIME} <= {self.last_finish}"
        return {
            START: str(self.start),
            SIGNAL: str(self.signal),
            **({END: str(self.end)} if self.end else {}),
            REASON: quote(self.reason),
            STATED: f"({self.runtime})",
            RUNTIME: f"ifThenElse((MY.{STATED} > 0) is true, MY.{STATED}, {default})",
            ADMITS: f"time() >= {self.end} || ({fits})" if self.end else fits,
        }


def of_the_job(runtime: str) -> str:
    """An expression of a slot's that reads the job, as one that can be evaluated in the job's ad."""
    return re.sub(r"(?i)(?<![\w.])TARGET\.", "MY.", runtime)
