"""What a change of policy does to the pool as it is, judged on an edited snapshot."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from ..._base.errors import InputError, PoolOpsError
from ..._base.failures import Failure
from ..._base.human import listed, number
from ..._base.rows import as_number
from ..._io.pool import bindings
from ..._io.pool.accounts import Priorities
from ..._io.pool.ads import read_ads
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd, alike_jobs
from ..._model.classad.expressions import all_of, parse
from ..._model.classad.references import asked_by
from ..._model.classad.syntax import CURRENT_TIME, mentions
from ..._model.job.status import REQUESTS, RUNNING
from ..._model.matching.foresight import Foresight, needs_a_slot
from ..._model.matching.policy import Policy
from ..._model.matching.room import Room
from ..._model.policy import shares, starts
from ..._model.policy.effects import LIMITS, NEW_JOB, QUOTAS, START, Effect, Outlook, PolicyChange, Quota, effect
from ..._model.policy.starts import Jobs
from ..._model.slot import Slot
from ..snapshot.snapshot import Snapshot
from .limits import by_limits

T = TypeVar("T")

_SUBJECTS = {
    START: "which idle jobs gain or lose slots",
    QUOTAS: "the cores that each group gets",
    LIMITS: "which idle jobs the concurrency limits hold back",
    NEW_JOB: "whether a new job matches a slot",
}
_DEMANDS = ("requirements", "start", "withinresourcelimits")
_POOL_SIZE = ("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT", "GROUP_DYNAMIC_MACH_CONSTRAINT")


def foresee_in_the_pool(options: PoolOptions, outlook: Outlook) -> None:
    """Judges the outlook's changes, and adds to it. It never fails: what cannot be read is `unforeseen`."""
    for kind, subject in _SUBJECTS.items():
        changes = [change for change in outlook.changes if change["kind"] == kind]
        if not changes:
            continue
        try:
            with Pool(options) as pool:
                pool.require_live_token()
                pool.take_whole_pool()
                judge = _Judge(pool, outlook)
                {START: judge.starts, QUOTAS: judge.quotas, LIMITS: judge.limits, NEW_JOB: judge.new_jobs}[kind](
                    changes
                )
                pool.note_gaps()
                if gaps := [f"{gap['source']} {gap['reason'].partition(': ')[0]}" for gap in pool.incomplete]:
                    outlook.unforeseen.append(f"It was foreseen only in part {subject}: {listed(gaps, 3)}.")
        except PoolOpsError as error:
            outlook.unforeseen.append(f"It was not foreseen {subject}: {str(error).rstrip('.')}.")


class _Judge:
    def __init__(self, pool: Pool, outlook: Outlook) -> None:
        self._pool, self._outlook = pool, outlook
        self._snapshot = Snapshot(pool, schedds=())

    def starts(self, changes: Sequence[PolicyChange]) -> None:
        edits = {one["daemon"].lower(): (_canonical(one["before"]), _canonical(one["after"])) for one in changes}
        named = {name for _, after in edits.values() for text in after.values() for name in mentions(text).names}
        named = (named | set(starts.SLOT_NAMES)) - {CURRENT_TIME}

        def edited(slots: Sequence[Slot]) -> list[Slot]:
            return [starts.edited_slot(slot, *edits.get(slot.startd.lower(), ({}, {}))) for slot in slots]

        slots = self._snapshot.slots_for_matching(named)
        if unknown := sorted(edits.keys() - {slot.startd.lower() for slot in slots}):
            lack = f"no collector has slots of {listed(unknown, 3)}"
            if len(unknown) == len(edits):
                raise PoolOpsError(lack)
            self._outlook.unforeseen.append(f"It was foreseen only in part {_SUBJECTS[START]}: {lack}.")
        # Jobs are told apart by what the slots ask of them both before and after.
        ads = [slot.ad for slot in (*slots, *edited(slots))]
        asked = asked_by(ads, _DEMANDS)
        running = partial(_running, names=sorted({*asked, *map(str.lower, REQUESTS), "requirements"}))
        snapshot = self._with_queues(running=running).edited(slots=self._snapshot.slots._replace(asked_of_jobs=asked))
        busy = [one for jobs in snapshot.replies.answers["running"].values() for one in jobs]
        idle = _idle(snapshot)
        old = snapshot.slots_for_matching(
            named | asked_by((jobs.ad for jobs in (*idle, *busy)), ["requirements", *asked])
        )
        self._outlook.effects += self._in_a_child(partial(starts.compare, old, edited(old), idle, busy))

    def new_jobs(self, changes: Sequence[PolicyChange]) -> None:
        now = {CURRENT_TIME: str(int(time.time()))}
        pairs = [({**_canonical(one["before"]), **now}, {**_canonical(one["after"]), **now}) for one in changes]
        slots = self._snapshot.slots_for_matching(asked_by(ad for pair in pairs for ad in pair))

        def judge() -> list[Effect]:
            foresight = Foresight(Policy(), Room(slots))
            return [
                effect("takes_no_job", f"On {one['daemon']}, a plain new job {fate.text}.", is_refused=True)
                for one, (before, after) in zip(changes, pairs)
                if (fate := foresight.unmatchable(after)) and not foresight.unmatchable(before)
            ]

        self._outlook.effects += self._in_a_child(judge)

    def quotas(self, changes: Sequence[PolicyChange]) -> None:
        accounts = self._accounts()
        for before, after in _distinct(changes):
            sizes = [self._size(knobs) for knobs in (before, after)]
            if not any(sizes):
                raise PoolOpsError("the negotiator counts no slot now")
            if sizes[0] != sizes[1]:
                message = (
                    f"The negotiator would count {number(sizes[1])} cores, where it counts {number(sizes[0])} now."
                )
                kind = "remark" if sizes[1] else "takes_no_job"
                self._outlook.effects.append(effect(kind, message, is_refused=not sizes[1]))
            old, new = shares.divide(before, sizes[0]), shares.divide(after, sizes[1])
            self._outlook.effects += [effect("remark", remark) for remark in new.remarks]
            was, will_be = ({name.lower(): cores for name, cores in one.cores.items()} for one in (old, new))
            groups = {name.lower(): name for name in (*old.cores, *new.cores)}
            for key in sorted(groups, key=lambda key: (key == shares.NO_GROUP, key)) if len(groups) > 1 else ():
                quota = Quota(
                    group=groups[key],
                    before=was.get(key),
                    after=will_be.get(key),
                    in_use=None if accounts is None else _in_use(accounts, key),
                    accepts_surplus=key in will_be and shares.accepts_surplus(after, groups[key]),
                )
                self._outlook.quotas.append(quota)

    def limits(self, changes: Sequence[PolicyChange]) -> None:
        snapshot = self._with_queues()
        idle = [jobs for jobs in _idle(snapshot) if "concurrencylimits" in jobs.ad]
        asked = {name for queue in snapshot.replies.queues.values() for name in queue.asked_of_slots}
        slots = snapshot.slots_for_matching(asked) if idle else []
        accounts = self._accounts() if idle else None
        if idle and accounts is None:
            raise PoolOpsError("no negotiator tells how much of them is in use")
        in_use = accounts.limits_in_use if accounts else {}

        def judge() -> list[Effect]:
            room = Room(slots)
            fitting = [jobs for jobs in idle if room.takes_any(jobs.ad, room.open)]
            return [one for pair in _distinct(changes) for one in by_limits(fitting, in_use, *pair)]

        self._outlook.effects += self._in_a_child(judge)

    def _with_queues(self, **questions: Callable[[Schedd], object]) -> Snapshot:
        return Snapshot(self._pool, self._pool.schedds(), questions=questions)

    def _accounts(self) -> Priorities | None:
        return next((one.priorities for one in self._snapshot.negotiators(()) if one.priorities), None)

    def _size(self, knobs: Mapping[str, str]) -> float:
        """Of the pool, as a negotiator with these knobs measures it."""
        given = [knobs.get("NEGOTIATOR_SLOT_CONSTRAINT"), next(filter(None, map(knobs.get, _POOL_SIZE)), None)]
        constraint = all_of(parse(text).text for text in given if text)
        rows = read_ads(self._pool, "slot", constraint, ["SlotWeight", "Cpus", "PartitionableSlot"])
        if shares.is_true(knobs, "NEGOTIATOR_USE_SLOT_WEIGHTS", True):
            return sum(1 if (weight := as_number(row["SlotWeight"])) is None else weight for row in rows)
        return len(rows)

    def _in_a_child(self, task: Callable[[], T]) -> T:
        """The ClassAd library has HTCondor's functions only once the bindings are loaded."""
        [answer] = self._pool.run([lambda: (bindings.htcondor(), task())[1]])
        if isinstance(answer, Failure):
            raise PoolOpsError(answer.error)
        return answer


def _canonical(texts: Mapping[str, str]) -> dict[str, str]:
    """A daemon, too, leaves out an attribute that is no expression."""
    found = {}
    for name, text in texts.items():
        with suppress(InputError):
            found[name.lower()] = parse(text).canonical
    return found


def _distinct(changes: Sequence[PolicyChange]) -> list[tuple[dict[str, str], dict[str, str]]]:
    """Redundant central managers get the same change."""
    pairs = [(change["before"], change["after"]) for change in changes]
    return [pair for place, pair in enumerate(pairs) if pair not in pairs[:place]]


def _idle(snapshot: Snapshot) -> list[Jobs]:
    return [
        Jobs(kind.ad, kind.count, _job_name(schedd, kind.example))
        for schedd, queue in snapshot.replies.queues.items()
        for kind in queue.kinds
        if needs_a_slot(kind.ad) and not kind.routed_to
    ]


def _running(schedd: Schedd, names: Sequence[str]) -> list[Jobs]:
    """In a child."""
    now = {CURRENT_TIME: str(int(time.time()))}
    groups = alike_jobs(schedd, f"JobStatus == {RUNNING}", [*names, "jobuniverse"])
    found = [Jobs({**ad, **now}, count, _job_name(schedd.name, first)) for ad, count, first in groups]
    return [jobs for jobs in found if needs_a_slot(jobs.ad)]


def _job_name(schedd: str, job: tuple[int, int]) -> str:
    return f"{schedd}#{job[0]}.{job[1]}"


def _in_use(accounts: Priorities, group: str) -> float:
    return sum(one.in_use for name, one in accounts.groups.items() if f"{name.lower()}.".startswith(f"{group}."))
