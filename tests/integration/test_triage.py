from ..testbed.ansible import play, task
from ..testbed.demo import MEMORY_HOG
from .helpers import NEVER_RUNS, PARKED, hold, refusal, runbook


def test_a_job_that_htcondor_held_for_memory_is_raised_and_completes(pool, env):
    cluster = pool.submit(f"{MEMORY_HOG}\nrequest_memory = 128")
    pool.wait_until(cluster, "HoldReasonCode == 21 && HoldReasonSubCode == 102")
    done = runbook("triage_held_jobs", env, memory_factor="8", memory_max="900", rules="")
    assert (done.code, done.stats["held_job_triage"]["changed"], "[WARNING]" in done.output) == (0, 1, False), (
        done.output
    )
    pool.wait_until(cluster, "JobStatus == 4 && ExitCode == 0 && RequestMemory == 900", tool="condor_history")


def test_the_default_rules_are_cautious(pool, env):
    holds = [
        (34, 102, "over the limit", (1, 256)),
        (34, 0, "Job has gone over cgroup memory limit of 128 megabytes", (1, 256)),
        (34, 0, "Job has exceeded request_disk", (5, 128)),
        (34, 104, "disk, not memory", (5, 128)),
        (21, 0, "memory", (5, 128)),
        (12, 28, "no space", (1, 128)),
        (13, 110, "timed out", (1, 128)),
        (26, 102, "policy", (5, 128)),
        *((13, 2, f"reading /data/{number}.root from se{number}.example.org", (5, 128)) for number in range(3)),
    ]
    for code, subcode, reason, _ in holds:
        hold(pool, pool.submit(NEVER_RUNS), code, subcode, reason)

    def queue():
        return [(ad["JobStatus"], ad["RequestMemory"]) for ad in pool.jobs("true", "JobStatus", "RequestMemory")]

    role = [{"ansible.builtin.import_role": {"name": "poolops.htcondor.held_job_triage"}}]
    preview = play(role, "--check", env=env)
    assert (preview.stats["held_job_triage"]["changed"], queue()) == (4, [(5, 128)] * len(holds)), preview.output
    done, again = play(role, env=env), play(role, env=env)
    assert queue() == [expected for *_, expected in holds]
    lines = [" ".join(line.split()) for line in done.output.splitlines()]
    assert {
        "out of memory resubmit 2 2 0 0",
        "Changed 4 jobs. No rule takes 7 held jobs.",
        "3 13 2 reading <path> from <host>",
    } <= set(lines)
    assert again.stats["held_job_triage"]["changed"] == 0


def test_a_job_meets_only_its_first_rule_and_max_jobs_bounds_them_all(pool, run):
    kept, released, removed = (pool.submit(f"{PARKED}\n{line}") for line in ("+Keep = true\n+Go = 1", "+Go = 1", ""))
    bobs, idle = pool.submit(PARKED, owner="bob"), pool.submit(NEVER_RUNS)
    rules = [
        {"name": "keep", "constraint": "Keep", "action": "leave"},
        {"constraint": "Go", "action": "release"},
        {"name": "rest", "constraint": "true", "action": "remove", "reason": "no use"},
    ]
    refused = {
        "2 jobs would change": {"rules": rules, "max_jobs": 1},
        "rules: rule 4: Unknown option hold_code": {"rules": [*rules, {"hold_code": 1, "action": "remove"}]},
        "rules: rule 1: No jobs are selected": {"rules": [{"action": "remove"}]},
        "rules: rule 1: match: is null": {"rules": [{"status": "held", "match": None, "action": "remove"}]},
        "options: Unknown option owners": {
            "rules": [{"status": "held", "action": "resubmit", "options": {"owners": "a"}}]
        },
    }
    *results, done = run(*(task("job_triage", owners="alice", **o) for o in [*refused.values(), {"rules": rules}]))
    for expected, result in zip(refused, results, strict=True):
        assert expected in refusal(result)
    assert [(rule["name"], rule["matched"], rule["changed"]) for rule in done["rules"]] == [
        ("keep", 1, 0),
        ("rule 2", 1, 1),
        ("rest", 1, 1),
    ]
    assert [(job["id"], job["rule"]) for job in done["jobs"]] == [(f"{released}.0", "rule 2"), (f"{removed}.0", "rest")]
    pool.wait_until_gone(f"ClusterId == {removed}")
    assert {ad["ClusterId"]: ad["JobStatus"] for ad in pool.jobs("true", "JobStatus")} == {
        kept: 5,
        released: 1,
        bobs: 5,
        idle: 1,
    }
    assert done["unmatched"] == []
