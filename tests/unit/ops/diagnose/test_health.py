"""The checks on facts that one host cannot bring about, above all those that must raise no alarm."""

import dataclasses
import inspect
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._base.errors import InputError
from plugins.module_utils._base.failures import Cause
from plugins.module_utils._declare.options import parse_request
from plugins.module_utils._io.pool.options import PoolOptions
from plugins.module_utils._io.pool.pool import Pool
from plugins.module_utils._model.classad.quoting import literal
from plugins.module_utils._model.machine import machines_of
from plugins.module_utils._model.slot import Slot
from plugins.module_utils._ops.diagnose.checks.check import Examination
from plugins.module_utils._ops.diagnose.checks.expected import parse_expected
from plugins.module_utils._ops.diagnose.checks.hold_storm import Holds
from plugins.module_utils._ops.diagnose.checks.table import CHECKS, Thresholds
from plugins.module_utils._ops.diagnose.health.muting import parse_mutes
from plugins.module_utils._ops.diagnose.health.verdict import judge
from plugins.module_utils._ops.diagnose.health.view import headline
from plugins.module_utils._ops.diagnose.why.explaining import Analysis
from plugins.module_utils._services.snapshot.directory import Directory, Master, Silence
from plugins.module_utils._services.snapshot.queues import Queue
from plugins.module_utils._services.snapshot.snapshot import Replies, Slots, Snapshot

NOW = 1_800_000_000
DAY = 86400


def ad(name, age=100, **more):
    times = {"LastHeardFrom": NOW - age, "MyCurrentTime": NOW - age, "DaemonStartTime": NOW - DAY}
    return defaultdict(lambda: None, Name=name, Machine=name, CondorVersion="$CondorVersion: 24.0.5 $") | times | more


def collector(**more):
    return [ad("cm", **{"StatsLifetime": DAY, **more})]


def negotiator(name="cm", **more):
    return ad(name, **{"LastNegotiationCycleEnd0": NOW - 200, **more})


def own(**more):
    return {"ap.site": ad("ap.site", **{"StatsLifetime": DAY, **more})}


def master(name, age=100, **started):
    return Master(ad(name, age), started)


def node(name="wn.site", **more):
    empty = {
        "State": "Unclaimed",
        "PartitionableSlot": True,
        "Cpus": 8,
        "TotalSlotCpus": 8,
        "EnteredCurrentState": NOW - DAY,
    }
    slot = {
        **ad(name, more.pop("age", 100)),
        **empty,
        "Name": f"slot1@{name}",
        **more,
    }
    return machines_of([Slot.from_ad({name.lower(): literal(value) for name, value in slot.items()})])


def idle(**more):
    group = {
        "schedd": "ap.site",
        "owner": "dan.ray",
        "count": 9,
        "example": "1.0",
        "reason": "Because.",
        "machines": [],
    }
    return [{**group, "verdict": "ready", "cause": "room", "idle_since": NOW - DAY, "free_cpus": 8, **more}]


SOUND = {
    "now": NOW,
    "answered": ["cm"],
    "collectors": collector(),
    "masters": [master("cm", COLLECTOR=1, NEGOTIATOR=1), master("ap.site", SCHEDD=1), master("wn.site", STARTD=1)],
    "negotiators": [negotiator()],
    "schedds": [ad("ap.site")],
    "machines": node(),
    "schedd_ads": own(),
    "queues": {"ap.site": Queue([], awaiting_match=1000)},
    "answers": {name: {} for name in CHECKS},
    "silences": [],
    "idle": [],
    "analysis_lack": None,
    "slots_lack": None,
}
UNREAD = {"schedd_ads": {}, "queues": {}}
RESTARTED = {"collectors": collector(age=0, StatsLifetime=40), "has_just_restarted": True}
UPLOADS = {"TransferQueueNumWaitingToUpload": 200, "TransferQueueMaxUploading": 100, "CurbMatchmaking": True}


def verdict(changes, expected=(), mute=()):
    facts = {**SOUND, **changes}

    def part(kind, of_collectors):
        silences = [one for one in facts["silences"] if (one.daemon_type == "collector") == of_collectors]
        own = {field.name: facts[field.name] for field in dataclasses.fields(kind) if field.name in facts}
        return kind(**{**own, "silences": silences})

    snapshot = Snapshot(Pool(PoolOptions())).edited(
        directory=part(Directory, True),
        replies=part(Replies, False),
        slots=Slots(lack=facts["slots_lack"]),
        machines=facts["machines"],
        recent={},
    )
    exam = Examination(snapshot, Thresholds(), parse_expected(list(expected)))
    exam.analysis = Analysis(facts["idle"], facts["analysis_lack"])
    return judge(exam, parse_mutes(mute))


NO_ALARM = {
    "a sound pool": {},
    "a standby central manager": {"masters": [master("cm2", NEGOTIATOR=0, HAD=1)]},
    "a master that is starting its daemons": {
        "masters": [Master(ad("wn2", 1, DaemonStartTime=NOW - 2), {"STARTD": 0})]
    },
    "a startd that has yet to report": {"masters": [master("wn2", STARTD=NOW - 30)]},
    "a negotiator that has yet to report": {"negotiators": [], "masters": [master("cm", NEGOTIATOR=NOW - 5)]},
    "a schedd restarted since its master's ad": {"masters": [master("ap.site", SCHEDD=0)]},
    "a restarted collector": {**RESTARTED, "negotiators": [], "machines": [], "idle": idle(verdict="never_matches")},
    "no negotiator and no job that needs one": {"negotiators": [], "masters": [], "queues": {"ap.site": Queue([])}},
    "a negotiator that does not let us read": {"silences": [Silence("negotiator", "cm", "cm", Cause.DENIED)]},
    "a negotiator behind a firewall": {"silences": [Silence("negotiator", "cm", "cm", Cause.DOWN)]},
    "a busy negotiator": {
        "negotiators": [negotiator(RecentDaemonCoreDutyCycle=1.0, LastNegotiationCycleDuration0=400)]
    },
    "one cycle out of time": {"negotiators": [negotiator(LastNegotiationCycleSubmittersOutOfTime0="bob")]},
    "a schedd reading its queue": {
        "schedd_ads": own(RecentDaemonCoreDutyCycle=1.0, StatsLifetime=60, CurbMatchmaking=True)
    },
    "a long transfer queue that moves": {
        "schedd_ads": own(**UPLOADS, TransferQueueUploadWaitTime=900, FileTransferUploadBytesPerSecond_1m=1e8)
    },
    "a few failed shadows": {"schedd_ads": own(RecentJobsExitException=4, RecentShadowsStarted=4)},
    "reused shadows": {"schedd_ads": own(RecentJobsExitException=9, RecentShadowsStarted=9, RecentJobsStarted=900)},
    "a large schedd's trickle of holds": {
        "schedd_ads": own(ShadowsRunning=20_000),
        "answers": {**SOUND["answers"], "hold_storm": {"ap.site": Holds(300)}},
    },
    "a few lost updates": {"collectors": collector(RecentUpdatesLost=5, RecentUpdatesTotal=10)},
    "one missed update": {"machines": node(age=620)},
    "an ad that is meant to last": {"machines": node(age=2000, ClassAdLifetime=3600)},
    "a glidein that has ended": {"machines": node() + node("g", age=800, GLIDEIN_Site="X", CondorVersion="9.0.1")},
    "a node that sleeps": {"machines": node(age=DAY, Offline=True)},
    "disk that jobs have claimed": {"machines": node(Cpus=2, Disk=10, TotalDisk=10**9)},
    "a full node that was closed for it": {
        "machines": node(TotalDisk=0, PoolopsClosed=True, PoolopsClosedAt=NOW - DAY)
    },
    "an upgrade under way": {"machines": node(CondorVersion="25.0.1")},
    "a busy daemon's late ad": {"schedds": [ad("ap.site", MyCurrentTime=NOW - 400)]},
    "cores freed since the last cycle": {"machines": node(NumDynamicSlotsTime=NOW - 20), "idle": idle()},
    "jobs just submitted": {"idle": idle(idle_since=NOW - 20)},
    "a group that lives on surplus": {"groups": [ad("g", SubtreeQuota=0.0, SurplusPolicy="byquota", Requested=5)]},
}
ONE_FINDING = {
    "a host that died": (
        {"masters": [master("wn.site", 800, STARTD=1)], "machines": node(age=800)},
        "daemon_stale warning startd wn.site",
    ),
    "a master that died": ({"masters": [master("wn.site", 800, STARTD=0)]}, "daemon_stale warning master wn.site"),
    "a startd frozen for long": ({"machines": []}, "daemon_gone warning startd wn.site"),
    "a dead defrag daemon": ({"masters": [master("cm", DEFRAG=0)]}, "daemon_down warning other DEFRAG@cm"),
    "a dead schedd behind a shared port": (
        {
            **UNREAD,
            "masters": [master("ap.site", SCHEDD=0)],
            "silences": [Silence("schedd", "ap.site", "ap.site", Cause.FROZEN)],
        },
        "daemon_down critical schedd ap.site",
    ),
    "a frozen schedd that holds up the negotiator": (
        {
            **UNREAD,
            "silences": [
                Silence("schedd", "ap.site", "ap.site", Cause.FROZEN),
                Silence("negotiator", "cm", "cm", Cause.FROZEN),
            ],
        },
        "daemon_frozen critical schedd ap.site",
    ),
    "a schedd too slow for its queue": (
        {"queues": {}, "silences": [Silence("schedd", "ap.site", "ap.site", Cause.FROZEN)]},
        "overload warning schedd ap.site",
    ),
    "no schedd at all": ({**UNREAD, "schedds": [], "masters": []}, "daemon_gone critical schedd schedd"),
    "no negotiator, and so free cores": (
        {"negotiators": [], "masters": [], "idle": idle()},
        "negotiation critical negotiator negotiator",
    ),
    "one of two negotiators": ({"masters": [master("cm2", NEGOTIATOR=0)]}, "daemon_down warning negotiator cm2"),
    "a busy schedd": (
        {"schedd_ads": own(RecentDaemonCoreDutyCycle=0.99, CurbMatchmaking=True)},
        "overload warning schedd ap.site",
    ),
    "stalled uploads that curb matches": (
        {"schedd_ads": own(**UPLOADS, TransferQueueUploadWaitTime=900)},
        "transfers warning schedd ap.site",
    ),
    "nearly all shadows": (
        {"schedd_ads": own(RecentJobsExitException=10, RecentShadowsStarted=11)},
        "shadows critical schedd ap.site",
    ),
    "dropped queries": ({"collectors": collector(RecentDroppedQueries=40)}, "overload warning collector cm"),
    "lost updates": (
        {"collectors": collector(RecentUpdatesLost=300, RecentUpdatesTotal=1000)},
        "overload warning collector cm",
    ),
    "long cycles": (
        {"negotiators": [negotiator(LastNegotiationCycleDuration0=1200)]},
        "overload warning negotiator cm",
    ),
    "cores free for long": ({"idle": idle()}, "unused_cores warning negotiator dan.ray"),
    "this host's clock": ({"other_clocks": ["cm"]}, "clock_skew warning collector cm"),
}


@pytest.mark.parametrize("case", NO_ALARM)
def test_no_false_alarm(case):
    assert verdict(NO_ALARM[case])["findings"] == []


@pytest.mark.parametrize("case", ONE_FINDING)
def test_one_cause_gives_one_finding(case):
    changes, wanted = ONE_FINDING[case]
    findings = verdict(changes)["findings"]
    assert [" ".join([f["check"], f["severity"], f["daemon_type"], *f["subjects"]]) for f in findings] == [wanted]


def test_what_cannot_be_told_is_not_passed():
    def skipped(changes):
        return {one["check"] for one in verdict(changes)["not_checked"]}

    assert skipped({}) == set()
    assert skipped(NO_ALARM["a restarted collector"]) >= {"daemon_gone", "negotiation", "never_matches"}
    assert skipped({"machines": node(PoolopsClosed=True)}) == {"node_closed"}
    assert skipped({"analysis_lack": "It failed."}) == {"never_matches", "unused_cores"}
    assert headline(verdict({"masters": []})) == "OK - No check found a fault. 1 check left out."


UNCHECKED = {
    "a restarted collector": (
        NO_ALARM["a restarted collector"],
        ["daemon_gone", "negotiation", "never_matches", "unused_cores"],
    ),
    "a negotiator that has yet to report": (NO_ALARM["a negotiator that has yet to report"], ["negotiation"]),
    "an analysis that ran out of time": ({"analysis_lack": "It ended early."}, ["never_matches", "unused_cores"]),
}


@pytest.mark.parametrize("case", UNCHECKED)
def test_an_unmade_check_is_unknown_until_it_is_muted(case):
    changes, checks = UNCHECKED[case]
    assert verdict(changes)["status"] == "unknown"
    assert headline(verdict(changes)).startswith(f"UNKNOWN - No fault was found, but {checks[0]}")
    assert verdict(changes, mute=checks[1:] or ["token"])["status"] == "unknown"
    assert verdict(changes, mute=[f"{check}:wn1" for check in checks])["status"] == "unknown"
    assert verdict(changes, mute=[f"{check} until 2020-01-01" for check in checks])["status"] == "unknown"
    assert verdict(changes, mute=checks)["status"] == "ok"


def test_every_check_that_needs_the_slots_says_so_when_they_are_missing():
    unmade = {one["check"] for one in verdict({"slots_lack": "no answer", "machines": []})["not_checked"]}
    assert {"node_broken", "node_full", "node_closed", "daemon_stale", "daemon_gone"} <= unmade < set(CHECKS)


def test_no_check_is_left_out_of_the_table():
    files = Path(inspect.getfile(Examination)).parent.glob("*.py")
    assert {path.stem for path in files if "\nCHECK = " in path.read_text()} == set(CHECKS)


def test_a_finding_has_its_evidence_and_its_cure_as_data():
    closed = node("wn2", PoolopsClosed=True, PoolopsClosedReason="{disk} broke", PoolopsClosedAt=NOW - 30 * DAY)
    [finding] = verdict({"machines": node() + closed})["findings"]
    assert finding["message"] == "Nodes have been closed for long: wn2 (for 30 d: {disk} broke)."
    assert finding["evidence"] == {"wn2": {"age": 30 * DAY, "why": "{disk} broke"}}
    assert finding["cure"]["module"] == "node"


def test_a_finding_outweighs_an_unmade_check():
    assert verdict({"analysis_lack": "It ended early.", "machines": node(TotalDisk=0)})["status"] == "warning"


@pytest.mark.parametrize("mute", ["ap", "daemon_frozen:ap", "daemon_frozen"])
def test_muting_a_schedds_outage_accepts_that_its_queue_is_unchecked(mute):
    frozen = {**UNREAD, "silences": [Silence("schedd", "ap.site", "ap.site", Cause.FROZEN)]}
    assert verdict(frozen, mute=[mute])["status"] == "ok"


def test_muting_the_collectors_outage_does_not_make_an_unread_pool_ok():
    unread = {"answered": [], "masters": [], "schedds": [], "silences": [Silence("collector", "cm", "cm", Cause.DOWN)]}
    assert verdict(unread, mute=["daemon_down"])["status"] == "unknown"


def test_expected_daemons():
    names = ["AP", "schedd:ap.site", "startd:wn", "negotiator", "master:cm", "wn*", "schedd:wn", "startds:wn2", "ap2"]
    assert [(one["severity"], one["daemon_type"], one["subjects"]) for one in verdict({}, names)["findings"]] == [
        ("critical", "schedd", ["wn"]),
        ("critical", "other", ["ap2"]),
        ("warning", "startd", ["wn2"]),
    ]
    assert parse_expected({"schedd": "a, b"}) == parse_expected("schedd:a\nschedd:b")
    with pytest.raises(InputError, match="none of collector"):
        parse_expected("shedd:a")


@pytest.mark.parametrize(
    ("mute", "left"),
    [
        ("wn1", ["dan.ray", "wn10.site"]),
        ("node_full", ["dan.ray"]),
        ("node_full: WN1*, dan", ["dan.ray"]),
        ("versions:wn1\r\ndan.ray", ["wn1.site", "wn10.site"]),
        ("node_full until 2027-01-15 08:01", ["dan.ray"]),
        ("node_full until 2027-01-15 08:00", ["dan.ray", "wn1.site", "wn10.site"]),
        ([{"subject": "wn10", "until": NOW + 1}, "cm.site:9618"], ["dan.ray", "wn1.site"]),
    ],
)
def test_muting(mute, left):
    full = node("wn1.site", TotalDisk=0) + node("wn10.site", TotalDisk=0)
    result = verdict({"machines": node() + full, "idle": idle(verdict="never_matches", cause="clause")}, mute=mute)
    assert sorted(subject for finding in result["findings"] for subject in finding["subjects"]) == sorted(left)
    assert sum(len(finding["subjects"]) for finding in result["muted"]) == 3 - len(left)


@pytest.mark.parametrize(
    ("mute", "error"),
    [
        ("node_ful", "did you mean node_full"),
        ("disk:wn1", "no check is called"),
        ("wn1 until 2d", "from each run anew"),
        ("wn1 wn2", "not of the form"),
        ({"until": "2030-01-01"}, "needs a check or a subject"),
        ({"check": "node_full", "subject": ""}, "may be empty"),
        ({"node": "wn1"}, "none of check"),
    ],
)
def test_a_mute_that_would_do_something_else_is_refused(mute, error):
    with pytest.raises(InputError, match=error):
        parse_mutes(mute)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(["wn1", ":", " until ", "token", "2030-01-01", ",", "*", "[", "9618", " ", "2d"])))
def test_no_mute_crashes_or_mutes_everything_unasked(pieces):
    try:
        mutes = parse_mutes("".join(pieces))
    except InputError:
        return
    assert all(mute.check or mute.subject for mute in mutes)


def test_thresholds_as_typed():
    typed = parse_request(Thresholds, {"duty_cycle": "90 %", "job_cap": 0.5, "free_disk": "2GB", "closed_node": "2w"})
    assert (typed.duty_cycle, typed.job_cap, typed.free_disk, typed.closed_node) == (0.9, 0.5, 2 * 2**20, 14 * DAY)
    with pytest.raises(InputError, match="not a share"):
        parse_request(Thresholds, {"duty_cycle": 95})
