"""A story from live daemons, through the module and the command. The recorded ones are in tests/unit/ops/diagnose."""

from ..testbed.command import poolops
from ..testbed.pool import wait_for


def test_a_job_that_ran_twice_and_its_machine(pool, call, env):
    cluster = pool.submit("executable = /bin/false\nmax_retries = 1")
    wait_for(lambda: pool.jobs(f"ClusterId == {cluster}", tool="condor_history"), "the job's end")
    [story] = call("job_analysis_info", ids=[f"ap1#{cluster}.0"])["stories"]
    assert [(run["outcome"], run["exit_code"]) for run in story["runs"]] == [("failed", 1)] * 2
    assert poolops("why", cluster, "--schedds", "ap1", env=env).stdout.startswith(story["summary"])
    [machine] = call("machine_info", machines="ep1")["machines"]
    assert machine["recent_failures"] >= 2
