"""The pool's slots as they are now and as they would be without their jobs, and which of them fit a job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..classad.evaluation import Attributes, number
from ..slot import Slot, resources_of
from .matcher import Matcher
from .slot_sets import SlotSet, picked, slot_set

_TAKES_NOTHING = {"requirements": "false"}


class Fit(NamedTuple):
    """The slots that would take a job once their jobs have ended, closed ones too; and those that take it now."""

    empty: SlotSet
    now: SlotSet

    def within(self, other: Fit) -> Fit:
        return Fit(self.empty & other.empty, self.now & other.now)


class Room:
    """All sets of slots are places in `slots` and `ads`."""

    def __init__(self, slots: Sequence[Slot], strict: bool = False) -> None:
        # A dynamic slot is a part of its partitionable one, and ends with its claim.
        self.slots = [slot for slot in slots if slot.kind != "Dynamic"]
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
        # Many kinds of job fit the same slots.
        self.machines = lru_cache(maxsize=256)(self._machines)
        self.free = lru_cache(maxsize=1024)(self._free)
        self._left: dict[str, list[int]] = {}

    def fit(self, job: Attributes) -> Fit:
        empty = self.empty.matching(job)
        return Fit(empty, empty & self._unused | self._changing.matching(job))

    def meeting(self, clause: str) -> Fit:
        """Where a job's filled clause holds."""
        empty = self.empty.meeting(clause)
        return Fit(empty, empty & self._unused | self._changing.meeting(clause) & ~self._unused)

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
        index = self.empty.index(resource)
        if index:
            return int(index.highest(among) or 0)
        return int(max((number(resource, ad) or 0 for ad in self.empty.members(among)), default=0))

    def having(self, resource: str, amount: float) -> SlotSet:
        """The slots that have at least so much free now."""
        clause = f"TARGET.{resource} >= {amount}"
        return self.meeting(clause).now

    def _machines(self, slots: SlotSet) -> list[str]:
        return list(dict.fromkeys(picked(self._machine_names, slots)))

    @cached_property
    def _machine_names(self) -> list[str]:
        return [slot.machine or slot.name for slot in self.slots]

    def _free(self, resource: str, slots: SlotSet) -> tuple[int, int]:
        """How much is free now on these slots: in all, and the most on one."""
        if resource not in self._left:
            self._left[resource] = [
                0 if slot.is_busy else max(0, int(number(resource, slot.ad) or 0)) for slot in self.slots
            ]
        amounts = list(picked(self._left[resource], slots))
        return sum(amounts), max(amounts, default=0)

    def _where(self, test: Callable[[Slot], bool]) -> SlotSet:
        return slot_set((place for place, slot in enumerate(self.slots) if test(slot)), len(self.ads))


def jobs_that_fit(slots: Iterable[Attributes], requests: dict[str, float]) -> int:
    """How many such jobs the slots hold together. A static slot holds one."""

    def holds(slot: Attributes) -> int:
        if slot.get("partitionableslot") != "true":
            return 1
        return max(1, min((int((number(name, slot) or 0) // asked) for name, asked in requests.items()), default=1))

    return sum(map(holds, slots))
