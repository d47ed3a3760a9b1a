"""Which slots can take a job, judged from both sides.

Both sides' Requirements are taken clause by clause, and a clause is evaluated once for each distinct value that it
reads. So 3,000 slots with two architectures cost two evaluations of `TARGET.Arch == "X86_64"`, for all jobs together.
A clause whose value we cannot know counts as met: "no slot matches" is said only when it is certain.
"""

from __future__ import annotations

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from .._classad.syntax import references_in
from .evaluation import UNKNOWN, Attributes, clauses, filled, filled_by_target, number, truth

# A set of slots, with one bit set for each. It is false when empty, and & and | work on it.
SlotSet = int

_COMPARISON = re.compile(r"TARGET\.(\w+) (>=|<=|>|<) \(*(-?\d+(?:\.\d*)?(?:e[+-]?\d+)?)\)*", re.IGNORECASE)
_OPERATORS: dict[str, Callable[[float, float], bool]] = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
# The negotiator adds these to the ads while it matches.
_ADDED_TO_JOBS = re.compile(r"submitter(user|group|negotiating|autoregroup)\w*|submittorprio")


class Slots:
    def __init__(self, ads: Sequence[Attributes]) -> None:
        self.ads = ads
        self.all = self._set(range(len(ads)))
        self._meeting: dict[str, SlotSet] = {}
        self._kinds: dict[tuple[str, ...], list[tuple[Attributes, list[int]]]] = {}
        self._numbers: dict[str, list[float | None]] = {}
        self._sizes: dict[str, dict[int, SlotSet]] = {}
        self._refusals: dict[tuple[object, ...], SlotSet] = {}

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
        for names, demands in self._demands.items():
            seen = {name: _job_attribute(name, job) for name in names if name in job or _ADDED_TO_JOBS.fullmatch(name)}
            key = (names, *seen.items())
            if key not in self._refusals:
                self._refusals[key] = self._refusing(demands, {**job, **_unknown_among(seen)})
            found &= ~self._refusals[key]
        return found

    def meeting(self, clause: str) -> SlotSet:
        """The slots for which a job's filled clause holds."""
        if clause not in self._meeting:
            self._meeting[clause] = self._evaluate(clause)
        return self._meeting[clause]

    def by_size(self, resource: str) -> dict[int, SlotSet]:
        """The slots by how much they have of a resource such as memory, largest first."""
        if resource not in self._sizes:
            indexes = defaultdict(list)
            for index, size in enumerate(self._values_of(resource)):
                indexes[int(size or 0)].append(index)
            self._sizes[resource] = {size: self._set(indexes[size]) for size in sorted(indexes, reverse=True)}
        return self._sizes[resource]

    def members(self, slots: SlotSet) -> list[Attributes]:
        return [ad for ad, chosen in zip(self.ads, slots.to_bytes(len(self.ads), "little")) if chosen]

    def _set(self, indexes: Iterable[int]) -> SlotSet:
        chosen = bytearray(len(self.ads))
        for index in indexes:
            chosen[index] = 1
        return int.from_bytes(chosen, "little")

    def _evaluate(self, clause: str) -> SlotSet:
        if comparison := _COMPARISON.fullmatch(clause):
            # Each machine has another Disk, and each job another RequestDisk, so numbers are compared here.
            name, compare, limit = comparison[1].lower(), _OPERATORS[comparison[2]], float(comparison[3])
            values = self._values_of(name)
            if all(value is not None or name not in ad for value, ad in zip(values, self.ads)):
                return self._set(i for i, value in enumerate(values) if value is not None and compare(value, limit))
        names = _names(clause)
        if not names:
            return 0 if truth(clause) is False else self.all
        kinds = self._kinds_by(names)
        return self._set(
            i for ad, indexes in kinds if truth(filled_by_target(clause, ad)) is not False for i in indexes
        )

    def _values_of(self, name: str) -> list[float | None]:
        if name not in self._numbers:
            self._numbers[name] = [number(name, ad) for ad in self.ads]
        return self._numbers[name]

    def _kinds_by(self, names: tuple[str, ...]) -> list[tuple[Attributes, list[int]]]:
        """The slots that are alike in these attributes: an ad that has only them, and the slots' places."""
        if names not in self._kinds:
            kinds = defaultdict(list)
            for index, ad in enumerate(self.ads):
                kinds[tuple((name, _slot_attribute(name, ad)) for name in names if name in ad)].append(index)
            self._kinds[names] = [(dict(kind), indexes) for kind, indexes in kinds.items()]
        return self._kinds[names]

    @cached_property
    def _demands(self) -> dict[tuple[str, ...], dict[str, list[int]]]:
        """The slots' filled clauses, each with the slots that have it, by the attributes of a job that they read."""
        having = defaultdict(list)
        for index, ad in enumerate(self.ads):
            for clause in clauses("requirements", ad):
                having[filled(clause, ad)].append(index)
        demands: dict[tuple[str, ...], dict[str, list[int]]] = defaultdict(dict)
        for clause, indexes in having.items():
            demands[_names(clause)][clause] = indexes
        return demands

    def _refusing(self, demands: dict[str, list[int]], job: Attributes) -> SlotSet:
        refusing: list[int] = []
        requests: dict[str, float | None] = {}
        for clause, indexes in demands.items():
            if comparison := _COMPARISON.fullmatch(clause):
                name = comparison[1].lower()
                request = requests[name] if name in requests else requests.setdefault(name, number(name, job))
                if request is not None:
                    refusing += [] if _OPERATORS[comparison[2]](request, float(comparison[3])) else indexes
                    continue
            # A job's attribute may in turn ask the slot, as RequestCpus = TARGET.Cpus does.
            meeting = self.meeting(filled_by_target(clause, job))
            if meeting != self.all:
                chosen = meeting.to_bytes(len(self.ads), "little")
                refusing += [index for index in indexes if not chosen[index]]
        return self._set(refusing)


def _names(clause: str) -> tuple[str, ...]:
    return tuple(sorted({reference.name for reference in references_in(clause)}))


def _job_attribute(name: str, job: Attributes) -> str:
    return filled(f"MY.{name}", job) if name in job else UNKNOWN


def _unknown_among(seen: Attributes) -> Attributes:
    return {name: text for name, text in seen.items() if text == UNKNOWN}


def _slot_attribute(name: str, slot: Attributes) -> str:
    """One that asks the job in return, as START does, has no value that would serve all jobs."""
    text = filled(f"MY.{name}", slot)
    return UNKNOWN if references_in(text) else text
