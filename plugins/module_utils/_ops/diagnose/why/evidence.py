"""Expressions, values and machines as evidence has them: plain, short, and as HTCondor prints them."""

from __future__ import annotations

from collections.abc import Iterable

from ...._base.rows import as_number
from ...._base.texts import clip
from ...._model.classad.evaluation import UNKNOWN, Attributes, reference_to, value
from ...._model.classad.expressions import readable
from ...._model.classad.filling import filled
from ...._model.classad.syntax import CURRENT_TIME, references_in, unbracketed
from ...._model.matching.room import Room
from ...._model.matching.slot_sets import SlotSet
from .verdicts import Evidence

_MAX_LENGTH = 200
_MACHINES_NAMED = 5
_SPELLINGS = {"cpus": "Cpus", "memory": "Memory", "disk": "Disk", "gpus": "GPUs"}


def shown(canonical: str) -> str:
    """An expression as condor_q would print it. Its owner decides how long it is."""
    return clipped(readable(unbracketed(canonical)))


def clipped(text: str) -> str:
    return clip(text, _MAX_LENGTH)


def value_of(name: str, ad: Attributes) -> str | None:
    """None if the attribute has no value without the other side of a match."""
    text = filled(reference_to(name), ad)
    if references_in(text):
        return None
    if (number := as_number(value(reference_to(name), ad))) is not None:
        return figure(number)
    return None if UNKNOWN in text else shown(text)


def values_in(ad: Attributes, spellings: Iterable[tuple[str, str]], most: int = 3) -> dict[str, str | None]:
    """{"RequestCpus": "8", "AcctGroup": None}, for pairs of a name and its spelling. None is one that is not set."""
    found: dict[str, str | None] = {}
    for name, spelling in spellings:
        text = value_of(name, ad) if name in ad else None
        if (text is not None or name not in ad) and name != CURRENT_TIME and len(found) < most:
            found[clipped(spelling)] = text
    return found


def figure(number: float) -> str:
    """A number as it would be typed in an expression."""
    return str(int(number)) if number == int(number) else f"{number:.6g}"


def request_name(resource: str) -> str:
    return f"Request{_SPELLINGS.get(resource, resource)}"


def machines_of(room: Room, slots: SlotSet) -> Evidence:
    names = room.machines(slots)
    return {"machines": list(names[:_MACHINES_NAMED]), "machine_count": len(names)}
