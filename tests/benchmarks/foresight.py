"""Matching 100 kinds of job against 3,000 and 30,000 slots, and previewing a triage of jobs that all differ."""

import time

import classad2
import htcondor2  # noqa: F401 - it gives the library HTCondor's functions

from plugins.module_utils._model.classad.expressions import texts_of
from plugins.module_utils._model.matching.room import Room
from plugins.module_utils._model.slot import Slot

from ..testbed.ansible import environment
from ..testbed.lived_in import LivedInPool
from ..testbed.modules import call
from ..testbed.residents import busy_nodes
from .measure import show

# As condor_submit of 25.x words them
REQUIRED = (
    'TARGET.Arch == "X86_64" && TARGET.Memory >= RequestMemory '
    '&& (versionGE(split(TARGET.CondorVersion)[1], "25.12.0") || (TARGET.Disk >= RequestDisk))'
)


def ad(texts):
    return classad2.ClassAd(f"[ {'; '.join(f'{name} = {text}' for name, text in texts.items())} ]")


def matching(count):
    slots = [texts_of(ad(node)) for node in busy_nodes(count)]
    jobs = [
        ad(
            {
                "RequestCpus": 1 + kind % 8,
                "RequestMemory": 200 * kind,
                "RequestDisk": 10**8 + 10 * kind,
                "AcctGroup": f'"{("students", "physics")[kind % 2]}"',
                "Requirements": f"{REQUIRED} && TARGET.Rack >= {kind % 5}",
            }
        )
        for kind in range(100)
    ]
    start = time.process_time()
    empty = Room([Slot.from_ad(slot) for slot in slots]).empty
    ours = [len(empty.members(empty.matching(texts_of(job)))) for job in jobs]
    middle = time.process_time()
    machines = [ad(slot) for slot in empty.ads]
    before = time.process_time()
    assert ours == [sum(map(job.symmetricMatch, machines)) for job in jobs]
    show(f"100 kinds of job against {count:,} slots: CPU", middle - start, "s")
    show("  symmetricMatch of every pair", time.process_time() - before, "s")


def main():
    for count in (3000, 30_000):
        matching(count)
    with LivedInPool(busy_nodes=3000) as pool:
        pool.calm_down()
        held = "hold = true\nrequest_memory = 1000 + $(ProcId)\nrequest_disk = 1000 + $(ProcId)\n+MemoryUsage = 1500"
        rules = [
            {"status": "held", "action": "resubmit", "options": {"raise_requests": {"RequestMemory": {"factor": 2}}}}
        ]
        for clusters in (1, 9):
            for _ in range(clusters):
                pool.submit(held, count=2000)
            start = time.perf_counter()
            result = call(
                "job_triage", environment(pool), check=True, owners="alice", rules=rules, max_jobs=10**6, timeout=600
            )
            seconds = time.perf_counter() - start
            assert result["counts"]["changed"] == len(pool.jobs('Owner == "alice"'))
            show(f"A preview of raising {result['counts']['changed']:,} jobs of 2,000 kinds, 3,000 slots", seconds, "s")
