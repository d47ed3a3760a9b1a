"""Today's code opens what the release stored in job ads, on nodes and on a search server."""

import pytest

from ...glideins import finish
from ...testbed import modules
from ...testbed.ansible import environment
from ...testbed.pool import Pool, wait_for
from ...testbed.watcher import watching
from .. import export, marks, watcher
from ..released import losses, recorded

MARKS = recorded("marks")


@pytest.fixture(scope="module")
def marked():
    """A pool, and a job for each mark. The selections by id name these jobs."""
    with Pool(("ap1",), startd=False) as pool:
        held = ("pending release", "resubmission")
        ads = {mark: {"JobStatus": "5" if mark in held else "1", "NumHolds": "3"} for mark in marks.TASKS}
        yield pool, {mark: f"{marks.submit_marked(pool, ad)}.0" for mark, ad in ads.items()}


@pytest.mark.parametrize("case", MARKS["hashes"])
def test_a_task_knows_its_released_hash(marked, case):
    """Each job is outside the selection, and has the mark of one task."""
    pool, jobs = marked
    for mark, (module, options) in marks.TASKS.items():
        common = f'v = 1; task = "{MARKS["hashes"][case][mark]}"; at = 4000000000'
        resubmit = ["PoolopsResubmit", f"[{common}; attempt = 1; holds = 3; raised = []]"]
        pending = ["PoolopsPending", f"[{common}]"]
        pool.tool("condor_qedit", jobs[mark], *(resubmit if mark == "resubmission" else pending))
        result = modules.call(module, environment(pool), check=True, **options, **marks.SELECTIONS[case])
        assert [job["id"] for job in result["jobs"]] == [jobs[mark]], (mark, result)


@pytest.mark.parametrize("module", MARKS["samples"])
def test_a_write_that_was_killed_under_the_release_is_finished(module):
    sample = MARKS["samples"][module]
    with Pool(("ap1",), startd=False) as pool:
        for job in sample["jobs"]:
            marks.submit_marked(pool, job["ad"])
        first, second = (modules.call(module, environment(pool), **sample["options"]) for _ in range(2))
        assert (first["failed"], first["changed"], second["changed"]) == (False, True, False), first
        assert marks.outcomes(pool) == [job["then"] for job in sample["jobs"]]


def test_a_node_that_the_release_closed_is_closed_and_opens():
    sample = recorded("closed_node")
    with Pool(("ap1",), config="STARTD.START = true") as pool:
        env = environment(pool, **pool.client_settings())
        (pool.folder / "config.d" / sample["name"]).write_text(sample["text"])
        pool.tool("condor_reconfig", "-startd")
        pool.wait_for_ad("-startd", "PoolopsClosed")
        asked, again = (modules.call("node", env, **options) for options in ({}, {"state": "closed"}))
        assert [(one["state"], one["reason"], one["changed"]) for one in (asked, again)] == [
            ("empty", sample["reason"], False)
        ] * 2
        assert (modules.call("node", env, state="open")["state"], list(pool.folder.glob("config.d/*"))) == ("open", [])
        pool.wait_until(pool.submit(), "JobStatus == 2")


def test_the_export_goes_on_from_released_documents_and_cursors(search, index):
    def shown(document):
        """What dashboards read. How the export remembers its runs is its own affair."""
        return {key: value for key, value in document.items() if not key.startswith(("runs.", "poolops."))}

    with Pool(("ap1",), startd=False) as pool:
        before = export.restore(recorded("export"), pool, search, index)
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


def test_the_search_sink_goes_on_from_a_released_checkpoint(search, index, tmp_path):
    sample = recorded("checkpoints")["after a rotation"]
    watcher.write_files(tmp_path, {**sample["journals"], "state/search.json": sample["checkpoint"]})
    flags = ["--search-url", search.url, "--search-backend", search.backend, "--search-index", index]

    def indexed():
        found = search.documents(f"{index}*")
        return len(found) >= len(sample["then"]) and list(found.values())

    with watching(tmp_path / "journal", tmp_path, *flags):
        events = wait_for(indexed, "the events")
    assert (list(losses(sample["then"], watcher.by_id(events))), len(events)) == ([], len(sample["then"]))
