import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ..testbed.pool import wait_for
from ..testbed.programs import CHECKOUT
from .helpers import processes_mentioning


@pytest.fixture
def demo(request):
    """The running demo. Afterwards, nothing of it may be left."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        with subprocess.Popen(
            [sys.executable, "-m", "tests.testbed.demo", *getattr(request, "param", [])],
            cwd=CHECKOUT,
            env={**os.environ, "TMPDIR": scratch},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            process.scratch = scratch
            yield process
        assert (processes_mentioning(scratch), list(Path(scratch).glob("poolops-*"))) == ([], [])


def test_the_demo_runs_to_its_end(demo):
    output = demo.stdout.read()
    assert demo.wait() == 0, output
    assert "Check mode, nothing was written. 3 changed" in output
    assert "0 were removed or crashed, and 0 ask for less than before." in output
    # The demo has no CE, and so none of its records.
    assert [line for line in output.splitlines() if "WARNING" in line and "No record of the CE's own" not in line] == []


@pytest.mark.parametrize("demo", [["--shell"]], indirect=True)
def test_the_shell_reaches_the_pool_and_the_search_server(demo):
    script = """set -e
    ansible-playbook poolops.htcondor.remove_jobs -e poolops_hold_codes=15 -e poolops_owners=alice
    ansible-playbook poolops.htcondor.export_status
    echo "still held: $(condor_q -global alice bob -constraint 'JobStatus == 5' -af HoldReasonCode | sort -u | xargs)"
    """
    output, _ = demo.communicate(script)
    assert (demo.returncode, "20 changed" in output, "still held: 13 21\n" in output) == (0, True, True), output


def test_ctrl_c_stops_everything(demo):
    next(line for line in demo.stdout if line.startswith("Starting a pool"))
    wait_for(lambda: len(processes_mentioning(f"{demo.scratch}/poolops-")) > 5, "the daemons to start")
    os.killpg(demo.pid, signal.SIGINT)
    assert "Interrupted. The pool is stopped." in demo.stdout.read()
