"""The webhook sink."""

from __future__ import annotations

import http.client
import json
import re
import socket
import ssl
import urllib.error
import urllib.request
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from ..._base.errors import InputError
from ..._base.rows import Row
from ..._io.search.options import check_ca_cert
from .chat import alike, message
from .sinks import RefusedError, Sink, SinkError

# Bad request, too large, unprocessable. Any other status is about the address, the token or the receiver's health.
_REFUSALS = (400, 413, 422)
_TIMEOUTS = (408, 504)
# A server that finds a body too large may also close the connection while that is still being sent.
_CUT_OFF = (socket.timeout, ConnectionResetError, BrokenPipeError, ssl.SSLEOFError)
_MAX_FOLDED = 20_000


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET that succeeds, and take the token elsewhere."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Webhook(Sink):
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
        self._secrets = [part for part in re.split("[/?&=]", url)[3:] if len(part) > 7]
        self._secrets += [token.strip()] if token and token.strip() else []
        self.batch_size = batch or 1

    def deliver(self, events: Sequence[Row]) -> None:
        request = urllib.request.Request(self._url, json.dumps(self._body(events)).encode(), self._headers)
        where = urlsplit(self._url).netloc
        try:
            self._opener.open(request, timeout=self._timeout).close()
        except urllib.error.HTTPError as error:
            with error:
                answer = f"{where}: {error}"
                if error.code in _REFUSALS:
                    raise RefusedError(answer + self._explanation(error)) from None
            wait = error.headers.get("Retry-After", "").strip()
            seconds = int(wait) if re.fullmatch("[0-9]{1,9}", wait) else None
            raise SinkError(answer, wait=seconds, overloaded=error.code in _TIMEOUTS) from None
        except (OSError, http.client.HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            raise SinkError(f"{where}: {cause}{_advice(cause)}", overloaded=isinstance(cause, _CUT_OFF)) from None

    def _body(self, events: Sequence[Row]) -> object:
        return events if self._listed else events[0]

    def _explanation(self, error: urllib.error.HTTPError) -> str:
        """The start of the answer, in which Slack says `no_text`, for example."""
        try:
            answer = " ".join(error.read(4096).decode(errors="replace").split())
        except (OSError, http.client.HTTPException):
            return ""
        # An error page may repeat the request.
        for secret in self._secrets:
            answer = answer.replace(secret, "...")
        lacks_text = not self.folds and re.search("no_text|invalid_payload|incoming_webhook", answer)
        advice = "; Slack and Mattermost need --webhook-text" if lacks_text else ""
        return f" ({answer[:200]}){advice}" if answer else ""


class ChatWebhook(Webhook):
    """The body is the first of some alike events, with their `count` and a `text` about them all."""

    folds = True

    def __init__(self, url: str, token: str | None, gathering: int, ca_cert: str | None, timeout: int) -> None:
        super().__init__(url, token, None, ca_cert, timeout)
        self.batch_size, self.gathering = _MAX_FOLDED, gathering

    def requests(self, batch: Sequence[Row]) -> list[Sequence[Row]]:
        return list(alike(batch))

    def _body(self, events: Sequence[Row]) -> object:
        return {**events[0], "count": len(events), "text": message(events)}


def _advice(cause: object) -> str:
    if isinstance(cause, ssl.SSLCertVerificationError):
        return ". Give --webhook-ca-cert the certificate of its authority, and use a name that its certificate has"
    if isinstance(cause, ssl.SSLError) and cause.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return ". It does not speak TLS: give it a certificate, or use http://"
    return ""
