"""What each daemon lets us do."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Annotated, TypedDict

from ..._base import human
from ..._base.errors import InputError, PoolOpsError
from ..._base.jwt import Token
from ..._base.times import iso_time
from ..._declare.front_ends import Command
from ..._declare.operations import Context, Operation
from ..._declare.results import Doc
from ..._declare.views import OK, WARNING, Column, Table, View
from ..._io.pool.daemons import Daemon
from ..._io.pool.diagnosis import ask
from ..._io.pool.options import PoolOptions
from ..._io.pool.pool import Pool
from ..._io.pool.running import Reached, on_pool
from ..._io.pool.tokens import token_expiry

_LEVELS = {"read": "READ", "write": "WRITE", "administer": "ADMINISTRATOR"}
_ANONYMOUS = "unauthenticated@unmapped"


class Access(TypedDict):
    name: Annotated[str, Doc("A collector's address or a schedd's name.")]
    type: Annotated[str, Doc("V(collector) or V(schedd).")]
    version: Annotated[str | None, Doc("Its HTCondor version, or null if it would not say.")]
    identity: Annotated[str | None, Doc("Whom it takes you for, or null if authentication failed.")]
    read: Annotated[bool, Doc("Whether you may read.")]
    write: Annotated[bool, Doc("Whether you may write.")]
    administer: Annotated[bool, Doc("Whether you may administer it.")]
    token_expires: Annotated[str | None, Doc("When the token expires, in UTC. Null if it never does, or without one.")]
    reason: Annotated[str | None, Doc("Why the first permission that you lack was refused, or null.")]


class AccessResult(Reached):
    daemons: Annotated[list[Access], Doc("One entry for each daemon that could be reached.")]


def examine_access(pool: Pool, _request: PoolOptions, _context: Context) -> AccessResult:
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
        pool.incomplete.add("the schedds", "were not examined", str(error))
        schedds = []
    examined = pool.attempt(schedds, lambda daemon: _examine(daemon, "schedd", tokens))
    return {"daemons": [*collectors.values(), *examined.values()]}


def _examine(daemon: Daemon, kind: str, given: Sequence[Token]) -> Access:
    verdicts = {key: ask(daemon.address, level) for key, level in _LEVELS.items()}
    best = max(verdicts.values(), key=lambda verdict: verdict.allowed)
    # Many pools let anybody read, and ask who we are only for more.
    identity = next((v.identity for v in verdicts.values() if v.identity not in (None, _ANONYMOUS)), best.identity)
    version = re.search(r"\d+\.\d+\.\d+", best.version or daemon.version)
    expires = token_expiry(given, identity, best.trust_domain)
    return {
        "name": daemon.name,
        "type": kind,
        "version": version[0] if version else None,
        "identity": identity,
        "read": verdicts["read"].allowed,
        "write": verdicts["write"].allowed,
        "administer": verdicts["administer"].allowed,
        "token_expires": None if expires is None else iso_time(expires),
        "reason": next((verdict.refusal for verdict in verdicts.values() if verdict.refusal), None),
    }


def _view(result: AccessResult, _request: PoolOptions, _check: bool) -> View:
    daemons = result["daemons"]
    allowed = (f"{key} {sum(bool(daemon.get(key)) for daemon in daemons)}" for key in _LEVELS)
    columns = [
        *(Column(key, key.capitalize()) for key in ("name", "type", "version", "identity")),
        *(Column(key, key.capitalize(), human.yes_or_no) for key in _LEVELS),
        Column("token_expires", "Token expires", human.local_time, optional=True),
        Column("reason", below=True),
    ]
    return View(
        f"Of {human.plural(len(daemons), 'daemon')}, you may {human.listed(list(allowed))}.",
        [Table("", daemons, columns)],
        level=OK if all(daemon["read"] for daemon in daemons) else WARNING,
    )


ACCESS_INFO = Operation(
    "access_info",
    PoolOptions,
    AccessResult,
    run=on_pool(examine_access, any_token=True, keep_partial=False),
    view=_view,
    summary="Show what HTCondor daemons let you do",
    description=[
        "Asks each collector and each schedd in scope whom it takes you for and what it allows.",
        "A denial or an expired token is reported, not a failure, so use this when anything else is turned away.",
        "Permission to write lets you change your own jobs. For other people's jobs the schedd must also list you in "
        "C(QUEUE_SUPER_USERS).",
    ],
    added="0.1.0",
)
ACCESS = Command(
    "access",
    ACCESS_INFO,
    "Show whom the daemons take you for, and what they allow",
    [("Try a token", "poolops access --collectors cm.example.org --condor-token-file admin.token")],
)
