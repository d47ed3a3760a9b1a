"""How many idle jobs the concurrency limits have room for, before and after a change."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from ..._base.human import number, plural
from ..._model.policy import shares
from ..._model.policy.effects import Effect, effect
from ..._model.policy.starts import Jobs
from ..snapshot.queues import as_counted, concurrency_of

_NOTHING = 1e-6


def by_limits(
    idle: Sequence[Jobs], in_use: Mapping[str, float], before: Mapping[str, str], after: Mapping[str, str]
) -> list[Effect]:
    old, new = ({name.lower(): float(text) for name, text in knobs.items()} for knobs in (before, after))
    effects = []
    taken = [concurrency_of(jobs.ad) for jobs in idle]
    was, will_be = (_admitted(idle, in_use, sizes) for sizes in (old, new))
    for name in sorted({name for one in taken for name in one}):
        sizes = [shares.size_of_limit(name, knobs) for knobs in (old, new)]
        if sizes[0] != sizes[1]:
            places = [place for place, one in enumerate(taken) if name in one]
            first, then = (sum(counts[place] for place in places) for counts in (was, will_be))
            waiting = plural(sum(idle[place].how_many for place in places), "idle job")
            size, used = "unlimited" if sizes[1] is None else number(sizes[1]), in_use.get(as_counted(name), 0)
            message = (
                f"With {name} at {size} and {number(used)} in use, the limits would let {then:,} of its {waiting} "
                f"start; now they let {first:,}."
            )
            kind = "may_start" if then > first else "must_wait" if then < first else "remark"
            effects.append(effect(kind, message, abs(then - first), [idle[place].example for place in places]))
    return effects or [effect("remark", "No idle job that a slot would take asks for a changed concurrency limit.", 0)]


def _admitted(idle: Sequence[Jobs], in_use: Mapping[str, float], sizes: Mapping[str, float]) -> list[int]:
    """How many of each kind the limits have room for, if the kinds are served in this order."""
    used, counts = dict(in_use), []
    for jobs in idle:
        taken, room = concurrency_of(jobs.ad), jobs.how_many
        for name, each in taken.items():
            if (size := shares.size_of_limit(name, sizes)) is not None:
                room = min(room, max(0, math.floor((size - used.get(as_counted(name), 0)) / each + _NOTHING)))
        for name, each in taken.items():
            used[as_counted(name)] = used.get(as_counted(name), 0) + room * each
        counts.append(room)
    return counts
