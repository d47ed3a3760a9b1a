import os
from pathlib import Path

import pytest

from plugins.module_utils._base.programs import ProgramError, ProgramTimeout, run_program
from plugins.module_utils._base.waiting import wait_for


def shell(script, timeout=60, **options):
    return run_program(["/bin/sh", "-c", script], timeout, **options)


def test_a_failure_is_an_error_only_for_a_caller_who_checks():
    ended = shell("echo part; echo 'no\n  luck' >&2; exit 3")
    assert ended.text == "part\n"
    with pytest.raises(ProgramError, match=r"^sh ended with 3: no luck$"):
        ended.checked()


def test_a_long_complaint_keeps_both_its_ends():
    complaint = shell("echo first; seq 5000; echo last; exit 1").complaint
    assert complaint.startswith("first")
    assert complaint.endswith("last")
    assert len(complaint) < 700


def test_a_program_gets_none_of_our_own_variables(monkeypatch):
    monkeypatch.setenv("POOLOPS_CONDOR_TOKEN", "s3cret")
    assert "s3cret" not in shell("set").text
    assert shell('echo "$A$POOLOPS_B"', environment={**os.environ, "A": "a", "POOLOPS_B": "b"}).text == "a\n"


def test_the_deadline_also_ends_a_programs_children(tmp_path):
    with pytest.raises(ProgramTimeout, match="did not end within 1 s"):
        shell(f"sleep 600 & echo $! > {tmp_path}/pid; wait", timeout=1)
    status = Path("/proc", (tmp_path / "pid").read_text().strip(), "cmdline")
    assert wait_for(lambda: not status.exists() or not status.read_bytes(), 30)


def test_a_missing_program_is_named():
    with pytest.raises(ProgramError, match="nothing cannot be run: No such file"):
        run_program(["/nonexistent/nothing"], 1)
