"""What was read from a pool's daemons. The checks are pure functions of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ...._base.rows import Row, as_number
from ...._io.pool.roster import UPDATE_INTERVAL
from ..why.verdicts import Group
from .startds import Startd

# Why a daemon gave no answer
DOWN, FROZEN, DENIED, FAILED = "down", "frozen", "denied", "failed"


def number(ad: Row, name: str) -> float:
    """Zero where the ad has no such number."""
    return as_number(ad.get(name)) or 0


def machine_of(ad: Row) -> str:
    return str(ad.get("Machine") or str(ad["Name"]).rpartition("@")[2])


@dataclass(frozen=True)
class Silence:
    """A daemon that was asked and gave no answer."""

    daemon_type: str
    name: str
    machine: str
    error: str
    # Whether it is a collector that another one stands in for
    is_redundant: bool = False

    @property
    def kind(self) -> str:
        if "cannot connect" in self.error or "host name" in self.error:
            return DOWN
        if "no answer within" in self.error or "takes connections but" in self.error:
            return FROZEN
        return DENIED if "permission is denied" in self.error or "authentication failed" in self.error else FAILED


@dataclass(frozen=True)
class Master:
    """`started` has the start time of each daemon by its name in DAEMON_LIST, and 0 for one that is not running."""

    ad: Row
    started: dict[str, float]


@dataclass(frozen=True)
class Queue:
    """What a schedd said about its jobs."""

    # Idle jobs that need a negotiator, as local, scheduler and grid universe jobs do not
    awaiting_match: int = 0
    # Jobs that went on hold within hold_window without anybody asking for it, and a sample of them by owner and cause
    newly_held: int = 0
    held_sample: dict[tuple[str, str], int] = field(default_factory=dict)
    jobs_by_user: dict[str, int] = field(default_factory=dict)
    # MAX_JOBS_SUBMITTED and MAX_JOBS_PER_OWNER, where they are numbers
    caps: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Facts:
    # By the collectors' clock, which stamps the ads
    now: float
    collectors_answered: int = 0
    # The collectors whose clock differs from this host's by more than clock_skew
    other_clocks: list[str] = field(default_factory=list)
    token_expires: float | None = None
    silences: list[Silence] = field(default_factory=list)

    # The ads in the collectors
    collectors: list[Row] = field(default_factory=list)
    masters: list[Master] = field(default_factory=list)
    negotiators: list[Row] = field(default_factory=list)
    schedds: list[Row] = field(default_factory=list)
    submitters: list[Row] = field(default_factory=list)
    groups: list[Row] = field(default_factory=list)
    startds: list[Startd] = field(default_factory=list)
    # The schedds in scope that have no ad, though their master or their submitters' ads tell of them
    absent_schedds: list[str] = field(default_factory=list)
    # Schedds that the options leave out, by their ads or their submitters' ads
    out_of_scope: list[Row] = field(default_factory=list)

    # What daemons said themselves, by name. A schedd that is slow may have given its ad and not its queue.
    own_schedd_ads: dict[str, Row] = field(default_factory=dict)
    own_negotiator_ads: dict[str, Row] = field(default_factory=dict)
    queues: dict[str, Queue] = field(default_factory=dict)
    idle: list[Group] = field(default_factory=list)
    analysis_error: str | None = None

    @cached_property
    def collector_age(self) -> float:
        """For how long the oldest collector has been running."""
        ages = [number(ad, "StatsLifetime") + self.now - number(ad, "LastHeardFrom") for ad in self.collectors]
        return max(ages, default=0)

    @cached_property
    def ads_are_incomplete(self) -> bool:
        """Whether the collector has restarted under running daemons, and has yet to hear from all of them again."""
        starts = [number(ad, "DaemonStartTime") for ad in (*self.schedds, *self.negotiators)]
        starts += [startd.started for startd in self.startds if not startd.lifetime]
        collector_start = self.now - self.collector_age
        return self.collector_age < UPDATE_INTERVAL and any(0 < start < collector_start - 5 for start in starts)

    @cached_property
    def vanished_schedds(self) -> dict[str, list[Row]]:
        """The submitter ads of each schedd that has no ad of its own. They outlive a schedd that is switched off."""
        present = {ad["Name"] for ad in self.schedds}
        found: dict[str, list[Row]] = {}
        for ad in self.submitters:
            # A tag marks the submitters of another pool's schedd, which only flocks here.
            if ad["ScheddName"] and ad["ScheddName"] not in present and not ad["SubmitterTag"]:
                found.setdefault(str(ad["ScheddName"]), []).append(ad)
        return found

    @cached_property
    def local_schedd_names(self) -> set[str]:
        """A further schedd on a host has a name of the site's choice in DAEMON_LIST, often AP2 for ap2@host."""
        names = [*(str(ad["Name"]) for ad in (*self.schedds, *self.out_of_scope)), *self.vanished_schedds]
        return {name.partition("@")[0].upper() for name in names if "@" in name}

    @property
    def awaiting_match(self) -> int:
        return sum(queue.awaiting_match for queue in self.queues.values())
