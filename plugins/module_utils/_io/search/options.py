"""The options that reach a search server."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar
from urllib.parse import urlsplit

from ..._base.errors import InputError, about_option, excerpt, spelled
from ..._base.inputs import words
from ..._base.redaction import without_secrets
from ..._declare.kinds import Choice, FilePath, Flag, Kind, Names, Secret, Text
from ..._declare.options import option, options_of
from .libraries import BACKENDS, CREDENTIALS, WAYS_IN


@dataclass(frozen=True)
class SearchOptions:
    urls: list[str]
    backend: str
    ca_cert: str | None
    validate_certs: bool
    timeout: int
    credentials: Mapping[str, str] = field(repr=False)

    @classmethod
    def from_options(cls, options: Mapping[str, Any], timeout: int) -> SearchOptions:
        with about_option("url"):
            # Before it is split at commas, of which a password may have some
            if "@" in str(options["url"]):
                instead = f"{spelled('username')} and {spelled('password')}"
                raise InputError(f"must not hold a password, since it is shown in messages; use {instead}")
            has_credentials = any((options[name] or "").strip() for name in CREDENTIALS)
            urls = [_url(url, "https" if has_credentials else "http") for url in words(options["url"] or [])]
            if not urls:
                raise InputError("is not set; set it, or POOLOPS_SEARCH_URL in the environment")
        if options["ca_cert"]:
            check_ca_cert(options["ca_cert"])
        # A value from a file or a vault often ends in a line break.
        given = {name: options[name].strip("\r\n") for name in CREDENTIALS if (options[name] or "").strip()}
        ways = [way for way in WAYS_IN if given.keys() & set(way)]
        if len(ways) > 1:
            raise InputError(
                f"Give one kind of credentials, not {' as well as '.join(spelled(way[0]) for way in ways)}."
            )
        for name in (name for way in ways for name in way if name not in given):
            raise InputError(f"{spelled(name)}: is not set, and {', '.join(map(spelled, given))} needs it", name)
        for name in given.keys() & {"bearer_token", "api_key"}:
            given[name] = given[name].strip()
            if not re.fullmatch("[!-~]+", given[name]):
                raise InputError(f"{spelled(name)}: holds spaces or characters that no token has", name)
        if "://" not in given.get("token_url", "://"):
            given["token_url"] = f"https://{given['token_url']}"
        return cls(urls, options["backend"], options["ca_cert"] or None, options["validate_certs"], timeout, given)

    def warnings(self) -> list[str]:
        urls = [*self.urls, self.credentials.get("token_url", "")] if self.credentials else []
        return [
            f"Credentials go to {without_secrets(url)} unencrypted; use https://."
            for url in urls
            if url.lower().startswith("http://")
        ]


def check_ca_cert(path: str) -> None:
    try:
        ssl.create_default_context(cafile=path)
    except OSError as error:
        raise InputError(
            f"{spelled('ca_cert')}: {os.path.abspath(path)} is no readable file of PEM certificates ({error.strerror})",
            "ca_cert",
        ) from None


def index_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9.][a-z0-9._+-]{0,199}", name) or not name.strip("."):
        raise InputError(f"{excerpt(name)} is no name for an index: use lower-case letters, digits, _, - and .")
    return name


def _url(text: str, usual_scheme: str) -> str:
    """With the scheme and the port that the clients insist on."""
    try:
        parts = urlsplit(text if "://" in text else f"{usual_scheme}://{text}")
        port = parts.port or ({"http": 80, "https": 443}[parts.scheme] if "://" in text else 9200)
        if parts.hostname and parts.scheme in ("http", "https") and not (parts.query or parts.fragment or " " in text):
            host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            return f"{parts.scheme}://{host}:{port}{parts.path.rstrip('/')}"
    except (ValueError, KeyError):
        pass
    # A query may hold a key, and what is no port may be a password whose host was forgotten.
    shown = re.sub(r"([?#]|:(?![/\d]))[^\]]*$", r"\1...", text)
    raise InputError(f"{excerpt(shown)} is not of the form https://host:port")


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
