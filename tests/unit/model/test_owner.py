"""Whom a name selects. The ClassAd library is the truth."""

import classad2
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._model.owner import Owner, labels, owners_constraint

NAMES = st.sampled_from(["kim", "Kim", "dan.ray", "ray", "kim@ad.example", "o'neil", "jürgen"])
DOMAINS = st.sampled_from(["ad.example", "pool.test"])
GROUPS = st.sampled_from(["", "physics.", "dan."])


@given(
    NAMES,
    DOMAINS,
    GROUPS,
    st.none() | NAMES,
    st.booleans(),
    GROUPS,
    NAMES,
    st.sampled_from(["", "@*", "@pool.test", "@ad.example"]),
)
def test_a_constraint_selects_a_job_by_its_spellings_and_no_others(
    name, domain, group, runs_as, declared, prefix, local, suffix
):
    job = {"Owner": name, "User": f"{name}@{domain}"}
    if runs_as:
        job["AccountingGroup"] = group + runs_as
    if runs_as and group and declared:
        job["AcctGroup"] = group[:-1]
    spellings = Owner.of(job["Owner"], job["User"]).spellings(job.get("AccountingGroup"), job.get("AcctGroup"))
    for entry in (prefix + local + suffix, *spellings):
        tree = classad2.parseOne(f"X = {owners_constraint([entry])}\n", classad2.Parser.Old).lookup("X")
        assert (tree.eval(classad2.ClassAd(job)) is True) == (entry in spellings), entry


def test_only_namesakes_are_called_in_full():
    people = [Owner("kim", "kim@a.example"), Owner("kim", "kim@b.example"), Owner("lee", "lee@a.example")]
    assert [labels(people)[one] for one in people] == ["kim@a.example", "kim@b.example", "lee"]


def test_the_case_of_a_domain_and_a_missing_user_make_no_second_person():
    spelled = [Owner.of("kim", "kim@a.example"), Owner.of("kim", "kim@A.EXAMPLE"), Owner.of("kim", None)]
    assert set(labels(spelled).values()) == {"kim"}
