"""What a JSON Web Token says of itself. Only its issuer has the key to verify that."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from typing import NamedTuple


class Claims(NamedTuple):
    issuer: str | None
    subject: str | None
    expires: float | None


def claims_of(token: str) -> Claims | None:
    """None for text that is no such token."""
    match = re.fullmatch(r"[\w-]+\.([\w-]+)\.[\w-]+", token, re.ASCII)
    with suppress(ValueError, AttributeError, TypeError):
        if match:
            claims = json.loads(base64.urlsafe_b64decode(match[1] + "=="))
            return Claims(claims.get("iss"), claims.get("sub"), float(claims["exp"]) if "exp" in claims else None)
    return None
