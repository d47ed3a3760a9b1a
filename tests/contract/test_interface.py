"""Options, return keys and variables. These tests need no server."""

import copy
import re
from pathlib import Path

import pytest

from . import commands, interface, runbook_variables
from .released import BREAKS, LATEST, RELEASES, losses, recorded, unannounced

CHECKOUT = Path(__file__).parents[2]


def test_every_plugin_and_role_offers_what_it_did():
    assert unannounced(interface.interface_losses(recorded("interface"), interface.observe())) == []


def test_every_command_has_its_flags_choices_defaults_and_variables():
    assert unannounced(losses(recorded("commands"), commands.offered(), "commands")) == []


def test_the_changelog_names_every_deliberate_break():
    changelog = " ".join((CHECKOUT / "CHANGELOG.md").read_text().partition(f"\n## {LATEST.name}")[0].split())
    assert [loss for loss, words in BREAKS.items() if not words or words not in changelog] == []


def test_a_deliberate_break_excuses_only_its_own_loss():
    found = ["module job/options/ids is gone", "module job/options/owners is gone"]
    assert unannounced(found, {found[0]: "words"}) == found[1:]


def test_no_sample_has_a_path_of_the_machine_that_recorded_it():
    pattern = re.compile(r"/(?:var/tmp|tmp|home|root|work)/[\w./-]*")
    assert [found for path in RELEASES.glob("*/*") for found in pattern.findall(path.read_text())] == []


@pytest.mark.parametrize(
    ("path", "new", "is_loss"),
    [
        ("module job", None, True),
        ("module job/options/ids", None, True),
        ("module job/options/max_jobs/default", 500, True),
        ("module job/options/max_jobs/default", None, True),
        ("module job/options/max_jobs/type", "bool", True),
        ("module job/options/max_jobs/type", "raw", False),
        ("module job/options/ids/type", "str", True),
        ("module job/options/ids/required", True, True),
        ("module job/options/reason/default", "x", True),
        ("module job/options/reason/choices", ["x"], True),
        ("module job/options/on_unreachable/choices", ["fail"], True),
        ("module job/options/on_unreachable/choices", ["fail", "warn", "ignore"], False),
        ("module job/options/collectors/environment", None, True),
        ("module job/options/condor_token/no_log", None, True),
        ("module job/options/new", {"type": "str"}, False),
        ("module job/options/new", {"type": "str", "required": True}, True),
        ("module job/returns/jobs[].outcome", None, True),
        ("module job/returns/counts/type", "list", True),
        ("module job/returns/new", {"type": "str"}, False),
        ("module user/options/name/required", None, False),
        ("module job_resubmit/options/locality.prefer_us", None, True),
        ("filter table/positions/max_rows", 9, True),
        ("role held_job_triage/defaults/held_job_triage_max_jobs", 1, True),
        ("collection/action_groups/search", [], True),
    ],
)
def test_a_loss_is_noticed_and_an_addition_is_not(path, new, is_loss):
    old = recorded("interface")
    holder = changed = copy.deepcopy(old)
    *outer, key = path.split("/")
    for step in outer:
        holder = holder[step]
    if new is None:
        del holder[key]
    else:
        holder[key] = new
    assert bool(list(interface.interface_losses(old, changed))) == is_loss


def test_every_runbook_takes_its_variables():
    assert unannounced(losses(recorded("runbooks")["variables"], runbook_variables.documented(), "runbooks")) == []


def test_the_variables_become_the_same_options():
    released = recorded("runbooks")
    assert unannounced(losses(released["sets"], runbook_variables.options_by_set(released["answers"]), "sets")) == []
