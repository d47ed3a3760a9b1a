"""From a real schedd's journal through poolops watch and ansible-rulebook to a runbook."""

import contextlib
import json
import os
import signal
import subprocess

import pytest
import trustme

from ..testbed.ansible import BIN, environment
from ..testbed.demo import MEMORY_HOG
from ..testbed.pool import Pool, free_ports, wait_for
from ..testbed.programs import CHECKOUT
from ..testbed.search import java_home
from ..testbed.watcher import watching

NODE = "ep1.pool.test"


@contextlib.contextmanager
def reacting(pool, folder, rulebook, *watcher_flags, token="s3cret", tls=False, **settings):
    """A function that waits for a condition, and shows the rulebook's output if that does not come."""
    [port] = free_ports(1)
    here = {"ansible_connection": "local", "ansible_become": False, "ansible_python_interpreter": str(BIN / "python")}
    (folder / "hosts.yml").write_text(json.dumps({"all": {"hosts": {NODE: here}}}))
    variables, flags = {"listen_port": port}, [f"--webhook=http{'s' * tls}://127.0.0.1:{port}/", *watcher_flags]
    if tls:
        authority = trustme.CA()
        issued = authority.issue_cert("127.0.0.1")
        for name, pem in (("certfile", issued.cert_chain_pems[0]), ("keyfile", issued.private_key_pem)):
            pem.write_to_path(folder / name)
            variables[f"listen_{name}"] = str(folder / name)
        authority.cert_pem.write_to_path(folder / "authority")
        flags.append(f"--webhook-ca-cert={folder}/authority")
    (folder / "vars.yml").write_text(json.dumps(variables))
    secret = {"POOLOPS_WEBHOOK_TOKEN": token}
    env = environment(pool, JAVA_HOME=java_home(), PYTHONUNBUFFERED=1, TMPDIR=folder, **secret, **settings)
    env.update(PATH=f"{BIN}:{env['PATH']}", ANSIBLE_COLLECTIONS_PATH=str(CHECKOUT / "build/editable"))
    command = [BIN / "ansible-rulebook", "-r", rulebook, "-i", "hosts.yml", "-e", "vars.yml", "-E", *secret]
    with (folder / "output").open("w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **streams)

    def wait(condition):
        try:
            wait_for(lambda: process.poll() is not None or condition(), "the runbook", 150)
        finally:
            print((folder / "output").read_text())

    try:
        with watching(pool.journal(pool.schedds[0]), folder, *flags, **secret):
            yield wait
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_a_hold_for_memory_is_triaged_over_https_in_batches_with_a_token_of_digits(pool, tmp_path):
    # As a number, this token would be 1.2345e+82.
    with reacting(
        pool, tmp_path, "poolops.htcondor.job_events", "--webhook-batch=9", token="12345e78", tls=True
    ) as wait:
        cluster = pool.submit(f"{MEMORY_HOG}\nrequest_memory = 128")
        raised = "RequestMemory >= 256 && PoolopsResubmitAttempts >= 1 && JobStatus != 5"
        wait(lambda: pool.jobs(f"ClusterId == {cluster} && {raised}"))


@pytest.mark.acceptance
def test_a_black_hole_is_closed_once_the_rule_is_enabled(tmp_path):
    shipped = (CHECKOUT / "extensions/eda/rulebooks/job_events.yml").read_text()
    (tmp_path / "own.yml").write_text(shipped.replace("enabled: false", "enabled: true"))
    with (
        Pool(("ap1",)) as pool,
        reacting(pool, tmp_path, "own.yml", "--black-hole-jobs=4", **pool.client_settings()) as wait,
    ):

        def closed():
            return pool.tool("condor_status", "-constraint", "PoolopsClosed", "-af", "Machine", "PoolopsClosedReason")

        for owner in ("alice", "bob"):
            pool.submit("executable = /bin/false", count=2, owner=owner)
        wait(closed)
        assert set(closed().splitlines()) == {f"{NODE} Black hole, as seen by poolops watch"}
