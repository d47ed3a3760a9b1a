"""The webhook against receivers that are slow, busy or particular."""

import json
import os
import subprocess
import threading

import pytest
import trustme
from werkzeug import Request, Response

from plugins.module_utils._ops.watch import delivery
from plugins.module_utils._ops.watch.program import main
from plugins.module_utils._ops.watch.webhook import Webhook

from ..hold_reasons import not_executed
from ..journals import NOW, header, life, status, submitted
from ..testbed.ansible import BIN
from ..testbed.pool import wait_for
from ..testbed.watcher import watching
from ..testbed.web import serving


class Receiver:
    """`judge` may return a response for a body, which then does not count as received."""

    def __init__(self, judge=lambda _body: None):
        self.bodies, self.judge = [], judge

    @Request.application
    def __call__(self, request):
        answer = self.judge(request.json)
        if answer is None:
            self.bodies.append(request.json)
        return Response() if answer is None else answer

    def jobs(self):
        return [event["job"] for body in self.bodies for event in (body if isinstance(body, list) else [body])]


@pytest.fixture
def journal(tmp_path):
    (tmp_path / "job_queue.log").write_text(header(1))
    return tmp_path / "job_queue.log"


def append(journal, *parts):
    with journal.open("a") as stream:
        stream.write("".join(parts))


def held(cluster, reason, owner="alice", code=34):
    return submitted(cluster, owner) + status(cluster, 5, HoldReason=f'"{reason}"', HoldReasonCode=code)


def replay(journal, url, *flags):
    return main(["watch", "--replay", str(journal), "--format=none", "--webhook", url, *flags])


def rotate_four_times(journal, pid):
    """No old file is kept, so each must have been opened before the next takes its place."""

    def is_open():
        links = (f"/proc/{pid}/fd/{number}" for number in os.listdir(f"/proc/{pid}/fd"))
        return str(journal) in map(os.path.realpath, links)

    for sequence in range(2, 6):
        journal.with_name("new").write_text(header(sequence) + submitted(sequence))
        journal.with_name("new").rename(journal)
        wait_for(is_open, "the watcher to open the new journal")


def test_a_slow_receiver_loses_nothing_over_rotations(journal, tmp_path):
    asked, answer = threading.Event(), threading.Event()

    def slow(_body):
        asked.set()
        answer.wait(120)

    receiver = Receiver(slow)
    with serving(receiver) as url, watching(journal, tmp_path, "--webhook", url, "--timeout=120") as watcher:
        append(journal, submitted(1))
        assert asked.wait(60)
        rotate_four_times(journal, watcher.pid)
        answer.set()
        wait_for(lambda: len(receiver.bodies) >= 5, "the events")
    assert (receiver.jobs(), (tmp_path / "errors").read_text()) == (["1.0", "2.0", "3.0", "4.0", "5.0"], "")


def test_nor_does_a_pipe_that_nobody_reads(journal, tmp_path):
    with watching(journal, tmp_path, "--format=json", stdout=subprocess.PIPE) as watcher:
        append(journal, *map(submitted, range(100, 1100)))
        watcher.stdout.readline()
        rotate_four_times(journal, watcher.pid)
        last = [json.loads(watcher.stdout.readline()) for _ in range(1003)][-4:]
    assert [event["job"] for event in last] == ["2.0", "3.0", "4.0", "5.0"]


def test_a_batch_that_takes_the_receiver_too_long_is_made_smaller(journal, tmp_path):
    over = threading.Event()
    receiver = Receiver(lambda body: (over.wait(60), Response())[1] if len(body) > 4 else None)
    flags = ["--webhook-batch=8", "--timeout=1"]
    with serving(receiver) as url, watching(journal, tmp_path, "--webhook", url, *flags):
        append(journal, *map(submitted, range(1, 25)))
        wait_for(lambda: "24.0" in receiver.jobs(), "the events")
        over.set()
    assert list(dict.fromkeys(receiver.jobs())) == [f"{cluster}.0" for cluster in range(1, 25)]


def test_a_hold_reason_of_200_000_characters_gets_through(journal):
    receiver = Receiver(lambda body: Response(status=413) if len(json.dumps(body)) > 10_000 else None)
    append(journal, held(1, "x" * 200_000 + " the error"), submitted(2))
    with serving(receiver) as url:
        assert replay(journal, url) == 0
    assert (receiver.jobs(), receiver.bodies[1]["hold_reason"][-9:]) == (["1.0", "1.0", "2.0"], "the error")


@pytest.mark.parametrize(("code", "flags"), [(400, []), (413, ["--webhook-batch=5"]), (422, ["--webhook-batch=50"])])
def test_a_refused_event_is_set_aside_and_told_once(journal, tmp_path, code, flags):
    receiver = Receiver(lambda body: Response("not mallory", code) if "mallory" in str(body) else None)
    with serving(receiver) as url:
        for first in (1, 11):
            with watching(journal, tmp_path, "--webhook", url, *flags):
                append(journal, *(submitted(n, "mallory" if n == 4 else "alice") for n in range(first, first + 10)))
                wait_for(lambda last=first + 9: f"{last}.0" in receiver.jobs(), "the last event")
    assert receiver.jobs() == [f"{cluster}.0" for cluster in range(1, 21) if cluster != 4]
    kept = tmp_path / "state/webhook.refused.jsonl"
    [event], [told] = map(json.loads, kept.read_text().splitlines()), (tmp_path / "errors").read_text().splitlines()
    assert (event["job"], event["owner"], str(code) in event["refused"]) == ("4.0", "mallory", True)
    assert [part for part in (event["id"], "not mallory", str(kept)) if part not in told] == []


@pytest.mark.parametrize("flags", [[], ["--webhook-batch=5"], ["--webhook-text", "--webhook-fold=0"]])
def test_a_hook_that_refuses_everything_gets_it_all_once_it_works(journal, tmp_path, flags):
    """Mattermost answers 400 for a hook that was deleted. The watcher is also restarted meanwhile."""
    mended = threading.Event()
    receiver = Receiver(lambda _body: None if mended.is_set() else Response("Invalid webhook.", 400))
    with serving(receiver) as url:
        with watching(journal, tmp_path, "--webhook", url, *flags):
            append(journal, *(submitted(n, f"user{n}") for n in range(1, 31)))
            wait_for(lambda: "refuses all events" in (tmp_path / "errors").read_text(), "the complaint")
        (tmp_path / "errors").write_text("")
        with watching(journal, tmp_path, "--webhook", url, *flags):
            wait_for(lambda: "refuses all events" in (tmp_path / "errors").read_text(), "the complaint")
            mended.set()
            wait_for(lambda: len(receiver.jobs()) >= 30, "the events")
    assert receiver.jobs() == [f"{cluster}.0" for cluster in range(1, 31)]
    assert os.listdir(tmp_path / "state") == ["webhook.json"]


def test_what_the_watcher_writes_has_no_arguments_and_is_as_private_as_the_journal(journal, tmp_path):
    receiver = Receiver(lambda body: Response(status=400) if body["event"] == "held" else None)
    events, refused = tmp_path / "events.jsonl", tmp_path / "state/webhook.refused.jsonl"
    with serving(receiver) as url, watching(journal, tmp_path, "--webhook", url, "--file", str(events)):
        append(journal, held(1, not_executed("--token=Zq9 " * 1000), code=6), submitted(2))
        wait_for(lambda: all(path.exists() and "held" in path.read_text() for path in (events, refused)), "the files")
    assert json.loads(refused.read_text())["hold_reason"] == not_executed("<hidden>")
    assert "Zq9" not in events.read_text()
    assert {path.stat().st_mode & 0o777 for path in (events, *refused.parent.iterdir())} == {0o600}


def test_a_gap_that_is_filtered_out_is_still_told(journal, capsys):
    journal.with_name("later").write_text(header(3) + submitted(1))
    main(["watch", "--replay", str(journal), str(journal.with_name("later")), "--event=held"])
    assert "events may be missing" in capsys.readouterr().err


def test_other_failures_are_retried(journal, tmp_path):
    codes = {"1.0": [401, 429], "2.0": [403, 500], "3.0": [404], "4.0": [302]}
    receiver = Receiver(lambda body: Response(status=codes[body["job"]].pop()) if codes[body["job"]] else None)
    with serving(receiver) as url, watching(journal, tmp_path, "--webhook", url):
        append(journal, *map(submitted, range(1, 5)))
        wait_for(lambda: len(receiver.bodies) == 4, "the events")
    assert (receiver.jobs(), os.listdir(tmp_path / "state")) == (list(codes), ["webhook.json"])


def test_a_replay_goes_on_past_a_refusal_and_then_fails(journal, capsys):
    secret = "/hooks/s3cr3ts3cr3t"
    receiver = Receiver(lambda body: Response(f"no_text at {secret}", 400) if body["job"] == "1.0" else None)
    append(journal, submitted(1), submitted(2))
    with serving(receiver) as url:
        assert (replay(journal, url + secret), receiver.jobs()) == (1, ["2.0"])
    told = capsys.readouterr().err
    assert ('"job":"1.0"' in told, "need --webhook-text" in told, "s3cr3t" in told) == (True, True, False)


def test_once_the_file_of_refused_events_is_full_they_go_to_the_log(tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "_MAX_SET_ASIDE", 10)
    told = []
    with serving(Receiver(lambda _body: Response(status=400))) as url:
        refusing = delivery.Delivery(Webhook(url, None, None, None, 30), str(tmp_path), told.append)
        refusing.add([{"id": "first"}, {"id": "second"}])
        refusing.attempt()
        refusing.give_up()
    assert json.loads((tmp_path / "webhook.refused.jsonl").read_text())["id"] == "first"
    assert told[1].endswith('{"id":"second"}')


def test_an_unknown_authority_is_named_with_advice(journal, tmp_path, capsys):
    authority, receiver = trustme.CA(), Receiver()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    append(journal, submitted(1))
    with serving(receiver, authority) as url:
        assert (replay(journal, url), "--webhook-ca-cert" in capsys.readouterr().err) == (1, True)
        assert (replay(journal, url, "--webhook-ca-cert", str(tmp_path / "ca.pem")), receiver.jobs()) == (0, ["1.0"])


def test_a_burst_becomes_one_message_and_waits_as_the_service_asks(journal, tmp_path):
    busy = [Response(status=429, headers={"Retry-After": "1"})]
    receiver = Receiver(lambda body: busy.pop() if busy and body["owner"] == "bob" else None)
    flags = ["--webhook-text", "--webhook-fold=3", "--event=held"]
    with serving(receiver) as url, watching(journal, tmp_path, "--webhook", url, *flags) as watcher:
        append(journal, held(1, "slot1@wn1 used 1 MB"))
        # The rest of the burst is in the next journal.
        rest = [held(n, f"slot1@wn{n} used {n} MB") for n in range(2, 301)]
        journal.with_name("new").write_text("".join([header(2), *rest, held(400, "by hand", "bob", 1)]))
        journal.with_name("new").rename(journal)
        wait_for(lambda: len(receiver.bodies) == 2, "the messages")
    assert [(body["count"], body["text"]) for body in receiver.bodies] == [
        (
            300,
            "300 jobs of `alice` held on `ap.test`: 1.0, 2.0, 3.0, 4.0, 5.0 and 295 more. "
            "Hold code 34/0, for example: `slot1@wn1 used 1 MB`.",
        ),
        (1, "Job 400.0 of `bob` held on `ap.test`. Hold code 1/0: `by hand`."),
    ]
    assert ("trying again in 1 s" in (tmp_path / "errors").read_text(), watcher.returncode) == (True, 0)


def test_messages_count_every_event_and_keep_an_owners_text_as_text(journal):
    receiver = Receiver()
    failures = (life(n, ("alice", "bob")[n % 2], at=NOW + n, code=3) for n in range(1, 11))
    append(journal, *failures, life(11), held(12, "` <!channel> @here <https://example.org|click>\x1b" + "x" * 9000))
    with serving(receiver) as url:
        assert replay(journal, url, "--webhook-text") == 0
    everything = subprocess.check_output([BIN / "poolops", "watch", "--replay", journal]).splitlines()
    assert sum(body["count"] for body in receiver.bodies) == len(everything)
    texts = [body["text"] for body in receiver.bodies]
    assert (
        "5 jobs of `bob` failed on `ap.test`: 1.0, 3.0, 5.0, 7.0, 9.0. Host `wn1.example.org`. Ended with exit code 3."
    ) in texts
    assert "Job 11.0 of `alice` completed on `ap.test`. Host `wn1.example.org`, after 0:00:05." in texts
    assert len([text for text in texts if "looks like a black hole" in text]) == 1
    assert [part for part in ("<", ">", "@here", "\x1b", "\n") if part in texts[-1]] == []
    assert (texts[-1].count("`"), len(texts[-1]) < 1000) == (6, True)
