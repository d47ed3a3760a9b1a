"""Running a module in a child of a process that has imported it already."""

import atexit
import collections
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from . import FOLDER, are_taken

# Variables that nothing reads before the module runs. With any other, such as LANG or PYTHONPATH, it starts afresh.
_READ_LATE = ("POOLOPS_", "CONDOR_", "_CONDOR_", "ANSIBLE_", "PYTEST_", "PATH", "TZ")
# Libraries that a module imports on first use, and that take long
_LIBRARIES = {"status_export": ["elasticsearch", "elasticsearch.dsl", "opensearchpy"]}
_idle_servers = collections.defaultdict(list)


def can_serve(env, usual_env):
    return are_taken() and _read_early(env) == _read_early(usual_env)


def run(module, arguments, env, cwd):
    """As subprocess.run does with `python -m MODULE`."""
    early = _read_early(env)
    idle = _idle_servers[module, frozenset(early.items())]
    try:
        server = idle.pop()
    except IndexError:
        server = _start(module, early)
    with tempfile.TemporaryDirectory() as streams:
        Path(streams, "in").write_text(arguments)
        print(json.dumps({"env": env, "cwd": cwd, "streams": streams}), file=server.stdin, flush=True)
        answer = server.stdout.readline()
        assert answer, f"{module} could not be imported; see the captured stderr"
        idle.append(server)
        out, err = (Path(streams, name).read_text() for name in ("out", "err"))
    return subprocess.CompletedProcess(module, int(answer), out, err)


def _read_early(env):
    return {name: value for name, value in env.items() if not name.startswith(_READ_LATE)}


def _start(module, env):
    command = [sys.executable, FOLDER / "fork_server.py", module, *_LIBRARIES.get(module.rpartition(".")[2], [])]
    server = subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.wait)
    atexit.register(server.send_signal, signal.SIGKILL)
    return server
