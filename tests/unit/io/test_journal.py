import json
import os
import re
import shutil
import tempfile
from datetime import datetime
from itertools import islice
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._io.journal import queue
from plugins.module_utils._io.journal.events import Thresholds
from plugins.module_utils._io.journal.reading import Follower, Settings, end_of, replay
from plugins.module_utils._io.journal.records import MAX_LINE
from plugins.module_utils._model.symptoms.black_holes import BlackHoleLimits
from plugins.module_utils._ops.watch.checkpoint import Checkpoint

from ...journals import CAPTURE, FILES, NOW, header, life, sets, status, submitted, transaction

# So that the capture has black holes too
TOUCHY = Settings(Thresholds(), BlackHoleLimits(jobs=3, owners=1, window=20), pytest.fail)
USUAL = Settings(Thresholds(), BlackHoleLimits(), pytest.fail)


def replayed(paths, options=USUAL):
    return list(replay([str(path) for path in paths], options))


def events_of(tmp_path, *parts, options=USUAL):
    (tmp_path / "journal").write_text(header(1) + "".join(parts))
    return replayed([tmp_path / "journal"], options)


def test_the_capture_gives_what_the_event_log_has():
    events = replayed(reversed(FILES))
    expected = json.loads((CAPTURE / "expected.json").read_text())
    assert ({event["job"] for event in events}, len({event["id"] for event in events})) == (set(expected), len(events))
    for job, truth in expected.items():
        own = [event for event in events if event["job"] == job]
        assert ([event["event"] for event in own], {event["owner"] for event in own}) == (
            truth["events"],
            {truth["owner"]},
        )
        for event, logged in zip(own, truth["times"], strict=True):
            seconds = datetime.fromisoformat(event["time"].replace("Z", "+00:00")).timestamp()
            assert logged is None or 0 <= logged - seconds <= 5, event
        assert [event["hold_reason"] for event in own if event["event"] == "held"] == truth.get("hold_reasons", [])
        assert [(event["exit_code"], event["exit_signal"]) for event in own if event["event"] == "completed"] == (
            [(truth["exit_code"], truth.get("exit_signal"))] if "exit_code" in truth else []
        )
        started = [event for event in own if event["event"] == "started"]
        assert [event["starts"] for event in started] == list(range(1, len(started) + 1))
        assert all(event["host"] for event in started) or job in ("4.0", "19.0", "20.0")  # on the schedd's own host


def test_requests_and_usage_equal_the_history():
    completed = {event["job"]: event for event in replayed(FILES) if event["event"] == "completed"}
    for job in ("1.3", "10.0", "23.0"):
        ad = dict(line.split(" = ", 1) for line in (CAPTURE / f"history/history.{job}").read_text().splitlines())
        cpu = (float(ad["RemoteUserCpu"]) + float(ad["RemoteSysCpu"])) / int(ad["CommittedTime"])
        assert [completed[job][key] for key in ("request_memory", "used_disk", "used_cpus", "slot")] == [
            *(int(ad["RequestMemory"]), int(ad["DiskUsage"]), round(cpu, 2), ad["LastRemoteHost"].strip('"'))
        ]
    assert [completed["5.0"][key] for key in ("request_cpus", "request_memory")] == [2, 256]
    assert (completed["29.0"]["group"], completed["29.0"]["request_gpus"]) == ("gpu", 1)


@pytest.mark.parametrize(
    "saved", [lambda text: text.replace(b"\n", b"\r\n"), lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\n\n")]
)
def test_a_copy_from_another_system_gives_the_same(tmp_path, saved):
    for path in FILES:
        (tmp_path / path.name).write_bytes(saved(path.read_bytes()))
    assert replayed(tmp_path.iterdir()) == replayed(FILES)


@settings(max_examples=30)
@given(st.randoms(use_true_random=False))
def test_cuts_restarts_and_rotations_lose_and_repeat_nothing(random):
    with tempfile.TemporaryDirectory() as folder:
        journal, checkpoint, events = Path(folder, "job_queue.log"), Checkpoint(folder, "test"), []
        follower = None
        for number, path in enumerate(FILES):
            content = path.read_bytes()
            cuts = sorted(
                [content.index(b"\n") + 1, *(random.randint(40, len(content)) for _ in range(4)), len(content)]
            )
            if number:
                os.link(journal, f"{journal}.{number}")
            Path(folder, "new").write_bytes(content[: cuts[0]])
            Path(folder, "new").rename(journal)
            if not number:
                checkpoint.save(end_of(str(journal)))
            for start, end in zip(cuts, cuts[1:], strict=False):  # noqa: RUF007
                with journal.open("ab") as file:
                    file.write(content[start:end])
                follower = follower or Follower(str(journal), checkpoint.load(), TOUCHY)
                killed_after = random.choice([None, None, random.randint(0, 30)])
                events += islice(follower.read(), killed_after)
                checkpoint.save(follower.position())
                follower = follower if killed_after is None else None
        events += Follower(str(journal), checkpoint.load(), TOUCHY).read()
    assert events == replayed(FILES, TOUCHY)
    assert "black_hole" in [event["event"] for event in events]


def test_half_a_transaction_then_the_rest_then_a_compacted_file(tmp_path):
    journal = tmp_path / "job_queue.log"
    journal.write_text(header(1) + submitted(1))
    follower = Follower(str(journal), end_of(str(journal)), USUAL)
    seen = []
    for piece in ("105 \n103 1.0 JobSta", "tus 5\n", "106 \n", "105 \n103 1.0 JobStatus 3\n"):
        with journal.open("a") as file:
            file.write(piece)
        seen.append([event["event"] for event in follower.read()])
    (tmp_path / "new").write_text(header(2) + "101 1.0 Job Machine\n" + sets("1.0", JobStatus=5) + status(1, 1))
    (tmp_path / "new").rename(journal)
    assert [*seen, [event["event"] for event in follower.read()]] == [[], [], ["held"], [], ["released"]]


def test_a_journal_that_is_gone_is_a_gap_unless_it_was_held_open(tmp_path):
    journal = tmp_path / "job_queue.log"
    journal.write_text(header(1))
    start = end_of(str(journal))
    waiting = Follower(str(journal), start, USUAL)
    for sequence in (2, 3):
        (tmp_path / "new").write_text(header(sequence) + submitted(sequence))
        (tmp_path / "new").rename(journal)
        waiting.hold()
    assert [event["job"] for event in waiting.read()] == ["2.0", "3.0"]
    restarted = list(Follower(str(journal), start, USUAL).read())
    assert [(event["event"], event["schedd"]) for event in restarted] == [("gap", "ap.test"), ("submitted", "ap.test")]
    assert [event["event"] for event in replayed([FILES[0], FILES[4]])].count("gap") == 1


def test_a_stored_checkpoint_of_version_1(tmp_path):
    (tmp_path / "file.json").write_text('{"v": 1, "file": [1798194751, 5], "mark": [6, 0], "skipped": 40, "hosts": {}}')
    for path in FILES:
        shutil.copy(path, tmp_path)
    [event] = Follower(str(tmp_path / "job_queue.log"), Checkpoint(str(tmp_path), "file").load(), USUAL).read()
    assert event["id"] == "localhost#33.0#1798194751.5.16"


def test_damaged_and_overlong_lines_are_counted_and_skipped(tmp_path):
    warnings = []
    junk = ["\0\0\0\n", "103 1.0\n", "103 1.0 JobStatus\n", f'103 1.0 HoldReason "{"x" * 3 * MAX_LINE}"\n']
    events = events_of(
        tmp_path, submitted(1), *junk, status(1, 5), options=Settings(Thresholds(), BlackHoleLimits(), warnings.append)
    )
    assert [(event["event"], event.get("hold_reason")) for event in events] == [("submitted", None), ("held", None)]
    assert "skipped 4 damaged lines" in warnings[0]


def test_expressions_see_any_attribute_but_secrets(tmp_path):
    secrets = {"ClaimId": '"secret"', "Environment": '"secret"'}
    events = events_of(
        tmp_path,
        submitted(1),
        submitted(2, Base=20000, requestMEMORY="MY.Twice", Twice="base * 2", AccountingGroup='strcat(Owner, ".x")'),
        *(submitted(3 + n, **secrets, AccountingGroup=name) for n, name in enumerate(secrets)),
    )
    assert [(event["request_memory"], event["group"], event["flags"]) for event in events] == [
        (1024, None, []),
        (40000, "alice", ["big"]),
        *[(1024, None, [])] * 2,
    ]


def test_any_other_change_is_unexpected(tmp_path):
    events = events_of(tmp_path, submitted(1), status(1, 8), status(1, 8), status(1, 4))
    assert [(event["event"], event["from_status"], event["to_status"]) for event in events[1:]] == [
        ("unexpected", 1, 8),
        ("unexpected", 8, 4),
    ]


def test_blocked_and_preparing_jobs_wait_as_idle_ones_do(tmp_path):
    prepared_held = submitted(2, HoldReasonCode=15).replace("JobStatus 1", "JobStatus 10") + status(2, 5)
    events = events_of(tmp_path, submitted(1), *(status(1, number) for number in (9, 5, 1, 9, 1, 9, 3)), prepared_held)
    assert [event["event"] for event in events] == ["submitted", "held", "released", "removed", "submitted"]


def test_a_black_hole_is_named_once_and_not_for_one_owners_jobs(tmp_path):
    def lives(first, host, owners=("alice", "bob"), apart=1, **more):
        return [
            life(first + n, owners[n % len(owners)], host, NOW + n * apart, **{"code": 1, **more}) for n in range(25)
        ]

    innocent = [
        *lives(100, "one", ["alice"]),
        *lives(200, "good", code=0),
        *lives(300, "slow", seconds=60),
        *lives(400, "rare", apart=100),
    ]
    [hole] = [event for event in events_of(tmp_path, *innocent, *lives(1, "bad")) if event["event"] == "black_hole"]
    assert (hole["host"], hole["owners"], hole["id"].split("#")[1]) == ("bad", ["alice", "bob"], "10.0")


@pytest.mark.parametrize(("code", "flags"), [(3, ["short"]), (0, ["failed", "short"]), (1, ["failed", "short"])])
def test_a_job_may_name_its_own_code_for_success(tmp_path, code, flags):
    journal = life(1, code=code).replace("103 01.-1 Owner", "103 01.-1 JobSuccessExitCode 3\n103 01.-1 Owner")
    assert events_of(tmp_path, journal)[-1]["flags"] == flags


def test_a_start_waits_for_its_host(tmp_path):
    shadow = transaction(sets("1.0", RemoteHost='"slot1@wn"', ShadowBday=NOW))
    events = events_of(tmp_path, submitted(1), status(1, 2), submitted(2, JobUniverse=9), status(2, 2), shadow)
    assert [(event["job"], event["host"]) for event in events] == [
        ("1.0", None),
        ("1.0", "wn"),
        ("2.0", None),
        ("2.0", None),
    ]


def test_long_text_is_clipped_in_the_middle(tmp_path):
    long = f'"begin{"é" * 200_000}end"'
    names = dict.fromkeys(("User", "AccountingGroup"), long)
    running = status(1, 2, RemoteHost=long, ShadowBday=NOW)
    *_, held = events_of(tmp_path, submitted(1, long[1:-1], **names), running, status(1, 5, HoldReason=long))
    for field in ("hold_reason", "owner", "user", "group", "accounting_group", "host", "slot"):
        assert re.fullmatch(r"beginé+ \[clipped from 200,008 characters\] é+end", held[field])
        assert len(held[field]) <= (4000 if field == "hold_reason" else 255)
    assert events_of(tmp_path, submitted(1), status(1, 5, HoldReason=f'"{"x" * 4000}"'))[1]["hold_reason"] == "x" * 4000


@pytest.mark.parametrize(
    "attributes",
    [
        {"RequestMemory": "A0", **{f"A{n}": f"A{n + 1} + A{n + 1}" for n in range(60)}, "A60": 1},
        {"RequestMemory": f"[{'; '.join(f'a{n} = a{n + 1} + a{n + 1}' for n in range(60))}; a60 = 1].a0"},
        {"RequestMemory": "(" * 40_000 + "1"},
        {"RequestMemory": 'real("NaN")'},
        {"RequestMemory": "a" * 5000},
        {"RequestMemory": " + ".join("a" * length + "b" for length in range(99))},
        {"RequestDisk": "DiskUsage", "DiskUsage": "9" * 5000, "RequestMemory": "undefined"},
    ],
)
def test_no_value_stops_the_reader(tmp_path, attributes):
    events = events_of(tmp_path, submitted(1, **attributes), status(1, 5, HoldReasonCode="1e300"), submitted(2))
    assert ([event["request_memory"] for event in events], events[1]["hold_code"]) == ([None, None, 1024], None)


def test_a_journal_that_came_and_went_between_two_looks_is_held_by_its_number(tmp_path):
    journal = tmp_path / "job_queue.log"
    journal.write_text(header(1))
    waiting = Follower(str(journal), end_of(str(journal)), USUAL)
    for sequence in range(2, 122):
        journal.rename(f"{journal}.{sequence - 1}")
        Path(f"{journal}.{sequence - 2}").unlink(missing_ok=True)
        journal.write_text(header(sequence) + submitted(sequence))
        if sequence % 2:
            waiting.hold()
    assert [event["job"] for event in waiting.read()] == [f"{cluster}.0" for cluster in range(2, 122)]


def random_bulk_journal(random):
    """Commands that do the same to most jobs of two clusters, in any order, and something else to a few."""
    keys = [f"{cluster}.{proc}" for cluster in (1, 2) for proc in range(6)]
    oddities = [{"RequestMemory": 5}, {"EnteredCurrentStatus": NOW + 99}, {"ShadowBday": NOW}, {"JobStatus": 3}]

    def for_most(make):
        chosen = random.sample(keys, random.randint(1, len(keys)))
        return [make(key) + sets(key, **(random.choice(oddities) if random.random() < 0.15 else {})) for key in chosen]

    def created(key):
        return f"101 {key} Job Machine\n" + sets(key, GlobalJobId=f'"ap#{key}#1"', JobStatus=1)

    clusters = [f"101 0{n}.-1 Job Machine\n" + sets(f"0{n}.-1", Owner=f'"user{n}"', QDate=NOW) for n in (1, 2)]
    parts = [transaction(*clusters, *for_most(created))]
    for step in range(8):
        change = {"JobStatus": random.choice([1, 2, 4, 5]), "EnteredCurrentStatus": random.choice([0, NOW + step])}
        change.update(random.choice([{}, {"ShadowBday": NOW, "RemoteHost": '"slot1@wn"'}]))
        makers = [created, "102 {}\n".format, lambda key, step=step: sets(key, RequestCpus=step)]
        lines = for_most(random.choice([*makers, *[lambda key, change=change: sets(key, **change)] * 6]))
        parts.append(transaction(*lines) if random.random() < 0.8 else "".join(lines))
    return "".join(parts)


@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_jobs_that_follow_a_model_get_the_events_that_they_would_get_alone(tmp_path_factory, seed):
    folder, journal = tmp_path_factory.getbasetemp(), random_bulk_journal(Random(seed))
    modelled = events_of(folder, journal)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queue, "_FEW", 1000)
        assert modelled == events_of(folder, journal) != []
