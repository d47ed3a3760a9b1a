"""The text of a configuration file, and the values that may go into it."""

import random

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._model.config.contents import altered_in, dropped_from, file_text, is_as_written
from plugins.module_utils._model.config.typed import knob_values, statement_names
from plugins.module_utils._ops.hosts.node.request import NodeRequest

HAND_WRITTEN = """# The site's own
A = 1
LIST = x, \\
  y
BLOCK @=end
  A = no knob
@end
if defined A
  B = 2
endif
use ROLE : Execute
C = 3"""


def test_what_a_file_loses_is_named():
    lost = dropped_from(HAND_WRITTEN, file_text("f", {"a": "5"}, ["role:execute"]))
    assert lost == ["LIST", "BLOCK", "if defined A", "B", "endif", "C"]


def test_a_merge_keeps_every_other_line_and_sets_a_knob_where_nothing_beats_it():
    lines = file_text("f", {"B": "7", "c": "8"}, [], HAND_WRITTEN).splitlines()[1:-2]
    assert lines == [*HAND_WRITTEN.replace("  B = 2\n", "").splitlines()[:-1], "c = 8", "B = 7"]


def test_a_metaknob_is_dropped_by_the_name_that_a_plan_gives_it():
    text = file_text("f", {}, [], HAND_WRITTEN, statement_names(["use ROLE : Execute", "list,C"]))
    assert dropped_from(HAND_WRITTEN, text) == ["LIST", "use ROLE : Execute", "C"]


def test_a_file_of_an_earlier_release_is_ours_until_it_is_edited():
    text = (
        "# Written by poolops.htcondor.config, which overwrites changes that are made by hand.\n"
        "A = 1\n\nPOOLOPS_REVISION_50_X_CONF = d585f16be257\n"
    )
    assert is_as_written("50-x.conf", text)
    assert not is_as_written("50-x.conf", text.replace("= 1", "= 2"))
    assert not is_as_written("50-x.conf", text + "B = 2\n")


@pytest.mark.parametrize("seed", range(50))
def test_merging_knobs_gives_the_file_of_all_of_them(seed):
    chance = random.Random(seed)
    pieces = ["a", "=", " ", "\n", "@end", "@=end", "#", "\\x", "K1 = 2", "$(K2)", '"', "é", "\\\nb"]

    def settings():
        return knob_values({f"K{n}": "".join(chance.choices(pieces, k=5)) for n in chance.sample(range(6), 3)})

    first, second = settings(), settings()
    merged = file_text("f", second, [], file_text("f", first, ["ROLE : Execute"]))
    assert merged == file_text("f", {**first, **second}, ["ROLE : Execute"])
    assert is_as_written("f", merged)
    assert {one["name"]: one["after"] for one in altered_in(None, merged)} == {**first, **second}


@pytest.mark.parametrize(
    "value",
    [
        "a,\u00a0b",
        "a\u200b",
        "a\u202fb",
        "a\u00adb",
        "a\u2028b",
        "\u201ca\u201d",
        "a\uff0cb",
        "\u2013x",
        "ph\u0443sics",
    ],
)
def test_a_character_that_is_not_what_it_seems_is_refused(value):
    with pytest.raises(InputError, match=r"U\+"):
        knob_values({"GROUP_NAMES": value})


@pytest.mark.parametrize("value", ["022", "1:30", "23.10", "/home/jos\u00e9", '"Too much \u2013 sorry"', "a\tb"])
def test_a_value_stays_as_typed(value):
    assert knob_values({"KNOB": value}) == {"KNOB": value}


def test_no_job_is_evicted_at_a_time_that_yaml_has_made_a_number():
    with pytest.raises(InputError, match="1080 of the time 18:00"):
        parse_request(NodeRequest, {"state": "empty", "evict": True, "wait_timeout": 1080})
