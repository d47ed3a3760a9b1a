"""Durations and times, as people type them and as results show them."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone

from ._errors import InputError, excerpt

# In the year 3058. A later time in an ad is damage, and may not fit a date.
LAST_TIME = 2**35
_DURATION = re.compile(r"(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s)?", re.ASCII)
_TIME = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?(?:Z|UTC|([+-])(\d\d)(?::?([0-5]\d))?)?",
    re.ASCII | re.IGNORECASE,
)
# As a duration this is 31 years, so a larger number is an epoch time.
_FIRST_EPOCH = 10**9
_LAST_EPOCH = 10**11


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
