"""HTCondor's knobs: what condor_config_val prints of them, and what we know besides. Names are in upper case.

Its table of defaults has no type for expressions, lacks some hundred knobs, and marks few of those that need a restart.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_KNOB = re.compile(
    r"^(?P<name>[^\s#=]+) (?:= ?(?P<line>.*)|@=end\n(?P<block>(?:.*\n)*?)@end)\n(?P<notes>(?: #.*\n)*)", re.MULTILINE
)
_RAW = re.compile(r"^ # raw: (.*(?:\n #  .*)*)", re.MULTILINE)
_EXPECTED = re.compile(r"^ # expected values : (INT|LONG|DOUBLE|BOOL)(?: from (\S+) to (\S+))?", re.MULTILINE)
EXPRESSION, INTEGER, NUMBER, BOOLEAN = "expression", "integer", "number", "boolean"
_TYPES = {"INT": INTEGER, "LONG": INTEGER, "DOUBLE": NUMBER, "BOOL": BOOLEAN}
_SUBSYSTEMS = """
    MASTER COLLECTOR NEGOTIATOR SCHEDD SHADOW STARTD STARTER TOOL SUBMIT DAGMAN GRIDMANAGER SHARED_PORT CREDD DEFRAG
    GANGLIAD JOB_ROUTER HAD REPLICATION ROOSTER KBDD
"""
SUBSYSTEMS = frozenset(_SUBSYSTEMS.split())
# The startd ends if one of these is empty.
REQUIRED = frozenset(
    ["START", "SUSPEND", "CONTINUE", "PREEMPT", "KILL", "WANT_SUSPEND", "WANT_VACATE", "MACHINEMAXVACATETIME"]
)
# These are evaluated against a job or a slot, also where the table calls them integers or booleans.
_EXPRESSIONS = """
    START SUSPEND CONTINUE PREEMPT KILL WANT_SUSPEND WANT_VACATE MACHINEMAXVACATETIME WANT_HOLD WANT_HOLD_REASON
    WANT_HOLD_SUBCODE CLAIM_WORKLIFE MAXJOBRETIREMENTTIME PERIODIC_CHECKPOINT RUNBENCHMARKS RANK IS_OWNER ISOWNER
    SLOT_WEIGHT SLOTWEIGHT START_BACKFILL EVICT_BACKFILL HIBERNATE UNHIBERNATE FETCHWORKDELAY SINGULARITY_JOB
    SINGULARITY_IMAGE_EXPR ENABLE_SSH_TO_JOB ENABLE_PEEK_JOB STARTER_RLIMIT_AS JOB_RENICE_INCREMENT
    CPUBUSY MUST_MODIFY_REQUEST_EXPRS DAEMON_SHUTDOWN DAEMON_SHUTDOWN_FAST PREEMPTION_REQUIREMENTS PREEMPTION_RANK
    NEGOTIATOR_PRE_JOB_RANK NEGOTIATOR_POST_JOB_RANK NEGOTIATOR_SLOT_CONSTRAINT NEGOTIATOR_SUBMITTER_CONSTRAINT
    NEGOTIATOR_JOB_CONSTRAINT NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD GROUP_SORT_EXPR
    START_LOCAL_UNIVERSE START_SCHEDULER_UNIVERSE START_VANILLA_UNIVERSE CURB_MATCHMAKING MAX_TRANSFER_INPUT_MB
    MAX_TRANSFER_OUTPUT_MB TRANSFER_QUEUE_USER_EXPR APPEND_REQUIREMENTS APPEND_RANK DEFAULT_RANK
    COLLECTOR_REQUIREMENTS ABSENT_REQUIREMENTS DEFRAG_REQUIREMENTS DEFRAG_RANK DEFRAG_WHOLE_MACHINE_EXPR
    DEFRAG_CANCEL_REQUIREMENTS CGROUP_HARD_MEMORY_LIMIT_EXPR CGROUP_LOW_MEMORY_LIMIT SYSTEM_PERIODIC_HOLD
    SYSTEM_PERIODIC_RELEASE SYSTEM_PERIODIC_REMOVE SYSTEM_PERIODIC_VACATE
"""
_INTEGERS = """
    ALIVE_INTERVAL HIGHPORT LOWPORT IN_HIGHPORT IN_LOWPORT OUT_HIGHPORT OUT_LOWPORT JOB_IS_FINISHED_COUNT
    JOB_IS_FINISHED_INTERVAL JOB_STOP_COUNT JOB_STOP_DELAY MAX_CONCURRENT_UPLOADS_PER_USER MAX_FILE_DESCRIPTORS
    MAX_HISTORY_LOG MAX_HISTORY_ROTATIONS MAX_EPOCH_HISTORY_LOG MAX_EPOCH_HISTORY_ROTATIONS MAX_EVENT_LOG
    MAX_MATERIALIZED_JOBS_PER_CLUSTER MAX_NEXT_JOB_START_DELAY MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER
    MAX_TRANSFER_QUEUE_AGE MEMORY NEGOTIATOR_CYCLE_DELAY NUM_CLAIMS NUM_SLOTS QUEUE_CLEAN_INTERVAL REQUEST_CLAIM_TIMEOUT
    RESERVED_DISK SCHEDD_INTERVAL SHADOW_QUEUE_UPDATE_INTERVAL SHARED_PORT_MAX_WORKERS SHUTDOWN_GRACEFUL_TIMEOUT
    STARTER_UPDATE_INTERVAL SUBMIT_MAX_PROCS_IN_CLUSTER TIMEOUT_MULTIPLIER UPDATE_OFFSET WALL_CLOCK_CKPT_INTERVAL
    ABSENT_SUBMITTER_LIFETIME DOCKER_IMAGE_CACHE_SIZE GROUP_QUOTA_MAX_ALLOCATION_ROUNDS
"""
_NUMBERS = "CONCURRENCY_LIMIT_DEFAULT GROUP_QUOTA_ROUND_ROBIN_RATE SCHEDD_INTERVAL_TIMESLICE"
_BOOLEANS = """
    ALLOW_PSLOT_PREEMPTION ASSIGN_CPU_AFFINITY CLAIM_PARTITIONABLE_LEFTOVERS CONDOR_FSYNC DISABLE_SWAP_FOR_JOB
    ENABLE_URL_TRANSFERS ENFORCE_CPU_AFFINITY EXPIRE_INVALIDATED_ADS CGROUP_IGNORE_CACHE_MEMORY MOUNT_PRIVATE_DEV_SHM
    NEGOTIATOR_STRICT_ENFORCE_QUOTA PREEMPTION_RANK_STABLE PREEMPTION_REQUIREMENTS_STABLE ROTATE_HISTORY_DAILY
    ROTATE_HISTORY_MONTHLY SOFT_UID_DOMAIN STARTD_ENFORCE_DISK_LIMITS STARTER_ALLOW_RUNAS_OWNER TRUST_UID_DOMAIN
    USE_JOBSETS USE_PID_NAMESPACES USE_PSS GROUP_ACCEPT_SURPLUS GROUP_AUTOREGROUP
"""
_KINDS = {
    name: kind
    for kind, names in ((EXPRESSION, _EXPRESSIONS), (INTEGER, _INTEGERS), (NUMBER, _NUMBERS), (BOOLEAN, _BOOLEANS))
    for name in names.split()
}
KNOWN = frozenset(_KINDS)


class Knob(NamedTuple):
    """`raw` is the value before its macros are expanded. `source` is such as `/etc/condor/condor_config, line 4`.

    The last three are what HTCondor's table of defaults says of it.
    """

    name: str
    value: str
    raw: str
    source: str
    type: str | None = None
    limits: tuple[float, float] | None = None
    needs_restart: bool = False

    @property
    def file(self) -> str:
        return self.source.partition(", line ")[0]

    @property
    def is_built_in(self) -> bool:
        return self.source.startswith(("<Default>", "<Detected>"))

    @property
    def is_from_outside(self) -> bool:
        """Set by the daemon's environment or by condor_config_val -rset, either of which beats every file."""
        return self.source.startswith("<") and not self.is_built_in


def parse_listing(printed: str) -> dict[str, Knob]:
    """By name in upper case."""
    return {found["name"].upper(): _knob(found) for found in _KNOB.finditer(printed)}


def _knob(found: re.Match[str]) -> Knob:
    notes = found["notes"]
    value = _trimmed(found["line"] or found["block"] or "")
    raw, expected = _RAW.search(notes), _EXPECTED.search(notes)
    source = re.search(r"^ # at: (.*)", notes, re.MULTILINE)
    return Knob(
        found["name"],
        value,
        _trimmed(raw[1].replace("\n #", "\n").partition("=")[2]) if raw else value,
        source[1] if source else "<Default>",
        expected[1] if expected else None,
        (float(expected[2]), float(expected[3])) if expected and expected[2] else None,
        " # restart required : true" in notes,
    )


def _trimmed(text: str) -> str:
    return "\n".join(filter(None, (line.strip() for line in text.split("\n"))))


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns.split()))


_FAMILIES = {
    EXPRESSION: _any_of(
        r"""SLOT(_TYPE_)?\d+_(START|RANK|PREEMPT|SUSPEND|CONTINUE|KILL|WANT_HOLD)
        (SUSPEND|CONTINUE|PREEMPT|KILL|WANT_SUSPEND|WANT_VACATE)_(VANILLA|VM) MODIFY_REQUEST_EXPR_\w+
        SYSTEM_PERIODIC_(HOLD|RELEASE|REMOVE|VACATE)_(?!NAMES$)\w+ SUBMIT_REQUIREMENT_(?!NAMES$)\w+"""
    ),
    INTEGER: _any_of(r"NUM_SLOTS_TYPE_\d+"),
    NUMBER: _any_of(r"GROUP_(QUOTA|PRIO_FACTOR)_[\w.]+ CONCURRENCY_LIMIT_DEFAULT_\w+"),
    BOOLEAN: _any_of(r"GROUP_(ACCEPT_SURPLUS|AUTOREGROUP)_[\w.]+ SLOT_TYPE_\d+_(PARTITIONABLE|BACKFILL)"),
}
# The table calls some of these integers, although they take a list, a word, or a size with its unit.
_FREE = _any_of(r"GRIDMANAGER_MAX_\w+_PER_RESOURCE\w* MAX_\w+_LOG DOCKER_LOG_DRIVER_NAME")
_LIMITS = {
    _any_of(r"GROUP_QUOTA_DYNAMIC_[\w.]+"): (0.0, 1.0),
    _any_of(r"GROUP_QUOTA_[\w.]+"): (0.0, 2.0**31 - 1),
}


_TEMPLATES = _any_of(
    r"""(JOB_TRANSFORM|JOB_ROUTER_ROUTE|JOB_ROUTER_TRANSFORM|SUBMIT_TEMPLATE)_(?!NAMES$)\w+
    JOB_ROUTER_(ENTRIES|DEFAULTS)"""
)

_RESTART = {
    "STARTD": _any_of(
        r"""NUM_CPUS MEMORY RESERVED_MEMORY COUNT_HYPERTHREAD_CPUS NUM_SLOTS NUM_SLOTS_TYPE_\d+
        SLOT_TYPE_\d+(_PARTITIONABLE|_BACKFILL)? MACHINE_RESOURCE_\w+ STARTD_DETECT_GPUS (SLOT\d+_)?EXECUTE STARTD_NAME
        SLOTS_CONNECTED_TO_\w+ DOCKER STARTD_ENFORCE_DISK_LIMITS
        LVM_(VOLUME_GROUP_NAME|THINPOOL_NAME|BACKING_FILE\w*)"""
    ),
    "SCHEDD": _any_of(r"SPOOL JOB_QUEUE_LOG SCHEDD_NAME SCHEDD_ROUND_ATTR_\w+ SCHEDD_MAX_FILE_DESCRIPTORS"),
    "NEGOTIATOR": _any_of(r"NEGOTIATOR_SOCKET_CACHE_SIZE"),
    "MASTER": _any_of(r"CGROUP_ALL_DAEMONS"),
    "COLLECTOR": _any_of(r"COLLECTOR_(TCP_SOCKET_BUFSIZE|SOCKET_BUFSIZE|MAX_FILE_DESCRIPTORS)"),
}
_RESTART_ANY = _any_of(
    r"""NETWORK_INTERFACE NETWORK_HOSTNAME ENABLE_IPV[46] BIND_ALL_INTERFACES USE_SHARED_PORT SHARED_PORT_PORT
    PROCD_ADDRESS USE_PROCD CONDOR_IDS MAX_FILE_DESCRIPTORS WANT_UDP_COMMAND_SOCKET USE_UDP_FOR_DC_SIGNALS
    NEVER_USE_KILL_FOR_DC_SIGNALS"""
)


def kind_of(name: str, knob: Knob) -> str | None:
    family = next((kind for kind, pattern in _FAMILIES.items() if pattern.fullmatch(name)), None)
    return _KINDS.get(name) or (None if _FREE.fullmatch(name) else _TYPES.get(knob.type or "")) or family


def limits_of(name: str, knob: Knob) -> tuple[float, float] | None:
    return knob.limits or next((limits for pattern, limits in _LIMITS.items() if pattern.fullmatch(name)), None)


def is_template(name: str) -> bool:
    """Whether the knob's macros are meant for a job, as in a transform with $INT(MY.RequestCpus).

    No daemon may be asked for such a knob. It would expand the macros without a job, and one of 23 ends over that.
    """
    return bool(_TEMPLATES.fullmatch(name.upper().rpartition(".")[2]))


def is_read_at_start(name: str, knob: Knob | None, daemon: str, subsystem: str) -> bool:
    """Whether this daemon acts on a new value only when it is restarted."""
    for owner, pattern in _RESTART.items():
        if pattern.fullmatch(name):
            return owner == subsystem
    marked = knob is not None and knob.needs_restart and not name.startswith("SHADOW_")
    own = (f"{daemon}_ARGS", f"{daemon}_ENVIRONMENT", f"{subsystem}_MAX_FILE_DESCRIPTORS")
    return marked or name in own or bool(_RESTART_ANY.fullmatch(name))
