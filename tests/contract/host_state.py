"""A host's configuration state, with a change that is not yet confirmed and a restart that is due."""

from pathlib import Path

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.pool import Pool

NAME = "50-site.conf"
# The startd takes up the first knob only when it restarts.
CONFIRMED = {"MACHINE_RESOURCE_Tapes": 2, "MATLAB_LIMIT": 10}
PROVISIONAL = {**CONFIRMED, "MATLAB_LIMIT": 20}
STATE = ".poolops/state.json"


def configure(pool, **options):
    result = modules.call("config", environment(pool, **pool.client_settings()), name=NAME, settle=0, **options)
    assert not result["failed"], result
    return result


def _instance(pool):
    """What tells this run of the startd from any other: the machine's boot and the process."""
    [pid] = pool.descendants("condor_startd")
    return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {pid}"


def save():
    with Pool(("ap1",)) as pool:
        configure(pool, settings=CONFIRMED)
        confirmed = (pool.folder / "config.d" / NAME).read_text()
        due = configure(pool, settings=PROVISIONAL, provisional=True)["needs_restart"]
        files = {name: (pool.folder / "config.d" / name).read_text() for name in (NAME, STATE)}
        assert _instance(pool) in files[STATE]
        files[STATE] = files[STATE].replace(_instance(pool), "BOOT PID")
        return {"files": files, "confirmed": confirmed, "needs_restart": due}


def restore(sample, pool):
    """For the startd that runs now, which is all that is changed."""
    for name, text in sample["files"].items():
        path = pool.folder / "config.d" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("BOOT PID", _instance(pool)))
    pool.tool("condor_reconfig")
