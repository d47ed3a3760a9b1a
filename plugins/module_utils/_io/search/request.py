"""The options with which an operation reaches a search server."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..._declare.kinds import Choice, FilePath, Flag, Kind, Names, Secret, Text
from ..._declare.options import option, options_of
from .names import BACKENDS
from .options import SearchOptions

# user:password@host, a query such as ?key=..., or what a password with a # in it leaves
_MAY_BE_SECRET = re.compile("[@?#]")
# SearchOptions splits it, once it has seen that no password would be cut at its commas.
_Addresses = replace(Names, parse=lambda value: value, metavar="URL")


def _setting(name: str, kind: Kind, default: Any = None, *, doc: str | list[str]) -> Any:
    return option(kind, default, doc=doc, env=f"POOLOPS_SEARCH_{name.upper()}", variable=f"search_{name}")


@dataclass(frozen=True)
class SearchAccess:
    REQUIREMENTS: ClassVar[Sequence[str]] = (
        "elasticsearch >= 8.18, < 9 (the Python package), with either backend",
        "opensearch-py, for OpenSearch",
        "wipac-rest-tools, for OAuth2",
    )
    NOTES = (
        "Each option for the search server falls back on the environment variable C(POOLOPS_SEARCH_) and its name in "
        "upper case, such as E(POOLOPS_SEARCH_URL). An empty variable counts as not set.",
        "Give at most one kind of credentials. Over plain HTTP they cause a warning.",
        "Each request gets O(timeout). One that gets no answer, 429 or 5xx is tried again six times within 16 seconds. "
        "Until a server has answered once, each of its nodes gets three tries.",
        "A request has at most about 1 MB. If the server or a proxy refuses that size, it is split.",
        "The server must be Elasticsearch 8 or 9, or OpenSearch 2 or 3.",
    )

    url: object = _setting(
        "url",
        _Addresses,
        doc=[
            "The search server's address, or those of several nodes. A bare host stands for C(https://HOST:9200) "
            "if any credentials are given, and else for C(http://HOST:9200).",
            "One with a password in it is refused, and not shown.",
        ],
    )
    backend: str = _setting("backend", Choice(*BACKENDS), BACKENDS[0], doc="What the server is.")
    # A user's or a client's name is no secret: Ansible would blank it wherever it occurs in a result.
    bearer_token: str | None = _setting("bearer_token", Secret, doc="A token to send as it is.")
    api_key: str | None = _setting("api_key", Secret, doc="An API key, encoded or as C(id:key).")
    username: str | None = _setting("username", Text, doc="A user for basic authentication, with O(password).")
    password: str | None = _setting("password", Secret, doc="That user's password.")
    token_url: str | None = _setting(
        "token_url",
        Text,
        doc="The address of an OAuth2 issuer, under which its C(.well-known/openid-configuration) lies. With "
        "O(client_id) and O(client_secret), a token is fetched from it, and again when it expires. The scope is "
        "C(offline_access), or none if the issuer refuses that.",
    )
    client_id: str | None = _setting("client_id", Text, doc="The OAuth2 client.")
    client_secret: str | None = _setting("client_secret", Secret, doc="That client's secret.")
    ca_cert: str | None = _setting(
        "ca_cert",
        replace(FilePath, parse=lambda path: FilePath.parse(path) if path else None),
        doc="A PEM file with the authorities to trust, for the server and for O(token_url).",
    )
    validate_certs: bool = _setting("validate_certs", Flag, True, doc="Whether to verify certificates.")

    def search_options(self, timeout: int) -> SearchOptions:
        return SearchOptions.from_options({name: getattr(self, name) for name in options_of(SearchAccess)}, timeout)


def addresses_with_secrets(given: Mapping[str, Any]) -> list[str]:
    """Ansible shows a task's arguments at -vvv, also those that are refused. Messages need to name other addresses."""
    return [
        name
        for name in ("url", "token_url")
        if _MAY_BE_SECRET.search(str([given.get(name), os.environ.get(f"POOLOPS_SEARCH_{name.upper()}")]))
    ]
