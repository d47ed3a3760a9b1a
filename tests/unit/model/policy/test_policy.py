"""The arithmetic of policy. tests/integration/test_policy.py compares it with real daemons."""

import random

import htcondor2  # noqa: F401 - it gives the library HTCondor's functions
import pytest

from plugins.module_utils._model.classad.expressions import parse
from plugins.module_utils._model.policy.shares import accepts_surplus, divide, size_of_limit
from plugins.module_utils._model.policy.starts import Jobs, compare, edited_slot
from plugins.module_utils._model.slot import Slot
from plugins.module_utils._services.policy.limits import by_limits


@pytest.mark.parametrize(
    ("knobs", "cores"),
    [
        ({"DYNAMIC_A": 0.9, "DYNAMIC_B": 0.6}, {"a": 60, "b": 40, "<none>": 0}),
        ({"A": 20, "DYNAMIC_A": 1, "DYNAMIC_B": 0.5}, {"a": 20, "b": 40, "<none>": 40}),
        ({"A": 150, "B": 50}, {"a": 75, "b": 25, "<none>": 0}),
        ({}, {"a": 0, "b": 0, "<none>": 100}),
    ],
)
def test_how_a_pool_of_100_cores_is_divided(knobs, cores):
    given = {"GROUP_NAMES": "b, a A", **{f"GROUP_QUOTA_{name}": str(value) for name, value in knobs.items()}}
    assert divide(given, 100).cores == pytest.approx(cores)


def test_quotas_may_be_allowed_to_exceed_the_pool():
    knobs = {"GROUP_NAMES": "a", "GROUP_QUOTA_A": "150", "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION": "1"}
    assert divide(knobs, 100).cores["a"] == 150


@pytest.mark.parametrize("seed", range(30))
def test_no_group_hands_out_more_than_it_has(seed):
    chance, groups = random.Random(seed), ["a", "b", "a.x", "a.y", "a.x.p"]
    kinds = [("GROUP_QUOTA_", 200), ("GROUP_QUOTA_DYNAMIC_", 1)]
    knobs = {
        kind + one.upper(): str(chance.uniform(0, most)) for one in groups for kind, most in [chance.choice(kinds)]
    }
    cores = divide({"GROUP_NAMES": " ".join(groups), **knobs}, 100).cores
    assert cores["a"] + cores["b"] + cores["<none>"] == pytest.approx(100)
    assert cores["a.x"] + cores["a.y"] <= cores["a"] + 1e-9
    assert cores["a.x.p"] <= cores["a.x"] + 1e-9


def test_a_groups_own_setting_beats_the_common_one():
    knobs = {"GROUP_ACCEPT_SURPLUS": "1", "GROUP_ACCEPT_SURPLUS_A": "0"}
    assert [accepts_surplus(knobs, group) for group in "ab"] == [False, True]


def test_a_limit_falls_back_on_the_default_of_its_scope():
    sizes = {"db.a_limit": 1, "concurrency_limit_default_db": 2}
    assert [size_of_limit(name, sizes) for name in ("db.a", "db.b", "other")] == [1, 2, None]


def test_a_job_with_two_limits_needs_room_in_both():
    idle = [Jobs({"concurrencylimits": '"a:2,b"'}, 10, "1.0")]
    [told] = by_limits(idle, {"a": 2, "b": 1}, {"A_LIMIT": "2", "B_LIMIT": "4"}, {"A_LIMIT": "100", "B_LIMIT": "4"})
    assert (told["kind"], told["jobs"]) == ("may_start", 3)


def slot(machine, **more):
    ad = {"machine": f'"{machine}"', "name": f'"slot1@{machine}"', "state": '"Unclaimed"', "cpus": "1", "slotid": "1"}
    return Slot.from_ad(
        {**ad, "slottypeid": "2", "start": "true", "requirements": "START", "keyboardidle": "0", **more}
    )


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ({"start": "true"}, {"start": "false", "slot_type_1_start": "1"}, {"start": "false"}),
        ({"start": "1", "slot_type_2_start": "true"}, {"start": "false", "slot_type_2_start": "true"}, {}),
        ({"rack": "1"}, {"rack": "1", "slot1_rack": "2", "slot_type_2_rack": "3"}, {"rack": "2"}),
        ({"rack": "1"}, {}, {"rack": "undefined"}),
    ],
)
def test_a_slot_gets_the_knobs_that_are_its_own(before, after, found):
    assert edited_slot(slot("a"), before, after).ad == {**slot("a").ad, **found}


@pytest.mark.parametrize(
    ("start", "others", "effects"),
    [
        ("TARGET.RequestCpus < 4", 1, [("lose_nodes", 5, False)]),
        ("TARGET.RequestCpus < 4", 0, [("lose_all_slots", 5, False)]),
        ("TARGET.RequestCpus < 9", 0, [("remark", 0, False)]),
        ("TARGET.RequestCpus > 9", 1, [("lose_nodes", 7, False), ("takes_no_job", None, False)]),
        ("KeyboardIdle > 900", 1, [("lose_nodes", 7, False), ("takes_no_job", None, False)]),
        ("TARGET.RequestCpus > 9", 0, [("lose_all_slots", 7, False), ("takes_no_job", None, True)]),
        ("TARGET.RequestCpsu < 9", 1, [("lose_nodes", 7, False), ("takes_no_job", None, True)]),
    ],
)
def test_what_a_start_does_to_idle_jobs(start, others, effects):
    old = [slot("a"), *[slot("b")] * others]
    new = [edited_slot(old[0], {"start": "true"}, {"start": parse(start).canonical}), *old[1:]]
    idle = [Jobs({"requirements": "true", "requestcpus": cpus}, count, "1.0") for cpus, count in (("1", 2), ("8", 5))]
    assert [(one["kind"], one["jobs"], one["is_refused"]) for one in compare(old, new, idle, [])] == effects
