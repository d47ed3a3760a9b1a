"""Numbers, sizes and times as people read them. Results keep the exact values.

An owner can set most attributes to anything, so what is no number is shown as it is.
"""

from __future__ import annotations

import functools
import os
import time
from collections.abc import Callable, Sequence
from datetime import datetime, timezone
from typing import Any

from .rows import as_number
from .table import as_text
from .texts import clip
from .times import LAST_TIME, iso_time, moment

_END_OF_9999 = 253402300799
_UNITS_OF_TIME = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def _of_numbers(show: Callable[[float], str]) -> Callable[[Any], str]:
    @functools.wraps(show)
    def shown(value: object) -> str:
        found = as_number(value)
        return show(found) if found is not None and abs(found) < 1e18 else as_text(value, "-")

    return shown


@_of_numbers
def count(value: float) -> str:
    """1,200"""
    return f"{value:,.0f}"


@_of_numbers
def number(value: float) -> str:
    """Three digits, or all before the point: 0.123, 12.3, 1,235."""
    return count(value) if abs(value) >= 100 else f"{value:.3g}"


@_of_numbers
def percent(share: float) -> str:
    """0.873 is 87%. Neither 0% nor 100% is said of what is only nearly so."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share * 100:,.0f}%"


@_of_numbers
def kilobytes(size: float) -> str:
    """2097152 is 2 GB. As in HTCondor, each unit is 1,024 of the one before."""
    power = next((power for power in range(4) if abs(size) < 1024 ** (power + 1)), 4)
    scaled = size / 1024**power
    shown = count(scaled) if abs(scaled) >= 100 else f"{scaled:.1f}".removesuffix(".0")
    return f"{shown} {'KMGTP'[power]}B"


@_of_numbers
def megabytes(size: float) -> str:
    return kilobytes(size * 1024) if size else "0 MB"


@_of_numbers
def duration(seconds: float) -> str:
    """The two largest units: 45 s, 3 h 5 min, 2 d."""
    left = round(abs(seconds))
    parts: list[str] = []
    for unit, length in _UNITS_OF_TIME:
        whole, left = divmod(left, length)
        if whole or parts:
            parts.append(f"{whole:,} {unit}" if whole else "")
    return ("-" if seconds <= -1 else "") + (" ".join(parts[:2]).strip() or "0 s")


def local_time(when: object, zone: timezone | None = None) -> str:
    """An epoch time, or one as results give it, in this host's zone unless another is given: 2026-03-01 08:00."""
    is_iso = isinstance(when, str) and when.endswith("Z") and when[:4].isdigit() and len(when) == 20
    epoch = moment(when, 0) if is_iso else as_number(when)
    if epoch is None or not 0 < epoch < LAST_TIME:
        return "-" if epoch == 0 else as_text(when, "-")
    return datetime.fromtimestamp(int(epoch), zone).strftime("%Y-%m-%d %H:%M")


def zoned_time(epoch: float, zone: timezone | None = None) -> str:
    """As `local_time`, with the zone's name: 2026-03-01 08:00 UTC."""
    if not 0 < epoch < LAST_TIME:
        return iso_time(min(max(epoch, 0), _END_OF_9999))
    return f"{local_time(int(epoch), zone)} {zone or time.localtime(epoch).tm_zone}"


def yes_or_no(value: object) -> str:
    return "yes" if value else "no"


def plural(how_many: float, noun: str, nouns: str | None = None) -> str:
    """1 job, 1,200 jobs"""
    return f"{count(how_many)} {noun if how_many == 1 else nouns or noun + 's'}"


def listed(names: Sequence[object], most: int = 5) -> str:
    """a, b and c; or a, b and 198 more"""
    shown = [str(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{count(len(names) - most)} more")
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def where_they_differ(old: str, new: str, width: int) -> tuple[str, str]:
    """Each in at most `width` characters. Long texts that begin alike are shown from the word in which they differ."""
    alike = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - These are no paths.
    if max(len(old), len(new)) > width and alike > width // 3:
        start = max(old.rfind(" ", 0, alike) + 1, alike - width // 3)
        old, new = f"...{old[start:]}", f"...{new[start:]}"
    return clip(old, width), clip(new, width)
