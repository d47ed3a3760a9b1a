"""The kinds of option, requests, views, waiting and atomic files."""

import os
import re
import signal
import stat
import tempfile
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base import human, waiting
from plugins.module_utils._base.children import run_all
from plugins.module_utils._base.errors import InputError, about_option, spelled, spelling
from plugins.module_utils._base.files import replace_file, scratch_folder
from plugins.module_utils._declare import kinds
from plugins.module_utils._declare.options import Nested, option, options_of, parse_request
from plugins.module_utils._declare.text import as_plain_text
from plugins.module_utils._declare.views import Column, Table, View


@dataclass(frozen=True)
class Inner:
    factor: float = option(kinds.Number, 2, doc="")


@dataclass(frozen=True)
class Request:
    name: str = option(kinds.Text, required=True, doc="")
    wait: int = option(kinds.Duration, "2h", doc="")
    owners: list | None = option(kinds.Names, refuse_null=True, excludes=["everybody"], doc="")
    everybody: bool | None = option(kinds.Flag, doc="")
    password: str | None = option(kinds.Secret, env="POOLOPS_TEST_SECRET", doc="")
    raising: Inner | None = option(Nested(Inner), doc="")


def test_a_request_holds_parsed_values_and_defaults(monkeypatch):
    monkeypatch.setenv("POOLOPS_TEST_SECRET", "hunter2")
    request = parse_request(Request, {"name": 7, "owners": "a, b;c", "raising": {"factor": "1.5"}})
    assert request == Request("7", 7200, ["a", "b", "c"], None, "hunter2", Inner(1.5))
    assert "hunter2" not in repr(request)
    monkeypatch.setenv("POOLOPS_TEST_SECRET", " ")
    assert parse_request(Request, {"name": "n"}).password is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": None}, "--name is required"),
        ({"owner": "a"}, "Unknown option owner. Did you mean owners?"),
        ({"owners": None}, "--owners: is null"),
        ({"owners": "a", "everybody": "yes"}, "--owners and --everybody are mutually exclusive"),
        ({"everybody": "maybe"}, "--everybody: 'maybe' is neither true nor false"),
        ({"raising": {"factor": "nan"}}, "--raising: factor: 'nan' is not a number"),
        ({"raising": "factor"}, "--raising: must be a mapping"),
        ({"name": ["a"]}, "--name: must be text"),
    ],
)
def test_a_wrong_option_is_named_as_its_user_types_it(options, message):
    with spelling({name: f"--{name}" for name in options_of(Request)}), pytest.raises(InputError, match=message) as bad:
        parse_request(Request, {"name": "n", **options})
    assert bad.value.option == (re.match(r"--(\w+)", message) or [None, None])[1]


def test_only_the_outermost_option_is_spelled_and_at_fault():
    with (
        spelling({"rules": "poolops_rules", "owners": "poolops_owners"}),
        pytest.raises(InputError, match=r"^poolops_rules: mine: owners: no$") as bad,
        about_option("rules: mine"),
        about_option("owners"),
    ):
        raise InputError("no")
    assert bad.value.option == "rules"
    assert spelled("rules") == "rules"


def test_a_child_spells_as_its_front_end_does_and_its_error_keeps_the_option():
    def refuse():
        with about_option("owners"):
            raise InputError("no")

    with spelling({"owners": "--owners"}):
        assert run_all([lambda: spelled("owners")], 60) == ["--owners"]
        with pytest.raises(InputError, match=r"^--owners: no$") as bad:
            run_all([refuse], 60)
    assert bad.value.option == "owners"


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (human.megabytes, 7270, "7.1 GB"),
        (human.megabytes, 1000, "1,000 MB"),
        (human.kilobytes, 2097152, "2 GB"),
        (human.megabytes, "lots", "lots"),
        (human.percent, 0.999, ">99%"),
        (human.percent, 0.001, "<1%"),
        (human.percent, 1, "100%"),
        (human.duration, 11_130, "3 h 5 min"),
        (human.duration, 2 * 86400 + 59, "2 d"),
        (human.duration, 0.2, "0 s"),
        (human.number, 12.345, "12.3"),
        (human.local_time, 0, "-"),
        (lambda names: human.listed(names, 2), "abcd", "a, b and 2 more"),
    ],
)
def test_values_for_people(show, value, text):
    assert show(value) == text


ANYTHING = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.text(), max_size=2)
SHOWS = (None, human.count, human.percent, human.megabytes, human.duration, human.local_time)


@given(st.lists(ANYTHING, min_size=1, max_size=4), st.sampled_from(SHOWS))
def test_whatever_an_owner_puts_in_an_ad_stays_one_printable_line(values, show):
    table = Table("", [{"key": value} for value in values], [Column("key", show=show)])
    lines = as_plain_text(View("Jobs", [table]), None).split("\n")
    assert len(lines) == 3 + len(values)
    assert not set("".join(lines)) & set("\x1b\r\x07\x9b\u202e")


def test_a_view_as_text():
    rows = [{"n": 1200, "who": "bob", "why": "It waits."}, {"n": 3, "who": None}, {"n": 1}]
    columns = [Column("n", "Jobs", human.count), Column("who"), Column("no", optional=True), Column("why", below=True)]
    view = View("Three groups.", [Table("Idle", rows, columns), Table("Empty", [], columns)], ["A note."])
    assert as_plain_text(view, 2).splitlines() == [
        *("Three groups.", "", "Idle", " Jobs  who", "1,200  bob", "    It waits.", "    3  -"),
        *("... and 1 more row; max_rows shows more", "", "A note."),
    ]


def test_waiting(monkeypatch):
    slept = []
    monkeypatch.setattr(waiting.time, "sleep", slept.append)
    monkeypatch.setattr(waiting.time, "monotonic", lambda: sum(slept))
    assert (waiting.wait_for(lambda: False, 10, waiting.growing(1, 5)), slept) == (None, [1, 2, 4, 3])
    assert waiting.wait_for(lambda: len(slept) > 5 and "done", 10) == "done"


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    (link := tmp_path / "link").symlink_to(file := tmp_path / "file")
    assert (replace_file(link, b"1", check=True), file.exists()) == (True, False)
    assert (replace_file(link, b"1", mode=0o640), replace_file(link, [b"1"])) == (True, False)

    def breaking():
        yield b"2"
        raise OSError

    with pytest.raises(OSError):  # noqa: PT011
        replace_file(link, breaking())
    assert (file.read_bytes(), sorted(os.listdir(tmp_path))) == (b"1", ["file", "link"])
    assert replace_file(link, b"3")
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, b"3", 0o640)


def test_what_a_killed_run_leaves_is_removed_and_what_a_live_one_uses_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / ".of-another-program.part").touch()
    if not (child := os.fork()):
        with scratch_folder():
            replace_file(tmp_path / "file", b"lost", prepare=lambda _: os.kill(os.getpid(), signal.SIGKILL))
    os.waitpid(child, 0)
    assert len(os.listdir(tmp_path)) == 2 + 1
    with scratch_folder() as in_use:
        replace_file(tmp_path / "other", b"kept", prepare=lambda _: replace_file(tmp_path / "third", b""))
        assert set(os.listdir(tmp_path)) == {".of-another-program.part", "other", "third", os.path.basename(in_use)}
    assert not os.path.exists(in_use)


def test_a_change_to_a_long_value_is_shown_where_it_is():
    old, new = (f"{'--flag ' * 20}-x root://{host}.example.org/ {'--more ' * 20}" for host in ("old", "new"))
    assert human.where_they_differ(old, new, 30) == ("...root://old.example.org/ ...", "...root://new.example.org/ ...")
    assert human.where_they_differ("1000", "1024", 30) == ("1000", "1024")
