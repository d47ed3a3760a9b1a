"""A host's clock differs from the collector's.

How it decides: an ad says when its daemon wrote it, and the collector adds when it came. Of a host's ads, the most
punctual one counts.

What to do: check the time service on those hosts, or on the central manager if all differ from it alike. Tokens and
leases depend on the clocks.
"""

from __future__ import annotations

from dataclasses import dataclass

from ...._declare.kinds import Duration
from ...._declare.options import option
from ...._services.snapshot.directory import machine_of, number
from .check import Check, Examination, Need, Outcomes, problem

_THEIRS = problem(
    "Clocks differ from the collector's",
    "Check the time service on those hosts, or on the central manager if all hosts differ from it alike.",
)
_OURS = problem(
    "The collector's clock differs from this host's", "Check the time service on both hosts.", daemon_type="collector"
)


@dataclass(frozen=True)
class Limits:
    clock_skew: int = option(Duration, "2m", doc="How far a host's clock may be from the collector's.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    """An ad says when its daemon wrote it, and the collector adds when it came. Not so for a collector's own ad."""
    pool = exam.snapshot.directory
    awake = (machine for machine in exam.snapshot.machines if not machine.latest.offline)
    times = [("startd", one.name, one.latest.figure("mycurrenttime") or 0, one.heard) for one in awake]
    masters = [master.ad for master in pool.masters]
    for kind, ads in (("schedd", pool.schedds), ("negotiator", pool.negotiators), ("master", masters)):
        times += [(kind, machine_of(ad), number(ad, "MyCurrentTime"), number(ad, "LastHeardFrom")) for ad in ads]
    offsets: dict[str, list[float]] = {}
    for _, host, written, heard in times:
        if written:
            offsets.setdefault(host, []).append(written - heard)
    # A daemon that is busy sends its ad late, so of a host's ads the most punctual one counts.
    skewed = {host: max(found) for host, found in offsets.items() if abs(max(found)) > limits.clock_skew}
    kinds = {kind for kind, host, written, _ in times if written and host in skewed}
    finding = _THEIRS._replace(
        daemon_type=next((kind for kind in ("startd", "schedd", "negotiator") if kind in kinds), "master")
    )
    for host, offset in skewed.items():
        way = "ahead" if offset > 0 else "behind"
        yield finding.of(host, host, "{seconds:duration} {way}", seconds=abs(offset), way=way)
    # If it is the collector's clock that is wrong, the findings above have said so.
    for name in pool.other_clocks if len(skewed) <= len(offsets) / 2 else ():
        yield _OURS.of(name, "", "by more than {seconds:duration}", seconds=limits.clock_skew)


CHECK = Check("clock_skew", __doc__, _rule, (Need.MACHINES,), Limits)
