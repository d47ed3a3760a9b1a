"""The watcher's flags, events and checkpoints. These tests need no server but their own webhook."""

import json
import subprocess

import pytest
import trustme

from ..journals import header, life
from ..testbed.ansible import BIN
from ..testbed.pool import wait_for
from ..testbed.programs import run
from ..testbed.watcher import watching
from ..testbed.web import serving
from . import watcher
from .released import cases, losses, recorded, stored, unannounced

RELEASED = recorded("watcher")
SAMPLES = cases(stored("checkpoints"))


def test_the_help_has_every_flag_choice_default_and_variable():
    assert unannounced(losses(RELEASED["command_line"], watcher.command_line(), "watch")) == []


def test_events_have_their_fields_and_values(tmp_path):
    assert len(RELEASED["events"]["fields"]) == 12
    assert unannounced(losses(RELEASED["events"], watcher.events(tmp_path, RELEASED["journals"]), "events")) == []


def test_every_flag_is_a_key_of_the_configuration(tmp_path):
    (tmp_path / "journal").write_text(header(1))
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    flags = {flag[2:].replace("-", "_"): facts for flag, facts in RELEASED["command_line"]["flags"].items()}
    with serving(watcher.receiver([])) as url:
        settings = {
            **{name: facts["default"] for name, facts in flags.items() if "default" in facts},
            **{name: str(tmp_path / name) for name in ("journal", "state_dir", "file")},
            **{name: str(tmp_path / "ca.pem") for name in ("webhook_ca_cert", "search_ca_cert")},
            "users": ["a", "!b"],
            "groups": "g",
            "machines": "wn*",
            "jobs": [1, "2.0"],
            "schedds": "ap*",
            "hold_codes": [34],
            "hold_subcodes": "0,102",
            "event": ["held"],
            "check": True,
            "abnormal": True,
            "webhook": url,
            "webhook_batch": 5,
            "webhook_text": False,
            "search_url": url,
            **{name.removeprefix("POOLOPS_").lower(): None for name in RELEASED["command_line"]["environment"]},
        }
        other_names = {"users": "owners", "jobs": "ids"}
        assert flags.keys() - settings.keys() == {"", "help", "config", "replay", *other_names.values()}
        for names in ({}, other_names):
            (tmp_path / "config").write_text(json.dumps({names.get(key, key): settings[key] for key in settings}))
            watcher.watch("--config", tmp_path / "config")


@pytest.mark.parametrize("source", ["environment", "configuration"])
def test_the_webhook_gets_its_token(tmp_path, source):
    received = []
    (tmp_path / "journal").write_text(header(1) + life(1))
    (tmp_path / "config").write_text(json.dumps({"webhook_token": "s3cret"} if source == "configuration" else {}))
    with serving(watcher.receiver(received)) as url:
        flags = ["--replay", tmp_path / "journal", "--webhook", url, "--config", tmp_path / "config"]
        run(
            BIN / "poolops", "watch", *flags, env={"POOLOPS_WEBHOOK_TOKEN": "s3cret"} if source == "environment" else {}
        )
    assert [(token, event["event"]) for token, event in received] == [
        ("Bearer s3cret", kind) for kind in ("submitted", "started", "completed")
    ]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sink_goes_on_from_a_released_checkpoint(tmp_path, name):
    sample, received = SAMPLES[name][1], []
    checkpoints = {f"state/{sink}.json": sample["checkpoint"] for sink in ("stdout", "file", "webhook")}
    watcher.write_files(tmp_path, {**sample["journals"], **checkpoints})
    with (
        serving(watcher.receiver(received)) as url,
        watching(tmp_path / "journal", tmp_path, "--file", tmp_path / "file", "--webhook", url),
    ):
        by_sink = {"file": watcher.delivered(tmp_path / "file", "31.0")}
        wait_for(lambda: len(received) >= len(sample["then"]), "the webhook's events", 30)
    by_sink["webhook"] = [event for _, event in received]
    flags = ["--journal", tmp_path / "journal", "--state-dir", tmp_path / "state", "--format", "json"]
    with (tmp_path / "out").open("w") as out, subprocess.Popen([BIN / "poolops", "watch", *flags], stdout=out) as shown:
        try:
            by_sink["stdout"] = watcher.delivered(tmp_path / "out", "31.0")
        finally:
            shown.terminate()
    for sink, events in by_sink.items():
        assert (list(losses(sample["then"], watcher.by_id(events))), len(events)) == ([], len(sample["then"])), sink
