"""Real results of every module and runbook, on a pool that gives each list in them an entry."""

import contextlib
import json
import socket
import sys
import time

from ..apel_cases import CASES, SETTINGS, with_existing
from ..glideins import finish, glidein
from ..integration.helpers import NEVER_RUNS, PARKED, hold
from ..testbed import modules
from ..testbed.ansible import BIN, environment, play, playbook, task
from ..testbed.pool import Pool
from ..testbed.programs import run
from ..testbed.returns import ANSIBLES_OWN
from .released import shape

_SLOT = "slot1@glidein_1@wn1.example.org"
_PILOT = '+GlideinEntryName = "E"\n+GlideinFrontendName = "fe"'
_AT_THE_SITE = '+MachineAttrGLIDEIN_ResourceName0 = "R"\n+MachineAttrGLIDEIN_Entry_Name0 = "E"'
_FIND_SITES = [sys.executable, "-c", "print('T2_US_MIT')", "FILE"]
# Ansible does not see the keys of a rule, so they are in no argument spec.
_RULE_WITH_EVERY_KEY = {
    "ids": "99",
    "owners": "frank",
    "status": "held",
    "hold_codes": 1,
    "hold_subcodes": 0,
    "constraint": "true",
    "match": "a",
    "exclude": "b",
    "stuck_for": "1h",
    "heartbeat_attribute": "Beat",
    "action": "resubmit",
    "options": {
        "add_sites": "T2_A",
        "remove_sites": "T2_B",
        "sites_attribute": "Sites",
        "max_attempts": 2,
        "attributes": {"A": 1},
        "expressions": {"B": "A"},
        "reset_counters": False,
        "log_dir": "/",
        "raise_requests": {"RequestMemory": {"factor": 2, "max": "4GB"}},
        "cap_to_slots": False,
        "redirector": "T2_US_MIT",
        "default_redirector": "root://xrootd.example.org/",
        "locality": {
            "log_key": "Opening",
            "lookup_command": _FIND_SITES,
            "prefer_us": True,
            "blocked_sites": "T2_B",
            "preferred_sites": "T2_A",
        },
    },
}


@contextlib.contextmanager
def scene():
    """The pool, and options that reach it and also name a collector that is down."""
    with Pool(("ap1",), config="NEGOTIATOR_NAME = cm@pool.test") as pool, socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        now = int(time.time())
        entry = {"GLIDEIN_Entry_Name": '"E"', "GLIDEIN_ResourceName": '"R"', "SlotType": '"Partitionable"'}
        pool.advertise([glidein(_SLOT, now - 600, State='"Unclaimed"', **entry)])
        pool.wait_until(pool.submit(), "NumJobStarts == 1")
        pool.submit(f"{NEVER_RUNS}\n{_PILOT}\n{_AT_THE_SITE}")
        pool.submit(f'{PARKED}\n{_PILOT}\noutput = job.stdout\n+Inputs = "/store/a.root"')
        hold(pool, pool.submit(NEVER_RUNS, owner="bob"), 34, 102, "out of memory")
        finish(pool, [(_SLOT, now - 300, 100)])
        pool.wait_for_ad("-submitters", 'Name == "alice@pool.test"')
        pool.wait_for_ad("-negotiator", "true")
        collectors = [*pool.collectors, f"127.0.0.1:{unanswered.getsockname()[1]}"]
        yield pool, {"collectors": collectors, "on_unreachable": "warn"}


def _apel(folder):
    return {**SETTINGS, "sources": str(CASES / "history"), "output_dir": str(with_existing(folder, "legacy"))}


def calls(pool, reach, folder):
    """For each module that needs no search server, the options of its calls. No call changes a job."""
    listing = [reach, {"group_by": "Owner"}, {"dest": str(folder / "jobs.jsonl")}]
    preview = {**reach, "check": True, "diff": True}
    resubmission = {
        "log_dir": str(folder),
        "locality": {"input_attribute": "Inputs", "lookup_command": _FIND_SITES},
    }
    rules = [
        {"name": "memory", "hold_codes": 34, "action": "resubmit"},
        {"owners": "carol", "action": "release", "reason": "again"},
        {"owners": "dave", "action": "leave"},
        {"owners": "erin", "action": "remove"},
    ]
    return {
        "access_info": [{**reach, "condor_token": pool.token("alice", lifetime=3600)}],
        "apel_fixup": [_apel(folder)],
        "daemon_info": [
            {**reach, "type": kind} for kind in ("schedd", "collector", "negotiator", "master", "submitter")
        ],
        "glidein_entry_info": [
            {**reach, "entry": "E", "factory_collectors": pool.collectors, "factory_token": pool.token()}
        ],
        "job": [{**preview, "status": "held", "state": "released"}],
        "job_history_info": [*listing, {"since": "1h"}],
        "job_info": [
            *listing,
            {"details": True},
            {"status": "held", "group_by": ["status", "hold_name", "hold_cause"]},
        ],
        "job_resubmit": [{**preview, "status": "held", **resubmission}],
        "job_triage": [{**preview, "rules": rules}, {"check": True, "rules": [_RULE_WITH_EVERY_KEY]}],
        "node": [{"check": True, "diff": True, "state": "empty", "evict": True}],
        "slot_info": [reach, {"group_by": "State"}],
        "usage_info": [{**reach, "since": "1h"}],
        "user_info": [reach],
        "user": [
            {**preview, "name": "alice", "priority_factor": 5, **({"enabled": False} if has_user_records() else {})}
        ],
    }


def has_user_records():
    probe = "import htcondor2; print(hasattr(htcondor2.Schedd, 'disableUserRec'))"
    return run(sys.executable, "-c", probe, env=environment()).strip() == "True"


def _shape_of(results):
    for result in results:
        assert not result["failed"], result
    return shape({key: one[key] for key in one.keys() - (ANSIBLES_OWN - {"changed", "diff"})} for one in results)


def module_shape(module, pool, reach, folder):
    if module == "watcher_program":
        return _shape_of([{"failed": False, "checksum": _installed_watcher(folder)["checksum"]}])
    env = environment(pool, **(pool.client_settings() if module == "node" else {}))
    return _shape_of([modules.call(module, env, **options) for options in calls(pool, reach, folder)[module]])


def _installed_watcher(folder):
    return play([task("watcher_program", dest=str(folder / "watch"))], env=environment()).results[0]


def export_shape(pool, reach, search, index):
    """The second index takes only numbers as `Name`, so that it rejects the slots."""
    options = {**reach, "url": search.url, "backend": search.backend, "cursor_index": f"{index}_cursors"}
    stored = modules.call("status_export", environment(pool), index=index, **options)
    search("PUT", f"{index}_strict", {"mappings": {"properties": {"Name": {"type": "long"}}}})
    refused = modules.call("status_export", environment(pool), index=f"{index}_strict", **options)
    return _shape_of([stored, {"failed": False, "rejected": refused["rejected"]}])


def lookup_shapes(pool):
    lookups = {name: f"{{{{ query('poolops.htcondor.{name}') }}}}" for name in ("jobs", "slots", "daemons")}
    [result] = play([{"ansible.builtin.debug": {"msg": lookups}}], env=environment(pool)).results
    return shape([result["msg"]])


def inventory_shape(pool, folder):
    (folder / "pool.yml").write_text("plugin: poolops.htcondor.pool\n")
    listed = json.loads(
        run(BIN / "ansible-inventory", "-i", folder / "pool.yml", "--list", env=environment(pool), input="")
    )
    groups = {name: found["hosts"] for name, found in listed.items() if "hosts" in found}
    return {"groups": groups, "variables": sorted(listed["_meta"]["hostvars"]["ep1.pool.test"])}


def runbook_stats(name, pool, folder, **more):
    """What the runbook gives to set_stats in check mode. Those for hosts get this one, with the pool's own startd."""
    here = {"hosts": "localhost"}
    answers = {
        "apel_fixup": lambda: {f"apel_{key}": value for key, value in _apel(folder).items()},
        "close_black_hole": lambda: here,
        "deploy_watcher": lambda: {**here, "watcher_state": "absent", "watcher_name": "never-installed"},
        "glidein_entry_report": lambda: {
            "entry": "E",
            "factory_collectors": pool.collectors,
            "factory_token": pool.token(),
        },
        **dict.fromkeys(("node_maintenance", "open_node", "close_schedd", "open_schedd"), lambda: here),
        "close_node": lambda: {**here, "reason": "test"},
        **dict.fromkeys(("hold_jobs", "release_jobs", "remove_jobs", "resubmit_jobs"), lambda: {"status": "held"}),
        "edit_jobs": lambda: {"status": "held", "attributes": {"Note": 1}},
        "set_user": lambda: {"name": "alice", "priority_factor": 5},
        "undo_change": lambda: {"change_log": _log_with_a_change(pool, folder)},
        "roll_out_config": lambda: {**here, "config_name": "50-a.conf", "config_settings": {"MATLAB_LIMIT": 2}},
        "renew_tokens": lambda: {
            **here,
            "token_signer": "localhost",
            "token_identity": "alice@pool.test",
            "token_lifetime": "1d",
            "token_path": str(folder / "token"),
        },
    }.get(name, dict)()
    env = environment(pool, **({**pool.client_settings(), **pool.signing_settings()} if "hosts" in answers else {}))
    local = {"ansible_become": False, "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    flags = ["-i", "localhost,", "-e", json.dumps(local)] if "hosts" in answers else []
    variables = {f"poolops_{option}": value for option, value in {**answers, **more}.items()}
    done = playbook(f"poolops.htcondor.{name}", "--check", *flags, env=env, variables=variables)
    assert done.code == 0, done.output
    # Before ansible-core 2.19, a template gives a number as text.
    return sorted(shape([done.stats]))


def _log_with_a_change(pool, folder):
    log = str(folder / "changes")
    modules.call("job", environment(pool), owners="bob", attributes={"Folder": folder.name}, change_log=log)
    return log


def search_answers(search, index):
    return {
        "search_url": search.url,
        "search_backend": search.backend,
        "index": index,
        "cursor_index": f"{index}_cursors",
    }
