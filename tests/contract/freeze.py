"""Record what a release offers. Run it in this checkout with the Python of an environment that has the release:

    git worktree add ../released COMMIT && make -C ../released .venv/.dev
    ../released/.venv/bin/python -m tests.contract.freeze [PART ...]

First set LATEST in released.py to the new release, and delete the parts of the one before that are no stored format.
Never run it with today's code to make a test pass: the files say what users already rely on.
"""

import itertools
import json
import os
import sys
import tempfile
import time
from pathlib import Path

from ..glideins import finish
from ..journals import NOW, header, life
from ..testbed import modules
from ..testbed.ansible import environment, task
from ..testbed.interference import interfere, kill
from ..testbed.pool import Pool, wait_for
from ..testbed.returns import COLLECTION
from ..testbed.search import OpenSearch
from ..testbed.watcher import watching
from . import changes, commands, export, host_state, interface, marks, results, runbook_variables, watcher
from .released import LATEST


def _runbooks(_folder):
    from ansible_collections.poolops.htcondor.plugins.plugin_utils._runbook_variables import variables_of

    def answer(name, kind):
        by_type = {"bool": True, "int": 7, "float": 1.5, "dict": {"a": 1}, "path": f"/{name}", "list": [f"/{name}"]}
        return (kind.choices or [by_type.get(kind.type, name)])[-1]

    answers = {one.name: answer(one.name, one.declared.kind) for one in variables_of(runbook_variables.SETS)}
    sets = runbook_variables.options_by_set(answers)
    return {"variables": runbook_variables.documented(), "answers": answers, "sets": sets}


def _watcher(folder):
    journals = watcher.journals_of_every_event()
    return {"command_line": watcher.command_line(), "journals": journals, "events": watcher.events(folder, journals)}


def _checkpoints(folder):
    """One watcher is stopped before its first event; one after a rotation, with a host that is nearly a black hole."""
    samples = {}
    for name in ("before the first event", "after a rotation"):
        home = folder / name
        home.mkdir()
        journal, file = home / "journal", home / "events"
        journal.write_text(header(1) + life(30, host="wn2.example.org"))
        with watching(journal, home, "--file", file):
            if name == "after a rotation":
                with journal.open("a") as growing:
                    growing.write(watcher.bad_ends(range(1, 6)))
                (home / "next").write_text(header(2) + watcher.bad_ends(range(6, 8)))
                journal.rename(home / "journal.1")
                (home / "next").rename(journal)
                watcher.delivered(file, "7.0")
        file.unlink(missing_ok=True)
        with journal.open("a") as growing:
            growing.write(watcher.bad_ends(range(8, 11)) + life(31, host="wn2.example.org", at=NOW + 20))
        files = {path.name: path.read_text() for path in home.glob("journal*")}
        checkpoint = (home / "state/file.json").read_text()
        with watching(journal, home, "--file", file):
            rest = watcher.by_id(watcher.delivered(file, "31.0"))
        samples[name] = {"journals": files, "checkpoint": checkpoint, "then": rest}
    return samples


def _hashes():
    """This calls into the release, to spare killing a task for each. The tests check the hashes from outside."""
    from ansible_collections.poolops.htcondor.plugins.module_utils._declare.options import parse_request
    from ansible_collections.poolops.htcondor.plugins.module_utils._services.select.selection import (
        Selection,
        SelectionOptions,
    )

    selections = {case: Selection.of(parse_request(SelectionOptions, one)) for case, one in marks.SELECTIONS.items()}
    return {
        case: {mark: selection.fingerprint(*hashed) for mark, hashed in marks.HASHED.items()}
        for case, selection in selections.items()
    }


def _marks(_folder):
    """Each task is killed before each of its writes, and run again."""
    kept = ("EnteredCurrentStatus", "NumHolds", "HoldReason", "HoldReasonCode", "HoldReasonSubCode", "PoolopsResubmit")
    samples = {}
    with Pool(("ap1",)) as pool:
        env = environment(pool)
        for module, case in marks.INTERRUPTED.items():
            jobs = []
            for write in itertools.count(1):
                clusters = [pool.submit(description) for description in case["jobs"]]
                if module == "job_resubmit":
                    pool.wait_until(clusters[0], "NumJobStarts == 1")
                if interfere(task(module, **case["options"]), env, before_write=write, meanwhile=kill) is None:
                    break
                ads = [pool.tool("condor_q", "-long", cluster).strip().splitlines() for cluster in clusters]
                assert not modules.call(module, env, **case["options"])["failed"]
                for lines, outcome in zip(ads, marks.outcomes(pool), strict=True):
                    ad = dict(line.split(" = ", 1) for line in lines)
                    if "poolops" in str({name: ad[name] for name in (*kept, "PoolopsPending") if name in ad}).lower():
                        names = [name for name in (*kept, *marks.OUTCOME) if name in ad]
                        jobs.append({"killed before write": write, "ad": {n: ad[n] for n in names}, "then": outcome})
                pool.clear()
            pool.clear()
            samples[module] = {"options": case["options"], "jobs": jobs}
    return {"hashes": _hashes(), "samples": samples}


def _closed_node(_folder):
    options = {"reason": 'Disk "b" #2 $(START) é\\', "closed_by": "kim on cm", "canary_user": "bob@pool.test"}
    with Pool(("ap1",), config="STARTD.START = true") as pool:
        closed = modules.call("node", environment(pool, **pool.client_settings()), state="closed", **options)
        assert not closed["failed"], closed
        [path] = (pool.folder / "config.d").glob("*.conf")
        return {**options, "name": path.name, "text": path.read_text()}


def _export(_folder):
    """A job that really ran, and two glideins with made-up runs, of which one has gone since."""
    with OpenSearch() as search, Pool(("ap1",)) as pool:
        started = int(time.time()) - 3000
        gone = export.SLOT.replace("glidein_1", "glidein_2")
        pool.wait_until_gone(f"ClusterId == {pool.submit('arguments = 2')}")
        wait_for(lambda: pool.jobs("JobStatus == 4", tool="condor_history"), "the job's record")
        for slot in (export.SLOT, gone):
            export.advertise(pool, slot, started)
        finish(pool, [(export.SLOT, started + 100, 500), (export.SLOT, started + 2000, 700), (gone, started + 50, 60)])
        assert export.export(pool, search, export.INDEX)["counts"]["new_runs"] == 4
        return export.save(pool, search)


def _results(folder):
    def fresh():
        return Path(tempfile.mkdtemp(dir=folder))

    with results.scene() as (pool, reach):
        names = [*results.calls(pool, reach, fresh()), "watcher_program"]
        shapes = {name: results.module_shape(name, pool, reach, fresh()) for name in names}
        runbooks = [path.stem for path in COLLECTION.glob("playbooks/*.yml") if path.stem != "export_status"]
        stats = {name: results.runbook_stats(name, pool, fresh()) for name in runbooks}
        others = {"lookups": results.lookup_shapes(pool), "inventory": results.inventory_shape(pool, fresh())}
        others |= {"metrics": commands.metrics(pool), "exit codes": commands.exit_codes(pool, reach)}
        with OpenSearch() as search:
            answers = results.search_answers(search, "other")
            stats["export_status"] = results.runbook_stats("export_status", pool, fresh(), **answers)
            shapes["status_export"] = results.export_shape(pool, reach, search, "status")
    return {"modules": shapes, "set_stats": stats, **others}


PARTS = {
    "interface": lambda _folder: interface.observe(),
    "commands": lambda _folder: commands.offered(),
    "runbooks": _runbooks,
    "watcher": _watcher,
    "checkpoints": _checkpoints,
    "marks": _marks,
    "closed_node": _closed_node,
    "host_state": lambda _folder: host_state.save(),
    "changes": changes.save,
    "plans": lambda _folder: changes.save_plans(),
    "export": _export,
    "results": _results,
}


def _layout(value, depth=0):
    """JSON with one fact on each line."""
    short = json.dumps(value, sort_keys=True)
    if len(short) <= 100 or not isinstance(value, dict | list):
        return short
    pad = " " * (depth + 1)
    if isinstance(value, list):
        return "[\n" + ",\n".join(pad + _layout(one, depth + 1) for one in value) + f"\n{pad[1:]}]"
    lines = [f"{pad}{json.dumps(key)}: {_layout(value[key], depth + 1)}" for key in sorted(value)]
    return "{\n" + ",\n".join(lines) + f"\n{pad[1:]}}}"


if __name__ == "__main__":
    if (COLLECTION / "plugins").resolve().is_relative_to(Path(__file__).resolve().parents[2]):
        sys.exit(__doc__)
    os.makedirs(LATEST, exist_ok=True)
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            (LATEST / f"{part}.json").write_text(_layout(PARTS[part](Path(scratch))) + "\n")
        print(f"recorded {part}", flush=True)
