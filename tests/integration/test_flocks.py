"""Two real pools, of which one's schedd flocks to the other. That other one lets anybody write."""

import os
import re
import shlex
import subprocess

import pytest

from ..testbed import faults, modules
from ..testbed.ansible import environment
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import DOMAIN, Pool

pytestmark = pytest.mark.acceptance
NEAR, FAR = f"ap1@{DOMAIN}", f"ap9@{DOMAIN}"
_FAR_CONFIG = """
DAEMON_LIST = $(DAEMON_LIST) NEGOTIATOR
NEGOTIATOR_NAME = far
ALLOW_WRITE = *
SEC_WRITE_AUTHENTICATION = OPTIONAL
SEC_WRITE_ENCRYPTION = OPTIONAL
SEC_WRITE_INTEGRITY = OPTIONAL
"""


@pytest.fixture(scope="module")
def far():
    with Pool(("ap9",), startd=False, config=_FAR_CONFIG) as pool, ExecutionPoint(pool, "big", "MEMORY = 90000\n"):
        pool.wait_for_ad("-slot", f'Machine == "big.{DOMAIN}"')
        yield pool


@pytest.fixture(scope="module")
def near(far):
    # Its schedd would take the far collector, which has its address, for a child of its own master.
    config = f"FLOCK_TO = {far.collectors[0]}\nSEC_USE_FAMILY_SESSION = False\n"
    with Pool(("ap1",), key=far.key, config=config) as pool:
        yield pool


def call(module, *pools, user="admin", **options):
    access = {"collectors": [pool.collectors[0] for pool in pools], "condor_token": pools[0].token(user)}
    result = modules.call(module, {**environment(), "CONDOR_CONFIG": os.devnull}, **access, **options)
    assert not result["failed"], result
    return result


def verdict(cluster, schedd, *pools):
    [group] = call("job_analysis_info", *pools, ids=[cluster], schedds=[schedd])["groups"]
    return group["verdict"], group["cause"]


def test_the_slots_of_both_pools_count_for_the_schedd_that_flocks(near, far):
    with faults.no_matches(far):
        fits_there, fits_nowhere = (near.submit(f"request_memory = {size}") for size in (50000, 99000))
        only_near = far.submit("request_cpus = 8")
        far.wait_for_ad("-submitters", f'ScheddName == "{NEAR}"', far.collectors[:1])
        assert verdict(fits_there, NEAR, near) == ("unknown", "flocking")
        assert verdict(fits_there, NEAR, near, far)[0] == "ready"
        assert verdict(fits_nowhere, NEAR, near, far)[0] == "never_matches"
        assert verdict(only_near, FAR, near, far)[0] == "never_matches"
    near.wait_until(fits_there, "JobStatus == 2")


def test_a_schedd_that_only_flocks_in_is_not_taken_for_ours(near, far):
    near.submit("request_memory = 99000")
    far.wait_for_ad("-schedd", f'Name == "{NEAR}"', far.collectors[:1])
    assert call("job_info", far)["contacted"] == [FAR]
    assert call("job_info", far, schedds=["ap1"])["contacted"] == [NEAR]
    assert call("job_info", near, far)["contacted"] == [NEAR, FAR]


def test_a_canary_runs_where_the_schedd_would_let_anybody_write(far):
    assert call("canary", far, user="alice", machines=[f"big.{DOMAIN}"])["counts"]["passed"] == 1


@pytest.mark.parametrize("flaw", ["requirements = HasFileTransfr", "universe = scheduler\nrequest_gpus = 1"])
def test_the_command_in_the_advice_can_be_pasted(far, flaw):
    cluster = far.submit(flaw, count=2)
    [group] = call("job_analysis_info", far, ids=[cluster])["groups"]
    command = shlex.split(re.search(r"`(poolops .*)`$", group["advice"])[1])
    access = {"POOLOPS_COLLECTORS": far.collectors[0], "POOLOPS_CONDOR_TOKEN": far.token()}
    subprocess.run([*command, "--yes"], env={**environment(), "CONDOR_CONFIG": os.devnull, **access}, check=True)
    far.wait_until(cluster, "JobStatus == 2", 2)
    far.clear(f"ClusterId == {cluster}")
