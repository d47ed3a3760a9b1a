import classad2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._model.classad.expressions import constant
from plugins.module_utils._model.classad.texts import NoValueError, value_of

from ....strategies import VALUES


@given(VALUES)
def test_a_stored_value_reads_back(value):
    assert repr(value_of(constant(value).text.encode(), {}.get)) == repr(value)


@given(st.from_regex(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{1,8})?([eE][+-]?[0-9]{1,2})?|TRUE|False", fullmatch=True))
def test_numbers_are_those_of_the_library(text):
    assert value_of(text.encode(), {}.get) == classad2.ExprTree(text).eval()


def test_expressions_see_their_ad():
    ad = {b"a": b"MY.b * 2", b"b": b"C", b"c": b"4", b"loop": b"Loop"}
    assert [value_of(text, ad.get) for text in (b"A + 1", b"Missing", b'"a" == "b"', b'"\xff"')] == [
        9,
        None,
        False,
        "\ufffd",
    ]
    for text in (b"1 +", b'"open', b'1 / "a"'):
        with pytest.raises(NoValueError):
            value_of(text, ad.get)
