"""For a clause that some slots do not meet: the nearest that they offer, and what the job may have meant."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...._base.rows import as_number
from ...._base.texts import nearest
from ...._model.classad.evaluation import NO_AD, Attributes, number, string, value
from ...._model.classad.filling import filled
from ...._model.classad.references import Read, read_by
from ...._model.classad.syntax import operands, references_in
from ...._model.job.vocabulary import resembled_attribute
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet, picked
from ...._model.slot import Slot, device_names
from .cures import Edits, renamed
from .evidence import clipped, request_name, shown, value_of, values_in
from .verdicts import Evidence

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


class Sample(NamedTuple):
    """Some slots with all their attributes, and the names of those as they are spelled."""

    slots: Sequence[Slot] = ()
    spellings: Collection[str] = ()


class Lack(NamedTuple):
    """The `evidence` has its kind under "lack". `replacement` is the clause as it was probably meant, with `edits`."""

    cause: str
    evidence: Evidence
    replacement: str | None = None
    edits: Edits = {}  # noqa: RUF012 - A mapping of this type is never changed.


def _lack(kind: str, cause: str, clause: str, **evidence: object) -> Lack:
    return Lack(cause, {"lack": kind, "clause": shown(clause), **evidence})


def shared_file_system(clause: str, job: Attributes) -> Lack | None:
    """For the clause that condor_submit adds where should_transfer_files is NO."""
    if string("shouldtransferfiles", job).upper() != "NO" or list(read_by([clause], job).other) != ["filesystemdomain"]:
        return None
    lack = _lack("file_system", "file_system", clause, domain=clipped(string("filesystemdomain", job)))
    edits = {"ShouldTransferFiles": '"YES"', "WhenToTransferOutput": '"ON_EXIT"'}
    return lack._replace(replacement="TARGET.HasFileTransfer", edits=edits)


class Offers:
    """`sample` is called only if a job names an attribute that no slot has."""

    def __init__(self, room: Room, sample: Callable[[], Sample]) -> None:
        self._room = room
        self._read_sample = sample
        self._values = lru_cache(maxsize=256)(self._count_values)
        self._meant = lru_cache(maxsize=256)(self._closest_name)

    @cached_property
    def _sample(self) -> Sample:
        return self._read_sample()

    @cached_property
    def whole_slots(self) -> Room:
        """For trying a job whose clause was mended, and so reads attributes that were not fetched."""
        return Room(self._sample.slots)

    def too_small(self, clause: str, job: Attributes, among: SlotSet) -> tuple[str, float, int] | None:
        """A resource that the clause requests and none of these slots has enough of: the request and the most."""
        own = read_by([clause], job).own
        for resource, asked in self._room.requests(job).items():
            if f"request{resource}" in own and (most := self._room.largest(resource, among)) < asked:
                return resource, asked, most
        return None

    def of_the_pool(self, clause: str, job: Attributes) -> Lack:
        """For a clause that no slot meets."""
        everything, read = self._room.empty.all, read_by([clause], job)
        if shortage := self.too_small(clause, job, everything):
            return _lack("size", "clause", clause, **dict(zip(("resource", "asked", "largest"), shortage)))
        lack = (
            shared_file_system(clause, job)
            or self._of_devices(clause, job, read, everything)
            or self._of_a_missing_attribute(clause, job, read)
        )
        own = values_in(job, ((name, spelling) for name, spelling in read.own.items() if name in job))
        return lack or _lack("value", "clause", clause, values=own, nearest=self.nearest(clause, job, everything))

    def nearest(self, clause: str, job: Attributes, among: SlotSet) -> list[Evidence]:
        """Such as: [{"attribute": "OpSysMajorVer", "extreme": "highest", "number": 9}]."""
        read, text = read_by([clause], job), filled(clause, job)
        if shortage := self.too_small(clause, job, among):
            return [{"resource": shortage[0], "largest": shortage[2]}]
        if devices := self._of_devices(clause, job, read, among):
            return list(devices.evidence["nearest"])
        if bound := self._nearest_number(operands(text, "&&")[0], read, among):
            return [bound]
        wanted = [literal.strip('"').lower() for literal in _STRING.findall(text)][:5]
        names = list(read.other.items())[:_VALUES_NAMED]
        return [self._offered(name, spelling, wanted, among) for name, spelling in names]

    def _of_devices(self, clause: str, job: Attributes, read: Read, among: SlotSet) -> Lack | None:
        """For countMatches(MY.RequireGPUs, TARGET.AvailableGPUs) >= RequestGPUs."""
        resource = next((name[len("available") :] for name in read.other if name.startswith("available")), "")
        required = f"require{resource}"
        if not resource or required not in job or required not in read.own:
            return None
        properties = read_by([job[required]], job)
        slots = self._room.empty.members(among)
        devices = {slot[name] for slot in slots for name in device_names(slot, resource) if name in slot}
        offered: list[Evidence] = []
        for name, spelling in list(properties.other.items())[:_VALUES_NAMED]:
            values = {found for device in devices if (found := as_number(value(f"{device}.{name}", NO_AD))) is not None}
            if values:
                offered.append({"attribute": clipped(spelling), "extreme": "highest", "number": max(values)})
            else:
                pattern = re.compile(rf"\b{re.escape(name)} = ({_STRING.pattern}|\w+)", re.IGNORECASE)
                texts = sorted({shown(match[1]) for device in devices if (match := pattern.search(device))})
                offered.append(_choice(spelling, texts))
        return _lack(
            "devices",
            "clause",
            job[required],
            attribute=clipped(read.own[required]),
            devices=resource,
            asked=number(f"request{resource}", job) or 1,
            values=values_in(job, properties.own.items()),
            nearest=offered,
        )

    def _of_a_missing_attribute(self, clause: str, job: Attributes, read: Read) -> Lack | None:
        missing = {name: spelling for name, spelling in read.other.items() if name not in self._advertised}
        for name, spelling in missing.items():
            written = clipped(spelling)
            if name in _ABILITIES:
                return _lack("ability", "attribute", clause, attribute=written, ability=_ABILITIES[name])
            if f"request{name}" in job.keys() & read.own and (
                resources := nearest(name, self._room.resources, 1, 0.75)
            ):
                return _of_a_misspelt_resource(clause, job, name, resources[0])
            if name in read.bare and self._is_a_value(name, read):
                lack = _lack("quotes", "attribute", clause, attribute=written)
                return lack._replace(replacement=renamed(clause, {name: f'"{spelling}"'}))
            if meant := (name in read.bare and resembled_attribute(spelling)) or self._meant(name):
                lack = _lack("spelling", "attribute", clause, attribute=written, meant=meant)
                return lack._replace(replacement=renamed(clause, {name: meant}))
        if not missing or len(missing) < len(read.other):
            return None
        return _lack("attributes", "attribute", clause, attributes=[*map(clipped, missing.values())][:_VALUES_NAMED])

    def _is_a_value(self, word: str, read: Read) -> bool:
        """As LINUX is in OpSys == LINUX."""
        everything = self._room.empty.all
        return any(f'"{word}"' in map(str.lower, self._values(name, everything)) for name in read.other)

    def _nearest_number(self, text: str, read: Read, among: SlotSet) -> Evidence | None:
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
            closest = min(numbers, key=lambda n: abs(n - limit))
            return {"attribute": clipped(read.other[name]), "extreme": word, "number": closest}
        return None

    def _numbers(self, name: str, among: SlotSet) -> list[float]:
        return [float(text) for text in self._values(name, among) if re.fullmatch(r"-?\d[\d.e+-]*", text)]

    def _offered(self, name: str, spelling: str, wanted: list[str], among: SlotSet) -> Evidence:
        """The values that come closest to the strings in the clause, or else the most common ones."""
        values = [value for value, _ in self._values(name, among).most_common()]
        if not values and any(name in slot for slot in self._room.empty.members(among)):
            return {"attribute": clipped(spelling), "depends_on_the_job": True}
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
        return {spelling.lower(): spelling for spelling in sorted(self._sample.spellings)}


def _of_a_misspelt_resource(clause: str, job: Attributes, written: str, meant: str) -> Lack:
    """With only the clause mended, the job would run and take none of the resource."""
    request = request_name(meant)
    lack = _lack("resource", "attribute", clause, written=clipped(written), meant=meant)
    return lack._replace(
        replacement=renamed(clause, {written: meant, f"request{written}": request}),
        edits={request: job[f"request{written}"], request_name(written): "undefined"},
    )


def _choice(spelling: str, values: list[str]) -> Evidence:
    others = max(0, len(values) - _VALUES_NAMED)
    return {"attribute": clipped(spelling), "values": values[:_VALUES_NAMED], "other_values": others}
