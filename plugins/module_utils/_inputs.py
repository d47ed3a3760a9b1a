"""Lists, numbers, durations and times, as people type them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone

from ._errors import InputError, excerpt

_DURATION = re.compile(r"(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s)?", re.ASCII)
_TIME = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:Z|UTC|([+-])(\d\d)(?::?([0-5]\d))?)?",
    re.ASCII | re.IGNORECASE,
)
# As a duration this is 31 years, so a larger number is an epoch time.
_FIRST_EPOCH = 10**9
_LAST_EPOCH = 10**11
_MAX_LINE = 1000


def items(value: object) -> list[object]:
    """A list as it is, one value as a list, or a survey's answer split at commas and line ends."""
    if isinstance(value, Mapping):
        raise InputError("expected a list, not a mapping")
    if isinstance(value, str):
        value = [part.strip() for part in re.split(r"[,\n]", value)]
    found = list(value) if isinstance(value, (list, tuple)) else [value]
    if any(item is None or isinstance(item, (list, Mapping)) for item in found):
        raise InputError(f"expected a flat list of values, not {excerpt(found)}")
    filled = [item for item in found if str(item).strip()]
    if found and not filled:
        raise InputError("is empty; give a value, or leave the option out")
    return filled


def words(value: object) -> list[str]:
    """A list of names, which hold no comma and begin and end in no space."""
    return list(dict.fromkeys(str(word) for item in items(value) for word in items(str(item))))


def integer(value: object) -> int:
    if not re.fullmatch(r"-?\d{1,18}", str(value).strip(), re.ASCII):
        raise InputError(f"{excerpt(value)} is not a whole number")
    return int(str(value))


def positive(value: int) -> int:
    if value < 1:
        raise InputError(f"must be 1 or more, not {value}")
    return value


def one_line(text: str) -> str:
    """A reason for people. HTCondor stores one that has a line break as undefined."""
    line = " ".join(text.split())
    if not 0 < len(line) <= _MAX_LINE or not line.isprintable():
        raise InputError(f"must have from 1 to {_MAX_LINE} printable characters")
    return line


def duration(value: object) -> int:
    """Seconds, from a number or from the form 1d2h3m4s."""
    text = str(value).strip()
    match = _DURATION.fullmatch(f"{text}s" if text.isdigit() else text) if 0 < len(text) < 40 else None
    if not match:
        raise InputError(f"{excerpt(value)} is not a duration; give whole seconds, or the form 1d2h3m4s")
    return sum(int(count or 0) * unit for count, unit in zip(match.groups(), (86400, 3600, 60, 1)))


def moment(value: object, now: float) -> int:
    """Epoch seconds, from a duration before now, an epoch time or an ISO 8601 time (UTC unless it has a zone)."""
    text = str(value).strip()
    match = _TIME.fullmatch(text)
    try:
        if match:
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
            offset = timedelta(hours=int(match[8] or 0), minutes=int(match[9] or 0))
            zone = timezone(-offset if match[7] == "-" else offset)
            return int(datetime(year, month, day, hour, minute, second, tzinfo=zone).timestamp())
        seconds = duration(text)
    except (ValueError, InputError):
        raise InputError(
            f"{excerpt(value)} is neither a duration such as 1d2h nor a time such as 2026-03-01T08:00:00Z"
        ) from None
    if not text.isdigit() or seconds < _FIRST_EPOCH:
        return int(now) - seconds
    if seconds > _LAST_EPOCH:
        raise InputError(f"{text} is too large for an epoch time in seconds; is it in milliseconds?")
    return seconds


def iso_time(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
