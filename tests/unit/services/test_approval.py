"""A check run's `plan` bounds the real run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._model.job.id_sets import merged
from plugins.module_utils._services.write.approval import Approval

from .test_writes import WRITES, outcomes, written_to

IDS = st.sets(st.tuples(st.sampled_from([1, 2, 3, 2_000_000_000]), st.integers(0, 12)))


def approval(*each):
    return Approval("request", {"ap1": [merged((cluster, proc, proc) for cluster, proc in ids) for ids in each]})


@given(IDS, IDS, IDS)
def test_a_plan_has_exactly_its_jobs(first, second, others):
    plan = Approval.parse(approval(first, second - first).text())
    for job in first | second | others:
        assert plan.operation_for("ap1", job) == (0 if job in first else 1 if job in second else None)
        assert plan.operation_for("ap2", job) is None
    assert plan.count() == len(first | second)


def test_a_plan_is_short_survives_wrapping_and_is_refused_when_cut():
    text = approval([(7, proc) for proc in range(0, 300_000, 3)]).text()
    assert len(text) < 2000
    assert Approval.parse(f' "{text[:50]}\n  {text[50:]}"\n') == Approval.parse(text)
    for length in range(len(text)):
        with pytest.raises(InputError, match=r"is no plan|cut short"):
            Approval.parse(text[:length])


@pytest.mark.parametrize("module", WRITES)
def test_newcomers_are_left_and_counted(paper, module):
    paper.add(count=3)
    options = {"owners": "alice", **WRITES[module]}
    plan = paper.call(module, check=True, **options)["plan"]
    paper.leave("1.1")
    late = paper.add()
    result = paper.call(module, plan=plan, **options)
    assert outcomes(result) == {"1.0": "changed", "1.2": "changed", late: "skipped"}
    assert (written_to(paper), result["newcomers"], result["missing"]) == ({"1.0", "1.2"}, 1, 1)


def test_a_cluster_that_is_named_whole_takes_its_newcomers(paper):
    paper.add(count=2)
    paper.add(count=2)
    late = {job: paper.queue.pop(job) for job in ("1.1", "3.1")}
    options = {"ids": "1, 3.0-9", "state": "released"}
    plan = paper.call("job", check=True, **options)["plan"]
    paper.queue.update(late)
    assert (paper.call("job", plan=plan, **options)["newcomers"], written_to(paper)) == (1, {"1.0", "1.1", "3.0"})


def test_a_job_that_has_come_under_another_rule_is_left(paper):
    job = paper.add(Bad="false")
    rules = [{"constraint": "Bad", "action": "remove"}, {"constraint": "true", "action": "release"}]
    plan = paper.call("job_triage", check=True, rules=rules)["plan"]
    paper.queue[job]["Bad"] = True
    assert (paper.call("job_triage", rules=rules, plan=plan)["newcomers"], paper.writes) == (1, [])


def test_only_the_jobs_whose_turn_was_shown_are_approved(paper):
    paper.add(count=3)
    options = {"status": "held", "state": "released"}
    turns = paper.call("job", check=True, max_jobs=2, on_max_jobs="take_turns", **options)["plan"]
    refused = paper.call("job", check=True, max_jobs=2, **options)["plan"]
    assert paper.call("job", plan=refused, **options)["counts"]["changed"] == 0
    assert paper.call("job", plan=turns, **options)["counts"]["changed"] == 2


@pytest.mark.parametrize(
    ("module", "other"),
    [
        ("job", {"state": "absent"}),
        ("job", {"attributes": {"A": 2}}),
        ("job", {"status": "held"}),
        ("job", {"reason": "another"}),
        ("job_resubmit", {"add_sites": "T2_B"}),
        ("job_resubmit", {"raise_requests": {"RequestMemory": 2}}),
        ("job_triage", {"rules": [{"hold_codes": [1], "action": "release"}]}),
        ("job_triage", {"rules": [{"owners": "bob", "action": "leave"}, *WRITES["job_triage"]["rules"]]}),
    ],
)
def test_a_plan_holds_only_for_its_request(paper, module, other):
    paper.add()
    options = {"owners": "alice", **WRITES[module]}
    plan = paper.call(module, check=True, **options)["plan"]
    result = paper.call(module, plan=plan, **{**options, **other})
    assert ("plan: was made for another selection or another change" in result["msg"], paper.writes) == (True, [])


@pytest.mark.parametrize("plan", [None, "", "yes"])
def test_a_variable_that_holds_no_plan_does_not_lift_the_bound(paper, plan):
    paper.add()
    result = paper.call("job", owners="alice", plan=plan, **WRITES["job"])
    assert (result["msg"].startswith("plan: is n"), paper.writes) == (True, [])
