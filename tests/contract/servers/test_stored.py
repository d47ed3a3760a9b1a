"""Today's code opens what each release stored in job ads, in its change log, on hosts and on a search server."""

import contextlib

import pytest

from ...glideins import finish
from ...testbed import modules
from ...testbed.ansible import environment
from ...testbed.command import as_json
from ...testbed.pool import Pool, wait_for
from ...testbed.programs import TestbedError
from ...testbed.watcher import watching
from .. import changes, export, host_state, marks, watcher
from ..released import cases, losses, stored

HASHES = cases({release: marked["hashes"] for release, marked in stored("marks").items()})
KILLED = cases({release: marked["samples"] for release, marked in stored("marks").items()})
PLANS = cases(stored("plans"))


def each(samples):
    return pytest.mark.parametrize("sample", samples.values(), ids=samples.keys())


@pytest.fixture(scope="module")
def marked():
    """A pool, and a job for each mark. The selections by id name these jobs."""
    with Pool(("ap1",), startd=False) as pool:
        held = ("pending release", "resubmission")
        ads = {mark: {"JobStatus": "5" if mark in held else "1", "NumHolds": "3"} for mark in marks.TASKS}
        yield pool, {mark: f"{marks.submit_marked(pool, ad)}.0" for mark, ad in ads.items()}


@each(HASHES)
def test_a_task_knows_its_released_hash(marked, sample):
    """Each job is outside the selection, and has the mark of one task."""
    (pool, jobs), (case, hashes) = marked, sample
    for mark, (module, options) in marks.TASKS.items():
        common = f'v = 1; task = "{hashes[mark]}"; at = 4000000000'
        resubmit = ["PoolopsResubmit", f"[{common}; attempt = 1; holds = 3; raised = []]"]
        pending = ["PoolopsPending", f"[{common}]"]
        pool.tool("condor_qedit", jobs[mark], *(resubmit if mark == "resubmission" else pending))
        result = modules.call(module, environment(pool), check=True, **options, **marks.SELECTIONS[case])
        assert [job["id"] for job in result["jobs"]] == [jobs[mark]], (mark, result)


@each(KILLED)
def test_a_write_that_was_killed_under_the_release_is_finished(sample):
    module, sample = sample
    with Pool(("ap1",), startd=False) as pool:
        for job in sample["jobs"]:
            marks.submit_marked(pool, job["ad"])
        first, second = (modules.call(module, environment(pool), **sample["options"]) for _ in range(2))
        assert (first["failed"], first["changed"], second["changed"]) == (False, True, False), first
        assert marks.outcomes(pool) == [job["then"] for job in sample["jobs"]]


@each(stored("changes"))
def test_released_changes_are_listed_and_undone(sample, tmp_path):
    with Pool(("ap1",), config=changes.NEGOTIATOR) as pool:
        changes.prepare(pool)
        changes.make_by_hand(pool)
        assert changes.state(pool) == sample["after"]
        changes.restore(sample, pool, tmp_path / "changes")
        env = environment(pool, POOLOPS_CHANGE_LOG=tmp_path / "changes", POOLOPS_CHANGE_LOG_KEEP="10000d")
        listed = as_json("changes", env=env)["changes"]
        assert [one["id"] for one in listed] == [one["id"] for one in sample["listed"]]
        for old, new in zip(sample["listed"], listed, strict=True):
            # The summary is for people.
            assert list(losses({key: old[key] for key in old.keys() - {"summary"}}, new)) == []
        as_json("undo", "--yes", env=env)
        assert changes.state(pool) == {**sample["after"], "share": sample["before"]["share"]}
        for name in ("release", "hold", "edit"):
            as_json("undo", sample["ids"][name], "--yes", env=env)
        assert changes.state(pool) == sample["before"]


@pytest.fixture(scope="module")
def planned():
    """The jobs for which the plans were made, and some that came later."""
    with Pool(("ap1",), startd=False) as pool:
        changes.fill(pool)
        changes.fill(pool)
        yield pool


@each(PLANS)
def test_a_released_plan_binds_a_write_to_its_jobs(planned, sample):
    name, approved = sample
    module, options = changes.PLANS[name]
    assert set(changes.changed_by(planned, module, **options)[1]) > set(approved["jobs"])
    assert changes.changed_by(planned, module, plan=approved["plan"], **options)[1] == approved["jobs"]


@each(stored("host_state"))
def test_a_host_knows_its_released_restarts_and_its_earlier_text(sample):
    with Pool(("ap1",)) as pool:
        host_state.restore(sample, pool)
        restored = host_state.configure(pool, state="restored")
        assert (pool.folder / "config.d" / host_state.NAME).read_text() == sample["confirmed"]
        assert pool.tool("condor_config_val", "-negotiator", "MATLAB_LIMIT").strip() == "10"
        assert restored["needs_restart"] == sample["needs_restart"]
        # A file that a release wrote is still taken for ours.
        assert host_state.configure(pool, settings=host_state.PROVISIONAL, check=True)["changed"]


@each(stored("closed_node"))
def test_a_node_that_the_release_closed_is_closed_and_opens(sample):
    with Pool(("ap1",), config="STARTD.START = true") as pool:
        env = environment(pool, **pool.client_settings())
        (pool.folder / "config.d" / sample["name"]).write_text(sample["text"])
        pool.tool("condor_reconfig", "-startd")
        pool.wait_for_ad("-startd", "PoolopsClosed")
        closing = {"state": "closed", **{key: sample[key] for key in sample.keys() & {"canary_user"}}}
        asked, again = (modules.call("node", env, **options) for options in ({}, closing))
        assert asked["closed_by"] == sample.get("closed_by")
        assert [(one["state"], one["reason"], one["changed"]) for one in (asked, again)] == [
            ("empty", sample["reason"], False)
        ] * 2
        assert modules.call("node", env, state="open")["state"] == "open"
        assert [path for path in pool.folder.glob("config.d/*") if path.is_file()] == []
        pool.wait_until(pool.submit(), "JobStatus == 2")


@each(stored("export"))
def test_the_export_goes_on_from_released_documents_and_cursors(search, index, sample):
    def shown(document):
        """What dashboards read. How the export remembers its runs is its own affair."""
        return {key: value for key, value in document.items() if not key.startswith(("runs.", "poolops."))}

    with Pool(("ap1",), startd=False) as pool:
        before = export.restore(sample, pool, search, index)
        [cursor] = before[f"{index}_cursors"].values()
        [key] = [key for key in before[index] if key.endswith(export.SLOT)]
        export.advertise(pool, export.SLOT, int(key.partition("-")[0]))
        # With `after` at one second, only the cursor leads to this run.
        [job] = finish(pool, [(export.SLOT, cursor["cursor"]["time"] - 99, 100)])
        first = export.export(pool, search, index, after=1)
        assert (first["counts"]["new_runs"], first["counts"]["created"], first["truncated"]) == (1, 0, [])
        # Without cursors all runs are read again, and the documents must know those that they have counted.
        search("DELETE", f"{index}_cursors")
        again = export.export(pool, search, index, after="10000d")
        assert (again["counts"]["runs"], again["counts"]["new_runs"]) == (5, 0)
    after = search.documents(index)
    old, new = shown(before[index].pop(key)), after.pop(key)
    growing = ("claims.finished.", "occupancy.", "duration", "LastHeardFrom")
    assert list(losses({name: old[name] for name in old if not name.startswith(growing)}, new)) == []
    assert (old.keys() - new.keys(), job in new["jobs.finished"]) == (set(), True)
    assert (old["claims.finished.Cpus"], new["claims.finished.Cpus"]) == (2 * 1200, 2 * 1300)
    assert list(losses({key: shown(document) for key, document in before[index].items()}, after)) == []
    assert list(losses(before[f"{index}_snapshots"], search.documents(f"{index}_snapshots"))) == []
    runs = search.documents(f"{index}_runs")
    assert list(losses(before.get(f"{index}_runs", {}), runs)) == []
    assert len(runs) == 5


@each({release: samples["after a rotation"] for release, samples in stored("checkpoints").items()})
def test_the_search_sink_goes_on_from_a_released_checkpoint(search, index, tmp_path, sample):
    watcher.write_files(tmp_path, {**sample["journals"], "state/search.json": sample["checkpoint"]})
    flags = ["--search-url", search.url, "--search-backend", search.backend, "--search-index", index]

    def indexed():
        with contextlib.suppress(TestbedError):  # The server cannot search an index in the moment after it is made.
            found = search.documents(f"{index}*")
            return len(found) >= len(sample["then"]) and list(found.values())

    with watching(tmp_path / "journal", tmp_path, *flags):
        events = wait_for(indexed, "the events")
    assert (list(losses(sample["then"], watcher.by_id(events))), len(events)) == ([], len(sample["then"]))
