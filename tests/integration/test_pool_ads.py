import json

from ..testbed.ansible import task
from .helpers import HELD, refusal


def advertise(pool, collector, name, **attributes):
    pool.advertise(
        [{key: json.dumps(value) for key, value in {"Name": name, "MadeUp": 1, **attributes}.items()}], [collector]
    )


def show(expression):
    return {"ansible.builtin.debug": {"msg": f"{{{{ {expression} }}}}"}}


def test_slots_of_redundant_collectors_count_once(pool, run):
    one, two = pool.collectors
    advertise(pool, one, "slot1@both", State="Unclaimed", DaemonStartTime=100)
    advertise(pool, two, "slot1@both", State="Claimed", DaemonStartTime=200)
    advertise(pool, one, "slot1@first", State="Claimed")
    advertise(pool, two, "slot1@second", State="Owner")
    real, listed, grouped = run(
        task("slot_info", constraint='SlotType == "Partitionable"', projection="name, TotalCpus, TotalMemory"),
        task("slot_info", constraint="MadeUp == 1"),
        task("slot_info", constraint="MadeUp == 1", group_by="State"),
    )
    assert real["slots"] == [{"name": "slot1@ep1.pool.test", "TotalCpus": 16, "TotalMemory": 24000}]
    assert real["contacted"] == pool.collectors
    assert [(slot["Name"], slot["State"]) for slot in listed["slots"]] == [
        ("slot1@both", "Claimed"),
        ("slot1@first", "Claimed"),
        ("slot1@second", "Owner"),
    ]
    assert grouped["groups"] == [{"State": "Claimed", "count": 2}, {"State": "Owner", "count": 1}]


def test_each_type_of_daemon(pool, run):
    pool.submit(HELD, owner="bob", schedd=pool.schedds[1])
    pool.wait_for_ad("-submitters", 'Name == "bob@pool.test" && HeldJobs == 1')
    kinds = ["schedd", "collector", "negotiator", "master"]
    *results, submitters, narrowed, mistyped = run(
        *(task("daemon_info", type=kind) for kind in kinds),
        task("daemon_info", type="submitter", schedds="ap2*", constraint="HeldJobs > 0"),
        task("daemon_info", exclude_schedds="ap1*"),
        task("daemon_info", schedds="ap9"),
    )
    for kind, result in zip(kinds, results, strict=True):
        names = {
            n
            for c in pool.collectors
            for n in pool.tool("condor_status", "-pool", c, f"-{kind}", "-af", "Name").split()
        }
        assert [daemon["Name"] for daemon in result["daemons"]] == sorted(names) != []
    assert ("bob@pool.test", 1) in [(found["Name"], found["HeldJobs"]) for found in submitters["daemons"]]
    assert [daemon["Name"] for daemon in narrowed["daemons"]] == pool.schedds[1:]
    assert "matches no schedd" in refusal(mistyped)


def test_lookups_and_filters(pool, run):
    cluster = pool.submit(f'{HELD}\n+Batch = "{{{{ 6 * 7 }}}} \\"x\\" \\"')
    pool.submit(HELD, owner="bob")
    by_batch = "'Batch =?= ' ~ (found.jobs[0].Batch | poolops.htcondor.classad_quote) ~ ' && true'"
    _, jobs, groups, slots, daemons, typo, denied = run(
        {**task("job_info", owners="alice", projection="Batch"), "register": "found"},
        show(f"query('poolops.htcondor.jobs', {by_batch}, projection=['Batch'])"),
        show("query('poolops.htcondor.jobs', group_by='Owner') | poolops.htcondor.table"),
        show("query('poolops.htcondor.slots', 'PartitionableSlot', projection='TotalCpus')"),
        show("query('poolops.htcondor.daemons', 'schedd') | map(attribute='Name') | list"),
        show("query('poolops.htcondor.jobs', owner='alice')"),
        show("query('poolops.htcondor.jobs', collectors='127.0.0.1:1')"),
    )
    assert jobs["msg"] == [{"id": f"{cluster}.0", "schedd": pool.schedds[0], "Batch": '{{ 6 * 7 }} "x" \\'}]
    assert groups["msg"] == "Owner  count\nalice      1\nbob        1"
    assert (slots["msg"], daemons["msg"]) == ([{"TotalCpus": 16}], pool.schedds)
    assert "Unknown option owner" in refusal(typo)
    assert "Connection refused" in refusal(denied)
