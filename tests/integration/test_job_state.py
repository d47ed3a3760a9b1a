from ..testbed.ansible import task
from ..testbed.interference import interfere
from .helpers import HELD, NEVER_RUNS, outcomes


def test_each_state_of_a_running_job(pool, run):
    cluster = pool.submit()
    job = f"{cluster}.0"

    def bring(state, **options):
        results = run(*[task("job", schedds=pool.schedds[0], ids=[job], state=state, **options)] * 2)
        assert [outcomes(result)[job] for result in results] == ["changed", "unchanged"]
        assert [result["changed"] for result in results] == [True, False]
        return pool.jobs("true", "JobStatus", "HoldReason", "ReleaseReason")[0]

    pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 1")
    assert bring("suspended")["JobStatus"] == 7
    assert bring("resumed")["JobStatus"] == 2
    held = bring("held", reason='for "checks"\non the disk')
    assert (held["JobStatus"], held["HoldReason"]) == (5, 'for "checks" on the disk (by user admin)')
    assert bring("released", reason='all "fine"')["ReleaseReason"] == 'all "fine" (by user admin)'
    pool.wait_until(cluster, "JobStatus == 2 && NumJobStarts == 2")
    vacated, removed = run(task("job", owners="alice", state="vacated"), task("job", owners="alice", state="absent"))
    assert outcomes(vacated) == outcomes(removed) == {job: "changed"}
    pool.wait_until_gone("true")
    [ad] = pool.jobs(f"ClusterId == {cluster}", "JobStatus", "RemoveReason", tool="condor_history")
    assert (ad["JobStatus"], ad["RemoveReason"]) == (3, "removed through Ansible (by user admin)")


def test_a_state_that_makes_no_sense_skips_the_job_and_its_edits(pool, run):
    completed = pool.submit("executable = /bin/true\nleave_in_queue = true")
    removed = pool.submit(f"{HELD}\nleave_in_queue = true")
    pool.tool("condor_rm", "-name", pool.schedds[0], removed)
    pool.wait_until(completed, "JobStatus == 4")
    results = run(*(task("job", owners="alice", state=s, attributes={"A": 1}) for s in ("released", "held", "vacated")))
    for result in results:
        assert (result["failed"], result["changed"], result["counts"]["skipped"]) == (False, False, 2)
    assert results[0]["jobs"][0]["reason"] == "its status is completed, so it cannot be released"
    assert results[1]["jobs"][1]["reason"] == "its status is removed, so it cannot be held"
    assert [ad.get("A") for ad in pool.jobs("true", "A")] == [None, None]


def test_force_takes_out_jobs_that_stay_removed(pool, run):
    stuck = pool.submit(f"{HELD}\nleave_in_queue = true")
    remove = task("job", owners="alice", state="absent")
    assert [outcomes(result) for result in run(remove, remove)] == [
        {f"{stuck}.0": "changed"},
        {f"{stuck}.0": "unchanged"},
    ]
    assert pool.values(stuck, "JobStatus") == [3]
    fresh = [pool.submit(f"{HELD}\nleave_in_queue = {leave}") for leave in ("true", "false")]
    forced, again = run(*[task("job", owners="alice", state="absent", force=True)] * 2)
    assert outcomes(forced) == {f"{cluster}.0": "changed" for cluster in (stuck, *fresh)}
    assert (pool.jobs("true"), again["changed"]) == ([], False)


def test_a_job_that_completes_meanwhile_is_not_counted_as_removed(pool, env):
    stays = pool.submit(f"{HELD}\n{NEVER_RUNS}")
    finishes = pool.submit(f"{HELD}\nexecutable = /bin/true")

    def finish(_pid):
        pool.tool("condor_release", "-name", pool.schedds[0], finishes)
        pool.wait_until_gone(f"ClusterId == {finishes}")

    result = interfere(task("job", owners="alice", state="absent"), env, before_write=1, meanwhile=finish)
    assert outcomes(result) == {f"{stays}.0": "changed", f"{finishes}.0": "skipped"}


def test_a_cluster_that_makes_its_jobs_late_gets_a_warning(pool, run):
    cluster = pool.submit(f"{NEVER_RUNS}\nmax_materialize = 2", count=5)
    pool.wait_until(cluster, "true", 2)
    [result] = run(task("job", owners="alice", state="held"))
    assert result["counts"]["changed"] == 2
    assert "yet to make" in result["warnings"][0]
