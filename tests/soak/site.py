"""The site of one soak: its pool, its folders, and the record of all that was done to it."""

import random
import shutil
import threading
import time
from collections import Counter

from ..testbed.ansible import environment
from ..testbed.pool import wait_for
from ..testbed.programs import TestbedError


def pool_settings(seed):
    """The schedds rotate their journals and histories themselves, as often as the seed says."""
    chance = random.Random(seed)
    return f"""
QUEUE_CLEAN_INTERVAL = {chance.randint(8, 25)}
MAX_JOB_QUEUE_LOG_ROTATIONS = 100
SCHEDD_JOB_QUEUE_LOG_FLUSH_DELAY = 1
MAX_HISTORY_LOG = {chance.randint(120, 200) * 1000}
MAX_HISTORY_ROTATIONS = 100
MAX_EPOCH_HISTORY_LOG = {chance.randint(120, 200) * 1000}
MAX_EPOCH_HISTORY_ROTATIONS = 100
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
MASTER_BACKOFF_CONSTANT = 1
MASTER_BACKOFF_CEILING = 1
"""


class Site:
    def __init__(self, seed, pool, node, search, folder, variables):
        self.seed, self.pool, self.node, self.search, self.folder = seed, pool, node, search, folder
        self.schedd = pool.schedds[0]
        self.prefix = f"soak_{folder.name.rpartition('-')[2].lower().replace('_', '')}"
        for name in ("tmp", "apel", "changes", "watcher"):
            (folder / name).mkdir()
        server = {"POOLOPS_SEARCH_URL": search.url, "POOLOPS_SEARCH_BACKEND": search.backend}
        # Every process of ours has this TMPDIR, by which it can be found.
        self.env = environment(pool, TMPDIR=folder / "tmp", XDG_STATE_HOME=folder, **server, **variables)
        self.evening = threading.Event()
        self.began = time.time()
        self.steps, self.faults = [], Counter()
        # What an actor found wrong on the spot, as pairs of a check's name and a sentence
        self.complaints = []
        # For each schedd, when it was killed
        self.crashes = {schedd: [] for schedd in pool.schedds}

    def chance(self, actor):
        """Each actor draws from its own sequence, so a seed gives the same choices whatever the others do."""
        return random.Random(f"{self.seed} {actor}")

    def note(self, text):
        self.steps.append(f"{time.time() - self.began:6.1f} s  {threading.current_thread().name:<10} {text}")

    def fault(self, kind, what):
        self.faults[kind] += 1
        self.note(f"FAULT: {what}")

    def pause(self, chance, longest):
        """Whether the day goes on."""
        return not self.evening.wait(chance.uniform(0, longest))

    def patiently(self, call, what):
        """For HTCondor's own tools, which fail while a daemon is down. The result must be true."""

        def attempt():
            try:
                return call()
            except TestbedError:
                return None

        return wait_for(attempt, what, 120)

    def keep_evidence(self, target):
        shutil.copytree(self.folder, target / "ours", dirs_exist_ok=True, ignore_dangling_symlinks=True, symlinks=True)
        for name in ("log", "spool"):
            shutil.copytree(self.pool.folder / name, target / name, ignore=shutil.ignore_patterns("procd_*", "*.ad*"))
