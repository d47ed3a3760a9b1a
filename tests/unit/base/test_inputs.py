import os
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base import human
from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.inputs import number_or_text, words
from plugins.module_utils._base.times import duration, moment
from plugins.module_utils._declare import kinds
from plugins.module_utils._io.pool.options import split_address
from plugins.module_utils._io.pool.tokens import parse_tokens


@given(st.lists(st.none() | st.integers(0, 999), min_size=4, max_size=4).filter(any), st.sampled_from(["", " "]))
def test_a_duration_equals_a_timedelta(parts, gap):
    text = gap.join(f"{count}{unit}" for count, unit in zip(parts, "dhms", strict=True) if count is not None)
    days, hours, minutes, seconds = (count or 0 for count in parts)
    assert duration(text) == timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds).total_seconds()


@pytest.mark.parametrize(
    "value",
    ["", "-1", "1m1h", "1h1h", "h", "١٢", True, "1:30", "1h30", "1,5h", "2 months", "P1M", "P", "5ms", 20261216],
)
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


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [
        *(("1 day", 86400), ("1:30:00", 5400), ("1.5h", 5400), ("12H", 43200), ("90min", 5400), ("1w", 604800)),
        *(("1 hour and 30 minutes", 5400), ("2 days, 3 hrs", 183600), ("1+02:03:04", 93784), ("1-02:03:04", 93784)),
        *(("PT1H30M", 5400), ("P1DT1S", 86401), ("48:00:00", 172800), (60.0, 60), (0.5, 1), (20736000, 20736000)),
    ],
)
def test_durations_as_people_type_them(typed, seconds):
    assert duration(typed) == seconds


@given(st.integers(0, 10**8))
def test_a_duration_as_python_prints_it(seconds):
    assert duration(timedelta(seconds=seconds)) == seconds


@given(
    st.dates(datetime(2000, 1, 1).date(), datetime(2099, 1, 1).date()),
    st.sampled_from(
        ["%Y%m%d", "%Y/%m/%d", "%Y-%-m-%-d", "%d.%m.%Y", "%-d %b %Y", "%B %-d, %Y", "%Y%m%dT000000Z", "%Y%m%d0000"]
    ),
)
def test_a_date_in_any_form_is_its_midnight(day, form):
    assert moment(day.strftime(form), now=1.8e9) == (day - datetime(1970, 1, 1).date()).total_seconds()


def test_a_number_is_a_date_or_seconds_and_never_a_guess():
    now = 1798283471
    assert moment(20261216, now) == moment("2026-12-16", now)
    assert [now - moment(value, now) for value in (20736000, 31536000, "2 days ago")] == [20736000, 31536000, 172800]
    assert moment("yesterday", now) == moment("2026-12-25", now)
    for value in (20261316, 20260230, 11122026, "31/02/2026", "12/11/2026", 2026121608, "16 Dex 2026"):
        with pytest.raises(InputError, match=r"2026-03-01"):
            moment(value, now)


def test_names_are_split_at_spaces_too():
    assert words("alice bob;carol,\tdan") == words(["alice bob", "carol; dan"]) == ["alice", "bob", "carol", "dan"]
    assert words('"Ann Lee" o\'brien') == ["Ann Lee", "o'brien"]
    assert words("https://me:se cr;et@host") == ["https://me:se cr;et@host"]
    with pytest.raises(InputError, match="is empty"):
        words(";")


@pytest.mark.parametrize(
    "typed",
    [
        *(2026, 202612, 202613, 20261300, 29991231, 19991231, 2026121, 261201, 161226, 122026, 202612011, 20261216080),
        *("2026.12", "12.2026", "16.12", "2026-12-01-08", "2026-12-01-08:00", "6M", "1M ago", "0630", "1.000"),
        "9999-12-31 23:00-05:00",
    ],
)
def test_a_time_with_two_readings_is_refused(typed):
    with pytest.raises(InputError):
        moment(typed, now=1798283471)


@pytest.mark.parametrize("seconds", [30, 1800, 3600, 5000, 86400, 100000, 201600, 604800, 2592000, "2026s"])
def test_other_numbers_are_still_seconds_before_now(seconds):
    assert moment(seconds, now=10**9) == 10**9 - int(str(seconds).rstrip("s"))


@pytest.mark.parametrize("typed", ["6M", "0630", "1.000", "1.500s", 20261300, 29991231])
def test_a_duration_with_two_readings_is_refused(typed):
    with pytest.raises(InputError, match=r"could be|looks like a date"):
        duration(typed)


@pytest.mark.parametrize("kind", [kinds.Integer, kinds.Number, kinds.Size("RequestMemory")])
@pytest.mark.parametrize("typed", ["1.000", "1,000", "1,5", "1_000", "١٢", "nan", "inf", "1e999", "0x10", "1:30", True])
def test_a_number_is_never_guessed(kind, typed):
    with pytest.raises(InputError):
        kind.parse(typed)


def test_a_point_in_a_size_is_for_thousands_only_in_a_small_unit():
    assert kinds.Size("RequestMemory").parse("1.125GB") == 1152
    with pytest.raises(InputError, match="point for thousands"):
        kinds.Size("RequestMemory").parse("2.048 MB")


@given(st.text("0123456789.e+-_x:infa ", max_size=8) | st.floats(allow_nan=False).map(repr))
def test_a_number_or_text_is_written_back_as_it_was_typed(text):
    assert str(number_or_text(text)) == text


@pytest.mark.parametrize("typed", ['{"a": 1, "a": 2}', '{"b": {"a": 1, "a": 2}}', "a=1, a=2"])
def test_a_mapping_as_text_may_not_repeat_a_key(typed):
    with pytest.raises(InputError, match="has 'a' more than once"):
        kinds.Settings.parse(typed)


@pytest.mark.parametrize("typed", ["2026-12-01 00:00 UTC", "2026-12-01 00:00 UTC+01:00"])
def test_a_date_is_shown_in_the_zone_in_which_it_was_read(typed):
    read = kinds.Moment.parse(typed.replace("UTC+", "+"))
    assert human.zoned_time(read, read.zone) == typed


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((typed, "2026-12-16") for typed in ("16/12/2026", "12/16/2026", "16-12-2026", 16122026, "12162026")),
        *((typed, "2026-12-01") for typed in ("Dec 2026", "december 2026", "2026-12", "12/2026", "this month")),
        ("12/12/2026 08:30", "2026-12-12T08:30Z"),
        ("last month", "2026-11-01"),
        ("yesterday 08:00", "2026-12-25T08:00Z"),
        ("Today at 8pm", "2026-12-26T20:00Z"),
        ("Wed Dec 16 12:05:00 AM CET 2026", "2026-12-15T23:05Z"),
    ],
)
def test_a_time_with_one_reading_is_taken(typed, meant):
    assert moment(typed, now=1798283471) == moment(meant, now=0)


def test_last_month_in_january():
    assert moment("last month", now=moment("2027-01-31", now=0)) == moment("2026-12-01", now=0)


@pytest.mark.parametrize("zone", ["UTC", "CET-1CEST", "<-03>3"])
@pytest.mark.parametrize(
    "form", ["--rfc-email", "--iso-8601=seconds", "+%a %d %b %Y %r %Z", "+%a %e %b %T %Z %Y", "--"]
)
@pytest.mark.parametrize("epoch", [1796083200, 1783000000])
def test_what_date_prints_is_taken(zone, form, epoch):
    printed = subprocess.check_output(["date", f"--date=@{epoch}", form], env={**os.environ, "TZ": zone}, text=True)
    assert moment(printed, now=0) == epoch


def test_the_name_of_several_zones_is_refused():
    with pytest.raises(InputError, match="give an offset"):
        moment("Wed Dec 16 08:00:00 WAST 2026", now=0)
