import json
import shlex
import subprocess

import pytest

from ..testbed.ansible import BIN, environment
from ..testbed.host import Host, connection_settings
from ..testbed.programs import CHECKOUT, run
from .helpers import needs_root


def refuses_what_the_service_cannot_use(host, inventory):
    options = {"file": "/var/log/events.jsonl", "webhook_ca_cert": "/tmp/ca.pem"}
    command = [BIN / "ansible-playbook", "poolops.htcondor.deploy_watcher", "-i", inventory, "--check", "-e"]
    command.append(json.dumps({"poolops_hosts": "ap", "poolops_watcher_options": options}))
    env = environment(**connection_settings())
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    said = " ".join(done.stdout.split())
    assert (done.returncode, "condor, cannot write to /var/log." in said, "PrivateTmp" in said) == (2, True, True), said

    host("install -d -o condor /srv/own; touch /srv/own/roots; install -d -m 700 /srv/closed; ln -s /var/tmp /srv/link")
    host("ln -s /srv/elsewhere /srv/own/link; touch /srv/closed/ca.pem")
    script = (CHECKOUT / "roles/job_watcher/files/check_paths.py").read_text()
    uid, gid = host("stat -c '%u %g' /srv/own").split()[0], host("id -g condor").strip()
    for file, authority, problem in [
        ("/srv/own/events", "/etc/passwd", ""),
        ("/var/log/new/folder/events", "", ""),
        ("/tmp/events", "", "PrivateTmp"),
        ("/var/log/../../tmp/new/events", "", "PrivateTmp"),
        ("/srv/link/events", "", "under /var/tmp"),
        ("/dev/stdout", "", "PrivateDevices"),
        ("/srv/own", "", "is a folder"),
        ("/srv/own/roots", "", "cannot read and write /srv/own/roots"),
        ("/srv/own/link", "", "is a link out of /srv/own"),
        ("/srv/own/roots/events", "", "is no folder"),
        ("/srv/closed/new/events", "", "cannot enter /srv/closed"),
        ("", "/srv/closed/ca.pem", "cannot read it"),
        ("", "ca.pem", "must be an absolute path"),
    ]:
        given = {"uid": uid, "gid": gid, "python": "python3", "journal": "", "file": file, "reads": {"ca": authority}}
        printed = host(f"python3 - {shlex.quote(json.dumps(given))}", input=script)
        assert (problem in printed, bool(printed)) == (True, bool(problem)), (file, printed)


@pytest.mark.acceptance
@needs_root
def test_molecule(tmp_path):
    with Host("ap") as host:
        # The host has no network.
        wheels = [
            "--dest",
            tmp_path / "wheels",
            "--only-binary=:all:",
            "--python-version=3.13",
            "elasticsearch>=8.18,<9",
        ]
        run(BIN / "pip", "download", *wheels)
        run("tar", "-cf", "wheels.tar", "wheels", cwd=tmp_path)
        with (tmp_path / "wheels.tar").open("rb") as archive:
            host("tar -xC /srv", stdin=archive)
        answers = {
            "poolops_watcher_name": "ap",
            "poolops_watcher_options": {"file": "/var/log/job events/all.jsonl"},
            "poolops_watcher_secrets": {"webhook_token": "s3cret"},
            "poolops_watcher_pip_args": ["--no-index", "--find-links=/srv/wheels"],
        }
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": {"ap": {**host.variables(), **answers}}}}))
        refuses_what_the_service_cannot_use(host, tmp_path / "hosts.json")
        env = environment(
            **connection_settings(),
            NO_COLOR=1,
            TESTBED_INVENTORY=tmp_path / "hosts.json",
            MOLECULE_EPHEMERAL_DIRECTORY=tmp_path / "molecule",
        )
        output = run(
            BIN / "molecule",
            "test",
            "--scenario-name=job_watcher",
            "--",
            "-e",
            "poolops_hosts=ap",
            cwd=CHECKOUT,
            env={**env, "PATH": f"{BIN}:{env['PATH']}"},
            input="",
        )
    assert ("Look for files, units and processes" in output, "s3cret" in output) == (True, False)
