"""How long to wait for jobs: for a duration, or until a time on this host's clock."""

from __future__ import annotations

import re
import time
from datetime import datetime, timedelta
from typing import NamedTuple

from ...._base.errors import InputError, excerpt
from ...._base.times import duration, moment

# With one digit before the colon, as in 1:30, it could as well be a duration.
_TIME_OF_DAY = re.compile(r"(?P<tomorrow>tomorrow,? (?:at )?)?(?P<hour>[01]\d|2[0-3]):(?P<minute>[0-5]\d)", re.ASCII)
_WITHOUT_ITS_COLON = re.compile(r"(?:[01]\d|2[0-3])[0-5]\d", re.ASCII)
_HAS_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)|^20[1-9]\d[01]\d[0-3]\d(?!\d)", re.ASCII)
_HAS_ZONE = re.compile(r"(z|utc|gmt)$|:\d\d(\.\d+)? ?[+-]\d\d(:?\d\d)?$|t\d{4,6}[+-]\d\d(\d\d)?$", re.ASCII)
_LONGEST_AGO = 7 * 86400


class Deadline(NamedTuple):
    """`at` is an epoch time, or None for a duration, which counts from when the waiting begins."""

    seconds: int = 0
    at: int | None = None
    # It arrived as a number that YAML makes of a time of day without quotes, as it makes 1080 of 18:00.
    may_be_a_time: bool = False

    def seconds_left(self) -> float:
        return self.seconds if self.at is None else max(0, self.at - time.time())


def parse_deadline(value: object, now: float | None = None) -> Deadline:
    now = time.time() if now is None else now
    text = " ".join(str(value).lower().split())
    if clock := _TIME_OF_DAY.fullmatch(text):
        present = datetime.fromtimestamp(now)
        today = present.replace(hour=int(clock["hour"]), minute=int(clock["minute"]), second=0, microsecond=0)
        return Deadline(at=_epoch(today + timedelta(days=1 if clock["tomorrow"] or today <= present else 0)))
    if _WITHOUT_ITS_COLON.fullmatch(text):
        raise InputError(f'{text} could be seconds or a time; give a form such as {text}s, "18:30" or 2026-03-01 06:30')
    try:
        seconds = duration(value)
    except InputError as error:
        if not _HAS_YEAR.search(text) or text.endswith("ago"):
            raise InputError(f"{error}. A time of day is written as 06:30, and a date as 2026-03-01 06:30") from None
    else:
        if text.isdecimal():
            moment(text, now)  # which refuses a number that could be a date, such as 202603
        return Deadline(seconds, may_be_a_time=isinstance(value, int) and 10 * 60 <= value < 24 * 60)
    at = moment(text, now)
    if not _HAS_ZONE.search(text):
        at = _epoch(datetime(*time.gmtime(at)[:6]))
    # A rerun may come after its deadline. But a mistyped year or month must not have jobs evicted at once.
    if at < now - _LONGEST_AGO:
        raise InputError(f"{excerpt(str(value))} is over a week ago; give 0 to wait no longer")
    return Deadline(at=at)


def _epoch(local: datetime) -> int:
    at = int(time.mktime(local.timetuple()))
    if time.localtime(at)[:5] != local.timetuple()[:5]:
        raise InputError(
            f"{local:%Y-%m-%d %H:%M} does not exist on this host, whose clock skips it for daylight saving time; "
            "give another time, or name a zone"
        )
    return at
