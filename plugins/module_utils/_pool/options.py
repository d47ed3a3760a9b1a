"""The options with which every plugin reaches a pool."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, excerpt, option
from .._inputs import positive, words
from .._times import duration
from .tokens import Token, parse_tokens

_ADDRESS = re.compile(r"<?(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(?P<port>\d{1,5}))?(?P<extra>\?[^\s>]*)?>?", re.ASCII)
_MAX_TIMEOUT = 86400


@dataclass(frozen=True)
class PoolOptions:
    collectors: list[str] | None
    schedds: list[str] | None
    exclude_schedds: list[str]
    tokens: list[Token]
    params: dict[str, str]
    timeout: int
    on_unreachable: str

    @classmethod
    def from_options(cls, options: Mapping[str, Any]) -> PoolOptions:
        with option("collectors"):
            collectors = None if options["collectors"] is None else _collectors(options["collectors"])
        with option("schedds"):
            schedds = None if options["schedds"] is None else words(options["schedds"])
        with option("exclude_schedds"):
            excluded = words(options["exclude_schedds"] or [])
        with option("condor_token"):
            tokens = [] if options["condor_token"] is None else parse_tokens(options["condor_token"])
        with option("condor_params"):
            params = dict(_setting(name, value) for name, value in (options["condor_params"] or {}).items())
        with option("timeout"):
            timeout = positive(duration(options["timeout"]))
            if timeout > _MAX_TIMEOUT:
                raise InputError("may be one day at most")
        return cls(collectors, schedds, excluded, tokens, params, timeout, options["on_unreachable"])


def split_address(address: str) -> tuple[str, int, str]:
    """Host, port and the ?sock=... part of host[:port] or of HTCondor's own <host:port?...>."""
    match = _ADDRESS.fullmatch(address)
    port = int(match["port"] or 9618) if match else 0
    if not match or not 0 < port < 65536:
        raise InputError(f"{excerpt(address)} is not of the form host or host:port")
    return match["host"].strip("[]"), port, match["extra"] or ""


def _collectors(value: object) -> list[str]:
    collectors = words(value)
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
