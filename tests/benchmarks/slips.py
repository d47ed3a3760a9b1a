"""What the warnings about owners and stuck_for cost a schedd of 100,000 jobs."""

from ..testbed.ansible import environment
from ..testbed.modules import call
from ..testbed.pool import Pool
from .measure import ROUNDS, schedd_cpu, show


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
            before = schedd_cpu(pid)[1]
            for _ in range(ROUNDS):
                result = call("job_info", env, **selection)
                assert (result["failed"], len(result["warnings"])) == (False, warnings), result
            show(f"100,000 jobs, the schedd's CPU: {name}", (schedd_cpu(pid)[1] - before) / ROUNDS, "s")
