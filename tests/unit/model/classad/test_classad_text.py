"""Quoting and expressions, against the library's parser of the syntax that daemons read."""

import re

import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._model.classad.expressions import MAX_LENGTH, circular, constant, parse, parse_typed, readable
from plugins.module_utils._model.classad.quoting import contains, literal, quote
from plugins.module_utils._model.classad.values import row

from ....strategies import TEXT, VALUES


def as_a_daemon_reads(**attributes):
    ad = classad2.parseOne("".join(f"{name} = {text}\n" for name, text in attributes.items()), classad2.Parser.Old)
    return row(ad, attributes)


@given(TEXT, TEXT)
def test_quoted_text_stays_text_inside_an_expression(first, second):
    assert as_a_daemon_reads(A=f"{{{quote(first)}, {quote(second)}, 1}}") == {"A": [first, second, 1]}
    assert not re.search("{[{%#]", literal([[first]]))


@given(VALUES)
def test_a_literal_reads_back_with_its_type(value):
    assert repr(as_a_daemon_reads(A=constant(value).text)["A"]) == repr(value)


@given(VALUES)
def test_parsing_a_literal_keeps_its_value(value):
    assert as_a_daemon_reads(A=f"({parse(literal(value)).text})") == {"A": value}


@given(TEXT, st.lists(TEXT.filter(bool), max_size=3))
def test_contains_is_pythons_in(text, needles):
    needles = [*needles, text[1:3]] if len(text) % 4 == 3 else needles
    found = as_a_daemon_reads(Text=quote(text), Found=f"({contains('Text', needles)})")["Found"]
    assert found is any(needle in text for needle in needles)


@given(TEXT)
def test_readable_text_is_what_condor_q_shows(text):
    assert readable(constant(text).canonical) == '"' + text.replace('"', '\\"') + '"'


@given(st.text('ab1 "\\();[]{}=|&!/*\n,.?:', max_size=12))
def test_an_accepted_expression_cannot_break_out_of_its_brackets(source):
    try:
        text = parse(source).text
    except InputError:
        return
    assert as_a_daemon_reads(A=f"false && ({text})") == {"A": False}


@pytest.mark.parametrize("source", ["", "a = 1", "1; b = 2", "true) || (true", '"open', "1]", "1" * (MAX_LENGTH + 1)])
def test_what_is_no_expression_is_refused(source):
    with pytest.raises(InputError):
        parse(source)


@pytest.mark.parametrize("value", ["a\nb", "\0", float("nan"), 2**63, {"a": 1, "A": 2}, {"1a": 1}, b"bytes"])
def test_what_cannot_be_stored_is_refused(value):
    with pytest.raises(InputError):
        literal(value)


@pytest.mark.parametrize(
    ("edits", "looping"),
    [
        ({"A": "a * 2"}, "A"),
        ({"A": "MY.a + 1"}, "A"),
        ({"A": "B", "B": "{A}"}, "A"),
        ({"A": "TARGET.A"}, None),
        ({"A": '"A"', "B": "A"}, None),
    ],
)
def test_self_references_are_found(edits, looping):
    assert circular({name: parse(text) for name, text in edits.items()}) == looping


@pytest.mark.parametrize(
    "source", ["QDate > 2026-12-01", "QDate>1/12/2026", "Flags == 0x10", "X < 99999999999999999999"]
)
def test_a_number_or_date_that_the_library_would_misread_is_refused(source):
    with pytest.raises(InputError, match="HTCondor would"):
        parse_typed(source)


@pytest.mark.parametrize(
    "source", ['Day == "2026-12-01"', "A0x1 > 2048 - 12 - 1", f"X > {-(2**63)}", f"X > 0.{10**20}"]
)
def test_what_only_resembles_that_is_taken(source):
    assert parse_typed(source).text == source
