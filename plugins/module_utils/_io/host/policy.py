"""The policy that a host's startds and negotiators have in two configurations, for the pool to judge."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from ..._model.policy.effects import LIMITS, QUOTAS, START, PolicyChange
from .configuration import Knobs
from .faults import as_number

_START = re.compile(r"(SLOT_TYPE_\d+_)?START")
_FOR_SOME_SLOTS = r"(?:SLOT(?:_TYPE_)?\d+_)?"
_ATTRIBUTE_LIST = re.compile(rf"({_FOR_SOME_SLOTS})STARTD_(?:ATTRS|EXPRS)")
_OF_QUOTAS = re.compile(
    r"GROUP_(QUOTA_|ACCEPT_SURPLUS|AUTOREGROUP)[\w.]*|NEGOTIATOR_(ALLOW_QUOTA_OVERSUBSCRIPTION|USE_SLOT_WEIGHTS)"
)
_TEXTS_OF_QUOTAS = re.compile(r"GROUP_(NAMES|DYNAMIC_MACH_CONSTRAINT)|NEGOTIATOR_SLOT_(POOLSIZE_)?CONSTRAINT")
_OF_LIMITS = re.compile(r"[\w.]+_LIMIT|CONCURRENCY_LIMIT_DEFAULT[\w.]*")


def changed_knobs(before: Knobs, after: Knobs) -> set[str]:
    """With all that are built from them. What HTCondor detects, such as PID, differs between any two calls."""
    names = {name for name in {*before.knobs, *after.knobs} if before.raw(name) != after.raw(name)}
    detected = {name for name in names if name in after.knobs and after.knobs[name].source.startswith("<Detected>")}
    return after.with_dependents(names - detected)


def words_in(knobs: Knobs, name: str) -> list[str]:
    return knobs.value(name).replace(",", " ").split()


def numbers(knobs: Knobs, names: Collection[str]) -> dict[str, float]:
    """Those of the knobs that come to a number or a boolean."""
    values = {name: value for name, value in knobs.values(names).items() if value}
    plain = {name: as_number(value.lower()) for name, value in values.items()}
    results = knobs.results([name for name, number in plain.items() if number is None])
    found = {**plain, **{name: as_number(result) for name, result in results.items()}}
    return {name: number for name, number in found.items() if number is not None}


def policy_changes(before: Knobs, after: Knobs) -> Iterator[PolicyChange]:
    changed, reader = changed_knobs(before, after), after.reader
    if reader.subsystem == "STARTD":
        names = changed & {
            *_of_slots(before).values(),
            *_of_slots(after).values(),
            *filter(_ATTRIBUTE_LIST.fullmatch, changed),
        }
        old, new = ({}, {}) if not names else map(_slot_policy, (before, after))
        # A slot has only one of START and SLOT_TYPE_1_START, so all spellings of a changed attribute are needed.
        differing = {_bare(name) for name in {*old, *new} if old.get(name) != new.get(name)}
        old, new = ({name: text for name, text in one.items() if _bare(name) in differing} for one in (old, new))
        if differing:
            yield PolicyChange(kind=START, daemon=_startd_name(before), before=old, after=new)
    if reader.subsystem == "NEGOTIATOR":
        for kind, patterns in ((QUOTAS, (_OF_QUOTAS, _TEXTS_OF_QUOTAS)), (LIMITS, (_OF_LIMITS,))):
            if any(pattern.fullmatch(name) for pattern in patterns for name in changed):
                old, new = (_negotiators_policy(knobs, *patterns) for knobs in (before, after))
                if old != new:
                    yield PolicyChange(kind=kind, daemon=reader.name, before=old, after=new)


def _bare(name: str) -> str:
    return re.sub(f"^{_FOR_SOME_SLOTS}", "", name)


def _of_slots(knobs: Knobs) -> dict[str, str]:
    """Each knob that becomes an attribute of slots, by a name that says of which slots."""
    found = {name: name for name in knobs.knobs if _START.fullmatch(name)}
    for listing in filter(None, map(_ATTRIBUTE_LIST.fullmatch, knobs.knobs)):
        prefix, listed = listing[1], {word.upper() for word in words_in(knobs, listing[0])}
        found.update({prefix + name: name for name in listed})
        found.update({name: name for name in knobs.knobs if name.startswith(prefix) and _bare(name) in listed})
    return found


def _slot_policy(knobs: Knobs) -> dict[str, str]:
    sources = _of_slots(knobs)
    values = knobs.values(sources.values())
    return {name: " ".join(values[knob].splitlines()) for name, knob in sources.items() if values.get(knob)}


def _startd_name(knobs: Knobs) -> str:
    name, host = knobs.value("STARTD_NAME"), knobs.value("FULL_HOSTNAME")
    return name if "@" in name else f"{name}@{host}" if name and name.lower() != host.lower() else host


def _negotiators_policy(
    knobs: Knobs, of_numbers: re.Pattern[str], of_texts: re.Pattern[str] | None = None
) -> dict[str, str]:
    texts = knobs.values(filter(of_texts.fullmatch, knobs.knobs)) if of_texts else {}
    sizes = numbers(knobs, list(filter(of_numbers.fullmatch, knobs.knobs)))
    return {
        **{name: text for name, text in texts.items() if text},
        **{name: repr(size) for name, size in sizes.items()},
    }
