"""The daemons that a site says it has. Without that list, one that is gone for long leaves no trace."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...._base.errors import InputError, excerpt
from ...._base.inputs import words

DAEMON_TYPES = ("collector", "negotiator", "schedd", "startd", "master")


class Expected(NamedTuple):
    """The type `other` stands for any."""

    daemon_type: str
    name: str


def parse_expected(value: object) -> list[Expected]:
    """From a list of ap1, schedd:ap1 or negotiator, or from a mapping such as {schedd: [ap1, ap2]}."""
    if isinstance(value, Mapping):
        return [Expected(_daemon_type(kind), name) for kind, names in value.items() for name in words(names)]
    return [_entry(word) for word in words(value)]


def _entry(word: str) -> Expected:
    kind, colon, name = word.partition(":")
    if word.lower() in DAEMON_TYPES:
        return Expected(word.lower(), "*")
    if colon and not name:
        raise InputError(f"{excerpt(word)} names no daemon; write schedd:ap1, with no space")
    return Expected(_daemon_type(kind), name) if colon else Expected("other", word)


def _daemon_type(word: object) -> str:
    kind = str(word).lower().removesuffix("s")
    if kind not in DAEMON_TYPES:
        raise InputError(f"{excerpt(word)} is none of {', '.join(DAEMON_TYPES)}")
    return kind
