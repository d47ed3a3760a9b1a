"""Parts of sentences."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Sequence

from ...._base import human
from ...._base.rows import as_number
from ...._base.texts import clip
from ...._base.times import LAST_TIME
from ...._model.classad.evaluation import UNKNOWN, Attributes, reference_to, value
from ...._model.classad.expressions import readable
from ...._model.classad.filling import filled
from ...._model.classad.syntax import CURRENT_TIME, references_in, unbracketed

_MAX_LENGTH = 200
_NOUNS = {"cpus": "core", "gpus": "GPU"}
_SIZES = ("memory", "disk")
_SPELLINGS = {"cpus": "Cpus", "memory": "Memory", "disk": "Disk", "gpus": "GPUs"}
_KB_IN_A_GB = 1024**2


def shown(canonical: str) -> str:
    """An expression as condor_q would print it. Its owner decides how long it is."""
    canonical = unbracketed(canonical)
    return clipped(readable(canonical))


def quoted(canonical: str) -> str:
    """An expression inside a sentence."""
    return f"`{shown(canonical)}`"


def clipped(text: str) -> str:
    return clip(text, _MAX_LENGTH)


def value_of(name: str, ad: Attributes) -> str | None:
    """None if the attribute has no value without the other side of a match."""
    text = filled(reference_to(name), ad)
    if references_in(text):
        return None
    if (number := as_number(value(reference_to(name), ad))) is not None:
        return figure(number)
    return None if UNKNOWN in text else shown(text)


def values_in(ad: Attributes, spellings: Iterable[tuple[str, str]], most: int = 3) -> list[str]:
    """["RequestCpus is 8", "AcctGroup is not set"], for pairs of a name and its spelling."""
    found = []
    for name, spelling in spellings:
        text = value_of(name, ad) if name in ad else "not set"
        if text is not None and name != CURRENT_TIME:
            found.append(f"{clipped(spelling)} is {text}")
    return found[:most]


def figure(value: float) -> str:
    """A number as it would be typed in an expression."""
    return str(int(value)) if value == int(value) else f"{value:.6g}"


def amount(resource: str, size: float, noun: bool = True, round_up: bool = False) -> str:
    """8 cores, 2,000 MB of memory, 73 GB of disk. A request is rounded up, so it never reads like a lower limit."""
    if resource not in _SIZES:
        return human.plural(size, _NOUNS[resource]) if resource in _NOUNS else f"{size:,g} {resource}"
    rounded = math.ceil if round_up else math.floor
    if resource == "memory":
        text = f"{rounded(size):,} MB"
    else:
        unit, name = (_KB_IN_A_GB, "GB") if size >= 10 * _KB_IN_A_GB else (1024, "MB")
        text = f"{rounded(size / unit):,} {name}"
    return f"{text} of {resource}" if noun else text


def noun_for(resource: str) -> str:
    return f"{_NOUNS[resource]}s" if resource in _NOUNS else resource


def request_name(resource: str) -> str:
    return f"Request{_SPELLINGS.get(resource, resource.capitalize())}"


def lowering(resource: str, size: int) -> str:
    unit = {"memory": " (MB)", "disk": " (KB)"}.get(resource, "")
    return f"Lower {request_name(resource)} to {size}{unit}{' or less' if size > 1 else ''}"


def date(epoch: float) -> str:
    if not 0 < epoch < LAST_TIME:
        return f"the epoch time {figure(epoch)}"
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(epoch))


def joined(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def continued(text: str) -> str:
    """A sentence of ours as the end of another."""
    return text[0].lower() + text[1:] if text[1:2].islower() else text
