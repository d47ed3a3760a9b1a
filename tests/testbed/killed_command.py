"""`poolops`, killed before its Nth step that changes the host: python3 killed_command.py N WORDS.

It lies beside the folder ansible_collections, on a host that has the standard library alone.
"""

import os
import signal
import sys

from ansible_collections.poolops.htcondor.cli.main import main

steps_left = int(sys.argv[1])


def is_a_step(event, arguments):
    if event in ("os.rename", "os.remove"):
        return str(arguments[0]).startswith("/etc/condor/") and os.path.exists(arguments[0])
    if event == "os.kill":
        return arguments[1] == signal.SIGHUP
    return event == "subprocess.Popen" and str(arguments[0]).endswith("condor_reconfig")


def count(event, arguments):
    global steps_left  # noqa: PLW0603
    if is_a_step(event, arguments):
        steps_left -= 1
        if steps_left == 0:
            os.kill(os.getpid(), signal.SIGKILL)


sys.addaudithook(count)
sys.exit(main(sys.argv[2:]))
