import json

from ..testbed.ansible import BIN, environment
from ..testbed.host import Host, connection_settings
from ..testbed.programs import CHECKOUT, run
from .helpers import needs_root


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
