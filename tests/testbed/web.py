"""Small web servers on loopback: a front for the search server, and an OAuth2 issuer."""

import contextlib
import http.client
import json
import logging
import secrets
import ssl
import threading
import time
from urllib.parse import urlsplit

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import ClientMixin, grants
from flask import Flask
from flask import request as current
from werkzeug import Request, Response
from werkzeug.serving import make_server


@contextlib.contextmanager
def serving(application, authority=None, port=0):
    """The URL of a WSGI application; with a trustme authority, over TLS."""
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    context = None
    if authority:
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
    server = make_server("127.0.0.1", port, application, threaded=True, ssl_context=context)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"{'https' if authority else 'http'}://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


def reply(body, status=200):
    return Response(json.dumps(body), status, content_type="application/json")


def too_large():
    """As nginx says it."""
    return Response("<html><h1>413 Request Entity Too Large</h1></html>", 413, content_type="text/html")


def front(url, *, as_elasticsearch=False, intercept=lambda _request, forward: forward()):
    """A proxy. `intercept(request, forward)` may answer itself, or forward another body.

    No Elasticsearch server can be installed here. `as_elasticsearch` lets its official client drive OpenSearch.
    """

    @Request.application
    def application(request):
        def forward(body=None):
            with contextlib.closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
                headers = {
                    name: request.headers[name] for name in ("Accept", "Content-Type") if name in request.headers
                }
                if as_elasticsearch:
                    headers = {
                        name: text.replace("vnd.elasticsearch+", "").split(";")[0] for name, text in headers.items()
                    }
                connection.request(
                    request.method, request.environ["RAW_URI"], body or request.get_data() or None, headers
                )
                answer = connection.getresponse()
                return Response(answer.read(), answer.status, content_type="application/json")

        response = intercept(request, forward)
        if as_elasticsearch:
            if request.path == "/" and response.status_code == 200:
                response = reply({"version": {"number": "8.19.0"}, "tagline": "You Know, for Search"})
            response.headers["X-Elastic-Product"] = "Elasticsearch"
        return response

    return application


class Issuer:
    """OAuth2 client credentials by Authlib. `tokens` has the time at which each one expires.

    With `scopes`, it refuses a request for any other.
    """

    def __init__(self, secret, lifetime, scopes=None):
        self.tokens = {}
        self.application = Flask(__name__)
        self.application.config["OAUTH2_ACCESS_TOKEN_GENERATOR"] = lambda **_: secrets.token_hex()

        class Exporter(ClientMixin):
            check_client_secret = staticmethod(secret.__eq__)
            check_endpoint_auth_method = check_grant_type = staticmethod(lambda *_: True)
            get_allowed_scope = staticmethod(lambda scope: scope or "")

        class Grant(grants.ClientCredentialsGrant):
            TOKEN_ENDPOINT_AUTH_METHODS = ("client_secret_post",)

        def save(token, _request):
            self.tokens[token["access_token"]] = time.time() + lifetime

        server = AuthorizationServer(self.application, {"exporter": Exporter()}.get, save)
        server.scopes_supported = scopes
        server.register_grant(Grant)
        self.application.post("/token")(lambda: server.create_token_response())  # noqa: PLW0108

        @self.application.get("/.well-known/openid-configuration")
        def discovery():
            return {"token_endpoint": f"{current.url_root}token", "jwks_uri": None}

    def accepts(self, header):
        return time.time() < self.tokens.get((header or "").removeprefix("Bearer "), 0)
