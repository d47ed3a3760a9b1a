"""The machines of a pool, for an inventory."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._classad.expressions import all_of
from .._errors import InputError
from .._pool.ads import EVERYTHING, constraint, projection, read_ads
from .._pool.pool import Pool
from .._rows import Row

# Where a machine has several ads with an attribute, the first of these gives its value.
GROUPS = {
    "slot": "execution_points",
    "schedd": "access_points",
    "collector": "central_managers",
    "negotiator": "central_managers",
}
_GLIDEIN_MARKS = ("GLIDEIN_Site", "GLIDEIN_Name", "GLIDEIN_Entry_Name", "GLIDEIN_ResourceName")
_NO_GLIDEIN = all_of(["IS_GLIDEIN =!= true", *(f"{name} is undefined" for name in _GLIDEIN_MARKS)])
# Whoever may advertise chooses this name, and it goes into Ansible's templates and ssh's command line.
_HOST = re.compile(r"\w[\w.-]{0,252}", re.ASCII)


def machines(pool: Pool, options: Mapping[str, Any]) -> Row:
    """Under `hosts`, each machine's `groups` and `attributes`."""
    names = projection(options, ["CondorVersion", "OpSysAndVer", "Arch", "TotalCpus", "TotalMemory", "TotalGPUs"])
    if EVERYTHING in names:
        raise InputError("projection: name the attributes; an inventory of all would be too large")
    hosts: Row = {}
    for kind, group in GROUPS.items():
        parts = [constraint(options), *([] if options["glideins"] or kind != "slot" else [_NO_GLIDEIN])]
        ads = read_ads(pool, kind, all_of(parts), ["Machine", "DynamicSlot", *names])
        for ad in sorted(ads, key=lambda ad: bool(ad["DynamicSlot"])):
            if not isinstance(ad["Machine"], str) or not _HOST.fullmatch(ad["Machine"]):
                pool.warnings.append(f"Left out a {kind} whose Machine is no host name.")
                continue
            host = hosts.setdefault(ad["Machine"].lower(), {"groups": [], "attributes": dict.fromkeys(names)})
            host["groups"] += [] if group in host["groups"] else [group]
            host["attributes"].update({name: ad[name] for name in names if host["attributes"][name] is None})
    return {"hosts": hosts}
