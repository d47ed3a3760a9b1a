"""What the collectors know of a pool's daemons, made into one answer."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from ..._base.failures import Cause
from ..._base.rows import Row, as_number
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.diagnosis import ask
from ..._io.pool.discovery import IDENTITY, distinct
from ..._io.pool.options import split_address
from ..._io.pool.pool import Pool
from ..._io.pool.roster import NO_GLIDEIN, START_TIME, Cover, Roll, guests_of, read_roll, vanished_schedds
from ..._io.pool.tokens import token_expiry
from ..._model.classad.library import Ad
from ..._model.classad.values import present, row

OF_A_DAEMON = (*IDENTITY, "Machine", "CondorVersion", "MyCurrentTime", "ClassAdLifetime", "StatsLifetime")
_KINDS = {"collector": "true", "negotiator": "true", "schedd": "true", "accounting": "IsAccountingGroup"}


def number(ad: Row, name: str) -> float:
    """Zero where the daemon gives no such number. An attribute that was not asked for is an error."""
    return as_number(ad[name]) or 0


def machine_of(ad: Row) -> str:
    return str(ad["Machine"] or str(ad["Name"]).rpartition("@")[2])


class Silence(NamedTuple):
    """A daemon that was asked and gave no answer. `is_redundant` is for a collector that another one stands in for."""

    daemon_type: str
    name: str
    machine: str
    cause: Cause
    error: str = ""
    is_redundant: bool = False


class Master(NamedTuple):
    """`started` has the start time of each daemon by its name in DAEMON_LIST, and 0 for one that is not running."""

    ad: Row
    started: dict[str, float]


@dataclass(frozen=True)
class Directory:
    # By the collectors' clock, which stamps the ads
    now: float
    # The collectors that answered, and the others
    answered: Sequence[str] = ()
    silences: Sequence[Silence] = ()
    # Whether all of them have restarted under running daemons, and have yet to hear from all of those again
    has_just_restarted: bool = False
    # Those whose clock differs from this host's by more than was allowed
    other_clocks: Sequence[str] = ()
    token_expires: float | None = None

    collectors: Sequence[Row] = ()
    masters: Sequence[Master] = ()
    negotiators: Sequence[Row] = ()
    groups: Sequence[Row] = ()
    # The schedds in scope: those with an ad, the names of those without, and the submitter ads that some have left
    schedds: Sequence[Row] = ()
    absent_schedds: Sequence[str] = ()
    vanished_schedds: Mapping[str, list[Row]] = field(default_factory=dict)
    # Schedds that the options leave out, by their ads or their submitters' ads
    out_of_scope: Sequence[Row] = ()

    @cached_property
    def collector_age(self) -> float:
        """For how long the oldest collector has been running."""
        ages = [number(ad, "StatsLifetime") + self.now - number(ad, "LastHeardFrom") for ad in self.collectors]
        return max(ages, default=0)


class _Answer(NamedTuple):
    ads: dict[str, list[Row]]
    roll: Roll
    masters: list[Master]
    same_clock: bool
    token_expires: float | None


def read_directory(pool: Pool, attributes: Mapping[str, Sequence[str]], clock_skew: int) -> Directory:
    """`attributes` are those to read of each kind of ad, besides OF_A_DAEMON."""
    answers = pool.attempt(pool.collectors(), partial(_read, pool, attributes, clock_skew))
    silences = [
        Silence(
            "collector", name, split_address(name)[0], pool.causes[name], error, pool.cover_of(name) is Cover.CERTAIN
        )
        for name, error in pool.not_contacted.items()
        if name in pool.collector_names
    ]
    if not answers:
        ends = [token.expires for token in pool.options.tokens]
        return Directory(
            time.time(), (), silences, token_expires=None if None in ends else max(filter(None, ends), default=None)
        )
    ads = {kind: distinct((ad, ad) for answer in answers.values() for ad in answer.ads[kind]) for kind in _KINDS}
    masters = sorted(
        (one for answer in answers.values() for one in answer.masters), key=lambda one: number(one.ad, "LastHeardFrom")
    )
    other_clocks = [name for name, answer in answers.items() if not answer.same_clock]
    heard = [number(ad, "LastHeardFrom") for rows in (*ads.values(), [one.ad for one in masters]) for ad in rows]

    # A schedd that is gone can be named in `schedds` and `exclude_schedds` like any other.
    rolls = [answer.roll for answer in answers.values()]
    chosen = pool.choose_schedds(dict(zip(answers, rolls)), pool.absent_schedds(rolls))
    pool.not_contacted.update({schedd.name: schedd.absence for schedd in chosen if schedd.absence})
    names, vanished = {schedd.name for schedd in chosen}, vanished_schedds(rolls)
    gone = [{**submitters[0], "Name": name} for name, submitters in vanished.items()]
    # A schedd that flocks here for some of its jobs only sends their submitters, and no ad of its own.
    unseen = guests_of(rolls) - {str(ad["Name"]) for ad in ads["schedd"]}
    gone += [{**dict.fromkeys(OF_A_DAEMON), "Name": name} for name in sorted(unseen)]
    return Directory(
        now=max(heard) if len(other_clocks) == len(answers) else time.time(),
        answered=list(answers),
        silences=silences,
        has_just_restarted=all(roll.has_just_restarted for roll in rolls),
        other_clocks=other_clocks,
        token_expires=min(filter(None, (answer.token_expires for answer in answers.values())), default=None),
        collectors=ads["collector"],
        masters=[one for _, one in sorted({str(master.ad["Name"]): master for master in masters}.items())],
        negotiators=ads["negotiator"],
        groups=ads["accounting"],
        schedds=[ad for ad in ads["schedd"] if ad["Name"] in names],
        absent_schedds=[schedd.name for schedd in chosen if schedd.absence],
        vanished_schedds={name: submitters for name, submitters in vanished.items() if name in names},
        out_of_scope=[ad for ad in (*ads["schedd"], *gone) if ad["Name"] not in names],
    )


def _read(pool: Pool, attributes: Mapping[str, Sequence[str]], clock_skew: int, collector: Daemon) -> _Answer:
    """In a child."""
    ads = {}
    for kind, constraint in _KINDS.items():
        names = [*OF_A_DAEMON, *attributes.get(kind, ())]
        ads[kind] = [present(ad, names) for ad in query_collector(collector, kind, constraint, names)]
    # The names of a master's daemons are the site's, so its whole ad is needed.
    masters = [_master(ad) for ad in query_collector(collector, "master", NO_GLIDEIN, [])]
    same_clock = not ads["collector"] or _same_clock(collector, clock_skew)
    access = ask(collector.address, "READ")
    expires = token_expiry(pool.options.tokens, access.identity, access.trust_domain)
    return _Answer(ads, read_roll(collector), masters, same_clock, expires)


def _same_clock(collector: Daemon, skew: int) -> bool:
    """No ad has the collector's present time, but a constraint can test it. A slow answer is no sign of skew."""
    sent = int(time.time())
    not_behind = query_collector(collector, "collector", f"time() >= {sent - skew}", ["Name"])
    ahead = query_collector(collector, "collector", f"time() > {sent + skew + 1}", ["Name"])
    return bool(not_behind) and (not ahead or time.time() > sent + skew)


def _master(ad: Ad) -> Master:
    starts = row(ad, [name for name in ad if name.endswith(START_TIME)])
    started = {name.removesuffix(START_TIME).upper(): at for name, at in starts.items() if as_number(at) is not None}
    return Master(row(ad, OF_A_DAEMON), started)
