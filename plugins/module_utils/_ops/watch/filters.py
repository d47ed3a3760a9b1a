"""Which events are shown."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Sequence

from ..._base.errors import InputError, about_option
from ..._base.rows import Row
from ..._io.journal.events import EVENTS
from .interface import Filters

Test = Callable[[Row], bool]

_ABNORMAL = {"evicted", "held", "unexpected", "black_hole", "gap"}


def _machines(event: Row) -> list[str]:
    host, slot = event["host"], event["slot"]
    short = host and host.partition(".")[0]
    return [host, short, *([slot, slot.removesuffix(host) + short] if slot else [])] if host else []


def _groups(event: Row) -> list[str]:
    """For cms.prod.mc, also cms.prod and cms."""
    parts = (event["accounting_group"] or "").split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts) + 1)]


def _schedds(event: Row) -> list[str]:
    schedd = event["schedd"]
    return [schedd, schedd.partition("@")[0], schedd.partition(".")[0]] if schedd else []


def _jobs(event: Row) -> list[str]:
    return [event["job"], event["job"].partition(".")[0]] if event["job"] else []


def _number(field: str) -> Callable[[Row], list[str]]:
    return lambda event: [] if event.get(field) is None else [str(event[field])]


# The names by which an event can be asked for
_SUBJECTS: dict[str, Callable[[Row], list[str]]] = {
    "users": lambda event: event.get("owners") or [event["owner"]],
    "groups": _groups,
    "machines": _machines,
    "jobs": _jobs,
    "schedds": _schedds,
    "hold_codes": _number("hold_code"),
    "hold_subcodes": _number("hold_subcode"),
    "event": lambda event: [event["event"]],
}
_ANY_CASE = ("machines", "groups", "schedds")
_DIGITS = r"[\d*?\[\]!-]"


def make_filter(given: Filters) -> Test | None:
    """None if every event passes."""
    tests = []
    for name in (name for name in _SUBJECTS if getattr(given, name)):
        with about_option(name):
            for pattern in getattr(given, name):
                _check(name, pattern)
        tests.append(_test(name, getattr(given, name)))
    if given.abnormal:
        tests.append(lambda event: bool(event["flags"]) or event["event"] in _ABNORMAL)
    return (lambda event: all(test(event) for test in tests)) if tests else None


def _check(name: str, pattern: str) -> None:
    if name == "event" and not fnmatch.filter(EVENTS, pattern.removeprefix("!")):
        raise InputError(f"{pattern} is none of {', '.join(EVENTS)}")
    if name == "jobs" and not re.fullmatch(rf"(?:[^#]+#)?(?:{_DIGITS}|\.)+|[^#]+#\d+\.\d+#\d+", pattern):
        raise InputError(f"{pattern} is neither a cluster such as 12 nor a job such as 12.3")
    if name in ("hold_codes", "hold_subcodes") and not re.fullmatch(f"{_DIGITS}+", pattern):
        raise InputError(f"{pattern} is not a number")


def _test(name: str, patterns: Sequence[str]) -> Test:
    wanted = _alternatives(name, [pattern for pattern in patterns if not pattern.startswith("!")])
    excluded = _alternatives(name, [pattern[1:] for pattern in patterns if pattern.startswith("!")])

    def test(event: Row) -> bool:
        if event["event"] == "gap" and name != "event":  # it may hide anybody's events
            return True
        return (not wanted or any(one(event) for one in wanted)) and not any(one(event) for one in excluded)

    return test


def _alternatives(name: str, patterns: Sequence[str]) -> list[Test]:
    """Tests of which one must pass: one for all plain patterns, and one for those of each domain or schedd."""
    by_place: dict[str, list[str]] = {}
    for pattern in patterns:
        glob, place = pattern, ""
        if name == "users" and "@" in pattern:
            glob, _, place = pattern.partition("@")
        elif name == "jobs" and "#" in pattern:
            place, glob = pattern.split("#")[:2]
        by_place.setdefault(place, []).append(glob)
    return [_alternative(name, globs, place) for place, globs in by_place.items()]


def _alternative(name: str, globs: Sequence[str], place: str) -> Test:
    matches, subjects = _compiled(globs, name in _ANY_CASE), _SUBJECTS[name]
    is_the_place = _compiled([place], any_case=True)

    def test(event: Row) -> bool:
        names = list(filter(None, subjects(event)))
        if not place:
            return any(map(matches, names))
        if name == "jobs":
            return any(map(matches, names)) and any(map(is_the_place, _schedds(event)))
        # A black hole lists its owners without their domains.
        user, _, domain = (event["user"] or "").rpartition("@")
        return any(map(matches, [*names, user] if user else names)) and (not user or bool(is_the_place(domain)))

    return test


def _compiled(globs: Sequence[str], any_case: bool) -> Callable[[str], object]:
    return re.compile("|".join(map(fnmatch.translate, globs)), re.IGNORECASE if any_case else 0).match
