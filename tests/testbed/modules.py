"""Running a module as Ansible does on its host, without the second that ansible-playbook takes around it."""

import json
import os
import signal
import subprocess
import sys
import tempfile

from . import returns
from .ansible import environment, play
from .shortcuts import forking

_PACKAGE = "ansible_collections.poolops.htcondor.plugins.modules"


def command(module):
    """The program, which reads `arguments()` from its standard input."""
    return [sys.executable, "-m", f"{_PACKAGE}.{module}"]


def arguments(*, check=False, diff=False, **options):
    return json.dumps({"ANSIBLE_MODULE_ARGS": {**options, "_ansible_check_mode": check, "_ansible_diff": diff}})


def call(module, env, **options):
    """The module's result, always with `failed`, `changed` and `warnings`. `check` and `diff` set those modes."""
    done = _run(module, arguments(**options), env)
    assert "Traceback" not in done.stderr, done.stderr
    if done.returncode == -signal.SIGKILL:
        return {"failed": True, "changed": False, "msg": "killed", "warnings": []}
    result = json.loads(done.stdout)
    result.pop("_ansible_new_secrets", None)  # From ansible-core 2.22 the controller takes them, to mask them.
    returns.check(module, options, result)
    # From ansible-core 2.19, a warning is a structure.
    warnings = [text if isinstance(text, str) else text["event"]["msg"] for text in result.get("warnings", [])]
    return {"failed": False, "changed": False, **result, "warnings": warnings}


def _run(module, given, env):
    with tempfile.TemporaryDirectory() as folder:
        if forking.can_serve(env, environment()):
            return forking.run(f"{_PACKAGE}.{module}", given, env, folder)
        return subprocess.run(
            command(module), input=given, env=env, cwd=folder, capture_output=True, text=True, check=False
        )


def results_of(tasks, env):
    """Each task's result. It takes a playbook only if a task needs Ansible, or modules are to run on another Python."""
    calls = [_as_call(task) for task in tasks]
    if None in calls or "POOLOPS_TEST_PYTHON" in os.environ:
        done = play(list(tasks), env=env)
        assert len(done.results) == len(tasks), done.output
        assert "Traceback" not in done.output
        return done.results
    return [call(module, {**env, **more}, **options) for module, more, options in calls]


def _as_call(task):
    [action, *others] = task.keys() - {"check_mode", "diff", "environment"}
    if others or not action.startswith("poolops.htcondor.") or any(mark in json.dumps(task) for mark in ("{{", "{%")):
        return None
    modes = {"check": task.get("check_mode", False), "diff": task.get("diff", False)}
    return action.rpartition(".")[2], task.get("environment", {}), {**modes, **task[action]}
