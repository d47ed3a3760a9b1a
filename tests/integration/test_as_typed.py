"""Options as people type them, and the warnings about slips in them."""

from ..testbed.ansible import play
from .helpers import NEVER_RUNS, PARKED, ids, refusal, runbook


def test_sizes_are_what_condor_submit_makes_of_them(pool, call):
    for size in ("2GB", "2 GB", "2g", "1.5G", "100k"):
        truth, edited = pool.submit(f"{PARKED}\nrequest_memory = {size}\nrequest_disk = {size}"), pool.submit(PARKED)
        names = ("RequestMemory", "RequestDisk")
        assert call("job", ids=f"ap1#{edited}", attributes=dict.fromkeys(names, size))["changed"]
        assert [pool.values(edited, name) for name in names] == [pool.values(truth, name) for name in names]


def test_owners_are_split_and_one_without_jobs_gets_a_warning(pool, call):
    pool.submit(PARKED)
    bobs = pool.submit(PARKED, owner="bob", schedd=pool.schedds[1])
    both = call("job_info", owners="alice bob@pool.test")
    assert (both["count"], both["warnings"]) == (2, [])
    assert call("job_info", owners="alice", status="running")["warnings"] == []
    for module, more in (("job_info", {}), ("job", {"state": "released"}), ("job_resubmit", {"check": True})):
        assert call(module, owners=["alcie", "Bob"], **more)["warnings"] == [
            "owners: alcie has no jobs on the 2 schedds that answered. Did you mean alice?",
            "owners: Bob has no jobs on the 2 schedds that answered. Did you mean bob?",
        ]
    pool.tool("condor_rm", "-name", pool.schedds[1], bobs)
    pool.wait_until_gone("true", schedd=pool.schedds[1])
    assert call("job_info", owners="bob", schedds="ap2")["warnings"] == ["owners: bob has no jobs on ap2@pool.test."]
    [warning] = call("job_history_info", owners="bob bbo", projection="Cmd")["warnings"]
    assert warning == "owners: bbo has no jobs in this part of the history. Did you mean bob?"


def test_short_names_of_schedds_and_ids_that_name_theirs(pool, call):
    first, second = pool.schedds
    here, there = (pool.submit(PARKED, count=3, schedd=schedd) for schedd in pool.schedds)
    assert call("job_info", schedds="ap1")["contacted"] == [first]
    assert call("job_info", exclude_schedds="ap1")["contacted"] == [second]
    assert [found["Name"] for found in call("daemon_info", schedds="ap2")["daemons"]] == [second]
    assert ids(call("job_info", ids=f"{first}#{here}.1-2")) == [f"{here}.1", f"{here}.2"]
    global_id = pool.values(there, "GlobalJobId", schedd=second)[1]
    assert call("job", ids=f"{first}#{here}.0", attributes={"Tag": 1})["contacted"] == [first]
    assert call("job", ids=[f"ap1#{here}.2", global_id], attributes={"Tag": 2})["counts"]["changed"] == 2
    for typed, cause in (
        (f"ap3#{here}.0", "ap3 matches no schedd"),
        (f"ap1#{here}.0 {there}.0", "give it to all"),
        (f"ap1#{here} ap2#{there}.0", "only one schedd at a time"),
    ):
        assert cause in refusal(call("job", ids=typed, state="absent"))
    assert "ap1 matches no schedd" in refusal(call("job", ids=f"ap1#{there}.0", schedds="ap2", state="absent"))
    rule = {"ids": f"ap1#{there}.0", "action": "remove"}
    assert "name one in schedds" in refusal(call("job_triage", rules=[rule]))
    assert (pool.values(here, "Tag"), pool.values(there, "Tag", schedd=second)) == ([1, None, 2], [None, 2, None])


def test_stuck_for_warns_where_no_running_job_has_a_heartbeat(pool, call):
    cluster = pool.submit("+Beat = time()")
    pool.submit(f"{NEVER_RUNS}\n+ChirpCMSSWLastUpdate = 1")
    pool.wait_until(cluster, "JobStatus == 2")
    for module, more in (("job_info", {}), ("job", {"state": "held"})):
        [warning] = call(module, stuck_for="1 day", **more)["warnings"]
        assert "no running job has the attribute ChirpCMSSWLastUpdate" in warning
        assert call(module, stuck_for="1 day", heartbeat_attribute="Beat", **more)["warnings"] == []


def test_a_mistyped_attribute_in_a_read_gets_a_warning(pool, call):
    pool.submit(f"{PARKED}\n+Priority = 1")
    found = call("job_info", constraint="Priority == 1 || RequestMemroy > 1", projection="request_cpus Priority")
    assert found["warnings"] == [
        "constraint: no job has RequestMemroy. Did you mean RequestMemory?",
        "projection: no job of the result has request_cpus. Did you mean RequestCpus?",
    ]


def test_expressions_can_be_had_as_text(pool, call):
    cluster = pool.submit('hold = true\nrequirements = Site == "é\\d" && Load < 0.5\n+Sum = 1 + ProcId\n+Sites = {"a"}')
    text = pool.tool("condor_q", "-name", pool.schedds[0], cluster, "-af:r", "Requirements").strip()
    expected = {"Requirements": text, "Sum": "1 + ProcId", "Sites": ["a"], "JobPrio": 0, "status": "held", "No": None}
    for options in ({"projection": list(expected)}, {"projection": "* status No"}, {"group_by": list(expected)}):
        found = call("job_info", evaluate=False, **options)
        assert (found.get("jobs") or found["groups"])[0].items() >= expected.items()
    assert call("job_info", projection="Sum")["jobs"][0]["Sum"] == 1
    [slot, *_] = call("slot_info", projection="Name Requirements", evaluate=False)["slots"]
    assert slot["Requirements"] == pool.tool("condor_status", slot["Name"], "-af:r", "Requirements").splitlines()[0]


def test_messages_name_what_this_user_must_type(pool, env):
    def said(done):
        """Older versions of Ansible break a warning's line."""
        return " ".join(done.output.split())

    pool.submit(PARKED, count=2)
    assert "poolops_max_jobs: must be 1 or more" in said(runbook("remove_jobs", env, owners="alice", max_jobs=0))
    rules = [{"status": "held", "action": "release"}]
    done = runbook("triage_held_jobs", env, "--check", owners="alice alcie", max_jobs=1, rules=rules, memory_max="16GB")
    assert "raise poolops_max_jobs, or set poolops_on_max_jobs" in said(done)
    assert "poolops_owners: alcie has no jobs" in said(done)
    assert "over the limit of poolops_max_jobs" in said(done)
    variables = {"max_jobs": 1, "rules": rules, "selection": {"owners": "alice alcie"}, "on_max_jobs": "take_turns"}
    role = [{"ansible.builtin.import_role": {"name": "poolops.htcondor.held_job_triage"}}]
    done = play(role, env=env, vars={f"held_job_triage_{name}": value for name, value in variables.items()})
    assert "1 of 2 jobs wait for a later run, since held_job_triage_max_jobs is 1" in said(done)
    assert "held_job_triage_selection.owners: alcie has no jobs" in said(done)
    assert [ad["JobStatus"] for ad in pool.jobs("true", "JobStatus")] == [1, 5]


def test_the_web_page_says_that_stuck_jobs_could_not_be_looked_for(env, tmp_path):
    done = runbook("pool_report", env, html=str(tmp_path / "pool.html"), stuck_after="6h")
    said = "no running job has the attribute ChirpCMSSWLastUpdate"
    assert (said in done.output, said in (tmp_path / "pool.html").read_text()) == (True, True), done.output
