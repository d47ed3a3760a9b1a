"""The options with which every plugin reaches a pool."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..._base.errors import InputError, excerpt
from ..._base.inputs import positive
from ..._base.jwt import Token
from ..._declare.kinds import Choice, Duration, FilePath, Names, Secret, Settings
from ..._declare.options import option
from .tokens import parse_tokens, read_token_file

_ADDRESS = re.compile(r"<?(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(?P<port>\d{1,5}))?(?P<extra>\?[^\s>]*)?>?", re.ASCII)
_MAX_TIMEOUT = 86400


def split_address(address: str) -> tuple[str, int, str]:
    """Host, port and the ?sock=... part of host[:port] or of HTCondor's own <host:port?...>."""
    match = _ADDRESS.fullmatch(address)
    port = int(match["port"] or 9618) if match else 0
    if not match or not 0 < port < 65536:
        raise InputError(f"{excerpt(address)} is not of the form host or host:port")
    return match["host"].strip("[]"), port, match["extra"] or ""


def _collectors(collectors: list[str]) -> list[str]:
    if not collectors:
        raise InputError("is an empty list; name a collector, or leave the option out to use this host's own")
    for address in collectors:
        split_address(address)
    return collectors


def _setting(name: object, value: object) -> tuple[str, str]:
    if not re.fullmatch(r"[A-Za-z_][\w.]*", str(name), re.ASCII):
        raise InputError(f"{excerpt(name)} is not the name of an HTCondor setting")
    text = ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    if isinstance(value, Mapping) or re.search("[\n\0]", text.strip()):
        raise InputError(f"the value of {name} must be one line of text")
    return str(name).upper(), text.strip()


def _timeout(seconds: int) -> int:
    if seconds > _MAX_TIMEOUT:
        raise InputError("may be one day at most")
    return positive(seconds)


Collectors = Names.then(_collectors, "HOSTS")
Tokens = Secret.then(parse_tokens)
CondorParams = Settings.then(lambda given: dict(_setting(name, value) for name, value in given.items()))
Timeout = Duration.then(_timeout)
BINDINGS = "htcondor >= 24.0 (the Python package), on Linux"
_ON_UNREACHABLE = (
    "What to do when some daemons give no answer or turn us away. It is always an error when all do, and only a "
    "warning when a redundant collector does."
)


@dataclass(frozen=True)
class PoolAccess:
    """Where the pool is, and how we are let in."""

    REQUIREMENTS: ClassVar[Sequence[str]] = (BINDINGS,)

    collectors: list[str] | None = option(
        Collectors,
        env="POOLOPS_COLLECTORS",
        keep_blank_env=True,
        doc=[
            "The pool's collectors, each as C(host) or C(host:port). All are asked, and an ad that several hold "
            "counts once.",
            "Falls back on the environment variable E(POOLOPS_COLLECTORS), then on the host's own HTCondor "
            "configuration.",
        ],
    )
    schedds: list[str] | None = option(
        Names,
        refuse_null=True,
        question="Schedds (names or globs; empty for all)",
        doc=[
            "Names or globs of the schedds to use. An entry that matches no schedd is an error.",
            "V(ap1) is enough for V(ap1@example.org) or V(ap1.example.org), if only one schedd is so called.",
            "By default every schedd that O(collectors) know. When O(collectors) is not set, listings and writes keep "
            "to the host's own schedd, as C(condor_q) does, and say so if the pool has others.",
        ],
    )
    exclude_schedds: Sequence[str] = option(
        Names, absent=(), doc="Names, short names or globs of schedds to leave out."
    )
    condor_token: Sequence[Token] = option(
        Tokens,
        absent=(),
        env="POOLOPS_CONDOR_TOKEN",
        keep_blank_env=True,
        doc=[
            "An IDTOKEN, or the contents of a token file. No other credential of the host is then tried.",
            "Falls back on the environment variable E(POOLOPS_CONDOR_TOKEN), then on the host's own credentials.",
        ],
    )
    condor_token_file: Sequence[Token] = option(
        FilePath.then(read_token_file, "FILE"),
        absent=(),
        added="0.2.0",
        doc="A file with an IDTOKEN, which is then the only credential that is tried. It wins over O(condor_token).",
    )
    condor_params: dict[str, str] | None = option(
        CondorParams, doc="HTCondor client settings for this call only, such as C(SEC_CLIENT_AUTHENTICATION_METHODS)."
    )
    timeout: int = option(
        Timeout,
        60,
        doc=[
            "The time allowed for each daemon, in seconds or in a form such as V(90min), V(1.5h), V(1d12h) or "
            "V(1:30:00). Up to 32 daemons are served at once.",
            "A write allows it for reading, for planning, and again for writing. Jobs are written in portions, and "
            "those whose portion would not end in time are left untouched and reported as C(failed).",
        ],
    )

    @property
    def tokens(self) -> Sequence[Token]:
        return self.condor_token_file or self.condor_token


@dataclass(frozen=True)
class PoolOptions(PoolAccess):
    """The base of a request that reads a pool."""

    on_unreachable: str = option(Choice("warn", "fail"), "warn", doc=_ON_UNREACHABLE)


@dataclass(frozen=True)
class WritePoolOptions(PoolOptions):
    """The base of a request that changes a pool."""

    on_unreachable: str = option(
        Choice("warn", "fail"), "fail", doc=[_ON_UNREACHABLE, "With V(fail), the daemons that answer are served first."]
    )
