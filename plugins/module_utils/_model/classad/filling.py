"""An expression with its own ad's attributes written in, to show it or to see what it asks of the other side.

No verdict rests on this. Only a plain expression is filled (see `Mentions`), since elsewhere a name could be captured.
"""

from __future__ import annotations

from ..._base.rows import as_number
from .evaluation import NO_AD, UNFORESEEABLE_FUNCTIONS, UNKNOWN, Attributes, value
from .syntax import CURRENT_TIME, MY, Call, Reference, mentions, pieces

# A job's owner can write attributes that double each other forty times over.
_MAX_LENGTH = 100_000
_MAX_DEPTH = 40


def filled(text: str, ad: Attributes) -> str:
    """`TARGET.Memory >= (2048)` for `TARGET.Memory >= RequestMemory`. What cannot be written in is UNKNOWN."""
    return _Filling(ad).expression(text)


class _Filling:
    def __init__(self, ad: Attributes) -> None:
        self._ad = ad
        self._done: dict[str, str] = {}
        self._depth = 0

    def expression(self, text: str) -> str:
        found = mentions(text)
        if not found.is_plain or found.functions & UNFORESEEABLE_FUNCTIONS:
            return UNKNOWN
        parts = [piece if isinstance(piece, str) else self._piece(piece) for piece in pieces(text)]
        return "".join(parts) if sum(map(len, parts)) <= _MAX_LENGTH else UNKNOWN

    def _piece(self, piece: Reference | Call) -> str:
        is_own = isinstance(piece, Reference) and (piece.scope == MY or (not piece.scope and piece.name in self._ad))
        return self._attribute(piece.name) if is_own else piece.text

    def _attribute(self, name: str) -> str:
        text = self._ad.get(name)
        if text is None:
            return UNKNOWN if name == CURRENT_TIME else "undefined"
        if name not in self._done:
            self._done[name] = UNKNOWN  # for an attribute that refers to itself
            self._depth += 1
            self._done[name] = UNKNOWN if self._depth > _MAX_DEPTH else f"({_folded(self.expression(text))})"
            self._depth -= 1
        return self._done[name]


def _folded(text: str) -> str:
    """A number for an expression that has one."""
    found = None if mentions(text).names else as_number(value(text, NO_AD))
    return text if found is None else repr(found)
