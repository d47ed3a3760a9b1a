"""What the warnings about owners and stuck_for cost a schedd of 100,000 jobs."""

import os
import time
from pathlib import Path

from ..testbed.ansible import environment
from ..testbed.modules import call
from ..testbed.pool import Pool
from .measure import ROUNDS, show


def cpu(pid):
    """Seconds, with those of the children in which a schedd answers queries."""
    time.sleep(0.5)  # for it to reap them
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def main():
    with Pool(("ap1",), startd=False) as pool:
        env, pid = environment(pool), pool.pid(pool.schedds[0])
        for _ in range(20):
            pool.submit("hold = true", count=5000)
        pool.submit("hold = true", owner="bob")
        # The selection, and how many warnings it gets
        ways = {
            "one owner by constraint, which is not checked": ({"constraint": 'Owner == "bob"'}, 0),
            "one owner by owners": ({"owners": "bob"}, 0),
            "a mistyped owner": ({"owners": "bbo"}, 1),
            "100 owners without jobs": ({"owners": [f"user{number}" for number in range(100)]}, 11),
            "stuck_for without a heartbeat": ({"stuck_for": "1h"}, 1),
        }
        for name, (selection, warnings) in ways.items():
            before = cpu(pid)
            for _ in range(ROUNDS):
                result = call("job_info", env, **selection)
                assert (result["failed"], len(result["warnings"])) == (False, warnings), result
            show(f"100,000 jobs, the schedd's CPU: {name}", (cpu(pid) - before) / ROUNDS, "s")
