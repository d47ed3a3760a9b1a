"""Record files that APEL does not load to their end."""

import pytest

from plugins.module_utils._base.errors import PoolOpsError

from ....apel_cases import clusters, counts, history_of, job_text, record, repair


@pytest.fixture(autouse=True)
def _no_htcondor(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")


def spoil(path, number, old, new):
    lines = path.read_bytes().splitlines(True)
    assert old in lines[number - 1]
    lines[number - 1] = lines[number - 1].replace(old, new)
    path.write_bytes(b"".join(lines))


def missing(result):
    return sum(row["jobs_missing"] for row in result["audit"])


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("batch", b"alpha001", b"a" * 21, "its owner has 21 characters"),
        ("batch", b"ce01", b"c" * 32, "its id has 62 characters"),
        ("batch", b"|3600|", b"|2000000000|", "32 bits"),
        ("batch", b"|1|1.414", b"|2147483648|1.414", "32 bits"),
        ("batch", b"|2411724|", b"|9223372036854775808|", "64 bits"),
        ("batch", b"alpha001", b"caf\xe9", "not UTF-8"),
        ("blah", b"Robot One", b"x" * 255, "its userDN has"),
        ("blah", b"Role=pilot", b"x" * 255, "its userFQAN has"),
        ("blah", b"Robot One", b"Andr\xe9", "not UTF-8"),
    ],
)
def test_the_block_of_an_unfit_line_and_all_later_ones_are_missing(tmp_path, kind, old, new, cause):
    for each in ("blah", "batch"):
        record(tmp_path, each, "current", *range(1, 2101))
    path = tmp_path / f"{kind}-20240604"
    spoil(path, 1500, old, new)
    source = history_of(tmp_path, *map(job_text, (1, 1000, 1001, 1499, 1501, 2100)))
    result = repair(tmp_path, source)
    [named] = result["abandoned_files"]
    assert (named["file"], named["line"], named["records_lost"], cause in named["cause"]) == (
        str(path),
        1500,
        1100,
        True,
    )
    assert (missing(result), counts(result["errors"])) == (4, {"abandoned_file": 1})
    assert str(path) in result["warnings"][0]
    assert [job.split("#")[1] for job in clusters(tmp_path, kind)] == ["1001.0", "1499.0", "1501.0", "2100.0"]
    again = repair(tmp_path, source)
    assert (again["changed"], missing(again), again["abandoned_files"]) == (False, 0, [named])
    with pytest.raises(PoolOpsError, match="APEL gives up at line 1500"):
        repair(tmp_path, source, on_error="fail")


def test_blocks_count_records_and_widths_count_characters(tmp_path):
    for kind in ("blah", "batch"):
        record(tmp_path, kind, "current", *range(1, 1002))
    path = tmp_path / "batch-20240604"
    spoil(path, 2, b"alpha001", "é".encode() * 20)
    spoil(tmp_path / "blah-20240604", 2, b"alpha001", b"a" * 300)  # APEL does not store localUser
    source = history_of(tmp_path, job_text(1), job_text(1001, Owner=f'"{"a" * 21}"'))
    assert repair(tmp_path, source, check=True)["abandoned_files"] == []
    spoil(path, 1001, b"alpha001", b"a" * 21)
    result = repair(tmp_path, source, check=True)
    assert (missing(result), counts(result["errors"])) == (1, {"abandoned_file": 1, "too_large_for_apel": 1})
    spoil(path, 5, b"|3600|", b"|undefined|")
    assert missing(repair(tmp_path, source, check=True)) == 2


def test_a_job_keeps_the_dialect_of_its_unloaded_lines(tmp_path):
    """Else APEL would bill it twice once the files are mended."""
    for kind, old in (("blah", b"Robot One"), ("batch", b"alpha001")):
        record(tmp_path, kind, "legacy", 1, 2)
        spoil(tmp_path / f"{kind}-20240604", 2, old, b"x" * 300)
    repair(tmp_path, history_of(tmp_path, job_text(1)), dialect="current")
    assert clusters(tmp_path, "blah") == clusters(tmp_path, "batch") == ["1.0_lrms01.example.org"]


def test_a_negative_number_is_named(tmp_path):
    for kind in ("blah", "batch"):
        record(tmp_path, kind, "legacy", 1, 2)
    spoil(tmp_path / "batch-20240604", 2, b"|2411724|", b"|-1604378624|")
    result = repair(tmp_path, history_of(tmp_path, job_text(1), job_text(2)))
    [example] = result["errors"]["negative_value"]["examples"]
    assert (example["job"], "line 2" in example["cause"], result["changed"]) == ("2.0_lrms01.example.org", True, False)
