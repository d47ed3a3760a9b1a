"""What the operation `token` takes and returns. No error here quotes a token."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base.errors import InputError, excerpt, spelled
from ...._base.inputs import positive
from ...._base.jwt import SCOPE_PREFIX, Token
from ...._base.texts import nearest
from ...._base.times import LAST_TIME, duration, iso_time
from ...._declare.kinds import Choice, Duration, FilePath, Flag, Line, Names, Raw, Secret, Text
from ...._declare.options import option
from ...._declare.results import Doc
from ...._io.host.token_folder import idtoken

SCOPES = (
    *("READ", "WRITE", "ADMINISTRATOR", "CONFIG", "DAEMON", "NEGOTIATOR"),
    *("ADVERTISE_MASTER", "ADVERTISE_SCHEDD", "ADVERTISE_STARTD"),
)
# The lifetime of a token that does not expire
NEVER = 0
_MAX_LIFETIME = 100 * 365 * 86400


class Described(TypedDict):
    identity: Annotated[str | None, Doc("Whom the token stands for.")]
    scopes: Annotated[list[str], Doc("What it is limited to. With none, it may do all that its identity may.")]
    issuer: Annotated[str | None, Doc("The trust domain whose daemons take it.")]
    key: Annotated[str | None, Doc("The name of the key that signed it.")]
    id: Annotated[
        str | None, Doc("Its C(jti), by which C(SEC_TOKEN_REVOCATION_EXPR) can revoke it, or null. It is no secret.")
    ]
    expires: Annotated[str | None, Doc("When it expires, in UTC, or null if it never does.")]


def described(token: Token) -> Described:
    return {
        "identity": token.identity,
        "scopes": list(token.scopes),
        "issuer": token.issuer,
        "key": token.key,
        "id": token.id,
        "expires": None if token.expires is None else iso_time(max(0, min(token.expires, LAST_TIME))),
    }


def parse_scopes(typed: Sequence[str]) -> tuple[str, ...]:
    """condor_token_create takes any word, and makes a token that lacks the scope."""
    if not typed:
        raise InputError("is an empty list; name a scope, or give all for a token without limits")
    if [word.lower() for word in typed] == ["all"]:
        return ()
    scopes = {word.upper().removeprefix(SCOPE_PREFIX.upper()) for word in typed}
    if unknown := sorted(scopes - set(SCOPES)):
        close = nearest(unknown[0], SCOPES)
        advice = f"did you mean {close[0]}?" if close else f"the scopes are {', '.join(SCOPES)}"
        raise InputError(f"{excerpt(unknown[0][:30])} is no scope; {advice}")
    return tuple(sorted(scopes))


def _identity(text: str) -> str:
    if text.strip().startswith("eyJ"):
        raise InputError("looks like a token; give the name that the token is to stand for")
    if not re.fullmatch(r"\w[\w.+/-]{0,199}(@[\w.:-]{1,253})?", text.strip(), re.ASCII):
        raise InputError(f"{excerpt(text)} is not of the form alice@example.org")
    return text.strip()


def _lifetime(value: object) -> int:
    """condor_token_create would take 30d for 30 seconds, and a negative number for no end."""
    if str(value).strip().lower() == "never":
        return NEVER
    seconds = positive(duration(value))
    if seconds > _MAX_LIFETIME:
        raise InputError("may be 100 years at most; for a token that does not expire, give never")
    return seconds


def _key_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", text.strip(), re.ASCII):
        raise InputError("must be the name of a file in SEC_PASSWORD_DIRECTORY, such as POOL")
    return text.strip()


def _token(text: str) -> Token:
    token = idtoken(text.lstrip("\ufeff").strip())
    if token is None or not token.is_whole:
        raise InputError("is not one whole IDTOKEN")
    return token


@dataclass(frozen=True)
class TokenClaims:
    identity: str = option(
        Text.then(_identity, "USER@DOMAIN"),
        required=True,
        doc="Whom the token stands for, such as V(condor@example.org). The domain may be left out where "
        "C(UID_DOMAIN) is the token's issuer.",
    )
    path: str = option(
        FilePath,
        required=True,
        question="The token's file, such as /etc/condor/tokens.d/pool",
        doc="The token's file, which holds only this token. Missing folders are made with mode 0700.",
    )
    scopes: tuple[str, ...] | None = option(
        Names.then(parse_scopes),
        refuse_null=True,
        question="Scopes (all for no limit; empty to keep them)",
        doc=f"Limit the token to some of {', '.join(f'V({scope})' for scope in SCOPES)}. With V(all) it may do all "
        "that its identity may. By default it has the scopes of the present token, and a first one has all.",
    )
    lifetime: int | None = option(
        Raw.then(_lifetime, "DURATION"),
        refuse_null=True,
        doc="How long a new token lasts, such as V(30d), or V(never) for no end. By default as long as the "
        "present token was made to, and a first one has no end.",
    )
    renew_before: int | None = option(
        Duration, doc="Renew a token that has less than this left; by default a third of O(lifetime)."
    )
    owner: str | None = option(
        Line.then(str, "ACCOUNT"),
        doc="The account to which the file belongs; by default its present owner, or else the one that runs the task. "
        "HTCondor reads a token only for its file's owner, which for daemons is root.",
    )
    key: str | None = option(
        Text.then(_key_name, "NAME"),
        doc="The name of the signing key; by default that of the present token, or else V(POOL).",
    )
    force: bool = option(
        Flag,
        False,
        added="0.3.0",
        doc="Replace a token of another issuer, which cannot be made again here, or one whose claims cannot be read.",
    )

    def __post_init__(self) -> None:
        if self.lifetime is not None:
            self.require_time_to_renew(self.lifetime)

    def require_time_to_renew(self, lifetime: int) -> None:
        if self.renew_before is not None and self.renew_before >= lifetime:
            raise InputError(
                f"{spelled('renew_before')} needs a {spelled('lifetime')} that is longer, or every run would renew.",
                "renew_before",
            )


@dataclass(frozen=True)
class TokenRequest(TokenClaims):
    prove_with: str = option(
        Choice("none", "collector", "schedd"),
        "none",
        doc=[
            "Before a new token is written, have one of this host's collectors, or its schedd, authenticate it and "
            "grant each of its scopes. If that fails, the present token stays.",
            "A token without scopes must get C(READ), and all that the one that it replaces gets.",
        ],
    )
    issuer: str | None = option(
        Text,
        doc="For a token that another host signs: that host's C(TRUST_DOMAIN). Check mode then tells, without the key, "
        "whether a token is due, and O(new_token) brings it.",
    )
    new_token: Token | None = option(
        Secret.then(_token), doc="A token with these claims, to write if one is due, in place of signing one here."
    )


class _Changes(TypedDict, total=False):
    changed: bool
    diff: dict[str, str]


class TokenResult(Described, _Changes):
    path: Annotated[str, Doc("The token's file.")]
    owner: Annotated[str, Doc("The account to which it belongs.")]
    renewed: Annotated[bool, Doc("Whether a new token was written, or in check mode would be.")]
    reason: Annotated[str | None, Doc("Why the token or its file was changed, or null if it was not.")]
    proved: Annotated[bool, Doc("Whether a daemon was shown a new token in this run, and took it.")]
    ignored_because: Annotated[
        str | None,
        Doc(
            "Why HTCondor would not use the token, as when another comes before it. Null if it would, and for a file "
            "outside the folders in which HTCondor looks."
        ),
    ]
