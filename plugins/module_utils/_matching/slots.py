"""Which slots can take a job, judged from both sides.

Both sides' Requirements are taken clause by clause, and a clause is evaluated once for each distinct value that it
reads. So 3,000 slots with two architectures cost two evaluations of `TARGET.Arch == "X86_64"`, for all jobs together.
Each machine has another Disk, though, and each job another RequestDisk, so we compare such numbers ourselves.

A clause whose value we cannot know counts as met: "no slot matches" is said only when it is certain.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import and_, or_

from .._classad.syntax import TARGET, is_bracketed, operands, references_in
from .evaluation import (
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
from .slot_sets import Ladder, SlotSet, places_in, slot_set

_COMPARISON = re.compile(
    r"(?P<left>TARGET\.(?P<name>\w+)|\(.*\)) (?P<operator>[<>]=?) \(*(?P<limit>-?\d+(?:\.\d*)?(?:e[+-]?\d+)?)\)*",
    re.IGNORECASE,
)
# A slot that asks for `request <= limit` refuses a job where `limit < request`.
_REFUSING = {"<=": "<", "<": "<=", ">=": ">", ">": ">="}
# The negotiator adds these to a job's ad while it matches.
_ADDED_TO_JOBS = re.compile(r"submitter(user|group|negotiating|autoregroup)\w*|submittorprio")


@dataclass
class _Demand:
    """Filled clauses of slots that read the same of a job, each with the places of the slots that have it.

    If they all compare `left` with a limit of their own, the `ladder` has those limits.
    """

    names: tuple[str, ...]
    left: str | None = None
    operator: str = ""
    having: dict[str, list[int]] = field(default_factory=dict)
    ladder: Ladder | None = None
    refusing: dict[tuple[str | None, ...], SlotSet] = field(default_factory=dict)


class Slots:
    def __init__(self, ads: Sequence[Attributes]) -> None:
        self.ads = ads
        self.all = self._set(range(len(ads)))
        self._meeting: dict[str, SlotSet] = {}
        self._kinds: dict[tuple[str, ...], list[tuple[Attributes, list[int]]]] = {}
        self._ladders: dict[str, Ladder | None] = {}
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
        found = self.all
        for demand in self._demands:
            seen = tuple([_job_attribute(name, job) for name in demand.names])
            if seen not in demand.refusing:
                unknown = {name: text for name, text in zip(demand.names, seen) if text == UNKNOWN}
                demand.refusing[seen] = self._refusing(demand, {**job, **unknown})
            found &= ~demand.refusing[seen]
        return found

    def meeting(self, clause: str) -> SlotSet:
        """The slots for which a job's filled clause holds."""
        if clause not in self._meeting:
            self._meeting[clause] = self._evaluate(clause)
        return self._meeting[clause]

    def by_size(self, resource: str) -> dict[int, SlotSet]:
        """The slots by how much they have of a resource such as memory, largest first."""
        if resource not in self._sizes:
            places = defaultdict(list)
            for place, ad in enumerate(self.ads):
                places[int(number(resource, ad) or 0)].append(place)
            self._sizes[resource] = {size: self._set(places[size]) for size in sorted(places, reverse=True)}
        return self._sizes[resource]

    def members(self, slots: SlotSet) -> list[Attributes]:
        return [self.ads[place] for place in places_in(slots, len(self.ads))]

    def _set(self, places: Iterable[int]) -> SlotSet:
        return slot_set(places, len(self.ads))

    def _evaluate(self, clause: str) -> SlotSet:
        names = _names(clause)
        if not names:
            return 0 if truth(clause) is False else self.all
        if len(parts := operands(clause, "||")) > 1:
            return self._any(parts)
        if len(parts := operands(clause, "&&")) > 1:
            return reduce(and_, map(self.meeting, parts))
        comparison = _COMPARISON.fullmatch(parts[0])
        if comparison and comparison["name"] and (ladder := self._ladder(comparison["name"].lower())):
            return ladder.where(comparison["operator"], float(comparison["limit"]))
        met = (places for ad, places in self._kinds_by(names) if truth(filled_by_target(clause, ad)) is not False)
        return self._set(place for places in met for place in places)

    def _any(self, alternatives: Sequence[str]) -> SlotSet:
        """As || does: from left to right, where an error ends the search."""
        found, searching = 0, self.all
        for alternative in alternatives[:-1]:
            found |= searching & self.meeting(alternative)
            searching &= self.meeting(f"!isError(({alternative}) || true)")
        return found | (searching and searching & self.meeting(alternatives[-1]))

    def _ladder(self, name: str) -> Ladder | None:
        """None if some slot has the attribute, but not as a plain number."""
        if name not in self._ladders:
            numbers = {place: number(name, ad) for place, ad in enumerate(self.ads) if name in ad}
            known = [(value, place) for place, value in numbers.items() if value is not None]
            self._ladders[name] = Ladder(known, len(self.ads)) if len(known) == len(numbers) else None
        return self._ladders[name]

    def _kinds_by(self, names: tuple[str, ...]) -> list[tuple[Attributes, list[int]]]:
        """The slots that are alike in these attributes: an ad that has only them, and the slots' places."""
        if names not in self._kinds:
            kinds = defaultdict(list)
            for place, ad in enumerate(self.ads):
                kinds[tuple((name, _slot_attribute(name, ad)) for name in names if name in ad)].append(place)
            self._kinds[names] = [(dict(kind), places) for kind, places in kinds.items()]
        return self._kinds[names]

    @cached_property
    def _demands(self) -> list[_Demand]:
        having = defaultdict(list)
        for place, ad in enumerate(self.ads):
            for clause in clauses("requirements", ad):
                having[filled(clause, ad)].append(place)
        demands: dict[tuple[object, ...], _Demand] = {}
        limits: dict[tuple[object, ...], list[tuple[float, int]]] = defaultdict(list)
        for clause, places in having.items():
            comparison = _COMPARISON.fullmatch(clause)
            if comparison and (comparison["name"] or is_bracketed(comparison["left"])):
                key = (_names(comparison["left"]), comparison["left"], comparison["operator"])
                limits[key] += [(float(comparison["limit"]), place) for place in places]
                demands.setdefault(key, _Demand(*key)).having[clause] = places
            else:
                names = _names(clause)
                demands.setdefault(names, _Demand(names)).having[clause] = places
        for found, numbered in limits.items():
            demands[found].ladder = Ladder(numbered, len(self.ads))
        return list(demands.values())

    def _refusing(self, demand: _Demand, job: Attributes) -> SlotSet:
        if demand.left and demand.ladder:
            left = filled_by_target(demand.left, job)
            # A job's attribute may in turn ask the slot, as RequestCpus = TARGET.Cpus does.
            if not any(reference.scope == TARGET for reference in references_in(left)):
                request = number_of(left)
                if request is not None:
                    return demand.ladder.where(_REFUSING[demand.operator], request)
        by_result: dict[SlotSet, list[int]] = defaultdict(list)
        for clause, places in demand.having.items():
            by_result[self.meeting(filled_by_target(clause, job))] += places
        return reduce(or_, (self._set(places) & ~meeting for meeting, places in by_result.items()))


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
