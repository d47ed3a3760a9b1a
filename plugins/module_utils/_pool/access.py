"""What each daemon lets us do."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._errors import InputError, PoolOpsError
from .._rows import Row
from .._times import iso_time
from .bindings import htcondor
from .daemons import Daemon
from .diagnosis import ask
from .pool import Pool
from .tokens import Token, tokens_in

_LEVELS = {"read": "READ", "write": "WRITE", "administer": "ADMINISTRATOR"}
_ANONYMOUS = "unauthenticated@unmapped"
_TOKEN_FOLDERS = {"SEC_TOKEN_DIRECTORY": "~/.condor/tokens.d", "SEC_TOKEN_SYSTEM_DIRECTORY": "/etc/condor/tokens.d"}


def access_info(pool: Pool, _options: Mapping[str, Any]) -> Row:
    """A denial is an answer here, not a failure."""
    tokens = pool.options.tokens
    try:
        pool.require_live_token()
    except InputError as error:
        pool.warnings.append(str(error))
    collectors = pool.serve(pool.collectors(), lambda daemon: _examine(daemon, "collector", tokens))
    readable = [Daemon(name, name) for name, found in collectors.items() if found["read"]]
    try:
        schedds = pool.schedds(readable)
    except PoolOpsError as error:
        if isinstance(error, InputError) and pool.options.schedds:
            raise
        pool.warnings.append(f"No schedd was examined. {error}")
        schedds = []
    examined = pool.attempt(schedds, lambda daemon: _examine(daemon, "schedd", tokens))
    return {"daemons": [*collectors.values(), *examined.values()]}


def _examine(daemon: Daemon, kind: str, given: Sequence[Token]) -> Row:
    verdicts = {key: ask(daemon.address, level) for key, level in _LEVELS.items()}
    best = max(verdicts.values(), key=lambda verdict: verdict.allowed)
    # Many pools let anybody read, and ask who we are only for more.
    identity = next((v.identity for v in verdicts.values() if v.identity not in (None, _ANONYMOUS)), best.identity)
    version = re.search(r"\d+\.\d+\.\d+", best.version or daemon.version)
    expires = _expiry(given, identity, best.trust_domain)
    return {
        "name": daemon.name,
        "type": kind,
        "version": version and version[0],
        "identity": identity,
        **{key: verdict.allowed for key, verdict in verdicts.items()},
        "token_expires": None if expires is None else iso_time(expires),
        "reason": next((verdict.refusal for verdict in verdicts.values() if verdict.refusal), None),
    }


def _expiry(given: Sequence[Token], identity: str | None, trust_domain: str | None) -> float | None:
    """When the token that this daemon takes expires: the first live one of its trust domain, as HTCondor picks."""
    tokens = list(given) or [
        token
        for setting, default in _TOKEN_FOLDERS.items()
        for token in tokens_in(htcondor().param.get(setting) or default)
        if token.subject == identity
    ]
    fitting = [token for token in tokens if token.issuer == trust_domain] or tokens
    live = [token for token in fitting if token.expires is None or token.expires > time.time()]
    return (live or fitting)[0].expires if fitting else None
