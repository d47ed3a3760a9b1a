"""The arguments that modules and lookups share. plugins/doc_fragments describes them."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS, env_fallback

Spec = dict[str, dict[str, Any]]

NAMES = {"type": "list", "elements": "str"}
# Raw, because Ansible's own conversion would turn 12.10 into "12.1" and keep the space after a comma.
AS_GIVEN = {"type": "raw"}

POOL: Spec = {
    "collectors": {**NAMES, "fallback": (env_fallback, ["POOLOPS_COLLECTORS"])},
    "schedds": NAMES,
    "exclude_schedds": NAMES,
    "condor_token": {"type": "str", "no_log": True, "fallback": (env_fallback, ["POOLOPS_CONDOR_TOKEN"])},
    "condor_params": {"type": "dict"},
    "timeout": {"type": "raw", "default": 60},
}
READING: Spec = {**POOL, "on_unreachable": {"type": "str", "choices": ["warn", "fail"], "default": "warn"}}
WRITING: Spec = {**POOL, "on_unreachable": {"type": "str", "choices": ["warn", "fail"], "default": "fail"}}

SELECTION: Spec = {
    "ids": AS_GIVEN,
    "owners": NAMES,
    "status": {"type": "list", "elements": "raw"},
    "hold_codes": {"type": "list", "elements": "raw"},
    "hold_subcodes": {"type": "list", "elements": "raw"},
    "constraint": {"type": "str"},
    "match": AS_GIVEN,
    "exclude": AS_GIVEN,
    "stuck_for": AS_GIVEN,
    "heartbeat_attribute": {"type": "str", "default": "ChirpCMSSWLastUpdate"},
}
MAX_JOBS: Spec = {
    "max_jobs": {"type": "int", "default": 1000},
    "on_max_jobs": {"type": "str", "choices": ["fail", "take_turns"], "default": "fail"},
}
EDITS: Spec = {"attributes": {"type": "dict"}, "expressions": {"type": "dict"}}
RESUBMISSION: Spec = {
    **EDITS,
    "log_dir": {"type": "path"},
    "reset_counters": {"type": "bool", "default": True},
    "add_sites": NAMES,
    "remove_sites": NAMES,
    "sites_attribute": {"type": "str", "default": "DESIRED_Sites"},
    "redirector": {"type": "str"},
    "default_redirector": {"type": "str"},
    "locality": {
        "type": "dict",
        "options": {
            "input_attribute": {"type": "str"},
            "log_key": {"type": "str", "no_log": False},
            "lookup_command": {**NAMES, "default": ["dasgoclient", "-query", "site file=FILE"]},
            "blocked_sites": NAMES,
            "preferred_sites": NAMES,
            "prefer_us": {"type": "bool", "default": False},
        },
    },
    "raise_requests": {"type": "dict"},
    "cap_to_slots": {"type": "bool", "default": True},
    "max_attempts": {"type": "int", "default": 3},
}
RULE: Spec = {
    "name": {"type": "str"},
    "action": {"type": "str", "required": True, "choices": ["release", "resubmit", "remove", "leave"]},
    **SELECTION,
    "reason": {"type": "str"},
    "options": {"type": "dict"},
}

_EVALUATE: Spec = {"evaluate": {"type": "bool", "default": True}}
JOBS: Spec = {
    **READING,
    **_EVALUATE,
    **SELECTION,
    "projection": NAMES,
    "group_by": NAMES,
    "limit": {"type": "int"},
    "details": {"type": "bool", "default": False},
}
_ADS: Spec = {**READING, "constraint": {"type": "str"}, "projection": NAMES}
SLOTS: Spec = {**_ADS, **_EVALUATE, "group_by": NAMES}
DAEMONS: Spec = {
    **_ADS,
    **_EVALUATE,
    "type": {
        "type": "str",
        "default": "schedd",
        "choices": ["schedd", "collector", "negotiator", "master", "submitter"],
    },
}
DEST: Spec = {"dest": {"type": "path"}}

APEL: Spec = {
    **FILE_COMMON_ARGUMENTS,
    **dict.fromkeys(("sources", "blah_files", "batch_files"), NAMES),
    **{name: {"type": "int"} for name in ("min_job", "max_job")},
    **dict.fromkeys(("since", "until", "scale_default"), AS_GIVEN),
    "settle": {**AS_GIVEN, "default": "2h"},
    "dialect": {"type": "str", "choices": ["auto", "legacy", "current"], "default": "auto"},
    "on_error": {"type": "str", "choices": ["warn", "fail"], "default": "warn"},
    **{name: {"type": "str"} for name in ("ce_host", "batch_host", "ce_id", "scaling_attr", "spec_attr")},
    **{name: {"type": "path"} for name in ("output_dir", "group_map", "apel_config")},
    "use_wlcg_groups": {"type": "bool"},
}
WATCHER_PROGRAM: Spec = {"dest": {"type": "str", "required": True}}
ENTRY: Spec = {
    "entry": {"type": "str"},
    **dict.fromkeys(("resources", "reports", "factory_collectors"), NAMES),
    "factory_token": {"type": "str", "no_log": True},
    "factory_params": {"type": "dict"},
}
NODE: Spec = {
    "reason": {"type": "str"},
    "wait_timeout": {**AS_GIVEN, "default": "1h"},
    "evict": {"type": "bool", "default": False},
    "timeout": POOL["timeout"],
}
INVENTORY: Spec = {**_ADS, "glideins": {"type": "bool", "default": False}}

_EXCLUSIVE = [("projection", "group_by"), ("dest", "group_by")]


def exclusive(spec: Spec) -> list[tuple[str, str]]:
    return [pair for pair in _EXCLUSIVE if spec.keys() >= set(pair)]
