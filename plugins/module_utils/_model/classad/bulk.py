"""The canonical texts of many ads that have most of their attributes in common."""

from __future__ import annotations

import sys

from .expressions import texts_of
from .library import Ad


class TextReader:
    """Gives what `texts_of` gives, several times as fast.

    Looking an attribute up takes several calls of the library. Printing the whole ad takes one, in the old syntax, and
    only a line that is new needs to be looked up.
    """

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, str]] = {}

    def texts(self, ad: Ad) -> dict[str, str]:
        try:
            lines = ad.printOld().split("\n")[:-1]
        except (UnicodeDecodeError, SystemError):
            return texts_of(ad)
        if len(lines) != len(ad):  # a string holds a line break, or the library has left a private attribute out
            return texts_of(ad)
        known = self._known
        try:
            return dict([known.get(line) or self._learn(line, ad) for line in lines])
        except KeyError:  # a name that needs quotes
            return texts_of(ad)

    def _learn(self, line: str, ad: Ad) -> tuple[str, str]:
        name, _, text = line.partition(" = ")
        if not (text.isdigit() or _is_plain_string(text)):
            text = repr(ad.lookup(name))
        pair = self._known[line] = (sys.intern(name.lower()), sys.intern(text))
        return pair


def _is_plain_string(text: str) -> bool:
    """One that both syntaxes spell alike."""
    simple = text.isascii() and text.isprintable() and "\\" not in text and "'" not in text
    return simple and text[:1] == text[-1:] == '"' and text.count('"') == 2
