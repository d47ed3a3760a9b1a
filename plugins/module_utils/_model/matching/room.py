"""The pool's slots as they are now and as they would be without their jobs, and which of them fit a job."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from .capacity import emptied, is_closed, resources_of
from .evaluation import Attributes, number, plain_string
from .slot_sets import SlotSet, picked, slot_set
from .slots import Slots

_BUSY = ('"Claimed"', '"Matched"', '"Preempting"')
_TAKES_NOTHING = {"requirements": "false"}


class Fit(NamedTuple):
    """The slots that would take a job once their jobs have ended, closed ones too; and those that take it now."""

    empty: SlotSet
    now: SlotSet

    def within(self, other: Fit) -> Fit:
        return Fit(self.empty & other.empty, self.now & other.now)


class Room:
    """All sets of slots are places in `ads`."""

    def __init__(self, ads: Sequence[Attributes], strict: bool = False) -> None:
        self.ads = ads
        self.closed = self._where(is_closed)
        self.offline = self._where(lambda ad: ad.get("offline") == "true")
        self.partitionable = self._where(lambda ad: ad.get("partitionableslot") == "true")
        self.glideins = self._where(lambda ad: "glidein_site" in ad or ad.get("is_glidein") == "true")
        self.empty = Slots([_when_empty(ad) for ad in ads], strict)
        self.open = self.empty.all & ~self.closed
        # A slot that runs nothing is already as it would be when empty, so it is evaluated once.
        self._unused = self.open & ~self._where(_is_in_use)
        self._changing = Slots([ad if _may_take_jobs_in_part(ad) else _TAKES_NOTHING for ad in ads], strict)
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
        return Room(self.ads, strict=True)

    @cached_property
    def resources(self) -> list[str]:
        lists = {ad.get("machineresources"): ad for ad in self.ads}
        named = (name for ad in lists.values() for name in resources_of(ad) if name != "swap")
        return list(dict.fromkeys(["cpus", "memory", "gpus", "disk", *named]))

    def requests(self, job: Attributes) -> dict[str, float]:
        """By resource. A request that depends on the slot is left out."""
        return {name: asked for name in self.resources if (asked := number(f"request{name}", job) or 0) > 0}

    def largest(self, resource: str, among: SlotSet) -> int:
        """The most that any of these slots has when it is empty."""
        ladder = self.empty.ladder(resource)
        if ladder:
            return int(ladder.highest(among) or 0)
        return int(max((number(resource, ad) or 0 for ad in self.empty.members(among)), default=0))

    def having(self, resource: str, amount: float) -> SlotSet:
        """The slots that have at least so much free now."""
        clause = f"TARGET.{resource} >= {amount}"
        return self.meeting(clause).now

    def _machines(self, slots: SlotSet) -> list[str]:
        return list(dict.fromkeys(picked(self._machine_names, slots)))

    @cached_property
    def _machine_names(self) -> list[str]:
        return [plain_string("machine", ad) or plain_string("name", ad) for ad in self.ads]

    def _free(self, resource: str, slots: SlotSet) -> tuple[int, int]:
        """How much is free now on these slots: in all, and the most on one."""
        if resource not in self._left:
            self._left[resource] = [
                0 if ad.get("state") in _BUSY else max(0, int(number(resource, ad) or 0)) for ad in self.ads
            ]
        amounts = list(picked(self._left[resource], slots))
        return sum(amounts), max(amounts, default=0)

    def _where(self, test: Callable[[Attributes], bool]) -> SlotSet:
        return slot_set((place for place, ad in enumerate(self.ads) if test(ad)), len(self.ads))


def jobs_that_fit(slots: Iterable[Attributes], requests: dict[str, float]) -> int:
    """How many such jobs the slots hold together. A static slot holds one."""

    def holds(slot: Attributes) -> int:
        if slot.get("partitionableslot") != "true":
            return 1
        return max(1, min((int((number(name, slot) or 0) // asked) for name, asked in requests.items()), default=1))

    return sum(map(holds, slots))


def _is_in_use(slot: Attributes) -> bool:
    if slot.get("state") in _BUSY:
        return True
    return slot.get("partitionableslot") == "true" and (number("cpus", slot) or 0) < (
        number("totalslotcpus", slot) or 0
    )


def _may_take_jobs_in_part(slot: Attributes) -> bool:
    """A partly used slot takes what is small enough, and a closed or draining one may take chosen jobs."""
    return slot.get("state") not in _BUSY and slot.get("cpus") != "0" and (is_closed(slot) or _is_in_use(slot))


def _when_empty(slot: Attributes) -> Attributes:
    if not is_closed(slot):
        return emptied(slot) if _is_in_use(slot) else slot
    opened = {name: text for name, text in slot.items() if name != "requirements"}
    # A closed node does not advertise the START that it will have again. A drain leaves START as it is.
    if slot.get("poolopsclosed") == "true" or slot.get("start") == "false":
        opened["start"] = "true"
    return emptied(opened)
