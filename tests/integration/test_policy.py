"""What config foresees of a policy, against what real daemons then do. tests/unit/model/policy has the arithmetic."""

import json
import re
import subprocess
import sys

import pytest

from ..testbed import modules
from ..testbed.ansible import environment
from ..testbed.command import poolops
from ..testbed.nodes import ExecutionPoint
from ..testbed.pool import Pool, wait_for
from ..testbed.programs import TestbedError as ToolError
from .helpers import NEVER_RUNS, refusal, runbook

pytestmark = pytest.mark.acceptance
NAME = "50-policy.conf"


@pytest.fixture(scope="module")
def site():
    """ep1 has 16 cores, and wn1 has 4 in two static slots."""
    static = "NUM_SLOTS_TYPE_1 = 2\nSLOT_TYPE_1 = 50%\nSLOT_TYPE_1_PARTITIONABLE = False\n"
    with Pool(("ap1",), config="PERIODIC_EXPR_INTERVAL = 1") as pool, ExecutionPoint(pool, "wn1", static) as pool.node:
        pool.wait_for_ad("-any", 'Name == "slot2@wn1.pool.test"')
        yield pool


@pytest.fixture
def env(site):
    return environment(site, **site.client_settings())


@pytest.fixture
def config(site, env):
    yield lambda settings=None, **more: modules.call("config", env, name=NAME, settle=0, settings=settings, **more)
    site.clear()
    if (site.folder / "config.d" / NAME).exists():
        by_hand(site, {})


def by_hand(site, settings):
    """As an administrator would who has nothing to refuse it."""
    path = site.folder / "config.d" / NAME
    text = "".join(f"{name} @=x\n{value}\n@x\n" for name, value in settings.items())
    path.write_text(f"{text}BY_HAND = 1\n") if settings else path.unlink()
    site.tool("condor_reconfig")
    for daemon in ("-schedd", "-startd", "-negotiator"):
        asked = ("condor_config_val", daemon, "-dump", "BY_HAND|POOLOPS_REVISION")
        wait_for(
            lambda asked=asked: re.findall(r"(?m)^(\w+) =", site.tool(*asked)) == ["BY_HAND"] * bool(settings), "it"
        )


def counts(result):
    assert result["unforeseen"] == []
    return {one["kind"]: one["jobs"] for one in result["effects"]}


def is_admitted(site, description=""):
    try:
        site.submit(f"hold = true\n{description}")
    except ToolError:
        return False
    return True


def test_each_group_gets_the_cores_that_were_foreseen(site, config, env):
    def agrees(quotas):
        words = site.tool("condor_userprio", "-negotiator", "-allusers", "-long", "-legacy")
        real = {}
        # 23.9 prints one ad with numbered attributes, and 25.x an ad for each name.
        for ad in (dict(re.findall(r'(?m)^(\w+) = "?(.*?)"?$', part)) for part in words.split("\n\n")):
            names = [key for key in ad if re.fullmatch(r"Name\d*", key)]
            real.update({ad[key]: ad.get(key.replace("Name", "SubtreeQuota"), 0) for key in names})
        return all(abs(float(real.get(group, -1)) - cores) < 0.01 for group, cores in quotas.items())

    site.wait_until(site.submit("accounting_group = a\nrequest_cpus = 3"), "JobStatus == 2")
    first = config({"GROUP_NAMES": "a, b", "GROUP_QUOTA_DYNAMIC_a": "0.9", "GROUP_QUOTA_DYNAMIC_b": "0.75"})
    quotas = {one["group"]: one["after"] for one in first["quotas"] if one["group"] != "<none>"}
    assert quotas == pytest.approx({"a": 20 * 0.9 / 1.65, "b": 20 * 0.75 / 1.65})
    wait_for(lambda: agrees(quotas), "the first quotas")
    more = ["GROUP_NAMES=a,b,c,a.x,a.y,d.z", "GROUP_QUOTA_c=2*2", "GROUP_QUOTA_a.x=30", "GROUP_QUOTA_a.y=10"]
    more.append('NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT=Machine == "ep1.pool.test"')
    shown = poolops("config", NAME, *more, "--check", env=env).stdout
    assert re.search(r"(?m)^a +10\.9 +6\.55 ", shown), shown
    second = config(dict(word.split("=", 1) for word in more), merge=True)
    quotas = {one["group"]: one["after"] for one in second["quotas"] if one["group"] != "<none>"}
    assert quotas.keys() == {"a", "b", "c", "a.x", "a.y"}
    wait_for(lambda: agrees(quotas), "the second quotas")


def test_the_jobs_that_gain_or_lose_their_slots_are_those_foreseen(site, config):
    assert not config({"START": "TARGET.RequestMemory < 200"})["failed"]
    site.wait_for_ad("-any", 'Machine == "ep1.pool.test" && regexp("200", unparse(Start))')
    on_ep1 = 'requirements = Machine == "ep1.pool.test"'
    gaining = site.submit(f"{on_ep1}\nrequest_memory = 500\n+Tier = 1", count=3)
    by_attribute = site.submit("requirements = TARGET.HasScratch\n+Tier = 1", count=2)
    site.submit(f"{on_ep1}\nrequest_memory = 500\n+Tier = 2")
    site.tool("condor_off", "-negotiator")
    wait_for(lambda: "NEGOTIATOR_PID = 0" in site.tool("condor_who", "-quick"), "the negotiator to stop")
    losing, moving = site.submit(on_ep1, count=4), site.submit()
    done = config(
        {"START": "TARGET.Tier <= MaxTier", "MaxTier": 1, "HasScratch": True, "STARTD_ATTRS": "MaxTier HasScratch"}
    )
    site.wait_for_ad("-any", "HasScratch")
    site.tool("condor_on", "-negotiator")
    assert counts(done) == {"gain_first_slots": 5, "lose_all_slots": 4, "lose_nodes": 1}
    site.wait_until(gaining, "JobStatus == 2", 3)
    site.wait_until(by_attribute, "JobStatus == 2", 2)
    site.wait_until(moving, 'JobStatus == 2 && regexp("wn1", RemoteHost)')
    site.wait_until(losing, "LastRejMatchTime > 0")
    assert len(site.jobs("JobStatus == 1")) == 5


def test_a_start_that_takes_no_job_is_refused_and_one_for_later_jobs_is_not(config):
    assert "would turn every job away" in refusal(config({"START": "TARGET.RequestMemroy <= 8000"}))
    assert not config({"START": 'TARGET.RequestGPUs > 0 || Owner == "bob"'}, check=True)["failed"]


def test_as_many_jobs_start_under_a_limit_as_were_foreseen(site, config):
    config({"MATLAB_LIMIT": 2})
    cluster = site.submit("concurrency_limits = matlab:2", count=5)
    site.submit(f"concurrency_limits = matlab\n{NEVER_RUNS}")
    site.wait_until(cluster, "JobStatus == 2")
    done = config({"MATLAB_LIMIT": 7})
    assert counts(done) == {"may_start": 2}
    site.wait_until(cluster, "JobStatus == 2", 3)
    site.wait_until(site.submit(), "JobStatus == 2")
    assert site.values(cluster, "JobStatus").count(2) == 3
    assert counts(config({"MATLAB_LIMIT": 7, "MAX_JOBS_RUNNING": 5}, check=True)) == {"must_wait": 2}


def test_periodic_policies_hit_the_jobs_that_were_foreseen(site, config):
    assert "would hold a plain new job" in refusal(config({"SYSTEM_PERIODIC_HOLD": "MY.RequestCpus < 2"}))
    held, removed, _ = (site.submit(f"{NEVER_RUNS}\n+Sort = {sort}", count=2) for sort in (1, 2, 3))
    done = config({"SYSTEM_PERIODIC_HOLD": "Sort == 1", "SYSTEM_PERIODIC_REMOVE": "Sort == 2"}, force=True)
    assert {one["kind"]: one["ids"] for one in done["effects"] if one["ids"] and one["is_refused"]} == {
        "hold": [f"{held}.0", f"{held}.1"],
        "remove": [f"{removed}.0", f"{removed}.1"],
    }
    site.wait_until_gone("Sort == 2")
    site.wait_until(held, "JobStatus == 5", 2)
    site.tool("condor_hold", "-constraint", "Sort == 3")
    assert counts(config({"SYSTEM_PERIODIC_RELEASE": True}))["release"] == 2
    site.wait_until(held, "JobStatus == 1", 2)
    assert len(site.jobs("JobStatus == 5")) == 2


def requirement(text, **more):
    return {"SUBMIT_REQUIREMENT_NAMES": "Mem", "SUBMIT_REQUIREMENT_Mem": text, **more}


def transform(text, **more):
    return {"JOB_TRANSFORM_NAMES": "T", "JOB_TRANSFORM_T": text, **more}


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (requirement("RequestMemroy <= 8000"), "RequestMemroy may be a typo for RequestMemory"),
        (requirement("MY.RequestMemory <= 8000", SUBMIT_REQUIREMENT_Mem_IS_WARNING=True), "MY is the schedd here"),
        (transform('SET Owner "bob"'), "no transform may change Owner"),
        ({"MAX_JOBS_PER_OWNER": 0}, "would reject every new job"),
    ],
    ids=range(4),
)
def test_what_lets_nobody_submit_is_refused(site, config, settings, said):
    message = refusal(config(settings))
    assert said in message
    assert is_admitted(site)
    by_hand(site, settings)
    assert not is_admitted(site)


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"JOB_TRANSFORM_NAMES": "Gone"}, "there is no JOB_TRANSFORM_GONE"),
        (transform('REQUIREMENTS Owner == "nobody at all"\nSETT A 1'), "SETT is not a valid transform keyword"),
        (transform("REQUIREMENTS Owner ==\nSET A 1"), "its REQUIREMENTS are no ClassAd expression"),
        (transform("SET A (1 +"), "SET A invalid expression"),
    ],
    ids=range(4),
)
def test_a_broken_transform_is_refused_also_by_force(config, settings, said):
    assert said in refusal(config(settings, force=True))


def test_new_jobs_fare_as_was_foreseen(site, config):
    (site.work / "groups").write_text("* alice physics\n* bob biology\n")
    small, large = site.submit(NEVER_RUNS), site.submit(f"{NEVER_RUNS}\nrequest_memory = 9000")
    settings = {
        **requirement('TARGET.RequestMemory <= 8000 && Lab == "physics" && MY.MaxJobsRunning > 0'),
        "SUBMIT_REQUIREMENT_Mem_REASON": '"Too large"',
        **transform('EVALSET Lab userMap("labs", Owner)\nDEFAULT Hours $(HOURS)', **{"AP1.HOURS": "12"}),
        # HTCondor 23.9 reads it by the local name, and 25.x by the subsystem.
        **dict.fromkeys(["AP1_CLASSAD_USER_MAP_NAMES", "SCHEDD_CLASSAD_USER_MAP_NAMES"], "labs"),
        "CLASSAD_USER_MAPFILE_labs": str(site.work / "groups"),
    }
    done = config(settings)
    assert not done["failed"], done["msg"]
    assert [one["ids"] for one in done["effects"] if one["kind"] == "rejected"] == [[f"{large}.0"]]
    assert [one["ids"] for one in done["effects"] if one["kind"] == "transformed"] == [[], [f"{small}.0"]]
    assert 'a plain new job would get Hours = 12 and Lab = "physics"' in json.dumps(done["effects"]).replace('\\"', '"')
    # A reconfiguration empties the schedd's own ad, and MaxJobsRunning returns when the schedd next counts its jobs.
    wait_for(lambda: is_admitted(site), "the schedd to fill its ad again")
    assert not is_admitted(site, "request_memory = 9000")
    [job] = site.jobs(f"ClusterId == {site.submit(NEVER_RUNS)}", "Hours", "Lab")
    assert (job["Hours"], job["Lab"]) == (12, "physics")
    # The queued jobs have Lab only from the transform that goes.
    site.clear(f"ClusterId <= {large}")
    del settings["JOB_TRANSFORM_NAMES"]
    assert "would reject a plain new job and" in refusal(config(settings))


def test_a_requirement_on_the_schedd_is_foreseen_right_after_a_reconfiguration(site, config):
    by_hand(site, {"SCHEDD_MIN_INTERVAL": "8", "SCHEDD_INTERVAL": "8"})
    asked = ("condor_status", "-direct", site.schedds[0], "-schedd", "-af", "MaxJobsRunning")
    wait_for(lambda: site.tool(*asked).strip() != "undefined", "the schedd to count its jobs")
    site.tool("condor_reconfig")
    wait_for(lambda: site.tool(*asked).strip() == "undefined", "the schedd to empty its ad")
    done = config(requirement("MY.MaxJobsRunning > 0"), force=True)
    assert not done["failed"], done["msg"]
    assert "rejected" not in counts(done)


def test_transforms_of_many_styles_are_foreseen_as_the_schedd_applies_them(site, config):
    texts = {
        "A": "if $(MY.RequestMemory) > 5\nSET A 1\nelse\nSET A 2\nendif",
        "B": "EVALMACRO more = RequestMemory + $(EXTRA)\nSET B $(more)",
        "C": "NAME third\nUNIVERSE vanilla\nSET C $INT(MY.B)\nTRANSFORM",
        "D": "COPY /^Request(Cpus)$/ D",
        "F": "if MY.RequestMemory > 5\nSET F 1\nendif",
        "E": "REQUIREMENTS RequestCpus > 1\nSET E 1",
    }
    knobs = {f"JOB_TRANSFORM_{name}": text for name, text in texts.items()}
    done = config({"JOB_TRANSFORM_NAMES": list(texts), "EXTRA": "7", **knobs})
    [change], doubted = done["policy"], {re.match(r"JOB_TRANSFORM_(\w) may", one)[1] for one in done["unforeseen"]}
    [job] = site.jobs(f"ClusterId == {site.submit(NEVER_RUNS)}", *texts)
    real = {name: str(job[name]) for name in texts if name in job}
    assert {name: change["after"][name] for name in (texts.keys() - doubted) & change["after"].keys()} == real
    assert real.items() >= {"A": "1", "B": "135", "C": "135", "F": "1"}.items()


def test_a_transform_after_which_no_slot_matches_is_refused(site, config):
    settings = transform("SET Requirements ($(MY.Requirements)) && TARGET.HasSingularty")
    assert "a plain new job will match no slot" in refusal(config(settings))
    by_hand(site, settings)
    site.wait_until(site.submit(), "JobStatus == 1 && LastRejMatchTime > 0")


def test_a_host_without_the_bindings_says_what_it_did_not_foresee(env, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules.update(htcondor2=None, classad2=None)\n")
    settings = {"START": "RequestCpus < 9", **requirement("RequestMemroy <= 8000")}
    given, without = modules.arguments(name=NAME, settings=settings), {**env, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        modules.command("config"), input=given, env=without, text=True, capture_output=True, check=False
    )
    result = json.loads(done.stdout)
    [lack] = result["unforeseen"]
    assert "not foreseen which idle jobs gain or lose slots" in lack
    assert "cannot import htcondor2" in lack
    assert "would reject a plain new job" in result["msg"]


def test_a_roll_out_shows_the_effect_of_all_hosts_once(site, config, tmp_path):
    manager = tmp_path / "python"
    settings = " ".join(f"{name}={value}" for name, value in site.client_settings().items())
    manager.write_text(f'#!/bin/sh\nexec env {settings} {sys.executable} "$@"\n')
    manager.chmod(0o755)
    hosts = {"wn1": site.node.variables(), "ep1": {**site.node.variables(), "ansible_python_interpreter": str(manager)}}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    site.submit("request_cpus = 2\nconcurrency_limits = no:9999999", count=3)

    def roll_out(text, *flags):
        (tmp_path / "site.conf").write_text(text)
        given = {"hosts": "all", "config_name": NAME, "config_src": str(tmp_path / "site.conf"), "config_settle": 0}
        given["mute"] = "never_matches"  # The jobs that lose their slots would stop it.
        return runbook("roll_out_config", environment(site), "-i", tmp_path / "hosts.json", *flags, **given)

    refused = roll_out("START = TARGET.RequestMemroy < 9\n")
    assert refused.code == 2
    assert "No host was changed. ep1.pool.test and wn1.pool.test would turn every job away" in refused.output
    assert not (site.node.config_d / NAME).exists()
    site.wait_until(site.submit(), "JobStatus == 2")
    shown = roll_out("# Ours {{ no template }}\nSTART = TARGET.RequestCpus < 2\n")
    assert shown.code == 0, shown.output
    assert shown.output.count("3 idle jobs would no longer match any slot") == 1
    assert (site.node.config_d / NAME).read_text().startswith("# Ours {{ no template }}\nSTART = ")
