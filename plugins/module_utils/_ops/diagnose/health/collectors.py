"""The ads that the checks read, and what several collectors say made into one set of facts."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...._base.rows import Row, as_number
from ...._io.pool.daemons import Daemon, query_collector
from ...._io.pool.diagnosis import ask
from ...._io.pool.discovery import IDENTITY, distinct
from ...._io.pool.pool import Pool
from ...._io.pool.roster import START_TIME, Roll, read_roll
from ...._io.pool.tokens import token_expiry
from ...._model.classad.library import Ad
from ...._model.classad.values import present, row
from ...._services.snapshot.negotiators import NEGOTIATOR_NAMES
from ...._services.snapshot.slots import SLOT_NAMES, slot_texts
from .facts import Facts, Master, number
from .load_checks import COLLECTOR_FIGURES, NEGOTIATOR_FIGURES, SCHEDD_FIGURES
from .startds import OF_A_PARENT_SLOT, OF_ANY_SLOT, TAKES_NO_JOB, UNFIT, Startd, summarise
from .thresholds import Thresholds

_OF_A_DAEMON = (*IDENTITY, "Machine", "CondorVersion", "MyCurrentTime", "ClassAdLifetime")
_NAMES = {
    "collector": (*_OF_A_DAEMON, *COLLECTOR_FIGURES),
    "negotiator": (*_OF_A_DAEMON, *NEGOTIATOR_FIGURES, *NEGOTIATOR_NAMES),
    "schedd": (*_OF_A_DAEMON, *SCHEDD_FIGURES),
    "submitter": (*_OF_A_DAEMON, "SubmitterTag", "IdleJobs", "RunningJobs", "HeldJobs"),
    "accounting": (*IDENTITY, "SubtreeQuota", "SurplusPolicy", "Requested", "WeightedResourcesUsed"),
}
# The masters of glideins come and go by the thousand, and are not the site's to mend.
_NO_GLIDEIN = 'GLIDEIN_Site is undefined && substr(Name, 0, 8) != "glidein_"'


class Answer(NamedTuple):
    ads: dict[str, list[Row]]
    roll: Roll
    masters: list[Master]
    startds: list[Startd]
    slot_texts: Any
    same_clock: bool
    token_expires: float | None


def read_collector(pool: Pool, limits: Thresholds, collector: Daemon) -> Answer:
    """In a child."""
    ads = {
        kind: [present(ad, names) for ad in query_collector(collector, kind, _constraint(kind), names)]
        for kind, names in _NAMES.items()
    }
    # The names of a master's daemons are the site's, so its whole ad is needed.
    masters = [_master(ad) for ad in query_collector(collector, "master", _NO_GLIDEIN, [])]
    slots = query_collector(collector, "slot", "true", list(dict.fromkeys([*SLOT_NAMES, *OF_A_PARENT_SLOT])))
    texts = slot_texts(slots)
    shut, unfit = (
        {row(ad, ["Name"])["Name"] for ad in query_collector(collector, "slot", constraint, ["Name"])}
        for constraint in (TAKES_NO_JOB, UNFIT)
    )
    rows = (present(ad, OF_ANY_SLOT if ad.get("SlotType") == "Dynamic" else OF_A_PARENT_SLOT) for ad in slots)
    startds = summarise(rows, shut, unfit)
    same_clock = not ads["collector"] or _same_clock(collector, limits)
    access = ask(collector.address, "READ")
    expires = token_expiry(pool.options.tokens, access.identity, access.trust_domain)
    return Answer(ads, read_roll(collector), masters, startds, texts, same_clock, expires)


def _constraint(kind: str) -> str:
    return "IsAccountingGroup" if kind == "accounting" else "true"


def _same_clock(collector: Daemon, limits: Thresholds) -> bool:
    """No ad has the collector's present time, but a constraint can test it. A slow answer is no sign of skew."""
    sent = int(time.time())
    not_behind = query_collector(collector, "collector", f"time() >= {sent - limits.clock_skew}", ["Name"])
    heard = query_collector(collector, "collector", f"time() > {sent + limits.clock_skew + 1}", ["Name"])
    return bool(not_behind) and (not heard or time.time() > sent + limits.clock_skew)


def _master(ad: Ad) -> Master:
    starts = row(ad, [name for name in ad if name.endswith(START_TIME)])
    started = {name.removesuffix(START_TIME).upper(): at for name, at in starts.items() if as_number(at) is not None}
    return Master(row(ad, _OF_A_DAEMON), started)


def own_ad(daemon: Daemon, kind: str) -> Row:
    """In a child. A schedd or negotiator answers a collector's query with its ad of this moment."""
    ads = query_collector(daemon, kind, "true", _NAMES[kind])
    return present(ads[0], _NAMES[kind]) if ads else {}


def merged(answers: Mapping[str, Answer], now: float) -> Facts:
    """Of an ad that several collectors hold, the freshest counts."""
    all_answers = answers.values()
    ads = {kind: distinct((ad, ad) for answer in all_answers for ad in answer.ads[kind]) for kind in _NAMES}
    masters = [master for answer in all_answers for master in answer.masters]
    masters.sort(key=lambda master: number(master.ad, "LastHeardFrom"))
    startds = sorted((one for answer in all_answers for one in answer.startds), key=lambda one: one.heard)
    other_clocks = [name for name, answer in answers.items() if not answer.same_clock]
    if other_clocks and len(other_clocks) == len(answers):
        now = max([number(ad, "LastHeardFrom") for rows in ads.values() for ad in rows] + [s.heard for s in startds])
    return Facts(
        now=now,
        collectors_answered=len(answers),
        other_clocks=other_clocks,
        token_expires=min((answer.token_expires for answer in all_answers if answer.token_expires), default=None),
        collectors=ads["collector"],
        masters=[one for _, one in sorted({str(master.ad["Name"]): master for master in masters}.items())],
        negotiators=ads["negotiator"],
        schedds=ads["schedd"],
        submitters=ads["submitter"],
        groups=ads["accounting"],
        startds=[one for _, one in sorted({startd.name: startd for startd in startds}.items())],
    )
