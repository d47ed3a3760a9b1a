"""Accounting for a million jobs from history files, beside condor_history -file -af; and one month after many years."""

import json
import re
import shutil
import tempfile
import time
from pathlib import Path

from ..recordings import recording
from ..testbed.ansible import environment
from ..testbed.command import COMMAND, as_json
from ..testbed.pool import Pool
from .measure import cost, judge, median, show

_FILE_SIZE = 100_000
_FIGURES = ["Owner", "RemoteWallClockTime", "RequestCpus", "RemoteUserCpu", "MemoryUsage", "RequestMemory"]
_END, _MONTH = 1767225600, 31 * 86400  # of December 2025


def template_of(file, fate, **changes):
    """A real record, with places for what differs from job to job."""
    records = re.findall(r"(?ms).*?^\*\*\* .*?\n", recording.load("accounted")[1]["ended"]["truth"]["files"][file])
    text = next(record for record in records if f'JobBatchName = "{fate}"' in record).replace("%", "%%")
    common = {"ClusterId": "%(n)d", "Owner": '"user%(owner)d"', "User": '"user%(owner)d@pool.test"'}
    common.update(
        GlobalJobId='"ap1#%(n)d.0#1"', ResidentSetSize="%(n)d", RequestMemory="%(seconds)d", QDate="%(queued)d"
    )
    for name, value in {**common, "JobStartDate": "%(first)d", **changes}.items():
        text = re.sub(rf"(?m)^{name} = .*", f"{name} = {value}", text)
    return text


def write_histories(folder, jobs, months=1, reruns=False, files=None):
    """Jobs of 110 owners that end evenly over so many months. With `reruns`, each was held once, as an epoch tells."""
    ends = dict.fromkeys(("CompletionDate", "EnteredCurrentStatus"), "%(end)d")
    lengths = dict.fromkeys(("LastRemoteWallClockTime", "CommittedTime"), "%(seconds)d")
    sums = {"RemoteWallClockTime": "%(wall)d.0", "CumulativeSlotTime": "%(wall)d.0", "JobLastStartDate": "%(first)d"}
    times = {**ends, **lengths, **sums, "JobCurrentStartDate": "%(start)d", "LastVacateTime": "%(vacated)d"}
    job = template_of("history-ap1", "held" if reruns else "meant", **times)
    first_run = dict.fromkeys(("EpochWriteDate", "LastVacateTime"), "%(vacated)d")
    epoch = template_of("epoch_history", "held", JobCurrentStartDate="%(first)d", **first_run)
    folder.mkdir()
    size, total = jobs // files if files else _FILE_SIZE, 0
    for begin in range(0, jobs, size):
        last = _END - months * _MONTH * (jobs - begin - size) // jobs
        name = "history" + (time.strftime(".%Y%m%dT%H%M%S", time.gmtime(last)) if begin + size < jobs else "")
        with (folder / name).open("w") as file, (folder / f"epoch_{name}").open("w") as epochs:
            for n in range(begin, begin + size):
                end, seconds = _END - 1 - months * _MONTH * (jobs - 1 - n) // jobs, 1 + n % 7200
                first, wall = (end - seconds - 900, seconds + 600) if reruns else (end - seconds, seconds)
                values = {"n": n + 1, "owner": n % 110, "seconds": seconds, "end": end, "start": end - seconds}
                values.update(first=first, vacated=first + 600, queued=first - n % 5000, wall=wall)
                file.write(job % values)
                epochs.write(epoch % values if reruns else "")
                total += wall
    return total / 3600


def compare(pool, folder, jobs, what, **shape):
    core_hours = write_histories(folder, jobs, **shape)
    with tempfile.NamedTemporaryFile("r") as printed:
        ours = cost(COMMAND, "usage", folder, "--json", env=environment(), stdout=printed)
        total = json.loads(Path(printed.name).read_text())["total"]
    assert (total["jobs"], round(total["core_hours"] / core_hours, 6)) == (jobs, 1), total
    printing = [[pool.program("condor_history"), "-file", path, "-af", *_FIGURES] for path in folder.glob("*history*")]
    theirs = [cost(*one, env=environment(**pool.client_settings())) for one in printing if one[2].stat().st_size]
    seconds, cpu = sum(one.seconds for one in theirs), sum(one.cpu for one in theirs)
    show(f"{jobs:,} {what}: condor_history -file -af, {cpu:.1f} s of CPU", seconds, "s")
    judge(f"  poolops usage, in {ours.seconds:.1f} s, {ours.cpu:.1f} s of CPU", ours.megabytes, "MB", at_most=300)
    judge("  faster by", seconds / ours.seconds, "x", at_least=2)
    show("  in CPU time, by", cpu / ours.cpu, "x")


def one_month(folder):
    """5,000 jobs a month, in a file for each month or all in one."""
    for months, files in ((2, 2), (60, 60), (60, 1)):
        write_histories(place := folder / f"{months}-{files}", 5000 * months, months, files=files)
        words = ("usage", place, "--month", "2025-12")
        assert as_json(*words, env=environment())["total"]["jobs"] == 5000
        ours = median(lambda words=words: cost(COMMAND, *words, env=environment()))
        show(f"The last of {months} months in {files} files, {ours.cpu:.2f} s of CPU", ours.seconds, "s")
        shutil.rmtree(place)


def main():
    with Pool(("ap1",), startd=False) as pool, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        compare(pool, folder / "reruns", 100_000, "jobs that each ran twice, with epochs", reruns=True)
        shutil.rmtree(folder / "reruns")
        one_month(folder)
        compare(pool, folder / "million", 1_000_000, "jobs")
