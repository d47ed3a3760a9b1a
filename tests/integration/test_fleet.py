"""The glidein entry report and the inventory."""

import json
import subprocess

import pytest

from ..testbed.ansible import BIN, environment, task
from ..testbed.modules import results_of
from ..testbed.pool import Pool
from .helpers import HELD, NEVER_RUNS, refusal, runbook

ENTRY = 'Site "A"'
QUOTED = json.dumps(ENTRY)
NONE = dict.fromkeys(("idle", "running", "removed", "completed", "held", "transferring_output", "suspended"), 0)


@pytest.fixture(scope="module")
def pool():
    with Pool() as started:
        glidein = {"GLIDEIN_Entry_Name": QUOTED, "Machine": '"wn.site.test"', "GLIDEIN_ResourceName": '"R1"'}
        started.advertise(
            [
                {"Name": '"slot1@g"', "SlotType": '"Partitionable"', "State": '"Unclaimed"', **glidein},
                {"Name": '"slot1_1@g"', "SlotType": '"Dynamic"', "State": '"Claimed"', **glidein},
                {
                    "Name": '"slot1_2@g"',
                    "SlotType": '"Dynamic"',
                    "State": '"Drained"',
                    **glidein,
                    "GLIDEIN_ResourceName": '"R0"',
                },
                {"Name": '"bare@g"', "GLIDEIN_Entry_Name": QUOTED},
                *(
                    {"Name": f'"slot{n}@gpu"', "Machine": '"GPU.pool.test"', "TotalGPUs": 2, "Arch": '"{{ 6 * 7 }}"'}
                    for n in (1, 2)
                ),
                {"Name": '"slot1@odd"', "Machine": '"-oProxyCommand=x"'},
            ]
        )
        yield started


def test_an_entry_from_its_pilots_to_its_jobs(pool):
    ap1, ap2 = pool.schedds
    pool.submit(
        f'{NEVER_RUNS}\n+MachineAttrGLIDEIN_ResourceName0 = "R1"\n+MachineAttrGLIDEIN_Entry_Name0 = "E"',
        count=2,
        schedd=ap1,
    )
    pool.submit(f'{HELD}\n+MachineAttrGLIDEIN_ResourceName0 = "R1"', schedd=ap2)
    pool.submit(f'{HELD}\n+MachineAttrGLIDEIN_ResourceName0 = "Other"', schedd=ap2)
    with Pool(("f1", "f2"), startd=False) as factory:
        factory.submit(f'+GlideinEntryName = {QUOTED}\n+GlideinFrontendName = "fe"', count=3)
        factory.submit(f"{HELD}\n+GlideinEntryName = {QUOTED}")
        factory.submit('+GlideinEntryName = "Slotless"')
        reach = {"factory_collectors": factory.collectors, "factory_token": factory.token("reader")}
        asked = [
            {"entry": ENTRY, **reach},
            {"entry": "Slotless", **reach},
            {"entry": "Unknown", **reach},
            {"resources": "Other"},
        ]
        asked += [{"entry": ENTRY, "reports": "pilots"}, {"entry": ENTRY, "factory_collectors": factory.collectors}]
        full, slotless, unknown, jobs, lacking, wrong_token = results_of(
            [task("glidein_entry_info", **o) for o in asked], environment(pool)
        )
        with factory.frozen(factory.schedds[1]), pool.frozen(ap1):
            done = runbook("glidein_entry_report", environment(pool), entry=ENTRY, resources="", timeout=4, **reach)
    assert full["pilots"] == [
        {"schedd": "f1@pool.test", "frontend": "fe", **NONE, "idle": 3},
        {"schedd": "f1@pool.test", "frontend": None, **NONE, "held": 1},
    ]
    assert [list(row.values()) for row in full["slots"]] == [
        ["partitionable", 1, 1, 0, 0, 0],
        ["dynamic", 2, 0, 1, 0, 1],
        ["unknown", 1, 0, 0, 0, 1],
    ]
    assert full["jobs"] == [
        {"resource": "R1", "entry": "E", **NONE, "idle": 2},
        {"resource": "R1", "entry": None, **NONE, "held": 1},
    ]
    assert (full["resources"], [row["resource"] for row in jobs["jobs"]], "slots" in jobs) == (
        ["R0", "R1"],
        ["Other"],
        False,
    )
    assert [[text.split(":")[0] for text in result["breaks"]] for result in (full, slotless, unknown)] == [
        ["Pilots held", "Slots but no jobs"],
        ["Pilots but no slots"],
        ["No pilots"],
    ]
    assert (
        "pilots needs entry and factory_collectors" in refusal(lacking),
        "authentication failed" in refusal(wrong_token),
    ) == (True, True)
    lines = {" ".join(line.split()) for line in done.shown()}
    assert {"Jobs (1 schedd answered)", "R1 - 0 0 0 0 1 0 0"} <= lines, done.output
    assert set(done.stats["glidein_entry_report"]["not_contacted"]) == {"f2@pool.test", ap1}


def inventory(folder, env, *flags, **options):
    (folder / "any name.yml").write_text(json.dumps({"plugin": "poolops.htcondor.pool", **options}))
    command = flags or ("ansible-inventory", "--list")
    return subprocess.run(
        [BIN / command[0], *command[1:], "-i", "any name.yml"],
        cwd=folder,
        env=env,
        input="",
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_inventory_names_a_machine_whose_startd_is_down(pool, tmp_path):
    ad = 'MyType = "DaemonMaster"\nName = "down.pool.test"\nMachine = "down.pool.test"\nSTARTD_StartTime = 0\n'
    pool.tool("condor_advertise", "UPDATE_MASTER_AD", input=f'{ad}MyAddress = "<127.0.0.1:9>"\n')
    pool.wait_for_ad("-master", 'Name == "down.pool.test"')
    warnings = " ".join(inventory(tmp_path, environment(pool)).stderr.split())
    assert "down.pool.test was left out of execution_points" in warnings


def test_the_inventory(pool, tmp_path):
    env = environment(pool)
    constructed = {"groups": {"gpus": "(htcondor_totalgpus or 0) > 0"}, "compose": {"cores": "htcondor_totalcpus"}}
    found = json.loads(inventory(tmp_path, env, **constructed).stdout)
    assert {name: group["hosts"] for name, group in found.items() if "hosts" in group} == {
        "execution_points": ["ep1.pool.test", "gpu.pool.test"],
        "access_points": ["ep1.pool.test"],
        "central_managers": ["ep1.pool.test"],
        "gpus": ["gpu.pool.test"],
    }
    assert found["_meta"]["hostvars"]["ep1.pool.test"]["cores"] == 16
    narrowed = json.loads(inventory(tmp_path, env, glideins=True, constraint='State == "Drained"').stdout)
    assert list(narrowed["_meta"]["hostvars"]) == ["wn.site.test"]

    cached = {"cache": True, "cache_plugin": "jsonfile", "cache_connection": str(tmp_path / "cache")}
    show = ("ansible", "gpu*", "-m", "debug", "-a", "msg={{htcondor_arch}}")
    down = {**env, "POOLOPS_COLLECTORS": "127.0.0.1:1"}
    for reach in (env, down):
        assert "{{ 6 * 7 }}" in inventory(tmp_path, reach, *show, **cached).stdout
    for done, cause in (
        (inventory(tmp_path, down, *show), "Connection refused"),
        (inventory(tmp_path, env, colectors=[]), "Unknown option colectors"),
    ):
        assert (done.returncode > 0, cause in " ".join(done.stderr.split())) == (True, True), done.stderr
