"""The options of `poolops watch`. Its flags, its help, its --config and the role's variables follow from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._base.errors import InputError
from ..._base.sizes import has_size_unit, size_in_unit_of
from ..._declare.kinds import Choice, Count, Duration, Flag, Names, Number, Raw, RawList, Secret, Text
from ..._declare.options import option
from ..._io.search.libraries import BACKENDS

# The shorter flags of some options, and the names that the modules and runbooks have for them
SHORT_FLAGS = {"users": "-u", "groups": "-g", "machines": "-m", "jobs": "-j"}
OTHER_NAMES = {"users": "owners", "jobs": "ids"}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _amount(value: object) -> float:
    number: float = Number.parse(value)
    if number < 0:
        raise InputError("must be a number from 0 up")
    return number


def _gigabytes(text: str) -> float:
    return size_in_unit_of("RequestDisk", text) / 1024**2 if has_size_unit(text) else _amount(text)


def _mode(text: str) -> int:
    if not re.fullmatch("0[0-7]{3}", text):
        raise InputError('must be four octal digits, and in quotes in a file, such as "0640"')
    return int(text, 8)


def _jobs(value: object) -> Any:
    if any(isinstance(job, float) for job in as_list(value)):
        raise InputError("put the jobs in quotes, since 12.10 as a number is 12.1")
    return Names.parse(value)


_File = replace(Text, metavar="FILE")
_Files = RawList.then(lambda value: list(map(str, as_list(value))), "FILE")
_Patterns = replace(Names, metavar="NAME")
_Gigabytes = Text.then(_gigabytes, "GB")
_Time = replace(Duration, metavar="TIME")
# As a flag it takes a value, and in a file it may be a boolean.
_Truth = replace(Flag, type="str", choices=("true", "false"))


def _secret(name: str, doc: str) -> Any:
    """It has no flag, since every user of the host can read a command line."""
    return option(Secret, env=f"POOLOPS_{name.upper()}", doc=doc)


@dataclass(frozen=True)
class Filters:
    """Each takes several values. Globs are allowed, and '!value' excludes."""

    users: Sequence[str] = option(_Patterns, absent=(), doc="Owners, as alice or alice@example.org.")
    groups: Sequence[str] = option(_Patterns, absent=(), doc="Accounting groups, with their subgroups.")
    machines: Sequence[str] = option(_Patterns, absent=(), doc="Hosts, their short names, or slots.")
    jobs: Sequence[str] = option(
        replace(_Patterns, parse=_jobs), absent=(), doc="Jobs or clusters, as 12.3, 12 or SCHEDD#12.3."
    )
    schedds: Sequence[str] = option(_Patterns, absent=(), doc="Names of schedds, or their short names.")
    hold_codes: Sequence[str] = option(_Patterns, absent=(), doc="Only holds with these numbers in HoldReasonCode.")
    hold_subcodes: Sequence[str] = option(_Patterns, absent=(), doc="Only holds with these in HoldReasonSubCode.")
    event: Sequence[str] = option(_Patterns, absent=(), doc="Kinds of event.")
    abnormal: bool = option(Flag, False, doc="Only flagged, evicted, held, unexpected, black_hole and gap events.")


@dataclass(frozen=True)
class Limits:
    """What makes a job short or big, and a host a black hole."""

    short: int = option(_Time, 60, doc="A run below this is short.")
    big_cpus: float = option(replace(Number, parse=_amount), 16, doc="A request for more CPUs is big.")
    big_memory: float = option(_Gigabytes, 32, doc="A request for more memory is big. In GB, or with a unit.")
    big_disk: float = option(_Gigabytes, 100, doc="A request for more disk is big. In GB, or with a unit.")
    black_hole_jobs: int = option(Count, 10, doc="So many short, bad ends make a host a black hole.")
    black_hole_owners: int = option(Count, 2, doc="A black hole's jobs have at least so many owners.")
    black_hole_window: int = option(_Time, "10m", doc="A black hole's jobs end within this time.")


@dataclass(frozen=True)
class Sinks:
    """Where events go."""

    format: str = option(Choice("text", "json", "none"), "text", doc="The form of standard output.")
    headings: str = option(
        Choice("auto", "always", "never"), "auto", doc="Headings above lines of text; auto means on a terminal."
    )
    file: str | None = option(_File, doc="Append JSON Lines to this file.")
    file_mode: int = option(Text.then(_mode, "MODE"), "0600", doc="The mode of a new file, less the umask.")
    webhook: str | None = option(
        replace(Text, metavar="URL"), doc="Post each event to this address. A secret one belongs with the secrets."
    )
    webhook_batch: int | None = option(Count, doc="Post lists of up to so many events, not single ones.")
    webhook_text: bool = option(Flag, False, doc="Add a line of text for Slack or Mattermost.")
    webhook_fold: int = option(_Time, 10, doc="Alike events within this time make one chat message.")
    webhook_ca_cert: str | None = option(_File, doc="The authorities to trust for the webhook.")
    webhook_token: str | None = _secret("webhook_token", "The webhook's bearer token.")
    search_url: object = option(replace(Raw, metavar="URL"), doc="Index events on this server, or these nodes.")
    search_backend: str = option(Choice(*BACKENDS), BACKENDS[0], doc="What the server is.")
    search_index: str = option(replace(Text, metavar="NAME"), "condor_events", doc="The index for events.")
    search_ca_cert: str | None = option(_File, doc="The authorities to trust for the server.")
    search_validate_certs: bool = option(_Truth, "true", doc="Whether to verify the server's certificate.")
    search_bearer_token: str | None = _secret("search_bearer_token", "A token to send to the server as it is.")
    search_api_key: str | None = _secret("search_api_key", "An API key, encoded or as id:key.")
    search_username: str | None = _secret("search_username", "A user for basic authentication.")
    search_password: str | None = _secret("search_password", "That user's password.")
    search_token_url: str | None = _secret("search_token_url", "The address of an OAuth2 issuer.")
    search_client_id: str | None = _secret("search_client_id", "The OAuth2 client.")
    search_client_secret: str | None = _secret("search_client_secret", "That client's secret.")
    timeout: int = option(_Time, 30, doc="How long each request to a sink may take.")


@dataclass(frozen=True)
class WatchRequest(Filters, Limits, Sinks):
    """Its own options say what to read. The role sets them itself."""

    journal: str | None = option(
        _File, excludes=["replay"], doc="The job_queue.log to follow; by default that of HTCondor's configuration."
    )
    replay: Sequence[str] | None = option(_Files, doc="Print all events of saved journals, and exit.")
    state_dir: str | None = option(replace(Text, metavar="FOLDER"), doc="Keep checkpoints here, and go on from them.")
    check: bool = option(Flag, False, doc="Only check the options, and that the journal can be read.")
