"""Which events are shown."""

from __future__ import annotations

import fnmatch
import re
from collections.abc import Callable, Mapping, Sequence

from .._errors import InputError
from .._journal.events import EVENTS
from .._rows import Row

_ABNORMAL = {"evicted", "held", "unexpected", "black_hole", "gap"}


def _machines(event: Row) -> list[str]:
    host, slot = event["host"], event["slot"]
    short = host and host.partition(".")[0]
    return [host, short, *([slot, slot.removesuffix(host) + short] if slot else [])] if host else []


# The names by which an event can be asked for
_SUBJECTS: dict[str, Callable[[Row], list[str]]] = {
    "users": lambda event: event.get("owners") or [event["owner"]],
    "groups": lambda event: [event["group"]],
    "machines": _machines,
    "jobs": lambda event: [event["job"], event["job"].partition(".")[0]] if event["job"] else [],
    "event": lambda event: [event["event"]],
}


def make_filter(given: Mapping[str, Sequence[str]], abnormal: bool) -> Callable[[Row], bool] | None:
    """None if every event passes."""
    for pattern in given["event"]:
        if not fnmatch.filter(EVENTS, pattern.removeprefix("!")):
            raise InputError(f"--event: {pattern} is none of {', '.join(EVENTS)}")
    for pattern in given["jobs"]:
        if not re.fullmatch(r"!?[\d.*?\[\]!-]+", pattern):
            raise InputError(f"--jobs: {pattern} is neither a cluster such as 12 nor a job such as 12.3")
    tests = [_test(name, given[name]) for name in _SUBJECTS if given[name]]
    if abnormal:
        tests.append(lambda event: bool(event["flags"]) or event["event"] in _ABNORMAL)
    return (lambda event: all(test(event) for test in tests)) if tests else None


def _test(name: str, patterns: Sequence[str]) -> Callable[[Row], bool]:
    def compiled(globs: list[str]) -> Callable[[str], object] | None:
        flags = re.IGNORECASE if name in ("machines", "groups") else 0
        return re.compile("|".join(map(fnmatch.translate, globs)), flags).match if globs else None

    wanted = compiled([pattern for pattern in patterns if not pattern.startswith("!")])
    excluded = compiled([pattern[1:] for pattern in patterns if pattern.startswith("!")])

    def test(event: Row) -> bool:
        if event["event"] == "gap" and name != "event":  # it may hide anybody's events
            return True
        subjects = list(filter(None, _SUBJECTS[name](event)))
        return (not wanted or any(map(wanted, subjects))) and not (excluded and any(map(excluded, subjects)))

    return test
