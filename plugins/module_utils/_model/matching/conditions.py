"""What a job's or a slot's condition is on many slots at once.

Our own part is small: the logical operators, an attribute that stands for a condition as START does, and the comparison
of two numbers or two strings. Everything between those is evaluated by the ClassAd library, once for each distinct
value that it reads. So 3,000 slots with two architectures cost two evaluations of `TARGET.Arch == "X86_64"`, for all
jobs together. Each machine has another Disk, though, and each job another RequestDisk, so a `Column` compares those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from ..classad.evaluation import Attributes, Value, value
from ..classad.syntax import (
    CURRENT_TIME,
    TARGET,
    branches,
    comparison,
    lone_reference,
    mentions,
    negated,
    operands,
    unbracketed,
)
from .columns import MIRRORED, Column
from .outcomes import Outcome, all_of, any_of, choice, everywhere
from .slot_sets import SlotSet
from .slot_table import SlotTable

# An expression that is nested more deeply is left to the library as a whole.
_MAX_DEPTH = 30
# So many evaluations for one clause of one job are nothing to speak of.
_FEW = 8
# An evaluation takes about 30 microseconds. After this many, a search that may stop at its first slots does so.
_ALLOWANCE = 20_000


class TooSlowError(Exception):
    """A clause needs the library for one slot after another, and the time for that is used up."""


class _Reads(NamedTuple):
    """All that an expression can depend on: the job's attributes with their texts, and the names of the slots'."""

    job: tuple[tuple[str, str], ...]
    slot: tuple[str, ...]


@dataclass
class _Known:
    """A clause's outcome for one kind of job, on the slots for which it has been worked out."""

    slots: SlotSet = 0
    outcome: Outcome = Outcome()


class Conditions:
    def __init__(self, ads: Sequence[Attributes]) -> None:
        self._table = SlotTable(ads)
        self._evaluations = 0
        self._through_slots = lru_cache(maxsize=8192)(self._follow_slots)
        self._known: Callable[..., _Known] = lru_cache(maxsize=4096)(lambda *_: _Known())
        self._column = lru_cache(maxsize=128)(self._make_column)

    def outcome(self, text: str, of_slot: bool, job: Attributes, among: SlotSet, impatient: bool = False) -> Outcome:
        """`of_slot` says whose expression it is. If it is `impatient`, this may raise TooSlowError."""
        depth = 0

        def evaluate(part: str, slots: SlotSet) -> Outcome:
            nonlocal depth
            combine, parts = _structure(part) if depth < _MAX_DEPTH else (None, ())
            depth += 1
            if combine:
                found = combine(parts, evaluate, slots)
            elif parts and (definitions := self._definitions(parts[0], of_slot, job, slots)):
                found = Outcome()
                for defined, some in definitions:
                    found = found.plus(evaluate(defined, some) if defined else clause(part, some))
            else:
                found = clause(part, slots)
            depth -= 1
            return found

        def clause(part: str, slots: SlotSet) -> Outcome:
            return self._clause(part, of_slot, job, slots, impatient)

        return evaluate(text, among) if among else Outcome()

    def column(self, text: str) -> Column:
        """For an expression of the slots that reads nothing of a job."""
        return self._column(text, True, self._reads(text, {}))

    def _definitions(
        self, name: str, of_slot: bool, job: Attributes, among: SlotSet
    ) -> list[tuple[str | None, SlotSet]] | None:
        """The texts of an attribute of the expression's own ad, each with its slots."""
        texts = self._table.texts(name) if of_slot else {job.get(name): among}
        found = [(text, some) for text, slots in (texts or {}).items() if (some := slots & among)]
        for text, _ in found:
            # Only the library knows what an attribute is that depends on itself.
            if text and mentions(text).names and name in self._names(text, job):
                return None
        return found

    def _clause(self, text: str, of_slot: bool, job: Attributes, among: SlotSet, impatient: bool) -> Outcome:
        reads = self._reads(text, job)
        known = self._known(text, of_slot, reads)
        if missing := among & ~known.slots:
            kinds = self._table.kinds(reads.slot)
            found = self._by_column(text, of_slot, job, missing) if len(kinds.places) > 1 else Outcome()
            done = found.true | found.false | found.undefined
            rest = missing & ~done
            if impatient and self._evaluations > _ALLOWANCE and _has_many(kinds.among(rest)):
                raise TooSlowError
            for place, kind in kinds.among(rest):
                found = found.plus(everywhere(self._value(text, of_slot, job, place), kind))
                done |= kind
                self._evaluations += len(kinds.places) > _FEW
            known.slots |= done
            known.outcome = known.outcome.plus(found)
        return known.outcome.within(among)

    def _by_column(self, text: str, of_slot: bool, job: Attributes, among: SlotSet) -> Outcome:
        """For a comparison of which one side reads nothing of the job, and the other next to nothing of the slots."""
        for columnar, operator, other in _ways_to_compare(text):
            reads = self._reads(columnar, job)
            if not reads.slot or any(name != CURRENT_TIME for name, _ in reads.job):
                continue
            kinds = self._table.kinds(self._reads(other, job).slot)
            if len(kinds.places) <= _FEW:
                column, found = self._column(columnar, of_slot, reads), Outcome()
                for place, kind in kinds.among(among):
                    found = found.plus(column.compared(operator, self._value(other, of_slot, job, place)).within(kind))
                return found
        return Outcome()

    def _make_column(self, text: str, of_slot: bool, reads: _Reads) -> Column:
        job, kinds = dict(reads.job), self._table.kinds(reads.slot).places
        return Column(((self._value(text, of_slot, job, places[0]), places) for places in kinds), len(self._table.ads))

    def _value(self, text: str, of_slot: bool, job: Attributes, place: int) -> Value:
        slot = self._table.ads[place]
        return value(text, slot, job) if of_slot else value(text, job, slot)

    def _reads(self, text: str, job: Attributes) -> _Reads:
        names, of_slots = self._through_slots(text)
        pairs = tuple([(name, job[name]) for name in names if name in job])
        if all(not mentions(text).names for _, text in pairs):
            return _Reads(pairs, of_slots)
        names = self._names(text, job)
        return _Reads(
            tuple([(name, job[name]) for name in names if name in job]), tuple(filter(self._table.has, names))
        )

    def _names(self, text: str, job: Attributes) -> tuple[str, ...]:
        """Those that the expression can reach, through the attributes of the job and of any slot."""
        names = list(self._through_slots(text)[0])
        for name in names:
            if name in job and mentions(job[name]).names:
                names += [further for further in self._through_slots(job[name])[0] if further not in names]
        return tuple(names)

    def _follow_slots(self, text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The names that the expression can reach through the slots' attributes, and those of them that slots have."""
        names = list(dict.fromkeys(mentions(text).names))
        for name in names:
            names += [further for further in self._table.mentioned_by(name) if further not in names]
        return tuple(names), tuple(filter(self._table.has, names))


@lru_cache(maxsize=8192)
def _structure(text: str) -> tuple[Callable[..., Outcome] | None, tuple[str, ...]]:
    """How to combine the parts. With no such way, the only part is the name of the attribute that the text is."""
    for operator, combine in (("||", any_of), ("&&", all_of)):
        if len(parts := operands(text, operator)) > 1:
            return combine, parts
    if three := branches(text):
        return choice, three
    if inner := negated(text):
        return (lambda parts, evaluate, slots: evaluate(parts[0], slots).negation()), (inner,)
    lone = lone_reference(unbracketed(text))
    return None, (lone.name,) if lone and lone.scope != TARGET and lone.name != CURRENT_TIME else ()


@lru_cache(maxsize=8192)
def _ways_to_compare(text: str) -> tuple[tuple[str, str, str], ...]:
    if (found := comparison(text)) is None:
        return ()
    left, operator, right = found
    return found, (right, MIRRORED[operator], left)


def _has_many(kinds: Iterator[object]) -> bool:
    return len(list(islice(kinds, _FEW + 1))) > _FEW
