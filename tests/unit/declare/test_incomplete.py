"""What is said of a part of an answer, and when a silent collector leaves no gap."""

import pytest

from plugins.module_utils._declare.results import gap, in_brief, in_full
from plugins.module_utils._io.pool.roster import Cover, cover_of

PAIR = "cm1.example.org, cm2.example.org:9618"


@pytest.mark.parametrize(
    ("silent", "answering", "reported_to", "cover"),
    [
        ("cm2.example.org", ["cm1.example.org"], [PAIR], Cover.CERTAIN),
        ("CM2:9618", ["cm1"], [PAIR], Cover.CERTAIN),
        ("alias-b", ["alias-a"], [PAIR], Cover.CERTAIN),
        ("cm.elsewhere.org", ["cm1"], [PAIR], Cover.POSSIBLE),
        ("cm.elsewhere.org", ["cm1", "cm2"], [PAIR], Cover.NONE),
        ("cm.b.org", ["cm.a.org"], ["cm.a.org"], Cover.NONE),
        ("cm1:9619", ["cm1"], ["cm1.example.org"], Cover.NONE),
        ("127.0.0.2", ["127.0.0.1"], ["127.0.0.1"], Cover.NONE),
        ("cm2", ["cm1"], [], Cover.NONE),
    ],
)
def test_only_a_collector_of_the_same_pool_covers_for_a_silent_one(silent, answering, reported_to, cover):
    assert cover_of(silent, answering, reported_to) is cover


def test_a_rack_that_is_down_is_told_in_a_few_sentences():
    gaps = [gap(f"wn{number}", "gave no answer", f"cannot connect to port {number}") for number in range(200)]
    assert in_brief(gaps) == "wn0, wn1, wn2 and 197 more gave no answer"
    assert in_full(gaps)[2:] == [
        "Incomplete: wn2 gave no answer: cannot connect to port 2.",
        "Incomplete: wn3, wn4, wn5 and 194 more gave no answer.",
    ]
