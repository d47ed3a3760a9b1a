import json
import os
import pty
import signal
import subprocess
import sys
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._ops.watch import service, sinks
from plugins.module_utils._ops.watch.arguments import parse_arguments
from plugins.module_utils._ops.watch.interface import WatchRequest
from plugins.module_utils._ops.watch.program import main
from plugins.plugin_utils._zipapp import build

from ....journals import FILES, header, life, status, submitted
from ....testbed.ansible import BIN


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
        ("--owners eve --ids 30", "30.0 30.0"),
        ("--ids ap.test#12.0 other#1 ap#30.0#1800000000 --event submitted", "12.0 30.0"),
        ("--schedds AP --hold-codes 1,34 --hold-subcodes 0", "30.0"),
        ("--hold-codes 34", ""),
        ("--schedds other", ""),
        ("--abnormal --short 2h --event completed", "1.0 12.0"),
    ],
)
def test_filters(journal, capsys, flags, expected):
    assert main(["watch", "--replay", journal, "--format", "json", *flags.split()]) == 0
    assert [json.loads(line)["job"] for line in capsys.readouterr().out.splitlines()] == expected.split()


def stated(group, user):
    """What condor_submit writes for accounting_group and accounting_group_user."""
    name = f"{group}.{user}" if group else user
    return {
        "AccountingGroup": f'"{name}"',
        "AcctGroupUser": f'"{user}"',
        **({"AcctGroup": f'"{group}"'} if group else {}),
    }


def printed(capsys, journal, *flags):
    assert main(["watch", "--replay", str(journal), "--format", "json", *flags]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@pytest.mark.parametrize(
    ("owner", "attributes", "group", "full_name"),
    [
        ("alice", stated("ligo.dev.o4.cbc", "alice"), "ligo", "ligo.dev.o4.cbc"),
        ("dan.ray", stated("ligo.dev", "dan.ray"), "ligo", "ligo.dev"),
        ("dan.ray", stated(None, "dan.ray"), None, None),
        ("portal", stated(None, "dan.ray"), None, None),
        ("portal", stated("cms", "dan@example.org"), "cms", "cms"),
        ("dan.ray", {"AccountingGroup": '"dan.ray"'}, None, None),
        ("dan.ray", {"AccountingGroup": '"cms.prod.dan.ray"'}, "cms", "cms.prod"),
        ("alice", {"AccountingGroup": '"cms.prod.robot@example.org"'}, "cms", "cms.prod"),
        ("alice", {"AccountingGroup": '"physics"'}, "physics", "physics"),
        ("alice", {**stated("bio", "alice"), "AccountingGroup": '"site.bio.alice"'}, "site", "site.bio"),
    ],
)
def test_groups_and_users_with_dots(tmp_path, capsys, owner, attributes, group, full_name):
    journal = tmp_path / "journal"
    journal.write_text(header(1) + submitted(1, owner, **attributes))
    [event] = printed(capsys, journal)
    assert (event["group"], event["accounting_group"]) == (group, full_name)
    for name in filter(None, (group, full_name)):
        assert (printed(capsys, journal, "-g", name.upper()), printed(capsys, journal, "-g", f"!{name}")) == (
            [event],
            [],
        )
    assert printed(capsys, journal, "-g", "dan", "dev", "ligo.de") == []


def test_an_owner_with_a_domain(tmp_path, capsys):
    journal = tmp_path / "journal"
    users = ("alice@a.test", "alice@b.test", "bob@a.test")
    jobs = (submitted(number, user.split("@")[0], User=f'"{user}"') for number, user in enumerate(users, 1))
    journal.write_text(header(1) + "".join(jobs))
    for names, expected in {"alice@A.test": "1", "alice": "12", "*@a.test": "13", "!alice@b.test": "13"}.items():
        assert "".join(event["job"][0] for event in printed(capsys, journal, "-u", names)) == expected
    assert printed(capsys, FILES[0], "-u", "alice@localhost") == printed(capsys, FILES[0], "-u", "alice") != []


def test_a_configuration_takes_the_names_of_the_modules(journal, tmp_path, capsys):
    (tmp_path / "config").write_text(json.dumps({"owners": ["bob", "eve"], "hold_codes": [1], "big_memory": "512MB"}))
    [event] = printed(capsys, journal, "--config", str(tmp_path / "config"))
    assert (event["job"], event["flags"]) == ("30.0", ["big"])


def test_a_pipe_gets_headings_only_if_asked(journal, capsys):
    for form, choice, count in (("text", "auto", 0), ("text", "always", 1), ("json", "always", 0)):
        main(["watch", "--replay", journal, "--format", form, "--headings", choice])
        assert capsys.readouterr().out.count("OWNER") == count


def test_text_is_coloured_only_on_a_terminal(journal):
    def shown(terminal, **variables):
        ours, theirs = pty.openpty() if terminal else os.pipe()
        command = [BIN / "poolops", "watch", "--replay", journal, "--abnormal", "--short", "2h"]
        subprocess.run(command, stdout=theirs, env={"TZ": "UTC", "LANG": "C.UTF-8", **variables}, check=True)
        os.close(theirs)
        with open(ours, "rb", buffering=0) as output:
            return output.read(10_000).decode().splitlines()

    plain = shown(False)
    legend, headings, *on_a_terminal = shown(True, NO_COLOR="1")
    assert plain == on_a_terminal != shown(True)[2:]
    assert "r=MEMORY,CPUS,DISK,GPUS" in legend
    cells = {"EVENT": "completed", "JOB": "1.0", "OWNER": "alice", "HOST": "wn1", "/": "/", "USED": "u=", "REM": "exit"}
    assert [headings.index(heading) for heading in cells] == [plain[0].index(cell) for cell in cells.values()]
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


def test_errors_say_what_to_do(journal, tmp_path, capsys):
    (tmp_path / "config").write_text('{"user": "alice"}')
    (tmp_path / "stdout.json").write_text('{"v": 2}')
    for flags, message in (
        (["--journal", "/nonexistent"], "condor_config_val JOB_QUEUE_LOG"),
        (["--replay", str(FILES[0].with_name("EventLog"))], "is not a schedd's journal"),
        (["--replay", journal, "--event", "hold"], "hold is none of"),
        (["--config", str(tmp_path / "config")], "--config: Unknown option user. Did you mean users?"),
        (["--journal", journal, "--state-dir", str(tmp_path)], "written by a later release"),
        (["--replay", journal, "--webhook=https://127.0.0.1", "--webhook-ca-cert=no"], "--webhook-ca-cert: "),
        (["--replay", journal, "--search-url=127.0.0.1", "--search-ca-cert=no"], "--search-ca-cert: "),
        (["--replay", journal, "--search-url=127.0.0.1", "--search-index=A"], "--search-index: 'A' is no name"),
        (["--replay", journal, "--webhook", "https://me:secret@127.0.0.1/"], "without a password"),
    ):
        assert main(["watch", *flags]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "flags", "code", "message"),
    [
        ('{"users": "a", "users": "b"}', [], 1, "--config: has 'users' more than once"),
        ('{"users": "a", "owners": "b"}', [], 1, "--config: has 'users' more than once"),
        ('[["users", "a"]]', [], 1, "must hold a JSON object"),
        ('{"jobs": [12.1]}', ["-j", "3"], 2, "--jobs: put the jobs in quotes"),
        ('{"file_mode": 416}', [], 2, "--config: file_mode: must be four octal digits"),
        ('{"abnormal": "ture"}', [], 2, "--config: abnormal: 'ture' is neither true nor false"),
        ("{}", ["--big-cpus=-1"], 2, "watch: --big-cpus: must be a number from 0 up"),
        ("{}", ["--journal=a", "--replay=b"], 2, "--journal and --replay are mutually exclusive"),
    ],
)
def test_a_wrong_option_is_named_as_it_was_given(tmp_path, capsys, text, flags, code, message):
    (tmp_path / "config").write_text(text)
    with pytest.raises(SystemExit) as ended:
        sys.exit(main(["watch", "--config", str(tmp_path / "config"), *flags]))
    assert message in capsys.readouterr().err
    assert ended.value.code == code


def test_a_flag_wins_over_the_file_or_adds_to_its_list(tmp_path, monkeypatch):
    monkeypatch.setenv("POOLOPS_WEBHOOK_TOKEN", "from the environment")
    keys = '"ids": 12.10, "short": "1h", "file": "", "search_validate_certs": false, "search_password": 123'
    (tmp_path / "config").write_text(f"{{{keys}}}")
    assert parse_arguments(["watch", "--config", str(tmp_path / "config"), "-j", "3,4", "--short=5"]) == WatchRequest(
        jobs=["12.10", "3", "4"],
        short=5,
        search_validate_certs=False,
        search_password="123",
        webhook_token="from the environment",
    )


LOSING_AN_INTERRUPT = """import runpy, signal, sys, time
program, number, on_sigint = sys.argv[1], getattr(signal, sys.argv[2]), getattr(signal, sys.argv[3])
class Finalized:
    def __del__(self):
        signal.raise_signal(number)
class Field:
    def __set_name__(self, *_):
        signal.raise_signal(number)
place = {"finalizer": Finalized, "class": lambda: type("Request", (), {"field": Field()})}[sys.argv[4]]
class Importing:
    def find_spec(self, name, *_):
        if name.endswith("watch.program"):
            place()
            time.sleep(20)
            sys.exit("The interrupt was lost.")
signal.signal(signal.SIGINT, on_sigint)
sys.meta_path.insert(0, Importing())
sys.argv[1:] = ["watch"]
runpy.run_path(program, run_name="__main__")
"""


@pytest.mark.parametrize("signals", [("SIGINT", "default_int_handler"), ("SIGTERM", "SIG_IGN")])
@pytest.mark.parametrize("place", ["finalizer", "class"])
def test_an_interrupt_anywhere_in_an_import_stops_both_programs(tmp_path, signals, place):
    (tmp_path / "poolops.pyz").write_bytes(build())
    for program, code in ((tmp_path / "poolops.pyz", 0), (BIN / "poolops", 130)):
        done = subprocess.run([sys.executable, "-c", LOSING_AN_INTERRUPT, program, *signals, place], check=False)
        assert done.returncode == code


def test_a_sigint_that_was_ignored_at_the_start_is_ignored_during_a_delivery_too():
    earlier = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with service._undisturbed():
            assert signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_the_zipapp_is_reproducible_and_needs_no_library(tmp_path):
    program = tmp_path / "poolops.pyz"
    program.write_bytes(build())
    with zipfile.ZipFile(program) as archive:
        assert (archive.namelist(), {entry.date_time for entry in archive.infolist()}) == (
            sorted(archive.namelist()),
            {(1980, 1, 1, 0, 0, 0)},
        )
    python = os.environ.get("POOLOPS_TEST_PYTHON", sys.executable)
    everything = "from poolops._ops.watch import program, search_sink, webhook"
    subprocess.run([python, "-S", "-c", everything], env={"PYTHONPATH": str(program)}, cwd=tmp_path, check=True)
    output = subprocess.check_output([python, "-S", program, "watch", "--format=json", "--replay", *FILES, "-j", "5.0"])
    assert [(event["event"], event["request_cpus"]) for event in map(json.loads, output.splitlines())] == [
        (kind, None) for kind in ("submitted", "started", "completed")
    ]


@pytest.mark.parametrize("with_orjson", [True, False])
@given(st.lists(st.tuples(st.text() | st.just('},{"id":'), st.integers() | st.floats(0, 1e18)), min_size=1, max_size=4))
def test_json_lines_are_ascii_and_read_back(with_orjson, values):
    events = [{"id": text, "number": number, "flags": [text]} for text, number in values]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sinks, "_HAS_ORJSON", with_orjson and sinks._HAS_ORJSON)
        *lines, end = sinks.json_lines(events).decode("ascii").split("\n")
    assert (list(map(json.loads, lines)), end) == (events, "")


def test_an_unknown_flag_is_named_without_its_value(capsys):
    with pytest.raises(SystemExit) as ended:
        parse_arguments(["watch", "--schedd=hunter2"])
    assert ended.value.code == 2
    complaint = "poolops watch: there is no flag --schedd. Did you mean --schedds?\nSee: poolops watch --help\n"
    assert capsys.readouterr().err == complaint
