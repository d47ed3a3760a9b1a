"""Running ansible-playbook as a user would: outside the checkout, on a host with no HTCondor configuration."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import returns, shortcuts

BIN = Path(sys.executable).parent
# So that no test writes to the developer's own change log
STATE = tempfile.TemporaryDirectory(prefix="poolops-state-")


def environment(pool=None, **more):
    """Nothing of the developer's own Ansible or HTCondor settings, and the pool as its administrator."""
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(_FOREIGN)}
    reach = {"POOLOPS_COLLECTORS": ",".join(pool.collectors), "POOLOPS_CONDOR_TOKEN": pool.token()} if pool else {}
    tools = {"PATH": f"{os.environ['PATH']}:{pool.program('condor_tail').parent}"} if pool else {}
    merged = {
        **kept,
        "CONDOR_CONFIG": "/dev/null",
        "XDG_STATE_HOME": STATE.name,
        "XDG_CONFIG_HOME": STATE.name,
        "PYTHONWARNINGS": "ignore:DSA is deprecated",  # ansible-core against the newest cryptography
        "ANSIBLE_COLLECTIONS_PATH": "/nonexistent",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        **shortcuts.ansible_settings(),
        **reach,
        **tools,
        **more,
    }
    return {name: str(value) for name, value in merged.items() if value is not None}


# Without cached bytecode, each of a thousand runs would compile the collection anew.
# Unbuffered, Python reads a pipelined module one byte at a time.
_FOREIGN = ("ANSIBLE_", "POOLOPS_", "_CONDOR_", "CONDOR_", "COLUMNS", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")

_OUTCOMES = r"ok: |changed: |skipping: |fatal: |failed: |included: |\[ERROR\]|--- before"


@dataclass
class Run:
    code: int
    output: str
    results: list
    stats: dict

    def shown(self):
        """The lines that the tasks printed for people: all between a task's heading and its outcome, unless blank."""
        printed = re.findall(rf"^TASK \[.*?\n(.*?)^(?:{_OUTCOMES})", self.output, re.MULTILINE | re.DOTALL)
        lines = (line for text in printed for line in text.splitlines())
        return [line for line in lines if line.strip() and not line.startswith("[WARNING]")]


def playbook(name, *flags, env, variables=None, programs=BIN, cwd=None):
    """Run a playbook by name or path. `results` has each task's result, as the callback beside this file saw it."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record.json")
        Path(folder, "vars.json").write_text(json.dumps(variables or {}))
        callbacks = [str(Path(__file__).with_name("callback_plugins")), env.get("ANSIBLE_CALLBACK_PLUGINS")]
        recording = {"ANSIBLE_CALLBACK_PLUGINS": ":".join(filter(None, callbacks)), "TESTBED_RECORD": str(record)}
        done = subprocess.run(
            [programs / "ansible-playbook", name, "-e", f"@{folder}/vars.json", *flags],
            env={**env, **recording},
            cwd=cwd or folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        recorded = json.loads(record.read_text()) if record.exists() else {"results": [], "stats": {}}
    for module, options, result in recorded.pop("modules", []):
        returns.check(module, options, result)
    return Run(done.returncode, done.stdout, **recorded)


def write_play(path, tasks, **keywords):
    python = os.environ.get("POOLOPS_TEST_PYTHON", "{{ ansible_playbook_python }}")
    variables = {"ansible_python_interpreter": python, "ansible_pipelining": True}
    variables.update(keywords.pop("vars", {}))
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks, **keywords}
    Path(path).write_text(json.dumps([play], ensure_ascii=False))
    return path


def play(tasks, *flags, env, **keywords):
    """Run the tasks in one play, going on after failures."""
    with tempfile.TemporaryDirectory() as folder:
        return playbook(write_play(f"{folder}/play.yml", tasks, ignore_errors=True, **keywords), *flags, env=env)


def task(module, *, check=False, diff=False, **options):
    return {f"poolops.htcondor.{module}": options, "check_mode": check, "diff": diff}
