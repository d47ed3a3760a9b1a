"""Parts of sentences."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence

from ....._base import human
from ....._base.times import LAST_TIME
from ..evidence import figure, request_name
from ..verdicts import Evidence

# A reason and its advice
Words = tuple[str, str]

_NOUNS = {"cpus": "core", "gpus": "GPU"}
_SIZES = ("memory", "disk")
_KB_IN_A_GB = 1024**2


def values(named: Mapping[str, str | None], before: str = "") -> str:
    """RequestCpus is 8 and AcctGroup is not set. Without any, not even what comes `before`."""
    return before + joined([f"{name} is {text or 'not set'}" for name, text in named.items()]) if named else ""


def machines(evidence: Evidence, most: int = 2) -> str:
    """Their names if they are few, and else their number."""
    how_many = evidence.get("machine_count", len(evidence["machines"]))
    if how_many <= most and not evidence.get("at_least"):
        return joined(evidence["machines"])
    return ("at least " if evidence.get("at_least") else "") + human.plural(how_many, "machine")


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
