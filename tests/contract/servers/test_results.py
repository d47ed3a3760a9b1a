"""Every key that the release returned is in today's real results, with its type."""

import pytest

from .. import results
from ..released import losses, recorded

RELEASED = recorded("results")


@pytest.fixture(scope="module")
def scene():
    with results.scene() as started:
        yield started


@pytest.mark.parametrize("module", sorted(RELEASED["modules"].keys() - {"status_export"}))
def test_a_module_returns_what_it_did(scene, tmp_path, module):
    released = RELEASED["modules"][module]
    if module == "user" and not results.has_user_records():
        released = {path: types for path, types in released.items() if "ap1@" not in path}
    assert list(losses(released, results.module_shape(module, *scene, tmp_path))) == []


@pytest.mark.parametrize("name", sorted(RELEASED["set_stats"].keys() - {"export_status"}))
def test_a_runbook_gives_awx_what_it_did(scene, tmp_path, name):
    assert list(losses(RELEASED["set_stats"][name], results.runbook_stats(name, scene[0], tmp_path))) == []


def test_the_lookups_and_the_inventory_give_what_they_did(scene, tmp_path):
    assert list(losses(RELEASED["lookups"], results.lookup_shapes(scene[0]))) == []
    assert list(losses(RELEASED["inventory"], results.inventory_shape(scene[0], tmp_path))) == []


def test_the_export_returns_what_it_did(scene, search, index, tmp_path):
    stats = results.runbook_stats("export_status", scene[0], tmp_path, **results.search_answers(search, index))
    assert list(losses(RELEASED["set_stats"]["export_status"], stats)) == []
    assert list(losses(RELEASED["modules"]["status_export"], results.export_shape(*scene, search, index))) == []
