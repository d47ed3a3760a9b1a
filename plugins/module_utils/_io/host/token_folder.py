"""Which tokens of a folder HTCondor uses. These are the rules of findTokens in its condor_auth_passwd.cpp."""

from __future__ import annotations

import os
import pwd
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from ..._base.errors import InputError, PoolOpsError, excerpt, spelled
from ..._base.jwt import Token, claims_of
from .folder import explained
from .tools import knob

MAX_FILE_BYTES = 2**20


def idtoken(line: str) -> Token | None:
    """None for a line that HTCondor would not take for a token."""
    token = claims_of(line)
    return token if token and None not in (token.identity, token.issuer, token.key) else None


def token_lines(content: bytes) -> list[tuple[int, str]]:
    """The lines of a token file that are neither blank nor comments, with their numbers."""
    lines = enumerate((line.strip().decode(errors="replace") for line in content.split(b"\n")), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


class Account(NamedTuple):
    name: str
    uid: int
    gid: int
    home: str


def account_of(user: str | int) -> Account:
    """By name or number. A number need not have a name, as in a container."""
    is_number = str(user).isdecimal() and int(user) < 2**32 - 1
    with suppress(KeyError, ValueError):
        found = pwd.getpwuid(int(user)) if is_number else pwd.getpwnam(str(user))
        return Account(found.pw_name, found.pw_uid, found.pw_gid, found.pw_dir)
    if not is_number:
        raise InputError(f"{spelled('owner')}: this host has no account {excerpt(user)}", "owner")
    return Account(str(user), int(user), int(user), "/")


def trust_domain() -> str:
    domain = knob("TRUST_DOMAIN")
    if not domain:
        raise PoolOpsError("HTCondor is not installed here, or not on PATH: condor_config_val gives no TRUST_DOMAIN.")
    return domain


def folder_of(account: Account) -> str:
    """The only one in which the account's tools and daemons look."""
    usual = knob("SEC_TOKEN_SYSTEM_DIRECTORY") if account.uid == 0 else f"{account.home}/.condor/tokens.d"
    return knob("SEC_TOKEN_DIRECTORY") or usual or "/etc/condor/tokens.d"


def signing_key_path(key: str) -> str:
    return (
        knob("SEC_TOKEN_POOL_SIGNING_KEY_FILE") if key == "POOL" else f"{knob('SEC_PASSWORD_DIRECTORY')}/{key}"
    ) or ""


def why_unread(path: str, account: Account) -> str | None:
    """Why HTCondor would not read a token or a key from this file for the account, or None if it would."""
    try:
        status = os.stat(path)
    except OSError as error:
        return f"It cannot be read: {error.strerror}."
    if not stat.S_ISREG(status.st_mode):
        return "It is no regular file."
    if status.st_uid != account.uid:
        return f"It belongs to {account_of(status.st_uid).name}, and must belong to {account.name}."
    if status.st_mode & 0o077:
        return f"Its mode is {stat.S_IMODE(status.st_mode):04o}, and must be 0600."
    return None


@dataclass(frozen=True)
class Candidate:
    """A token, or a file that holds none. `used` says that HTCondor would present it to a daemon of its issuer.

    `is_unknown` says that we may not read the file, although HTCondor might for its account.
    """

    path: str
    line: int | None
    token: Token | None
    used: bool
    reason: str
    is_unknown: bool = False


def survey(folder: str, account: Account, planned: Mapping[str, Token] | None = None) -> list[Candidate]:
    """Everything in the folder, in the order in which HTCondor reads it. `planned` has files as they are to be."""
    planned = planned or {}
    names: list[str] = []
    with explained(folder, "read"), suppress(FileNotFoundError):
        names = os.listdir(folder)
    excluded = _excluded_names()
    candidates = []
    for name in sorted({*names, *planned}, key=os.fsencode):
        path = os.path.join(folder, name)
        by_name = "Its name matches LOCAL_CONFIG_DIR_EXCLUDE_REGEXP." if excluded.search(name) else None
        if name in planned:
            candidates.append(Candidate(path, 1, planned[name], not by_name, by_name or ""))
        else:
            candidates += _in_file(path, by_name, account)
    return _ranked(candidates)


def reason_to_ignore(path: str, token: Token, account: Account) -> str | None:
    """Why HTCondor would not use this token from a file in its folder, or None."""
    folder, name = os.path.split(path)
    [found] = [found for found in survey(folder, account, {name: token}) if found.path == path]
    return None if found.used else found.reason


def _excluded_names() -> re.Pattern[str]:
    pattern = knob("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP")
    if pattern is None:
        raise PoolOpsError("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP is empty, with which HTCondor reads no token at all.")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise PoolOpsError(f"LOCAL_CONFIG_DIR_EXCLUDE_REGEXP cannot be evaluated here: {error}.") from None


def _in_file(path: str, by_name: str | None, account: Account) -> list[Candidate]:
    why_ignored = by_name or why_unread(path, account)
    try:
        os.stat(path)
        content = read_regular_file(path)
    except OSError as error:
        is_denied = isinstance(error, PermissionError) and os.geteuid() != account.uid
        is_unknown = is_denied and not by_name and not (why_ignored and os.path.exists(path))
        return [Candidate(path, None, None, False, why_ignored or f"It cannot be read: {error.strerror}.", is_unknown)]
    tokens = [(number, token) for number, line in token_lines(content) if (token := idtoken(line))]
    if not tokens:
        has_mark = content.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        lack = "It begins with a byte order mark, which hides its token." if has_mark else "It holds no token."
        return [Candidate(path, None, None, False, why_ignored or lack)]
    return [Candidate(path, number, token, not why_ignored, why_ignored or "") for number, token in tokens]


def read_regular_file(path: str) -> bytes:
    """The start of it. Anything else, such as a named pipe, counts as empty."""
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(MAX_FILE_BYTES)


def daemon_of(path: str) -> str | None:
    """The daemon that reads a file of this name before all others."""
    named = re.fullmatch(r"(\w+)_auto_generated_token", os.path.basename(path).lower())
    return named[1] if named else None


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Of the tokens of one issuer the first wins, whether or not it has expired."""
    winners: dict[str | None, Candidate] = {}
    ranked = []
    for found in candidates:
        if not (found.used and found.token):
            ranked.append(found)
            continue
        first = winners.setdefault(found.token.issuer, found)
        daemon = daemon_of(found.path)
        if first is found:
            reason = f"It is the first token of {found.token.issuer}."
        elif daemon:
            reason = f"Only the {daemon} uses it, which reads this file first."
        else:
            key = cast("Token", first.token).key
            place = f"Line {first.line}" if first.path == found.path else os.path.basename(first.path)
            keys_differ = key != found.token.key
            exception = f" It is used only with a daemon that lacks the key {key}." if keys_differ else ""
            reason = f"{place} comes first, with a token of the same issuer.{exception}"
        ranked.append(replace(found, used=first is found or bool(daemon), reason=reason))
    return ranked
