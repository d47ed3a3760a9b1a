"""Real DAGs. The truth is how tests/recordings/stories.py built them."""

import os

import pytest

from plugins.module_utils._model import dag

from .test_stories import edit_anywhere

AP1 = "ap1@pool.test"


@pytest.fixture
def pool(replay):
    return replay("stories", "tickets")


def story_of(pool, name):
    [story] = pool.call("job_analysis_info", ids=[pool.truth["dags"][name]], schedds=[AP1])["stories"]
    return story


def nodes_of(story, key="state"):
    return {node["name"]: node[key] for node in story["dag"]["nodes"]}


def with_files(pool, name, folder):
    """As on the access point."""
    for file, text in pool.truth["dag_files"].items():
        (folder / file).write_text(text)
    cluster = pool.truth["dags"][name]
    ad = edit_anywhere(pool, cluster, UserLog=f'"{folder}/{name}.dag.dagman.log"')
    written = ad.get("CompletionDate") or pool.now
    os.utime(folder / f"{name}.dag.dagman.out", (written, written))


def test_from_anywhere_the_failed_and_held_nodes_are_named_with_their_causes(pool):
    story = story_of(pool, "stuck")
    assert nodes_of(story) == {"fit": "failed", "merge": "held", "huge": "idle"}
    assert "exit code 3" in nodes_of(story, "cause")["fit"]
    assert "calib.db" in nodes_of(story, "cause")["merge"]
    assert "900,000 MB" in nodes_of(story, "cause")["huge"]
    assert story["dag"]["waiting"] + story["dag"]["futile"] == 3
    assert "is stuck, with 1 of 8 nodes done" in story["summary"]
    assert "1 failed node cannot be named" in story["missing"][0]


def test_on_the_access_point_dagmans_files_tell_the_rest(pool, tmp_path):
    with_files(pool, "stuck", tmp_path)
    story = story_of(pool, "stuck")
    assert "PRE script failed" in nodes_of(story, "cause")["checked"]
    assert nodes_of(story, "waiting") == {"fit": 2, "checked": 0, "merge": 1, "huge": None}
    assert story["missing"] == []


@pytest.mark.parametrize("kind", ["link", "pipe", "another run's"])
def test_a_file_that_is_not_dagmans_own_is_not_read(pool, tmp_path, kind):
    with_files(pool, "stuck", tmp_path)
    log = tmp_path / "stuck.dag.dagman.out"
    real = log.rename(tmp_path / "elsewhere")
    if kind == "link":
        log.symlink_to(real)
    elif kind == "pipe":
        os.mkfifo(log)
    else:
        os.utime(real.rename(log), (pool.now - 86400, pool.now - 86400))
    assert "checked" not in nodes_of(story_of(pool, "stuck"))


def test_a_dag_that_has_failed_says_how_to_go_on(pool, tmp_path):
    assert "failed.dag.rescueNNN" in story_of(pool, "failed")["advice"]
    with_files(pool, "failed", tmp_path)
    story = story_of(pool, "failed")
    assert "failed.dag.rescue001" in pool.truth["dag_files"]
    assert "failed.dag.rescue001" in story["advice"]
    assert "condor_submit_dag failed.dag" in story["advice"]
    assert "last of 2 tries" in nodes_of(story, "cause")["second"]


def test_a_throttle_that_binds(pool):
    story = story_of(pool, "throttled")
    assert story["dag"]["throttles"] == ["DAGMan_MaxJobs"]
    assert "holds back 2 ready nodes" in story["summary"]
    assert story["trouble"] is None


def test_a_sub_dags_nodes(pool):
    assert nodes_of(story_of(pool, "outer")) == {"part": "sub-DAG", "part/deep": "held"}


def test_a_node_names_its_dag(pool):
    ids = nodes_of(story_of(pool, "outer"), "id")
    [story] = pool.call("job_analysis_info", ids=[ids["part/deep"]], schedds=[AP1])["stories"]
    assert story["node_of"] == ids["part"]
    assert "the node deep of the DAG inner.dag" in story["summary"]


def test_a_node_that_is_tried_again_has_not_failed(pool):
    job = next(job for job, ad in pool.named(AP1).queue.items() if ad.get("DAGNodeName") == "huge")
    pool.edit_job(AP1, job, DAGNodeName='"fit"')
    assert nodes_of(story_of(pool, "stuck"))["fit"] == "idle"


def test_dag_files_with_spaces_and_quotes():
    assert dag.dag_files({"Arguments": "-p 0 -Dag my' 'a.dag -Dag 'it''s.dag' -dagman x"}) == ["my a.dag", "it's.dag"]


def test_the_nodes_that_depend_on_one_are_counted_once():
    lines = [*(f"JOB {name} x.sub" for name in "abcde"), "parent a child b c", "PARENT b c CHILD d"]
    assert dag.descendants("a", dag.parse_children(lines, 5)) == 3
    assert dag.parse_children([*lines, "SPLICE more more.dag"], 5) is None


def test_an_ad_that_lags_hides_no_throttle_and_no_failure(pool):
    fresh = {"DAG_NodesQueued": "0", "DAG_NodesFailed": "0", "DAG_NodesReady": "3", "DAG_AdUpdateTime": "QDate"}
    for name in ("throttled", "stuck"):
        pool.edit_job(AP1, f"{pool.truth['dags'][name]}.0", **fresh)
    assert "holds back 2 ready nodes" in story_of(pool, "throttled")["summary"]
    assert nodes_of(story_of(pool, "stuck"))["fit"] == "failed"
