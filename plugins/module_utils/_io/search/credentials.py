"""The Authorization header, with an OAuth2 token that is renewed when it expires."""

from __future__ import annotations

import base64
import math
import time
from functools import partial
from typing import Any

from ..._base.children import run_all
from ..._base.errors import PoolOpsError, spelled
from ..._base.failures import Failure
from ..._base.jwt import claims_of
from ..._base.redaction import without_secrets
from .libraries import client_credentials
from .options import SearchOptions

_RENEW_BEFORE = 5


class Credentials:
    def __init__(self, options: SearchOptions) -> None:
        self._options = options
        self._token = ""
        self._expires = 0.0

    def header(self) -> str | None:
        given = self._options.credentials
        if "token_url" in given:
            return f"Bearer {self._access_token()}"
        if "username" in given:
            return f"Basic {_encoded(given['username'] + ':' + given['password'])}"
        if "api_key" in given:
            return f"ApiKey {_encoded(given['api_key']) if ':' in given['api_key'] else given['api_key']}"
        return f"Bearer {given['bearer_token']}" if given else None

    def expire(self) -> bool:
        """Whether the next header may fare better. An opaque token does not say when it expires."""
        self._expires = 0
        return "token_url" in self._options.credentials

    def _access_token(self) -> str:
        if time.time() > self._expires - _RENEW_BEFORE:
            # rest_tools takes no timeout and no CA for this. In a child it can be given both, and a deadline.
            [token] = run_all([partial(_fetch, client_credentials(), self._options)], self._options.timeout)
            if isinstance(token, Failure):
                issuer = self._options.credentials["token_url"]
                raise PoolOpsError(without_secrets(f"{spelled('token_url')}: no token from {issuer}: {token.error}"))
            claims = claims_of(token)
            self._token, self._expires = token, (claims and claims.expires) or math.inf
        return self._token


def _fetch(auth: Any, options: SearchOptions) -> str:
    import requests

    send, send_prepared = requests.Session.request, requests.Session.send
    troubles: list[str] = []
    refusals: list[tuple[str, str]] = []

    def request(session: requests.Session, method: str, url: str, **more: Any) -> requests.Response:
        verify = options.validate_certs and (options.ca_cert or True)
        try:
            response = send(session, method, url, **{**more, "verify": verify})
            form = more.get("data") or {}
            if "scope" in form and 400 <= response.status_code < 500 and _refusal(response)[0] != "invalid_client":
                # rest_tools always asks for offline_access, which many issuers refuse and which we do not need.
                refusals.append(_refusal(response))
                unscoped = {name: value for name, value in form.items() if name != "scope"}
                response = send(session, method, url, **{**more, "verify": verify, "data": unscoped})
        except requests.RequestException as error:
            troubles.append(f"{error}{'; see ca_cert' if isinstance(error, requests.exceptions.SSLError) else ''}")
            raise
        if response.status_code == 404 and ".well-known" in url:
            troubles.append("it has no discovery document; give the issuer's address, not that of its token endpoint")
        elif not response.ok:
            code, description = _refusal(response)
            hint = (
                "; check client_id and client_secret" if code == "invalid_client" or response.status_code == 401 else ""
            )
            if refusals and (code == "invalid_scope" or refusals[0] != (code, description)):
                hint += f"; that was without a scope, and for offline_access it answered {refusals[0][0]}"
            troubles.append(f"it answered {response.status_code}: {' '.join(f'{code} {description}'.split())}{hint}")
        return response

    def send_safely(session: requests.Session, prepared: requests.PreparedRequest, **more: Any) -> requests.Response:
        """A discovery document or a redirect may lead from https:// to http://."""
        url = str(prepared.url)
        if url.lower().startswith("http://") and not options.credentials["token_url"].lower().startswith("http://"):
            raise requests.RequestException(f"it leads on to {url} where the client's secret would go unencrypted")
        return send_prepared(session, prepared, **more)

    requests.Session.send = send_safely  # type: ignore[method-assign, assignment]
    requests.Session.request = request  # type: ignore[method-assign, assignment]
    given = options.credentials
    try:
        client = auth(options.urls[0], given["token_url"], given["client_id"], given["client_secret"])
        return str(client.make_access_token())
    except Exception as error:  # noqa: BLE001 - it raises a plain Exception, and hides why discovery failed
        raise PoolOpsError(troubles[0] if troubles else f"its answer holds no token ({error!r})") from None


def _refusal(response: Any) -> tuple[str, str]:
    """The code and the description of an OAuth2 error."""
    try:
        body = dict(response.json())
    except (ValueError, TypeError):
        return "", str(response.reason)
    return str(body.get("error", ""))[:100], str(body.get("error_description", ""))[:300]


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
