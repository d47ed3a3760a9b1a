"""What all commands share: where they find the pool, their formats, asking, and how they end."""

import csv
import io
import json
import os
import signal
import socket
import subprocess

from ..testbed.ansible import environment
from ..testbed.command import COMMAND, Terminal, as_json, poolops
from .helpers import HELD, NEVER_RUNS, PARKED

FORMULA = '=HYPERLINK("http://example.org", 1)'


def test_json_is_the_modules_result_and_csv_keeps_text_as_text(pool, env, call):
    cluster = pool.submit(f"{PARKED}\n+Note = {json.dumps(FORMULA)}\npriority = -3", count=2)
    pool.submit(HELD, owner="bob")
    result = call("job_info", ids=[cluster], projection=["Note", "JobPrio"])
    words = ["jobs", cluster, "--projection", "Note,JobPrio"]
    assert as_json(*words, env=env) == {
        k: v for k, v in result.items() if k not in ("failed", "warnings", "invocation")
    }
    rows = list(csv.DictReader(io.StringIO(poolops(*words, "--csv", env=env).stdout)))
    assert [(row["id"], row["Note"], row["JobPrio"]) for row in rows] == [
        (f"{cluster}.{proc}", f"'{FORMULA}", "-3") for proc in (0, 1)
    ]
    shown = poolops("jobs", "--group-by", "Owner", env=env).stdout
    assert [line.split() for line in shown.splitlines()] == [
        *(["3", "jobs", "in", "2", "groups."], [], ["Jobs", "Share", "Owner"]),
        *(["2", "67%", "alice"], ["1", "33%", "bob"]),
    ]


def test_a_long_listing_has_each_job_once(pool, env):
    """It is read in pages."""
    clusters = [pool.submit(HELD, count=count) for count in (15_000, 7)]
    listed = poolops("jobs", "--projection", "Owner", "--csv", env=env).stdout.splitlines()[1:]
    expected = [
        f"{cluster}.{proc}" for cluster, count in zip(clusters, (15_000, 7), strict=True) for proc in range(count)
    ]
    assert [line.partition(",")[0] for line in listed] == expected
    reader = subprocess.Popen([COMMAND, "jobs"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert reader.stdout.readline() == b"15,007 jobs.\n"
    reader.stdout.close()
    assert (reader.stderr.read(), reader.wait()) == (b"", 141)


def test_the_pool_and_the_token_come_from_the_host_or_a_file(pool, tmp_path):
    pool.submit(HELD)
    assert as_json("jobs", env=environment(**pool.client_settings()))["count"] == 1
    (file := tmp_path / "token").write_bytes(f"\ufeff# For the night shift\r\n{pool.token('alice')}\r\n".encode())
    daemons = as_json("access", "--condor-token-file", file, env=environment(pool))["daemons"]
    assert {daemon["identity"].partition("@")[0] for daemon in daemons} == {"alice"}
    for flag in ("--condor-token", "--condor-token-file"):
        refused = poolops("jobs", f"{flag}={(token := pool.token())}", env=environment(pool), code=2)
        assert ("--condor-token-file" in refused.stderr, token[-20:] in refused.stderr) == (True, False)


def test_a_write_asks_and_touches_only_the_jobs_that_it_showed(pool, env):
    shown = pool.submit(NEVER_RUNS, count=2)
    assert "--yes" in poolops("hold", "--owners", "alice", env=env, code=2).stderr
    assert f"{shown}.0-{shown}.1" in poolops("hold", "--owners", "alice", "--check", env=env).stdout
    declined = Terminal("hold", "--owners", "alice", env=env).wait_for("Go ahead?").type("")
    interrupted = Terminal("hold", "--owners", "alice", env=env).wait_for("Go ahead?")
    interrupted.process.send_signal(signal.SIGINT)
    assert (declined.exit_code(), interrupted.exit_code(), pool.values(shown, "JobStatus")) == (4, 130, [1, 1])
    asked = Terminal("hold", "--owners", "alice", env=env).wait_for("Go ahead?")
    newcomer = pool.submit(NEVER_RUNS)
    assert (asked.type("y").exit_code(), "\x1b[1m" in asked.screen) == (0, True)
    assert (pool.values(shown, "JobStatus"), pool.values(newcomer, "JobStatus")) == ([5, 5], [1])


def test_quiet_speaks_only_of_a_change_or_a_fault(pool, env):
    cluster = pool.submit(NEVER_RUNS)
    edit = ["edit", cluster, "--schedds", "ap1", "RequestMemory=1GB", "Note=007", "Final=True", "--yes", "--quiet"]
    first, second = poolops(*edit, env=env), poolops(*edit, env=env)
    assert ("RequestMemory" in first.stdout, "\x1b" in first.stdout, second.stdout + second.stderr) == (True, False, "")
    [ad] = pool.jobs("true", "RequestMemory", "Note", "Final")
    assert (ad["RequestMemory"], ad["Note"], ad["Final"]) == (1024, "007", True)
    failed = poolops("jobs", "--quiet", "--collectors", "127.0.0.1:1", env=env, code=1)
    assert (failed.stdout, "127.0.0.1:1" in failed.stderr) == ("", True)


def test_long_work_shows_progress_on_a_terminal(pool, env):
    with pool.frozen(pool.schedds[1]):
        waiting = Terminal("jobs", env=env).wait_for("Asking the schedds")
    assert (waiting.exit_code(), "No job matches." in waiting.screen) == (0, True)


def test_help_version_and_completion(tmp_path):
    env = environment()
    assert "release" in poolops("--help", env=env).stdout
    assert poolops("--version", env=env).stdout.startswith("poolops 0.")
    assert "Did you mean release?" in poolops("relase", env=env, code=2).stderr
    assert "--replay" in poolops("watch", "--help", env=env).stdout
    script = """
        eval "$(poolops completion bash)"
        for COMP_LINE in 'poolops rele' 'poolops jobs --group' 'poolops jobs --on-unreachable f' \\
            'poolops watch --repl'; do
            COMP_POINT=${#COMP_LINE}; _python_argcomplete poolops 2>/dev/null; echo ${COMPREPLY[@]}
        done"""
    env["PATH"] = f"{os.path.dirname(COMMAND)}:{env['PATH']}"
    done = subprocess.run(["bash", "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["release", "--group-by", "fail", "--replay"]


def test_a_rule_with_an_accent_in_an_ascii_locale(pool, tmp_path):
    pool.submit(HELD)
    (rules := tmp_path / "rules.yml").write_text("- {name: Zoë, owners: alice, action: RELEASE}", encoding="utf-8")
    env = environment(pool, LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    for given in (f"@{rules}", rules.read_text("utf-8")):
        assert "Zo" in poolops("triage", "--rules", given, "--check", env=env).stdout
    assert "1 job" in poolops("triage", "--rules", f"@{rules}", "--yes", env=env).stdout


def test_a_named_pool_is_reached_and_its_advice_stays_there(pool, tmp_path):
    cluster = pool.submit(NEVER_RUNS)
    (tmp_path / "token").write_text(pool.token())
    keys = {"pools": {"far": {"collectors": pool.collectors, "condor_token_file": "token"}}}
    (file := tmp_path / "settings.yml").write_text(json.dumps(keys))
    env = environment(POOLOPS_SETTINGS=file)
    undo = poolops("hold", cluster, "--pool", "far", "--yes", env=env).stdout.rpartition("To undo this: poolops ")[2]
    assert poolops(*undo.split(), "--yes", env=env).stdout.startswith("Restored 1 job.")


def test_a_listing_fits_the_terminal(pool, env):
    pool.submit(HELD)
    terminal = Terminal("jobs", env={**env, "NO_COLOR": "1"}, columns=70)
    assert terminal.exit_code() == 0
    lines = terminal.screen.partition("1 job.")[2].splitlines()
    assert "submitted on hold" in terminal.screen
    assert max(map(len, lines)) <= 70


def test_a_silent_collector_is_told_of_once(pool):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = "{}:{}".format(*unheard.getsockname())
        for command in ("jobs", "usage --since 1d"):
            told = poolops(*command.split(), "--collectors", address, env=environment(pool), code=1).stderr
            assert told.count("Connection refused") == 1
