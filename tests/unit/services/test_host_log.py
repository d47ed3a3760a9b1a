"""What a host keeps of its changes, and which files an undo takes back. No daemon reads these files."""

import json
import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from plugins.module_utils._base.errors import PartialError, PoolOpsError
from plugins.module_utils._declare.operations import Context
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._flows.undo import files
from plugins.module_utils._flows.undo.interface import JOB_UNDO
from plugins.module_utils._ops.query.changes import CHANGE_INFO
from plugins.module_utils._services.changelog.folder import id_at
from plugins.module_utils._services.changelog.on_host import RECORDED_AS, HostLogged, recorded

DAY = 86400


@dataclass(frozen=True)
class Request(HostLogged):
    def in_words(self):
        return "a.conf written"


def write(path, text, log, context, _force=False):
    log.writing(path, text)
    if context.check:
        return False
    if text is None:
        Path(path).unlink(missing_ok=True)
    else:
        Path(path).write_bytes(text.encode(errors="surrogateescape"))
    return False


@pytest.fixture
def file(tmp_path, monkeypatch):
    (tmp_path / "config.d").mkdir()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(files, "PUT_BACK", {"config": write})
    monkeypatch.setattr(files, "Folders", lambda _: SimpleNamespace(paths=[str(tmp_path / "config.d")]))
    monkeypatch.setattr(files, "knob", lambda _: None)
    return tmp_path / "config.d/a.conf"


def change(file, *texts, then=None, context=None, **options):
    def run(_request, context, log):
        for text in texts:
            write(str(file), text, log, context)
        if then:
            raise then
        return {}

    return recorded("config", run)(parse_request(Request, options), context or Context())["change"]


def undo(change="latest", check=False, **options):
    return JOB_UNDO.perform(parse_request(JOB_UNDO.request, {"change": change, **options}), Context(check))


def outcome(result):
    [one] = result["files"]
    return one["outcome"]


def listed():
    return CHANGE_INFO.perform(parse_request(CHANGE_INFO.request, {}), Context())["changes"]


def test_a_text_comes_back_byte_for_byte(file):
    file.write_bytes(b"A = caf\xe9\r\n")
    change(file, "A = 2\n", "A = 3\n")
    assert outcome(undo()) == "changed"
    assert file.read_bytes() == b"A = caf\xe9\r\n"
    assert outcome(undo()) == "unchanged"


@pytest.mark.parametrize("meddle", [lambda file: file.write_text("mine"), Path.unlink, lambda file: file.chmod(0o600)])
def test_a_file_that_was_touched_since_is_left_alone_and_named(file, meddle):
    file.write_text("old")
    file.chmod(0o644)
    change(file, "new")
    meddle(file)
    result = undo()
    assert outcome(result) == "skipped"
    assert [gap["source"] for gap in result["incomplete"]] == [str(file)]


def test_a_change_that_somebody_has_made_again_is_not_undone_twice(file):
    first = change(file, "new")
    undo()
    change(file, "new")
    assert outcome(undo(first)) == "skipped"


def test_an_undo_can_be_undone_and_made_again(file):
    first = change(file, "new")
    undo(undo()["change"])
    assert file.read_text() == "new"
    undo(first)
    assert not file.exists()


def test_a_change_that_restored_itself_takes_back_no_later_one(file):
    with pytest.raises(PartialError) as failure:
        change(file, "new", None, then=PoolOpsError("A daemon was lost."))
    change(file, "new", change_log_keep="1w")  # The same request would count as its rerun.
    assert outcome(undo(failure.value.result["change"])) == "skipped"


def test_an_interrupted_change_shows_as_that_and_can_be_undone(file):
    with pytest.raises(KeyboardInterrupt):
        change(file, "new", then=KeyboardInterrupt())
    assert listed()[0]["state"] == "interrupted"
    undo()
    assert not file.exists()


@pytest.mark.parametrize("options", [{"context": Context(check=True)}, {"change_log": "none"}])
def test_no_trace_is_left_in_check_mode_or_without_a_log(file, options):
    assert change(file, "new", **options) is None
    assert listed() == []
    assert not (file.parent / ".poolops").exists()


def test_a_named_log_that_cannot_be_written_stops_the_change(file):
    with pytest.raises(PoolOpsError, match="Nothing was changed"):
        change(file, "new", change_log="/dev/null/log")
    assert not file.exists()


def test_only_the_owner_reads_an_earlier_text(file, tmp_path):
    file.write_text("hunter2")
    change(file, "new")
    [kept] = [path for path in tmp_path.rglob("*") if path.is_file() and "hunter2" in path.read_text()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (kept.parent, kept)] == [0o700, 0o600]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.chmod(0o666), "is not trusted"),
        (lambda path: path.write_text("[]"), "is damaged"),
        (lambda path: path.write_text(json.dumps({"v": 2})), "from a later release"),
    ],
)
def test_an_earlier_text_that_cannot_be_believed_is_not_written(file, spoil, message):
    spoil(file.parent / ".poolops/changes" / f"{change(file, 'new')}.json")
    with pytest.raises(PoolOpsError, match=message):
        undo()


def test_a_plan_is_for_one_change(file):
    change(file, "one")
    plan = undo(check=True)["plan"]
    change(file, "two")
    with pytest.raises(PoolOpsError, match="plan is not for change"):
        undo(plan=plan)


def test_another_hosts_change_in_a_shared_home_is_not_undone_here(file, monkeypatch):
    change(file, "new")
    monkeypatch.setattr("socket.gethostname", lambda: "elsewhere")
    with pytest.raises(PoolOpsError, match="Undo it there"):
        undo()


def test_earlier_texts_are_pruned_only_by_a_change_that_is_a_day_old(file, monkeypatch):
    ids = [id_at(time.time() - days * DAY) for days in (200, 100, 50, 0)]
    for name in ids:
        monkeypatch.setenv(RECORDED_AS, name)
        change(file, name)
    assert sorted(os.listdir(file.parent / ".poolops/changes")) == [f"{name}.json" for name in ids[1:]]
