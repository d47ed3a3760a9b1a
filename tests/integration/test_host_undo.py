"""Undoing changes to hosts, closing a GPU and closing a schedd, on real daemons. test_real_hosts.py has the kills."""

import json

import pytest

from ..testbed.ansible import environment
from ..testbed.command import as_json, poolops
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool
from .helpers import runbook

NAME = "50-site.conf"


@pytest.fixture(scope="module")
def site():
    with Pool(("ap1",)) as pool:
        yield pool


@pytest.fixture
def env(site, tmp_path):
    return environment(site, **site.client_settings(), XDG_STATE_HOME=tmp_path)


def config(env, *words):
    return as_json("config", NAME, *words, "--settle", "0", "--yes", env=env)


def test_a_file_goes_back_step_by_step_and_one_that_was_changed_since_stays(site, env):
    path = site.folder / "config.d" / NAME
    first, second = (config(env, f"MATLAB_LIMIT={limit}")["change"] for limit in (2, 3))
    assert config(env, "MATLAB_LIMIT=3")["change"] is None
    [left] = as_json("undo", first, "--yes", env=env)["files"]
    assert left["reason"] == f"It was changed since, so it is left alone. Change {second} left it so."
    assert "-MATLAB_LIMIT = 3\n+MATLAB_LIMIT = 2" in poolops("undo", "--check", "--diff", env=env).stdout
    assert "MATLAB_LIMIT = 3" in path.read_text()
    poolops("undo", "--yes", env=env)
    assert site.tool("condor_config_val", "-negotiator", "MATLAB_LIMIT").strip() == "2"
    poolops("undo", first, "--yes", env=env)
    assert not path.exists()


@pytest.mark.acceptance
def test_a_whole_roll_out_is_taken_back(site, tmp_path):
    with ExecutionPoint(site, "wn1") as one, ExecutionPoint(site, "wn2") as two, ExecutionPoint(site, "wn3") as three:
        nodes = one, two, three
        inventory = tmp_path / "hosts.json"
        inventory.write_text(json.dumps({"all": {"hosts": {node.name: node.variables() for node in nodes}}}))
        env = environment(site, XDG_STATE_HOME=tmp_path)

        def run(name, *flags, **answers):
            return runbook(name, env, "-i", inventory, *flags, **answers)

        wanted = {"hosts": "all", "config_name": NAME, "config_settings": {"POLLING_INTERVAL": 7}, "config_settle": 0}
        (three.config_d / "90-local.conf").write_text("POLLING_INTERVAL = 1\n")
        assert run("roll_out_config", **wanted, check_health=False).code == 2
        (three.config_d / "90-local.conf").unlink()
        assert run("roll_out_config", **wanted, check_health=False).code == 0
        assert "undo_change" in poolops("undo", "--yes", env=env, code=1).stderr
        with (two.config_d / NAME).open("a") as file:
            file.write("# Mine now\n")
        assert run("undo_change", "--check").stats["undo_change"]["changed"] == 2
        assert all((node.config_d / NAME).exists() for node in nodes)
        done = run("undo_change")
        assert [(node.config_d / NAME).exists() for node in nodes] == [False, True, False]
        assert f"wn2 {two.config_d / NAME} skipped" in " ".join(done.output.split())
