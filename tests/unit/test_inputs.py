from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._errors import InputError
from plugins.module_utils._inputs import words
from plugins.module_utils._pool.options import split_address
from plugins.module_utils._pool.tokens import parse_tokens
from plugins.module_utils._times import duration, moment


@given(st.lists(st.none() | st.integers(0, 999), min_size=4, max_size=4).filter(any), st.sampled_from(["", " "]))
def test_a_duration_equals_a_timedelta(parts, gap):
    text = gap.join(f"{count}{unit}" for count, unit in zip(parts, "dhms", strict=True) if count is not None)
    days, hours, minutes, seconds = (count or 0 for count in parts)
    assert duration(text) == timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds).total_seconds()


@pytest.mark.parametrize("value", ["", "1.5h", "-1", "1w", "1m1h", "h", "١٢", True, 1.5, "12 hours"])
def test_what_is_no_duration_is_refused(value):
    with pytest.raises(InputError, match="is not a duration"):
        duration(value)


@given(st.integers(10**9, 4 * 10**9), st.integers(-12 * 60, 14 * 60), st.sampled_from("T "))
def test_a_time_in_any_zone_is_the_same_moment(epoch, minutes, separator):
    text = datetime.fromtimestamp(epoch, timezone(timedelta(minutes=minutes))).isoformat(separator)
    assert moment(text, now=0) == moment(epoch, now=0) == epoch


def test_moments_without_a_zone_and_before_now():
    assert [moment(value, now=5000.5) for value in ("2026-10-25 00:30", "1970-01-02", "1h", 60)] == [
        1792888200,
        86400,
        1400,
        4940,
    ]
    for value, cause in (("2026-02-30", "neither"), (1792888200000, "milliseconds")):
        with pytest.raises(InputError, match=cause):
            moment(value, now=0)


@given(st.lists(st.text("ab@.*", min_size=1), min_size=1, unique=True), st.sampled_from([",", ", ", "\r\n", " ,\n"]))
def test_a_surveys_answer_equals_the_list(names, separator):
    assert words(separator.join(names) + separator) == words(names) == names


@pytest.mark.parametrize(
    ("address", "parts"),
    [
        ("cm.test", ("cm.test", 9618, "")),
        ("[::1]:9000", ("::1", 9000, "")),
        ("<127.0.0.1:9618?sock=collector>", ("127.0.0.1", 9618, "?sock=collector")),
    ],
)
def test_addresses(address, parts):
    assert split_address(address) == parts


@given(st.text())
def test_an_error_about_a_token_never_quotes_it(text):
    with pytest.raises(InputError) as raised:
        parse_tokens(f"s3cret.{text}")
    assert "s3cret" not in str(raised.value)
