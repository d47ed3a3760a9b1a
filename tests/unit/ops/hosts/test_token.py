"""Reading tokens, and keeping one that another host has signed, which takes none of HTCondor's tools."""

import base64
import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError, PoolOpsError
from plugins.module_utils._base.jwt import Token, claims_of
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.host.token_folder import idtoken
from plugins.module_utils._ops.hosts.token.interface import TOKEN

DAY = 86400
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


def encoded(header, claims):
    parts = [base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in (header, claims)]
    return ".".join([*parts, "s" * 43])


def signed(age=0, **claims):
    issued = int(time.time()) - age
    usual = {"sub": "alice@pool.test", "iss": "pool.test", "iat": issued, "exp": issued + 30 * DAY}
    return encoded({"kid": "POOL"}, {**usual, **claims})


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path / "token"


def keep(path, **options):
    usual = {"identity": "alice@pool.test", "path": str(path), "issuer": "pool.test", "new_token": signed()}
    return TOKEN.perform(parse_request(TOKEN.request, {**usual, **options}), Context())


def test_an_idtoken_gives_its_claims():
    text = signed(iat=5, exp=9, jti="ab", scope="condor:/WRITE condor:/READ")
    assert idtoken(text) == Token("alice@pool.test", ("READ", "WRITE"), "pool.test", "POOL", "ab", 5, 9, text)


def test_an_access_token_has_an_end_but_is_no_idtoken():
    text = encoded({"alg": "RS256"}, {"exp": 9.5, "scope": ["read", "write"]})
    assert claims_of(text).expires == 9
    assert idtoken(text) is None


@given(JSON, st.dictionaries(st.sampled_from(["sub", "iss", "iat", "exp", "jti", "scope"]), JSON) | JSON)
def test_any_claims_give_a_token_or_none_and_the_text_is_never_shown(header, claims):
    text = encoded(header, claims)
    token = claims_of(text)
    assert token is None or token.text == text
    assert text not in repr(token)


@pytest.mark.parametrize(("days", "renewed"), [(19, False), (21, True), (31, True)])
def test_a_token_is_renewed_in_the_last_third_of_its_life(path, days, renewed):
    path.write_text(signed(age=days * DAY))
    assert keep(path)["renewed"] is renewed


@pytest.mark.parametrize(
    ("text", "said"),
    [(signed(iss="far.test"), "a token of far.test"), (signed().partition(".")[0], "a damaged token")],
    ids=["foreign", "damaged"],
)
def test_a_token_that_cannot_be_made_again_is_replaced_only_by_force(path, text, said):
    path.write_text(text)
    with pytest.raises(PoolOpsError, match=said):
        keep(path)
    assert path.read_text() == text
    assert keep(path, force=True, lifetime="30d")["renewed"]


@pytest.mark.parametrize(
    ("options", "said"), [({"scopes": "RAED"}, "did you mean READ"), ({"lifetime": -5}, "lifetime")]
)
def test_what_condor_token_create_would_misread_is_refused(path, options, said):
    with pytest.raises(InputError, match=said):
        keep(path, **options)
    assert not path.exists()
