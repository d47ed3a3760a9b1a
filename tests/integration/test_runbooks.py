from ..testbed.ansible import environment
from .helpers import HELD, NEVER_RUNS, PARKED, runbook


def test_pool_report(pool, env):
    ap1, ap2 = pool.schedds
    cluster = pool.submit(NEVER_RUNS, count=3, schedd=ap1)
    for proc in range(2):
        pool.tool("condor_hold", "-name", ap1, "-reason", f"{{{{ 6 * 7 }}}} \x1b[31m /data/{proc}", f"{cluster}.{proc}")
    pool.submit(HELD, owner="bob", schedd=ap2)
    done = runbook("pool_report", env, "--check")
    lines = [" ".join(line.split()) for line in done.shown()]
    assert (done.code, "WARNING" in done.output) == (0, False), done.output
    assert "4 jobs: 0 running, 1 idle, 3 held." in lines[0]
    assert lines[lines.index("alice 2 1") + 1] == "{{ N * N }} [Nm <path> (by user admin)"
    figures = done.stats["pool_report"]
    assert (int(figures["schedds"]), int(figures["jobs"]), int(figures["held"])) == (2, 4, 3)
    with pool.frozen(ap2):
        partial = runbook("pool_report", env, timeout="4")
    assert (partial.code, partial.stats["pool_report"]["not_contacted"]) == (0, [ap2])
    assert any(line.startswith("CRITICAL") for line in partial.shown())


def test_release_jobs_with_a_surveys_answers(pool, env):
    held = pool.submit(PARKED, count=2)
    idle = pool.submit(NEVER_RUNS)
    bobs = pool.submit(PARKED, owner="bob")
    answers = {
        "owners": "alice, carol",
        "ids": "",
        "constraint": "",
        "max_jobs": "5",
        "attributes": "RequestMemory: 300",
    }
    preview = runbook("release_jobs", env, "--check", **answers)
    assert preview.shown()[0] == "Would edit and release 2 jobs.", preview.output
    assert pool.values(held, "JobStatus") == [5, 5]
    real, again = (runbook("release_jobs", env, **answers) for _ in range(2))
    assert real.stats["release_jobs"].pop("change") in real.shown()[-1]
    assert real.stats == {
        "release_jobs": {"changed": 2, "unchanged": 0, "skipped": 0, "failed": 0, "not_contacted": []}
    }
    assert (real.code, again.code, again.stats["release_jobs"]["changed"]) == (0, 0, 0)
    assert (real.output.count("WARNING"), "poolops_owners: carol has no jobs" in real.output) == (1, True)
    assert [
        (ad["ClusterId"], ad["JobStatus"], ad["RequestMemory"])
        for ad in pool.jobs("true", "JobStatus", "RequestMemory")
    ] == [
        *[(held, 1, 300)] * 2,
        (idle, 1, 128),
        (bobs, 5, 128),
    ]


def test_remove_jobs_never_widens_its_selection(pool, env):
    cluster = pool.submit(PARKED, count=11)
    unanswered = runbook("remove_jobs", env, owners="", exclude=[])
    empty = runbook("remove_jobs", env, status="held", owners=[])
    cut = runbook("remove_jobs", env, "-e", "poolops_constraint=ProcId == 7")
    assert cut.code in (1, 4), cut.output  # ansible-core 2.16 gives 1
    assert """-e '{"poolops_constraint": "ProcId == 7"}'""" in cut.output
    assert (unanswered.code, "No jobs are selected" in unanswered.output) == (2, True)
    assert (empty.code, empty.shown()[0]) == (0, "No held job matches the selection.")
    done = runbook("remove_jobs", env, "-e", f"poolops_ids=[{cluster}.10] poolops_add_sites=A", schedds="ap1*")
    assert (done.code, done.output.count("does not take poolops_add_sites")) == (0, 1), done.output
    pool.wait_until_gone("ProcId == 10")
    assert pool.values(cluster, "ProcId") == list(range(10))


def test_a_failure_shows_the_table_and_fails_the_runbook(pool, env):
    cluster = pool.submit(PARKED, owner="bob")
    done = runbook("release_jobs", env, "-vvv", owners="bob", condor_token=(token := pool.token("alice")))
    assert (done.code, done.stats["release_jobs"]["failed"]) == (2, 1)
    lines = done.shown()
    assert lines[lines.index("Failed") + 2].split()[:4] == ["1", "bob", pool.schedds[0], f"{cluster}.0"]
    assert token.split(".")[2] not in done.output


def test_a_limit_does_not_skip_the_check_of_the_hosts(tmp_path):
    (tmp_path / "hosts").write_text("[all:vars]\nansible_connection=local\n[nodes]\nwn1\nwn2\n")
    flags = ["-i", tmp_path / "hosts", "--limit", "wn2", "--check"]
    unnamed = runbook("node_maintenance", environment(), *flags)
    group = runbook("close_black_hole", environment(), *flags[:2], "--check", hosts="nodes")
    assert (unnamed.code > 0, "Set poolops_hosts to hosts or groups" in unnamed.output) == (True, True), unnamed.output
    assert (group.code > 0, "TASK" in group.output, "name of one host" in group.output) == (True, False, True)


def test_previewing_300_alike_jobs_takes_one_screen(pool, env):
    pool.submit(PARKED, count=300)
    done = runbook("release_jobs", env, "--check", "--diff", owners="alice", attributes="RequestMemory: 8GB")
    assert (done.code, done.shown()[0]) == (0, "Would edit and release 300 jobs.")
    assert len(done.output.splitlines()) <= 45


def test_a_limit_that_leaves_a_runbook_nothing_to_do_is_no_success(pool, env):
    cluster = pool.submit(PARKED)
    done = runbook("release_jobs", env, "-i", "wn1,", "--limit", "wn1", owners="alice")
    assert (done.code > 0, "--limit leaves out" in done.output, pool.values(cluster, "JobStatus")) == (True, True, [5])
