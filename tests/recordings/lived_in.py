"""Idle jobs in the lived-in pool, before a real negotiator: each stays idle, and starts once its obstacle is gone."""

import signal
import time

from ..testbed import faults
from ..testbed.lived_in import LivedInPool
from ..testbed.pool import DOMAIN
from .recording import Recorder, as_tools_show

_CONFIG = f"""{faults.STAYS_DEAD}
LICENCE_LIMIT = 1
GROUP_NAMES = $(GROUP_NAMES), guests
GROUP_QUOTA_guests = 0
GROUP_ACCEPT_SURPLUS_guests = False
GROUP_AUTOREGROUP_guests = False
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
"""
_HIMEM = f'requirements = Machine == "himem1.{DOMAIN}"\nrequest_memory = 30000'
_ANY_LARGE_SLOT = ("Requirements", "SlotID == 1")

# A submit description, and the edit after which the job starts
CURABLE = {
    "memory": ("request_memory = 600000", ("RequestMemory", "512000")),
    "gpus": ("request_gpus = 3", ("RequestGPUs", "1")),
    "typo": ("requirements = HasFileTransfr", ("Requirements", "HasFileTransfer && SlotID == 1")),
    "indirect": ('+Wish = TARGET.OpSys == "WINDOWS"\nrequirements = Wish', ("Wish", "true")),
    "combination": ("request_cpus = 9\nrequest_memory = 30000", ("RequestMemory", "1000")),
    "start": (f'requirements = Machine == "gpu1.{DOMAIN}"', _ANY_LARGE_SLOT),
    "group refused": (f"{_HIMEM}\naccounting_group = biology.genomics", ("AcctGroup", '"physics"')),
    "no quota": ("accounting_group = guests", ("AccountingGroup", '"physics.alice"')),
    "deferred": ("deferral_time = QDate + 7200\ndeferral_window = 7200", ("DeferralTime", "QDate")),
    "ever deferred": ("deferral_time = time() + 7200\ndeferral_window = 7200", ("DeferralTime", "QDate")),
    "parked": ("requirements = false", _ANY_LARGE_SLOT),
    "two licences": ("concurrency_limits = licence:2", ("ConcurrencyLimits", '"licence"')),
}
OTHERS = {
    "glidein": 'requirements = stringListMember(GLIDEIN_Site, "Far,Away")',
    "flocking": 'request_memory = 700000\n+FlockTo = "cm.far.test"',
    "crontab": "cron_minute = 0\ncron_hour = 0\ncron_day_of_month = 29\ncron_month = 2",
    "missed": "deferral_time = QDate - 7200\ndeferral_window = 60",
    "later": "requirements = time() - QDate > 7200",
    "too late": "requirements = time() < QDate - 5",
    "widening": 'requirements = TARGET.OpSys == "WINDOWS" || time() - QDate > 7200',
    "own attribute": "requirements = MY.JobPrioo > 3",
    "misspelt value": 'requirements = TARGET.OpSys == "LINUKS"',
    "misspelt machine": f'requirements = TARGET.Machine == "himen1.{DOMAIN}"',
    "rack": "requirements = TARGET.Rack > 100",
    "disk": "request_disk = 900000GB",
    "either": 'requirements = TARGET.Arch == "ppc64le" || TARGET.OpSys == "WINDOWS"',
    "two wishes": f'requirements = TARGET.Site == "north" && TARGET.Machine == "ep1.{DOMAIN}"',
    "capability": "request_gpus = 1\nrequire_gpus = Capability >= 9.0",
    "load": "requirements = TARGET.LoadAvg > 5000",
    "wide": "universe = parallel\nmachine_count = 100",
    "not dedicated": f"universe = parallel\nmachine_count = 1\n{_HIMEM}",
    "routed": '+Managed = "External"',
    "cooling": "+JobCoolDownExpiration = {in_two_hours}\nrequirements = false",
    "held": "hold = true",
}


def pass_two_cycles(pool):
    """Two jobs that are submitted one after the other both start."""
    for _ in range(2):
        pool.wait_until(pool.submit(owner="bob"), "JobStatus == 2")


def statuses(pool, clusters):
    return {name: pool.values(cluster, "JobStatus")[0] for name, cluster in clusters.items()}


def cannot_start(pool, recorder):
    texts = {**{name: text for name, (text, _) in CURABLE.items()}, **OTHERS}
    later = str(int(time.time()) + 7200)
    clusters = {name: pool.submit(text.replace("{in_two_hours}", later)) for name, text in texts.items()}
    pass_two_cycles(pool)
    truth = recorder.take("cannot start", clusters=clusters, statuses=statuses(pool, clusters), started_after={})
    pool.clear(" || ".join(['Owner == "bob"', *(f"ClusterId == {clusters[name]}" for name in OTHERS)]))
    # One at a time, since some of them need the same machine
    for name, (_, edit) in CURABLE.items():
        pool.tool("condor_qedit", clusters[name], *edit)
        pool.wait_until(clusters[name], "JobStatus == 2")
        truth["started_after"][name] = edit
        pool.clear(f"ClusterId == {clusters[name]}")


def waits_for_another(pool, recorder):
    texts = {"machine": f"{_HIMEM}\nrequest_cpus = 8", "licence": "concurrency_limits = licence"}
    first = [pool.submit(text) for text in texts.values()]
    for cluster in first:
        pool.wait_until(cluster, "JobStatus == 2")
    clusters = {name: pool.submit(text) for name, text in texts.items()}
    pass_two_cycles(pool)
    recorder.take("waits for another", clusters=clusters, statuses=statuses(pool, clusters))
    pool.tool("condor_rm", *first)
    for cluster in clusters.values():
        pool.wait_until(cluster, "JobStatus == 2")


def draining(pool, recorder):
    slot = f"slot1@himem1.{DOMAIN}"
    address = pool.tool("condor_status", slot, "-af", "MyAddress").strip()
    pool.tool("condor_drain", "-reason", "kernel", address)
    pool.wait_for_ad("-any", f'Name == "{slot}" && Draining')
    clusters = {"draining": pool.submit(_HIMEM)}
    pass_two_cycles(pool)
    recorder.take("draining", clusters=clusters, statuses=statuses(pool, clusters))
    pool.tool("condor_drain", "-cancel", address)
    pool.wait_until(clusters["draining"], "JobStatus == 2")


def no_negotiator(pool, recorder):
    faults.kill(pool, "NEGOTIATOR", *pool.descendants("condor_negotiat"), signal.SIGTERM)
    clusters = {"ready": pool.submit(count=2)}
    recorder.take("no negotiator", clusters=clusters, statuses=statuses(pool, clusters))
    faults.start(pool, "NEGOTIATOR", 'MyType == "Negotiator"')
    pool.wait_until(clusters["ready"], "JobStatus == 2", 2)


def record():
    with LivedInPool(config=_CONFIG) as pool, Recorder("lived_in", pool) as recorder:
        recorder.take("as it lives").update(as_tools_show(pool))
        for scene in (cannot_start, waits_for_another, draining, no_negotiator):
            scene(pool, recorder)
            pool.clear()
