"""Running a module as Ansible does on its host, without the second that ansible-playbook takes around it."""

import json
import subprocess
import sys
import tempfile

from . import returns

_PACKAGE = "ansible_collections.poolops.htcondor.plugins.modules"


def command(module):
    """The program, which reads `arguments()` from its standard input."""
    return [sys.executable, "-m", f"{_PACKAGE}.{module}"]


def arguments(*, check=False, diff=False, **options):
    return json.dumps({"ANSIBLE_MODULE_ARGS": {**options, "_ansible_check_mode": check, "_ansible_diff": diff}})


def call(module, env, **options):
    """The module's result, always with `failed`, `changed` and `warnings`. `check` and `diff` set those modes."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            command(module),
            input=arguments(**options),
            env=env,
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
    assert "Traceback" not in done.stderr, done.stderr
    result = json.loads(done.stdout)
    returns.check(module, options, result)
    # From ansible-core 2.19, a warning is a structure.
    warnings = [text if isinstance(text, str) else text["event"]["msg"] for text in result.get("warnings", [])]
    return {"failed": False, "changed": False, **result, "warnings": warnings}
