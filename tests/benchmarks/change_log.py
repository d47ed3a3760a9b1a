"""What the change log adds to a write of 10,000 jobs, and how long their undo takes."""

import statistics
import tempfile
from pathlib import Path

from ..testbed.ansible import environment
from ..testbed.command import COMMAND
from ..testbed.pool import Pool
from . import writing
from .measure import cost, judge, show

JOBS, TURNS = 10_000, 3
ONE_BY_ONE = """
for number, job in enumerate(ids):
    schedd.edit([job], "RequestMemory", str(1000 + number))
"""


def bare_undo():
    with Pool(("ap1",), startd=False) as pool:
        pool.submit('hold = true\n+DESIRED_Sites = ""', count=JOBS)
        return writing.bare(ONE_BY_ONE)(pool)


def write(description, logged):
    """Seconds for an edit on a fresh pool, and with a log, for its undo and the record's kilobytes."""
    with Pool(("ap1",), startd=False) as pool, tempfile.TemporaryDirectory() as folder:
        for _ in range(10):
            pool.submit(f"hold = true\n{description}", count=JOBS // 10)
        env, flags = environment(pool), ["--max-jobs", JOBS, "--yes", "--change-log", folder if logged else "none"]
        seconds = cost(COMMAND, "edit", "--owners", "alice", "RequestMemory=50000", *flags, env=env).seconds
        assert len(pool.jobs("RequestMemory == 50000")) == JOBS
        if not logged:
            return seconds
        [record] = Path(folder).glob("*.jsonl")
        undoing = cost(COMMAND, "undo", *flags, env=env).seconds
        assert not pool.jobs("RequestMemory == 50000")
        return seconds, undoing, record.stat().st_size / 1000


def main():
    shapes = {"alike jobs": "", "jobs whose old values all differ": "request_memory = 1000 * $(Cluster) + $(ProcId)"}
    for shape, description in shapes.items():
        turns = [(write(description, False), *write(description, True)) for _ in range(TURNS)]
        bare, logged, undoing, size = map(statistics.median, zip(*turns, strict=True))
        show(f"poolops edit of 10,000 {shape}, without a log", bare, "s")
        judge(f"  with a log, whose record has {size:.0f} kB", logged / bare, "x", at_most=1.15)
        show("  poolops undo", undoing, "s")
    one_by_one = statistics.median(bare_undo() for _ in range(3))
    judge(f"  beside the bindings' call for each job, {one_by_one:.1f} s", undoing / one_by_one, "x", at_most=1.5)
