"""The recent past of a real schedd, whose jobs' fates the recording knows by their batch names."""

from collections import Counter

import pytest

from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.pool.options import PoolOptions
from plugins.module_utils._io.pool.pool import Pool
from plugins.module_utils._services.snapshot.recent import Bounds
from plugins.module_utils._services.snapshot.snapshot import Snapshot

AP1 = "ap1@pool.test"


def recent_of(site, **bounds):
    with Pool(parse_request(PoolOptions, {"collectors": site.collectors})) as pool:
        return Snapshot(pool, bounds=Bounds(**bounds)).recent[AP1]


@pytest.fixture
def site(replay):
    return replay("finished", "finished")


def test_the_epoch_history_gives_every_run(site):
    outcomes = Counter(one.run.outcome for one in recent_of(site).runs if one.began)
    assert outcomes == {"finished": 4, "failed": 1, "evicted": 1, "removed": 2}


def test_without_one_each_job_gives_its_last_run(site):
    site.named(AP1).epochs = []
    recent = recent_of(site)
    assert Counter(one.run.outcome for one in recent.runs) == {"finished": 4, "failed": 1, "removed": 1}
    assert not recent.has_epochs


def test_a_run_tells_its_job_and_its_machine(site):
    [fine] = [one for one in recent_of(site).runs if one.owner.name == "bob"]
    assert fine.likeness == ("bob@pool.test", "/bin/sh", 2, 500, 0)
    assert fine.machine == "ep1.pool.test"
    assert fine.queued <= fine.run.start


def test_the_bound_on_records_holds_and_shortens_the_reach(site):
    recent = recent_of(site, records=2)
    assert recent.cost.history_records == 2
    assert recent.since == min(one.run.end for one in recent.runs)


def test_runs_before_the_window_are_left_out(site):
    site.now += 7200
    assert recent_of(site).runs == []
