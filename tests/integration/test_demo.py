import os
import re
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


@pytest.mark.acceptance
@pytest.mark.parametrize("demo", [["--tour", "--shell"]], indirect=True)
def test_the_tour_runs_to_its_end_and_the_shell_reaches_the_servers(demo):
    script = """set -e
    held() { condor_q -global bob -constraint 'HoldReasonCode == 1' -af HoldReasonCode | xargs; }
    condor_hold -name ap2@pool.test -constraint 'JobBatchName == "training"'
    echo "held: $(held | wc -w)"
    ansible-playbook poolops.htcondor.remove_jobs -e poolops_hold_codes=1 -e poolops_owners=bob
    ansible-playbook poolops.htcondor.export_status
    echo "still held: $(held | wc -w)"
    """
    output, _ = demo.communicate(script)
    assert demo.returncode == 0, output
    tour, shell = output.split("End with exit.")
    story = [
        "WARNING - Machines swallow jobs (wn1.pool.test)",
        "fail only on wn1",
        "is now closed",
        "can never",
        "Would edit 4 jobs.",
    ]
    story += ["Power cut", "Held 16 jobs.", "Restored 16 jobs."]
    assert re.search(".*".join(map(re.escape, story)), tour, re.DOTALL), tour
    assert "0 were removed or crashed by our doing, and 0 ask for less than before." in tour
    assert "[WARNING]" not in tour
    assert [text for text in ("held: 12\n", "Removed 12 jobs.", "still held: 0\n") if text not in shell] == [], shell


def test_ctrl_c_stops_everything(demo):
    next(line for line in demo.stdout if line.startswith("Starting a pool"))
    wait_for(lambda: len(processes_mentioning(f"{demo.scratch}/poolops-")) > 5, "the daemons to start")
    os.killpg(demo.pid, signal.SIGINT)
    assert "Interrupted. The pool is stopped." in demo.stdout.read()
