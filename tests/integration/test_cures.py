"""Each trouble on live daemons: `health` prints a cure, a shell runs that line, and the finding goes."""

import json
import os
import re
import subprocess
import sys

import pytest

from ..testbed import troubled
from ..testbed.ansible import BIN, environment
from ..testbed.command import as_json, poolops
from ..testbed.pool import wait_for
from ..testbed.troubled import AP1, AP2, EP1, TroubledPool

pytestmark = pytest.mark.acceptance
AT_ONCE = [
    "idle_running=3s",
    "idle_running_exempt=IsPilot || IsGlidein",
    "stuck_removed=1s",
    "holds=4",
    "closed_node=1s",
]
THRESHOLDS = [word for one in AT_ONCE for word in ("--thresholds", one)]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    inventory = tmp_path_factory.mktemp("site") / "inventory.json"
    here = {"ansible_become": False, "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    inventory.write_text(json.dumps({"all": {"hosts": {EP1: here}}}))
    with TroubledPool() as started:
        started.env = environment(started, **started.client_settings(), ANSIBLE_INVENTORY=inventory)
        started.env["PATH"] = f"{BIN}{os.pathsep}{started.env['PATH']}"
        yield started


@pytest.fixture
def pool(site):
    site.start_afresh()
    return site


def printed_cures(pool, check):
    text = poolops("health", *THRESHOLDS, env=pool.env, code=None).stdout
    return re.findall(rf"^\w+ +{check} .*\n(?:    .*\n)*?    Cure: (.*)", text, re.MULTILINE)


def paste(pool, line):
    done = subprocess.run(
        line, shell=True, env=pool.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def cure(pool, check):
    """A runbook's line is first run as it is printed, which must change nothing."""
    for line in wait_for(lambda: printed_cures(pool, check), f"a finding of {check}"):
        if line.startswith("ansible-playbook"):
            paste(pool, line)
            assert printed_cures(pool, check)
        paste(pool, line.removesuffix(" --check") if line.startswith("ansible-playbook") else f"{line} --yes")
    wait_for(lambda: not printed_cures(pool, check), f"the finding of {check} to go", 30)


def test_a_black_hole_is_closed_and_later_opened(pool):
    troubled.swallowing_node(pool)
    cure(pool, "black_hole")
    assert pool.tool("condor_status", "-constraint", "PoolopsClosed", "-af", "Machine").split() == [EP1]
    pool.wrap()
    cure(pool, "node_closed")


def test_troubles_of_jobs(pool):
    removed, idlers = troubled.removed_and_left(pool), troubled.idlers(pool)
    cure(pool, "idle_running")
    statuses = {name: pool.values(cluster, "JobStatus", schedd=AP2) for name, cluster in idlers.items()}
    assert statuses == {"sleeping": [5], "pilot": [2], "working": [2]}
    loops = troubled.loops(pool)
    large = pool.submit("request_memory = 1000000", count=3)
    for check in ("stuck_removed", "never_matches", "restart_loop"):
        cure(pool, check)
    assert pool.values(removed, "JobStatus") == []
    assert pool.values(large, "JobStatus") == [5] * 3
    assert [pool.values(cluster, "HoldReasonCode") for cluster in loops.values()] == [[1]] * 3


def test_a_hold_storm_is_released_once_its_cause_is_mended(pool):
    needed = pool.work / "input"
    cluster = pool.submit(
        f"transfer_input_files = {needed}\nshould_transfer_files = YES\nskip_filechecks = true", count=5
    )
    pool.wait_until(cluster, "JobStatus == 5 && ShadowBday is undefined", 5)
    needed.touch(0o644)
    cure(pool, "hold_storm")
    pool.wait_until(cluster, "JobStatus == 2", 5)


def test_stranded_cores_are_used_once_the_requests_are_lower(pool):
    cluster = troubled.stranded_cores(pool)
    cure(pool, "stranded")
    pool.wait_until(cluster, "JobStatus == 2", 12)


def test_a_starving_job_starts_once_its_node_was_emptied(pool):
    wide, lasting = troubled.starving_job(pool)
    [line] = wait_for(lambda: printed_cures(pool, "starving"), "the finding")
    with subprocess.Popen(
        line.removesuffix(" --check"), shell=True, env=pool.env, stdout=subprocess.DEVNULL
    ) as emptying:
        pool.wait_for_ad("-any", "PoolopsClosed")
        pool.tool("condor_rm", "-name", AP1, lasting)
    assert emptying.returncode == 0
    pool.wait_until(wide, "JobStatus == 2")
    assert printed_cures(pool, "starving") == []


def test_the_commands_in_an_owners_letter_work(pool):
    few, many = (pool.submit(f"request_memory = {size}", count=count) for size, count in ((5000, 2), (1024000, 11)))
    parked = pool.submit("requirements = TARGET.NoSuchThing == 1", count=2)
    [letter] = as_json("digest", "--check", env=pool.env)["letters"]
    commands = re.findall(r"^ +(condor_.*)", letter["body"], re.MULTILINE)
    for line in commands:
        options = pool.process_options(_CONDOR_SEC_TOKEN_DIRECTORY=str(pool.folder / "tokens-alice"))
        subprocess.run(line, shell=True, check=True, **options)
    assert pool.values(few, "RequestMemory") == [4000] * 2
    assert pool.values(many, "RequestMemory") == [1000] * 11
    pool.wait_until_gone(f"ClusterId == {parked}")
