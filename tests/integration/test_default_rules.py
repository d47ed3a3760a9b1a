"""Which holds the role's default rules take, as the schedd evaluates them."""

from ..hold_reasons import MAY_PASS, MEMORY_USE, MENTIONS_MEMORY, WOULD_RECUR
from ..testbed.ansible import play
from .helpers import NEVER_RUNS, PARKED

ROLE = [{"ansible.builtin.import_role": {"name": "poolops.htcondor.held_job_triage"}}]


def test_only_what_may_pass_is_retried_and_only_memory_use_is_raised(pool, env):
    expected = {
        **dict.fromkeys(WOULD_RECUR + MENTIONS_MEMORY, (5, 128)),
        **dict.fromkeys(MAY_PASS, (1, 128)),
        **dict.fromkeys(MEMORY_USE, (1, 256)),
    }
    cluster = pool.submit(f"{PARKED}\nrequest_memory = 128", count=len(expected))
    for proc, (code, subcode, reason, *usage) in enumerate(expected):
        labels = ["HoldReasonCode", code, "HoldReasonSubCode", subcode, "HoldReason", f'"{reason}"']
        pool.tool("condor_qedit", "-name", pool.schedds[0], f"{cluster}.{proc}", *labels, "MemoryUsage", sum(usage))
    done = play(ROLE, env=env, vars={"held_job_triage_memory_max": 256})
    queue = [(ad["JobStatus"], ad["RequestMemory"]) for ad in pool.jobs("true", "JobStatus", "RequestMemory")]
    assert dict(zip(expected, queue, strict=True)) == expected, done.output
    assert any("(HTTP status 404)" in line for line in done.output.splitlines())


def test_holds_that_a_real_policy_and_a_real_transfer_made(pool, env):
    (pool.work / "a-folder").mkdir(exist_ok=True, mode=0o555)
    policy = (
        f"{NEVER_RUNS}\nrequest_memory = 128\n+MemoryUsage = 100\n+Ran = NumHolds > 0\nperiodic_hold = Ran =!= true &&"
    )
    memory = pool.submit(f"{policy} MemoryUsage > RequestMemory / 2")
    disk = pool.submit(f"{policy} DiskUsage < RequestMemory * 1000")
    unwritable = pool.submit(
        "executable = /bin/touch\narguments = made\nshould_transfer_files = yes\nrequest_memory = 128\n"
        'transfer_output_files = made\ntransfer_output_remaps = "made = a-folder/made"'
    )
    for cluster, code in ((memory, "3"), (disk, "3"), (unwritable, "12 && HoldReasonSubCode == 13")):
        pool.wait_until(cluster, f"HoldReasonCode == {code}")
    done = play(ROLE, env=env)
    assert done.stats["held_job_triage"]["changed"] == 1, done.output
    assert [pool.values(cluster, "RequestMemory") for cluster in (memory, disk, unwritable)] == [[256], [128], [128]]
