"""Trying a token on a daemon before it takes the place of one that may still work."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence

from ...._base.errors import PoolOpsError
from ...._base.programs import ProgramError, run_program
from ...._io.host.knobs import knob
from ...._io.pool.tokens import Token, token_directory
from .claims import SCOPES, IdToken

_PER_CALL = 30
# With no token that fits, a tool that can read the signing key makes one of its own, and so succeeds.
_ONLY_THIS_TOKEN = (
    "_CONDOR_SEC_CLIENT_AUTHENTICATION=REQUIRED",
    "_CONDOR_SEC_CLIENT_AUTHENTICATION_METHODS=IDTOKENS",
    "_CONDOR_SEC_PASSWORD_DIRECTORY=/nonexistent",
    "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE=/nonexistent",
)


def prove(new: IdToken, old: IdToken | None, daemon: str) -> None:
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


def _fault(new: IdToken, old: IdToken | None, target: Sequence[str]) -> str | None:
    for level in new.scopes or ["READ"]:
        if refusal := _refusal(new, level, target):
            return refusal
    # Many pools let anybody read, so READ alone would pass a token whose identity is mistyped.
    if old and not new.scopes and old.identity != new.identity:
        for level in SCOPES:
            if _refusal(new, level, target) and not _refusal(old, level, target):
                return f"grants {level} to the present token of {old.identity}, but not to {new.identity}"
    return None


def _refusal(token: IdToken, level: str, target: Sequence[str]) -> str | None:
    ping = shutil.which("condor_ping") or f"{knob('BIN')}/condor_ping"
    with token_directory([Token(token.text, token.issuer, token.identity, token.expires)]) as (folder, descriptor):
        settings = [*_ONLY_THIS_TOKEN, f"_CONDOR_SEC_TOKEN_DIRECTORY={folder}"]
        try:
            output = run_program(["env", *settings, ping, *target, "-verbose", level], _PER_CALL, [descriptor])
        except ProgramError as error:
            return _explained(str(error).partition(": ")[2] or "no answer in time", token, level)
    facts = dict(re.findall(r"^([\w ]+): +(.*)$", output.decode(errors="replace"), re.MULTILINE))
    if facts.get("Remote Mapping") != token.identity:
        return f"takes it for {facts.get('Remote Mapping') or 'nobody'}, not for {token.identity}"
    return None if facts.get("Authorized") == "TRUE" else _explained("DENIED", token, level)


def _explained(said: str, token: IdToken, level: str) -> str:
    if "DENIED" in said:
        return f"does not grant {level} to {token.identity} (see its ALLOW_{level})"
    if "AUTHENTICATE" in said:
        return (
            f"does not accept it (is its TRUST_DOMAIN {token.issuer}, and is its key {token.key} the one that signed?)"
        )
    return f"cannot be asked ({said})"
