"""owner_digest on recorded daemons, with a real mail server on loopback."""

import socket

import pytest

from ....testbed.mail import PASSWORD, mail_server

AP1 = "ap1@pool.test"
ALICE, BOB = "alice@example.org", "bob@example.org"
_CONNECT = socket.create_connection


@pytest.fixture
def inbox(tmp_path, request):
    with mail_server(tmp_path, getattr(request, "param", "starttls")) as started:
        yield started


@pytest.fixture
def pool(inbox, replay, monkeypatch, tmp_path):
    site = replay("troubled", "troubles of jobs")
    monkeypatch.setattr(socket, "create_connection", _CONNECT)
    usual = {"mail_domain": "example.org", "state_file": str(tmp_path / "told.json"), "thresholds": {"idle_running": 3}}
    site.digest = lambda **options: site.call("owner_digest", **{**usual, **inbox.options, **options})
    return site


def recipients(inbox):
    return [address for letter in inbox.letters for address in letter.to]


@pytest.mark.parametrize("inbox", ["starttls", "tls", "none"], indirect=True)
def test_each_owner_gets_the_letter_that_check_mode_shows(pool, inbox):
    shown = pool.digest(check=True)["letters"]
    assert inbox.letters == []
    assert pool.digest()["changed"]
    assert recipients(inbox) == [ALICE, BOB]
    assert [letter.text for letter in inbox.letters] == [letter["body"] for letter in shown]


def test_the_matters_are_those_of_the_scene(pool):
    told = {
        (letter["owner"], matter["kind"], *matter["ids"])
        for letter in pool.digest(check=True, thresholds={"idle_running": 20})["letters"]
        for matter in letter["matters"]
    }
    assert told == {
        (owner, kind, f"{schedd}@pool.test#{pool.truth[name]}.{procs}")
        for owner, kind, schedd, name, procs in [
            ("alice", "held", "ap1", "held", "0-1"),
            ("alice", "looping", "ap1", "eviction", "0"),
            ("alice", "wasteful", "ap2", "sleeping", "0"),
            ("bob", "unmatchable", "ap1", "too large", "0-2"),
            ("bob", "looping", "ap1", "policy", "0"),
            ("bob", "looping", "ap1", "hold", "0"),
            ("bob", "wasteful", "ap2", "pilot", "0"),
        ]
    }


def test_a_job_that_ran_out_of_memory_is_offered_more(pool):
    job = f"{pool.truth['held']}.0"
    pool.edit_job(AP1, job, HoldReasonCode=34, HoldReason='"Job has gone over memory limit"', MemoryUsage=1000)
    body = pool.digest(check=True)["letters"][0]["body"]
    assert f"condor_qedit -name {AP1} {job} RequestMemory 1500\n" in body
    assert "request_memory = 1500MB\n" in body


def test_jobs_that_ask_for_far_too_much_memory(replay, tmp_path):
    pool = replay("troubled", "stranded")
    pool.now += 600
    [letter] = pool.call("owner_digest", check=True, state_file=str(tmp_path / "told"))["letters"]
    assert "request_memory = 128MB" in letter["body"]


def test_a_matter_is_told_once_and_again_after_the_set_time(pool, inbox):
    pool.digest(remind_after="1m")
    assert not pool.digest(remind_after="1m")["changed"]
    pool.now += 61
    pool.digest(remind_after="1m")
    assert recipients(inbox) == [ALICE, BOB] * 2


def test_a_new_matter_comes_alone(pool, inbox):
    pool.digest()
    pool.edit_job(AP1, f"{pool.truth['parked']}.0", HoldReasonCode=6, HoldReason='"No such program"')
    [letter] = pool.digest()["letters"]
    assert [matter["ids"] for matter in letter["matters"]] == [[f"{AP1}#{pool.truth['parked']}.0"]]


def test_a_run_that_is_killed_skips_nobody(pool, inbox, monkeypatch):
    import smtplib

    send = smtplib.SMTP.send_message

    def send_the_first(*arguments):
        if inbox.letters:
            raise KeyboardInterrupt
        send(*arguments)

    with monkeypatch.context() as dying, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        dying.setattr(smtplib.SMTP, "send_message", send_the_first)
        pool.digest()
    pool.digest()
    assert recipients(inbox) == [ALICE, BOB]


def test_a_refused_address_stops_no_other_and_is_tried_again(pool, inbox):
    inbox.before = lambda address: "550 No such user" if address == ALICE else None
    result = pool.digest()
    assert result["failed"]
    assert result["changed"]
    assert "550 No such user" in result["msg"]
    inbox.before = lambda address: None
    pool.digest()
    assert recipients(inbox) == [BOB, ALICE]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"smtp_password": "wrong"}, "refused the login"),
        ({"smtp_ca_file": None}, "certificate that is not trusted"),
        ({"smtp_ca_file": "/nonexistent"}, "smtp_ca_file cannot be read"),
        ({"smtp_security": "none"}, "in clear"),
        ({"smtp_host": None}, "Sending needs smtp_host"),
        ({"smtp_host": "127.0.0.1:25"}, "smtp_port"),
        ({"mail_domain": None}, "Say where the letters go"),
        ({"sender": "help@pool.test\nBcc: x@example.org"}, "is not one mail address"),
        ({"addresses": {"bob": "a@example.org, b@example.org"}}, "is not one mail address"),
        ({"remind_after": 7}, "needs a unit"),
        ({"state_file": "/dev/null/told"}, "cannot be written"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_sent(pool, inbox, options, said):
    message = pool.digest(**options)["msg"]
    assert said in message
    assert PASSWORD not in message
    assert inbox.letters == []


@pytest.mark.parametrize("inbox", ["none"], indirect=True)
def test_nothing_goes_in_clear_unless_that_is_asked_for(pool, inbox):
    assert "smtp_security" in pool.digest(smtp_security=None)["msg"]
    assert inbox.letters == []


def test_the_map_wins_and_can_leave_an_owner_out(pool, inbox):
    pool.digest(addresses={"alice@pool.test": "Alice Ås <a.as@physics.example.org>", "bob": ""})
    assert recipients(inbox) == ["a.as@physics.example.org"]


def test_a_namesake_from_another_domain_gets_no_letter_of_ours(pool, inbox):
    pool.edit_job(AP1, f"{pool.truth['held']}.0", User='"alice@elsewhere.test"')
    result = pool.digest()
    assert [one["owner"] for one in result["letters"] if one["outcome"] == "no_address"] == ["alice@elsewhere.test"]
    assert f"{pool.truth['held']}.0" not in inbox.letters[0].text


def test_what_an_owner_wrote_stays_text_and_secrets_stay_out(pool, inbox):
    reason = 'strcat("Grüße {owner} JOBS --token=hunter2 ", "\\r\\n.\\r\\nBcc: x@example.org")'
    for proc in (0, 1):
        pool.edit_job(AP1, f"{pool.truth['held']}.{proc}", HoldReason=reason, NotifyUser='"x@example.org"')
    pool.digest(owners="alice", greeting="Kära {owner} {0},", signature="Ops\n.\nRoom 4")
    [letter] = inbox.letters
    assert letter.to == [ALICE]
    assert letter.headers["Bcc"] is None
    assert letter.text.startswith("Kära alice {0},\n")
    assert letter.text.endswith("Ops\n.\nRoom 4\n")
    assert "Grüße {owner} JOBS" in letter.text
    assert "hunter2" not in letter.text


def test_a_silent_schedd_is_named_and_the_others_owners_are_told(pool, inbox):
    pool.named(AP1).state = "frozen"
    assert AP1 in [gap["source"] for gap in pool.digest()["incomplete"]]
    assert recipients(inbox) == [ALICE, BOB]


def test_one_job_is_not_spoken_of_as_several(replay):
    letters = replay("stories", "tickets").call("owner_digest", check=True, mail_domain="x.test")["letters"]
    of_one = [part for letter in letters for part in letter["body"].split("\n\n") if part.startswith("* 1 job")]
    assert "release it" in "".join(of_one)
    assert [part for part in of_one if " them" in part] == []
