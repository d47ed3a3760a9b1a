"""A machine that swallows jobs. The watcher and the health check share what counts against one, and how much of it.

The check also has the runs that went well, and so blames a machine only where like jobs do better elsewhere.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..job.status import HELD_BY_A_PERSON
from ..recent_run import RecentRun
from ..run import EVICTED, FAILED, FINISHED, STOPPED

# The VacateReasonCode of a hold or removal by a person is 0. From 1000 on, the codes are not those of holds.
_FIRST_VACATE_CODE = 1000
# Fewer runs, jobs or clusters than this prove nothing.
_FEW = 3
# A machine must lose this share of its runs, and this much more than like jobs lose elsewhere.
_MOST, _FAR_MORE = 0.5, 0.3
# The chance, for the whole pool, that bad luck alone looks so
_CHANCE = 1e-3
# Seconds by which a failure may come later on a busier machine
_SLACK = 2


@dataclass(frozen=True)
class BlackHoleLimits:
    """It takes so many bad ends, of so many owners, within the window. Only the watcher asks that they be `quick`."""

    jobs: int = 10
    owners: int = 2
    window: int = 600
    quick: int = 60

    def are_reached(self, bad_ends: int, owners: Collection[object]) -> bool:
        return bad_ends >= self.jobs and len(owners) >= self.owners


def is_bad_end(outcome: str | None, hold_code: int | None, got_nowhere: bool) -> bool:
    """Machines evict jobs for good reasons, so an eviction counts only for a run that `got_nowhere`."""
    if outcome == STOPPED:
        return hold_code is not None and HELD_BY_A_PERSON < hold_code < _FIRST_VACATE_CODE
    return outcome == FAILED or (outcome == EVICTED and got_nowhere)


class BlackHole(NamedTuple):
    """`lost` of its `runs` ended badly, the latest first. Like jobs had `runs_elsewhere`, and lost `lost_elsewhere`."""

    machine: str
    lost: Sequence[RecentRun]
    runs: int
    runs_elsewhere: int
    lost_elsewhere: int


def with_lost_starters(runs: Sequence[RecentRun]) -> list[RecentRun]:
    """A job whose starter has died can stay "running" until its lease is over. It shows once its slot runs another."""
    starts: dict[str, list[int]] = defaultdict(list)
    for one in sorted(runs, key=lambda one: one.run.start):
        starts[one.run.slot].append(one.run.start)

    def mended(one: RecentRun) -> RecentRun:
        times = starts[one.run.slot]
        if one.run.outcome is not None or times[-1] == one.run.start:
            return one
        end = times[bisect.bisect(times, one.run.start)]
        return one._replace(run=one.run._replace(end=end, outcome=EVICTED), began=False, reason="The starter is gone")

    return list(map(mended, runs))


def black_holes(
    runs: Iterable[RecentRun], limits: BlackHoleLimits, host_of: Callable[[RecentRun], str]
) -> Iterator[BlackHole]:
    """From the runs that have ended and those under way."""
    by_host: dict[str, list[RecentRun]] = defaultdict(list)
    kin: dict[object, list[tuple[str, RecentRun]]] = defaultdict(list)
    for one in runs:
        if _is_bad(one) or one.run.outcome in (FINISHED, None):
            by_host[host_of(one)].append(one)
            for key in (_cluster(one), one.likeness):
                kin[key].append((host_of(one), one))
    for host, there in sorted(by_host.items()):
        lost = [one for one in there if _is_bad(one)]
        if limits.are_reached(len(lost), {one.owner for one in lost}):
            # A job that still runs has done better only once it has outlasted those that failed.
            outlasting = sorted(one.run.seconds for one in lost)[len(lost) * 9 // 10] + _SLACK
            own = [one for one in there if _has_told(one, outlasting)]
            compared = list(_with_witnesses(host, own, kin, outlasting))
            if not _has_recovered(own) and (hole := _judged(host, compared, limits, len(by_host))):
                yield hole


# Some runs of one machine, and those of like jobs on others, each with its machine
_Comparison = tuple[list[RecentRun], list[tuple[str, RecentRun]]]


def _is_bad(one: RecentRun) -> bool:
    return is_bad_end(one.run.outcome, one.code, not one.began)


def _has_told(one: RecentRun, outlasting: int) -> bool:
    return one.run.outcome is not None or one.run.seconds > outlasting


def _cluster(one: RecentRun) -> object:
    return one.run.schedd, one.job_id[0], one.likeness


def _has_recovered(own: Sequence[RecentRun]) -> bool:
    last_bad = max(one.run.start for one in own if _is_bad(one))
    return sum(one.run.start > last_bad for one in own) >= _FEW


def _with_witnesses(
    host: str, own: Sequence[RecentRun], kin: dict[object, list[tuple[str, RecentRun]]], outlasting: int
) -> Iterator[_Comparison]:
    """Jobs are compared within their cluster, since one script may serve a sound cluster and a broken one.

    A DAG's nodes are clusters of one job. Several such are compared with like jobs that ran at the same time.
    """

    def elsewhere(key: object) -> list[tuple[str, RecentRun]]:
        return [(other, one) for other, one in kin[key] if other != host and _has_told(one, outlasting)]

    clusters: dict[object, list[RecentRun]] = defaultdict(list)
    for one in own:
        clusters[_cluster(one)].append(one)
    alone: dict[object, list[RecentRun]] = defaultdict(list)
    for key, here in clusters.items():
        if witnesses := elsewhere(key):
            yield here, witnesses
        else:
            alone[here[0].likeness] += here
    for key, here in alone.items():
        if len({_cluster(one) for one in here if _is_bad(one)}) >= _FEW:
            first, last = min(one.run.start for one in here), max(one.run.end for one in here)
            if witnesses := [pair for pair in elsewhere(key) if pair[1].run.start <= last and pair[1].run.end >= first]:
                yield here, witnesses


def _judged(host: str, compared: Sequence[_Comparison], limits: BlackHoleLimits, hosts: int) -> BlackHole | None:
    # Jobs that fail everywhere tell nothing of this machine, either way.
    rated = [(here, witnesses, rate) for here, witnesses in compared if (rate := _rate(witnesses)) < 1 - _FAR_MORE]
    runs = [one for here, _, _ in rated for one in here]
    lost = sorted(filter(_is_bad, runs), key=lambda one: -one.run.end)
    others = {id(one): one for _, witnesses, _ in rated for _, one in witnesses}.values()
    if not limits.are_reached(len(lost), {one.owner for one in lost}):
        return None
    if len(others) < _FEW or len({one.run.job for one in lost}) < min(_FEW, limits.jobs):
        return None
    usual = sum(len(here) * rate for here, _, rate in rated) / len(runs)
    # Few witnesses leave room for doubt: it is as if one more had failed, and one more had not.
    usual = (usual * len(others) + 1) / (len(others) + 2)
    if len(lost) / len(runs) < max(_MOST, usual + _FAR_MORE) or _chance(len(lost), len(runs), usual) * hosts > _CHANCE:
        return None
    return BlackHole(host, lost, len(runs), len(others), sum(map(_is_bad, others)))


def _rate(witnesses: Sequence[tuple[str, RecentRun]]) -> float:
    """Each machine weighs the same. By runs, a second black hole would outweigh all sound machines."""
    runs = Counter(host for host, _ in witnesses)
    lost = Counter(host for host, one in witnesses if _is_bad(one))
    return sum(lost[host] / runs[host] for host in runs) / len(runs)


def _chance(lost: int, runs: int, usual: float) -> float:
    """Chernoff's bound on the chance of losing so many or more."""
    surprise = lost * math.log(lost / runs / usual)
    if lost < runs:
        surprise += (runs - lost) * math.log((1 - lost / runs) / (1 - usual))
    return math.exp(-surprise)
