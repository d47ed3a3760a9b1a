import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from plugins.filter.table import table
from plugins.module_utils._model.job.holds import hold_cause


def test_numbers_go_right_and_wide_characters_count_twice():
    rows = [{"name": "名前", "n": 5, "x": None}, {"name": "bob", "n": 1200, "x": [1]}, {"name": "cut"}]
    assert table(rows, "name, n, x", ["Who", "Jobs", "X"], max_rows=2).splitlines() == [
        "Who   Jobs  X",
        "名前     5  -",
        "bob   1200  [1]",
        "... and 1 more",
    ]


@given(st.lists(st.text(), min_size=1, max_size=5))
def test_a_row_is_one_line_without_control_characters(texts):
    lines = table([{"text": text, "end": "|"} for text in texts]).splitlines()
    assert len(lines) == len(texts) + 1
    assert not any(ord(char) < 32 or 127 <= ord(char) < 160 for line in lines for char in line)


def test_a_mistyped_column_is_an_error():
    with pytest.raises(AnsibleFilterError, match="no row has the column owner"):
        table([{"Owner": "alice"}], ["owner"])


@given(st.integers(0, 10**6), st.from_regex(r"[a-z][a-z0-9]{0,8}", fullmatch=True), st.sampled_from([2, 13]))
def test_hold_reasons_that_differ_in_particulars_have_one_cause(number, word, errno):
    reason = (
        f"Transfer input files failure at access point {word}.example.org while sending files to execution point "
        f"slot1_{number}@{word}.example.net. Details: reading from file /home/{word}/in_{number}.root: (errno {errno})"
    )
    assert hold_cause(reason) == (
        "Transfer input files failure at access point <host> while sending files to execution point "
        f"<slot>. Details: reading from file <path>: (errno {errno})"
    )
