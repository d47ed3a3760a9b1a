"""The operation `token_info`: which of this host's tokens HTCondor would use."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Annotated, TypedDict

from ...._base import human
from ...._base.errors import InputError, spelled
from ...._base.jwt import Token
from ...._declare.front_ends import Command
from ...._declare.kinds import FilePath, Line
from ...._declare.operations import Context, Operation
from ...._declare.options import option
from ...._declare.results import Doc
from ...._declare.views import CRITICAL, OK, Column, Table, View
from ...._io.host.token_folder import (
    Candidate,
    account_of,
    daemon_of,
    folder_of,
    signing_key_path,
    survey,
    trust_domain,
    why_unread,
)
from .request import Described, described


@dataclass(frozen=True)
class TokenInfoRequest:
    owner: str | None = option(
        Line.then(str, "ACCOUNT"),
        doc="The account whose tokens to look at; by default the one that runs the task. Daemons use those of root.",
    )
    path: str | None = option(
        FilePath,
        doc="A folder to look at in place of the account's own, which is C(SEC_TOKEN_DIRECTORY) if that is set, and "
        "else C(SEC_TOKEN_SYSTEM_DIRECTORY) for root and C(~/.condor/tokens.d) for others. A file is judged "
        "as one of its folder.",
    )


class Entry(Described):
    path: Annotated[str, Doc("The file.")]
    line: Annotated[int | None, Doc("The token's line, or null for a file in which none was found.")]
    used: Annotated[bool, Doc("Whether HTCondor would present it to a daemon of its issuer, even if it has expired.")]
    expired: Annotated[bool, Doc("Whether it has expired.")]
    damaged: Annotated[bool, Doc("Whether its signature is cut short or too long, so that no daemon takes it.")]
    reason: Annotated[str, Doc("Why it is used or ignored.")]


class TokenInfoResult(TypedDict):
    tokens: Annotated[
        list[Entry], Doc("Each token, and each file without one, in the order in which HTCondor reads them.")
    ]
    folder: Annotated[str, Doc("The folder that was read.")]
    owner: Annotated[str, Doc("The account for which it was read.")]
    trust_domain: Annotated[str, Doc("This host's C(TRUST_DOMAIN), which is the issuer of the tokens that it signs.")]
    can_sign: Annotated[
        bool,
        Doc(
            "Whether the account can read the signing key C(POOL). With no token, its tools then make one of their own."
        ),
    ]


def token_info(request: TokenInfoRequest, context: Context) -> TokenInfoResult:
    domain, account = trust_domain(), account_of(request.owner or os.getuid())
    folder = request.path or folder_of(account)
    if request.path and not os.path.exists(folder):
        raise InputError(f"{spelled('path')} must be a token's file or a folder of them, and is neither.", "path")
    # Whether a file's token is used depends on the files beside it.
    folder, name = os.path.split(os.path.abspath(folder)) if os.path.isfile(folder) else (folder, "")
    candidates = survey(folder, account)
    for found in (found for found in candidates if found.is_unknown):
        context.incomplete.add(
            _entry(found)["path"], "could not be read", f"a token there may come first; run this as {account.name}"
        )
    entries = [
        _entry(found) for found in candidates if not found.is_unknown and name in ("", os.path.basename(found.path))
    ]
    for entry in filter(_blocks, entries):
        fault = "is damaged" if entry["damaged"] else f"expired at {entry['expires']}"
        context.warn(f"HTCondor uses the token in {entry['path']}, which {fault}. Renew it in place, or remove it.")
    return {
        "tokens": entries,
        "folder": folder,
        "owner": account.name,
        "trust_domain": domain,
        "can_sign": why_unread(signing_key_path("POOL"), account) is None,
    }


def _entry(found: Candidate) -> Entry:
    token = found.token or Token()
    return {
        "path": os.fsencode(found.path).decode(errors="replace"),
        "line": found.line,
        **described(token),
        "used": found.used,
        "expired": token.expires is not None and token.expires <= time.time(),
        "damaged": found.token is not None and not token.is_whole,
        "reason": os.fsencode(found.reason).decode(errors="replace"),
    }


def _blocks(entry: Entry) -> bool:
    """Such a token fails, and keeps the later ones from being tried."""
    return entry["used"] and (entry["expired"] or entry["damaged"])


def token_info_view(result: TokenInfoResult, _request: TokenInfoRequest, _check: bool) -> View:
    entries = result["tokens"]
    used, bad = [entry for entry in entries if entry["used"]], [entry for entry in entries if _blocks(entry)]
    headline = f"For {result['owner']}, HTCondor uses {human.plural(len(used), 'token')} in {result['folder']}"
    headline += f" and ignores {human.count(len(entries) - len(used))}" if len(used) < len(entries) else ""
    headline += f"; {human.plural(len(bad), 'used one is', 'used ones are')} expired or damaged." if bad else "."
    rows = [
        {
            **entry,
            "path": os.path.basename(entry["path"]),
            "used": ("used" if entry["used"] else "ignored")
            + (", damaged" if entry["damaged"] else ", expired" if entry["expired"] else ""),
            "scopes": entry["line"] and (" ".join(entry["scopes"]) or "all"),
            "expires": entry["line"] and (human.local_time(entry["expires"]) if entry["expires"] else "never"),
            "reason": entry["reason"] if not entry["used"] or daemon_of(entry["path"]) else None,
        }
        for entry in entries
    ]
    columns = [
        Column("path", "File"),
        Column("used", "State"),
        Column("identity", "Identity"),
        Column("issuer", "Issuer"),
    ]
    columns += [Column("scopes", "Scopes"), Column("expires", "Expires"), Column("reason", below=True)]
    own = f"{result['owner']} can read the signing key, so its tools make their own token if they find none."
    return View(
        headline,
        [Table("", rows, columns)],
        [own] if result["can_sign"] else [],
        level=CRITICAL if bad else OK,
        csv=Table("", entries, [Column(key) for key in Entry.__annotations__]),
    )


TOKEN_INFO = Operation(
    "token_info",
    TokenInfoRequest,
    TokenInfoResult,
    run=token_info,
    view=token_info_view,
    summary="Say which of a host's IDTOKENS HTCondor would use",
    description=[
        "Runs on the host, and needs only HTCondor's own tools there. It returns what tokens say of themselves, and "
        "never a token.",
        "HTCondor uses the first token of each issuer, in the order of the files' names, even if that one has expired. "
        "It passes over a file that belongs to another account, or that others may read, without a word.",
        "No daemon is asked, so a token that was revoked, or whose key was replaced, is not told from a good one. "
        "M(poolops.htcondor.access_info) asks the daemons.",
    ],
)
TOKENS_COMMAND = Command(
    "tokens",
    TOKEN_INFO,
    "Show which of this host's tokens HTCondor uses or ignores, and why",
    examples=[("See your own tokens", "poolops tokens"), ("As root, see a user's", "poolops tokens --owner alice")],
)
