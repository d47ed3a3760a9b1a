"""`make mutants`: plants one dangerous fault at a time in a copy of the code, and sees the fast tests fail."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .testbed.programs import CHECKOUT

TESTS = [f"tests/unit/{name}" for name in ("services/test_writes.py", "ops/jobs", "model/matching", "model/job")]
# The file under plugins/module_utils, the right text and the wrong one
FAULTS = {
    "check mode writes": (
        "_services/write/writing.py",
        "if self.context.check:\n            return",
        "if False:\n            return",
    ),
    "a refused plan is written": ("_services/write/options.py", "if take_turns else due", "if take_turns else []"),
    "a write needs no selection": (
        "_services/select/selection.py",
        "if _CONSTRAINTS.keys().isdisjoint(given):",
        "if False:",
    ),
    "exclude is inverted": ("_services/select/selection.py", 'f"!({_mentions(texts)})"', "_mentions(texts)"),
    "options are joined by or": ("_model/classad/expressions.py", '" && ".join(f"({part})"', '" || ".join(f"({part})"'),
    "a table of ids takes other jobs": ("_model/job/id_sets.py", "&&ProcId<{width}&&{", "&&{"),
    "max_jobs is one too many": ("_services/write/options.py", "len(due) <= max_jobs", "len(due) <= max_jobs + 1"),
    "edits are believed": ("_services/write/batch.py", "schedd.total(as_expected) == len(expected)", "True"),
    "a job meets several rules": ("_ops/jobs/triage/rules.py", "? true : false) =!= true", "? true : false) =!= 7"),
    "spooling is released": ("_ops/jobs/states.py", "== SPOOLING_INPUT:", "== -1:"),
    "a lost job is skipped": ("_services/write/portions.py", "CHANGED if foreseen else FAILED", "SKIPPED"),
    "time is never up": ("_services/write/portions.py", "(schedd.may_wait() or not endings)", "True"),
    "a write in doubt is unchanged": ("_services/write/results.py", "ending.last is None or bool", "bool"),
    "our hold is not foreseen": ("_ops/jobs/resubmit/resubmit.py", "course.check_hold()", "pass"),
    "DAGMan is rewritten": ("_ops/jobs/resubmit/resubmit.py", "refusal := self._not_a_payload(job)", "refusal := None"),
    "counters are always reset": ("_ops/jobs/resubmit/course.py", "_requests(self._idle(values)) == plain", "True"),
    "a raise ignores what was used": (
        "_ops/jobs/resubmit/raising.py",
        "max(request, had, used, 1)",
        "max(request, had, 1)",
    ),
    "a raise undercuts a release": ("_ops/jobs/resubmit/raising.py", "wanted = max(own, ", "wanted = max(0, "),
    "START is not asked": ("_model/matching/matcher.py", "wanted & self.accepting(job)", "wanted"),
    "a slot counts as it is now": ("_model/slot.py", "empty[resource] = str(int(total))", "pass"),
    "the schedd's policy is not read": ("_services/write/match_context.py", "return Policy(rules)", "return Policy()"),
}


def survives(copy, file, right, wrong):
    path = copy / "plugins/module_utils" / file
    source = path.read_text()
    if right not in source:
        sys.exit(f"{file} no longer has {right!r}; plant this fault anew in tests/mutants.py")
    path.write_text(source.replace(right, wrong))
    code = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-qx", *TESTS], cwd=copy, capture_output=True, check=False
    ).returncode
    path.write_text(source)
    return code != 1  # which pytest gives only for a test that failed


def main():
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "checkout")
        shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "build"))
        subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", *TESTS], cwd=copy, check=True)
        survivors = []
        for name, fault in FAULTS.items():
            survivors += [name] * survives(copy, *fault)
            print(f"{'NOT CAUGHT' if name in survivors else 'caught':<12}{name}", flush=True)
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main())
