"""A busy day on the lived-in pool, on which nothing is wrong with the pool: `health` must find nothing."""

import pytest

from ..testbed.ansible import environment
from ..testbed.command import as_json
from ..testbed.lived_in import LivedInPool
from ..testbed.troubled import script


@pytest.mark.acceptance
def test_no_false_alarm_while_jobs_come_and_go():
    with LivedInPool() as pool:
        env, (ap1, ap2) = environment(pool), pool.schedds
        days_work = {
            "short": (script("sleep 1"), 40),
            "every third fails": (script("exit $(( $(Process) % 3 == 0 ))".replace("$((", "$(DOLLAR)((")), 30),
            "all fail": (script("exit 2"), 15),
            "wide": (script("sleep 2", "request_cpus = 4"), 4),
            "large": (script("exit 0", "request_memory = 30000"), 6),
            "retried": (script("exit 1", "max_retries = 2"), 3),
        }
        for number, (text, count) in enumerate(days_work.values()):
            pool.submit(
                f"{text}\n+Today = true",
                count=count,
                owner=("alice", "bob")[number % 2],
                schedd=(ap1, ap2)[number // 2 % 2],
            )
        runs, findings = 0, []
        while any(pool.jobs("Today", schedd=schedd) for schedd in pool.schedds):
            result = as_json("health", env=env, code=None)
            findings += result["findings"]
            runs = sum(one["history_records"] for one in result["cost"])
        assert findings == []
        assert runs > 50
