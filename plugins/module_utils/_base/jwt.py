"""What a JSON Web Token, such as an IDTOKEN, says of itself. Only its issuer has the key to verify that."""

from __future__ import annotations

import base64
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

SCOPE_PREFIX = "condor:/"
# The characters of an HS256 signature. HTCondor presents a token that was cut short, and is then refused.
_SIGNATURE_LENGTH = 43


@dataclass(frozen=True)
class Token:
    identity: str | None = None
    scopes: tuple[str, ...] = ()
    issuer: str | None = None
    key: str | None = None
    id: str | None = None
    issued: int | None = None
    expires: int | None = None
    text: str = field(default="", repr=False)

    @property
    def is_whole(self) -> bool:
        """Of an IDTOKEN. Other issuers have other signatures."""
        return len(self.text.rpartition(".")[2]) == _SIGNATURE_LENGTH

    @property
    def lifetime(self) -> int | None:
        return None if self.expires is None else self.expires - (self.issued or 0)


def claims_of(text: str) -> Token | None:
    """None for text that is no such token."""
    match = re.fullmatch(r"([\w-]+)\.([\w-]+)\.[\w-]*", text, re.ASCII)
    if not match:
        return None
    with suppress(ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        header, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in match.groups())
        # Some issuers give a list.
        scope = claims.get("scope") or []
        scopes = {word.removeprefix(SCOPE_PREFIX) for word in (scope.split() if isinstance(scope, str) else scope)}
        issued, expires = (int(claims[name]) if name in claims else None for name in ("iat", "exp"))
        names = claims.get("sub"), claims.get("iss"), header.get("kid"), claims.get("jti") or None
        identity, issuer, key, jti = (None if name is None else str(name) for name in names)
        return Token(identity, tuple(sorted(scopes)), issuer, key, jti, issued, expires, text)
    return None
