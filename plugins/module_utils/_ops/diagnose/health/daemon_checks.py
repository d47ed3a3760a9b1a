"""Daemons that are dead, frozen, stale or gone. Several signs of one outage give one fault."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...._base.human import duration, plural
from ...._declare.views import CRITICAL, WARNING
from ...._io.pool.discovery import schedds_called
from ...._io.pool.roster import UPDATE_INTERVAL, last_known_jobs
from .expected import Expected
from .facts import DENIED, DOWN, FROZEN, Facts, Master, Silence, machine_of, number
from .findings import Fault, Outcomes, Problem, Skipped
from .thresholds import Thresholds

_TYPES = ("collector", "negotiator", "schedd", "startd", "master")
_LOGS = dict(zip(_TYPES, ("CollectorLog", "NegotiatorLog", "SchedLog", "StartLog", "MasterLog")))
# A collector drops an ad after so many seconds, unless the ad has a ClassAdLifetime.
_USUAL_LIFETIME = 900
# A master starts its daemons one after another, and reports after each.
_MASTER_START_UP = 4
_RESTARTED = "The collector has just restarted, and may not have heard from every daemon yet."


def _problem(check: str, kind: str, text: str, advice: str) -> Problem:
    severity = CRITICAL if kind in ("collector", "schedd") else WARNING
    name, log = ("daemon", "log") if kind == "other" else (kind, _LOGS[kind])
    return Problem(check, severity, kind, text.format(name), advice.format(log))


def _down(kind: str) -> Problem:
    advice = "Read the MasterLog and the {} on its host. If it was switched off, condor_on starts it."
    return _problem("daemon_down", kind, "The {} is down", advice)


def _frozen(kind: str) -> Problem:
    advice = "See whether its process is stopped or waits for a disk or a mount, and where the {} ends."
    return _problem("daemon_frozen", kind, "The {} is frozen", advice)


def _gone(kind: str) -> Problem:
    advice = "See whether its host is up and HTCondor runs there. If so, the {} says why its updates fail."
    return _problem("daemon_gone", kind, "The {} is gone from the collector", advice)


def _stale(kind: str) -> Problem:
    advice = "See whether its host is up and can reach the collector, which will soon drop the ad."
    return replace(_problem("daemon_stale", kind, "The {} has stopped reporting", advice), severity=WARNING)


def _denied(kind: str) -> Problem:
    advice = "Use a token of this pool whose identity is in the daemon's ALLOW_READ. `poolops access` shows more."
    return replace(_problem("access", kind, "The {} does not let us read", advice), severity=WARNING)


_UNREACHABLE = Problem(
    "daemon_down",
    CRITICAL,
    "collector",
    "The collector cannot be reached",
    "Check its address, the network, and that HTCondor runs on the central manager.",
)
_SLOW = Problem(
    "overload",
    WARNING,
    "schedd",
    "The schedd is alive but did not list its jobs",
    "Read its SchedLog. A very long queue may only need a longer timeout.",
)
_NO_SCHEDD = Problem(
    "daemon_gone",
    CRITICAL,
    "schedd",
    "The pool has no schedd",
    "See whether this is the right collector, and whether HTCondor runs on the access points.",
)
_NOT_NEGOTIATING = Problem(
    "negotiation",
    CRITICAL,
    "negotiator",
    "Jobs are idle and no negotiator is at work",
    "No new match is made. Read the NegotiatorLog on the central manager; condor_on -negotiator starts it.",
)


class _Child(NamedTuple):
    """A daemon as its master knows it."""

    kind: str
    name: str
    machine: str
    started: float


def check_daemons(facts: Facts, limits: Thresholds, expected: Sequence[Expected]) -> Outcomes:
    faults = [_of_silence(facts, silence) for silence in facts.silences if silence.daemon_type != "negotiator"]
    if not facts.collectors_answered:
        yield from faults
        return
    faults += _vanished_schedds(facts)
    children = [child for master in facts.masters for child in _children(facts, master, limits)]
    faults += _negotiators(facts, limits, children, faults)
    faults += _stopped(facts, children, faults)
    faults += _stale_ads(facts, limits, faults)
    if facts.ads_are_incomplete:
        yield Skipped("daemon_gone", _RESTARTED)
    else:
        faults += _never_reported(facts, children, faults)
        faults += _expected_in_vain(facts, expected, faults)
        if not (facts.schedds or facts.out_of_scope or any(f.problem.daemon_type == "schedd" for f in faults)):
            just_started = any(c.kind == "schedd" and facts.now - c.started < UPDATE_INTERVAL for c in children)
            yield Skipped("daemon_gone", "No schedd has reported yet.") if just_started else _NO_SCHEDD.of("schedd")
    if facts.awaiting_match and not facts.negotiators and _may_yet_report(facts, children):
        yield Skipped("negotiation", "The negotiator or the collector has just started, so there is no ad to judge by.")
    if not facts.masters:
        reason = "No master has an ad, so a dead startd shows only once its ads are stale."
        yield Skipped("daemon_down", reason, ruled_out=True)
    yield from faults


def _of_silence(facts: Facts, silence: Silence) -> Fault:
    kind = silence.daemon_type
    if silence.kind == DENIED:
        problem = _denied(kind).critical_if(not facts.collectors_answered)
    elif silence.name in facts.own_schedd_ads:
        problem = _SLOW
    elif silence.kind == FROZEN and not _master_says_down(facts, silence):
        problem = _frozen(kind)
    else:
        problem = _UNREACHABLE if kind == "collector" else _down(kind)
    if silence.is_redundant:
        problem = replace(problem, severity=WARNING)
    return problem.of(
        silence.name, silence.error.split(";")[0].partition(" To see what")[0].rstrip("."), silence.machine
    )


def _master_says_down(facts: Facts, silence: Silence) -> bool:
    """Behind a shared port, the address of a dead daemon still takes connections."""
    names = (silence.daemon_type.upper(), silence.name.partition("@")[0].upper())
    masters = [master for master in facts.masters if machine_of(master.ad) == silence.machine]
    return any(master.started.get(name) == 0 for master in masters for name in names)


def _vanished_schedds(facts: Facts) -> list[Fault]:
    return [
        _gone("schedd").of(name, last_known_jobs(submitters), machine_of(submitters[0]))
        for name, submitters in facts.vanished_schedds.items()
    ]


def _children(facts: Facts, master: Master, limits: Thresholds) -> Iterator[_Child]:
    ad, machine = master.ad, machine_of(master.ad)
    starting = number(ad, "MyCurrentTime") - number(ad, "DaemonStartTime") < _MASTER_START_UP
    if _is_stale(facts, limits, number(ad, "LastHeardFrom"), number(ad, "ClassAdLifetime")):
        return
    for name, started in master.started.items():
        other = "schedd" if name in facts.local_schedd_names else "other"
        kind = next((kind for kind in _TYPES if kind.upper() in name), other)
        # With condor_had, only one central manager runs its negotiator.
        standing_by = kind == "negotiator" and not started and "HAD" in master.started
        if not standing_by:
            yield _Child(kind, name, machine, started or (facts.now if starting else 0))


def _is_stale(facts: Facts, limits: Thresholds, heard: float, lifetime: float) -> bool:
    return facts.now - heard > limits.stale_ad * max(1, lifetime / _USUAL_LIFETIME)


def _may_yet_report(facts: Facts, children: Sequence[_Child]) -> bool:
    starts = [child.started for child in children if child.kind == "negotiator"]
    if starts and not any(starts):
        return False
    just_started = any(min(facts.now - started, facts.collector_age) < UPDATE_INTERVAL for started in starts if started)
    return just_started or facts.ads_are_incomplete


def _negotiators(facts: Facts, limits: Thresholds, children: Sequence[_Child], others: Sequence[Fault]) -> list[Fault]:
    """Idle jobs and no negotiator at work are one critical fault. Otherwise one that is out is a warning."""
    stopped = {child.machine for child in children if child.kind == "negotiator" and not child.started}
    running = {child.machine for child in children if child.kind == "negotiator" and child.started}
    silences = {silence.name: silence for silence in facts.silences if silence.daemon_type == "negotiator"}
    # A negotiator answers nobody while it waits for a frozen schedd.
    held_up = any(fault.problem.check == "daemon_frozen" for fault in others)
    out = []
    for listed in facts.negotiators:
        name, machine = str(listed["Name"]), machine_of(listed)
        ad, silence = facts.own_negotiator_ads.get(name, listed), silences.get(name)
        pause = facts.now - (number(ad, "LastNegotiationCycleEnd0") or number(ad, "DaemonStartTime") or facts.now)
        # A firewall may keep us from a negotiator that is well, so its master's word counts for more.
        refuses = silence and silence.kind == DOWN and machine not in running
        if name not in facts.own_negotiator_ads and (machine in stopped or refuses):
            out.append(_down("negotiator").of(name, "it is not running", machine))
        elif silence and silence.kind == FROZEN and not held_up:
            out.append(_frozen("negotiator").of(name, "it does not answer, though its cycles were short", machine))
        elif pause > limits.negotiation_pause and facts.awaiting_match:
            out.append(_frozen("negotiator").of(name, f"it has finished no cycle for {duration(pause)}", machine))
    at_work = len(out) < len(facts.negotiators)
    unlisted = sorted(stopped - {machine_of(ad) for ad in facts.negotiators})
    out += [_down("negotiator").of(machine, "its master says that it is not running", machine) for machine in unlisted]
    if at_work or not facts.awaiting_match or (not facts.negotiators and _may_yet_report(facts, children)):
        return out
    waiting = plural(facts.awaiting_match, "idle job")
    causes = [(fault.subject, fault.detail, fault.machine) for fault in out] or [("negotiator", "none has an ad", "")]
    return [_NOT_NEGOTIATING.of(subject, f"{detail}; {waiting}", machine) for subject, detail, machine in causes]


def _stopped(facts: Facts, children: Sequence[_Child], known: Sequence[Fault]) -> list[Fault]:
    """The daemons that masters report as not running, unless another fault or the daemon itself has told more."""
    told = {(fault.problem.daemon_type, fault.machine) for fault in known}
    told |= {("schedd", machine_of(ad)) for ad in facts.out_of_scope}
    # A collector is known by its address, whose host may be an alias. So any that is out stands for a stopped one.
    if any(kind == "collector" for kind, _ in told):
        told |= {("collector", child.machine) for child in children}
    # A master's ad may be older than the answer of a schedd that has been restarted since.
    answered = {
        (name.partition("@")[0].upper() if "@" in name else "SCHEDD", machine_of(ad))
        for name, ad in facts.own_schedd_ads.items()
    }
    return [
        _down(kind).of(machine if name == kind.upper() else f"{name}@{machine}", machine=machine)
        for kind, name, machine, started in children
        if not started and kind != "negotiator" and (kind, machine) not in told and (name, machine) not in answered
    ]


def _stale_ads(facts: Facts, limits: Thresholds, known: Sequence[Fault]) -> list[Fault]:
    """Glideins often end without a word, and a node that sleeps is silent on purpose."""
    ads = [
        ("startd", startd.machine, startd.machine, startd.heard, startd.lifetime)
        for startd in facts.startds
        if startd.heard and not startd.glidein and not startd.offline
    ]
    masters = [master.ad for master in facts.masters]
    for kind, rows in (("schedd", facts.schedds), ("master", masters)):
        ads += [
            (kind, str(ad["Name"]), machine_of(ad), number(ad, "LastHeardFrom"), number(ad, "ClassAdLifetime"))
            for ad in rows
        ]
    told = {(fault.problem.daemon_type, fault.machine) for fault in known}
    # When a host goes down, the ad of its master is only one more sign.
    told |= {("master", machine) for _, machine in told} | {("master", s.machine) for s in facts.startds if s.offline}
    faults = []
    for kind, name, machine, heard, lifetime in ads:
        if _is_stale(facts, limits, heard, lifetime) and (kind, machine) not in told:
            faults.append(_stale(kind).of(name, f"last heard {duration(facts.now - heard)} ago", machine))
            told.add(("master", machine))
    return faults


def _never_reported(facts: Facts, children: Sequence[_Child], known: Sequence[Fault]) -> list[Fault]:
    """A daemon that is frozen for long enough loses its ad, while its master still counts it as running."""
    present = {(fault.problem.daemon_type, fault.machine) for fault in known}
    present |= {("startd", startd.machine) for startd in facts.startds}
    present |= {("schedd", machine_of(ad)) for ad in (*facts.schedds, *facts.out_of_scope)}
    return [
        _gone(kind).of(machine, "its master says that it runs", machine)
        for kind, _, machine, started in children
        if kind in ("schedd", "startd")
        and started
        and min(facts.now - started, facts.collector_age) > UPDATE_INTERVAL
        and (kind, machine) not in present
    ]


def _expected_in_vain(facts: Facts, expected: Sequence[Expected], known: Sequence[Fault]) -> list[Fault]:
    names: dict[str, set[str]] = {kind: set() for kind in (*_TYPES, "other")}
    for kind, ads in (
        ("collector", facts.collectors),
        ("negotiator", facts.negotiators),
        ("schedd", [*facts.schedds, *facts.out_of_scope]),
        ("master", [master.ad for master in facts.masters]),
    ):
        names[kind] |= {name for ad in ads for name in (str(ad["Name"]), machine_of(ad))}
    names["startd"] |= {name for startd in facts.startds for name in (startd.name, startd.machine)}
    for fault in known:
        names[fault.problem.daemon_type] |= {fault.subject, fault.machine or fault.subject}
    names["other"] = set().union(*names.values())
    lowered = {kind: {name.lower() for name in found} for kind, found in names.items()}
    short = {kind: {name.split(".")[0] for name in found} for kind, found in lowered.items()}
    return [
        _gone(kind).critical_if(kind == "other").of(kind if name == "*" else name, "it is expected")
        for kind, name in expected
        if name.lower() not in lowered[kind]
        and name.lower() not in short[kind]
        and not schedds_called(name, names[kind])
    ]
