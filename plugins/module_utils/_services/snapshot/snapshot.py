"""The pool as it was read. Each part is read when it is first needed, only once, and knows what it lacks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

from ..._base.children import tell
from ..._base.errors import PoolOpsError
from ..._base.failures import Cause, Failure
from ..._base.rows import Row
from ..._io.pool.accounts import Priorities, priorities
from ..._io.pool.daemons import Daemon, query_collector
from ..._io.pool.pool import Pool
from ..._io.pool.schedd import Schedd
from ..._model.classad.values import present
from ..._model.machine import Machine, machines_of
from ..._model.slot import OF_A_RESOURCE, RESOURCES, Slot
from . import slots
from .directory import OF_A_DAEMON, Directory, Silence, machine_of, number, read_directory
from .negotiators import CYCLE_LENGTHS, NEGOTIATOR_NAMES, Negotiator, read_negotiator_ads, read_negotiators
from .queues import Queue, read_queue
from .recent import Bounds, Recent, read_recent
from .startds import with_rounding

T = TypeVar("T")
# In a child: one more thing to ask of each schedd, so that a silent one is waited for only once
Question = Callable[[Schedd], Any]

# A negotiator answers nobody during a cycle. Its silence means something only if we wait for this many of its cycles.
_CYCLES_TO_WAIT = 10


class Slots(NamedTuple):
    """`asked_of_jobs` are the names that the slots look up in a job. `lack` says why no collector gave the slots.

    `notices` are copies of the slots of the nodes that have a downtime, which stay when those are switched off.
    """

    all: Sequence[Slot] = ()
    asked_of_jobs: Collection[str] = ()
    lack: str | None = None
    notices: Sequence[Slot] = ()

    @property
    def away(self) -> list[Slot]:
        present = {slot.startd for slot in self.all} if self.notices else ()
        return [slot for slot in self.notices if slot.startd not in present]


@dataclass(frozen=True)
class Replies:
    """What daemons said themselves, by their names. A schedd that is slow may have given its ad and not its queue."""

    schedd_ads: Mapping[str, Row] = field(default_factory=dict)
    queues: Mapping[str, Queue] = field(default_factory=dict)
    # For each question, the answer of each schedd that gave its queue
    answers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    negotiator_ads: Mapping[str, Row] = field(default_factory=dict)
    # None if no negotiator was asked
    accounts: Mapping[str, Priorities] | None = None
    silences: Sequence[Silence] = ()


@dataclass(frozen=True)
class Snapshot:
    """With `schedds`, it is about the jobs that `selection` picks there. Without, it is about the whole pool.

    `attributes` are read of each kind of daemon's ad besides the usual ones. Where slots are only `wanted`, a
    collector that fails to give them is no failure of the task.
    """

    pool: Pool
    schedds: Sequence[Daemon] | None = None
    selection: str = "true"
    questions: Mapping[str, Question] = field(default_factory=dict)
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    clock_skew: int = 120
    slots_are_only_wanted: bool = False
    bounds: Bounds = field(default_factory=Bounds)

    def edited(self, **parts: Any) -> Snapshot:
        """A what-if: the same, but for these parts."""
        other = replace(self)
        read = {name: part for name, part in vars(self).items() if name != "machines"}
        vars(other).update(read, **parts)
        return other

    @cached_property
    def directory(self) -> Directory:
        return read_directory(self.pool, self._attributes, self.clock_skew)

    @cached_property
    def slots(self) -> Slots:
        if self.schedds is None and not self.directory.answered:
            return Slots(lack="no collector answered")
        try:
            answers = self._from_collectors(partial(slots.read_slots, of_machines=self.schedds is None))
        except PoolOpsError as error:
            return Slots(lack=str(error))
        if not self.slots_are_only_wanted:
            self.pool.note_restarts({name: answer.has_just_restarted for name, answer in answers.items()})
        asked = {name for answer in answers.values() for name in answer.asked_of_jobs}
        notices = slots.by_name(answer.notices for answer in answers.values())
        return Slots(slots.freshest(answers.values()), asked, notices=notices)

    def demands(self) -> tuple[Slots, int]:
        """Only what the slots ask of jobs, which takes less time, and how many slots there are."""
        try:
            answers = self._from_collectors(slots.read_demands).values()
        except PoolOpsError as error:
            return Slots(lack=str(error)), 0
        return Slots((), {name for asked, _ in answers for name in asked}), max(count for _, count in answers)

    def sample_of_slots(self, one_in: int) -> list[Slot]:
        return slots.freshest(self._from_collectors(partial(slots.read_sample, one_in=one_in)).values())

    def slots_for_matching(self, asked: Collection[str]) -> list[Slot]:
        """The static and partitionable slots, with these attributes too."""
        if self.slots.lack:
            raise PoolOpsError(self.slots.lack)
        whole = with_rounding(self.pool, [slot for slot in self.slots.all if slot.kind != "Dynamic"])
        custom = (slots.shared_resources(whole) - set(RESOURCES)) & set(asked)
        totals = {prefix + resource for resource in custom for prefix in OF_A_RESOURCE}
        totals |= {name for rounding in {slot.rounding for slot in whole} for name in rounding.asked_of_slots}
        missing = {name for name in {*asked, *totals} if name.isascii() and name.isidentifier()}
        missing -= {name.lower() for name in slots.USUAL_NAMES}
        if not (missing and whole):
            return whole
        return slots.completed(whole, self._from_collectors(partial(slots.read_more, names=sorted(missing))).values())

    def away_for_matching(self, asked: Collection[str]) -> list[Slot]:
        """The slots of `away`, with these attributes too."""
        if not (away := {slot.name for slot in self.slots.away}):
            return []
        names = sorted(name for name in asked if name.isascii() and name.isidentifier())
        names += [prefix + name for name in slots.shared_resources(self.slots.away) for prefix in OF_A_RESOURCE]
        answers = self._from_collectors(partial(slots.read_notices, names=[*slots.USUAL_NAMES, *names]))
        return [slot for slot in slots.by_name(answers.values()) if slot.name in away]

    @property
    def away(self) -> Sequence[Machine]:
        """The nodes that have no slots now, and of whose downtime there is a notice."""
        return machines_of(self.slots.away)

    @cached_property
    def machines(self) -> Sequence[Machine]:
        return machines_of(self.slots.all)

    @cached_property
    def replies(self) -> Replies:
        if self.schedds is not None:
            return self._ask(self.schedds, {})
        # A host's negotiator and schedd often have the same name.
        negotiators = {
            f"negotiator {ad['Name']}": ad
            for ad in self.directory.negotiators
            if max(number(ad, name) for name in CYCLE_LENGTHS) * _CYCLES_TO_WAIT <= self.pool.options.timeout
        }
        return self._ask([Daemon.from_row(ad) for ad in self.directory.schedds], negotiators)

    @cached_property
    def recent(self) -> Mapping[str, Recent]:
        """The recent past of each schedd that gave its queue: of all its jobs, whatever the selection.

        It is asked apart from the queue, since a schedd whose history is slow to come is not frozen.
        """
        return {
            name: Recent(lack=f"the recent runs were not read: {found.error}") if isinstance(found, Failure) else found
            for name, found in self.ask(partial(read_recent, bounds=self.bounds)).items()
        }

    def ask(self, question: Callable[[Schedd], T]) -> dict[str, T | Failure]:
        """A later question to each schedd that gave its queue. A failure is the caller's to tell."""
        pool = self.pool
        known = self.schedds if self.schedds is not None else map(Daemon.from_row, self.directory.schedds)
        schedds = [one for one in known if one.name in self.replies.queues]
        outcomes = pool.run([partial(lambda one: question(pool.connect(one)), one) for one in schedds])
        return {one.name: found for one, found in zip(schedds, outcomes)}

    def negotiators(self, limits: Collection[str]) -> list[Negotiator]:
        """With the sizes of these concurrency limits."""
        if self.schedds is not None:
            return read_negotiators(self.pool, limits, read_negotiator_ads(self.pool), None)
        replies = self.replies
        dead = {one.name for one in replies.silences if (one.daemon_type, one.cause) == ("negotiator", Cause.DOWN)}
        ads = [
            replies.negotiator_ads.get(ad["Name"], ad) for ad in self.directory.negotiators if ad["Name"] not in dead
        ]
        return read_negotiators(self.pool, limits, ads, replies.accounts)

    @property
    def _attributes(self) -> Mapping[str, Sequence[str]]:
        return {**self.attributes, "negotiator": (*self.attributes.get("negotiator", ()), *NEGOTIATOR_NAMES)}

    def _from_collectors(self, read: Callable[[Daemon], T]) -> dict[str, T]:
        pool, collectors = self.pool, self.pool.collectors()
        outcomes = pool.run([partial(read, collector) for collector in collectors])
        if not self.slots_are_only_wanted:
            with pool.aside():
                pool.note(collectors, outcomes)
        answers = {one.name: answer for one, answer in zip(collectors, outcomes) if not isinstance(answer, Failure)}
        if not answers:
            error = next(outcome.error for outcome in outcomes if isinstance(outcome, Failure))
            raise PoolOpsError(f"no collector gave the slots: {error}")
        return answers

    def _ask(self, schedds: Sequence[Daemon], negotiators: Mapping[str, Row]) -> Replies:
        """All at once."""
        pool, asked_of_jobs = self.pool, self.slots.asked_of_jobs

        def own_ad(daemon: Daemon, kind: str) -> Row:
            """A schedd or negotiator answers a collector's query with its ad of this moment."""
            names = [*OF_A_DAEMON, *self._attributes.get(kind, ())]
            ads = query_collector(daemon, kind, "true", names)
            return present(ads[0], names) if ads else {}

        def ask(daemon: Daemon) -> Any:
            if daemon.name in negotiators:
                return own_ad(daemon, "negotiator"), priorities(daemon, pool.collectors())
            if self.schedds is None:
                # Told at once, since it shows that the schedd is alive even if its queue then takes too long.
                tell((daemon.name, own_ad(daemon, "schedd")))
            schedd = pool.connect(daemon)
            queue = read_queue(schedd, asked_of_jobs, self.selection)
            return queue, {name: question(schedd) for name, question in self.questions.items()}

        told: list[tuple[str, Row]] = []
        daemons = [*schedds, *(replace(Daemon.from_row(ad), name=name) for name, ad in negotiators.items())]
        answers = pool.attempt(daemons, ask, told.append) if self.schedds is None else pool.serve(daemons, ask)
        from_negotiators = {str(ad["Name"]): answers.pop(name) for name, ad in negotiators.items() if name in answers}
        asked = [("schedd", str(ad["Name"]), ad) for ad in (self.directory.schedds if self.schedds is None else ())]
        silences = [
            Silence(kind, str(ad["Name"]), machine_of(ad), pool.causes[name], pool.not_contacted[name])
            for kind, name, ad in [*asked, *(("negotiator", *pair) for pair in negotiators.items())]
            if name in pool.not_contacted
        ]
        # Many sites let nobody but daemons reach the negotiator, which is no reason to fail or to warn.
        pool.not_contacted = {name: error for name, error in pool.not_contacted.items() if name not in negotiators}
        pool.contacted = [name for name in pool.contacted if name not in negotiators]
        return Replies(
            schedd_ads={name: ad for name, ad in told if ad},
            queues={name: queue for name, (queue, _) in answers.items()},
            answers={key: {name: more[key] for name, (_, more) in answers.items()} for key in self.questions},
            negotiator_ads={name: ad for name, (ad, _) in from_negotiators.items() if ad},
            accounts={name: records for name, (_, records) in from_negotiators.items()} if negotiators else None,
            silences=silences,
        )
