import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ..testbed.programs import CHECKOUT
from .helpers import processes_mentioning


@pytest.fixture
def demo():
    """The running demo. Afterwards, nothing of it may be left."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o755)
        with subprocess.Popen(
            [sys.executable, "-m", "tests.testbed.demo"],
            cwd=CHECKOUT,
            env={**os.environ, "TMPDIR": scratch},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            yield process
        assert (processes_mentioning(scratch), list(Path(scratch).glob("poolops-*"))) == ([], [])


def test_the_demo_runs_to_its_end(demo):
    output = demo.stdout.read()
    assert demo.wait() == 0, output
    assert "Check mode, nothing was written. 3 changed" in output
    # The demo has no CE, and so none of its records.
    assert [line for line in output.splitlines() if "WARNING" in line and "No record of the CE's own" not in line] == []


def test_ctrl_c_stops_everything(demo):
    next(line for line in demo.stdout if line.startswith("PLAY"))
    os.killpg(demo.pid, signal.SIGINT)
    assert "Interrupted. The pool is stopped." in demo.stdout.read()
