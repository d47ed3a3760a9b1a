"""Keeping one token fresh. A new one can be tried on a daemon before it replaces one that may still work."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence

from ...._base import human
from ...._base.errors import InputError, PoolOpsError, spelled
from ...._base.jwt import Token
from ...._base.programs import ProgramError
from ...._declare.operations import Context
from ...._io.host.token_file import MODE, Present, TokenFile, owner_of
from ...._io.host.token_folder import (
    Account,
    account_of,
    folder_of,
    idtoken,
    reason_to_ignore,
    signing_key_path,
    trust_domain,
    why_unread,
)
from ...._io.host.tools import knob, run_tool
from ...._io.pool.tokens import token_directory
from .request import NEVER, SCOPES, TokenRequest, TokenResult, described

# With no token that fits, a tool that can read the signing key makes one of its own, and so succeeds.
_ONLY_THIS_TOKEN = {
    "_CONDOR_SEC_CLIENT_AUTHENTICATION": "REQUIRED",
    "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS": "IDTOKENS",
    "_CONDOR_SEC_PASSWORD_DIRECTORY": "/nonexistent",
    "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE": "/nonexistent",
}


def keep_token(request: TokenRequest, context: Context) -> TokenResult:
    owner = account_of(request.owner or owner_of(request.path))
    file = TokenFile(request.path, owner)
    present = file.read()
    old = present.token if present else None
    wanted = _wanted(request, present)
    due = why_due(present, wanted, request.renew_before)
    mending = _why_mend(present, owner) if present else None
    if present and present.token and present.mode & 0o044:
        context.warn(f"Others could read {file.path}. If they may have, revoke the token {present.token.id}.")
    token = old if old and not due else wanted
    if context.check:
        _warn_of_denials(file, request, context, wanted.key if due else None, bool(due or mending))
    elif due:
        token = _new_token(request, wanted)
        if request.prove_with != "none":
            prove(token, old, request.prove_with)
        file.write(token, present.comments if present else b"")
        written = file.read()
        if not written or (written.token, written.uid, written.mode) != (token, owner.uid, MODE):
            raise PoolOpsError(f"{file.path} is not as it was written. Does something else write it?")
    elif mending:
        file.mend()
    ignored = _why_ignored(file.path, token, owner)
    if ignored:
        context.warn(f"HTCondor does not use the token in {file.path}. {ignored}")
    result: TokenResult = {
        "changed": bool(due or mending),
        "path": file.path,
        "owner": owner.name,
        **described(token),  # type: ignore[typeddict-item]
        "renewed": bool(due),
        "reason": due or mending,
        "proved": bool(due) and request.prove_with != "none" and not context.check,
        "ignored_because": ignored,
    }
    if context.diff:
        result["diff"] = {"before": _in_diff(present), "after": _in_diff(Present(token, owner.uid, MODE))}
    return result


def _wanted(request: TokenRequest, present: Present | None) -> Token:
    """The claims of a token that is made now. Those that are not given are the present token's."""
    issuer, identity, now = request.issuer or trust_domain(), request.identity, int(time.time())
    if "@" not in identity:
        # condor_token_create would sign the bare name, which no ALLOW_ list matches.
        if (uid_domain := knob("UID_DOMAIN")) != issuer:
            raise InputError(
                f"{spelled('identity')}: {identity} needs a domain, "
                f"such as {identity}@{issuer} or {identity}@{uid_domain}.",
                "identity",
            )
        identity = f"{identity}@{issuer}"
    if present and not request.force and (loss := _why_irreplaceable(present, request, issuer)):
        raise PoolOpsError(
            f"{request.path} {loss}, and is left as it is. Name another file, or set {spelled('force')} to replace it."
        )
    old = (present and present.claims) or Token()
    scopes = old.scopes if request.scopes is None else request.scopes
    lifetime = _kept_lifetime(old) if request.lifetime is None else request.lifetime
    request.require_time_to_renew(lifetime)
    key = request.key or (old.key if old.issuer == issuer else "POOL")
    return Token(identity, scopes, issuer, key, issued=now, expires=None if lifetime == NEVER else now + lifetime)


def _why_irreplaceable(present: Present, request: TokenRequest, issuer: str) -> str | None:
    if present.content is None:
        return f"belongs to {account_of(present.uid).name}, so that what it holds is not known"
    if present.claims:
        theirs = present.claims.issuer
        return None if theirs == issuer else f"holds a token of {theirs}, not of {issuer}"
    if not present.is_empty and (request.scopes is None or request.lifetime is None):
        return f"holds a damaged token, whose {spelled('scopes')} and {spelled('lifetime')} are not both given"
    return None


def _kept_lifetime(old: Token) -> int:
    if old.lifetime is None:
        return NEVER
    if old.issued is None or old.lifetime <= 0:
        raise InputError(f"The present token does not say how long it was made to last. Give {spelled('lifetime')}.")
    return old.lifetime


def why_due(present: Present | None, wanted: Token, renew_before: int | None) -> str | None:
    """Why a new token is needed, or None."""
    if present is None:
        return "there was none"
    old = present.token
    if old is None or not old.is_whole:
        return "the file held no whole token that its owner could read"
    if difference := _difference(old, wanted):
        return f"the old one had {difference}"
    if old.expires is None or wanted.lifetime is None:
        return None
    left = old.expires - (wanted.issued or 0)
    if left <= 0:
        return f"the old one had expired {human.duration(-left)} before"
    is_expiring = left < (wanted.lifetime / 3 if renew_before is None else renew_before)
    return f"the old one had {human.duration(left)} left" if is_expiring else None


def _difference(token: Token, wanted: Token) -> str:
    """All in which the token is not as wanted, in words."""
    names = ("identity", "issuer", "key")
    found = [f"the {name} {getattr(token, name)}" for name in names if getattr(token, name) != getattr(wanted, name)]
    if token.scopes != wanted.scopes:
        found.append(f"the scopes {' '.join(token.scopes)}" if token.scopes else "all scopes")
    # condor_token_create reads the clock twice.
    if (token.lifetime is None) != (wanted.lifetime is None) or abs((token.lifetime or 0) - (wanted.lifetime or 0)) > 2:
        found.append("no end" if token.lifetime is None else f"a lifetime of {human.duration(token.lifetime)}")
    return human.listed(found)


def _why_mend(present: Present, owner: Account) -> str | None:
    if present.uid != owner.uid:
        return f"the file belonged to {account_of(present.uid).name}"
    return f"the file's mode was {present.mode:04o}" if present.mode != MODE else None


def _new_token(request: TokenRequest, wanted: Token) -> Token:
    token = request.new_token or _signed(wanted)
    if difference := _difference(token, wanted):
        raise PoolOpsError(f"The new token has {difference}, which is not what was asked for. Nothing was changed.")
    if token.expires is not None and token.expires <= time.time():
        raise PoolOpsError("The new token has already expired, by this host's clock. Nothing was changed.")
    return token


def _signed(wanted: Token) -> Token:
    if obstacle := _why_unable_to_sign(str(wanted.key)):
        raise PoolOpsError(obstacle)
    # Several scopes in one -authz would grant only the first.
    limits = [word for scope in wanted.scopes for word in ("-authz", scope)]
    limits += ["-lifetime", str(wanted.lifetime)] if wanted.lifetime else []
    done = run_tool("condor_token_create", "-identity", str(wanted.identity), "-key", str(wanted.key), *limits)
    token = idtoken(done.checked().text.strip())
    if token is None:
        raise PoolOpsError("condor_token_create printed something that is no token.")
    return token


def _why_unable_to_sign(key: str) -> str | None:
    path = signing_key_path(key)
    fault = why_unread(path, account_of(os.getuid()))
    return fault and (
        f"No token can be signed with the key {key} in {path}. {fault} Run this as root where the key is; the runbook "
        "renew_tokens serves other hosts from there."
    )


def _warn_of_denials(file: TokenFile, request: TokenRequest, context: Context, key: str | None, writes: bool) -> None:
    """`key` is the one that would sign, if a token is due."""
    if key and not (request.issuer or request.new_token) and (obstacle := _why_unable_to_sign(key)):
        context.warn(f"The write would be denied: {obstacle}")
    if writes and not file.is_writable():
        context.warn(f"The write would be denied: {file.path} cannot be changed. Does the task have become?")


def _why_ignored(path: str, token: Token, owner: Account) -> str | None:
    folder = os.path.dirname(path)
    if os.path.realpath(folder) == os.path.realpath(folder_of(owner)):
        return reason_to_ignore(path, token, owner)
    if os.path.basename(folder) == "tokens.d":
        return f"For its owner, {owner.name}, HTCondor looks only in {folder_of(owner)}."
    return None


def _in_diff(present: Present | None) -> str:
    if present is None:
        return ""
    claims = described(present.token or Token())
    facts = {**claims, "owner": account_of(present.uid).name, "mode": f"{present.mode:04o}"}
    return "".join(
        f"{name}: {' '.join(value) if isinstance(value, list) else value}\n" for name, value in facts.items() if value
    )


def prove(new: Token, old: Token | None, daemon: str) -> None:
    """An error unless this host's schedd, or one of its collectors, takes the token."""
    collectors = (knob("COLLECTOR_HOST") or "").replace(",", " ").split() if daemon == "collector" else []
    targets = {f"the collector {address}": ["-pool", address, "-type", "collector"] for address in collectors}
    faults = []
    for name, target in (targets or {f"this host's {daemon}": ["-type", daemon]}).items():
        fault = _fault(new, old, target)
        if fault is None:
            return
        faults.append(f"{name} {fault}")
    raise PoolOpsError(f"The new token was not proved, so nothing was changed: {'; '.join(faults)}.")


def _fault(new: Token, old: Token | None, target: Sequence[str]) -> str | None:
    for level in new.scopes or ["READ"]:
        if refusal := _refusal(new, level, target):
            return refusal
    # Many pools let anybody read, so READ alone would pass a token whose identity is mistyped.
    if old and not new.scopes and old.identity != new.identity:
        for level in SCOPES:
            if _refusal(new, level, target) and not _refusal(old, level, target):
                return f"grants {level} to the present token of {old.identity}, but not to {new.identity}"
    return None


def _refusal(token: Token, level: str, target: Sequence[str]) -> str | None:
    with token_directory([token]) as (folder, descriptor):
        settings = {**os.environ, **_ONLY_THIS_TOKEN, "_CONDOR_SEC_TOKEN_DIRECTORY": folder}
        try:
            done = run_tool("condor_ping", *target, "-verbose", level, environment=settings, descriptors=[descriptor])
        except ProgramError as error:
            return f"cannot be asked ({error})"
    if done.code:
        return _explained(done.complaint, token, level)
    facts = dict(re.findall(r"^([\w ]+): +(.*)$", done.text, re.MULTILINE))
    if facts.get("Remote Mapping") != token.identity:
        return f"takes it for {facts.get('Remote Mapping') or 'nobody'}, not for {token.identity}"
    return None if facts.get("Authorized") == "TRUE" else _explained("DENIED", token, level)


def _explained(said: str, token: Token, level: str) -> str:
    if "DENIED" in said:
        return f"does not grant {level} to {token.identity} (see its ALLOW_{level})"
    if "AUTHENTICATE" in said:
        return (
            f"does not accept it (is its TRUST_DOMAIN {token.issuer}, and is its key {token.key} the one that signed?)"
        )
    return f"cannot be asked ({said})"
