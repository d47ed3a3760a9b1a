"""Elasticsearch or OpenSearch through its own client, with one way of retrying and one kind of error."""

from __future__ import annotations

import json
import logging
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from .._errors import InputError, PoolOpsError
from .credentials import Credentials
from .libraries import elasticsearch, opensearch
from .options import SearchOptions

PAUSES = (0.25, 0.5, 1, 2, 4, 8)
# For each node. A server that has never answered is more often mistyped than restarting.
_FIRST_TRIES = 3


class SearchError(PoolOpsError):
    """`status` is None where there was no reply; `kind` is the server's name for the error."""

    def __init__(self, message: str, status: int | None = None, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def is_passing(status: int) -> bool:
    return status == 429 or status >= 500


def attempts() -> Iterator[bool]:
    """Waits before each attempt but the first, and tells whether it is the last."""
    for number, pause in enumerate((0, *PAUSES)):
        time.sleep(pause)
        yield number == len(PAUSES)


def described(error: Any) -> str:
    """The `error` of a reply in words."""
    if not isinstance(error, dict):
        return " ".join(str(error).split())[:300]
    deeper = error.get("caused_by")
    return f"{error.get('type')}: {error.get('reason')}"[:500] + (f" ({described(deeper)})" if deeper else "")


class Server:
    def __init__(self, options: SearchOptions) -> None:
        self._options = options
        self._elastic = options.backend == "elasticsearch"
        self._library = elasticsearch() if self._elastic else opensearch()
        self._credentials = Credentials(options)
        self._where = ", ".join(options.urls)
        self._client: Any = None
        self._header: str | None = None
        self._has_answered = False
        for name in ("elastic_transport", "opensearch"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def check_backend(self) -> None:
        """OpenSearch's client would talk to Elasticsearch until something differs."""
        try:
            about = self.call(lambda client: client.info())
        except SearchError as error:
            if error.status == 403:  # a role may be kept to its indices
                return
            raise
        if not isinstance(about, dict) or "version" not in about:
            raise InputError(f"url: {self._where} answers, but not as a search server")
        if not self._elastic and about.get("tagline") == "You Know, for Search":
            raise InputError(f"backend: {self._where} is Elasticsearch; set backend to elasticsearch")

    def call(self, request: Callable[[Any], Any]) -> Any:
        """The body of the reply. The request is given the client, and must be safe to repeat."""
        renewed = False
        for number, last in enumerate(attempts(), 1):
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # about validate_certs, and deprecations on the server
                    reply = request(self._connect())
                self._has_answered = True
                return reply.body if self._elastic else reply
            except self._errors() as raised:
                error = self._translate(raised)
            if error.status is None and not self._has_answered and number >= _FIRST_TRIES * len(self._options.urls):
                break
            if error.status == 401 and not renewed and not last and self._credentials.expire():
                renewed = True
            elif last or error.kind == "tls" or not (error.status is None or is_passing(error.status)):
                break
        raise error

    def _connect(self) -> Any:
        header = self._credentials.header()
        if self._client is None or header != self._header:
            options, self._header = self._options, header
            settings: dict[str, Any] = {"headers": {"Authorization": header} if header else {}, "max_retries": 0}
            if any(url.startswith("https") for url in options.urls):
                settings.update(verify_certs=options.validate_certs, ssl_show_warn=False)
                settings.update({"ca_certs": options.ca_cert} if options.ca_cert and options.validate_certs else {})
            if self._client is not None:
                self._client.close()
            if self._elastic:
                self._client = self._library.Elasticsearch(options.urls, request_timeout=options.timeout, **settings)
            else:
                self._client = self._library.OpenSearch(options.urls, timeout=options.timeout, **settings)
        return self._client

    def _errors(self) -> tuple[type[Exception], ...]:
        library = self._library
        return (library.ApiError, library.TransportError) if self._elastic else (library.OpenSearchException,)

    def _translate(self, error: Any) -> SearchError:
        library = self._library
        if isinstance(error, library.SSLError):
            advice = "Give ca_cert the certificate of its authority, or see that it speaks TLS."
            return SearchError(f"TLS with {self._where} failed: {_innermost(error)}. {advice}", kind="tls")
        status = getattr(error, "status_code", None)
        if not isinstance(status, int):
            return SearchError(f"No answer from {self._where}: {_innermost(error)}. Check url, and that it runs.")
        body = error.info
        if self._elastic and (
            isinstance(error, library.UnsupportedProductError) or "vnd.elastic" in json.dumps(body, default=str)
        ):
            raise InputError(
                f"backend: {self._where} is not Elasticsearch 8 or 9. For OpenSearch, set backend to opensearch."
            )
        found = body.get("error", body) if isinstance(body, dict) else body or error
        advice = {401: " Check the credentials.", 403: " The user's role lacks that privilege."}.get(status, "")
        kind = found.get("type", "") if isinstance(found, dict) else ""
        return SearchError(f"{self._where} answered {status}: {described(found)}.{advice}", status, kind)


def _innermost(error: BaseException) -> str:
    while inner := next(iter(getattr(error, "errors", ())), None) or error.__cause__ or error.__context__:
        error = inner
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
