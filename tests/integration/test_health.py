"""The diagnosis on live daemons. Each fault and verdict is a scene of tests/recordings, which fast tests replay."""

import os
import re
import subprocess
import sys

import pytest

from ..recordings import recording
from ..recordings.__main__ import POOLS
from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.command import poolops
from ..testbed.pool import Pool
from ..testbed.programs import CHECKOUT
from ..unit.paper_pool import RecordedPool
from .helpers import HELD, NEVER_RUNS, runbook

AP1, AP2 = "ap1@pool.test", "ap2@pool.test"
TOO_LARGE = "request_memory = 1000000"
needs_newest_bindings = pytest.mark.skipif(
    not recording.can_record(), reason="these bindings cannot read all of a pool"
)


@pytest.fixture(scope="module")
def pool():
    """Its node is full, and jobs wait for it."""
    with Pool() as started:
        started.env = environment(started, POOLOPS_CONDOR_TOKEN=started.token("reader", scopes=["READ"]))
        started.wait_until(started.submit("request_cpus = 8", count=5), "NumJobStarts == 1", 2)
        started.submit(HELD, count=3, owner="bob")
        started.submit(NEVER_RUNS, schedd=AP2)
        for ad in (faults.MASTER, 'MyType == "Negotiator"', "PartitionableSlot && Cpus == 0"):
            started.wait_for_ad("-any", ad)
        started.wait_for_ad("-any", 'Name == "slot1_2@ep1.pool.test" && Activity == "Busy"')
        yield started


def test_a_busy_pool_is_ok(pool):
    done = poolops("health", env=pool.env)
    assert done.stdout == "OK - No check found a fault.\n"
    assert done.stderr == ""


def test_a_frozen_schedd(pool):
    with pool.frozen(AP2):
        done = poolops("health", "--timeout", 4, env=pool.env, code=2)
    assert re.match(rf"CRITICAL - The schedd is frozen \({AP2}\). \d+ checks not made in full.\n", done.stdout)


def test_a_mistake_is_unknown(pool):
    printed = poolops("health", "--mute", "node_ful", env=pool.env, code=3).stdout
    assert printed.startswith("UNKNOWN - ")
    assert "node_full" in printed


def test_with_a_state_file_only_news_is_printed(pool, tmp_path):
    def printed(*more, code):
        done = poolops("health", "-q", "--state-file", tmp_path / "state", *more, env=pool.env, code=code)
        return (done.stdout + done.stderr).partition("\n")[0]

    gone = "The startd is gone from the collector (wn9)."
    assert printed("--expected", "startd:wn9", code=1) == f"WARNING - New: {gone}"
    assert printed("--expected", "startd:wn9", code=1) == ""
    assert printed(code=0) == f"OK - Ended: {gone}"


def test_the_runbooks(pool):
    pool.submit(TOO_LARGE, owner="bob")
    done = runbook("pool_health", pool.env, fail_on="warning", thresholds={"notice_share": 0})
    assert done.code == 2, done.output
    assert done.stats["pool_health"]["status"] == "warning"
    assert int(done.stats["pool_health"]["warning"]) == 1
    counts = runbook("why_idle", pool.env).stats["why_idle"]
    assert {verdict: jobs for verdict, jobs in counts.items() if jobs} == {"never_matches": 2, "waiting": 3}


@needs_newest_bindings
def test_a_replay_answers_as_the_daemons_did(pool, monkeypatch, tmp_path):
    monkeypatch.setattr(recording, "FOLDER", tmp_path)
    with recording.Recorder(tmp_path.name, pool) as recorder:
        recorder.take("now")
    parts = {
        "job_analysis_info": ["groups", "counts"],
        "pool_report_info": ["health", "totals", "waiting", "held", "capacity", "owners", "slots"],
    }
    live = {module: modules.call(module, pool.env) for module in [*parts, "usage_info"]}
    monkeypatch.setenv("POOLOPS_COLLECTORS", pool.env["POOLOPS_COLLECTORS"])  # so that no cure spells them out
    replay = RecordedPool(monkeypatch, tmp_path.name, "now")
    for module, keys in parts.items():
        replayed = replay.call(module)
        for group in (*live[module].get("groups", []), *replayed.get("groups", [])):
            # A replay has its times moved, and the live negotiator has run more cycles.
            group.update(idle_since=None, evidence=None)
        for key in keys:
            assert replayed[key] == live[module][key], key
    # The hours of running jobs grow meanwhile.
    counts = [
        {key: value for key, value in result["total"].items() if key.startswith("jobs")}
        for result in (replay.call("usage_info"), live["usage_info"])
    ]
    assert counts[0] == counts[1]
    assert counts[0]["jobs_ran"] > 0


@needs_newest_bindings
@pytest.mark.skipif(not os.environ.get("POOLOPS_TEST_DEBIAN"), reason="the recordings are of these daemons")
@pytest.mark.acceptance
@pytest.mark.timeout(1800)
def test_the_fast_tests_hold_on_new_recordings(tmp_path):
    """In the matrix, this is what tests the diagnosis against other versions of the daemons."""
    env = {**os.environ, "POOLOPS_TEST_RECORDINGS": str(tmp_path)}
    for words in (["tests.recordings", *POOLS], ["pytest", "-q", "-m", "replayed", "tests/unit"]):
        subprocess.run([sys.executable, "-m", *words], cwd=CHECKOUT, env=env, check=True)
