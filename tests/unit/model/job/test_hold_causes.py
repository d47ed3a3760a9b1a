import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.filter.table import table
from plugins.module_utils._base.redaction import without_secrets
from plugins.module_utils._model.job.holds import hold_cause

from ....hold_reasons import (
    MAY_PASS,
    MEMORY_USE,
    MENTIONS_MEMORY,
    WOULD_RECUR,
    not_executed,
    pelican,
    plugin,
    printed,
    wrapped,
    written,
)

SLOTS = ("glidein_1_2@wn7", "slot1_3@glidein_88_9@node-b.example.org", "slot1@GP-backfill.12f972dda5e8", "pilot@wn")


@pytest.mark.parametrize(
    "reasons",
    [
        [plugin("timed out", slot=slot) for slot in SLOTS],
        [f"Error from {slot}: the job failed" for slot in SLOTS],
        [plugin(f"no progress for more than {time}") for time in ("9.6s", "1m4.2s", "300ms", "1h0m2s", "12µs")],
        [plugin(f"stopped after {size} transferred") for size in ("0 B", "8.4 MB", "1.2 GiB", "8388608b")],
        [pelican(*["timed out"] * count, site=site) for count, site in ((1, "Aa"), (2, "Bb-CE"), (3, "Cc"))],
        [pelican("timed out", "connection reset"), pelican("connection reset", "timed out")],
        [plugin(f"dial tcp {peer}: i/o timeout") for peer in ("192.0.2.7:443", "[2001:db8::7]:8443")],
        [wrapped(f"failed HOSTNAME: {host} GLIDEIN_SITE: {host.upper()}") for host in ("build", "wn")],
        [f"reading from file {name}: (errno 2) No such file" for name in ("a.root", "b.txt", "/data/c")],
    ],
)
def test_reasons_that_differ_only_in_particulars_are_one_cause(reasons):
    assert len(set(reasons)) > 1
    assert len(set(map(hold_cause, reasons))) == 1


@pytest.mark.parametrize("form", [plugin, pelican, wrapped])
@pytest.mark.parametrize(
    "error",
    [
        "request failed (HTTP status {})",
        "server returned {} ",
        "The requested URL returned error: {}",
        "failed to get namespace information for remote URL osdf:///a/b: {}: " + "and so on " * 30,
        "while " * 40 + "status code {}" + " and so on" * 30,
    ],
)
def test_a_403_and_a_404_are_two_causes_and_a_table_shows_which(form, error):
    for status in ("403", "404"):
        reason = form(error.format(status)).replace("/404/", "/")
        for text in (reason, hold_cause(reason)):
            [_, line] = table([{"cause": text}]).splitlines()
            assert status in line
            assert len(line) <= 200


def test_different_errors_stay_apart():
    reasons = {reason for _, _, reason in WOULD_RECUR + MAY_PASS}
    assert len({table([{"cause": hold_cause(reason)}]) for reason in reasons}) == len(reasons)


@given(st.integers(3, 300), st.integers(0, 300), st.integers(0, 300))
def test_a_cell_keeps_to_its_width(width, before, after):
    [_, line] = table([{"x": written("a" * before + " (errno 5) " + "b" * after)}], max_width=width).splitlines()
    assert len(line) <= width
    assert width < 43 or "errno 5" in line


SECRET = "Zq9Zq9"
QUOTING = [
    not_executed,
    lambda secret: not_executed(f"-p 'a b': (errno=2: 'x') {secret}")[:-20],
    lambda secret: plugin(f"failed (with environment: http_proxy='http://a:{secret}@proxy:3128', https_proxy='')"),
    lambda secret: plugin(f'Get "https://data.example.org/a?X-Amz-Signature={secret}&b=c": timed out'),
    lambda secret: plugin(f"Cannot transfer URL file = https://data.example.org/a?{secret} ."),
    lambda secret: plugin(f"no answer from davs://alice:{secret}@data.example.org:2880/a"),
    lambda secret: written("(errno 28) No space").replace("out.root", f"out.root?authz={secret}"),
    lambda secret: f"The job wrapper failed to execute the job: Failed to exec(127): /bin/gone -p {secret}",
    lambda secret: f"Failed to get job environment: ERROR: Missing '=' after environment variable '{secret}'.",
    lambda secret: f"Failed to read job arguments: Unbalanced quote starting here: '{secret}",
    lambda secret: f"Over its time: run.sh --key={secret} 7",
    lambda secret: f"Over its time: run.sh --password {secret} 7",
    lambda secret: f"Over its time: DB_PASS={secret} HOME=/home/alice",
]


@given(st.sampled_from(QUOTING), *[st.text("aZ09-_.~%&=+/:,;()@?#!", max_size=12)] * 2)
def test_no_secret_is_left_in_a_reason_or_its_cause(form, before, after):
    reason = form(f"x{before}{SECRET}{after}")
    assert SECRET in reason
    assert SECRET not in without_secrets(reason)
    assert SECRET not in hold_cause(reason)


@given(st.text() | st.just("a " * 5000))
def test_arguments_make_no_cause_of_their_own_and_the_error_stays(arguments):
    assert hold_cause(not_executed(arguments)) == hold_cause(not_executed(""))
    assert without_secrets(not_executed(arguments)).endswith(": (errno=2: 'No such file or directory')")


@pytest.mark.parametrize("form", QUOTING)
def test_folding_twice_changes_nothing_more(form):
    once = without_secrets(form(SECRET))
    assert without_secrets(once) == once


def test_a_reason_without_secrets_stays_as_it_is():
    reasons = [row[2] for row in WOULD_RECUR + MAY_PASS + MEMORY_USE + MENTIONS_MEMORY]
    reasons += [printed("JobStatus=?=2 && (X?1:Y==3)"), plugin("https://data.example.org:8443/alice@site/a")]
    assert [without_secrets(reason) for reason in reasons] == reasons
