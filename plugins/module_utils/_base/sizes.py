"""Sizes as people type them, such as 2GB, in the unit of the attribute that they are for."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from .errors import InputError, excerpt
from .inputs import integer

# As in a submit file, a KB has 1,024 bytes, whether it is written K, KB or KiB.
_BYTES = {"k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50}
_UNIT_OF = {
    **dict.fromkeys(("requestmemory", "memoryusage", "gpusminmemory", "jobvmmemory"), "MB"),
    **dict.fromkeys(("maxtransferinputmb", "maxtransferoutputmb"), "MB"),
    **dict.fromkeys(("requestdisk", "diskusage", "imagesize"), "KB"),
}
_SIZE = re.compile(
    r"(?P<number>[1-9]\d{0,2}(?:,\d{3}){1,5}(?:\.\d{1,18})?|\d{1,18},\d{1,2}|\d{1,18}(?:\.\d{0,18})?|\.\d{1,18})\s*"
    r"(?:(?P<prefix>[kmgtp])(?:i?b?|i?bytes?|(?:ilo|ega|iga|era|eta)bytes?)|(?P<bytes>b|bytes?))?"
)
_LARGEST = 2**63 - 1


def unit_of(attribute: str) -> str | None:
    """MB or KB for an attribute that holds a size, and None for any other."""
    return _UNIT_OF.get(attribute.lower())


def has_size_unit(value: object) -> bool:
    """Whether the value is a size with a unit, such as 2GB, and not a bare number or other text."""
    match = _match(value)
    return bool(match and (match["prefix"] or match["bytes"]))


def size_in_unit_of(attribute: str, value: object) -> int:
    """2GB is 2048 for RequestMemory and 2097152 for RequestDisk. As condor_submit does, this rounds up.

    A bare number is in the attribute's unit already. An attribute that is no size takes only a whole number.
    """
    unit = unit_of(attribute)
    if unit is None:
        if has_size_unit(value):
            raise InputError(f"{excerpt(value)} has a unit, but none is known for {attribute}; give a whole number")
        return integer(value)
    match = _match(value)
    if not match:
        raise InputError(f"{excerpt(value)} is not a size; give a number of {unit}, or a form such as 512MB or 1.5GB")
    own = _BYTES[unit[0].lower()]
    given = 1 if match["bytes"] else _BYTES.get(match["prefix"], own)
    # Nobody asks for thousandths of the attribute's own unit, but much of Europe writes 2048 as 2.048.
    if given <= own and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", match["number"]):
        raise InputError(f"{excerpt(value)} could have a point for thousands; write it without one")
    # For the same reason 4,096MB has a comma for thousands, whereas 1,500GB could be one and a half.
    if given > own and re.fullmatch(r"\d+,\d{3}", match["number"]):
        raise InputError(f"{excerpt(value)} could have a comma for thousands or for a fraction; write it without one")
    size = math.ceil(Fraction(re.sub(r",(?=\d\d?$)", ".", match["number"]).replace(",", "")) * given / own)
    if size > _LARGEST:
        raise InputError(f"{excerpt(value)} is too large for {attribute}")
    return size


def _match(value: object) -> re.Match[str] | None:
    text = " ".join(str(value).lower().split())
    match = _SIZE.fullmatch(text) if text.isascii() else None
    # Without a unit, what has a comma may be a list.
    return None if "," in text and text[-1].isdigit() else match
