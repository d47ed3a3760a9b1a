"""`make mutants`: plants one dangerous fault at a time in a copy of the code, and sees the fast tests fail."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .testbed.programs import CHECKOUT

# The file under plugins/module_utils, the right text and the wrong one
_IN_WRITES = {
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
    "a job meets several rules": ("_ops/jobs/triage/interface.py", "? true : false) =!= true", "? true : false) =!= 7"),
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
    "START is not asked": (
        "_model/matching/matcher.py",
        "self._where(_REQUIREMENTS, True, job, wanted, impatient)",
        "wanted",
    ),
    "a slot counts as it is now": ("_model/slot.py", "empty[resource] = str(int(total) - len(offline))", "pass"),
    "the schedd's policy is not read": ("_services/write/match_context.py", "return Policy(rules)", "return Policy()"),
}
_IN_THE_DIAGNOSIS = {
    "an unmade check reads as passed": (
        "_ops/diagnose/health/verdict.py",
        "in not_checked) else UNKNOWN",
        "in not_checked) else OK",
    ),
    "a check does not say what it lacked": (
        "_ops/diagnose/health/verdict.py",
        "for need in check.needs for",
        "for need in () for",
    ),
    "a silent schedd's queue is passed": (
        "_ops/diagnose/checks/check.py",
        "elif need in (Need.SCHEDD_ADS, Need.QUEUES):",
        "elif False:",
    ),
    "a restarted collector knows every slot": (
        "_ops/diagnose/checks/check.py",
        "and self.awaiting_match > 0",
        "and False",
    ),
    "one mute silences all": (
        "_ops/diagnose/health/verdict.py",
        "any(mute.covers(finding, exam.now) for mute in mutes)",
        "mutes",
    ),
    "a check is left out": ("_ops/diagnose/checks/table.py", "        hold_storm,\n        never", "        never"),
    "a schedd that is off is not missed": ("_io/pool/pool.py", "self.absent_schedds(rolls.values())", "[]"),
    "a job that may flock never matches": (
        "_ops/diagnose/why/judging.py",
        "if pools := self._unread_pools(job, queue):",
        "if pools := []:",
    ),
    "a concurrency limit has one more": ("_ops/diagnose/why/limits.py", "used + taken > size", "used > size"),
    "a faulty node's cores are free": ("_ops/diagnose/status/figures.py", "FAULTY if faulty else use", "use"),
}
FAULTS = {**_IN_WRITES, **_IN_THE_DIAGNOSIS}
# The tests under tests/unit that must catch them
_GROUPS = [
    (_IN_WRITES, ["services/test_writes.py", "ops/jobs", "model/matching", "model/job"]),
    (_IN_THE_DIAGNOSIS, ["ops/test_whole_answers.py", "ops/diagnose"]),
]


def run_tests(copy, tests, *flags):
    command = [sys.executable, *flags, "-m", "pytest", "-qx", "--timeout=120", *(f"tests/unit/{one}" for one in tests)]
    return subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False)


def survives(copy, tests, file, right, wrong):
    path = copy / "plugins/module_utils" / file
    source = path.read_text()
    if right not in source:
        sys.exit(f"{file} no longer has {right!r}; plant this fault anew in tests/mutants.py")
    path.write_text(source.replace(right, wrong))
    code = run_tests(copy, tests, "-B").returncode  # No bytecode of the fault may stay for the next.
    path.write_text(source)
    return code != 1  # which pytest gives only for a test that failed


def main(*names):
    if unknown := set(names) - set(FAULTS):
        sys.exit(f"There is no fault called {', '.join(map(repr, sorted(unknown)))}.")
    survivors = []
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "checkout")
        shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__", "build"))
        for faults, tests in _GROUPS:
            chosen = [name for name in faults if name in names or not names]
            if chosen and (without_faults := run_tests(copy, tests)).returncode:
                sys.exit(f"The tests fail without any fault:\n{without_faults.stdout}")
            for name in chosen:
                survivors += [name] * survives(copy, tests, *faults[name])
                print(f"{'NOT CAUGHT' if name in survivors else 'caught':<12}{name}", flush=True)
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
