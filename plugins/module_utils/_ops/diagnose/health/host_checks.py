"""Nodes that are of no use, and what hosts must agree on: the time, the version and our token."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ...._base.human import duration, kilobytes, listed
from ...._base.times import iso_time
from ...._declare.views import WARNING
from .facts import Facts, machine_of, number
from .findings import Fault, Outcomes, Problem, Skipped
from .startds import Startd
from .thresholds import Thresholds

_BROKEN = Problem(
    "node_broken",
    WARNING,
    "startd",
    "Slots are broken and take no jobs",
    "Read the StartLog and check START with condor_config_val. Restart the startd once the cause is mended.",
)
_FULL = Problem(
    "node_full",
    WARNING,
    "startd",
    "The disk for jobs is full",
    "Make room in the EXECUTE folder or lower RESERVED_DISK, then restart the startd, which measures it at its start.",
)
_CLOSED = Problem(
    "node_closed",
    WARNING,
    "startd",
    "Nodes have been closed for long",
    "Open them again, or mute this until their repair is due.",
)
_OUR_CLOCK = Problem(
    "clock_skew",
    WARNING,
    "collector",
    "The collector's clock differs from this host's",
    "Check the time service on both hosts.",
)
_SKEW_ADVICE = "Check the time service on those hosts, or on the central manager if all hosts differ from it alike."
_TOKEN = Problem(
    "token",
    WARNING,
    "client",
    "Our token is about to expire",
    "Make a new one with condor_token_create and put it in the old one's place.",
)
_VERSION = re.compile(r"(\d+)\.\d+\.\d+")


def check_hosts(facts: Facts, limits: Thresholds) -> Outcomes:
    yield from _nodes(facts, limits)
    yield from _clocks(facts, limits)
    yield from _versions(facts, limits)


def check_token(facts: Facts, limits: Thresholds) -> Outcomes:
    if facts.token_expires is not None and (left := facts.token_expires - facts.now) < limits.token_expiry:
        yield _TOKEN.of("token", f"in {duration(max(left, 0))}, at {iso_time(facts.token_expires)}")


def is_full(startd: Startd, limits: Thresholds) -> bool:
    return startd.disk is not None and startd.disk < limits.free_disk


def _nodes(facts: Facts, limits: Thresholds) -> Outcomes:
    undated = []
    for startd in facts.startds:
        node = startd.machine
        # Whoever closed a node knows that it needs repair.
        if startd.closed and startd.closed_at is None:
            undated.append(node)
        elif startd.closed and startd.closed_at:
            if (age := facts.now - startd.closed_at) > limits.closed_node:
                yield _CLOSED.of(node, f"for {duration(age)}: {startd.closed}", node)
        elif startd.broken:
            yield _BROKEN.of(node, startd.broken, node)
        elif is_full(startd, limits) and not startd.offline:
            yield _FULL.of(node, f"{kilobytes(startd.disk)} left", node)
    if undated:
        reason = f"The ads do not say since when these nodes are closed: {listed(undated)}."
        yield Skipped("node_closed", reason, ruled_out=True)


def _clocks(facts: Facts, limits: Thresholds) -> Iterator[Fault]:
    """An ad says when its daemon wrote it, and the collector adds when it came. Not so for a collector's own ad."""
    offsets = [
        ("startd", s.machine, s.clock_offset) for s in facts.startds if s.clock_offset is not None and not s.offline
    ]
    masters = [master.ad for master in facts.masters]
    for kind, ads in (("schedd", facts.schedds), ("negotiator", facts.negotiators), ("master", masters)):
        dated = [ad for ad in ads if number(ad, "MyCurrentTime")]
        offsets += [(kind, machine_of(ad), number(ad, "MyCurrentTime") - number(ad, "LastHeardFrom")) for ad in dated]
    by_machine: dict[str, list[float]] = {}
    for _, machine, offset in offsets:
        by_machine.setdefault(machine, []).append(offset)
    # A daemon that is busy sends its ad late, so of a host's ads the most punctual one counts.
    skewed = {machine: max(found) for machine, found in by_machine.items() if abs(max(found)) > limits.clock_skew}
    kinds = {kind for kind, machine, _ in offsets if machine in skewed}
    kind = next((kind for kind in ("startd", "schedd", "negotiator") if kind in kinds), "master")
    problem = Problem("clock_skew", WARNING, kind, "Clocks differ from the collector's", _SKEW_ADVICE)
    for machine, offset in skewed.items():
        yield problem.of(machine, f"{duration(abs(offset))} {'ahead' if offset > 0 else 'behind'}", machine)
    # If it is the collector's clock that is wrong, the fault above has said so.
    if len(skewed) <= len(by_machine) / 2:
        yield from (_OUR_CLOCK.of(name, f"by more than {duration(limits.clock_skew)}") for name in facts.other_clocks)


def _versions(facts: Facts, limits: Thresholds) -> Iterator[Fault]:
    """Neighbouring major versions work together, as they must during an upgrade. Glideins are not the site's."""
    daemons = [("startd", startd.machine, startd.version) for startd in facts.startds if not startd.glidein]
    for kind, ads in (("collector", facts.collectors), ("negotiator", facts.negotiators), ("schedd", facts.schedds)):
        daemons += [(kind, machine_of(ad), str(ad["CondorVersion"])) for ad in ads]
    versions = [(kind, machine, match) for kind, machine, text in daemons if (match := _VERSION.search(text))]
    newest = max((int(match[1]) for _, _, match in versions), default=0)
    old = [found for found in versions if newest - int(found[2][1]) >= limits.version_gap]
    if old:
        [(kind, _)] = Counter(kind for kind, _, _ in old).most_common(1)
        text = f"Versions are mixed, and these hosts lag behind HTCondor {newest}"
        advice = "Upgrade them. HTCondor is tested only against the neighbouring major version."
        problem = Problem("versions", WARNING, kind, text, advice)
        yield from (problem.of(machine, match[0], machine) for _, machine, match in old)
