"""Which daemons are dead, frozen, stale or gone. Several signs of one outage count once, so checks share this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple

from ...._base.failures import Cause
from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._io.pool.discovery import schedds_called
from ...._io.pool.roster import UPDATE_INTERVAL, last_known_jobs
from ...._model.finding import Finding
from ...._services.snapshot.directory import Master, Silence, machine_of, number
from ...._services.snapshot.snapshot import Snapshot
from .expected import DAEMON_TYPES, Expected

_LOGS = dict(zip(DAEMON_TYPES, ("CollectorLog", "NegotiatorLog", "SchedLog", "StartLog", "MasterLog")))
# A collector drops an ad after so many seconds, unless the ad has a ClassAdLifetime.
_USUAL_LIFETIME = 900
# A master starts its daemons one after another, and reports after each.
_MASTER_START_UP = 4
# The daemons that a downtime excuses. A schedd or a collector on the same host is no part of it.
_OF_A_NODE = ("startd", "master", "other")


@dataclass(frozen=True)
class OutageLimits:
    stale_ad: int = option(
        Duration, "11m", doc="The age at which an ad is stale. Daemons renew theirs every 5 minutes by default."
    )
    downtime_grace: int = option(
        Duration, "15m", added="0.3.0", doc="How long a node may take to come back after its downtime."
    )
    negotiation_pause: int = option(
        Duration, "30m", doc="How long a negotiator may go without finishing a cycle while jobs are idle."
    )


class State(Enum):
    DOWN, UNREACHABLE, FROZEN, SLOW, DENIED, GONE, STALE = auto(), auto(), auto(), auto(), auto(), auto(), auto()
    # Jobs are idle, and no negotiator is at work.
    NOT_NEGOTIATING = auto()


class Outage(NamedTuple):
    state: State
    daemon_type: str
    subject: str
    machine: str = ""
    detail: str = ""
    evidence: Mapping[str, Any] = {}
    is_redundant: bool = False

    def told_as(self, finding: Finding) -> Finding:
        """The finding's words may name the {daemon} and its {log}. The pool stops without a collector or a schedd."""
        words = {"daemon": "daemon" if self.daemon_type == "other" else self.daemon_type}
        words["log"] = _LOGS.get(self.daemon_type, "log")
        worded = finding._replace(
            reason=finding.reason.format(**words), advice=finding.advice.format(**words), daemon_type=self.daemon_type
        )
        stops_the_pool = self.daemon_type in ("collector", "schedd") and not self.is_redundant
        is_grave = stops_the_pool and self.state not in (State.SLOW, State.DENIED, State.STALE)
        return worded.critical_if(is_grave).of(self.subject, self.machine, self.detail, **self.evidence)


class Outages(NamedTuple):
    """`starting` has the types of daemon that have no ad, and may have had no time to send one."""

    found: Sequence[Outage]
    starting: Sequence[str] = ()

    def told_as(self, state: State, finding: Finding) -> Iterator[Finding]:
        return (outage.told_as(finding) for outage in self.found if outage.state is state)


class _Child(NamedTuple):
    """A daemon as its master knows it."""

    kind: str
    name: str
    machine: str
    started: float


def find_outages(snapshot: Snapshot, limits: OutageLimits, expected: Sequence[Expected]) -> Outages:
    if not snapshot.directory.answered:
        return Outages([_of_silence(snapshot, silence) for silence in snapshot.directory.silences])
    return _Search(snapshot, limits).outages(expected)


def _of_silence(snapshot: Snapshot, silence: Silence) -> Outage:
    # Behind a shared port, the address of a dead daemon still takes connections.
    names = (silence.daemon_type.upper(), silence.name.partition("@")[0].upper())
    masters = [master for master in snapshot.directory.masters if machine_of(master.ad) == silence.machine]
    if silence.cause is Cause.DENIED:
        state = State.DENIED
    elif silence.daemon_type == "schedd" and silence.name in snapshot.replies.schedd_ads:
        state = State.SLOW
    elif silence.cause is Cause.FROZEN and not any(one.started.get(name) == 0 for one in masters for name in names):
        state = State.FROZEN
    else:
        state = State.UNREACHABLE if silence.daemon_type == "collector" else State.DOWN
    # The finding has advice of its own.
    error = silence.error.split(";")[0].partition(" To see what")[0].rstrip(".")
    return Outage(
        state, silence.daemon_type, silence.name, silence.machine, "{error}", {"error": error}, silence.is_redundant
    )


class _Search:
    """From the surest signs to the weakest. Each passes over the daemons that an earlier one has told of."""

    def __init__(self, snapshot: Snapshot, limits: OutageLimits) -> None:
        self._snapshot, self._pool, self._limits = snapshot, snapshot.directory, limits
        self._now = self._pool.now
        schedds = [
            *(str(ad["Name"]) for ad in (*self._pool.schedds, *self._pool.out_of_scope)),
            *self._pool.absent_schedds,
        ]
        # A further schedd on a host has a name of the site's choice in DAEMON_LIST, often AP2 for ap2@host.
        self._further_schedds = {name.partition("@")[0].upper() for name in schedds if "@" in name}
        self._children = [child for master in self._pool.masters for child in self._children_of(master)]
        self._found: list[Outage] = []
        nodes = (*snapshot.machines, *snapshot.away)
        self._off_as_planned = [one for one in nodes if one.is_down(self._now, limits.downtime_grace)]

    def outages(self, expected: Sequence[Expected]) -> Outages:
        pool, found = self._pool, self._found
        silences = [*pool.silences, *self._snapshot.replies.silences]
        found += [_of_silence(self._snapshot, silence) for silence in silences if silence.daemon_type != "negotiator"]
        found += [
            Outage(State.GONE, "schedd", name, machine_of(submitters[0]), last_known_jobs(submitters))
            for name, submitters in pool.vanished_schedds.items()
        ]
        found += self._negotiators()
        found += self._stopped()
        found += self._stale_ads()
        if not pool.has_just_restarted and not self._snapshot.slots.lack:
            found += self._never_reported()
            found += self._expected_in_vain(expected)
        starting = ["negotiator"] if self._negotiator_may_yet_report() else []
        if any(child.kind == "schedd" and self._now - child.started < UPDATE_INTERVAL for child in self._children):
            starting.append("schedd")
        off = {one.name for one in self._off_as_planned}
        return Outages([one for one in found if one.machine not in off or one.daemon_type not in _OF_A_NODE], starting)

    def _told(self) -> set[tuple[str, str]]:
        return {(outage.daemon_type, outage.machine) for outage in self._found}

    def _children_of(self, master: Master) -> Iterator[_Child]:
        ad = master.ad
        starting = number(ad, "MyCurrentTime") - number(ad, "DaemonStartTime") < _MASTER_START_UP
        if self._is_stale(number(ad, "LastHeardFrom"), number(ad, "ClassAdLifetime")):
            return
        for name, started in master.started.items():
            other = "schedd" if name in self._further_schedds else "other"
            kind = next((kind for kind in DAEMON_TYPES if kind.upper() in name), other)
            # With condor_had, only one central manager runs its negotiator.
            standing_by = kind == "negotiator" and not started and "HAD" in master.started
            if not standing_by:
                yield _Child(kind, name, machine_of(ad), started or (self._now if starting else 0))

    def _is_stale(self, heard: float, lifetime: float) -> bool:
        return self._now - heard > self._limits.stale_ad * max(1, lifetime / _USUAL_LIFETIME)

    def _may_be_unheard(self, started: float) -> bool:
        return min(self._now - started, self._pool.collector_age) < UPDATE_INTERVAL

    def _negotiator_may_yet_report(self) -> bool:
        starts = [child.started for child in self._children if child.kind == "negotiator"]
        if self._pool.negotiators or (starts and not any(starts)):
            return False
        return any(map(self._may_be_unheard, filter(None, starts))) or self._pool.has_just_restarted

    def _negotiators(self) -> list[Outage]:
        """Idle jobs and no negotiator at work are one outage, and a graver one than that of one negotiator."""
        replies, listed_ads = self._snapshot.replies, self._pool.negotiators
        stopped = {child.machine for child in self._children if child.kind == "negotiator" and not child.started}
        running = {child.machine for child in self._children if child.kind == "negotiator" and child.started}
        causes = {silence.name: silence.cause for silence in replies.silences if silence.daemon_type == "negotiator"}
        waiting = sum(queue.awaiting_match for queue in replies.queues.values())
        # A negotiator answers nobody while it waits for a frozen schedd.
        held_up = any(outage.state is State.FROZEN for outage in self._found)
        out = []
        for listed in listed_ads:
            name, machine = str(listed["Name"]), machine_of(listed)
            ad = replies.negotiator_ads.get(name, listed)
            pause = self._now - (number(ad, "LastNegotiationCycleEnd0") or number(ad, "DaemonStartTime") or self._now)
            # A firewall may keep us from a negotiator that is well, so its master's word counts for more.
            refuses = causes.get(name) is Cause.DOWN and machine not in running
            if name not in replies.negotiator_ads and (machine in stopped or refuses):
                out.append(Outage(State.DOWN, "negotiator", name, machine, "it is not running"))
            elif causes.get(name) is Cause.FROZEN and not held_up:
                detail = "it does not answer, though its cycles were short"
                out.append(Outage(State.FROZEN, "negotiator", name, machine, detail))
            elif pause > self._limits.negotiation_pause and waiting:
                detail = "it has finished no cycle for {pause:duration}"
                out.append(Outage(State.FROZEN, "negotiator", name, machine, detail, {"pause": pause}))
        at_work = len(out) < len(listed_ads)
        for machine in sorted(stopped - {machine_of(ad) for ad in listed_ads}):
            out.append(Outage(State.DOWN, "negotiator", machine, machine, "its master says that it is not running"))
        if at_work or not waiting or self._negotiator_may_yet_report():
            return out
        return [
            one._replace(
                state=State.NOT_NEGOTIATING,
                detail=one.detail + "; {idle_jobs:#idle job}",
                evidence={**one.evidence, "idle_jobs": waiting},
            )
            for one in out or [Outage(State.GONE, "negotiator", "negotiator", detail="none has an ad")]
        ]

    def _stopped(self) -> list[Outage]:
        """The daemons that masters report as not running, unless the daemon itself has told more."""
        told = self._told() | {("schedd", machine_of(ad)) for ad in self._pool.out_of_scope}
        # A collector is known by its address, whose host may be an alias. So any that is out stands for a stopped one.
        if any(kind == "collector" for kind, _ in told):
            told |= {("collector", child.machine) for child in self._children}
        # A master's ad may be older than the answer of a schedd that has been restarted since.
        answered = {
            (name.partition("@")[0].upper() if "@" in name else "SCHEDD", machine_of(ad))
            for name, ad in self._snapshot.replies.schedd_ads.items()
        }
        return [
            Outage(State.DOWN, kind, machine if name == kind.upper() else f"{name}@{machine}", machine)
            for kind, name, machine, started in self._children
            if not started and kind != "negotiator" and (kind, machine) not in told and (name, machine) not in answered
        ]

    def _stale_ads(self) -> list[Outage]:
        """Glideins often end without a word, and a node that sleeps is silent on purpose."""
        machines = self._snapshot.machines
        ads = [
            ("startd", one.name, one.name, one.heard, one.latest.figure("classadlifetime") or 0)
            for one in machines
            if one.heard and not one.latest.glidein and not one.latest.offline
        ]
        for kind, rows in (("schedd", self._pool.schedds), ("master", [master.ad for master in self._pool.masters])):
            ads += [
                (kind, str(ad["Name"]), machine_of(ad), number(ad, "LastHeardFrom"), number(ad, "ClassAdLifetime"))
                for ad in rows
            ]
        told = self._told()
        # When a host goes down, the ad of its master is only one more sign.
        told |= {("master", host) for _, host in told} | {
            ("master", one.name) for one in machines if one.latest.offline
        }
        stale = []
        for kind, name, machine, heard, lifetime in ads:
            if self._is_stale(heard, lifetime) and (kind, machine) not in told:
                stale.append(
                    Outage(
                        State.STALE, kind, name, machine, "last heard {age:duration} ago", {"age": self._now - heard}
                    )
                )
                told.add(("master", machine))
        return stale

    def _never_reported(self) -> list[Outage]:
        """A daemon that is frozen for long enough loses its ad, while its master still counts it as running."""
        present = self._told() | {("startd", machine.name) for machine in self._snapshot.machines}
        present |= {("schedd", machine_of(ad)) for ad in (*self._pool.schedds, *self._pool.out_of_scope)}
        return [
            Outage(State.GONE, kind, machine, machine, "its master says that it runs")
            for kind, _, machine, started in self._children
            if kind in ("schedd", "startd")
            and started
            and not self._may_be_unheard(started)
            and (kind, machine) not in present
        ]

    def _expected_in_vain(self, expected: Sequence[Expected]) -> list[Outage]:
        pool = self._pool
        names: dict[str, set[str]] = {kind: set() for kind in (*DAEMON_TYPES, "other")}
        for kind, ads in (
            ("collector", pool.collectors),
            ("negotiator", pool.negotiators),
            ("schedd", [*pool.schedds, *pool.out_of_scope]),
            ("master", [master.ad for master in pool.masters]),
        ):
            names[kind] |= {name for ad in ads for name in (str(ad["Name"]), machine_of(ad))}
        names["startd"] |= {name for machine in self._snapshot.machines for name in (machine.startd, machine.name)}
        for kind in ("startd", "master"):
            names[kind] |= {name for machine in self._off_as_planned for name in (machine.startd, machine.name)}
        for outage in self._found:
            names[outage.daemon_type] |= {outage.subject, outage.machine or outage.subject}
        names["other"] = set().union(*names.values())
        lowered = {kind: {name.lower() for name in found} for kind, found in names.items()}
        short = {kind: {name.split(".")[0] for name in found} for kind, found in lowered.items()}
        return [
            Outage(State.GONE, kind, kind if name == "*" else name, detail="it is expected")
            for kind, name in expected
            if name.lower() not in lowered[kind]
            and name.lower() not in short[kind]
            and not schedds_called(name, names[kind])
        ]
