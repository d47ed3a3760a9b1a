"""A site's own configuration file, which is taken as it is written: with comments, conditions and repeated knobs."""

from __future__ import annotations

import codecs
import re
from collections.abc import Collection, Iterator

from ..._base.errors import InputError
from .contents import Statement, statements
from .typed import LARGEST, refuse_odd_characters

_CONDITION = re.compile(r":?(if|endif)(\s|$)", re.IGNORECASE)
_CONTINUATION = re.compile(r"\\\n(#.*\n)*")
_MARK = "POOLOPS_REACHED_"


def read_site_file(path: str) -> str:
    """A comment need not be UTF-8."""
    try:
        with open(path, "rb") as file:
            data = file.read(4 * LARGEST + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}") from None
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return site_text(data.decode("utf-16", "replace") if is_utf16 else data.decode(errors="surrogateescape"))


def site_text(given: str) -> str:
    """Without what an editor adds and HTCondor stumbles over: a byte order mark, and other line ends."""
    if len(given) > LARGEST:
        raise InputError(f"is longer than {LARGEST:,} characters; divide it among several files")
    text = re.sub(r"\r\n?", "\n", given.removeprefix("\ufeff"))
    if "\0" in text:
        raise InputError("is not text: it holds a null character")
    if not text.strip():
        raise InputError("is empty")
    line = 1
    for one in statements(text):
        try:
            if one.name:
                refuse_odd_characters(one.name, re.sub(r"(?m)^[ \t]*#.*", "", one.text))
        except InputError as error:
            raise InputError(f"line {line} {error}") from None
        line += one.text.count("\n") + 1
    return text


def settings_in(text: str, reached: Collection[str] | None = None) -> dict[str, str]:
    """The last value of each knob. `reached` are the knobs that HTCondor has of the `marked` text, if it was asked."""
    found = {
        one.key: (one.name, _CONTINUATION.sub("", one.value or ""))
        for one, mark in _with_marks(text)
        if _is_knob(one) and (mark is None or reached is None or mark in reached)
    }
    return dict(found.values())


def marked(text: str) -> str:
    """With a knob of ours after each one that is under a condition, which shows whether HTCondor gets there."""
    return "".join(f"{one.text}\n\n{mark} = 1\n" if mark else f"{one.text}\n" for one, mark in _with_marks(text))


def has_conditions(text: str) -> bool:
    return any(mark for _, mark in _with_marks(text))


def _with_marks(text: str) -> Iterator[tuple[Statement, str | None]]:
    depth = 0
    for number, one in enumerate(statements(text)):
        if one.value is None and (word := _CONDITION.match(one.name)):
            depth += 1 if word[1].lower() == "if" else -1
        yield one, f"{_MARK}{number}" if depth and _is_knob(one) else None


def _is_knob(one: Statement) -> bool:
    """condor_config_val cannot be asked for one that is called USE."""
    return one.value is not None and "+" not in one.name and one.key != "USE"
