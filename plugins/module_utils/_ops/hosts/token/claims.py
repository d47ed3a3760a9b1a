"""What an IDTOKEN says of itself, and which scopes it can have. No error here quotes a token."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, TypedDict

from ...._base.errors import InputError, excerpt
from ...._base.texts import nearest
from ...._base.times import LAST_TIME, iso_time
from ...._declare.results import Doc

SCOPES = (
    *("READ", "WRITE", "ADMINISTRATOR", "CONFIG", "DAEMON", "NEGOTIATOR"),
    *("ADVERTISE_MASTER", "ADVERTISE_SCHEDD", "ADVERTISE_STARTD"),
)
_SCOPE_PREFIX = "condor:/"
# The characters of an HS256 signature. HTCondor presents a token that was cut short, and is then refused.
_SIGNATURE_LENGTH = 43


class Described(TypedDict):
    identity: Annotated[str | None, Doc("Whom the token stands for.")]
    scopes: Annotated[list[str], Doc("What it is limited to. With none, it may do all that its identity may.")]
    issuer: Annotated[str | None, Doc("The trust domain whose daemons take it.")]
    key: Annotated[str | None, Doc("The name of the key that signed it.")]
    id: Annotated[
        str | None, Doc("Its C(jti), by which C(SEC_TOKEN_REVOCATION_EXPR) can revoke it, or null. It is no secret.")
    ]
    expires: Annotated[str | None, Doc("When it expires, in UTC, or null if it never does.")]


@dataclass(frozen=True)
class IdToken:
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
        return len(self.text.rpartition(".")[2]) == _SIGNATURE_LENGTH

    @property
    def lifetime(self) -> int | None:
        return None if self.expires is None else self.expires - (self.issued or 0)

    def described(self) -> Described:
        return {
            "identity": self.identity,
            "scopes": list(self.scopes),
            "issuer": self.issuer,
            "key": self.key,
            "id": self.id,
            "expires": None if self.expires is None else iso_time(max(0, min(self.expires, LAST_TIME))),
        }


def decode(line: str) -> IdToken | None:
    """None for a line that HTCondor would not take for a token."""
    match = re.fullmatch(r"([\w-]+)\.([\w-]+)\.[\w-]*", line, re.ASCII)
    if not match:
        return None
    with suppress(ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        header, claims = (json.loads(base64.urlsafe_b64decode(part + "==")) for part in match.groups())
        scopes = {scope.removeprefix(_SCOPE_PREFIX) for scope in claims.get("scope", "").split()}
        issued, expires = (int(claims[name]) if name in claims else None for name in ("iat", "exp"))
        identity, issuer, key = str(claims["sub"]), str(claims["iss"]), str(header["kid"])
        return IdToken(
            identity, tuple(sorted(scopes)), issuer, key, str(claims.get("jti", "")) or None, issued, expires, line
        )
    return None


def token_lines(content: bytes) -> list[tuple[int, str]]:
    """The lines of a token file that are neither blank nor comments, with their numbers."""
    lines = enumerate((line.strip().decode(errors="replace") for line in content.split(b"\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def parse_scopes(typed: Sequence[str]) -> tuple[str, ...]:
    """condor_token_create takes any word, and makes a token that lacks the scope."""
    if not typed:
        raise InputError("is an empty list; name a scope, or give all for a token without limits")
    if [word.lower() for word in typed] == ["all"]:
        return ()
    scopes = {word.upper().removeprefix(_SCOPE_PREFIX.upper()) for word in typed}
    if unknown := sorted(scopes - set(SCOPES)):
        close = nearest(unknown[0], SCOPES)
        advice = f"did you mean {close[0]}?" if close else f"the scopes are {', '.join(SCOPES)}"
        raise InputError(f"{excerpt(unknown[0][:30])} is no scope; {advice}")
    return tuple(sorted(scopes))
