"""The slots' ads by what they have in common, so that an expression is evaluated once for slots that are alike."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ..classad.evaluation import Attributes
from ..classad.syntax import around_literals, mentions
from .slot_sets import SlotSet, first_place, slot_set

# With more different texts of one attribute, we look for those that differ only in their numbers and strings.
_FEW_TEXTS = 8


class Kinds:
    """The slots that are alike in some attributes. `places` has those of each kind."""

    def __init__(self, ads: Sequence[Attributes], names: Sequence[str]) -> None:
        self._count = len(ads)
        columns = [[ad.get(name) for ad in ads] for name in names]
        found: dict[object, list[int]] = defaultdict(list)
        for place, texts in enumerate(zip(*columns) if columns else [()] * len(ads)):
            found[texts].append(place)
        self.places = list(found.values())
        self._of_slot = {place: places for places in self.places if len(places) > 1 for place in places}
        self._sets: dict[int, SlotSet] = {}

    def among(self, slots: SlotSet) -> Iterator[tuple[int, SlotSet]]:
        """For each kind that any of these slots has: the place of one such slot, and all slots of the kind."""
        while slots:
            place = first_place(slots)
            places = self._of_slot.get(place)
            kind = self._sets.get(places[0]) if places else 1 << place
            if kind is None:
                kind = self._sets[self._of_slot[place][0]] = slot_set(self._of_slot[place], self._count)
            yield place, kind
            slots &= ~kind


class SlotTable:
    def __init__(self, ads: Sequence[Attributes]) -> None:
        self.ads = list(ads)
        self.kinds = lru_cache(maxsize=64)(lambda names: Kinds(self.ads, names))
        self._names = set().union(*{tuple(ad) for ad in ads})
        self._texts: dict[str, dict[str | None, SlotSet]] = {}
        self._mentioned: dict[str, tuple[str, ...]] = {}

    def has(self, name: str) -> bool:
        return name in self._names

    def mentioned_by(self, name: str) -> tuple[str, ...]:
        """The names in the attribute's text on any slot."""
        if name not in self._mentioned:
            texts = {ad[name] for ad in self.ads if name in ad} if name in self._names else ()
            if sum(1 for text in texts if "(" in text or " " in text) > _FEW_TEXTS:
                texts = self._share_shapes(name, texts)
            self._mentioned[name] = tuple({further: None for text in texts for further in mentions(text).names})
        return self._mentioned[name]

    def texts(self, name: str) -> dict[str | None, SlotSet] | None:
        """The slots by their text of an attribute such as START. None if those are many constants."""
        if not self.mentioned_by(name) and len(self.kinds((name,)).places) > _FEW_TEXTS:
            return None
        if name not in self._texts:
            by_text = self.kinds((name,)).places
            self._texts[name] = {self.ads[places[0]].get(name): slot_set(places, len(self.ads)) for places in by_text}
        return self._texts[name]

    def _share_shapes(self, name: str, texts: Iterable[str]) -> set[str]:
        """Turns `time() < 1798700000`, which is another text on each glidein, into `time() < _start_0`."""
        shapes: dict[object, dict[str, list[str]]] = defaultdict(dict)
        for text in texts:
            between, literals = around_literals(text)
            shapes[between][text] = literals
        changes: dict[str, dict[str, str]] = {}
        for alike in shapes.values():
            example = next(iter(alike))
            if len(alike) == 1 or not (mentions(example).is_plain and mentions(example).names):
                continue
            columns = enumerate(zip(*alike.values()))
            varying = {at: f"_{name}_{at}" for at, literals in columns if len(set(literals)) > 1}
            between, literals = around_literals(example)
            words = [varying.get(at, literal) for at, literal in enumerate(literals)]
            shape = "".join(part for pair in zip(between, [*words, ""]) for part in pair)
            self._names.update(varying.values())
            for text, literals in alike.items():
                changes[text] = {name: shape, **{word: literals[at] for at, word in varying.items()}}
        for place, ad in enumerate(self.ads):
            if change := changes.get(ad.get(name, "")):
                self.ads[place] = {**ad, **change}
        return {ad[name] for ad in self.ads if name in ad}
