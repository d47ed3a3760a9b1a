import contextlib

import pytest

from ..testbed.ansible import environment, play, task
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import TestbedError
from .helpers import HELD, refusal


@pytest.fixture(scope="module")
def pool():
    with Pool() as started:
        started.submit(HELD)
        started.wait_for_ad("-submitters", 'Name == "alice@pool.test"')
        yield started


def user(pool, *options):
    return play([task("user", **one) for one in options], env=environment(pool)).results


def factors(pool):
    ads = [
        dict(line.split(" = ") for line in ad.splitlines())
        for ad in pool.tool("condor_userprio", "-modular", "-allusers", "-long").strip().split("\n\n")
    ]
    return {ad["Name"].strip('"'): round(float(ad["PriorityFactor"])) for ad in ads}


def test_priority_factor(pool):
    share = {"name": "alice", "priority_factor": "2500"}
    [preview] = user(pool, {**share, "check": True})
    assert (preview["changed"], factors(pool).get("alice@pool.test") == 2500) == (True, False)
    first, second, mistyped, denied, created = user(
        pool,
        {**share, "diff": True},
        share,
        {"name": "alcie@pool.test", "priority_factor": 5},
        {**share, "priority_factor": 1, "condor_token": pool.token("alice")},
        {"name": "carol@pool.test", "priority_factor": 5, "create": True},
    )
    assert (first["changed"], second["changed"], created["changed"], denied["changed"]) == (True, False, True, False)
    assert list(first["diff"]["after"]["priority_factor"].values()) == [2500]
    assert (
        "Did you mean alice@pool.test" in refusal(mistyped),
        "ADMINISTRATOR permission is denied" in refusal(denied),
    ) == (True, True)
    found = factors(pool)
    assert (found["alice@pool.test"], found["carol@pool.test"], "alcie@pool.test" in found) == (2500, 5, False)


def test_a_disabled_user_can_submit_nowhere(pool):
    disable = {"name": "alice@pool.test", "enabled": False, "reason": 'Filled "spool" \\ é'}
    denied, first, second = user(
        pool, {**disable, "condor_token": pool.token("bob")}, disable, {**disable, "reason": None}
    )
    if "cannot change user records" in first.get("msg", ""):
        pytest.skip("these bindings are too old for it, and the module says so")
    assert ("did not take" in refusal(denied), first["changed"], second["changed"]) == (True, True, False)
    assert first["schedds"] == {name: {"enabled": False, "reason": disable["reason"]} for name in pool.schedds}
    for schedd in pool.schedds:
        with pytest.raises(TestbedError, match="disabled"):
            pool.submit(HELD, schedd=schedd)
    assert [result["changed"] for result in user(pool, *[{"name": "alice", "enabled": True}] * 2)] == [True, False]

    def submits():
        with contextlib.suppress(TestbedError):
            return pool.submit(HELD, schedd=pool.schedds[1])

    wait_for(submits, "the schedd to act on its record, which takes it a SCHEDD_INTERVAL")
