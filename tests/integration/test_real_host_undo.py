"""Undoing on a host with systemd, where root matters, with a kill before each step of a change and of its undo."""

import base64
import io
import itertools
import json
import os
import signal
import subprocess
import tarfile
from contextlib import suppress
from pathlib import Path

import pytest

from ..testbed.ansible import BIN, environment
from ..testbed.host import Host, connection_settings
from ..testbed.pool import wait_for
from ..testbed.programs import CHECKOUT
from .helpers import needs_root, runbook

pytestmark = [needs_root, pytest.mark.acceptance]

FOLDER = "/etc/condor/config.d"
_ON_SLOTS = 'condor_status -pool "$(head -1 $(condor_config_val STARTD_ADDRESS_FILE))" -limit 1 -af'
# Each change, and what asks a daemon itself whether it is in force
CHANGES = {
    "config": ("config 95-site.conf MATLAB_LIMIT=7 --settle 0", "condor_config_val -negotiator MATLAB_LIMIT"),
    "node": ("node closed --reason Disk", f"{_ON_SLOTS} Start"),
    "gpu": ("node closed --gpus GPU-a1", f"{_ON_SLOTS} GPUs"),
    "schedd": ("schedd closed", "condor_config_val -schedd SUBMIT_REQUIREMENT_NAMES"),
    "downtime": ("downtime --start 2d", f"{_ON_SLOTS} 'size(unparse(Start))'"),
}


@pytest.fixture(scope="module")
def host():
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path in (path for name in ("cli", "plugins") for path in (CHECKOUT / name).rglob("*.py")):
            archive.add(path, f"ansible_collections/poolops/htcondor/{path.relative_to(CHECKOUT)}")
        archive.add(CHECKOUT / "tests/testbed/killed_command.py", "killed_command.py")
    with Host("wn1") as started:
        started("base64 -d | tar -xzC /srv", input=base64.b64encode(packed.getvalue()).decode())
        started(f"echo 'MACHINE_RESOURCE_GPUs = GPU-a1, GPU-b2' > {FOLDER}/91-gpus.conf; systemctl restart condor")
        wait_for(lambda: started(f"{CHANGES['gpu'][1]} 2>&1 || true").strip() == "2", "the GPUs")
        poolops(started, "config 95-site.conf MATLAB_LIMIT=2 --settle 0")
        yield started


def poolops(host, words, killed_at=0, user="root"):
    """Its result, or None if it was killed."""
    printed = host(f"python3 /srv/killed_command.py {killed_at} {words} --yes --json || true", user=user)
    return json.loads(printed) if printed else None


def state(host, question):
    return host(f"cd {FOLDER}; stat -c '%n %U %a' *; cat * | md5sum; {question} 2>&1 || true")


@pytest.mark.parametrize("name", CHANGES)
def test_a_kill_at_any_step_of_a_change_or_of_its_undo_loses_nothing(host, name):
    words, question = CHANGES[name]
    before, answer = state(host, question), host(f"{question} 2>&1 || true")
    for step in itertools.count(1):
        changed = poolops(host, words, step)
        if changed:
            break
        assert "failed" not in poolops(host, "undo")
        assert state(host, question) == before, f"the change was killed at step {step}"
    assert step > 3
    assert host(f"{question} 2>&1 || true") != answer
    for step in itertools.count(1):
        undone = poolops(host, "undo", step)
        assert "failed" not in poolops(host, "undo")
        assert state(host, question) == before, f"the undo was killed at step {step}"
        if undone:
            break
        assert poolops(host, words)["changed"]
    assert step > 3


def test_a_private_file_stays_private(host):
    path = f"{FOLDER}/96-private.conf"
    poolops(host, "config 96-private.conf DB_PASSWORD=hunter2 --settle 0")
    host(f"chown condor {path}; chmod 600 {path}")
    poolops(host, "config 96-private.conf --state absent --settle 0")
    host(f"rm -r {FOLDER}/.poolops/earlier")
    assert host("grep -rls hunter2 /etc/condor /root /tmp || true", user="alice") == ""
    assert "hunter2" not in host("cat ~/.local/state/poolops/changes/*")
    assert "hunter2" not in json.dumps(poolops(host, "undo --diff"))
    assert host(f"stat -c '%U %a' {path}; grep -c hunter2 {path}") == "condor 600\n1\n"
    poolops(host, "config 96-private.conf --state absent --settle 0")


def test_a_roll_out_whose_controller_was_killed_is_taken_back(host, tmp_path):
    inventory, question = tmp_path / "hosts.json", CHANGES["config"][1]
    inventory.write_text(json.dumps({"all": {"hosts": {host.name: host.variables()}}}))
    env, before = environment(**connection_settings(), XDG_STATE_HOME=tmp_path), state(host, question)
    wanted = {"hosts": "all", "config_name": "95-site.conf", "config_settings": {"MATLAB_LIMIT": 9}}
    answers = {
        f"poolops_{name}": value for name, value in {**wanted, "config_settle": 600, "check_health": False}.items()
    }
    command = [BIN / "ansible-playbook", "poolops.htcondor.roll_out_config", "-i", inventory, "-e", json.dumps(answers)]
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as rolling:
        try:
            wait_for(lambda: host(question).strip() == "9", "the new value")
            assert "is still being made" in runbook("undo_change", env, "-i", inventory).output
        finally:
            for pid in with_descendants(rolling.pid):
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
    elsewhere = runbook("undo_change", env, "-i", "other,")
    assert "wn1 failed It is not in this inventory" in " ".join(elsewhere.output.split()), elsewhere.output
    done = runbook("undo_change", env, "-i", inventory)
    assert state(host, question) == before, done.output


def with_descendants(pid):
    children = [int(word) for path in Path(f"/proc/{pid}/task").glob("*/children") for word in path.read_text().split()]
    return [pid, *(found for child in children for found in with_descendants(child))]
