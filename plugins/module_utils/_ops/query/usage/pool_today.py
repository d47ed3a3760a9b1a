"""The pool's cores and its groups' quotas, as they are today. A report is whole without them."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from ...._base.errors import PoolOpsError
from ...._base.failures import Failure
from ...._base.rows import as_number
from ...._io.pool.accounts import Group, priorities
from ...._io.pool.daemons import LOCATION, Daemon, query_collector
from ...._io.pool.pool import Pool
from ...._model.classad.values import row
from .figures import Quota
from .sums import HOUR

_ROOT = "<none>"
# A backfill slot offers the cores of the other slots a second time.
_WHOLE_SLOTS = 'DynamicSlot =!= true && SlotType =!= "Dynamic" && BackfillSlot =!= true'


class Today(NamedTuple):
    cores: float | None = None
    groups: Mapping[str, Group] = {}


def read_today(pool: Pool, wants_cores: bool) -> Today:
    try:
        collectors = pool.collectors()
    except PoolOpsError:  # The schedd of this host needs no collector.
        return Today()
    answers = pool.run([partial(_from_collector, one, wants_cores) for one in collectors], briefly=True)
    known = [answer for answer in answers if not isinstance(answer, Failure)]
    slots = {name: cores for some, _ in known for name, cores in some.items()}
    negotiators = {one.name: one for _, some in known for one in some}
    accounts = pool.run([partial(priorities, one, pool.collectors()) for one in negotiators.values()], briefly=True)
    # Several negotiators share out different slots, and their quotas cannot be put side by side.
    groups = [one.groups for one in accounts if not isinstance(one, Failure) and set(one.groups) - {_ROOT}]
    return Today(sum(slots.values()) or None, groups[0] if len(groups) == 1 else {})


def _from_collector(collector: Daemon, wants_cores: bool) -> tuple[dict[str, float], list[Daemon]]:
    """In a child: the cores of each slot, and the negotiators."""
    names = ("Name", "TotalSlotCpus", "Cpus")
    ads = query_collector(collector, "slot", _WHOLE_SLOTS, names) if wants_cores else []
    slots = {
        str(name): max(0, as_number(total) or as_number(left) or 0)
        for name, total, left in (row(ad, names).values() for ad in ads)
    }
    negotiators = query_collector(collector, "negotiator", "true", LOCATION)
    return slots, [Daemon.from_row(row(ad, LOCATION)) for ad in negotiators]


def quotas(groups: Mapping[str, Group], accounts: Mapping[str, float], all_cores: float) -> list[Quota]:
    """`accounts` has the core-seconds of names such as physics.cms.kim. For the negotiator, names have no case."""
    used = {name.lower(): 0.0 for name in groups}
    for account, seconds in accounts.items():
        parts = account.lower().split(".", 20)
        for name in (".".join(parts[:length]) for length in range(1, len(parts) + 1)):
            if name in used:
                used[name] += seconds
    whole = groups[_ROOT].subtree_quota if _ROOT in groups else 0
    return [
        {
            "name": name,
            "core_hours": used[name.lower()] / HOUR,
            "share": used[name.lower()] / all_cores if all_cores else None,
            "quota": float(group.subtree_quota),
            "quota_share": group.subtree_quota / whole if whole else None,
        }
        for name, group in sorted(groups.items())
        if name != _ROOT
    ]
