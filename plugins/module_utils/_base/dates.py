"""Dates in words, in the order of a country, or as `date` prints them, rewritten with the year first."""

from __future__ import annotations

import re
import time

from .errors import InputError, excerpt

_DAY = 86400
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {short: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for short in (name, name[:3])}
MONTHS["sept"] = 9
_DAYS_BACK = {"today": 0, "yesterday": 1}
_MONTHS_BACK = {"this month": 0, "last month": 1}
# Hours east of UTC. CST, BST and IST each name several zones, and count only where they are this host's.
_ZONES = {"cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "est": -5, "edt": -4, "mdt": -6, "pst": -8, "pdt": -7}

_WEEKDAY = re.compile(r"^(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? ")
_YEAR_AFTER_THE_TIME = re.compile(r"(\w+ \w+) (\d\d?:\d\d.*) (\d{4})", re.ASCII)
_HALF_OF_THE_DAY = re.compile(r"(?<= )(0?[1-9]|1[0-2])(:\d\d(?::\d\d)?)? ?([ap])m\b")
_ZONE_NAME = re.compile(r"(?<=:\d\d) (?!utc|gmt|[ap]m)([a-z]{3,5})$")
_DAY_IN_WORDS = re.compile(r"(today|yesterday)(?:,? (?:at )?(\d\d?:.*))?")
_YEAR_LAST = re.compile(r"(\d\d?)[/-](\d\d?)[/-](\d{4})\b(.*)|([0-3]\d)([0-3]\d)(20[1-9]\d)()", re.ASCII)
_WHOLE_MONTH = re.compile(r"(\d{4})[-/](\d\d)|(\d\d?|[a-z]{3,9})[-/ ](\d{4})", re.ASCII)


def with_the_year_first(text: str, now: float) -> str:
    """`text` is in lower case, with single spaces. A month stands for its first day. Anything else comes back as is."""
    text = _WEEKDAY.sub("", text)
    if moved := _YEAR_AFTER_THE_TIME.fullmatch(text):
        text = f"{moved[1]} {moved[3]} {moved[2]}"
    text = _HALF_OF_THE_DAY.sub(lambda at: f"{int(at[1]) % 12 + 12 * (at[3] == 'p')}{at[2] or ':00'}", text)
    text = _ZONE_NAME.sub(lambda name: _offset(name[1]), text)
    if day := _DAY_IN_WORDS.fullmatch(text):
        return time.strftime("%Y-%m-%d", time.gmtime(now - _DAYS_BACK[day[1]] * _DAY)) + f" {day[2] or '00:00'}"
    if text in _MONTHS_BACK:
        today = time.gmtime(now)
        year, month = divmod(today.tm_year * 12 + today.tm_mon - 1 - _MONTHS_BACK[text], 12)
        return f"{year}-{month + 1}-1"
    if whole := _WHOLE_MONTH.fullmatch(text):
        return f"{whole[1] or whole[4]}-{MONTHS.get(whole[3], whole[2] or whole[3])}-01"
    if date := _YEAR_LAST.fullmatch(text):
        first, second, its_year, rest = (part for part in date.groups() if part is not None)
        smaller, larger = sorted((int(first), int(second)))
        # Only a day can be above 12.
        if 0 < smaller <= 12 and (larger > 12 or larger == smaller):
            return f"{its_year}-{smaller}-{larger}{rest}"
    return text


def is_a_month(text: str) -> bool:
    """As 2026-12 or dec 2026"""
    return bool(_WHOLE_MONTH.fullmatch(text))


def _offset(name: str) -> str:
    own = dict(zip(map(str.lower, time.tzname[::-1]), (-time.altzone, -time.timezone)))
    seconds = own.get(name, _ZONES[name] * 3600 if name in _ZONES else None)
    if seconds is None:
        raise InputError(f"{excerpt(name.upper())} is not known as the name of one zone; give an offset such as -06:00")
    return f"{'-' if seconds < 0 else '+'}{abs(seconds) // 3600:02}:{abs(seconds) % 3600 // 60:02}"
