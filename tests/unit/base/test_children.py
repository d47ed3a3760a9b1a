import os
import time

import pytest

from plugins.module_utils._base.children import run_all
from plugins.module_utils._base.errors import InputError, PoolOpsError
from plugins.module_utils._base.failures import Cause, Failure


def raising(error):
    def task():
        raise error

    return task


def exiting():
    os.write(2, b"bad configuration\n")
    os._exit(1)


def test_each_task_has_its_own_outcome(tmp_path):
    def hanging():
        (tmp_path / "pid").write_text(str(os.getpid()))
        time.sleep(600)

    big = "x" * 5_000_000
    assert run_all([hanging, lambda: big, raising(PoolOpsError("denied")), exiting], timeout=2, at_once=2) == [
        Failure("no answer within 2 s; if it is only slow, raise timeout", Cause.FROZEN),
        big,
        Failure("denied"),
        Failure("a library ended its process: bad configuration", printed="bad configuration"),
    ]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_bad_input_found_by_a_child_is_raised():
    with pytest.raises(InputError, match="no such thing"):
        run_all([raising(InputError("no such thing"))], timeout=30)
