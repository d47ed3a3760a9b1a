"""Events as JSON Lines in ASCII. Where orjson is installed, it does that several times faster."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress

from ..._base.rows import Row

try:
    from orjson import dumps
except ImportError:
    _HAS_ORJSON = False
else:
    _HAS_ORJSON = True

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def json_lines(events: Sequence[Row]) -> bytes:
    # One call for all is much faster. Inside a string the quote would be escaped, so this is only ever between events.
    return _as_list(events)[1:-1].replace(b'},{"id":', b'}\n{"id":') + b"\n"


def _as_list(events: Sequence[Row]) -> bytes:
    if _HAS_ORJSON:
        with suppress(TypeError):  # a number beyond 64 bits
            encoded: bytes = dumps(events)
            # orjson leaves characters outside ASCII as they are, and some of those control a terminal.
            if encoded.isascii():
                return encoded
    return _encode(events).encode()
