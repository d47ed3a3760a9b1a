"""For a clause that some slots do not meet: the nearest that they offer, and what to change."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...._base.rows import as_number
from ...._base.texts import nearest
from ...._model.classad.evaluation import NO_AD, Attributes, number, value
from ...._model.classad.filling import filled
from ...._model.classad.references import Read, read_by
from ...._model.classad.syntax import operands, references_in
from ...._model.job.vocabulary import resembled_attribute
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, picked
from ...._model.slot import device_names
from .words import amount, clipped, figure, joined, lowering, noun_for, quoted, request_name, shown, value_of, values_in

_SIZES_TRIED = 8
_VALUES_NAMED = 3
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_NAME = r"\(*(?:TARGET\.)?(?P<name>[A-Za-z_]\w*)\)*"
_BOUNDS = [
    re.compile(rf"{_NAME} (?P<operator>[<>]=?|==) (?P<limit>[^<>=&|?]+)", re.IGNORECASE),
    re.compile(rf"(?P<limit>[^<>=&|?]+) (?P<operator>[<>]=?|==) {_NAME}", re.IGNORECASE),
]
# A startd advertises these only if it can do the thing, so their absence is no misspelling.
_ABILITIES = {
    "hasdocker": "Docker",
    "hasdockerurl": "containers from docker:// images",
    "hascontainer": "containers",
    "hassingularity": "Apptainer (Singularity)",
    "hassif": "containers from SIF images",
    "hassandboximage": "containers from unpacked images",
    "hasjava": "the Java universe",
    "hasvm": "the VM universe",
    "hasfiletransferpluginmethods": "transfers of URLs",
    "hasencryptexecutedirectory": "encrypted scratch directories",
}


class Offer(NamedTuple):
    """`fact` and `advice` are sentences without their capital and full stop. `resource` is set if that is too small."""

    fact: str
    advice: str
    cause: str = "clause"
    resource: str | None = None


class Offers:
    """`spellings` gives the names of the slots' attributes. It is called only if a job names one that none has."""

    def __init__(self, room: Room, spellings: Callable[[], Collection[str]]) -> None:
        self._room = room
        self._spellings = spellings
        self._values = lru_cache(maxsize=256)(self._count_values)
        self._meant = lru_cache(maxsize=256)(self._closest_name)

    def too_small(self, clause: str, job: Attributes, among: SlotSet) -> tuple[str, float, int] | None:
        """A resource that the clause requests and none of these slots has enough of: the request and the most."""
        own = read_by([clause], job).own
        for resource, asked in self._room.requests(job).items():
            if f"request{resource}" in own and (most := self._room.largest(resource, among)) < asked:
                return resource, asked, most
        return None

    def of_the_pool(self, clause: str, job: Attributes) -> Offer:
        """For a clause that no slot meets."""
        everything = self._room.empty.all
        if shortage := self.too_small(clause, job, everything):
            return self._of_a_request(job, *shortage)
        read = read_by([clause], job)
        if offer := self._of_devices(job, read, everything) or self._of_a_missing_attribute(clause, job, read):
            return offer
        own = values_in(job, ((name, spelling) for name, spelling in read.own.items() if name in job))
        where = f", where its {joined(own)}" if own else ""
        return Offer(
            f"no slot meets {quoted(clause)}{where}: {self.nearest(clause, job, everything)}",
            f"change {quoted(clause)} to what the slots offer, or add a machine that meets it",
        )

    def nearest(self, clause: str, job: Attributes, among: SlotSet) -> str:
        """Such as: the highest OpSysMajorVer is 9."""
        read, text = read_by([clause], job), filled(clause, job)
        if shortage := self.too_small(clause, job, among):
            resource, _, most = shortage
            return f"the largest has {amount(resource, most)}" if most else f"none has any {noun_for(resource)}"
        if devices := self._of_devices(job, read, among):
            return devices.fact.rpartition(": ")[2]
        if bound := self._nearest_number(operands(text, "&&")[0], read, among):
            return bound
        wanted = [literal.strip('"').lower() for literal in _STRING.findall(text)][:5]
        names = list(read.other.items())[:_VALUES_NAMED]
        return joined([self._offered(name, spelling, wanted, among) for name, spelling in names])

    def workable_size(self, job: Attributes, resource: str, asked: float) -> int | None:
        """The most that the job can request and then match an open slot. A START may refuse it on the largest."""
        room, request = self._room, f"request{resource}"
        wanted = room.open & room.empty.wanted_by({**job, request: "1"})
        wanted &= ~room.empty.meeting(f"TARGET.{resource} >= {asked}")
        # Some slots take only large requests. Of the others, machines of one sort differ a little in size.
        taking_small_ones = wanted & room.empty.accepting({**job, request: "1"})
        for attempt in range(_SIZES_TRIED):
            size = room.largest(resource, wanted if attempt < _SIZES_TRIED // 2 else wanted & taking_small_ones)
            if size <= 0:
                break
            large_enough = room.empty.meeting(f"TARGET.{resource} >= {size}")
            if large_enough & room.open & room.empty.matching({**job, request: str(size)}):
                return size
            wanted &= ~large_enough
        return None

    def _of_a_request(self, job: Attributes, resource: str, asked: float, most: int) -> Offer:
        request = f"it asks for {amount(resource, asked, round_up=True)}"
        if not most:
            advice = f"drop {request_name(resource)} with its clause, or add a machine that has {noun_for(resource)}"
            return Offer(f"{request}, and no slot has any", advice, resource=resource)
        size = self.workable_size(job, resource, asked)
        advice = lowering(resource, size) if size else f"lower {request_name(resource)}"
        if size and size < most:
            advice += ", since the larger slots are closed or would not take it"
        fact = f"{request}, and the largest slot has {amount(resource, most, noun=False)}"
        return Offer(fact, advice, resource=resource)

    def _of_devices(self, job: Attributes, read: Read, among: SlotSet) -> Offer | None:
        """For countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs."""
        resource = next((name[len("available") :] for name in read.other if name.startswith("available")), "")
        required = f"require{resource}"
        if not resource or required not in job or required not in read.own:
            return None
        properties = read_by([job[required]], job)
        slots = self._room.empty.members(among)
        devices = {slot[name] for slot in slots for name in device_names(slot, resource) if name in slot}
        offered = []
        for name, spelling in list(properties.other.items())[:_VALUES_NAMED]:
            values = {found for device in devices if (found := as_number(value(f"{device}.{name}", NO_AD))) is not None}
            if values:
                offered.append(f"the highest {spelling} is {figure(max(values))}")
            else:
                pattern = re.compile(rf"\b{re.escape(name)} = ({_STRING.pattern}|\w+)", re.IGNORECASE)
                texts = sorted({shown(match[1]) for device in devices if (match := pattern.search(device))})
                offered.append(_choice(spelling, texts) if texts else f"none has the property {clipped(spelling)}")
        own = values_in(job, properties.own.items())
        where = f", where its {joined(own)}" if own else ""
        how_many = amount(resource, number(f"request{resource}", job) or 1)
        return Offer(
            f"no slot has {how_many} with {quoted(job[required])}{where}: {joined(offered) or 'none meets it'}",
            f"ask less of the {noun_for(resource)} in {read.own[required]}, or for fewer of them",
        )

    def _of_a_missing_attribute(self, clause: str, job: Attributes, read: Read) -> Offer | None:
        missing = {name: spelling for name, spelling in read.other.items() if name not in self._advertised}
        if not missing:
            return None
        for name, spelling in missing.items():
            fact = f"no slot has the attribute {clipped(spelling)}, which its clause {quoted(clause)} reads"
            if name in _ABILITIES:
                advice = "set that up on some machines, or submit the job without it"
                return Offer(f"no slot supports {_ABILITIES[name]}: none has {spelling}", advice, "attribute")
            if name in read.bare and self._is_a_value(name, read):
                return Offer(fact, f'put {spelling} in quotes, as in "{spelling}"', "attribute")
            if meant := (name in read.bare and resembled_attribute(spelling)) or self._meant(name):
                advice = f"write {meant} for {clipped(spelling)} in its Requirements"
                return Offer(f"{fact}; the likely spelling is {meant}", advice, "attribute")
        if len(missing) < len(read.other):
            return None
        names = joined([clipped(spelling) for spelling in missing.values()][:_VALUES_NAMED], "or")
        return Offer(
            f"no slot has the attribute {names}, which its clause {quoted(clause)} reads",
            f"drop that clause, or have the right machines advertise {names} through STARTD_ATTRS",
            "attribute",
        )

    def _is_a_value(self, word: str, read: Read) -> bool:
        """As LINUX is in OpSys == LINUX."""
        everything = self._room.empty.all
        return any(f'"{word}"' in map(str.lower, self._values(name, everything)) for name in read.other)

    def _nearest_number(self, text: str, read: Read, among: SlotSet) -> str | None:
        for place, pattern in enumerate(_BOUNDS):
            match = pattern.fullmatch(text)
            if not match or references_in(match["limit"]) or match["name"].lower() not in read.other:
                continue
            name, limit = match["name"].lower(), as_number(value(match["limit"], NO_AD))
            numbers = self._numbers(name, among) if limit is not None else []
            if limit is None or not numbers:
                continue
            operator = match["operator"][0]
            word = "nearest" if operator == "=" else "highest" if (operator == ">") == (place == 0) else "lowest"
            return f"the {word} {read.other[name]} is {figure(min(numbers, key=lambda n: abs(n - limit)))}"
        return None

    def _numbers(self, name: str, among: SlotSet) -> list[float]:
        return [float(text) for text in self._values(name, among) if re.fullmatch(r"-?\d[\d.e+-]*", text)]

    def _offered(self, name: str, spelling: str, wanted: list[str], among: SlotSet) -> str:
        """The values that come closest to the strings in the clause, or else the most common ones."""
        values = [value for value, _ in self._values(name, among).most_common()]
        if not values:
            varying = any(name in slot for slot in self._room.empty.members(among))
            return f"{clipped(spelling)} depends on the job" if varying else f"none has {clipped(spelling)}"
        by_lower_case = {value.strip('"').lower(): value for value in values}
        close = [by_lower_case[found] for text in wanted for found in nearest(text, by_lower_case, _VALUES_NAMED)]
        return _choice(spelling, list(dict.fromkeys([*close, *values])))

    def _count_values(self, name: str, among: SlotSet) -> Counter[str]:
        ads = self._room.empty.ads
        alike = Counter(ad[name] for ad in picked(ads, among) if name in ad)
        values: Counter[str] = Counter()
        for text, count in alike.items():
            if not references_in(text):
                values[text if text.isdigit() else shown(text)] += count
        for ad in picked(ads, among) if sum(values.values()) < sum(alike.values()) else ():
            if name in ad and references_in(ad[name]) and (shown_value := value_of(name, ad)) is not None:
                values[shown_value] += 1
        return values

    @cached_property
    def _advertised(self) -> set[str]:
        """Of the attributes that were asked for"""
        return set().union(*self._room.ads)

    def _closest_name(self, name: str) -> str | None:
        known = self._known_names
        plain = name.replace("_", "")
        same_letters = [spelling for lower, spelling in known.items() if lower.replace("_", "") == plain]
        close = [known[lower] for lower in nearest(name, known, 1, 0.85)]
        return next((meant for meant in [*same_letters, *close] if meant.lower() != name), None)

    @cached_property
    def _known_names(self) -> dict[str, str]:
        return {spelling.lower(): spelling for spelling in sorted(self._spellings())}


def _choice(spelling: str, values: list[str]) -> str:
    more = len(values) - _VALUES_NAMED
    named = values if more <= 0 else [*values[:_VALUES_NAMED], f"{more:,} other{'s' * (more > 1)}"]
    return f"their {clipped(spelling)} is {joined(named, 'or')}"
