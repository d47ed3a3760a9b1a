"""Every key that the release returned is in today's real results, with its type."""

import pytest

from .. import commands, results
from ..released import losses, recorded, unannounced

RELEASED = recorded("results")


@pytest.fixture(scope="module")
def scene():
    with results.scene() as started:
        yield started


@pytest.mark.parametrize("module", sorted(RELEASED["modules"].keys() - {"status_export"}))
def test_a_module_returns_what_it_did(scene, tmp_path, module):
    released = RELEASED["modules"][module]
    if module == "user" and not results.has_user_records():
        pytest.skip("the release's result is of a disabled user, and these bindings cannot change user records")
    assert unannounced(losses(released, results.module_shape(module, *scene, tmp_path), f"results/{module}")) == []


@pytest.mark.parametrize("name", sorted(RELEASED["set_stats"].keys() - {"export_status"}))
def test_a_runbook_gives_awx_what_it_did(scene, tmp_path, name):
    stats = results.runbook_stats(name, scene[0], tmp_path)
    assert unannounced(losses(RELEASED["set_stats"][name], stats, f"set_stats/{name}")) == []


def test_the_lookups_and_the_inventory_give_what_they_did(scene, tmp_path):
    assert unannounced(losses(RELEASED["lookups"], results.lookup_shapes(scene[0]), "lookups")) == []
    assert unannounced(losses(RELEASED["inventory"], results.inventory_shape(scene[0], tmp_path), "inventory")) == []


def test_the_metrics_have_their_series(scene):
    assert unannounced(losses(RELEASED["metrics"], commands.metrics(scene[0]), "metrics")) == []


def test_the_command_exits_as_it_did(scene):
    assert unannounced(losses(RELEASED["exit codes"], commands.exit_codes(*scene), "exit codes")) == []


def test_the_export_returns_what_it_did(scene, search, index, tmp_path):
    stats = results.runbook_stats("export_status", scene[0], tmp_path, **results.search_answers(search, index))
    assert unannounced(losses(RELEASED["set_stats"]["export_status"], stats, "set_stats/export_status")) == []
    shape = results.export_shape(*scene, search, index)
    assert unannounced(losses(RELEASED["modules"]["status_export"], shape, "results/status_export")) == []
