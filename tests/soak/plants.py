"""Faults to plant in a copy of the product, each with the check that must notice it."""

import shutil

from ..testbed.programs import CHECKOUT

# The check's name, the file under plugins/module_utils, the right text and the wrong one
PLANTS = {
    "a write strays to another user's job": (
        "bystanders",
        "_ops/jobs/states.py",
        "        return self._selection.constraint(unfinished)",
        '        return f"({self._selection.constraint(unfinished)}) || ClusterId == 8 && ProcId == 0"',
    ),
    "a request is raised twice for one hold": (
        "raises",
        "_ops/jobs/resubmit/raising.py",
        "math.ceil(floor * self.factor)",
        "math.ceil(floor * self.factor * self.factor)",
    ),
    "a restart leaves the job held": (
        "restarts",
        "_ops/jobs/resubmit/resubmit.py",
        "[job.id for job in still_held]",
        "[job.id for job in still_held if _found_held(job) and job.number('HoldReasonSubCode') != 7001]",
    ),
    "a result is silent about some of its jobs": (
        "results",
        "_services/write/operation.py",
        '"outcome": self.outcome}',
        '"outcome": "unchanged" if str(job.id).endswith(("3", "4", "5")) else self.outcome}',
    ),
    "the watcher drops releases": (
        "events",
        "_io/journal/queue.py",
        ' and number(b"holdreasoncode", job, cluster) == SPOOLING_INPUT:',
        ":",
    ),
    "a run is added to its slot twice": (
        "runs",
        "_ops/export/life.py",
        "fields[key] += run.seconds * request",
        "fields[key] += 2 * run.seconds * request",
    ),
    "APEL's existing records are overlooked": (
        "accounting",
        "_ops/apel/records.py",
        "        for path in paths:\n            self._load(",
        "        for path in []:\n            self._load(",
    ),
    "a job that fits no slot is called ready": (
        "verdicts",
        "_ops/diagnose/why/groups.py",
        '"verdict": finding.check,',
        '"verdict": finding.check.replace("never_matches", "ready"),',
    ),
    "a run is charged half": (
        "usage",
        "_ops/query/usage/ledger.py",
        "sums.cores += all_cores",
        "sums.cores += all_cores / 2",
    ),
    "the scratch folders of killed runs stay": (
        "leftovers",
        "_base/files.py",
        "            _remove_unused(path)",
        "            pass",
    ),
}


def planted(folder):
    """The environment in which the command runs from a copy that has all these faults."""
    copy = folder / "ansible_collections/poolops/htcondor"
    for part in ("plugins", "cli"):
        shutil.copytree(CHECKOUT / part, copy / part, ignore=shutil.ignore_patterns("__pycache__"))
    for _, file, right, wrong in PLANTS.values():
        path = copy / "plugins/module_utils" / file
        source = path.read_text()
        if source.count(right) != 1:
            raise SystemExit(f"{file} no longer has {right!r} once; plant this fault anew in tests/soak/plants.py")
        path.write_text(source.replace(right, wrong))
    return {"PYTHONPATH": folder}
