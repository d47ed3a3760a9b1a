import contextlib
import os
from pathlib import Path

import pytest

from ..testbed.ansible import playbook

HELD = "hold = true"
NEVER_RUNS = "requirements = false"
PARKED = f"{HELD}\n{NEVER_RUNS}"

needs_root = pytest.mark.skipif(os.getuid() != 0, reason="NOT TESTED: booting a host with systemd needs root")


def ids(result):
    assert not result["failed"], result
    return [job["id"] for job in result["jobs"]]


def outcomes(result):
    assert "jobs" in result, result
    return {job["id"]: job["outcome"] for job in result["jobs"]}


def refusal(result):
    assert result["failed"], result
    return result["msg"]


def runbook(name, env, *flags, cwd=None, **answers):
    variables = {f"poolops_{option}": value for option, value in answers.items()}
    return playbook(f"poolops.htcondor.{name}", *flags, env=env, variables=variables, cwd=cwd)


def processes_mentioning(text):
    """The ids of the processes that have this in their environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if text.encode() in path.read_bytes():
                found.append(path.parent.name)
    return found


def hold(pool, cluster, code, subcode, reason="held by a test"):
    """A real hold, relabelled: the test pool has no cgroups and no failing storage to cause these codes."""
    pool.tool("condor_hold", "-name", pool.schedds[0], cluster)
    labels = ["HoldReasonCode", code, "HoldReasonSubCode", subcode, "HoldReason", f'"{reason}"']
    pool.tool("condor_qedit", "-name", pool.schedds[0], cluster, *labels)
