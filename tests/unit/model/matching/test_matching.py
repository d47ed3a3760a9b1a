"""Our evaluation and matching, against the ClassAd library's own on whole ads."""

import classad2
import htcondor2  # noqa: F401 - it gives the library HTCondor's functions
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._model.classad import evaluation
from plugins.module_utils._model.classad.evaluation import filled, truth
from plugins.module_utils._model.classad.expressions import texts_of
from plugins.module_utils._model.classad.syntax import operands
from plugins.module_utils._model.matching.matcher import Matcher
from plugins.module_utils._model.matching.room import Room
from plugins.module_utils._model.slot import Slot

VALUES = st.sampled_from(["0", "1", "2", "-1", "1.5", "true", "undefined", '"a"', '"A && (b"', r'"q\" || MY.N"'])


def expressions(names):
    references = st.builds("{}{}".format, st.sampled_from(["MY.", "TARGET.", "target."]), st.sampled_from(names))
    operators = st.sampled_from([">=", "<=", "<", ">", "==", "=?=", "=!=", "+", "&&", "&&", "||"])
    return st.recursive(
        VALUES | references,
        lambda inner: (
            st.builds("{} {} {}".format, inner, operators, inner)
            | st.builds("({})".format, inner)
            | st.builds("!({})".format, inner)
            | st.builds("({} ? {} : {})".format, inner, inner, inner)
            | st.builds("{} ? {} : {}".format, inner, inner, inner)
            | st.builds('stringListMember("a", {})'.format, inner)
            | st.builds("([ N = {} ].N =?= 1)".format, VALUES)
        ),
        max_leaves=6,
    )


ADS = st.fixed_dictionaries({"Requirements": expressions(["N", "M", "K"])}, optional={"N": VALUES, "M": VALUES}).map(
    lambda texts: classad2.ClassAd(f"[ K = MY.N; {'; '.join(f'{name} = {text}' for name, text in texts.items())} ]")
)


def ad(text):
    return texts_of(classad2.ClassAd(f"[ {text} ]"))


def matched(slots, job):
    return [slot["name"] for slot in slots.members(slots.matching(job))]


@settings(max_examples=600)
@given(st.lists(ADS, min_size=1, max_size=3), st.lists(ADS, max_size=5))
def test_matching_equals_the_librarys_for_every_pair(jobs, machines):
    slots = Matcher([{**texts_of(machine), "name": str(number)} for number, machine in enumerate(machines)])
    for job in jobs:
        expected = [str(number) for number, machine in enumerate(machines) if job.symmetricMatch(machine)]
        assert matched(slots, texts_of(job)) == expected


@given(ADS)
def test_an_expression_is_true_when_all_its_clauses_are(whole):
    texts = texts_of(whole)
    clauses = operands(texts["requirements"], "&&")
    assert all(truth(filled(clause, texts)) for clause in clauses) == classad2.ClassAd().matches(whole)


def test_a_bare_name_is_the_ads_own_or_else_the_other_sides():
    slots = Matcher([ad(f'Name = {n}; Memory = {n}; Site = "a"; Requirements = Owner == "x"') for n in (1, 2)])
    assert matched(slots, ad('Owner = "x"; Site = "b"; Requirements = Memory > 1 && Site == "b"')) == ["2"]
    assert matched(slots, ad('Owner = "y"; Requirements = true')) == []


def test_each_distinct_kind_is_evaluated_once(monkeypatch):
    start = "(TARGET.RequestDisk - 0) <= MY.Disk && TARGET.Owner != MY.Banned"
    machines = [
        ad(f'Name = {n}; Disk = {n}; OS = "os{n % 3}"; Banned = "u{n % 2}"; Requirements = {start}') for n in range(300)
    ]
    required = 'TARGET.OS == "os1" && (TARGET.OS == "new" || (TARGET.Disk >= RequestDisk))'
    jobs = [ad(f'RequestDisk = {n}; Owner = "u{n % 2}"; Requirements = {required}') for n in range(300)]
    slots, evaluated = Matcher(machines), []
    monkeypatch.setattr(
        "plugins.module_utils._model.matching.matcher.truth", lambda text: evaluated.append(text) or truth(text)
    )
    assert [matched(slots, job) for job in jobs][280] == ["283", "289", "295"]
    assert len(evaluated) == 3 * 3 + 2 * 2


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
    assert truth(filled("MY.A", ad(text))) is expected


def test_a_clause_that_cannot_be_known_counts_as_met():
    slots = Matcher([ad("Name = 1; Requirements = TARGET.SubmitterUserPrio < 100 && random(2) == 1")])
    assert matched(slots, ad("Requirements = true")) == ["1"]
    assert evaluation.number("a", ad("A = random(5)")) is None
