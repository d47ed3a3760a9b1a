"""What a health check is, and what it is given."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, Union

from ...._base.errors import InputError, excerpt
from ...._base.human import listed
from ...._declare.kinds import Count, Duration, Number, Raw
from ...._declare.options import option
from ...._io.pool.schedd import Schedd
from ...._model.finding import Finding
from ...._model.recent_run import RecentRun
from ...._services.snapshot.directory import number
from ...._services.snapshot.recent import NO_HISTORY
from ...._services.snapshot.snapshot import Snapshot
from ..why.explaining import Analysis, analysis_of
from .expected import Expected
from .outages import Outages, find_outages

# Fewer jobs than this burden no schedd.
_MANY_JOBS = 1000


class Need(Enum):
    """A part of the snapshot. A check that needs one which is not whole is reported as not made in full."""

    ADS = "the collectors' ads of daemons"
    MACHINES = "the slots"
    SCHEDD_ADS = "each schedd's own ad"
    QUEUES = "each schedd's jobs"
    ANALYSIS = "why the idle jobs wait"
    RECENT = "each schedd's latest runs"


class Skipped(NamedTuple):
    """Why a check was not made, or not for the daemons in `subjects`.

    One that is `ruled_out`, by the way the pool is set up or by another finding, leaves the status alone.
    """

    reason: str
    subjects: tuple[str, ...] = ()
    ruled_out: bool = False


Outcomes = Iterable[Union[Finding, Skipped]]


def problem(reason: str, advice: str, **more: Any) -> Finding:
    """A finding that has no subject yet. It gets its check's name when the check is made."""
    return Finding("", "", reason, advice, **more)


@dataclass(frozen=True)
class Check:
    """`manual` is its file's docstring: what it means, then a paragraph each on "How it decides" and "What to do".

    `rule` gets the examination and the thresholds, of which the request class `limits` declares this check's own.
    `attributes` are those that it reads of each kind of daemon's ad. `question` is put to each schedd in a child, and
    the answers are in the snapshot's replies under the check's name.
    """

    name: str
    manual: str
    rule: Callable[[Examination, Any], Outcomes]
    needs: Sequence[Need] = (Need.ADS,)
    limits: type[Any] | None = None
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    question: Callable[[Schedd, Any], Any] | None = None

    @property
    def paragraphs(self) -> list[str]:
        return [" ".join(text.split()) for text in self.manual.split("\n\n")]


@dataclass
class Examination:
    """A snapshot, what several checks work out from it, and the `findings` of the checks so far."""

    snapshot: Snapshot
    limits: Any
    expected: Sequence[Expected] = ()
    findings: list[Finding] = field(default_factory=list)
    # Once all are made: the checks that may have missed something
    unsure: Collection[str] = ()

    @property
    def now(self) -> float:
        return self.snapshot.directory.now

    @property
    def awaiting_match(self) -> int:
        return sum(queue.awaiting_match for queue in self.snapshot.replies.queues.values())

    @cached_property
    def outages(self) -> Outages:
        return find_outages(self.snapshot, self.limits, self.expected)

    @cached_property
    def analysis(self) -> Analysis:
        return analysis_of(self.snapshot, self.snapshot.replies.queues)

    @cached_property
    def recent_runs(self) -> list[RecentRun]:
        """Of all schedds, ended or under way."""
        return [one for recent in self.snapshot.recent.values() for one in (*recent.runs, *recent.running)]

    @cached_property
    def capacity(self) -> Counter[str]:
        """The pool's Cpus, Memory and GPUs."""
        total: Counter[str] = Counter()
        for machine in self.snapshot.machines:
            for (resource, _), amount in machine.capacity().items():
                total[resource] += amount
        return total

    def share_of(self, resource: str, amount: float) -> float:
        return amount / self.capacity[resource] if self.capacity[resource] else 0

    def share_of_queues(self, jobs: int) -> float:
        """Of jobs that take up no slot."""
        queued = sum(number(ad, "TotalJobAds") for ad in self.snapshot.replies.schedd_ads.values())
        return jobs / max(jobs, queued) if jobs >= _MANY_JOBS else 0

    @property
    def may_lack_slots(self) -> bool:
        """Whether it would be wrong to tell of an idle job that nothing fits it."""
        return self.snapshot.directory.has_just_restarted and self.awaiting_match > 0

    def lacks(self, need: Need) -> Iterator[Skipped]:
        snapshot, directory = self.snapshot, self.snapshot.directory
        if need is Need.MACHINES and snapshot.slots.lack:
            yield Skipped(f"The slots were not read: {snapshot.slots.lack}")
        elif need is Need.ANALYSIS and self.may_lack_slots:
            yield Skipped("The collector has just restarted, and may not know every slot yet.")
        elif need is Need.ANALYSIS and self.analysis.lack:
            yield Skipped(self.analysis.lack)
        elif need is Need.RECENT:
            for name, recent in snapshot.recent.items():
                if recent.lack:
                    yield Skipped(f"Of {name}, {recent.lack}.", ruled_out=recent.lack == NO_HISTORY)
        elif need in (Need.SCHEDD_ADS, Need.QUEUES):
            read = snapshot.replies.queues if need is Need.QUEUES else snapshot.replies.schedd_ads
            if unread := sorted({*(str(ad["Name"]) for ad in directory.schedds), *directory.absent_schedds} - {*read}):
                yield Skipped(f"There is no answer from {listed(unread)}.", tuple(unread))


def _share(value: object) -> float:
    text = str(value).strip()
    share: float = Number.parse(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise InputError(f"{excerpt(value)} is not a share; give a number from 0 to 1, or a form such as 95%")
    return share


Share = Raw.then(_share, "SHARE")


@dataclass(frozen=True)
class SharedLimits:
    """The thresholds that are no one check's."""

    notice_share: float = option(
        Share,
        "25%",
        added="0.3.0",
        doc="The share of the pool from which a check's notices, taken together, are warnings.",
    )
    recent_window: int = option(Duration, "1h", added="0.3.0", doc="How far back the schedds' runs are read.")
    recent_runs: int = option(
        Count, 2000, added="0.3.0", doc="The most records that are read for this of each schedd's history and queue."
    )
