"""The runbook roll_out_config on three execution points of one pool, each with a running job."""

import contextlib
import json

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool
from .helpers import runbook

NAME = "50-site.conf"


@pytest.fixture(scope="module")
def fleet():
    with Pool(("ap1",), config="MASTER_BACKOFF_CONSTANT = 1") as pool, contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(ExecutionPoint(pool, f"wn{number}")) for number in (1, 2, 3)]
        for cluster in [pool.submit(f'requirements = Machine == "{node.machine}"') for node in nodes]:
            pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1")
        yield pool, nodes


@pytest.fixture
def roll_out(fleet, tmp_path):
    pool, nodes = fleet
    inventory = tmp_path / "hosts.json"
    inventory.write_text(json.dumps({"all": {"hosts": {node.name: node.variables() for node in nodes}}}))

    def run(settings, *flags, **answers):
        given = {"hosts": "all", "config_name": NAME, "config_settings": settings, "config_settle": 1, **answers}
        return runbook("roll_out_config", environment(pool), "-i", inventory, *flags, **given)

    yield run
    assert [(ad["JobStatus"], ad["NumJobStarts"]) for ad in pool.jobs("true", "JobStatus", "NumJobStarts")] == [
        (2, 1)
    ] * 3


def texts(nodes):
    """Besides what the hosts keep for an undo"""
    files = ([path for path in node.config_d.rglob("*") if path.is_file()] for node in nodes)
    return [{path.name: path.read_text() for path in paths if path.parent.name != "changes"} for paths in files]


def test_a_good_change_reaches_all(fleet, roll_out):
    pool, nodes = fleet
    done = roll_out("UPDATE_INTERVAL: 3", canary=True)
    assert done.code == 0, done.output
    assert done.stats["roll_out_config"] == {
        node.name: {"changed": True, "restored": False, "needs_restart": []} for node in nodes
    }
    assert [list(found) for found in texts(nodes)] == [[NAME]] * 3
    [knob] = modules.call("config_info", environment(pool), knobs="UPDATE_INTERVAL")["knobs"]
    assert knob["summary"].startswith("3 nodes: 3; 1 differs: ep1")
    again = roll_out("UPDATE_INTERVAL: 3")
    assert (again.code, [host["changed"] for host in again.stats["roll_out_config"].values()]) == (0, [False] * 3)


@pytest.mark.parametrize(
    ("settings", "answers", "said"),
    [
        ({"USER_JOB_WRAPPER": "/bin/false"}, {"canary": True, "canary_timeout": 30}, "No canary passed"),
        ({"START": "error"}, {"config_force": True}, "START"),
    ],
)
@pytest.mark.acceptance
def test_a_bad_change_stops_at_the_first_host(fleet, roll_out, settings, answers, said):
    """test_config.py has the changes that the module refuses."""
    before = texts(fleet[1])
    done = roll_out(settings, **answers)
    assert (done.code, list(done.stats["roll_out_config"]), texts(fleet[1])) == (2, ["wn1"], before), done.output
    assert said in done.results[-1]["msg"]


@pytest.mark.acceptance
def test_a_batch_in_which_one_host_fails_is_restored_whole(fleet, roll_out):
    _, nodes = fleet
    (nodes[2].config_d / "90-local.conf").write_text("POLLING_INTERVAL = 1\n")
    before = texts(nodes)
    done = roll_out({"POLLING_INTERVAL": 2})
    assert (done.code, "90-local.conf" in done.output) == (2, True), done.output
    assert ("POLLING_INTERVAL = 2" in texts(nodes)[0][NAME], texts(nodes)[1:]) == (True, before[1:])
    assert done.stats["roll_out_config"]["wn2"]["restored"]


def test_nothing_is_changed_if_the_health_cannot_be_seen(fleet, roll_out):
    before = texts(fleet[1])
    done = roll_out({"POLLING_INTERVAL": 3}, collectors="127.0.0.1:9")
    assert (done.code, "cannot be checked" in done.output, texts(fleet[1])) == (2, True, before)
