"""Which attributes an expression reads, of its own ad and of the other side of a match."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .evaluation import Attributes
from .syntax import CURRENT_TIME, MY, TARGET, references_in


class Read(NamedTuple):
    """Names in lower case, each with its spelling in the expression, in the order in which they were met."""

    own: dict[str, str]
    other: dict[str, str]
    # Those of `other` that have no TARGET before them, and so may have been meant as something else
    bare: set[str]

    @property
    def reads_the_clock(self) -> bool:
        return CURRENT_TIME in self.own


def read_by(texts: Iterable[str], ad: Attributes) -> Read:
    """The ad's own attributes are followed to those that they read in turn."""
    found = Read({}, {}, set())
    pending = list(texts)
    for text in pending:
        for scope, name, written in references_in(text):
            spelling = written.partition(".")[2] if scope else written
            if scope == TARGET or (scope != MY and name not in ad):
                found.other.setdefault(name, spelling)
                if not scope:
                    found.bare.add(name)
            elif name not in found.own:
                found.own[name] = spelling
                if not ad.get(name, "0").isdigit():
                    pending.append(ad[name])
    return found


def asked_by(ads: Iterable[Attributes], names: Collection[str] | None = None) -> set[str]:
    """What these attributes, or all, of any of the ads look up on the other side, as names that are safe in a query."""
    asked: set[str] = set()
    seen = set()
    for ad in ads:
        # Ads that differ only in numbers and strings ask the same.
        shape = (tuple(ad), tuple([text for text in ad.values() if not _is_literal(text)]))
        if shape not in seen:
            seen.add(shape)
            asked.update(read_by([ad[name] for name in names or ad if name in ad], ad).other)
    return {name for name in asked if name.isascii() and name.isidentifier()} - {CURRENT_TIME}


def _is_literal(text: str) -> bool:
    return " " not in text and text[0] in '"0123456789'
