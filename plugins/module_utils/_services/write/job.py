"""A job as a write sees it, and what is planned for it."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from sys import intern
from typing import Final, NamedTuple, Optional

from ..._base.errors import InputError, spelled
from ..._base.rows import Row
from ..._io.pool.schedd import Schedd
from ..._io.pool.unreadable import UNREADABLE
from ..._model.classad.evaluation import UNKNOWN, Attributes, string
from ..._model.classad.expressions import circular, stored, texts_of
from ..._model.classad.library import Ad
from ..._model.classad.syntax import CURRENT_TIME
from ..._model.classad.values import present
from ..._model.job.ids import JobId
from ..._model.job.status import IDLE, ON_A_MACHINE, PARALLEL_UNIVERSE
from ..._model.matching.foresight import Consequence
from .edits import Edits

CHANGED: Final = "changed"
UNCHANGED: Final = "unchanged"
SKIPPED: Final = "skipped"
FAILED: Final = "failed"
OUTCOMES = (CHANGED, UNCHANGED, SKIPPED, FAILED)
SPOOLING = "it is held while its input is spooled, and is released when that ends"
# Only jobs that were made by late materialization have it.
FACTORY = "JobMaterializeDigestFile"

ALWAYS_READ = (
    *("JobStatus", "Owner", "JobUniverse", "WantParallelScheduling", "ServerTime", "EnteredCurrentStatus"),
    *("NumHolds", "HoldReasonCode", "HoldReasonSubCode", "RemoveReason", "JobCurrentStartDate", "ShadowBday"),
    *(FACTORY, UNREADABLE, "Managed", "RoutedToJobId", "RoutedFromJobId"),
)
# What most jobs have of their own. It is set apart, so that jobs which are otherwise alike can share all else.
_OWN = ("ClusterId", "ProcId", "HoldReason", "GlobalJobId")
_OWN_NAME = re.compile(rf"\b(?:{'|'.join(_OWN)})\b", re.IGNORECASE)
# A job's values, its texts, and the ad that foresight reads
_Shared = tuple[Row, Mapping[str, Optional[str]], Attributes]


class Job(NamedTuple):
    """`values` are evaluated. `texts` are the canonical texts of the attributes that may be written.

    `ad` has the texts that foresight reads. Jobs that differ only in their ids and hold reasons share these three
    mappings. `global_id` is empty unless it was asked for.
    """

    schedd: str
    id: JobId
    values: Row
    texts: Mapping[str, str | None]
    read_at: float
    ad: Attributes = {}  # noqa: RUF012 - it is never changed
    hold_reason: str = ""
    global_id: str = ""

    @property
    def status(self) -> int:
        return self.number("JobStatus")

    @property
    def is_parallel(self) -> bool:
        """The schedd holds, releases and removes all jobs of such a cluster when it is asked for one."""
        return self.values["JobUniverse"] == PARALLEL_UNIVERSE or self.values["WantParallelScheduling"] is True

    def number(self, name: str) -> int:
        """0 for anything that is no whole number: an owner can set most attributes to anything."""
        value = self.values[name]
        return value if isinstance(value, int) else 0

    def text(self, name: str) -> str:
        value = self.values[name]
        return value if isinstance(value, str) else ""

    def may_have_a_shadow(self) -> bool:
        """Whether it was stopped, and the schedd has not noted that the shadow of that run has exited."""
        return self.status not in ON_A_MACHINE and self.values["ShadowBday"] is not None

    def lacks(self, edits: Edits) -> Edits:
        """The edits that would change something. A missing attribute is as good as an undefined one."""
        texts = self.texts
        return {name: new for name, new in edits.items() if (texts[name] or "undefined") != new.canonical}

    def released(self) -> Job:
        return Job(self.schedd, self.id, {**self.values, "JobStatus": IDLE}, *self[3:])


def edited(written: Iterable[tuple[Job, Edits]]) -> dict[JobId, Job]:
    """The jobs as they should be after their edits. Those that shared their texts and edits share the new texts."""
    known: dict[tuple[int, int], Mapping[str, str | None]] = {}
    after = {}
    for job, edits in written:
        kind = id(job.texts), id(edits)
        if kind not in known:
            known[kind] = {**job.texts, **{name: new.canonical for name, new in edits.items()}}
        after[job.id] = Job(job.schedd, job.id, job.values, known[kind], *job[4:])
    return after


@dataclass(frozen=True)
class Plan:
    """`status` is the name of the status that the job is to have. `details` go into its result.

    `steps` say in a preview what is done besides the edits, where the status does not say enough.
    """

    outcome: str
    reason: str
    edits: Edits = field(default_factory=dict)
    status: str | None = None
    details: Row = field(default_factory=dict)
    foreseen: Sequence[Consequence] = ()
    steps: Sequence[str] = ()


class Ending(NamedTuple):
    """`last` is the job as it was last read. It is None if the job is `gone` from the queue, or nothing needs it.

    A job is `touched` once a write to it has been sent. `loss` says why one was removed, if not by us.
    """

    outcome: str
    reason: str | None
    last: Job | None
    touched: bool = False
    gone: bool = False
    loss: str | None = None
    # Its plan is sound, and was only not carried out in this run.
    put_off: bool = False


@dataclass(frozen=True)
class Reading:
    """What a write needs to know of each job. Without names in `foreseen`, a job's `ad` is empty.

    With names in `only_if_used`, it is also empty unless one of the job's expressions uses one of them.
    """

    values: Sequence[str] = ()
    texts: Sequence[str] = ()
    foreseen: Sequence[str] = ()
    only_if_used: Sequence[str] = ()
    global_ids: bool = False

    def evaluates(self, names: Sequence[str]) -> bool:
        return bool({name.lower() for name in names} & {name.lower() for name in self._names})

    def read(self, schedd: Schedd, constraint: str, check: Edits | None = None) -> list[Job]:
        """With `check`, refuse expressions that would depend on themselves through a job's other attributes."""
        referenced = {name for edit in (check or {}).values() for name in edit.references()}
        wanted = [*self._names, *self.texts, *self.foreseen, *referenced]
        asked_for = {name.lower() for name in wanted}
        jobs = []
        now = time.monotonic()
        # By an ad's text: which of the job's own attributes matter beside it, by their places in _OWN
        matter: dict[str, list[int]] = {}
        shared: dict[object, _Shared] = {}
        for ad in schedd.query(constraint, [*(_OWN if self.global_ids else _OWN[:-1]), *wanted]):
            job_id = JobId(ad["ClusterId"], ad["ProcId"])
            del ad["ClusterId"], ad["ProcId"]
            own = (*job_id, _take_text(ad, "HoldReason"), _take_text(ad, "GlobalJobId") if self.global_ids else None)
            # One call for the whole ad is far cheaper than one for each attribute, and most jobs have a twin.
            text = repr(ad)
            places = matter.get(text)
            if places is None:
                used = asked_for.union(map(str.lower, _OWN_NAME.findall(text)))
                places = matter[text] = [place for place, name in enumerate(_OWN) if name.lower() in used]
            kind = (text, *(own[place] for place in places)) if places else text
            parts = shared.get(kind)
            if parts is None:
                ad.update({_OWN[place]: own[place] for place in places if own[place] is not None})
                parts = shared[kind] = self._convert(ad, text)
                if check and referenced and (looping := circular(check, ad)):
                    raise InputError(
                        f"{spelled('expressions')}: in job {job_id} of {schedd.name}, {looping} would depend on "
                        "itself through the job's other attributes, and so be undefined",
                        "expressions",
                    )
            values, texts, whole = parts
            jobs.append(Job(schedd.name, job_id, values, texts, now, whole, intern(own[2] or ""), own[3] or ""))
        return sorted(jobs, key=attrgetter("id"))

    def absent_job(self, schedd: str, owner: str | None) -> Job:
        """Stands for jobs that have left the queue. Its status is 0."""
        return Job(schedd, JobId(0, 0), {**dict.fromkeys(self._names), "Owner": owner}, dict.fromkeys(self.texts), 0)

    @cached_property
    def _names(self) -> list[str]:
        return list(dict.fromkeys([*ALWAYS_READ, *self.values]))

    @cached_property
    def _use(self) -> re.Pattern[str]:
        """Finds one of `only_if_used` anywhere in an ad's text but before its own value. eval() can use any name."""
        return re.compile(rf"\b(?:(?:{'|'.join(self.only_if_used)})\b(?! = )|eval\()", re.IGNORECASE)

    def _convert(self, ad: Ad, text: str) -> _Shared:
        texts = {name: stored(ad, name) for name in self.texts}
        whole = texts_of(ad) if self.foreseen and (not self.only_if_used or self._use.search(text)) else {}
        values = present(ad, self._names)
        if whole:
            whole[CURRENT_TIME] = str(values["ServerTime"] or int(time.time()))
            whole.update(dict.fromkeys(filter(None, string(UNREADABLE.lower(), whole).lower().split(", ")), UNKNOWN))
        return values, texts, whole


def _take_text(ad: Ad, name: str) -> str | None:
    """Takes the attribute out of the ad if it is plain text. An owner can make it an expression, or invalid UTF-8."""
    try:
        value = ad[name]
    except (KeyError, UnicodeDecodeError, SystemError):
        return None
    if not isinstance(value, str):
        return None
    del ad[name]
    return value
