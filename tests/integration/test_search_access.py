"""Reaching the search server: backends, TLS and credentials.

TLS and logins end at a proxy, so most of these tests have no search server behind it.
"""

import base64
import contextlib
import json
import socket

import pytest
import trustme
from werkzeug import Request

from plugins.module_utils._base.errors import PoolOpsError
from plugins.module_utils._io.search import server as server_module
from plugins.module_utils._io.search.libraries import CREDENTIALS
from plugins.module_utils._io.search.options import SearchOptions
from plugins.module_utils._io.search.server import Server

from ..testbed import modules
from ..testbed.ansible import environment, playbook
from ..testbed.web import Issuer, front, reply, serving

OPENSEARCH = {"version": {"number": "2.19.1"}, "tagline": "The OpenSearch Project"}
CLIENT = {"client_id": "exporter", "client_secret": "s3cret"}


@pytest.fixture(params=["elasticsearch", "opensearch"])
def backend(request, monkeypatch):
    monkeypatch.setattr(server_module, "PAUSES", (0, 0))
    return request.param


@pytest.fixture
def tls(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return authority, str(tmp_path / "ca.pem")


def connect(url, backend, timeout=3, **more):
    options = {
        "url": url,
        "backend": backend,
        "ca_cert": None,
        "validate_certs": True,
        **dict.fromkeys(CREDENTIALS),
        **more,
    }
    server = Server(SearchOptions.from_options(options, timeout))
    server.check_backend()
    return server


def guarded(backend, accepts, authority=None):
    def guard(request, _forward):
        return reply(OPENSEARCH) if accepts(request.headers.get("Authorization")) else reply({"error": "who?"}, 401)

    return serving(front("", as_elasticsearch=backend == "elasticsearch", intercept=guard), authority)


def test_certificates_are_verified(backend, tls):
    with guarded(backend, lambda _: True, tls[0]) as url:
        with pytest.raises(PoolOpsError, match=r"TLS with .* failed: .*certificate verify failed.*ca_cert"):
            connect(url, backend)
        connect(url, backend, ca_cert=tls[1])
        connect(url, backend, validate_certs=False)


def test_each_kind_of_credentials(backend):
    encoded = base64.b64encode("zoë:pa ss".encode()).decode()
    for header, given in (
        (f"Basic {encoded}", {"username": "zoë", "password": "pa ss\n"}),
        ("Bearer abc", {"bearer_token": " abc\r\n"}),
        (f"ApiKey {encoded}", {"api_key": encoded}),
        ("ApiKey aWQ6a2V5", {"api_key": "id:key"}),
    ):
        with guarded(backend, lambda sent, header=header: sent == header) as url:
            connect(url, backend, **given)
            with pytest.raises(PoolOpsError, match=r"answered 401.*Check the credentials"):
                connect(url, backend)


@pytest.mark.parametrize("given", [{"username": "zoe", "password": "pw"}, {"bearer_token": "a"}, {"api_key": "a"}])
def test_credentials_go_to_a_bare_host_only_over_tls(backend, tls, given):
    seen = []
    with guarded(backend, seen.append) as url, pytest.raises(PoolOpsError, match="spell out http://"):
        connect(url.removeprefix("http://"), backend, **given)
    assert seen == []
    with guarded(backend, bool, tls[0]) as url:
        connect(url.removeprefix("https://"), backend, ca_cert=tls[1], **given)


def test_a_clients_secret_is_not_led_from_https_to_http(tls):
    seen = []
    plain = Request.application(lambda request: seen.append(request) or reply({}))
    with serving(plain) as endpoint:
        discovery = {"token_endpoint": endpoint, "jwks_uri": endpoint}
        with serving(Request.application(lambda _request: reply(discovery)), tls[0]) as issuer:
            oauth = {"token_url": issuer.removeprefix("https://"), "client_id": "a", "client_secret": "b"}
            with pytest.raises(PoolOpsError, match="would go unencrypted"):
                connect(endpoint, "opensearch", ca_cert=tls[1], **oauth)
    assert seen == []


def test_oauth2_tokens_are_renewed(backend, tls):
    issuer = Issuer("s3cret", lifetime=60)
    with serving(issuer.application, tls[0]) as token_url, guarded(backend, issuer.accepts, tls[0]) as url:
        server = connect(url, backend, timeout=30, token_url=token_url, ca_cert=tls[1], **CLIENT)
        [first] = issuer.tokens
        issuer.tokens[first] = 0  # it has expired
        server.check_backend()
    assert len(issuer.tokens) == 2


def test_why_an_issuer_gave_no_token_is_told(tls):
    with (
        serving(Issuer("s3cret", lifetime=60).application, tls[0]) as token_url,
        guarded("opensearch", bool, tls[0]) as url,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        oauth = {"token_url": token_url, "ca_cert": tls[1], "timeout": 30, **CLIENT}
        for change, message in (
            ({"client_secret": "wrong"}, "invalid_client"),
            ({"ca_cert": None}, "certificate verify failed"),
            ({"token_url": f"{token_url}/token"}, "give the issuer's address"),
            ({"token_url": f"http://127.0.0.1:{silent.getsockname()[1]}", "timeout": 1}, "no answer within 1 s"),
        ):
            with pytest.raises(PoolOpsError, match=f"token_url: .*{message}"):
                connect(url, "opensearch", **{**oauth, **change})


def test_a_node_that_is_down_is_passed_over(backend):
    with guarded(backend, lambda _: True) as url:
        for _ in range(5):
            connect(["127.0.0.1:1", url.removeprefix("http://") + "/"], backend)
    with pytest.raises(PoolOpsError, match=r"No answer from .*refused"):
        connect(url, backend)


def test_the_wrong_backend_is_named(search):
    with contextlib.ExitStack() as stack:
        urls = {search.backend: search.url}
        urls.setdefault("elasticsearch", stack.enter_context(serving(front(search.url, as_elasticsearch=True))))
        for real, url in urls.items():
            with pytest.raises(PoolOpsError, match=f"^backend: .*set backend to {real}"):
                connect(url, "opensearch" if real == "elasticsearch" else "elasticsearch")


def test_an_issuer_that_refuses_offline_access(backend):
    issuer = Issuer("s3cret", lifetime=60, scopes=["search"])
    refusal = {"error": "unauthorized_client", "error_description": "Service accounts are off"}
    unwilling = front(
        "", intercept=lambda request, _: reply(refusal, 400) if request.data or request.form else discovery(request)
    )

    def discovery(request):
        return reply({"token_endpoint": f"{request.url_root}token", "jwks_uri": None})

    with serving(issuer.application) as token_url, guarded(backend, issuer.accepts) as url:
        form = {"grant_type": "client_credentials", **CLIENT}
        refused = issuer.application.test_client().post("/token", data={**form, "scope": "offline_access"})
        assert refused.json["error"] == "invalid_scope"
        connect(url, backend, token_url=token_url, **CLIENT)
        with serving(unwilling) as other_url, pytest.raises(PoolOpsError) as error:
            connect(url, backend, token_url=other_url.replace("://", "://user:hunter2@"), **CLIENT)
    shown = other_url.replace("://", "://<hidden>@")
    assert str(error.value) == f"token_url: no token from {shown}: it answered 400: {' '.join(refusal.values())}"


@pytest.mark.parametrize("backend", ["elasticsearch", "opensearch"])
def test_elasticsearch_7_is_named(backend):
    def server(request, _forward):
        if "vnd.elasticsearch" in request.headers.get("Accept", ""):
            return reply({"error": f"Accept header [{request.headers['Accept']}] is not supported"}, 406)
        return reply({"version": {"number": "7.10.2"}, "tagline": "You Know, for Search"})

    with serving(front("", intercept=server)) as url, pytest.raises(PoolOpsError) as error:
        connect(url, backend)
    assert ("is Elasticsearch 7.10.2, which is too old" in str(error.value), "set backend" in str(error.value)) == (
        True,
        False,
    )


def test_a_password_in_an_address_is_never_shown():
    """A module's result has its arguments, which Ansible prints from -vvv."""
    address = "https://zoe:hunter2@127.0.0.1:1"
    env = environment(POOLOPS_SEARCH_URL=address, POOLOPS_COLLECTORS="127.0.0.1:1")
    for options, message in (
        ({}, "must not hold a password"),
        ({"url": "127.0.0.1:1,https://zoe:hunter2,hunter2@127.0.0.1:1"}, "must not hold a password"),
        ({"url": ["127.0.0.1:1", address], "backend": "mistyped"}, "value of backend"),
        ({"url": "https://127.0.0.1:1/?key=hunter2"}, "not of the form"),
        ({"url": "127.0.0.1:1", "token_url": address.replace("https", "http"), **CLIENT}, "no token from"),
    ):
        result = modules.call("status_export", env, **options)
        assert (message in result["msg"], "hunter2" in json.dumps(result)) == (True, False), result
    done = playbook("poolops.htcondor.export_status", "-vvvv", env=env, variables={"poolops_search_url": address})
    assert ("poolops_search_url: must not hold" in done.output, "hunter2" in done.output) == (True, False)
