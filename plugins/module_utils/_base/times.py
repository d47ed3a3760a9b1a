"""Durations and times, as people type them and as results show them."""

from __future__ import annotations

import math
import re
from datetime import datetime, timedelta, timezone
from fractions import Fraction

from .dates import MONTHS, with_the_year_first
from .errors import InputError, excerpt
from .inputs import refuse_thousands

# In the year 3058. A later time in an ad is damage, and may not fit a date.
LAST_TIME = 2**35

_MAX_LENGTH = 100
_DAY = 86400
_SECONDS_IN = {
    **dict.fromkeys(("w", "wk", "wks", "week", "weeks"), 7 * _DAY),
    **dict.fromkeys(("d", "day", "days"), _DAY),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
}
_NUMBER = r"\d+(?:\.\d+)?|\.\d+"
_TERM = re.compile(rf"({_NUMBER}) ?([a-z]+)(?:,? and |, | )?", re.ASCII)
# Days come before a + as condor_q prints them, before a - as Slurm does, or as in "2 days, 1:30:00".
_CLOCK = re.compile(r"(?:(\d+)(?:[+-]| ?d ?| days?,? ))?(\d+):([0-5]\d):([0-5]\d)", re.ASCII)
# Before the T of an ISO 8601 duration, an M means months.
_ISO_DURATION = re.compile(r"p((?:[\d.]+[wd])*)(?:t((?:[\d.]+[hms])+))?", re.ASCII)

_ZONE = r" ?(?:Z|UTC|GMT|(?P<sign>[+-])(?P<zone_hours>\d\d)(?::?(?P<zone_minutes>[0-5]\d))?)?"
# In 2026-03-01-08 the end is more likely an hour than a zone.
_TIME_OF_DAY = rf"(?:(?:[T_]|,? )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?|(?!-)){_ZONE}"
_DATES = [
    re.compile(pattern, re.ASCII | re.IGNORECASE)
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?){_TIME_OF_DAY}",
        # No day is 00, and every whole number of hours ends so: 20736000 is 240 days in seconds.
        rf"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>(?!00)\d\d)"
        rf"(?:[T _]?(?P<hour>\d\d):?(?P<minute>\d\d)(?::?(?P<second>\d\d))?{_ZONE})?",
        rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{{4}}){_TIME_OF_DAY}",
        rf"(?P<day>\d\d?)[ -](?P<month>[a-z]{{3,9}})[ -](?P<year>\d{{4}}){_TIME_OF_DAY}",
        rf"(?P<month>[a-z]{{3,9}}) (?P<day>\d\d?),? (?P<year>\d{{4}}){_TIME_OF_DAY}",
    )
]
_MONTH, _DAY_OF_MONTH = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_YEAR_FIRST = re.compile(rf"20[1-9]\d{_MONTH}{_DAY_OF_MONTH}")
_YEAR_LAST = re.compile(rf"(?:{_DAY_OF_MONTH}{_MONTH}|{_MONTH}{_DAY_OF_MONTH})20[1-9]\d")
_DATE_AND_HOUR = re.compile(rf"{_YEAR_FIRST.pattern}(?:[01]\d|2[0-3])")
# A year or a month, or a date of six to nine digits, with or without a slip
_LIKE_A_DATE = re.compile(
    rf"19[7-9]\d|20\d\d|20[1-3]\d{{2,6}}|{_MONTH}20[1-3]\d|(?:19|[2-9]\d)\d\d{_MONTH}{_DAY_OF_MONTH}"
    rf"|[23]\d{_MONTH}{_DAY_OF_MONTH}|(?:{_DAY_OF_MONTH}{_MONTH}|{_MONTH}{_DAY_OF_MONTH})[23]\d"
)
# As a duration this is 31 years, so a larger number is an epoch time.
_FIRST_EPOCH = 10**9
_LAST_EPOCH = 10**10


class TypedTime(int):
    """Epoch seconds, with the zone in which they were read. That is None for a duration or an epoch time."""

    zone: timezone | None = None


def duration(value: object) -> int:
    """Seconds, rounded up, from a number or from forms such as 1d2h, 1.5h, 90 min, 1:30:00 and PT1H30M."""
    text = " ".join(str(value).lower().split())
    if _YEAR_FIRST.fullmatch(text) or (len(text) == len("20260301") and _is_like_a_date(text)):
        raise InputError(f"{text} is not a duration but looks like a date; give a form such as 12h, or {text}s")
    _refuse_two_readings(str(value).strip())
    seconds = _seconds(text)
    if seconds is None:
        if re.fullmatch(r"\d+:\d\d", text):
            advice = "it could be hours or minutes, so give a form such as 1:30:00 or 1h30m"
        elif re.search(r"\d ?(mo|y)", text):
            advice = "months and years vary in length, so give days or weeks"
        else:
            advice = "give seconds, or a form such as 90min, 1.5h, 1d12h or 1:30:00"
        raise InputError(f"{excerpt(value)} is not a duration; {advice}")
    return seconds


def _is_like_a_date(text: str) -> bool:
    """A whole number of hours, such as 201600, is meant as seconds."""
    return bool(_LIKE_A_DATE.fullmatch(text)) and int(text) % 3600 != 0


def _refuse_two_readings(typed: str) -> None:
    if months := re.fullmatch(rf"({_NUMBER}) ?M(?: ago)?", typed):
        raise InputError(f"{excerpt(typed)} could be months or minutes; give days or weeks, or {months[1]}min")
    if re.fullmatch(r"0\d{2,5}", typed):
        raise InputError(f"{typed} could be a time of day or seconds; give a unit, as in 90s or 6h30m")
    refuse_thousands(re.sub(r" ?s\w*$", "", typed.lower()))


def _seconds(text: str) -> int | None:
    if len(text) > _MAX_LENGTH:
        return None
    if re.fullmatch(_NUMBER, text, re.ASCII):
        return math.ceil(Fraction(text))
    if clock := _CLOCK.fullmatch(text):
        return sum(int(count or 0) * unit for count, unit in zip(clock.groups(), (_DAY, 3600, 60, 1)))
    if iso := _ISO_DURATION.fullmatch(text):
        text = "".join(iso.groups(""))
    terms = _TERM.findall(text)
    units = [_SECONDS_IN.get(unit, 0) for _, unit in terms]
    # Units fall from left to right, so that 1m2d, which may mean a month and two days, is refused.
    if not terms or _TERM.sub("", text) or 0 in units or units != sorted(set(units), reverse=True):
        return None
    return math.ceil(sum(Fraction(count) * unit for (count, _), unit in zip(terms, units)))


def moment(value: object, now: float) -> int:
    """Epoch seconds, from a date or time (UTC unless it has a zone), an epoch time, or a duration before now."""
    return _moment_and_zone(value, now)[0]


def typed_time(value: object, now: float) -> TypedTime:
    """As `moment`, for a time that is shown again to whoever typed it."""
    epoch, zone = _moment_and_zone(value, now)
    found = TypedTime(epoch)
    found.zone = zone
    return found


def _moment_and_zone(value: object, now: float) -> tuple[int, timezone | None]:
    text = " ".join(str(value).lower().split())
    # Results have thousands of times that need no rewriting.
    date = text if _DATES[0].fullmatch(text) or len(text) > _MAX_LENGTH else with_the_year_first(text, now)
    for pattern in _DATES:
        if match := pattern.fullmatch(date):
            return _date(match, text)
    if text == "now":
        return int(now), None
    if _YEAR_LAST.fullmatch(text) or re.match(r"\d\d?[/-]\d\d?[/-]\d\d", text):
        raise InputError(f"{excerpt(value)} could have the day or the month first; put the year first: 2026-03-01")
    if _is_like_a_date(text) or re.fullmatch(r"20\d\d\.\d\d?|\d\d?\.(?:20\d\d|\d\d?)", text):
        raise InputError(f"{text} could be a date or seconds; give a whole date such as 2026-03-01, or {text}s")
    _refuse_two_readings(str(value).strip())
    seconds = _seconds(text.removesuffix(" ago"))
    if seconds is None:
        raise InputError(f"{excerpt(value)} is neither a duration such as 1d2h nor a time such as 2026-03-01T08:00:00Z")
    if not re.fullmatch(_NUMBER, text) or seconds < _FIRST_EPOCH:
        return int(now) - seconds, None
    if seconds >= _LAST_EPOCH:
        raise InputError(f"{text} is too large for an epoch time in seconds; is it in milliseconds?")
    if _DATE_AND_HOUR.fullmatch(text) and _FIRST_EPOCH < now < seconds - 365 * _DAY:
        raise InputError(f"{text} as an epoch time is years from now; write a date and hour as 2026-03-01T08:00")
    return seconds, None


def _date(match: re.Match[str], typed: str) -> tuple[int, timezone]:
    parts = match.groupdict("0")
    try:
        month = MONTHS.get(parts["month"]) or int(parts["month"])
        year, day, hour, minute, second = (int(parts[name]) for name in ("year", "day", "hour", "minute", "second"))
        offset = timedelta(hours=int(parts["zone_hours"]), minutes=int(parts["zone_minutes"]))
        zone = timezone(-offset if parts["sign"] == "-" else offset)
        # At the ends of the calendar, a date may have no time in UTC.
        in_utc = datetime(year, month, day, hour, minute, second, tzinfo=zone).astimezone(timezone.utc)
        return int(in_utc.timestamp()), zone
    except (ValueError, OverflowError):
        raise InputError(
            f"{excerpt(typed)} is neither a date that exists, such as 2026-03-01, nor a duration such as 1d2h"
        ) from None


def iso_time(epoch: float) -> str:
    return datetime.fromtimestamp(epoch, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def epoch_in(text: str) -> int | None:
    """The time that a daemon has printed as a number, or None for any other text."""
    return int(text) if text.isdecimal() and len(text) <= 11 and int(text) < LAST_TIME else None
