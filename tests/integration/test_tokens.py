"""token and token_info. What a token is worth is asked of a real collector."""

import base64
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import COMMAND, poolops
from ..testbed.pool import DOMAIN, wait_for
from ..testbed.programs import TestbedError, run
from .helpers import needs_root, refusal


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "tokens.d"


@pytest.fixture
def env(pool, folder):
    settings = pool.signing_settings()
    settings.update(_CONDOR_SEC_TOKEN_DIRECTORY=folder, _CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=folder)
    return environment(pool, **{**pool.client_settings(), **settings})


@pytest.fixture
def on_the_signer(env):
    return lambda module, **options: modules.call(module, env, **options)


def claims(path):
    return json.loads(base64.urlsafe_b64decode(path.read_text().split(".")[1] + "=="))


def taken_for(pool, folder, level="READ"):
    """Whom the schedd takes the holder of these tokens for, who has no signing key."""
    settings = {**pool.client_settings(), "_CONDOR_SEC_TOKEN_POOL_SIGNING_KEY_FILE": "/nonexistent"}
    settings.update(_CONDOR_SEC_TOKEN_DIRECTORY=str(folder), _CONDOR_SEC_TOKEN_SYSTEM_DIRECTORY=str(folder))
    try:
        printed = run(pool.program("condor_ping"), "-type", "schedd", level, env=settings)
    except TestbedError:
        return None
    return printed.split(" succeeded as ")[1].split()[0] if " succeeded as " in printed else None


def test_a_token_is_made_only_when_it_is_due(pool, on_the_signer, folder):
    path = folder / "alice"
    wanted = {"identity": "alice", "path": str(path), "scopes": "READ,WRITE", "lifetime": "30d"}
    assert (on_the_signer("token", **wanted, check=True)["changed"], folder.exists()) == (True, False)
    made = on_the_signer("token", **wanted, diff=True, prove_with="schedd")
    assert (made["renewed"], made["proved"], path.stat().st_mode & 0o777) == (True, True, 0o600), made
    assert (claims(path)["exp"] - claims(path)["iat"], taken_for(pool, folder, "WRITE")) == (
        30 * 86400,
        f"alice@{DOMAIN}",
    )
    assert path.read_text().split(".")[2].strip() not in json.dumps(made)
    assert not on_the_signer("token", **wanted)["changed"]
    first = path.read_text()
    path.chmod(0o644)
    assert (on_the_signer("token", **wanted)["changed"], path.stat().st_mode & 0o777) == (True, 0o600)
    for other in ({"scopes": "READ"}, {"identity": "bob"}, {"lifetime": "90d", "renew_before": "60d"}):
        path.write_text(first)
        assert on_the_signer("token", **{**wanted, **other})["renewed"]
    assert os.listdir(folder) == ["alice"]


def test_claims_that_are_not_given_are_kept(pool, env, on_the_signer, folder):
    path = folder / "monitor"
    poolops("token", "alice", "--path", path, "--scopes", "READ", "--lifetime", "30d", "--yes", env=env)
    first = path.read_text()
    assert "needs no renewal" in poolops("token", "alice", "--path", path, "--yes", env=env).stdout
    assert path.read_text() == first
    path.write_text(f"# For the monitor\n{first[:-10]}\n")
    assert on_the_signer("token", identity="alice", path=str(path), renew_before="10d")["renewed"]
    assert path.read_text().startswith("# For the monitor\n")
    assert claims(path)["scope"] == "condor:/READ"
    assert claims(path)["exp"] - claims(path)["iat"] == pytest.approx(30 * 86400, abs=2)
    assert taken_for(pool, folder, "WRITE") is None
    widened = on_the_signer("token", identity="alice", path=str(path), scopes="all", lifetime="never")
    assert widened["reason"] == "the old one had the scopes READ and a lifetime of 30 d"
    assert not claims(path).keys() & {"scope", "exp"}


@needs_root
def test_a_tokens_file_keeps_its_owner_and_its_key(env, on_the_signer, folder):
    key = Path(env["_CONDOR_SEC_PASSWORD_DIRECTORY"]) / "second"
    key.write_text("0123456789abcdef")
    key.chmod(0o600)
    wanted = {"identity": "alice", "path": str(folder / "token")}
    folder.mkdir()
    on_the_signer("token", **wanted, key="second", owner="nobody")
    assert on_the_signer("token", **wanted, lifetime="1d")["key"] == "second"
    assert (folder / "token").owner() == "nobody"


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"identity": "reader", "scopes": "WRITE", "prove_with": "schedd"}, "WRITE"),
        ({"key": "other"}, "other"),
    ],
)
def test_a_token_that_would_not_serve_replaces_none(on_the_signer, folder, options, said):
    wanted = {"identity": "alice", "path": str(folder / "token"), "lifetime": "1d"}
    on_the_signer("token", **wanted)
    before = (folder / "token").read_text()
    assert said in refusal(on_the_signer("token", **{**wanted, **options}))
    assert ((folder / "token").read_text(), os.listdir(folder)) == (before, ["token"])


def test_token_info_says_what_htcondor_does(pool, on_the_signer, folder):
    folder.mkdir(mode=0o700)
    files = {"a-open": ("admin", None, 0o644), "b-expired": ("bob", 1, 0o600), "c-good": ("alice", None, 0o600)}
    for name, (user, lifetime, mode) in files.items():
        (folder / name).write_text(pool.token(user, lifetime=lifetime) + "\n")
        (folder / name).chmod(mode)
    wait_for(lambda: claims(folder / "b-expired")["exp"] < time.time() - 1, "the token to expire")

    def used():
        found = on_the_signer("token_info")
        return [os.path.basename(token["path"]) for token in found["tokens"] if token["used"]], len(found["warnings"])

    assert (used(), taken_for(pool, folder)) == ((["b-expired"], 1), None)
    (folder / "b-expired").unlink()
    assert (used(), taken_for(pool, folder)) == ((["c-good"], 0), f"alice@{DOMAIN}")


@needs_root
def test_a_token_that_we_may_not_read_is_not_called_ignored(pool, env, folder):
    folder.mkdir()
    (folder / "theirs").write_text(pool.token("alice"))
    (folder / "theirs").chmod(0o600)
    shutil.chown(folder / "theirs", "nobody")
    # Root reads anything, unless it gives that right up.
    words = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", COMMAND, "tokens", "--owner", "nobody"]
    done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
    assert done.stdout.startswith(f"Incomplete: {folder}/theirs could not be read."), done
    assert done.returncode == 3
    assert "uses 1 token" in poolops("tokens", "--owner", "nobody", "--path", folder / "theirs", env=env).stdout
