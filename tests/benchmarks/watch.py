"""Replaying and following journals that real schedds wrote."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..journals import header, submitted
from ..testbed.ansible import BIN
from ..testbed.pool import Pool, wait_for
from .measure import cost, judge, median, show

SPLIT = "import sys\nfor line in open(sys.argv[1], 'rb'):\n    line.split(b' ', 3)"
LIVES = 200
TURNS = 7


def real_journal(path, work, **options):
    with Pool(("ap1",), config="SHADOW_LAZY_QUEUE_UPDATE = True\nCLAIM_WORKLIFE = 1200", **options) as pool:
        work(pool)
        time.sleep(6)  # for the schedd to flush it
        return Path(shutil.copy(pool.journal(pool.schedds[0]), path))


def whole_lives(pool):
    for _ in range(LIVES // 10):
        pool.submit("arguments = 0", count=10)
    wait_for(lambda: not pool.jobs("true"), "the jobs to finish", 600)


def held_and_half_released(pool):
    for _ in range(10):
        pool.submit("hold = true", count=10_000)
    pool.tool("condor_release", "-name", pool.schedds[0], "-constraint", "ProcId % 2 == 0")


def repeated(journal, times, path):
    """The same lives again and again, under new cluster ids."""
    first, _, body = journal.read_bytes().partition(b"\n")
    pieces = re.split(rb"(?m)(?<=^10[1-4] )(0?)(?=[1-9])", body)
    with path.open("wb") as file:
        file.write(first + b"\n")
        template = pieces[0] + b"".join(
            zero + b"\0" + rest for zero, rest in zip(pieces[1::2], pieces[2::2], strict=True)
        )
        file.writelines(template.replace(b"\0", b"%d00" % turn) for turn in range(1, times + 1))
    return path


def replay(path, events, rounds=3, env=None):
    def once():
        with tempfile.TemporaryFile() as output:
            found = cost(BIN / "poolops", "watch", "--replay", path, "--format=json", stdout=output, env=env)
            output.seek(0)
            assert (count := sum(1 for _ in output)) >= events, count
            return found

    return median(once, rounds)


def compare(what, path, events, at_most):
    """In turns, so that a change in the machine's load meets both."""
    turns = [(replay(path, events, rounds=1), cost(sys.executable, "-c", SPLIT, path)) for _ in range(TURNS)]
    ours, baseline = (median(iter(costs).__next__, TURNS) for costs in zip(*turns, strict=True))
    show(f"{what}, {path.stat().st_size >> 20} MB: splitting each line", baseline.cpu, "s of CPU")
    show("  replay to JSON", ours.cpu, f"s of CPU, {ours.megabytes:.0f} MB")
    judge("  which is", ours.cpu / baseline.cpu, "x", at_most=at_most)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "orjson.py").write_text("raise ImportError")
        plain = replay(path, events, env={**os.environ, "PYTHONPATH": folder})
    show("  and without orjson", plain.cpu / baseline.cpu, "x")
    return ours


def following(path):
    path.write_text(header(1))
    with subprocess.Popen([BIN / "poolops", "watch", "--journal", path], stdout=subprocess.PIPE) as watcher:
        time.sleep(2)
        delays = []
        for cluster in range(1, 51):
            time.sleep(cluster % 10 / 97)
            with path.open("a") as journal:
                journal.write(submitted(cluster))
            start = time.perf_counter()
            assert f" {cluster}.0 ".encode() in watcher.stdout.readline()
            delays.append(time.perf_counter() - start)

        def cpu():
            return sum(map(int, Path(f"/proc/{watcher.pid}/stat").read_text().split()[13:15])) / os.sysconf(
                "SC_CLK_TCK"
            )

        before = cpu()
        time.sleep(20)
        idle = (cpu() - before) / 20
        watcher.terminate()
    judge("From a write to its event, the longest of 50", max(delays), "s", at_most=0.5)
    judge("An idle watcher", idle * 100, "% of a core", at_most=1)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lives = real_journal(folder / "lives", whole_lives)
        small = compare("20,000 whole lives", repeated(lives, 20_000 // LIVES, folder / "many"), 60_000, 4)
        held = real_journal(folder / "held", held_and_half_released, startd=False)
        judge("  memory", compare("100,000 held, half released", held, 150_000, 6).megabytes, "MB", at_most=100)
        large = replay(repeated(lives, 1_000_000 // LIVES, folder / "many"), 3_000_000, rounds=1)
        judge(
            "Memory after 1,000,000 lives, above that after 20,000", large.megabytes - small.megabytes, "MB", at_most=5
        )
        following(folder / "live")
