"""The options that reach a search server."""

from __future__ import annotations

import os
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ..._base.errors import InputError, about_option, excerpt, spelled
from ..._base.inputs import words
from ..._base.redaction import without_secrets
from .names import CREDENTIALS, WAYS_IN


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
