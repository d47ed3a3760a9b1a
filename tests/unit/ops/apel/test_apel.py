import bz2
import gzip
import os
import shutil
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import PoolOpsError
from plugins.module_utils._io.history import files
from plugins.module_utils._io.history.files import Fault, job_texts
from plugins.module_utils._ops.apel import assessing, fixup, output
from plugins.module_utils._ops.apel.records import parse_batch, parse_blah

from ....apel_cases import (
    BANNER,
    CASES,
    EXPECTED,
    clusters,
    counts,
    expected_lines,
    history_of,
    job_text,
    record,
    repair,
    with_existing,
    written_lines,
)

both_dialects = pytest.mark.parametrize("dialect", ["legacy", "current"])


@pytest.fixture(autouse=True)
def _no_htcondor(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")


SAVED = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "blank lines": lambda text: text.replace(b"\n", b"\n\n"),
    "upper case": lambda text: b"".join(
        name.upper() + equals + rest
        for name, equals, rest in (line.partition(b" = ") for line in text.splitlines(True))
    ),
    "bom and spaces": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"  \n"),
    "gzip": gzip.compress,
}


@both_dialects
@pytest.mark.parametrize("saved", SAVED)
def test_every_case(tmp_path, dialect, saved):
    (tmp_path / "history").mkdir()
    for path in (CASES / "history").iterdir():
        (tmp_path / "history" / path.name).write_bytes(SAVED[saved](path.read_bytes()))
    result = repair(tmp_path, tmp_path / "history", dialect=dialect)
    for kind in ("blah", "batch"):
        assert written_lines(tmp_path, kind) == expected_lines(dialect, kind, EXPECTED["files"])
    for outcome, key in (("skip", "left_out"), ("error", "errors")):
        assert {os.path.basename(one["file"]) for entry in result[key].values() for one in entry["examples"]} == {
            name for name, case in EXPECTED["files"].items() if case[dialect]["batch"]["outcome"] == outcome
        }
    assert counts(result["errors"]) == {"truncated_file": 1, "empty_file": 1}
    assert "No record of the CE's own" in result["warnings"][0]


@both_dialects
@pytest.mark.parametrize(
    "saved", [bytes, SAVED["crlf"], SAVED["blank lines"], bz2.compress, lambda text: text.replace(b"\n", b"\r")]
)
def test_only_what_is_missing_is_written_and_only_once(tmp_path, dialect, saved):
    folder = with_existing(tmp_path, dialect)
    for path in folder.glob("*-ce01"):
        path.write_bytes(saved(path.read_bytes()))
    first, second = (repair(folder, CASES / "history") for _ in range(2))
    missing = EXPECTED["existing"][dialect]
    for kind in ("blah", "batch"):
        assert written_lines(folder, kind) == expected_lines(dialect, kind, missing[f"missing_{kind}"])
    assert [os.path.basename(path) for path in first["files"]] == [
        f"{kind}-fixup-1002-1014-ce01.example.org" for kind in ("blah", "batch")
    ]
    assert (first["dialect"], sum(row["jobs_accounted"] for row in first["audit"])) == (
        dialect,
        len(missing["in_both"]),
    )
    assert (second["changed"], second["written"], second["files"]) == (False, {"blah": 0, "batch": 0}, [])
    assert sum(row["jobs_missing"] for row in second["audit"]) == 0


def test_the_audit_equals_sums_over_the_reference_lines(tmp_path):
    folder = with_existing(tmp_path, "current")
    before = sorted(folder.iterdir())
    sums = {}
    for name, case in EXPECTED["files"].items():
        if case["current"]["batch"]["outcome"] == "line":
            fields, blah = case["current"]["batch"]["line"].split("|"), case["current"]["blah"]["apel"]
            state = "accounted" if name in EXPECTED["existing"]["current"]["in_both"] else "missing"
            for which in ("found", state):
                sums.setdefault((blah["TimeStamp"][:7], blah["VO"], which), []).append(int(fields[2]) * int(fields[9]))
    assert {
        (row["month"], row["vo"], which): (row[f"jobs_{which}"], row[f"core_hours_{which}"])
        for row in repair(folder, CASES / "history", check=True)["audit"]
        for which in ("found", "accounted", "missing")
        if row[f"jobs_{which}"]
    } == {key: (len(seconds), round(sum(seconds) / 3600, 2)) for key, seconds in sums.items()}
    assert sorted(folder.iterdir()) == before


def test_each_file_has_its_own_missing_list(tmp_path):
    record(tmp_path, "blah", "legacy", 10, 11)
    record(tmp_path, "batch", "legacy", 10, 12)
    source = history_of(tmp_path, *map(job_text, (13, 12, 13, 11, 10)))
    (tmp_path / "batch-fixup-11-13-ce01.example.org").touch()
    assert [os.path.basename(path) for path in repair(tmp_path, source)["files"]] == [
        "blah-fixup-12-13-ce01.example.org",
        "batch-fixup-11-13-ce01.example.org-2",
    ]
    assert [[job[:2] for job in clusters(tmp_path, kind)] for kind in ("blah", "batch")] == [["12", "13"], ["11", "13"]]
    assert not repair(tmp_path, source, blah_files=[f"{tmp_path}/blah-2*"], batch_files=[f"{tmp_path}/batch-2*"])[
        "changed"
    ]


def test_no_job_is_billed_in_two_dialects(tmp_path):
    record(tmp_path, "blah", "legacy", 1, 2, 3, 4, 5)
    record(tmp_path, "batch", "legacy", 1, 2, 3)
    record(tmp_path, "blah", "current", 1, 2)
    record(tmp_path, "batch", "current", 1, 5)
    source = history_of(tmp_path, *map(job_text, range(1, 7)))
    result = repair(tmp_path, source)
    current = "ce01.example.org#{}.0#1717406004".format
    assert clusters(tmp_path, "blah") == [current(5), current(6)]
    assert clusters(tmp_path, "batch") == ["4.0_lrms01.example.org", current(6)]
    assert result["billed_twice"] == {"count": 1, "jobs": [current(1)]}
    assert not repair(tmp_path, source, dialect="legacy")["changed"]


def test_what_narrows_the_work(tmp_path):
    record(tmp_path, "batch", "current", 99)
    ends = {1: 1717000000, 2: 1717409742, 3: 1718000000, 4: int(time.time()) - 60}
    source = history_of(tmp_path, *(job_text(cluster, EnteredCurrentStatus=end) for cluster, end in ends.items()))

    def preview(**options):
        result = repair(tmp_path, source, check=True, **options)
        return result["files"][0].split("-fixup-")[1][:3], counts(result["left_out"])

    assert preview() == ("2-3", {"before_oldest_record": 1, "not_settled": 1})
    assert preview(min_job=1, max_job=2) == ("1-2", {"out_of_range": 2})
    assert preview(since="2024-01-01", settle=30) == ("1-4", {})
    assert preview(since=20240603, until="20240701") == ("2-3", {"out_of_range": 2})
    assert preview(since=1717409743, until="2024-07-01") == ("3-3", {"out_of_range": 3})
    repair(tmp_path, history_of(tmp_path, job_text(7, EnteredCurrentStatus=1700000000)), min_job=7)
    history_of(tmp_path, job_text(1, EnteredCurrentStatus=ends[1]))
    assert "before the oldest record (2024-06-03T10:15:42Z)" in repair(tmp_path, source)["warnings"][0]


@pytest.mark.parametrize(
    ("changes", "ending"),
    [
        (
            {"RemoteWallClockTime": 600, "RequestCpus": 8, "MachineAttrApelScaling0": 2, "ResidentSetSize_RAW": None},
            "|600|3412|57|1717406142|1717409742|0|2411724|8|2|",
        ),
        ({"ImageSize_RAW": 80000000000}, "|80000000000|1|1.414|"),
        ({"RequestCpus": "MY.Cores * 2", "Cores": "Base + 1", "Base": 1, "MachineAttrApelScaling0": "true"}, "|4|1|"),
    ],
)
def test_batch_columns(tmp_path, changes, ending):
    repair(tmp_path, history_of(tmp_path, job_text(1, **changes)), dialect="current")
    [line] = written_lines(tmp_path, "batch")
    assert (line.endswith(ending), line.count("|")) == (True, 11)


TOKEN = {
    **dict.fromkeys(["x509userproxysubject", "x509UserProxyFirstFQAN"]),
    "orig_AuthTokenIssuer": '"https://elsewhere.example.org"',
    "orig_AuthTokenSubject": '"robot"',
    "orig_AuthTokenGroups": '"/delta,/delta/pilots"',
}


@pytest.mark.parametrize(
    ("changes", "options", "reason", "batch_lines"),
    [
        (TOKEN, {}, "no_identity", 1),
        ({"x509userproxysubject": r'"/CN=\"Bob\""'}, {}, "bad_value", 1),
        ({"MachineAttrApelScaling0": None}, {"scale_default": "UNDEFINED"}, "no_factor", 0),
        ({"MachineAttrApelScaling0": '1 / "a"'}, {}, "bad_value", 0),
        ({"RequestCpus": "NotThere"}, {}, "missing_attribute", 0),
        ({"RequestCpus": "1 +"}, {}, "bad_value", 0),
        ({"GlobalJobId": None}, {}, "missing_attribute", 0),
        ({"ImageSize_RAW": -1}, {}, "bad_value", 0),
        ({"Owner": '"a|b"'}, {}, "bad_value", 0),
        ({"Owner": f'"{"a" * 21}"'}, {}, "too_large_for_apel", 0),
        ({"RemoteUserCpu": 2e9}, {}, "too_large_for_apel", 0),
        ({"Cmd": '"\0\0"'}, {}, "damaged_file", 0),
        ({"Cmd": '"cut\nClusterId = 9'}, {}, "damaged_file", 0),
    ],
)
def test_a_bad_job_gives_no_partial_line_and_stops_no_other(tmp_path, changes, options, reason, batch_lines):
    source = history_of(tmp_path, job_text(1, **changes), job_text(2))
    with pytest.raises(PoolOpsError, match=f"such as {source}") as raised:
        repair(tmp_path, source, dialect="current", on_error="fail", **options)
    assert counts(raised.value.result["errors"]) == {reason: 1}
    assert (len(clusters(tmp_path, "blah")), len(clusters(tmp_path, "batch"))) == (1, 1 + batch_lines)


def test_groups_from_a_token_and_local_jobs(tmp_path):
    source = history_of(tmp_path, job_text(1, **TOKEN), job_text(2, **dict.fromkeys([*TOKEN, "RoutedFromJobId"])))
    result = repair(tmp_path, source, dialect="current", use_wlcg_groups=True)
    [line] = written_lines(tmp_path, "blah")
    assert '"userDN=robot" "userFQAN=/delta"' in line
    assert (result["written"]["batch"], counts(result["left_out"]), result["errors"]) == (2, {"local_job": 1}, {})
    assert sum(row["jobs_missing"] for row in repair(tmp_path, source, dialect="current")["audit"]) == 0


def test_what_would_make_every_job_look_missing_is_refused(tmp_path):
    folder = with_existing(tmp_path, "legacy")
    (tmp_path / "cut.gz").write_bytes((folder / "blah-20240605-ce01.gz").read_bytes()[:-20])
    before = sorted(folder.iterdir())
    for options, message in [
        ({"blah_files": [f"{folder}/blah-2*", f"{folder}/blha-*"]}, "blha-. matches nothing"),
        ({"batch_files": [str(tmp_path)]}, "holds no record files"),
        ({"batch_files": []}, "is an empty list"),
        ({"blah_files": [f"{tmp_path}/cut.gz"]}, "cut.gz cannot be read"),
        ({"batch_host": None}, "batch_host is ce01.example.org, but the existing records have .*lrms01"),
        ({"output_dir": str(tmp_path)}, "to write them all, set dialect"),
    ]:
        with pytest.raises(PoolOpsError, match=message):
            repair(folder, CASES / "history", **options)
    assert sorted(folder.iterdir()) == before


@both_dialects
def test_defaults_come_from_the_configuration(tmp_path, monkeypatch, dialect):
    """The two programs are stand-ins here: HTCondor-CE cannot be installed, and the real pool has a test of its own."""
    for folder in ("bin", "apel", "jobs/quarantine"):
        (tmp_path / folder).mkdir(parents=True)
    knobs = {"APEL_OUTPUT_DIR": "apel", "PER_JOB_HISTORY_DIR": "jobs", "HISTORY": "history"}
    cases = "".join(f"{name}) echo {tmp_path / value};; " for name, value in knobs.items())
    for name in ("condor_config_val", "condor_ce_config_val"):
        (tmp_path / "bin" / name).write_text(
            f"#!/bin/sh\ncase $1 in {cases} APEL_SCALE_DEFAULT) echo 3;; *) echo Not defined: $1 >&2; exit 1;; esac\n"
        )
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    history_of(tmp_path, job_text(1, MachineAttrApelScaling0=None), job_text(4))
    (tmp_path / "history.20240101T000000.bz2").write_bytes(bz2.compress((job_text(2) + BANNER).encode()))
    for name in ("quarantine/history.3.0", "history.4.0", "history.5.0", ".history.6.0.tmp"):
        (tmp_path / "jobs" / name).write_text(job_text(name.split("history.")[1][0]))
    result = repair(tmp_path, None, dialect=dialect, output_dir=None)
    assert result["written"]["batch"] == {"legacy": 5, "current": 3}[dialect]
    assert written_lines(tmp_path / "apel", "batch")[0].endswith("|3|")


def test_a_long_run_is_sorted_and_logs_its_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(output, "_IN_MEMORY", 7)
    monkeypatch.setattr(fixup, "_LOG_EVERY", 20)
    source = history_of(tmp_path, *(job_text(number * 7 % 50 + 1) for number in range(50)))
    assert repair(tmp_path, source, dialect="legacy")["log"] == ["read 20 jobs", "read 40 jobs"]
    assert clusters(tmp_path, "batch") == [f"{cluster}.0_lrms01.example.org" for cluster in range(1, 51)]


def jobs_read(path, content, chunk):
    """The jobs, and whether the file was found to be cut."""
    path.write_text(content)
    found = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK", chunk)
        try:
            found.extend(text.decode().strip() for text in job_texts(str(path)))
        except Fault:
            return found, True
    return found, False


@given(st.data(), st.integers(1, 3000))
def test_a_history_cut_anywhere_gives_only_whole_jobs(tmp_path_factory, data, chunk):
    texts = [job_text(cluster) for cluster in range(1, 4)]
    whole = "".join(text + BANNER for text in texts)
    kept = whole[: data.draw(st.integers(len(texts[0] + BANNER), len(whole)))]
    found, cut = jobs_read(tmp_path_factory.getbasetemp() / "history", kept, chunk)
    assert (found, cut) == ([text.strip() for text in texts[: kept.count(BANNER)]], not kept.endswith(BANNER))


@both_dialects
def test_lines_that_apel_rejects_do_not_count(dialect):
    for case in EXPECTED["files"].values():
        for kind, parse, key in (("blah", parse_blah, "LrmsId"), ("batch", parse_batch, "JobName")):
            entry = case[dialect][kind]
            if entry["outcome"] == "line":
                line = entry["line"].encode()
                assert parse(line + b"\n").id.decode() == entry["apel"][key]
                assert parse(line[: len(line) // 2]) is None
                assert parse(line.replace(b'"userDN', b'"user').replace(b"|1717", b"|x").replace(b"|17", b"|x")) is None


def test_a_record_that_apel_rejects_is_warned_of(tmp_path):
    folder = with_existing(tmp_path, "current")
    (folder / "batch-edited").write_text("ce01.example.org#1002.1#1717458246;alpha002;815\n")
    result = repair(folder, CASES / "history")
    assert f"{result['rejected_lines']} existing lines are of a form that APEL rejects" in " ".join(result["warnings"])
    assert len(written_lines(folder, "batch")) == len(EXPECTED["existing"]["current"]["missing_batch"])


@pytest.mark.parametrize("saved", [*SAVED.values(), lambda text: text[:-1], lambda text: b"\n-- Schedd: ap1\n" + text])
def test_the_output_of_condor_history_long(tmp_path, monkeypatch, saved):
    names = [name for name in EXPECTED["files"] if name not in ("history.1015.0", "history.1016.0")]
    names.append(names.pop(0))
    (tmp_path / "saved").write_bytes(saved(b"".join((CASES / "history" / name).read_bytes() + b"\n" for name in names)))
    monkeypatch.setattr(files, "_CHUNK", 4000)
    assert repair(tmp_path, tmp_path / "saved", dialect="current")["errors"] == {}
    for kind in ("blah", "batch"):
        assert written_lines(tmp_path, kind) == expected_lines("current", kind, EXPECTED["files"])


@given(st.data(), st.integers(1, 3000))
def test_a_listing_cut_anywhere_gives_only_whole_jobs(tmp_path_factory, data, chunk):
    texts = [job_text(cluster) for cluster in range(1, 5)]
    whole = "".join(f"{text}\n" for text in texts)
    kept = whole[: data.draw(st.integers(len(whole) // 2, len(whole)))]
    found, cut = jobs_read(tmp_path_factory.getbasetemp() / "history", kept, chunk)
    assert found == [text.strip() for text in texts if text in kept]
    assert cut != kept.endswith((texts[len(found) - 1], texts[len(found) - 1] + "\n"))


@pytest.mark.parametrize("text", ['[\n{\n  "ClusterId": 1\n}\n]\n', '<?xml version="1.0"?>\n<classads>\n'])
def test_another_format_of_condor_history_is_named(tmp_path, text):
    (tmp_path / "saved").write_text(text)
    [example] = repair(tmp_path, tmp_path / "saved", dialect="current")["errors"]["damaged_file"]["examples"]
    assert "condor_history -long" in example["cause"]


@both_dialects
def test_several_processes_give_what_one_gives(tmp_path, monkeypatch, dialect):
    reused = job_text(1001, GlobalJobId='"other#1001.0#5"')
    many = history_of(
        tmp_path,
        *(job_text(number % 30, OriginalCpus=number % 30, RequestCpus="OriginalCpus + 1") for number in range(40)),
        reused,
    )
    (tmp_path / "cut").write_text(job_text(50) + BANNER + job_text(51))
    given = [str(path) for path in (CASES / "history", tmp_path / "cut", many)]
    results = []
    for few in (1000, 2):
        monkeypatch.setattr(assessing, "_FEW", few)
        monkeypatch.setattr(assessing, "_MAX_ITEMS", 25)
        monkeypatch.setattr(assessing, "_cores", lambda: 3)
        folder = with_existing(tmp_path, dialect)
        result = repair(folder, given, min_job=0)
        results.append((result, written_lines(folder, "blah"), written_lines(folder, "batch")))
        shutil.rmtree(folder)
    assert results[0] == results[1]
    assert [line.split("|")[9] for line in results[1][2][:30]] == [str(cpus) for cpus in range(1, 31)]
    assert counts(result["errors"]).keys() >= {"truncated_file", "empty_file"}


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [(0o644, {}, 0o644), (0o640, {}, 0o640), (0o600, {}, 0o600), (0o600, {"mode": "0644"}, 0o644)],
)
def test_new_records_are_no_more_readable_than_their_source(tmp_path, source, options, expected):
    history = history_of(tmp_path, job_text(1))
    history.chmod(source)
    umask = os.umask(0o022)
    try:
        result = repair(tmp_path, history, dialect="current", **options)
    finally:
        os.umask(umask)
    assert [os.stat(path).st_mode & 0o777 for path in result["files"]] == [expected] * 2
    assert any("no more readable" in warning for warning in result["warnings"]) == (expected != 0o644)


def test_a_mode_that_yaml_read_as_a_decimal_number_is_refused(tmp_path):
    with pytest.raises(PoolOpsError, match="would be the mode 1204"):
        repair(tmp_path, history_of(tmp_path, job_text(1)), dialect="current", mode=644)


def test_a_source_that_is_cut_short_makes_the_audit_incomplete(tmp_path):
    history = history_of(tmp_path, job_text(1))
    history.write_text(history.read_text() + job_text(2)[:200])
    assert [gap["source"] for gap in repair(tmp_path, history, dialect="current")["incomplete"]] == [str(history)]


@pytest.mark.parametrize(("since", "is_whole"), [("2024-01-01", False), ("2025-07-01", True)])
def test_a_history_that_does_not_reach_back_to_since(tmp_path, monkeypatch, since, is_whole):
    history = history_of(tmp_path, job_text(2, EnteredCurrentStatus=1750000000, CompletionDate=1750000000))
    monkeypatch.setattr(fixup, "schedd_history", lambda: str(history))
    for kind in ("blah", "batch"):
        record(tmp_path, kind, "current", 1)
    gaps = repair(tmp_path, None, since=since)["incomplete"]
    assert [gap["source"] for gap in gaps] == ([] if is_whole else ["The CE's history"])
