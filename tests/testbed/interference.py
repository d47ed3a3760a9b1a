"""Making something happen in the middle of a task."""

import os
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .modules import results_of
from .pool import wait_for


def interfere(task, env, *, before_write, meanwhile):
    """Run the task, and call `meanwhile(module's pid)` before its nth write. None if it made fewer writes."""
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(1) as executor:
        folder = Path(name)
        pause = {
            "PYTHONPATH": str(Path(__file__).with_name("pause")),
            "TESTBED_PAUSE_FOLDER": name,
            "TESTBED_PAUSE_BEFORE": str(before_write),
        }
        running = executor.submit(results_of, [{**task, "environment": pause}], env)
        try:
            wait_for(lambda: running.done() or (folder / "paused").exists(), "the task to pause or end")
            if not (folder / "paused").exists():
                [result] = running.result()
                assert not result["failed"], result
                return None
            meanwhile(int((folder / "paused").read_text()))
        finally:
            (folder / "go").touch()
        return running.result()[0]


def kill(pid):
    os.kill(pid, signal.SIGKILL)
    time.sleep(0.3)  # for its children to follow it
