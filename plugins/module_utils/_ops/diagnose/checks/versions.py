"""The pool mixes versions of HTCondor that are far apart.

How it decides: from the major versions in the daemons' ads. Glideins are not the site's, and do not count.

What to do: upgrade the hosts that lag behind. HTCondor is tested only against the neighbouring major version.
"""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from ...._declare.kinds import Count
from ...._declare.options import option
from ...._services.snapshot.directory import machine_of
from .check import Check, Examination, Need, Outcomes, problem

_VERSION = re.compile(r"(\d+)\.\d+\.\d+")
_ADVICE = "Upgrade them. HTCondor is tested only against the neighbouring major version."


@dataclass(frozen=True)
class Limits:
    version_gap: int = option(Count, 2, doc="The distance between major versions that is reported. V(1) is any.")


def _rule(exam: Examination, limits: Limits) -> Outcomes:
    """Neighbouring major versions work together, as they must during an upgrade. Glideins are not the site's."""
    pool = exam.snapshot.directory
    own = (machine for machine in exam.snapshot.machines if not machine.latest.glidein)
    daemons = [("startd", machine.name, machine.latest.ad.get("condorversion", "")) for machine in own]
    for kind, ads in (("collector", pool.collectors), ("negotiator", pool.negotiators), ("schedd", pool.schedds)):
        daemons += [(kind, machine_of(ad), str(ad["CondorVersion"])) for ad in ads]
    versions = [(kind, host, match) for kind, host, text in daemons if (match := _VERSION.search(text))]
    newest = max((int(match[1]) for _, _, match in versions), default=0)
    if old := [found for found in versions if newest - int(found[2][1]) >= limits.version_gap]:
        [(kind, _)] = Counter(kind for kind, _, _ in old).most_common(1)
        reason = f"Versions are mixed, and these hosts lag behind HTCondor {newest}"
        finding = problem(reason, _ADVICE, daemon_type=kind)
        yield from (finding.of(host, host, "{version}", version=match[0]) for _, host, match in old)


CHECK = Check("versions", __doc__, _rule, (Need.MACHINES,), Limits)
