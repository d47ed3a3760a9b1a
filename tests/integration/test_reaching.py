"""Silent daemons, credentials and client configuration."""

import os
import time
from datetime import datetime, timezone

from ..testbed.ansible import environment, play, task
from ..testbed.interference import interfere, kill
from ..testbed.modules import results_of
from ..testbed.pool import Pool
from .helpers import HELD, NEVER_RUNS, ids, outcomes, processes_mentioning, refusal

NOBODY_LISTENS = "127.0.0.1:1"


def test_a_frozen_schedd_is_named_and_the_other_is_served(pool, run):
    ap1, ap2 = pool.schedds
    cluster = pool.submit(f"{HELD}\n{NEVER_RUNS}", schedd=ap1)
    pool.submit(HELD, schedd=ap2)
    tag = f"frozen-{os.getpid()}"
    with pool.frozen(ap2):
        listed, history, written, alone = run(
            task("job_info", timeout=4),
            task("job_history_info", timeout=4, on_unreachable="fail"),
            task("job", timeout=4, status="held", state="released"),
            task("job_info", timeout=1, schedds=ap2),
            TESTBED_TAG=tag,
        )
        assert processes_mentioning(tag) == []
    assert (ids(listed), listed["contacted"]) == ([f"{cluster}.0"], [ap1])
    assert listed["not_contacted"] == [
        {"name": ap2, "error": "no answer within 4 s; if it is only slow, raise timeout"}
    ]
    assert ap2 in listed["warnings"][0]
    assert ap2 in refusal(history)
    assert ap2 in refusal(written)
    assert (outcomes(written), written["changed"], pool.values(cluster, "JobStatus")) == (
        {f"{cluster}.0": "changed"},
        True,
        [1],
    )
    assert "No daemon could be used" in refusal(alone)


def test_a_schedd_that_freezes_during_a_write_fails_its_jobs(pool, env):
    cluster = pool.submit(HELD)
    freeze = pool.frozen(pool.schedds[0])
    try:
        edit = task("job", owners="alice", attributes={"A": 1}, timeout=5)
        result = interfere(edit, env, before_write=1, meanwhile=lambda _pid: freeze.__enter__())
    finally:
        freeze.__exit__(None, None, None)
    assert (outcomes(result), result["changed"]) == ({f"{cluster}.0": "failed"}, False)
    assert "may have taken part of the change" in refusal(result)


def test_schedds_are_the_union_over_the_collectors(pool, run):
    with Pool(("elsewhere",), startd=False, key=pool.key) as other:
        cluster = other.submit(HELD)
        both, one_down = run(
            task("job_info", collectors=[*pool.collectors, other.collectors[0]]),
            task("job_info", collectors=f"{NOBODY_LISTENS}, {pool.collectors[1]}"),
        )
    assert (both["contacted"], ids(both)) == ([*pool.schedds, *other.schedds], [f"{cluster}.0"])
    assert f"Schedd {other.schedds[0]} is not known to {', '.join(pool.collectors)}." in both["warnings"]
    assert one_down["contacted"] == pool.schedds
    assert "Connection refused" in one_down["not_contacted"][0]["error"]


def test_a_read_only_token_reads_and_is_denied_a_write(pool, run):
    cluster = pool.submit(HELD)
    limited = {"condor_token": pool.token("admin", scopes=["READ"])}
    # The host's own credentials may do anything, and must not stand in for the token.
    own = {"CONDOR_CONFIG": str(pool.config)}
    listed, edit, release, unlisted = run(
        task("job_info", **limited),
        task("job", owners="alice", attributes={"A": 1}, **limited),
        task("job", owners="alice", state="released", **limited),
        task("job", owners="alice", state="released", condor_token=pool.token("reader")),
        **own,
    )
    assert ids(listed) == [f"{cluster}.0"]
    for result, identity in ((edit, "admin"), (release, "admin"), (unlisted, "reader")):
        assert f"WRITE permission is denied to {identity}@pool.test" in refusal(result)
        assert "access_info" in result["msg"]
        assert not result["changed"]
    assert (pool.values(cluster, "JobStatus"), pool.values(cluster, "A")) == ([5], [None])


def test_access_info_tells_who_may_do_what(pool, run):
    expires = time.time() + 7200
    admin, alice, forged = run(
        task("access_info"),
        task("access_info", condor_token=pool.token("alice", lifetime=7200)),
        task("access_info", condor_token=pool.token()[:-6] + "AAAAAA"),
    )
    version = pool.tool("condor_version").split()[1]
    kinds = [*((name, "collector") for name in pool.collectors), *((name, "schedd") for name in pool.schedds)]
    everything = {"read": True, "write": True, "administer": True, "token_expires": None, "reason": None}
    assert admin["daemons"] == [
        {"name": name, "type": kind, "version": version, "identity": "admin@pool.test", **everything}
        for name, kind in kinds
    ]
    assert admin["contacted"] == [name for name, _ in kinds]
    assert len(alice["daemons"]) == 4
    for daemon in alice["daemons"]:
        assert [daemon[key] for key in ("identity", "read", "write", "administer")] == [
            "alice@pool.test",
            True,
            True,
            False,
        ]
        stated = datetime.strptime(daemon["token_expires"], "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc)
        assert 0 <= stated.timestamp() - int(expires) < 60
    assert not forged["failed"]
    assert [(daemon["identity"], daemon["read"]) for daemon in forged["daemons"]] == [(None, False)] * 2
    assert "authentication failed" in forged["daemons"][0]["reason"]


def test_failures_name_their_cause(pool, run, tmp_path):
    expired = pool.token(lifetime=1)
    time.sleep(1)
    (tmp_path / "broken").write_text("this is no setting\n")
    (tmp_path / "classad2.py").write_text("raise ImportError")

    def configured(name):
        return {**task("job_info"), "environment": {"CONDOR_CONFIG": str(tmp_path / name)}}

    cases = {
        "cannot connect to 127.0.0.1 port 1": task("job_info", collectors=NOBODY_LISTENS),
        "not of the form host or host:port": task("job_info", collectors="http://127.0.0.1:9618"),
        "condor_token: expired at": task("job_info", condor_token=expired),
        "is not an IDTOKEN": task("job_info", condor_token="/etc/condor/tokens.d/admin"),
        "authentication failed (IDTOKENS)": task("slot_info", condor_token=pool.token()[:-6] + "AAAAAA"),
        "authentication failed": task("slot_info", condor_params={"SEC_CLIENT_AUTHENTICATION_METHODS": "SSL"}),
        "cannot be used: Configuration Error Line 1": configured("broken"),
        f"CONDOR_CONFIG names {tmp_path}/missing": configured("missing"),
        "-m pip install 'htcondor>=24.0'": {**task("job_info"), "environment": {"PYTHONPATH": str(tmp_path)}},
    }
    for expected, result in zip(cases, run(*cases.values()), strict=True):
        assert expected in refusal(result)


def test_without_collectors_the_hosts_own_configuration_counts(pool):
    ap1, ap2 = pool.schedds
    tasks = [task("job_info"), task("job_info", schedds="ap*"), task("slot_info")]
    local, named, slots = results_of(tasks, environment(CONDOR_CONFIG=pool.config, POOLOPS_CONDOR_TOKEN=pool.token()))
    assert (local["contacted"], named["contacted"], slots["contacted"]) == ([ap1], [ap1, ap2], pool.collectors)
    for result in results_of(tasks, environment()):
        assert "collectors is not set" in refusal(result)


def test_a_token_as_files_hold_it_works_and_is_never_shown(pool):
    token = pool.token()
    saved = f"\ufeff# issued for Ansible\r\n{token}  \r\n\r\n"
    done = play([task("job_info")], "-vvv", env=environment(pool, POOLOPS_CONDOR_TOKEN=saved))
    assert done.results[0]["contacted"] == pool.schedds
    assert token.split(".")[2] not in done.output


def test_a_killed_task_leaves_no_token_and_no_process(pool, tmp_path):
    pool.submit(HELD)
    env = environment(pool, TMPDIR=tmp_path, TESTBED_TAG=f"killed-{os.getpid()}")
    assert interfere(task("job", owners="alice", attributes={"A": 1}), env, before_write=1, meanwhile=kill)["failed"]
    left = list(tmp_path.rglob("*"))
    assert any(path.name == "token" for path in left)
    signature = env["POOLOPS_CONDOR_TOKEN"].split(".")[2].encode()
    assert not [path for path in left if not path.is_symlink() and path.is_file() and signature in path.read_bytes()]
    assert processes_mentioning(env["TESTBED_TAG"]) == []
    assert pool.jobs("A == 1") == []


def test_the_action_group_gives_defaults_to_every_module(pool):
    defaults = {"group/poolops.htcondor.pool": {"collectors": pool.collectors, "condor_token": pool.token()}}
    tasks = [task(name) for name in ("job_info", "job_history_info", "slot_info", "daemon_info", "access_info")]
    done = play([*tasks, task("job", owners="nobody", state="held")], env=environment(), module_defaults=defaults)
    assert [bool(result["contacted"]) and not result["failed"] for result in done.results] == [True] * 6


def test_fs_against_an_older_daemon_names_the_setting():
    config = "SEC_READ_AUTHENTICATION_METHODS = IDTOKENS, FS\nALLOW_READ = *"
    with Pool(("fs",), startd=False, config=config) as pool:
        strict, relaxed = results_of(
            [
                task("daemon_info", collectors=pool.collectors, condor_params=params)
                for params in (
                    {"SEC_CLIENT_AUTHENTICATION_METHODS": "FS"},
                    {"SEC_CLIENT_AUTHENTICATION_METHODS": "FS", "SEC_FS_ENFORCE_CHANNEL_BINDING": False},
                )
            ],
            environment(),
        )
    assert relaxed["count"] == 1
    # Bindings and daemons of the same age get along without it.
    assert strict.get("count") == 1 or "SEC_FS_ENFORCE_CHANNEL_BINDING" in refusal(strict)
