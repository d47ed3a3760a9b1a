"""The webhook sink."""

from __future__ import annotations

import http.client
import json
import re
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from .._errors import InputError
from .._rows import Row
from .._search.options import check_ca_cert
from .sinks import SinkError


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET that succeeds, and take the token elsewhere."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Webhook:
    """With a `batch`, the body is a list of events; without, one event. No message shows the URL, often a secret."""

    name = "webhook"

    def __init__(self, url: str, token: str | None, batch: int | None, ca_cert: str | None, timeout: int) -> None:
        if not re.fullmatch(r"https?://[!-.0-?A-~]+(/[!-~]*)?", url):
            raise InputError("--webhook: must be of the form https://host/path, without a password or spaces")
        self._headers = {"Content-Type": "application/json"}
        if token and token.strip():
            if not re.fullmatch("[!-~]+", token.strip()):
                raise InputError("The webhook's token holds spaces or characters that no token has.")
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        if ca_cert:
            check_ca_cert(ca_cert)
        secure = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_cert))
        self._opener = urllib.request.build_opener(_NoRedirects, secure)
        self._url, self._listed, self._timeout = url, batch is not None, timeout
        self.batch_size = batch or 1

    def deliver(self, events: Sequence[Row]) -> None:
        body = json.dumps(events if self._listed else events[0]).encode()
        try:
            self._opener.open(urllib.request.Request(self._url, body, self._headers), timeout=self._timeout).close()
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError):
                error.close()
            raise SinkError(f"{urlsplit(self._url).netloc}: {error}") from None
