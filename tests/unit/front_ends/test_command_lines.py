"""The words of a command line as a module's options."""

import csv
import io
import json
import shlex

import pytest
from ansible_collections.poolops.htcondor.cli.output import print_csv
from ansible_collections.poolops.htcondor.plugins.module_utils._declare.views import Column, Table, View
from hypothesis import given
from hypothesis import strategies as st

from ..commands import InputError, module_options


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("jobs 12 13.10 --limit 5 14", {"ids": ["12", "13.10", "14"], "limit": "5"}),
        ("jobs 12,13 --ids 14", {"ids": ["12", "13", "14"]}),
        ("jobs --owners a,b --owners c --no-evaluate", {"owners": ["a", "b", "c"], "evaluate": False}),
        ("jobs --condor-params A=1.10 --condor-params '{B: x}'", {"condor_params": {"A": "1.10", "B": "x"}}),
        ("edit 12 RequestMemory=4GB", {"ids": "12", "attributes": {"RequestMemory": "4GB"}}),
        (
            "edit A=4 'B=\"4\"' C=TRUE D=undefined E=a=b F= G=NaN 12",
            {"ids": "12", "attributes": {"A": 4, "B": "4", "C": True, "D": None, "E": "a=b", "F": "", "G": "NaN"}},
        ),
        ("daemons master", {"type": "master"}),
    ],
)
def test_words_become_options(line, options):
    assert module_options(f"poolops {line}") == options


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("remove --constraint A --constraint B", "--constraint: is given more than once"),
        ("remove --owners alice bob", "'bob'"),
        ("remove --owners ''", "--owners: is empty"),
        ("remove ''", "--ids: is empty"),
        ("release", "No jobs are selected. Give --ids, --owners"),
        ("edit 12 A=1 A=2", "has A more than once"),
        ("edit 12 --attributes '{A: '", "is not YAML in line 1"),
        ("slots Name", "belongs to no flag"),
    ],
)
def test_a_slip_is_refused(line, message):
    with pytest.raises(InputError, match=message):
        module_options(f"poolops {line}")


def test_a_file_as_notepad_saves_it(tmp_path):
    (file := tmp_path / "edits.yml").write_bytes("\ufeffNote: Zoë\r\nN: 2\r\n".encode())
    assert module_options(f"poolops edit 12 --attributes @{file}")["attributes"] == {"Note": "Zoë", "N": 2}


@given(st.text(st.characters(categories=["L", "N", "P", "S"])) | st.integers(1 - 2**63, 2**63 - 1) | st.booleans())
def test_a_value_written_as_json_keeps_its_type(value):
    found = module_options("poolops edit 12 " + shlex.quote(f"Note={json.dumps(value)}"))
    assert (found["attributes"]["Note"], type(found["attributes"]["Note"])) == (value, type(value))


@given(st.lists(st.text() | st.from_regex(r"\s*[=+@-].*"), min_size=1, max_size=3))
def test_no_text_in_csv_is_a_formula_or_a_second_row(texts):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sys.stdout", printed := io.StringIO())
        print_csv(View("", [Table("", [{"a": text, "b": 1} for text in texts], [Column("a"), Column("b")])]))
    _, *rows = csv.reader(io.StringIO(printed.getvalue()))
    assert [(cell.strip()[:1] in tuple("=+-@"), one) for cell, one in rows] == [(False, "1")] * len(texts)


AS_TYPED = ["022", "1:30", "23.10", "no", "on", "1e3", "1.0e+3", "0x10", "1_000", "+1", ".inf", "2026-12-01", "="]


@pytest.mark.parametrize("typed", AS_TYPED)
def test_a_value_stays_as_it_was_typed(tmp_path, typed):
    (file := tmp_path / "values.yml").write_text(f"A: {typed}\n")
    assert module_options(f"poolops config 50-a.conf --settings @{file}")["settings"] == {"A": typed}
    assert module_options(f"poolops edit 12 --attributes @{file}")["attributes"] == {"A": typed}
    assert module_options(f"poolops edit 12 A={typed}")["attributes"] == {"A": typed}


def test_plain_numbers_keep_their_type_and_a_knob_its_spelling(tmp_path):
    (file := tmp_path / "values.json").write_text('{\n\t"A": 2,\n\t"B": -0.5,\n\t"C": true,\n\t"D": null\n}')
    attributes = module_options(f"poolops edit 12 --attributes @{file}")["attributes"]
    assert attributes == {"A": 2, "B": -0.5, "C": True, "D": None}
    assert module_options(f"poolops config 50-a.conf --settings @{file}")["settings"]["C"] == "true"


@pytest.mark.parametrize(
    "text",
    [
        "- action: remove\n  constraint: NumHolds > 5\n  hold_codes: 13\n  constraint: JobPrio < 0\n",
        '[{"action": "remove",\n"constraint": "NumHolds > 5",\n"hold_codes": 13,\n"constraint": "JobPrio < 0"}]',
    ],
)
def test_a_rule_with_a_repeated_key_is_refused_with_its_lines(tmp_path, text):
    (file := tmp_path / "rules").write_text(text)
    with pytest.raises(InputError, match="--rules: has 'constraint' twice, in line 2 and again in line 4"):
        module_options(f"poolops triage --rules @{file}")


def test_a_rule_may_override_what_it_merges(tmp_path):
    (file := tmp_path / "rules").write_text("- &a {hold_codes: 13, action: release}\n- {<<: *a, hold_codes: 12}\n")
    assert module_options(f"poolops triage --rules @{file}")["rules"][1] == {"hold_codes": 12, "action": "release"}


def test_json_may_spell_a_character_as_two_escapes():
    attributes = {"Note": "\N{WRENCH}"}
    assert module_options(f"poolops edit 12 --attributes '{json.dumps(attributes)}'")["attributes"] == attributes


@pytest.mark.parametrize("command", ["jobs", "history", "why", "hold"])
@pytest.mark.parametrize("owner", ["alice", "dan.ray", "kim@ad.example", "alice,bob"])
def test_a_word_that_is_no_id_is_an_owner(command, owner):
    assert module_options(f"poolops {command} {owner}") == module_options(f"poolops {command} --owners {owner}")


@pytest.mark.parametrize("line", ["hold 12 --reason disk full", "hold --owners bob --reason disk full"])
def test_a_stray_word_beside_a_selection_is_no_further_owner(line):
    with pytest.raises(InputError, match="is no job id"):
        module_options(f"poolops {line}")


@pytest.mark.parametrize("flag", ["--owners", "--owner"])
@pytest.mark.parametrize("command", ["jobs", "history", "why", "usage", "users", "changes", "hold", "digest"])
def test_owners_have_one_name_in_every_command(command, flag):
    more = "--mail-domain x.test" * (command == "digest") + "--since 1d" * (command == "usage")
    assert "alice,bob" in module_options(f"poolops {command} {flag} alice,bob {more}").values()


def test_the_names_that_were_released_still_work():
    assert module_options("poolops users --names alice") == module_options("poolops users --owners alice")
    assert module_options("poolops changes alice") == module_options("poolops changes --owner alice")


@pytest.mark.parametrize(
    ("words", "text", "options"),
    [
        ("--ids @FILE", "\ufeff12.10\r\n# done\r\n\r\n13.0,14\r\n", {"ids": ["12.10", "13.0", "14"]}),
        ("@FILE 15", "12.10", {"ids": ["12.10", "15"]}),
        ("--owners @FILE", "alice\nkim@ad.example\n", {"owners": ["alice", "kim@ad.example"]}),
        ("@FILE", "alice\nbob\n", {"owners": ["alice", "bob"]}),
        ("--match @example.org", "", {"match": "@example.org"}),
    ],
)
def test_a_list_comes_from_a_file(tmp_path, words, text, options):
    (file := tmp_path / "list").write_bytes(text.encode())
    assert module_options(f"poolops jobs {words.replace('FILE', str(file))}") == options


@pytest.mark.parametrize("text", ["", "\n", "# nobody\n", ",\n"])
def test_an_empty_file_does_not_select_everything(tmp_path, text):
    (file := tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=r"--owners: .* has no entry"):
        module_options(f"poolops remove --status held --owners @{file}")


@pytest.mark.parametrize(
    ("words", "state"),
    [("node close", "closed"), ("schedd Close", "closed"), ("downtime cancel", "absent")],
)
def test_a_verb_stands_for_a_state_that_the_command_has(words, state):
    assert module_options(f"poolops {words}")["state"] == state
    with pytest.raises(InputError, match="'remove' is none of open, closed, empty"):
        module_options("poolops node remove")
