"""A site's own file, before HTCondor is asked about it."""

import random

import pytest

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._model.config.contents import file_text, is_as_written, is_ours, site_file_text
from plugins.module_utils._model.config.knobs import Knob, is_read_at_start, kind_of
from plugins.module_utils._model.config.site_file import marked, read_site_file, settings_in, site_text
from plugins.module_utils._model.config.typed import knob_values

TEXT = "# Caf\u00e9 \u2013 ours\nA = 1\nA = $(A), \\\n# no part\n  2\nif defined X\n  B = 2\nelse\n  C = 3\nendif\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "f").write_bytes(TEXT.replace("\n", newline).encode(encoding))
    assert read_site_file(str(tmp_path / "f")) == TEXT


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# a\u00a0b\nA = 1, \\\n 2\nGROUP_NAMES = a,\u00a0b\n", r"line 4 holds the character U\+00A0"),
        (" \n", "is empty"),
        ("A\0", "is not text"),
        ("#" * 1_000_001, "longer than 1,000,000"),
    ],
    ids=range(4),
)
def test_what_is_no_configuration_is_refused(text, said):
    with pytest.raises(InputError, match=said):
        site_text(text)


def test_a_knob_under_a_condition_counts_only_where_htcondor_gets_there():
    first, _ = (line.split()[0] for line in marked(TEXT).splitlines() if line.startswith("POOLOPS"))
    assert settings_in(TEXT) == {"A": "$(A), 2", "B": "2", "C": "3"}
    assert settings_in(TEXT, [first]) == {"A": "$(A), 2", "B": "2"}


@pytest.mark.parametrize("seed", range(50))
def test_every_line_keeps_its_place(seed):
    lines = ["A = 1", "A = $(A) \\", "# c", "", "if true", "endif", "B @=x", "@x", "  use ROLE : Submit", "K : 3"]
    text = "\n".join([*random.Random(seed).choices(lines, k=9), "Z = 1", "Y = 2"])
    written = site_file_text("f", text)
    assert written.startswith(f"{text}\n\n#")
    assert is_ours(written)
    assert is_as_written("f", written)
    assert site_file_text("f", written) == written


def test_setting_a_knob_to_what_the_file_has_changes_nothing():
    written = site_file_text("f", f"{TEXT}D = 4")
    assert file_text("f", {"D": "4"}, [], written) == written


@pytest.mark.parametrize("name", ["INCLUDE", "ERROR", "warning"])
def test_a_word_that_is_a_keyword_only_before_a_colon_is_a_knob(name):
    assert knob_values({name: "x"}) == {name: "x"}


@pytest.mark.parametrize("name", ["GRIDMANAGER_MAX_SUBMITTED_JOBS_PER_RESOURCE_EC2", "MAX_DAGMAN_LOG"])
def test_htcondors_table_is_not_believed_where_it_is_wrong(name):
    assert kind_of(name, Knob(name, "", "", "", "INT")) is None


@pytest.mark.parametrize(
    ("name", "daemon"),
    [
        ("CGROUP_ALL_DAEMONS", "MASTER"),
        ("NEGOTIATOR_SOCKET_CACHE_SIZE", "NEGOTIATOR"),
        ("WANT_UDP_COMMAND_SOCKET", "STARTD"),
    ],
)
def test_what_a_daemon_reads_only_at_its_start(name, daemon):
    assert is_read_at_start(name, None, daemon, daemon)
