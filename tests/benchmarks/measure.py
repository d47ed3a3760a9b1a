"""Timing programs and playbooks, and printing a figure beside its target."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ..testbed.ansible import BIN, write_play

ROUNDS = 3


@dataclass
class Cost:
    seconds: float
    cpu: float
    megabytes: float  # of the largest single process


def cost(*command, **options):
    """Run a command, which must succeed."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        # Through a small process: a child's peak memory starts at that of its parent.
        measured = [BIN / "python", "-S", Path(__file__).with_name("resources.py"), report.name, *command]
        options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, **options}
        if subprocess.run(list(map(str, measured)), check=False, **options).returncode:
            output.seek(0)
            raise RuntimeError(f"{command} failed:\n{output.read()[-3000:].decode(errors='replace')}")
        return Cost(time.perf_counter() - start, *json.load(report))


def playbook_cost(tasks, env):
    with tempfile.TemporaryDirectory() as folder:
        return cost(BIN / "ansible-playbook", write_play(f"{folder}/play.yml", tasks), env=env, cwd=folder)


def checked(task, *conditions):
    """The task, failing unless its result `r` is right."""
    return {**task, "register": "r", "failed_when": f"not ({' and '.join(conditions)})"}


def median(measure, rounds=ROUNDS):
    costs = [measure() for _ in range(rounds)]
    return Cost(*(statistics.median(getattr(one, field) for one in costs) for field in ("seconds", "cpu", "megabytes")))


def start_up(env):
    """Seconds for a playbook of one module that does nothing."""
    return median(lambda: playbook_cost([{"ansible.builtin.ping": {}}], env)).seconds


def show(what, figure, unit):
    print(f"{what:<76}{figure:>10.2f} {unit}", flush=True)


def judge(what, figure, unit, *, at_least=None, at_most=None):
    met = figure >= at_least if at_most is None else figure <= at_most
    target = f"at least {at_least}" if at_most is None else f"at most {at_most}"
    show(what, figure, f"{unit}  ({target}: {'met' if met else 'MISSED'})")


def schedd_cpu(pid):
    """Seconds so far: of its main process, and of that together with the workers in which it answers queries."""
    time.sleep(0.5)  # for it to reap them
    own = int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return own, own + sum(map(int, fields[13:15])) / os.sysconf("SC_CLK_TCK")
