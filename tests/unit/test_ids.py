import classad2
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._jobs.ids import JobId, given_ids_constraint, ids_constraint

QUEUE = [JobId(cluster, proc) for cluster in range(1, 6) for proc in range(12)]


def picked(constraint):
    tree = classad2.ExprTree(constraint)
    return {job for job in QUEUE if tree.eval(classad2.ClassAd({"ClusterId": job.cluster, "ProcId": job.proc}))}


@given(st.sets(st.sampled_from(QUEUE)))
def test_a_constraint_picks_exactly_its_ids(ids):
    assert picked(ids_constraint(ids)) == ids


@given(st.sets(st.sampled_from(QUEUE)), st.sets(st.integers(1, 5), max_size=2))
def test_given_ids_are_jobs_and_whole_clusters(ids, clusters):
    expected = ids | {job for job in QUEUE if job.cluster in clusters}
    assert picked(given_ids_constraint([*map(str, ids), *clusters])) == expected
