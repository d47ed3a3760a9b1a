"""What a health check is, and what it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, NamedTuple, Union

from ...._base.errors import InputError, excerpt
from ...._base.human import listed
from ...._declare.kinds import Number, Raw
from ...._io.pool.schedd import Schedd
from ...._model.finding import Finding
from ...._services.snapshot.snapshot import Snapshot
from ..why.explaining import Analysis, analysis_of
from .expected import Expected
from .outages import Outages, find_outages


class Need(Enum):
    """A part of the snapshot. A check that needs one which is not whole is reported as not made in full."""

    ADS = "the collectors' ads of daemons"
    MACHINES = "the slots"
    SCHEDD_ADS = "each schedd's own ad"
    QUEUES = "each schedd's jobs"
    ANALYSIS = "why the idle jobs wait"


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
    """`meaning` is its line in the reference.

    `rule` gets the examination and the thresholds, of which the request class `limits` declares this check's own.
    `attributes` are those that it reads of each kind of daemon's ad. `question` is put to each schedd in a child, and
    the answers are in the snapshot's replies under the check's name.
    """

    name: str
    meaning: str
    rule: Callable[[Examination, Any], Outcomes]
    needs: Sequence[Need] = (Need.ADS,)
    limits: type[Any] | None = None
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    question: Callable[[Schedd, Any], Any] | None = None


@dataclass
class Examination:
    """A snapshot, what several checks work out from it, and the `findings` of the checks so far."""

    snapshot: Snapshot
    limits: Any
    expected: Sequence[Expected] = ()
    findings: list[Finding] = field(default_factory=list)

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
