"""Summing a million finished jobs from history files, beside condor_history -file -af."""

import re
import tempfile
from pathlib import Path

from ..testbed.ansible import environment
from ..testbed.command import COMMAND, as_json
from ..testbed.pool import Pool
from .measure import cost, judge, show

_FILE_SIZE = 100_000
_FIGURES = ["Owner", "RemoteWallClockTime", "RequestCpus", "RemoteUserCpu", "MemoryUsage", "RequestMemory"]


def write_histories(record, folder, jobs):
    """One real record, repeated under new ids, for 110 owners and with figures that all differ."""
    changes = {"ClusterId": "%(n)d", "Owner": '"user%(owner)d"', "RemoteWallClockTime": "%(seconds)d.0"}
    changes.update(GlobalJobId='"ap1#%(n)d.0#1"', ResidentSetSize="%(n)d", RequestMemory="%(seconds)d")
    template = record.replace("%", "%%")
    for name, value in changes.items():
        template = re.sub(rf"(?m)^{name} = .*", f"{name} = {value}", template)
    paths = [folder / f"history.2026010{number}T000000" for number in range(jobs // _FILE_SIZE)]
    for number, path in enumerate(paths):
        with path.open("w") as file:
            for n in range(number * _FILE_SIZE, (number + 1) * _FILE_SIZE):
                file.write(template % {"n": n + 1, "owner": n % 110, "seconds": 1 + n % 7200})
    return paths, sum(1 + n % 7200 for n in range(jobs)) / 3600


def main():
    with Pool(("ap1",)) as pool, tempfile.TemporaryDirectory() as folder:
        pool.wait_until_gone(f"ClusterId == {pool.submit('arguments = 2')}")
        record = re.findall(r"(?ms).*?^\*\*\* .*?\n", (pool.folder / "spool/AP1/history").read_text())[-1]
        for jobs in (100_000, 1_000_000):
            paths, core_hours = write_histories(record, Path(folder), jobs)
            total = as_json("usage", *paths, env=environment())["total"]
            assert (total["jobs"], round(total["core_hours"] / core_hours, 6)) == (jobs, 1), total
            ours = cost(COMMAND, "usage", *paths, env=environment())
            printing = [[pool.program("condor_history"), "-file", path, "-af", *_FIGURES] for path in paths]
            theirs = sum(cost(*one, env=environment(**pool.client_settings())).seconds for one in printing)
            show(f"{jobs:,} jobs of {len(record) / 1000:.1f} kB: condor_history -file -af", theirs, "s")
            judge(
                f"  poolops usage, in {ours.seconds:.1f} s, {ours.cpu:.1f} s of CPU", ours.megabytes, "MB", at_most=300
            )
            judge("  faster by", theirs / ours.seconds, "x", at_least=1)
