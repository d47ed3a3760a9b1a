"""A pool's slots as they are now, and as they would be without their jobs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from ..classad.syntax import MY, TARGET, references_in
from .evaluation import Attributes, number, string
from .slots import Slots

# What this module reads of a slot, besides TotalSlotRESOURCE and AssignedRESOURCE
SLOT_NAMES = (
    *("Requirements", "Start", "WithinResourceLimits", "MachineResources", "State", "Draining", "PoolopsClosed"),
    *("PartitionableSlot", "DynamicSlot"),
)
RESOURCES = ("cpus", "memory", "disk", "gpus")
_UNCLAIMED = {"state": '"Unclaimed"', "activity": '"Idle"', "numdynamicslots": "0"}
# A job that lacks an attribute such as MemoryUsage would find that of the job which runs there now.
_OF_THE_CLAIM = ("remoteowner", "remoteuser", "accountinggroup", "jobid", "memoryusage", "imagesize", "diskusage")


class Capacity:
    def __init__(self, slots: Sequence[Attributes]) -> None:
        # A dynamic slot is a part of its partitionable one, and ends with its claim.
        self._slots = [slot for slot in slots if slot.get("dynamicslot") != "true"]

    def __bool__(self) -> bool:
        return bool(self._slots)

    @cached_property
    def now(self) -> Slots:
        """What is free: unclaimed static slots, and what is left of partitionable ones."""
        return Slots([slot for slot in self._slots if string("state", slot) in ("Unclaimed", "Owner")])

    @cached_property
    def empty(self) -> Slots:
        """The slots that are open, once their jobs have ended."""
        return Slots([emptied(slot) for slot in self._slots if not is_closed(slot)])

    @cached_property
    def closed(self) -> Slots:
        """The closed and draining slots, emptied and opened again. Their own START is not in their ads."""
        return Slots([_with_start({**emptied(slot), "start": "true"}) for slot in self._slots if is_closed(slot)])

    def largest(self, resource: str) -> int:
        return max((size for slots in (self.empty, self.closed) for size in slots.by_size(resource)), default=0)


def is_closed(slot: Attributes) -> bool:
    return "true" in (slot.get("poolopsclosed"), slot.get("draining")) or slot.get("state") == '"Drained"'


def emptied(slot: Attributes) -> Attributes:
    empty = {**{name: text for name, text in slot.items() if name not in _OF_THE_CLAIM}, **_UNCLAIMED}
    # A partitionable slot's Memory is only what is left of it.
    for resource in {*RESOURCES, *resources_of(slot)}:
        if (total := number(f"totalslot{resource}", slot)) is not None:
            empty[resource] = str(int(total))
        if f"available{resource}" in slot:
            devices = [name for name in device_names(slot, resource) if name in slot]
            empty[f"available{resource}"] = f"{{ {','.join(devices)} }}"
    # A slot shows false in place of its Requirements while it is being claimed or vacated.
    busy = slot.get("requirements") == "false" and string("state", slot) in ("Matched", "Claimed", "Preempting")
    return _with_start(empty) if busy or "requirements" not in slot else empty


def resources_of(slot: Attributes) -> list[str]:
    return string("machineresources", slot).lower().split()


def device_names(slot: Attributes, resource: str) -> list[str]:
    """The attributes that describe each device: GPUs_GPU_a1 for the GPU-a1 in AssignedGPUs."""
    assigned = re.findall(r"[^\s,]+", string(f"assigned{resource}", slot))
    return [f"{resource}_{re.sub(r'[^0-9a-z]', '_', device.lower())}" for device in assigned]


def asked_of_the_other_side(ads: Iterable[Attributes]) -> set[str]:
    """The names that jobs' expressions look up in a slot, or slots' in a job."""
    asked: set[str] = set()
    for ad in ads:
        for text in ad.values():
            if not text.isdigit():
                asked.update(
                    reference.name
                    for reference in references_in(text)
                    if reference.scope == TARGET or (reference.scope != MY and reference.name not in ad)
                )
    # A name in quotes can hold anything, and these go into queries.
    return {name for name in asked if name.isascii() and name.isidentifier()}


def _with_start(slot: Attributes) -> Attributes:
    parts = [f"MY.{name}" for name in ("start", "withinresourcelimits") if name in slot]
    return {**slot, "requirements": " && ".join(parts) or "true"}
