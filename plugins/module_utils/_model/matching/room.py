"""The pool's slots as they are now and as they would be without their jobs, and which of them fit a job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ..classad.evaluation import NO_AD, Attributes, number
from ..slot import Slot, resources_of
from .claims import Claims
from .conditions import TooSlowError
from .matcher import Matcher
from .slot_sets import Amounts, Machines, SlotSet, SortedIndex, slot_set, windows

_TAKES_NOTHING = {"requirements": "false"}


class Fit(NamedTuple):
    """The slots that would take a job once their jobs have ended, closed ones too; and those that take it now.

    Unless it `is_whole`, more slots may fit. `now` is then empty only if no slot takes the job now.
    """

    empty: SlotSet
    now: SlotSet
    is_whole: bool = True

    def within(self, other: Fit) -> Fit:
        return Fit(self.empty & other.empty, self.now & other.now, self.is_whole)


class Room:
    """All sets of slots are places in `slots` and `ads`."""

    def __init__(self, slots: Sequence[Slot], strict: bool = False) -> None:
        # A dynamic slot is a part of its partitionable one, and ends with its claim.
        self.slots = sorted((slot for slot in slots if slot.kind != "Dynamic"), key=_machine_of)
        self._is_strict = strict
        self.ads = [slot.ad for slot in self.slots]
        self.closed = self._where(lambda slot: slot.is_closed)
        self.offline = self._where(lambda slot: slot.offline)
        self.partitionable = self._where(lambda slot: slot.kind == "Partitionable")
        self.glideins = self._where(lambda slot: slot.glidein)
        self.empty = Matcher([slot.when_empty() for slot in self.slots], strict)
        self.open = self.empty.all & ~self.closed
        # A slot that runs nothing is already as it would be when empty, so it is evaluated once.
        self._unused = slot_set((at for at, ad in enumerate(self.empty.ads) if ad is self.ads[at]), len(self.ads))
        # A partly used slot takes what is small enough, and a closed or draining one may take chosen jobs.
        changing = [
            _TAKES_NOTHING if slot.is_busy or slot.ad.get("cpus") == "0" or empty is slot.ad else slot.ad
            for slot, empty in zip(self.slots, self.empty.ads)
        ]
        self._changing = Matcher(changing, strict)
        self._partly_free = slot_set((at for at, ad in enumerate(changing) if ad is not _TAKES_NOTHING), len(changing))
        self._left: dict[str, Amounts] = {}

    def fit(self, job: Attributes) -> Fit:
        """All slots that fit. That no open one does is confirmed by the library."""
        return self._confirmed(job, self._fit(job, self.empty.all))

    def first_fit(self, job: Attributes) -> Fit:
        """As `fit`. Where that would take long, it ends at the first slots that take the job now, or else later."""
        try:
            return self._confirmed(job, self._fit(job, self.empty.all, impatient=True))
        except TooSlowError:
            fits = (self._fit(job, some) for some in windows(self._unused | self._partly_free))
            later = (self._fit(job, some) for some in windows(self.open))
            found = next((fit for fit in fits if fit.now), None) or next((fit for fit in later if fit.empty), None)
            return found._replace(is_whole=False) if found else self.fit(job)

    def _fit(self, job: Attributes, among: SlotSet, impatient: bool = False) -> Fit:
        empty, changing = self.taking(job, among, impatient), self._changing_claims
        now = changing.granting(job, changing.matching(job, among & self._partly_free, impatient))
        return Fit(empty, empty & self._unused | now)

    def taking(self, job: Attributes, among: SlotSet, impatient: bool = False) -> SlotSet:
        """Those of the slots that would take the job when empty: they match it, and their startd agrees."""
        return self.claims.granting(job, self.claims.matching(job, among, impatient))

    def matching_in_vain(self, job: Attributes) -> SlotSet:
        """The open slots with which the negotiator can match the job now, and whose startd then does not let it in."""
        refusing = 0
        for claims, slots in ((self.claims, self._unused), (self._changing_claims, self._partly_free)):
            some = claims.fickle & self.open & slots
            try:
                matched = some and claims.matching(job, some, impatient=True)
            except TooSlowError:  # Such a job is told by its track record.
                return 0
            refusing |= matched and matched & ~claims.granting(job, matched)
        return refusing

    def left_over(self, job: Attributes) -> SlotSet:
        """The open slots that do not take the job, though it could start on a dynamic slot of theirs that is left."""
        some = self.claims.left_over(job, self.open & self.partitionable)
        return some and some & ~self.claims.matching(job, some)

    def takes_any(self, job: Attributes, among: SlotSet) -> bool:
        """One slot settles it."""
        try:
            return bool(self.taking(job, among, impatient=True))
        except TooSlowError:
            return any(self.taking(job, some) for some in windows(among))

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.slots, self.empty, self._is_strict)

    @cached_property
    def _changing_claims(self) -> Claims:
        return Claims(self.slots, self._changing, self._is_strict)

    def _confirmed(self, job: Attributes, fit: Fit) -> Fit:
        """The library knows nothing of consumption policies, nor of what a startd does after the match."""
        if self.usable(fit) or self._is_strict:
            return fit
        plain = ~self.claims.consuming
        if not (empty := self.claims.granting(job, self.empty.overlooked(job, self.open & plain))):
            return fit
        now = self._changing_claims.granting(job, self._changing.overlooked(job, self._partly_free & plain))
        return Fit(fit.empty | empty, empty & self._unused | now)

    def meeting(self, clause: str, job: Attributes = NO_AD) -> Fit:
        """Where a clause of the job holds."""
        empty = self.empty.meeting(clause, job)
        return Fit(empty, empty & self._unused | self._changing.meeting(clause, job, self._partly_free))

    def usable(self, fit: Fit) -> SlotSet:
        return fit.empty & self.open | fit.now

    @property
    def doubted(self) -> bool:
        return self.empty.doubted or self._changing.doubted

    @cached_property
    def strict(self) -> Room:
        """The same slots, for which a clause that we cannot evaluate counts as unmet."""
        return Room(self.slots, strict=True)

    @cached_property
    def resources(self) -> list[str]:
        lists = {ad.get("machineresources"): ad for ad in self.ads}
        named = (name for ad in lists.values() for name in resources_of(ad) if name != "swap")
        return list(dict.fromkeys(["cpus", "memory", "gpus", "disk", *named]))

    def requests(self, job: Attributes) -> dict[str, float]:
        """By resource. A request that depends on the slot is left out."""
        return {name: asked for name in self.resources if (asked := number(f"request{name}", job) or 0) > 0}

    def largest(self, resource: str, among: SlotSet | None = None) -> int:
        """The most that any of these slots has when it is empty."""
        among = self.empty.all if among is None else among
        return int(self.empty.index(resource).highest(among) or 0)

    def unchanged_since(self, moment: float) -> SlotSet:
        """The slots that have neither got nor lost a job since then."""
        return self._changes.where("<", moment)

    @cached_property
    def _changes(self) -> SortedIndex:
        times = ((slot.changed_at, place) for place, slot in enumerate(self.slots))
        return SortedIndex((pair for pair in times if pair[0]), len(self.slots))

    def having(self, resource: str, amount: float) -> SlotSet:
        """The slots that have at least so much free now."""
        clause = f"TARGET.{resource} >= {amount}"
        return self.meeting(clause).now

    def machines(self, slots: SlotSet) -> Sequence[str]:
        return self._machines.of(slots)

    @cached_property
    def _machines(self) -> Machines:
        return Machines([_machine_of(slot) for slot in self.slots])

    def free(self, resource: str, slots: SlotSet) -> tuple[int, int]:
        """How much is free now on these slots: in all, and the most on one."""
        if resource not in self._left:
            self._left[resource] = Amounts(
                [0 if slot.is_busy else max(0, int(number(resource, slot.ad) or 0)) for slot in self.slots]
            )
        return self._left[resource].total(slots), self._left[resource].most(slots)

    def _where(self, test: Callable[[Slot], bool]) -> SlotSet:
        return slot_set((place for place, slot in enumerate(self.slots) if test(slot)), len(self.ads))


def _machine_of(slot: Slot) -> str:
    return slot.machine or slot.name


def jobs_that_fit(slots: Iterable[Attributes], requests: dict[str, float]) -> int:
    """How many such jobs the slots hold together. A static slot holds one."""

    def holds(slot: Attributes) -> int:
        if slot.get("partitionableslot") != "true":
            return 1
        return max(1, min((int((number(name, slot) or 0) // asked) for name, asked in requests.items()), default=1))

    return sum(map(holds, slots))
