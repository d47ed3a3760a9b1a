"""Where a match is not all: slots that change a job's requests, or test the job once more.

With a consumption policy, the negotiator matches the job as if it asked for what the policy gives. Without, the startd
rounds the requests when the schedd claims the slot. It then makes a dynamic slot of that size, whose START must be true
as well. And any startd evaluates START without the attributes that its ad gains on the way to the collector. The
negotiator knows of none of this, and so matches a job that the startd refuses in every cycle.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ..._base.rows import as_number
from ..classad.evaluation import Attributes, Special, reachable, value
from ..classad.references import read_by
from ..slot import RESOURCES, Rounding, Slot, resources_of
from .matcher import Matcher
from .slot_sets import SlotSet, slot_set

_START, _REQUIREMENTS = "MY.start", "MY.requirements"
_OF_A_DYNAMIC_SLOT = {"dynamicslot": "true", "slottype": '"Dynamic"'}
KIND_OF_SLOT = (*_OF_A_DYNAMIC_SLOT, "partitionableslot")
ONLY_PUBLISHED = ("daemonstarttime", "daemonlastreconfigtime", "lastheardfrom", "updatesequencenumber")
_NUMBER = re.compile(r"\b\d+\b")


class Policy(NamedTuple):
    """What some slots do with requests, with the ad of one of them. Without `rounding`, it is a consumption policy."""

    ad: Attributes
    rounding: Rounding | None
    slots: SlotSet

    def applied_to(self, job: Attributes) -> Attributes:
        """The job with the requests that its dynamic slot would have."""
        if self.rounding:
            sizes = {resource: value(text, job, self.ad) for resource, text in self.rounding.expressions}
            return {**job, **_requests(sizes)}
        resources = [resource for resource in resources_of(self.ad) if resource != "swap"]
        asking = {**{f"request{resource}": "0" for resource in resources}, **job}
        sizes = {name: value(f"MY.consumption{name}", self.ad, asking) for name in resources if f"request{name}" in job}
        if Special.UNFORESEEABLE in sizes.values():
            return job
        requests = _requests(sizes)
        return {**job, **requests, **{f"_cp_orig_{name}": job[name] for name in requests}}


def _requests(sizes: Mapping[str, object]) -> dict[str, str]:
    numbers = {resource: as_number(size) for resource, size in sizes.items()}
    return {f"request{name}": repr(int(size) if size == int(size) else size) for name, size in numbers.items() if size}


class Claims:
    """For the `slots` in the state that the matcher's ads show. Most pools have no such slot, and pay nothing."""

    def __init__(self, slots: Sequence[Slot], matcher: Matcher, strict: bool = False) -> None:
        self._matcher, self._is_strict = matcher, strict
        places: dict[tuple[Rounding | None, object], list[int]] = defaultdict(list)
        particular, blind, verdicts = [], [], {}
        for place, (slot, ad) in enumerate(zip(slots, matcher.ads)):
            if "start" not in ad:
                continue
            # Glideins' STARTs differ in their numbers.
            shape = (_NUMBER.sub("0", ad["start"]), ad.get("machineresources"))
            if shape not in verdicts:
                read = read_by([ad["start"]], ad).own.keys()
                verdicts[shape] = not read.isdisjoint(_changed_by_a_claim(ad)), not read.isdisjoint(ONLY_PUBLISHED)
            is_particular, is_blind = verdicts[shape]
            blind += [place] * is_blind
            if slot.kind != "Partitionable":
                continue
            particular += [place] * is_particular
            if "consumptioncpus" in ad:
                texts = " + ".join(f"MY.consumption{resource}" for resource in resources_of(ad))
                places[None, reachable(texts, ad)].append(place)
            elif is_particular or slot.rounding.is_forced:
                places[slot.rounding, tuple(map(ad.get, slot.rounding.asked_of_slots))].append(place)
        count = len(matcher.ads)
        self.policies = [Policy(matcher.ads[some[0]], key[0], slot_set(some, count)) for key, some in places.items()]
        self.consuming = sum(policy.slots for policy in self.policies if not policy.rounding)
        # The slots whose START can be true for them and false for a part of them
        self._particular = slot_set(particular, count)
        # The slots whose START reads an attribute that their startd does not have
        self._blind = slot_set(blind, count)
        # The slots that may refuse a job which they have matched
        self.fickle = sum(policy.slots for policy in self.policies) | self._blind

    def matching(self, job: Attributes, among: SlotSet, impatient: bool = False) -> SlotSet:
        """The slots with which the negotiator matches the job."""
        found = self._matcher.matching(job, among & ~self.consuming, impatient)
        for policy, some in self.among(among & self.consuming):
            found |= self._matcher.matching(policy.applied_to(job), some, impatient)
        return found

    def granting(self, job: Attributes, among: SlotSet) -> SlotSet:
        """Of slots that match the job, those whose startd then lets it in."""
        among &= ~self.blind_to(job, among)
        for policy, some in self.among(among):
            changed = policy.applied_to(job)
            large_enough = self._matcher.granting(_REQUIREMENTS, changed, some) if policy.rounding else some
            granted = self._in_part(changed, large_enough)
            if policy.rounding and not policy.rounding.is_forced:
                granted |= self._in_part(job, some & ~large_enough)
            among &= granted | ~some
        return among

    def blind_to(self, job: Attributes, among: SlotSet) -> SlotSet:
        """Of slots that match the job, those whose START is true only in the ad that they publish."""
        some = among & self._blind
        return some and some & ~self._unpublished.granting(_START, job, some)

    @cached_property
    def _unpublished(self) -> Matcher:
        ads = [ad if self._blind >> place & 1 else {} for place, ad in enumerate(self._matcher.ads)]
        return Matcher([{name: ad[name] for name in ad if name not in ONLY_PUBLISHED} for ad in ads], self._is_strict)

    def left_over(self, job: Attributes, among: SlotSet) -> SlotSet:
        """Of partitionable slots, those whose dynamic slots match a job that asks for a kind of slot."""
        if not among or read_by([job.get("requirements", "")], job).other.keys().isdisjoint(KIND_OF_SLOT):
            return 0
        whole, fitted = self._leftovers
        wanted = whole.meeting(_REQUIREMENTS, job, among)
        return whole.granting(_START, job, wanted) | fitted.granting(_START, job, wanted)

    @cached_property
    def _leftovers(self) -> tuple[Matcher, Matcher]:
        """For each slot, its largest dynamic slot, and one of a job's own size."""
        ads = self._matcher.ads
        return Matcher([_as_dynamic(ad) for ad in ads]), Matcher([_dynamic(ad) for ad in ads])

    def among(self, slots: SlotSet) -> Iterator[tuple[Policy, SlotSet]]:
        return ((policy, slots & policy.slots) for policy in self.policies if slots & policy.slots)

    def _in_part(self, job: Attributes, among: SlotSet) -> SlotSet:
        some = among & self._particular
        return among & ~some | (some and self.dynamic.granting(_START, job, some))

    @cached_property
    def dynamic(self) -> Matcher:
        """For each particular slot, the dynamic slot that a job would get."""
        ads = [_dynamic(ad) if self._particular >> place & 1 else {} for place, ad in enumerate(self._matcher.ads)]
        return Matcher(ads, self._is_strict)


def _shared_out(ad: Attributes) -> set[str]:
    return {*RESOURCES, *resources_of(ad)} - {"swap"}


def _changed_by_a_claim(ad: Attributes) -> set[str]:
    sizes = {prefix + resource for resource in _shared_out(ad) for prefix in ("", "totalslot")}
    return {*sizes, *KIND_OF_SLOT}


def _as_dynamic(ad: Attributes) -> dict[str, str]:
    part = {**ad, **_OF_A_DYNAMIC_SLOT, "requirements": _START}
    part.pop("partitionableslot", None)
    return part


def _dynamic(ad: Attributes) -> Attributes:
    part = _as_dynamic(ad)
    for resource in _shared_out(ad) & ad.keys():
        request = f"TARGET.request{resource}"
        size = f"ifThenElse(isUndefined({request}),{int(resource == 'cpus')},{request})"
        part[resource] = part[f"totalslot{resource}"] = size
    return part
