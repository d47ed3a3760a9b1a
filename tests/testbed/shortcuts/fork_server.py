"""Imports a module once, and runs it in a new child for each request: most of a module's time goes into imports.

A request is a line of JSON with `env`, `cwd` and the folder of the child's `streams`. The answer is its exit code.
"""

import gc
import importlib
import json
import os
import runpy
import sys
import time


def serve():
    """Returns only in a child, with its request."""
    while line := sys.stdin.readline():
        child = os.fork()
        if not child:
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


def main(module, *libraries):
    for name in (module, *libraries):
        importlib.import_module(name)
    del sys.modules[module]
    assert "htcondor2" not in sys.modules, "the bindings read their settings as they are imported, which is too early"
    gc.freeze()  # so that the children copy fewer pages
    request = serve()
    for number, name in enumerate(("in", "out", "err")):
        with open(os.path.join(request["streams"], name), "wb" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    del sys.argv[1:]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
