r"""Python values as ClassAd text that daemons read back unchanged.

Daemons and the command-line tools read the *old* ClassAd syntax, in which `\"` is the only escape.
`classad2.quote` writes the new one: sent to a schedd, it doubles backslashes and turns é into `\303\251`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from datetime import date

from ..._base.errors import InputError, excerpt
from .names import attribute_name

_MAX_DEPTH = 16


def quote(text: str) -> str:
    """An expression for this string that may stand anywhere in a larger one."""
    if re.search("[\n\r\0\ud800-\udfff]", text):
        raise InputError(
            f"{excerpt(text)} holds a line break, a NUL or invalid Unicode, which HTCondor cannot store "
            "(for a YAML block of text, use >-)"
        )
    pieces = re.split(r"(?<=\{)(?=[{%#])", text)
    if len(pieces) > 1:
        # Before 2.19, Ansible would take {{ in a constraint that a playbook has put together for a template.
        return f"strcat({', '.join(map(quote, pieces))})"
    escaped = text.replace('"', '\\"')
    if text.endswith("\\"):
        # A final backslash would escape the closing quote.
        return f'substr("{escaped} ", 0, -1)'
    return f'"{escaped}"'


def literal(value: object, depth: int = 0) -> str:
    """The value in its own type: a string stays a string, a list a list, a mapping becomes a nested ad."""
    if depth > _MAX_DEPTH:
        raise InputError(f"a value may be nested {_MAX_DEPTH} levels deep at most")
    if isinstance(value, (list, tuple)):
        return "{ " + ", ".join(literal(item, depth + 1) for item in value) + " }"
    if isinstance(value, Mapping):
        if len({attribute_name(name).lower() for name in value}) < len(value):
            raise InputError(f"names ignore case, so {excerpt(list(value))} holds one twice")
        return "[" + "; ".join(f"{name} = {literal(item, depth + 1)}" for name, item in value.items()) + "]"
    return _scalar(value)


def _scalar(value: object) -> str:
    if value is None:
        return "undefined"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and abs(value) < 2**63:
        return str(int(value))
    if isinstance(value, float) and math.isfinite(value):
        return repr(float(value))
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, date):
        return quote(value.isoformat())
    raise InputError(f"{excerpt(value)} fits no ClassAd type (numbers are finite and have 64 bits)")


def contains(attribute: str, substrings: list[str]) -> str:
    """An expression that is true when the attribute holds any of the substrings, and else false."""
    if not substrings:
        return "false"
    pattern = "|".join(
        "".join(chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in text.encode(errors="replace"))
        for text in substrings
    )
    return f'(regexp("{pattern}", {attribute}) =?= true)'
