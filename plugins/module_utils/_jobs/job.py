"""A job as a write sees it, and what is planned for it."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .._classad.expressions import circular, stored
from .._classad.values import present
from .._errors import InputError
from .._pool.schedd import Schedd
from .._rows import Row
from .edits import Edits
from .ids import JobId
from .status import IDLE, ON_A_MACHINE

CHANGED, UNCHANGED, SKIPPED, FAILED = OUTCOMES = ("changed", "unchanged", "skipped", "failed")
SPOOLING_INPUT = 16
SPOOLING = "it is held while its input is spooled, and is released when that ends"

_ALWAYS = (
    *("ClusterId", "ProcId", "JobStatus", "Owner", "ServerTime"),
    *("EnteredCurrentStatus", "NumHolds", "HoldReasonCode", "JobCurrentStartDate", "RemoteHost"),
)


class Job(NamedTuple):
    """`values` are evaluated; `texts` are the canonical texts of the attributes that may be written."""

    schedd: str
    id: JobId
    values: Row
    texts: Mapping[str, str | None]
    read_at: float

    @property
    def status(self) -> int:
        return self.number("JobStatus")

    def number(self, name: str) -> int:
        """0 for anything that is no whole number: an owner can set most attributes to anything."""
        value = self.values[name]
        return value if isinstance(value, int) else 0

    def text(self, name: str) -> str:
        value = self.values[name]
        return value if isinstance(value, str) else ""

    def shadow_lingers(self) -> bool:
        """The shadow of a run that was stopped writes the job's counters when it exits, over any edit."""
        return self.status not in ON_A_MACHINE and self.values["RemoteHost"] is not None

    def lacks(self, edits: Edits) -> Edits:
        """The edits that would change something. A missing attribute is as good as an undefined one."""
        return {name: new for name, new in edits.items() if (self.texts[name] or "undefined") != new.canonical}

    def edited(self, edits: Edits) -> Job:
        texts = {**self.texts, **{name: new.canonical for name, new in edits.items()}}
        return Job(self.schedd, self.id, self.values, texts, self.read_at)

    def released(self) -> Job:
        return Job(self.schedd, self.id, {**self.values, "JobStatus": IDLE}, self.texts, self.read_at)


@dataclass(frozen=True)
class Plan:
    """`status` is the name of the status that the job is to have; `details` go into its result."""

    outcome: str
    reason: str
    edits: Edits = field(default_factory=dict)
    status: str | None = None
    details: Row = field(default_factory=dict)


@dataclass(frozen=True)
class Reading:
    """What a write needs to know of each job."""

    values: Sequence[str] = ()
    texts: Sequence[str] = ()

    def evaluates(self, names: Sequence[str]) -> bool:
        return bool({name.lower() for name in names} & {name.lower() for name in (*_ALWAYS, *self.values)})

    def read(self, schedd: Schedd, constraint: str, check: Edits | None = None) -> list[Job]:
        """With `check`, refuse expressions that would depend on themselves through a job's other attributes."""
        names = list(dict.fromkeys([*_ALWAYS, *self.values]))
        referenced = {name for edit in (check or {}).values() for name in edit.references()}
        jobs = []
        now = time.monotonic()
        # Most jobs have the same texts, which are then sent between processes once.
        shared: dict[tuple[str | None, ...], dict[str, str | None]] = {}
        for ad in schedd.query(constraint, [*names, *self.texts, *referenced]):
            own = tuple([stored(ad, name) for name in self.texts])
            texts = shared.get(own) or shared.setdefault(own, dict(zip(self.texts, own)))
            values = present(ad, names)
            job = Job(schedd.name, JobId(values["ClusterId"], values["ProcId"]), values, texts, now)
            if check and referenced and (looping := circular(check, ad)):
                raise InputError(
                    f"expressions: in job {job.id} of {schedd.name}, {looping} would depend on itself "
                    "through the job's other attributes, and so be undefined"
                )
            jobs.append(job)
        return sorted(jobs, key=lambda job: job.id)
