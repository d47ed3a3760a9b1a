"""IDTOKENS: reading their files, and handing them to the bindings without a file on disk."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..._base.errors import InputError
from ..._base.files import scratch_folder
from ..._base.jwt import Token, claims_of
from .bindings import htcondor

_MAX_FILE = 2**20


def parse_tokens(text: str) -> list[Token]:
    """The tokens in the contents of a token file: one a line, # for comments."""
    lines = [line.strip() for line in text.lstrip("\ufeff").splitlines()]
    tokens = [_parse(line) for line in lines if line and not line.startswith("#")]
    if not tokens:
        raise InputError("is empty; give a token, or leave out both the option and POOLOPS_CONDOR_TOKEN")
    return tokens


def read_token_file(path: str) -> list[Token]:
    """No error quotes the path, since people put the token itself there by mistake."""
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            text = file.read(_MAX_FILE)
    except OSError as error:
        raise InputError(f"the file cannot be read: {error.strerror}") from None
    try:
        return parse_tokens(text)
    except InputError:
        raise InputError("the file must hold IDTOKENS, one a line, as condor_token_create writes them") from None


def _parse(line: str) -> Token:
    if (token := claims_of(line)) and not line.endswith("."):
        return token
    raise InputError("is not an IDTOKEN. Give the line that condor_token_create printed, not the name of its file.")


def tokens_in(folder: str) -> list[Token]:
    tokens = []
    for path in sorted(Path(os.path.expanduser(folder)).glob("*")):
        with suppress(OSError, UnicodeDecodeError, InputError):
            tokens += parse_tokens(path.read_text())
    return tokens


@contextmanager
def token_directory(tokens: Sequence[Token]) -> Iterator[tuple[str, int]]:
    """A folder for SEC_TOKEN_DIRECTORY, and the descriptor that a process needs in order to use it.

    The folder holds only a link to a nameless file in memory, so even `kill -9` leaves no token behind.
    """
    memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryFile(dir=memory) as file, scratch_folder() as folder:
        file.write("".join(f"{token.text}\n" for token in tokens).encode())
        file.flush()
        os.symlink(f"/proc/self/fd/{file.fileno()}", f"{folder}/token")
        yield folder, file.fileno()


_TOKEN_FOLDERS = {"SEC_TOKEN_DIRECTORY": "~/.condor/tokens.d", "SEC_TOKEN_SYSTEM_DIRECTORY": "/etc/condor/tokens.d"}


def token_expiry(given: Sequence[Token], identity: str | None, trust_domain: str | None) -> float | None:
    """When the token that this daemon takes expires: the first live one of its trust domain, as HTCondor picks."""
    tokens = list(given) or [
        token
        for setting, default in _TOKEN_FOLDERS.items()
        for token in tokens_in(htcondor().param.get(setting) or default)
        if token.identity == identity
    ]
    fitting = [token for token in tokens if token.issuer == trust_domain] or tokens
    live = [token for token in fitting if token.expires is None or token.expires > time.time()]
    return (live or fitting)[0].expires if fitting else None
