"""Which slots can take a job, judged from both sides.

A clause whose value we cannot know counts as met, so that "no slot matches" is said only when it is certain. For
`Matcher(ads, strict=True)` it counts as unmet, so that a match is certain.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from ..classad.evaluation import NO_AD, Attributes, clauses, match_of_whole_ads, number, reference_to, whole_ad
from .conditions import Conditions
from .slot_sets import SlotSet, SortedIndex, first_place, picked, places_of, size_of, slot_set

_REQUIREMENTS = "MY.requirements"
# The library takes about 15 microseconds for a job and a slot, and 70 to read a slot. So a job is confirmed on at most
# _MOST_SLOTS, and once the library has been given _PAIRS_CONFIRMED, each further job only on a sample.
_MOST_SLOTS = 2048
_PAIRS_CONFIRMED = 20_000
_SAMPLE = 4


class Matcher:
    def __init__(self, ads: Sequence[Attributes], strict: bool = False) -> None:
        self.ads = ads
        self.all = (1 << len(ads)) - 1
        # Whether any clause so far has had a value that we cannot know
        self.doubted = False
        self._strict = strict
        self._conditions = Conditions(ads)
        self._sizes: dict[str, dict[int, SlotSet]] = {}
        self._whole_ad = lru_cache(maxsize=_MOST_SLOTS)(lambda place: whole_ad(ads[place]))
        self._pairs_confirmed = 0

    def matching(self, job: Attributes, among: SlotSet | None = None, impatient: bool = False) -> SlotSet:
        """If it is `impatient`, it raises TooSlowError where it would have to evaluate one slot after another."""
        wanted = self._where(_REQUIREMENTS, False, job, self.all if among is None else among, impatient)
        return self._where(_REQUIREMENTS, True, job, wanted, impatient)

    def overlooked(self, job: Attributes, among: SlotSet) -> SlotSet:
        """For a job that we found to match none of these slots: those that the library finds, on whole ads."""
        if not among:
            return 0
        if self._pairs_confirmed < _PAIRS_CONFIRMED:
            places = list(places_of(among))[:: (size_of(among) - 1) // _MOST_SLOTS + 1]
        else:
            # Each job gets other slots.
            starts = ((self._pairs_confirmed + step) * 7919 % len(self.ads) for step in range(_SAMPLE))
            places = [start + first_place(rest) if (rest := among >> start) else first_place(among) for start in starts]
        self._pairs_confirmed += len(places)
        ad = whole_ad(job)
        if not any(match_of_whole_ads(ad, self._whole_ad(place)) for place in places):
            return 0
        return self._set(place for place in places_of(among) if match_of_whole_ads(ad, self._whole_ad(place)))

    def wanted_by(self, job: Attributes) -> SlotSet:
        """The slots that meet the job's Requirements."""
        return self.meeting(_REQUIREMENTS, job)

    def accepting(self, job: Attributes) -> SlotSet:
        """The slots whose own Requirements, and so their START, the job meets."""
        return self.granting(_REQUIREMENTS, job)

    def meeting(self, clause: str, job: Attributes = NO_AD, among: SlotSet | None = None) -> SlotSet:
        """The slots for which a clause of the job holds."""
        return self._where(clause, False, job, self.all if among is None else among)

    def granting(self, clause: str, job: Attributes, among: SlotSet | None = None) -> SlotSet:
        """The slots for which a clause of theirs holds with this job."""
        return self._where(clause, True, job, self.all if among is None else among)

    def refusing_by(self, clause: str, job: Attributes) -> SlotSet:
        """The slots that have this clause in their own Requirements, and for which the job does not meet it."""
        having = self._having(clause)
        return having & ~self.granting(clause, job, having)

    def by_size(self, resource: str) -> dict[int, SlotSet]:
        """The slots by how much they have of a resource such as memory, largest first."""
        if resource not in self._sizes:
            places = defaultdict(list)
            for place, ad in enumerate(self.ads):
                places[int(number(resource, ad) or 0)].append(place)
            self._sizes[resource] = {size: self._set(places[size]) for size in sorted(places, reverse=True)}
        return self._sizes[resource]

    def index(self, name: str) -> SortedIndex:
        """The slots on which an attribute is a number, in its order."""
        return self._conditions.column(reference_to(name)).index

    def members(self, slots: SlotSet) -> list[Attributes]:
        return list(picked(self.ads, slots))

    def _where(self, text: str, of_slot: bool, job: Attributes, among: SlotSet, impatient: bool = False) -> SlotSet:
        found = self._conditions.outcome(text, of_slot, job, among, impatient)
        sure = found.surely_true
        self.doubted |= sure != found.true
        return sure if self._strict else found.true

    def _set(self, places: Iterable[int]) -> SlotSet:
        return slot_set(places, len(self.ads))

    def _having(self, clause: str) -> SlotSet:
        found = self._clauses[clause]
        if isinstance(found, list):
            found = self._clauses[clause] = self._set(found)
        return found

    @cached_property
    def _clauses(self) -> dict[str, list[int] | SlotSet]:
        """Each clause of the slots' Requirements with its slots, whose set is made when it is first needed."""
        found = defaultdict(list)
        for place, ad in enumerate(self.ads):
            for clause in clauses("requirements", ad):
                found[clause].append(place)
        return dict(found)
