"""Our evaluation and matching, against the ClassAd library's own on whole ads."""

import os
import random
import re

import classad2
import htcondor2  # It also gives the library HTCondor's functions.
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._model.classad import evaluation
from plugins.module_utils._model.classad.evaluation import UNKNOWN, clauses, holds
from plugins.module_utils._model.classad.expressions import texts_of
from plugins.module_utils._model.classad.filling import filled
from plugins.module_utils._model.classad.references import asked_by, is_false_anywhere
from plugins.module_utils._model.matching import conditions, matcher
from plugins.module_utils._model.matching.matcher import Matcher
from plugins.module_utils._model.matching.room import Room
from plugins.module_utils._model.matching.slot_sets import Amounts, Machines, slot_set
from plugins.module_utils._model.slot import Slot

VALUES = ["0", "1", "2", "-1", "1.5", "2.0", "true", "false", "undefined", "error"]
VALUES += ['"a"', '"A"', '"b"', '"A && (b"', r'"q\" || MY.N"', '"é"', '"É"']
COMPARISONS = [">=", "<=", "<", ">", "==", "!=", "=?=", "=!="]
# In these, E is an expression, R a reference, V a value, X a name, and ~ a comparison.
FORMS = [
    *(
        "E ~ E",
        "R ~ R",
        "R ~ V",
        "R =?= undefined",
        "E && E",
        "E || E",
        "(E) && (E)",
        "(E) || (E)",
        "E + E",
        "E ?: (E)",
    ),
    *("!(E)", "!E", "E & E", "isUndefined(E)", "isError(E)", "(E ? E : E)", "E ? E : E", "ifThenElse(E, E, E)"),
    *("member(E, { E, 1 })", "{ E, E }[1]", "[ X = E ]", "[ X = E ].X", "R.X", "self.X", "[ X = parent.X ].X"),
]
# These are never inside an attribute that can be named, since a cycle through them crashes the library.
OUTER_FORMS = ["countMatches(E, { [ X = E ], R })", "E || countMatches(R, { R })", "sum(evalInEachContext(E, { R }))"]
# The libraries of these bindings take minutes over some cycles, so with them an attribute names only plain values.
FOLLOWS_CYCLES = htcondor2.version().split()[1].startswith(("24.0.", "25.0."))


def expression(chance, depth, forms=FORMS):
    def part(letter):
        if letter[0] == "E":
            return expression(chance, depth - 1)
        if letter[0] == "R":
            return chance.choice(["", "", "MY.", "TARGET.", "target.", "other."]) + chance.choice("NMKL")
        return chance.choice({"V": VALUES, "X": "NMKL", "~": COMPARISONS}[letter[0]])

    return re.sub(r"\b[ERVX]\b|~", part, chance.choice(forms if depth > 0 and chance.random() < 0.8 else "RRV"))


def random_ad(chance):
    """Its attributes name each other, in both ads, and so there are cycles."""
    texts = {
        name: expression(chance, 2) if name in "KL" else chance.choice(VALUES) for name in chance.sample("NMKL", 3)
    }
    if FOLLOWS_CYCLES:
        texts = {name: text.translate(str.maketrans("KL", "NM")) for name, text in texts.items()}
    texts["Requirements"] = expression(chance, 3, FORMS + 2 * OUTER_FORMS) if chance.random() < 0.7 else "true"
    return "; ".join(f"{name} = {text}" for name, text in texts.items())


def random_pairs():
    chance = random.Random(1)
    return [(random_ad(chance), random_ad(chance)) for _ in range(600)]


def whole(text):
    return classad2.ClassAd(f"[ {text} ]")


def is_taken(by, other):
    """Whether the library finds the Requirements of one ad true of another."""
    try:
        return other.matches(by)
    except classad2.ClassAdException:  # The older bindings raise it where the later ones find no match.
        return False


def ad(text):
    return texts_of(whole(text))


def matched(slots, job):
    return [slot["name"] for slot in slots.members(slots.matching(job))]


def assert_matches_as_the_library(jobs, machines):
    slots = Matcher([{**ad(machine), "name": str(number)} for number, machine in enumerate(machines)])
    wholes = [whole(machine) for machine in machines]
    for job in jobs:
        one = whole(job)
        expected = [str(n) for n, machine in enumerate(wholes) if is_taken(one, machine) and is_taken(machine, one)]
        assert matched(slots, ad(job)) == expected, job
    assert not slots.doubted


@pytest.mark.parametrize("seed", range(int(os.environ.get("POOLOPS_TEST_SEEDS", "20"))))
def test_matching_equals_the_librarys_for_every_pair(seed):
    chance = random.Random(seed)
    assert_matches_as_the_library(*([random_ad(chance) for _ in range(12)] for _ in range(2)))


@pytest.mark.parametrize("operator", COMPARISONS)
def test_a_comparison_with_many_slots_equals_the_librarys(operator):
    """Each slot has its value as an attribute, or in the text of its START."""
    jobs = [f"N = {value}; Requirements = true" for value in VALUES]
    for form in ("TARGET.N ~ M", "!(M ~ N)", "(N ~ {0}) || true", "!(N ~ {0})"):
        start = form.replace("~", operator)
        assert_matches_as_the_library(jobs, [f"M = {one}; Requirements = {start.format(one)}" for one in VALUES])


def test_the_attributes_that_are_asked_for_are_all_that_a_match_needs():
    for job, machine in random_pairs():
        slot = {**ad(machine), "requirements": "true"}
        # A collector adds the attributes of its own ad that the projected ones refer to.
        kept = dict(evaluation.reachable(" + ".join(["requirements", *asked_by([ad(job)])]), slot))
        assert Matcher([kept]).matching(ad(job)) == Matcher([slot]).matching(ad(job)), (job, machine)


def test_a_policy_is_what_the_library_says():
    for job, _ in random_pairs():
        assert holds("MY.Requirements", ad(job)) == is_taken(whole(job), classad2.ClassAd()), job


def test_a_clause_that_is_false_anywhere_is_false_on_every_slot():
    for job, machine in random_pairs():
        if any(is_false_anywhere(clause, ad(job)) for clause in clauses("requirements", ad(job))):
            assert not is_taken(whole(job), whole(machine)), (job, machine)


@pytest.mark.parametrize(
    "job",
    [
        "Requirements = other.Memory > 1",
        "Needs = [Memory = 1]; Requirements = Memory >= Needs.Memory",
        "Requirements = [Memory = 1].Memory < Memory",
        "Capability = 1; RequireGPUs = Capability > 7; Requirements = countMatches(MY.RequireGPUs, AvailableGPUs) > 0",
        "Capability = 1; Requirements = max(evalInEachContext(MY.Capability + 0, TARGET.AvailableGPUs)) > 7",
    ],
)
def test_no_name_is_captured(job):
    machine = "Name = 1; Memory = 100; Card = [Capability = 8]; AvailableGPUs = {Card}; Requirements = true"
    assert whole(job).symmetricMatch(whole(machine))
    assert matched(Matcher([ad(machine)]), ad(job)) == ["1"]


def test_the_library_has_the_last_word_on_never(monkeypatch):
    slots = [Slot.from_ad(ad(f"Name = {n}; Memory = {n}; Requirements = true")) for n in range(5)]
    monkeypatch.setattr(Matcher, "matching", lambda *_, **__: 0)
    assert Room(slots).fit(ad("Requirements = TARGET.Memory > 2")).now == 0b11000
    monkeypatch.setattr(matcher, "_PAIRS_CONFIRMED", 0)
    assert Room(slots).fit(ad("Requirements = TARGET.Memory > 0")).now


def test_a_bare_name_is_the_ads_own_or_else_the_other_sides():
    slots = Matcher([ad(f'Name = {n}; Memory = {n}; Site = "a"; Requirements = Owner == "x"') for n in (1, 2)])
    assert matched(slots, ad('Owner = "x"; Site = "b"; Requirements = Memory > 1 && Site == "b"')) == ["2"]
    assert matched(slots, ad('Owner = "y"; Requirements = true')) == []


@pytest.fixture
def evaluations():
    """How many questions the library has been asked since the test began."""
    evaluation._evaluated.cache_clear()
    return lambda: evaluation._evaluated.cache_info().misses


@pytest.mark.parametrize(
    "start",
    [
        "TARGET.Mins =?= undefined || TARGET.Mins * 60 < ToDie - time()",
        "TARGET.Mins =?= undefined || TARGET.Mins * 60 < {end} - time()",
        "ifThenElse(Mins =!= undefined, (Mins * 60) < (ToDie - CurrentTime), 57600 < ToDie - CurrentTime)",
        "time() + 60 * (TARGET.Mins ?: 1440) < {end}",
    ],
)
def test_jobs_and_slots_that_all_differ_are_not_evaluated_in_pairs(start, evaluations):
    ends = [1000 + 60 * n for n in range(200)]
    slots = Matcher(
        [
            ad(f"Name = {n}; CurrentTime = 1000; ToDie = {end}; Requirements = {start.format(end=end)}")
            for n, end in enumerate(ends)
        ]
    )
    for minutes in range(200):
        found = matched(slots, ad(f"Mins = {minutes}; CurrentTime = 1000; Requirements = true"))
        assert found == [str(n) for n in range(minutes + 1, 200)]
    assert evaluations() < 4 * 200


def test_a_list_of_machines_costs_no_evaluation_for_each_slot(evaluations):
    slots = Matcher([ad(f'Name = {n}; Machine = "WN{n}"; Requirements = true') for n in range(1000)])
    job = ad("Requirements = " + " || ".join(f'(Machine == "wn{n}")' for n in range(0, 900, 3)))
    assert matched(slots, job) == [str(n) for n in range(0, 900, 3)]
    assert evaluations() < 10


def test_one_slot_settles_it_where_each_pair_needs_the_library(monkeypatch, evaluations):
    monkeypatch.setattr(conditions, "_ALLOWANCE", -1)
    start = "Requirements = ToDie - TARGET.Mins * 60 > 0"
    room = Room([Slot.from_ad(ad(f'Name = "{n:03}"; ToDie = {600 + n}; {start}')) for n in range(300)])
    fit = room.first_fit(ad("Mins = 10; Requirements = true"))
    assert (fit.now, fit.is_whole) == (0b10, False)
    assert evaluations() < 10
    assert room.first_fit(ad("Mins = 20; Requirements = true")) == (0, 0, True)


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 10**9), st.booleans())))
def test_sums_and_machines_of_a_set_of_slots(slots):
    slots.sort()
    chosen = slot_set((place for place, slot in enumerate(slots) if slot[2]), len(slots))
    amounts, picked = Amounts([amount for _, amount, _ in slots]), [amount for _, amount, is_in in slots if is_in]
    assert amounts.total(chosen) == sum(picked)
    assert amounts.most(chosen) == max(picked, default=0)
    machines, names = (
        Machines([name for name, _, _ in slots]).of(chosen),
        sorted({slot[0] for slot in slots if slot[2]}),
    )
    assert list(machines) == names
    assert len(machines) == len(names)
    assert machines[:2] == names[:2]


def test_slots_now_and_when_empty():
    limits = "Requirements = START && WithinResourceLimits; WithinResourceLimits = TARGET.RequestMemory <= Memory"
    states = [
        'State = "Unclaimed"; Memory = 900; TotalSlotMemory = 1000; Start = true',
        'State = "Unclaimed"; Memory = 10; TotalSlotMemory = 1000; Start = true',
        'State = "Claimed"; Memory = 990; DynamicSlot = true; Start = true',
        'State = "Preempting"; Memory = 1000; Start = JobId is undefined; JobId = "1.0"; Requirements = false',
        'State = "Unclaimed"; Memory = 1000; Start = false; PoolopsClosed = true',
        'State = "Drained"; Memory = 1000; Start = true; Requirements = false',
    ]
    room = Room([Slot.from_ad(ad(f"Name = {number}; {limits}; {state}")) for number, state in enumerate(states)])
    fit = room.fit(ad("RequestMemory = 500; Requirements = true"))
    found = [
        [ad["name"] for ad in room.empty.members(slots)]
        for slots in (fit.now, fit.empty & room.open, fit.empty & room.closed)
    ]
    assert found == [["0"], ["0", "1", "3"], ["4", "5"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A = random(2) == 5", None),
        ("A = false && random(2) == 1", False),
        ('A = userMap("m", "x") =?= "y" || B; B = true', True),
        ("A = A + 1", False),
        ("; ".join(["A = B0 > 0", *(f"B{n} = strcat(B{n + 1}, B{n + 1}, TARGET.x)" for n in range(60))]), None),
    ],
)
def test_what_cannot_be_known_is_not_guessed(text, expected):
    assert holds("MY.A", ad(text)) is expected


def test_a_clause_that_cannot_be_known_counts_as_met():
    slots = Matcher([ad("Name = 1; Requirements = TARGET.SubmitterUserPrio < 100 && random(2) == 1")])
    assert matched(slots, ad("Requirements = true")) == ["1"]
    assert evaluation.number("a", ad("A = random(5)")) is None


def test_only_a_plain_expression_is_filled():
    job = ad("RequestMemory = 2 * Size; Size = 8; Needs = [Memory = 1]; Memory = 5")
    assert filled("TARGET.Memory >= RequestMemory", job) == "TARGET.Memory >= (16)"
    assert filled("Memory >= Needs.Memory", job) == UNKNOWN


def test_a_cycle_matches_nothing_on_whole_ads():
    assert not evaluation.match_of_whole_ads(whole("Requirements = A; A = A"), whole("Requirements = true"))
