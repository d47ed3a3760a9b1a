"""Options, return keys and variables. These tests need no server."""

import copy

import pytest

from ..runbooks import takes
from . import interface, marks, runbook_variables
from .released import losses, recorded


def test_every_plugin_and_role_offers_what_it_did():
    assert list(interface.interface_losses(recorded("interface"), interface.observe())) == []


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
        ("triage rule options/options/locality.prefer_us", None, True),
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
    released = recorded("runbooks")["variables"]
    assert list(losses(released, {name: sorted(takes(name)) for name in released})) == []


def test_the_variables_become_the_same_options():
    released = recorded("runbooks")
    assert list(losses(released["sets"], runbook_variables.options_by_set(released["answers"]))) == []


def test_task_hashes_are_the_released_ones():
    assert list(losses(recorded("marks")["hashes"], marks.hashes())) == []


def test_every_released_return_key_was_seen_in_a_real_result():
    """So test_results.py, which looks for what was seen, leaves none out."""
    seen = recorded("results")["modules"]
    for plugin, offered in recorded("interface").items():
        if plugin.startswith("module "):
            assert offered["returns"].keys() - seen[plugin.split()[1]].keys() == set(), plugin
