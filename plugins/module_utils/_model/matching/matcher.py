"""Which slots can take a job, judged from both sides.

Both sides' Requirements are taken clause by clause, and a clause is evaluated once for each distinct value that it
reads. So 3,000 slots with two architectures cost two evaluations of `TARGET.Arch == "X86_64"`, for all jobs together.
Each machine has another Disk, though, and each job another RequestDisk, so we compare such numbers ourselves.

A clause whose value we cannot know counts as met, so that "no slot matches" is said only when it is certain. For
`Matcher(ads, strict=True)` it counts as unmet, so that a match is certain.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from operator import and_, ge, gt, le, lt, or_

from ..classad.evaluation import (
    UNKNOWN,
    Attributes,
    clauses,
    filled,
    filled_attribute,
    filled_by_target,
    number,
    number_of,
    truth,
)
from ..classad.syntax import TARGET, is_bracketed, operands, references_in
from .slot_sets import SlotSet, SortedIndex, picked, slot_set

_COMPARISON = re.compile(
    r"(?P<left>(?:TARGET\.)?(?P<name>[a-z_]\w*)|\(.*\)) (?P<operator>[<>]=?) "
    r"\(*(?P<limit>-?\d+(?:\.\d*)?(?:e[+-]?\d+)?)\)*",
    re.IGNORECASE,
)
_COMPARE = {"<=": le, "<": lt, ">=": ge, ">": gt}
# A slot that asks for `request <= limit` refuses a job where `limit < request`.
_REFUSING = {"<=": "<", "<": "<=", ">=": ">", ">": ">="}
# The negotiator adds these to a job's ad while it matches.
_ADDED_TO_JOBS = re.compile(r"submitter(user|group|negotiating|autoregroup)\w*|submittorprio")
# Where every job asks for another amount of disk, each cache would otherwise keep a set of slots for every job.
_MAX_CACHED = 4096


@dataclass
class _Demand:
    """Filled clauses of slots that read the same of a job, each with the places of the slots that have it.

    If they all compare `left` with a limit of their own, the `index` has those limits.
    """

    names: tuple[str, ...]
    left: str | None = None
    operator: str = ""
    having: dict[str, list[int]] = field(default_factory=dict)
    index: SortedIndex | None = None
    refusing: dict[tuple[str | None, ...], SlotSet] = field(default_factory=dict)


class Matcher:
    def __init__(self, ads: Sequence[Attributes], strict: bool = False) -> None:
        self.ads = ads
        self.all = (1 << len(ads)) - 1
        # Whether any clause so far has had a value that we cannot know
        self.doubted = False
        self._strict = strict
        self._demands_by_clause: dict[str, list[_Demand]] = {}
        self._meeting: dict[str, SlotSet] = {}
        self._kinds: dict[tuple[str, ...], list[tuple[Attributes, list[int]]]] = {}
        self._indices: dict[str, SortedIndex | None] = {}
        self._sizes: dict[str, dict[int, SlotSet]] = {}

    def matching(self, job: Attributes) -> SlotSet:
        wanted = self.wanted_by(job)
        return wanted and wanted & self.accepting(job)

    def wanted_by(self, job: Attributes) -> SlotSet:
        """The slots that meet the job's Requirements."""
        found = self.all
        for clause in clauses("requirements", job):
            found = found and found & self.meeting(filled(clause, job))
        return found

    def accepting(self, job: Attributes) -> SlotSet:
        """The slots whose own Requirements, and so their START, the job meets."""
        return self.all & ~self._refused(self._demands, job)

    def refusing_by(self, clause: str, job: Attributes) -> SlotSet:
        """The slots that have this clause in their own Requirements, and for which the job does not meet it."""
        if clause not in self._demands_by_clause:
            self._demands_by_clause[clause] = self._demands_of([self._clauses[clause]])
        return self._refused(self._demands_by_clause[clause], job)

    def meeting(self, clause: str) -> SlotSet:
        """The slots for which a job's filled clause holds."""
        found = self._meeting.get(clause)
        if found is None:
            found = self._evaluate(clause)
            if len(self._meeting) >= _MAX_CACHED:
                self._meeting.clear()
            self._meeting[clause] = found
        return found

    def by_size(self, resource: str) -> dict[int, SlotSet]:
        """The slots by how much they have of a resource such as memory, largest first."""
        if resource not in self._sizes:
            places = defaultdict(list)
            for place, ad in enumerate(self.ads):
                places[int(number(resource, ad) or 0)].append(place)
            self._sizes[resource] = {size: self._set(places[size]) for size in sorted(places, reverse=True)}
        return self._sizes[resource]

    def members(self, slots: SlotSet) -> list[Attributes]:
        return list(picked(self.ads, slots))

    def _set(self, places: Iterable[int]) -> SlotSet:
        return slot_set(places, len(self.ads))

    def _holds(self, text: str) -> bool:
        value = truth(text)
        self.doubted |= value is None
        return not self._strict if value is None else value

    def _evaluate(self, clause: str) -> SlotSet:
        names = _names(clause)
        if not names:
            return self.all if self._holds(clause) else 0
        if len(parts := operands(clause, "||")) > 1:
            return self._any(parts)
        if len(parts := operands(clause, "&&")) > 1:
            return reduce(and_, map(self.meeting, parts))
        comparison = _COMPARISON.fullmatch(parts[0])
        if comparison and comparison["name"] and (index := self.index(comparison["name"].lower())):
            return index.where(comparison["operator"], float(comparison["limit"]))
        met = (places for ad, places in self._kinds_by(names) if self._holds(filled_by_target(clause, ad)))
        return self._set(place for places in met for place in places)

    def _any(self, alternatives: Sequence[str]) -> SlotSet:
        """As || does: from left to right, where an error ends the search."""
        found, searching = 0, self.all
        for alternative in alternatives[:-1]:
            found |= searching & self.meeting(alternative)
            searching &= self.meeting(f"!isError(({alternative}) || true)")
        return found | (searching and searching & self.meeting(alternatives[-1]))

    def index(self, name: str) -> SortedIndex | None:
        """The slots in the order of an attribute. None if some slot has the attribute, but not as a plain number."""
        if name not in self._indices:
            numbers = {place: number(name, ad) for place, ad in enumerate(self.ads) if name in ad}
            known = [(value, place) for place, value in numbers.items() if value is not None]
            self._indices[name] = SortedIndex(known, len(self.ads)) if len(known) == len(numbers) else None
        return self._indices[name]

    def _kinds_by(self, names: tuple[str, ...]) -> list[tuple[Attributes, list[int]]]:
        """The slots that are alike in these attributes: an ad that has only them, and the slots' places."""
        if names not in self._kinds:
            kinds = defaultdict(list)
            for place, ad in enumerate(self.ads):
                kinds[tuple((name, _slot_attribute(name, ad)) for name in names if name in ad)].append(place)
            self._kinds[names] = [(dict(kind), places) for kind, places in kinds.items()]
        return self._kinds[names]

    @cached_property
    def _clauses(self) -> dict[str, dict[str, list[int]]]:
        """Each clause of the slots' Requirements as it is written, then as it is filled, with the slots' places."""
        found: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for place, ad in enumerate(self.ads):
            for clause in clauses("requirements", ad):
                found[clause][filled(clause, ad)].append(place)
        return found

    @cached_property
    def _demands(self) -> list[_Demand]:
        return self._demands_of(self._clauses.values())

    def _demands_of(self, filled_clauses: Iterable[Mapping[str, list[int]]]) -> list[_Demand]:
        demands: dict[tuple[object, ...], _Demand] = {}
        limits: dict[tuple[object, ...], list[tuple[float, int]]] = defaultdict(list)
        for clause, places in (pair for having in filled_clauses for pair in having.items()):
            comparison = _COMPARISON.fullmatch(clause)
            left = comparison["left"] if comparison else ""
            if comparison and left[0] == "(" and left[1:-1].isdigit():
                # MY.Disk > 0 reads nothing of the job, and is another text on each machine.
                if _COMPARE[comparison["operator"]](int(left[1:-1]), float(comparison["limit"])):
                    continue
                demand = demands.setdefault((), _Demand(()))
            elif comparison and (comparison["name"] or is_bracketed(left)) and (names := _names(left)):
                key = (names, left, comparison["operator"])
                limits[key] += [(float(comparison["limit"]), place) for place in places]
                demand = demands.setdefault(key, _Demand(*key))
            else:
                names = _names(clause)
                demand = demands.setdefault(names, _Demand(names))
            demand.having.setdefault(clause, []).extend(places)
        for found, numbered in limits.items():
            demands[found].index = SortedIndex(numbered, len(self.ads))
        return list(demands.values())

    def _refused(self, demands: Iterable[_Demand], job: Attributes) -> SlotSet:
        found = 0
        for demand in demands:
            seen = tuple([_job_attribute(name, job) for name in demand.names])
            if seen not in demand.refusing:
                if len(demand.refusing) >= _MAX_CACHED:
                    demand.refusing.clear()
                unknown = {name: text for name, text in zip(demand.names, seen) if text == UNKNOWN}
                demand.refusing[seen] = self._refusing(demand, {**job, **unknown})
            found |= demand.refusing[seen]
        return found

    def _refusing(self, demand: _Demand, job: Attributes) -> SlotSet:
        if demand.left and demand.index:
            left = filled_by_target(demand.left, job)
            # A job's attribute may in turn ask the slot, as RequestCpus = TARGET.Cpus does.
            if not any(reference.scope == TARGET for reference in references_in(left)):
                request = number_of(left)
                if request is not None:
                    return demand.index.where(_REFUSING[demand.operator], request)
        by_result: dict[SlotSet, list[int]] = defaultdict(list)
        for clause, places in demand.having.items():
            by_result[self.meeting(filled_by_target(clause, job))] += places
        return reduce(or_, (self._set(places) & ~meeting for meeting, places in by_result.items()))


@lru_cache(maxsize=4096)
def _names(clause: str) -> tuple[str, ...]:
    return tuple(sorted({reference.name for reference in references_in(clause)}))


def _job_attribute(name: str, job: Attributes) -> str | None:
    if name in job:
        return filled_attribute(name, job)
    return UNKNOWN if _ADDED_TO_JOBS.fullmatch(name) else None


def _slot_attribute(name: str, slot: Attributes) -> str:
    """One that asks the job in return, as START does, has no value that would serve all jobs."""
    text = filled_attribute(name, slot)
    return UNKNOWN if references_in(text) else text
