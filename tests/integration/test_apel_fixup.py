import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.module_utils._ops.apel.site import GroupMap

from ..apel_cases import CASES, EXPECTED, SETTINGS, expected_lines, job_text, with_existing, written_lines
from ..testbed.ansible import BIN, environment
from ..testbed.modules import call
from ..testbed.programs import CHECKOUT, run
from .helpers import HELD, refusal, runbook

BATCH_FIELDS = (
    *("RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu", "JobStartDate", "EnteredCurrentStatus"),
    *("ResidentSetSize_RAW ?: 0", "ImageSize_RAW", "RequestCpus"),
)


def fixup(folder, sources=CASES / "history", env=None, **options):
    given = {**SETTINGS, "sources": str(sources), "output_dir": str(folder), **options}
    return call("apel_fixup", env or environment(), **given)


def assert_repaired(folder, dialect, written):
    for kind in ("blah", "batch"):
        names = EXPECTED["existing"][dialect][f"missing_{kind}"]
        assert written_lines(folder, kind) == expected_lines(dialect, kind, names)
        assert written[kind] == len(names)


def test_the_runbook_audits_and_repairs_with_relative_paths_and_fails_for_errors_if_told_to(tmp_path):
    folder, env = with_existing(tmp_path, "legacy"), environment(TZ="Europe/Berlin")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    answers = {**SETTINGS, "sources": os.path.relpath(CASES / "history/*", folder), "output_dir": ".", "min_job": ""}
    answers = {f"apel_{name}": value for name, value in answers.items()}
    preview = runbook("apel_fixup", env, "--check", cwd=folder, **answers)
    assert preview.code == 0, preview.output
    assert set(folder.iterdir()) == set(before)
    assert "2024-06 beta 1 0 1 6 0 6" in [" ".join(line.split()) for line in preview.shown()]
    real = runbook("apel_fixup", env, cwd=folder, **answers, apel_mode="0640", apel_on_error="fail")
    assert real.code == 2
    assert "files or jobs have errors" in real.output
    assert_repaired(folder, "legacy", real.stats["apel_fixup"]["localhost"]["written"])
    assert {path: path.read_bytes() for path in before} == before
    assert [path.stat().st_mode & 0o777 for path in set(folder.iterdir()) - set(before)] == [0o640] * 2


def test_errors_fail_a_check_a_repair_and_the_next_run_which_writes_nothing(tmp_path):
    folder, env = with_existing(tmp_path, "current"), environment(TZ="America/Chicago")
    preview, real, again = (fixup(folder, env=env, on_error="fail", check=check) for check in (True, False, False))
    for result in (preview, real, again):
        assert "files or jobs have errors" in refusal(result)
    assert preview["written"] == real["written"]
    assert_repaired(folder, "current", real["written"])
    assert again["written"] == {"blah": 0, "batch": 0}
    assert not again["changed"]


@pytest.mark.parametrize(
    ("playbook", "becomes"),
    [
        (CHECKOUT / "examples/awx/apel_fixup.yml", True),
        ("poolops.htcondor.apel_fixup", False),
    ],
)
def test_awx_runs_it_as_root_and_a_command_line_does_not(tmp_path, playbook, becomes):
    """A stand-in for sudo notes that it was called, and fails."""
    sudo = tmp_path / "sudo"
    sudo.write_text(f"#!/bin/sh\ntouch {tmp_path}/called\nexit 1\n")
    sudo.chmod(0o755)
    env = environment(ANSIBLE_BECOME_EXE=sudo, ANSIBLE_BECOME_ALLOW_SAME_USER=1)
    answers = f"poolops_hosts=ce poolops_apel_sources={tmp_path}/absent ansible_python_interpreter={BIN}/python"
    command = [BIN / "ansible-playbook", playbook, "-i", "ce,", "-c", "local", "-e", answers]
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert ((tmp_path / "called").exists(), "matches nothing" in done.stdout) == (becomes, not becomes), done.stdout


def test_the_repeated_hour_in_berlin(tmp_path):
    ends = (1792888200, 1792891800)
    for cluster, end in enumerate(ends):
        (tmp_path / f"history.{cluster}.0").write_text(job_text(cluster, EnteredCurrentStatus=end))
    lines = []
    for zone in ("UTC", "Europe/Berlin"):
        folder = tmp_path / zone.replace("/", "-")
        folder.mkdir()
        fixup(folder, tmp_path, environment(TZ=zone), dialect="current", settle=0)
        lines.append(written_lines(folder, "blah") + written_lines(folder, "batch"))
    assert lines[0] == lines[1]
    assert [line[11:30] for line in lines[0][:2]] == ["2026-10-25 00:30:00", "2026-10-25 01:30:00"]


def test_runs_at_once_write_nothing_twice(tmp_path):
    job = f"{job_text(77777)}***\n"
    (tmp_path / "history").write_text("".join(job.replace("77777", str(cluster)) for cluster in range(10_000)))
    with ThreadPoolExecutor() as executor:
        results = list(executor.map(lambda _: fixup(tmp_path, tmp_path / "history", dialect="current"), range(2)))
    assert sorted(result["written"]["blah"] for result in results) == [0, 10_000]
    assert len(written_lines(tmp_path, "batch")) == 10_000


def test_an_unknown_owner_leaves_no_file(tmp_path):
    assert "failed to look up user" in refusal(fixup(tmp_path, dialect="current", owner="no such user"))
    assert list(tmp_path.glob(".poolops*")) == []


def test_without_any_htcondor_only_expressions_are_errors(tmp_path):
    (tmp_path / "classad2.py").write_text("raise ImportError")
    result = fixup(tmp_path, env=environment(PYTHONPATH=tmp_path), dialect="current")
    plain = [name for name, case in EXPECTED["files"].items() if "expression" not in case["needs"]]
    assert written_lines(tmp_path, "batch") == expected_lines("current", "batch", plain)
    assert "pip install" in result["errors"]["needs_classad2"]["examples"][0]["cause"]


def test_jobs_that_really_ran_get_the_lines_that_condor_history_prints(pool, tmp_path):
    grid = '+RoutedFromJobId = "7.0"\n+orig_AuthTokenSubject = "Zoë"\n+Scale = 14.37 / 13.45'
    first = pool.submit(f"{grid}\narguments = 2\n+Cores = 1\nrequest_cpus = MY.Cores + ProcId", count=2)
    removed = pool.submit(grid)
    pool.submit(f"{grid}\n{HELD}")
    pool.wait_until_gone(f"ClusterId == {first}")
    pool.wait_until(removed, "NumJobStarts == 1")
    pool.clear()
    (tmp_path / "map").write_text("* alice /alpha\n")
    options = {
        "dialect": "current",
        "min_job": first,
        "settle": 0,
        "scaling_attr": "Scale",
        "group_map": f"{tmp_path}/map",
    }
    own = {**pool.client_settings(), "_CONDOR_HISTORY": pool.folder / "spool/AP1/history"}
    result = call("apel_fixup", environment(pool, **own), output_dir=str(tmp_path), **options)
    formats = [
        ("%s|", "GlobalJobId"),
        ("%s|", "Owner"),
        *(("%lld|", name) for name in BATCH_FIELDS),
        ("%v|\n", "Scale"),
    ]
    printed = pool.tool(
        *("condor_history", "-name", pool.schedds[0], "-constraint", f"ClusterId >= {first} && JobStartDate > 0"),
        *(word for pair in formats for word in ("-format", *pair)),
    )
    assert sorted(written_lines(tmp_path, "batch")) == sorted(printed.splitlines())
    (tmp_path / "again").mkdir()
    (tmp_path / "long").write_text(pool.tool("condor_history", "-name", pool.schedds[0], "-long"))
    listed = {**options, "sources": f"{tmp_path}/long", "output_dir": f"{tmp_path}/again"}
    assert call("apel_fixup", environment(pool, **own), **listed)["errors"] == {}
    for kind in ("blah", "batch"):
        assert written_lines(tmp_path / "again", kind) == written_lines(tmp_path, kind)
    assert (result["written"], result["errors"]) == ({"blah": 3, "batch": 3}, {}), result
    assert result["left_out"]["never_started"]["count"] == 1
    assert '"userDN=Zoë" "userFQAN=/alpha" "ceID=ep1.pool.test:9619/' in written_lines(tmp_path, "blah")[0]


def test_the_group_map_is_read_as_htcondor_reads_it(shared_pool, tmp_path):
    (tmp_path / "more").write_text("* included /from/elsewhere\n")
    (tmp_path / "map").write_text(
        "# comment\n* alice /alpha\n* alice /later\n* /^a/ /first/regex\n* anna /too/late\nGSI carol /other/method\n"
        '* "two words" "/with space"\n* /^(cms|atlas)(\\d+)$/i /\\1/Role=\\2\n* /^https\\:\\/\\/x\\.test,.*$/ /token\n'
        f"  *\t/mid/   /inside\n@include {tmp_path}/more\n"
    )
    names = ["alice", "Alice", "anna", "carol", "two words", "CMS12", "cms", "https://x.test,1", "humid", "included"]
    (tmp_path / "ads").write_text(
        "".join(f'ClusterId = 1\nProcId = {n}\nOwner = "{name}"\n\n' for n, name in enumerate(names))
    )
    settings = {
        "_CONDOR_TOOL_CLASSAD_USER_MAP_NAMES": "Groups",
        "_CONDOR_CLASSAD_USER_MAPFILE_Groups": f"{tmp_path}/map",
    }
    printed = run(
        *(shared_pool.program("condor_q"), "-jobads", tmp_path / "ads", "-af", 'userMap("Groups", Owner)'),
        env={**os.environ, "CONDOR_CONFIG": "/dev/null", **settings},
    )
    ours = GroupMap(str(tmp_path / "map"))
    assert [ours.group(name) or "undefined" for name in names] == printed.splitlines()
