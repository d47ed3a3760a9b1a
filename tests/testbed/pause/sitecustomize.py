"""On a module's PYTHONPATH, this pauses it before one of its writes. The bindings and their calls stay real."""

import builtins
import os
import time
from pathlib import Path

FOLDER = Path(os.environ["TESTBED_PAUSE_FOLDER"])
real_import = builtins.__import__


def pausing(write):
    def wrapped(*arguments, **keywords):
        with (FOLDER / "writes").open("ab") as writes:
            writes.write(b".")
            count = writes.tell()
        if count == int(os.environ["TESTBED_PAUSE_BEFORE"]):
            (FOLDER / "pid").write_text(str(os.getppid()))
            (FOLDER / "pid").rename(FOLDER / "paused")
            while not (FOLDER / "go").exists():
                time.sleep(0.05)
        return write(*arguments, **keywords)

    return wrapped


def watching_import(name, *arguments, **keywords):
    module = real_import(name, *arguments, **keywords)
    if name == "htcondor2" and hasattr(module, "HTCondorException") and hasattr(module, "Schedd"):
        builtins.__import__ = real_import
        module.Schedd.edit = pausing(module.Schedd.edit)
        module.Schedd.act = pausing(module.Schedd.act)
    return module


builtins.__import__ = watching_import
