import classad2
import htcondor2  # noqa: F401 - it gives the library HTCondor's functions
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._model.job.id_sets import LAST_PROC, among, exactly, merged
from plugins.module_utils._model.job.ids import given_ids

QUEUE = [(cluster, proc) for cluster in (*range(1, 25), 2_000_000_000) for proc in (*range(6), 9, 299, 300, 301)]
ADS = {job: classad2.ClassAd({"ClusterId": job[0], "ProcId": job[1]}) for job in QUEUE}


def picked(constraint):
    tree = classad2.ExprTree(constraint)
    return {job for job, ad in ADS.items() if tree.eval(ad) is True}


@given(st.sets(st.sampled_from(QUEUE), max_size=80))
def test_a_constraint_picks_exactly_its_ids(ids):
    assert picked(exactly(ids)) == ids


@given(
    st.lists(st.tuples(st.integers(1, 24), st.sampled_from([(0, LAST_PROC), (2, 300), (1, 1), (3, 5)])), max_size=30)
)
def test_whole_clusters_and_long_runs_beside_single_jobs(spans):
    expected = {
        job for job in QUEUE for cluster, (first, last) in spans if job[0] == cluster and first <= job[1] <= last
    }
    assert picked(among(merged((cluster, *procs) for cluster, procs in spans))) == expected


@given(st.sets(st.sampled_from(QUEUE), max_size=30), st.sets(st.integers(1, 24), max_size=12))
def test_given_ids_are_jobs_and_whole_clusters(ids, clusters):
    found = given_ids([*(f"{cluster}.{proc}" for cluster, proc in ids), *clusters])
    assert picked(found.constraint) == picked(found.hashed) == ids | {job for job in QUEUE if job[0] in clusters}


def test_scattered_ids_take_a_few_characters_each():
    assert len(exactly((7, proc) for proc in range(0, 15000, 3))) < 12 * 5000


def test_a_higher_proc_is_not_taken_for_a_job_of_a_later_cluster():
    ids = {(cluster, proc) for cluster in range(1, 25) for proc in (0, 2)}
    assert picked(exactly(ids)) == ids
