"""Which schedds a pool has, also those that have no ad now, and whether the collectors know all of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from ..._base.errors import InputError
from ..._base.human import plural
from ..._base.rows import Row, as_number
from ..._model.classad.quoting import literal
from ..._model.classad.values import row
from .bindings import htcondor, remote_setting
from .daemons import LOCATION, Daemon, query_collector
from .diagnosis import explained
from .discovery import IDENTITY, distinct
from .options import split_address


class Cover(Enum):
    # The schedds report to the silent collector and to one that answers.
    CERTAIN = "certain"
    # They report to a further collector, of another name than the silent one.
    POSSIBLE = "possible"
    NONE = "none"


def collectors_reported_to(collector: Daemon) -> set[str]:
    """In a child: the COLLECTOR_HOST of each schedd that this collector knows."""
    ads = query_collector(collector, "schedd", "isString(CollectorHost)", ["CollectorHost"])
    return {row(ad, ["CollectorHost"])["CollectorHost"] for ad in ads}


def cover_of(silent: str, answering: Sequence[str], reported_to: Iterable[str]) -> Cover:
    cover = Cover.NONE
    for pool in (text.replace(",", " ").split() for text in reported_to):
        unheard = [one for one in pool if not any(is_same_collector(one, other) for other in answering)]
        # Where we reach the collectors under aliases, their number is all that can be compared.
        if any(is_same_collector(silent, one) for one in unheard) or len(unheard) == len(pool) > len(answering):
            return Cover.CERTAIN
        if 0 < len(unheard) < len(pool):
            cover = Cover.POSSIBLE
    return cover


def is_same_collector(one: str, other: str) -> bool:
    """cm1 is short for cm1.example.org."""
    try:
        (host, port, _), (other_host, other_port, _) = split_address(one.lower()), split_address(other.lower())
    except InputError:
        return False
    return port == other_port and (
        host.partition(".")[0] == other_host or host in (other_host, other_host.partition(".")[0])
    )


# How often daemons report to a collector, unless the site has changed that
UPDATE_INTERVAL = 300
START_TIME = "_StartTime"
JOB_COUNTS = ("IdleJobs", "RunningJobs", "HeldJobs")
_OF_A_SCHEDD = (*LOCATION, *IDENTITY, "Machine", "CollectorHost")
# A tag marks the submitters of another pool's schedd, which only flocks here.
_OF_THIS_POOL = '(SubmitterTag ?: "") == ""'
# Of the names in DAEMON_LIST, those that are neither a schedd's nor a startd's
OTHER_DAEMONS = {"MASTER", "COLLECTOR", "NEGOTIATOR", "HAD", "REPLICATION", "SHARED_PORT", "JOB_ROUTER"}
_NO_SCHEDDS = {"STARTD", *OTHER_DAEMONS}
# The masters of glideins come and go by the thousand, and are not the site's to mend.
NO_GLIDEIN = 'GLIDEIN_Site is undefined && substr(Name, 0, 8) != "glidein_"'


class Stopped(NamedTuple):
    """A daemon that its master reports as not running, and that may be a schedd. `name` is as in DAEMON_LIST."""

    name: str
    machine: str
    master: Daemon


class Roll(NamedTuple):
    """What one collector knows. `orphans` are the submitter ads of schedds that have no ad of their own.

    `guests` are the names of other pools' schedds, which only flock here. They need not have an ad.
    """

    schedds: list[Row]
    orphans: list[Row]
    stopped: list[Stopped]
    has_just_restarted: bool
    guests: frozenset[str] = frozenset()


def read_roll(collector: Daemon) -> Roll:
    """In a child."""
    schedds = [row(ad, _OF_A_SCHEDD) for ad in query_collector(collector, "schedd", "true", _OF_A_SCHEDD)]
    names, machines = (literal(sorted({str(ad[key]) for ad in schedds})) for key in ("Name", "Machine"))
    orphaned = f"{_OF_THIS_POOL} && !member(ScheddName, {names})"
    of_a_submitter = [*IDENTITY, "Machine", *JOB_COUNTS]
    orphans = [row(ad, of_a_submitter) for ad in query_collector(collector, "submitter", orphaned, of_a_submitter)]
    stopped = []
    # The names of a master's daemons are the site's, so its whole ad is needed.
    for ad in query_collector(collector, "master", f"SCHEDD{START_TIME} =?= 0 || member(Machine, {machines})", []):
        master = row(ad, [*LOCATION, "Machine", *(name for name in ad if name.endswith(START_TIME))])
        off = {name.removesuffix(START_TIME).upper() for name, started in master.items() if started == 0}
        stopped += [
            Stopped(name, str(master["Machine"]), Daemon.from_row(master)) for name in sorted(off - _NO_SCHEDDS)
        ]
    return Roll(schedds, orphans, stopped, has_just_restarted(collector), _guests(collector, schedds))


def _guests(collector: Daemon, schedds: Sequence[Row]) -> frozenset[str]:
    """One that has no collector but those to which it flocks is no guest: this is as near to a home as it has."""

    def of_submitters(constraint: str) -> set[str]:
        return {str(ad["ScheddName"]) for ad in query_collector(collector, "submitter", constraint, ["ScheddName"])}

    homes = {str(ad["Name"]): str(ad["CollectorHost"] or "").replace(",", " ").split() for ad in schedds}
    flocking = of_submitters(f"!({_OF_THIS_POOL}) && isString(ScheddName)")
    if not flocking and len({frozenset(home) for home in homes.values()}) <= 1:
        return frozenset()
    own = of_submitters(f"{_OF_THIS_POOL} && isString(ScheddName)")
    own |= {name for name, home in homes.items() if any(is_same_collector(collector.name, one) for one in home)}
    # A schedd that flocks sends its ad also while it has no job to offer. Then only its COLLECTOR_HOST tells.
    ours = [one for name in own for one in homes.get(name, ())]
    apart = {name for name, home in homes.items() if not any(is_same_collector(a, b) for a in home for b in ours)}
    homeless = {name for name, home in homes.items() if not home}
    return frozenset((flocking | (apart if ours else set())) - own - homeless)


def guests_of(rolls: Collection[Roll]) -> set[str]:
    """The schedds that flock to these collectors, and are at home with none of them."""
    own = {str(ad["Name"]) for roll in rolls for ad in roll.schedds if ad["Name"] not in roll.guests}
    return {name for roll in rolls for name in roll.guests} - own


def schedds_of_the_configured_pool() -> set[str]:
    """In a child: their names, from whichever collector of this host's COLLECTOR_HOST answers."""
    bindings = htcondor()
    kinds = ((bindings.AdType.Schedd, "true", "Name"), (bindings.AdType.Submitter, _OF_THIS_POOL, "ScheddName"))
    collector = bindings.Collector()
    return {str(ad[name]) for kind, constraint, name in kinds for ad in collector.query(kind, constraint, [name])}


def has_just_restarted(collector: Daemon) -> bool:
    """In a child: whether it has restarted under running daemons, and has yet to hear from all of them again."""
    young = f"time() - LastHeardFrom + StatsLifetime < {UPDATE_INTERVAL}"
    names = ["LastHeardFrom", "StatsLifetime"]
    if query_collector(collector, "collector", f"({young}) =!= true", ["Name"]):
        return False
    ads = [row(ad, names) for ad in query_collector(collector, "collector", young, names)]
    started = min((ad["LastHeardFrom"] - ad["StatsLifetime"] for ad in ads), default=0)
    # An ad with a lifetime of its own is not renewed at the usual pace.
    older = f"DaemonStartTime < {started - 5} && ClassAdLifetime is undefined && DynamicSlot =!= true"
    return any(query_collector(collector, kind, older, ["Name"]) for kind in ("negotiator", "schedd", "slot"))


def schedd_name(daemon: Stopped) -> str | None:
    """In a child: by its master's configuration, the name that it has as a schedd. None if it is no schedd."""

    def setting(name: str) -> str:
        value = remote_setting(daemon.master.location("DaemonMaster"), name)
        return "" if value in (None, "Not defined") else str(value)

    with explained(daemon.master.address, "READ"):
        if not setting(daemon.name).endswith("condor_schedd"):
            return None
        local = re.search(r"-local-name\s+(\S+)", setting(f"{daemon.name}_ARGS"))
        knobs = [*([f"{local[1]}.SCHEDD_NAME"] if local else []), "SCHEDD.SCHEDD_NAME", "SCHEDD_NAME"]
        name = next(filter(None, map(setting, knobs)), daemon.machine)
    return name if "@" in name or name == daemon.machine else f"{name}@{daemon.machine}"


def last_known_jobs(submitters: Iterable[Row]) -> str:
    jobs = sum(as_number(ad.get(name)) or 0 for ad in submitters for name in JOB_COUNTS)
    # A schedd that is shut down in good order reports no jobs at the last, whatever its queue holds.
    return f"it last reported {plural(jobs, 'job')}" if jobs else "only its submitters' ads are left"


def vanished_schedds(rolls: Collection[Roll]) -> dict[str, list[Row]]:
    """The submitter ads of each schedd that has no ad of its own. They outlive a schedd that is switched off."""
    present = {ad["Name"] for roll in rolls for ad in roll.schedds}
    found: dict[str, list[Row]] = {}
    for ad in distinct((ad, ad) for roll in rolls for ad in roll.orphans if ad["ScheddName"] not in present):
        found.setdefault(str(ad["ScheddName"]), []).append(ad)
    return found


def absent_schedds(rolls: Collection[Roll], stopped: Mapping[Stopped, str | None]) -> list[Daemon]:
    """The schedds that have left traces and no ad. `stopped` has the answers of `schedd_name` that were to be had."""
    present = [ad for roll in rolls for ad in roll.schedds]
    causes = {}
    for daemon in (daemon for roll in rolls for daemon in roll.stopped):
        # Where the master cannot be asked, only the usual schedd of a host can be told from other daemons.
        is_the_usual = daemon.name == "SCHEDD" and all(ad["Machine"] != daemon.machine for ad in present)
        if name := stopped.get(daemon, daemon.machine if is_the_usual else None):
            causes[name] = "its master reports that it does not run"
    causes.update(
        {
            name: f"it is gone from the collector; {last_known_jobs(ads)}"
            for name, ads in vanished_schedds(rolls).items()
        }
    )
    with_an_ad = {str(ad["Name"]).lower() for ad in present}
    return [Daemon(name, "", absence=cause) for name, cause in causes.items() if name.lower() not in with_an_ad]
