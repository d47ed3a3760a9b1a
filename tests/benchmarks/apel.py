"""Repairing accounting from full-size history files."""

import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..apel_cases import SETTINGS, expected_lines, job_text
from ..testbed.ansible import environment, task
from ..testbed.programs import CHECKOUT, condor_prefix
from .measure import checked, judge, median, playbook_cost, show, start_up

FILES = 20_000
ID = "777777777"
BATCH = ["GlobalJobId", "Owner", "RemoteWallClockTime", "RemoteUserCpu", "RemoteSysCpu", "JobStartDate"]
BATCH += ["EnteredCurrentStatus", "ResidentSetSize_RAW", "ImageSize_RAW", "RequestCpus", "MachineAttrApelScaling0"]
BLAH = ["EnteredCurrentStatus", "x509userproxysubject", "x509UserProxyFirstFQAN", "RoutedFromJobId", "GlobalJobId"]


def full_size_job():
    """A real history file with a grid job's attributes, and the expression that a CE makes of RequestCpus."""
    real = (CHECKOUT / "tests/data/journal/history/history.4.0").read_text()
    whole_node = "ifThenElse(WantWholeNode =?= true, !isUndefined(TotalCpus) ? TotalCpus : JobCpus,OriginalCpus)"
    grid = job_text(ID, RequestCpus=whole_node, OriginalCpus=1)
    attributes = dict(line.split(" = ", 1) for line in (real + grid).splitlines())
    return "".join(f"{name} = {text}\n" for name, text in attributes.items())


def one_condor_q_per_record(paths):
    def record(path, names):
        command = [condor_prefix() / "bin/condor_q", "-jobads", path, "-af", *names]
        return subprocess.run(command, env={"CONDOR_CONFIG": "/dev/null"}, capture_output=True, check=True).stdout

    start = time.perf_counter()
    with ThreadPoolExecutor(10) as executor:
        assert all(executor.map(lambda path: b"Robot" in record(path, BLAH) and record(path, BATCH), paths))
    return time.perf_counter() - start


def repair(folder, written):
    for earlier in folder.glob("*-fixup-*"):
        earlier.unlink()
    fixup = task("apel_fixup", **SETTINGS, sources=str(folder / "jobs"), output_dir=str(folder), dialect="current")
    right = [f"r.written.blah == {written}", f"r.written.batch == {written}", "r.errors == {}"]
    return playbook_cost([checked(fixup, *right)], environment())


def many(jobs, first_recorded):
    """One history of `jobs` jobs, and as many records of each kind from that id up."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "jobs").mkdir()
        lines = {kind: expected_lines("current", kind, ["history.1001.0"])[0] for kind in ("blah", "batch")}
        texts = {"jobs/history": (full_size_job() + "***\n", 0)}
        texts.update({kind: (line.replace("1001", ID) + "\n", first_recorded) for kind, line in lines.items()})
        for file, (text, first) in texts.items():
            with (folder / file).open("w") as stream:
                stream.writelines(text.replace(ID, str(cluster)) for cluster in range(first, first + jobs))
        found = repair(folder, first_recorded)
    show(
        f"{jobs:,} jobs, {jobs:,} pairs of records, {first_recorded:,} jobs missing",
        found.cpu,
        f"s of CPU, {found.megabytes:.0f} MB",
    )
    return found


def main():
    idle = start_up(environment())
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, f"jobs/history.{cluster}.0") for cluster in range(FILES)]
        paths[0].parent.mkdir()
        text = full_size_job()
        for cluster, path in enumerate(paths):
            path.write_text(text.replace(ID, str(cluster)))
        ours = median(lambda: repair(Path(name), FILES)).seconds - idle
        show(f"{FILES:,} files of {len(text):,} bytes: apel_fixup, start-up aside", ours, "s")
        baseline = one_condor_q_per_record(paths)
    show("  one condor_q -jobads for each record, 10 threads", baseline, "s")
    judge("  faster by", baseline / ours, "x", at_least=100)
    small, large, worst = many(100_000, 50_000), many(1_000_000, 500_000), many(1_000_000, 1_000_000)
    judge("Ten times the jobs and records: CPU time", large.cpu / small.cpu, "x", at_most=11)
    judge("A million jobs: memory", max(large.megabytes, worst.megabytes), "MB", at_most=500)
