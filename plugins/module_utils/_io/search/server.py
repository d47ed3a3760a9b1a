"""Elasticsearch or OpenSearch through its own client, with one way of retrying and one kind of error."""

from __future__ import annotations

import json
import logging
import ssl
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from ..._base.errors import InputError, PoolOpsError, spelled
from .credentials import Credentials
from .layouts import Layout
from .libraries import elasticsearch, opensearch
from .options import SearchOptions

# What we wanted to do, and the name of the right for it in Elasticsearch and in OpenSearch's security plugin
_RIGHTS = {
    "inspect": ("see the mapping of", "view_index_metadata", "indices:admin/mappings/get"),
    "create": ("create", "create_index", "create_index"),
    "map": ("add to the mapping of", "manage", "indices:admin/mapping/put"),
    "read": ("read", "read", "read"),
    "write": ("write to", "write", "write"),
}
PAUSES = (0.25, 0.5, 1, 2, 4, 8)
# Tries for each node until a server has answered once. Before that, a typing error is likelier than a restart.
_FIRST_TRIES = 3
TOO_LARGE = 413
# Just under the default of nginx, the most common proxy
_BODY_LIMIT = 1_000_000
# A proxy that refuses a larger body than this may hang up before the client has sent it all and can read the 413.
_SOCKET_BUFFER = 64_000
Item = TypeVar("Item")
Reply = TypeVar("Reply")


def advice(action: str, index: str) -> str:
    what, elastic, opensearch = _RIGHTS[action]
    named = elastic if elastic == opensearch else f"{elastic} (in OpenSearch, {opensearch})"
    return f"To {what} {index}, the user's role needs the right {named} on it."


def all_rights(index: str) -> str:
    elastic, opensearch = (", ".join(names[column] for names in _RIGHTS.values()) for column in (1, 2))
    return f"Give the role the same rights on {index} as on the other indices: {elastic} (in OpenSearch: {opensearch})."


class SearchError(PoolOpsError):
    """`status` is None where there was no reply; `kind` is the server's name for the error."""

    def __init__(self, message: str, status: int | None = None, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


def is_retryable(status: int) -> bool:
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
    # A search that failed on its shards may give their reason only as a root cause.
    roots = (root for root in error.get("root_cause") or [] if root.get("reason") != error.get("reason"))
    deeper = error.get("caused_by") or next(roots, None)
    return f"{error.get('type')}: {error.get('reason')}"[:500] + (f" ({described(deeper)})" if deeper else "")


class Server:
    """It also remembers what has been learnt about the server: how large a request and, for each index, a page of
    hits may be, and which indices were prepared as append-only.
    """

    def __init__(self, options: SearchOptions) -> None:
        self._options = options
        self._elastic = options.backend == "elasticsearch"
        self._library = elasticsearch() if self._elastic else opensearch()
        self._credentials = Credentials(options)
        self._where = ", ".join(options.urls)
        self._client: Any = None
        self._header: str | None = None
        self._has_answered = False
        self.body_limit = _BODY_LIMIT
        self.page_limits: dict[str, int] = {}
        self.append_only: dict[str, Layout] = {}
        for name in ("elastic_transport", "opensearch"):
            logging.getLogger(name).setLevel(logging.CRITICAL)

    def check_backend(self) -> None:
        """Refuses the wrong kind of server. OpenSearch's client would use Elasticsearch until some request fails."""
        try:
            about = self.call(lambda client: client.info())
        except SearchError as error:
            if error.status == 403:  # a role may be kept to its indices
                return
            raise
        if not isinstance(about, dict) or "version" not in about:
            raise InputError(f"{spelled('url')}: {self._where} answers, but not as a search server", "url")
        if not self._elastic and about.get("tagline") == "You Know, for Search":
            raise self._wrong_backend(about)

    def call(
        self,
        request: Callable[[Any], Any],
        *,
        needs: tuple[str, str] | None = None,
        before_retry: Callable[[], None] = lambda: None,
        splittable_size: int = 0,
    ) -> Any:
        """The body of the reply. The request is given the client, and must be safe to repeat.

        `needs` is an action of _RIGHTS and an index, for the message after a 403. `splittable_size` is the size of
        the body, if the caller could send it in parts.
        """
        renewed = False
        for number, last in enumerate(attempts(), 1):
            if number > 1:
                before_retry()
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # about validate_certs, and deprecations on the server
                    reply = request(self._connect())
                self._has_answered = True
                return getattr(reply, "body", reply)
            except self._errors() as raised:
                error = self._translate(raised, needs)
            if error.kind == "hung up" and splittable_size > _SOCKET_BUFFER:
                raise SearchError(str(error), TOO_LARGE)
            if error.status is None and not self._has_answered and number >= _FIRST_TRIES * len(self._options.urls):
                break
            if error.status == 401 and not renewed and not last and self._credentials.expire():
                renewed = True
            elif last or error.kind == "tls" or not (error.status is None or is_retryable(error.status)):
                break
        raise error

    def call_if_allowed(self, request: Callable[[Any], Any]) -> Any:
        """For what we can do without. None if there is no such thing, or the role or a proxy does not allow it."""
        try:
            return self.call(request)
        except SearchError as error:
            if error.status in (401, 403, 404, 405):
                return None
            raise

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

    def _translate(self, error: Any, needs: tuple[str, str] | None) -> SearchError:
        library = self._library
        status = getattr(error, "status_code", None)
        if not isinstance(status, int):
            return self._no_reply(error)
        body = error.info
        if self._elastic and (isinstance(error, library.UnsupportedProductError) or _refuses_media_type(body)):
            raise self._wrong_backend(self._about_in_plain_json())
        found = body.get("error", body) if isinstance(body, dict) else body or error
        kind = found.get("type", "") if isinstance(found, dict) else ""
        hints = {
            401: " Check the credentials.",
            403: f" {advice(*needs)}" if needs else " The user's role lacks that privilege.",
            TOO_LARGE: " Raise the limit on the size of requests, of the server or of the proxy in front of it.",
        }
        hint = "" if kind == "cluster_block_exception" else hints.get(status, "")
        return SearchError(f"{self._where} answered {status}: {described(found)}.{hint}", status, kind)

    def _no_reply(self, error: BaseException) -> SearchError:
        cause = _innermost(error)
        why = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
        hung_up = self._has_answered and isinstance(cause, (BrokenPipeError, ConnectionResetError, ssl.SSLEOFError))
        if isinstance(error, self._library.SSLError) and not hung_up:
            hint = f"Give {spelled('ca_cert')} the certificate of its authority. If it has no TLS, spell out http://."
            return SearchError(f"TLS with {self._where} failed: {why}. {hint}", kind="tls")
        message = f"No answer from {self._where}: {why}. Check {spelled('url')}, and that it runs."
        return SearchError(message, kind="hung up" if hung_up else "")

    def _about_in_plain_json(self) -> Any:
        """What the server says it is. Elasticsearch's client asks only in a media type that others do not know."""
        headers = {"Accept": "application/json", **({"Authorization": self._header} if self._header else {})}
        try:
            return self._client.transport.perform_request("GET", "/", headers=headers).body
        except self._errors():
            return None

    def _wrong_backend(self, about: Any) -> InputError:
        backend = spelled("backend")
        version = about.get("version") if isinstance(about, dict) else None
        if not isinstance(version, dict):
            fault = f"is not Elasticsearch 8 or 9. If it is OpenSearch, set {backend} to opensearch."
        elif about.get("tagline") != "You Know, for Search":
            fault = f"is OpenSearch; set {backend} to opensearch"
        elif str(version.get("number")).partition(".")[0] in list("1234567"):
            fault = (
                f"is Elasticsearch {version['number']}, which is too old. It takes Elasticsearch 8 or 9, or OpenSearch."
            )
        elif self._elastic:
            fault = "is Elasticsearch, but a proxy in between drops its media type or its header X-Elastic-Product"
        else:
            fault = f"is Elasticsearch; set {backend} to elasticsearch"
        return InputError(f"{backend}: {self._where} {fault}")


def _refuses_media_type(body: Any) -> bool:
    text = json.dumps(body, default=str)
    return "vnd.elastic" in text or "compatible-with" in text


def _innermost(error: BaseException) -> BaseException:
    while inner := next(iter(getattr(error, "errors", ())), None) or error.__cause__ or error.__context__:
        error = inner
    return error


def in_portions(
    server: Server,
    items: Iterable[Item],
    size_of: Callable[[Item], int],
    send: Callable[[list[Item]], Reply],
    most: int = sys.maxsize,
) -> Iterator[Reply]:
    """What `send` returns for each portion. No server or proxy tells its limit, so a 413 halves all later ones."""

    def sent(portion: list[Item], size: int) -> Iterator[Reply]:
        try:
            reply = send(portion)
        except SearchError as error:
            if error.status != TOO_LARGE or len(portion) == 1:
                raise
            server.body_limit = min(server.body_limit, size // 2)
        else:
            yield reply
            return
        yield from in_portions(server, portion, size_of, send, most)

    portion: list[Item] = []
    size = 0
    for item in items:
        more = size_of(item)
        if portion and (size + more > server.body_limit or len(portion) >= most):
            yield from sent(portion, size)
            portion, size = [], 0
        portion.append(item)
        size += more
    if portion:
        yield from sent(portion, size)
