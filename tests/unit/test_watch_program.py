import json
import os
import pty
import subprocess
import sys
import zipfile

import pytest

from plugins.module_utils._watch.program import main
from plugins.plugin_utils._zipapp import build

from ..journals import FILES, header, life, status, submitted
from ..testbed.ansible import BIN


@pytest.fixture
def journal(tmp_path):
    odd = submitted(30, "eve", AccountingGroup='"Bio.eve"') + status(
        30, 5, HoldReason='"\x1b[2Jé},{\\"id\\":"', HoldReasonCode=1
    )
    (tmp_path / "journal").write_text(
        header(1) + life(1, seconds=3725) + life(12, "bob", "WN2.example.org", code=3) + odd
    )
    return str(tmp_path / "journal")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-u a* eve --event sub*", "1.0 30.0"),
        ("-u !alice,!eve", "12.0 12.0 12.0"),
        ("-g bio", "30.0 30.0"),
        ("-m wn2", "12.0 12.0"),
        ("-m slot1_1@wn1 --event !started", "1.0"),
        ("-j 1 -j 30.0 --event held completed", "1.0 30.0"),
        ("--abnormal", "12.0 30.0"),
        ("--abnormal --short 2h --event completed", "1.0 12.0"),
    ],
)
def test_filters(journal, capsys, flags, expected):
    assert main(["watch", "--replay", journal, "--format", "json", *flags.split()]) == 0
    assert [json.loads(line)["job"] for line in capsys.readouterr().out.splitlines()] == expected.split()


def test_text_is_coloured_only_on_a_terminal(journal):
    def shown(terminal, **variables):
        ours, theirs = pty.openpty() if terminal else os.pipe()
        command = [BIN / "poolops", "watch", "--replay", journal, "--abnormal", "--short", "2h"]
        subprocess.run(command, stdout=theirs, env={"TZ": "UTC", "LANG": "C.UTF-8", **variables}, check=True)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as output:
            return output.read(10_000).decode().splitlines()

    plain = shown(False)
    assert plain == shown(True, NO_COLOR="1") != shown(True)
    assert (
        " ".join(plain[0].split())
        == "01-15 09:02:05 completed 1.0 alice - wn1.example.org 1:02:05/0:00:00 r=1,1,-,0 u=-,-,- exit 0 [short]"
    )
    assert ("\x1b" in plain[2], len({line.index("r=") for line in plain})) == (False, 1)


def test_a_closed_pipe_ends_it_quietly():
    ours, theirs = os.pipe()
    os.close(ours)
    done = subprocess.run(
        [BIN / "poolops", "watch", "--replay", *FILES], stdout=theirs, stderr=subprocess.PIPE, check=False
    )
    os.close(theirs)
    assert (done.returncode, done.stderr) == (0, b"")


def test_errors_name_their_cure(journal, tmp_path, capsys):
    (tmp_path / "config").write_text('{"user": "alice"}')
    (tmp_path / "stdout.json").write_text('{"v": 2}')
    for flags, message in (
        (["--journal", "/nonexistent"], "condor_config_val JOB_QUEUE_LOG"),
        (["--replay", str(FILES[0].with_name("EventLog"))], "is not a schedd's journal"),
        (["--replay", journal, "--event", "hold"], "hold is none of"),
        (["--config", str(tmp_path / "config")], "there is no option user"),
        (["--journal", journal, "--state-dir", str(tmp_path)], "written by a later release"),
        (["--replay", journal, "--webhook", "https://me:secret@127.0.0.1/"], "without a password"),
    ):
        assert main(["watch", *flags]) == 1
        assert message in capsys.readouterr().err


def test_the_zipapp_is_reproducible_and_needs_no_library(tmp_path):
    program = tmp_path / "poolops.pyz"
    program.write_bytes(build())
    with zipfile.ZipFile(program) as archive:
        assert (archive.namelist(), {entry.date_time for entry in archive.infolist()}) == (
            sorted(archive.namelist()),
            {(1980, 1, 1, 0, 0, 0)},
        )
    python = os.environ.get("POOLOPS_TEST_PYTHON", sys.executable)
    printed = subprocess.check_output(
        [python, "-S", program, "watch", "--format=json", "--replay", *FILES, "-j", "5.0"]
    )
    assert [(event["event"], event["request_cpus"]) for event in map(json.loads, printed.splitlines())] == [
        (kind, None) for kind in ("submitted", "started", "completed")
    ]
