"""One use of each command and each runbook on the lived-in pool, to see that an installation lacks nothing."""

import json
import shlex
import subprocess
import sys

from tools.declarations import declared

from ..testbed.ansible import environment, playbook
from ..testbed.programs import CHECKOUT
from .helpers import NEVER_RUNS

# Each line, and a piece of what it must print. JOB is a cluster of two idle jobs.
COMMANDS = {
    "status --html FOLDER/pool.html": "Capacity",
    "health": "OK - ",
    "why JOB": "2 jobs are idle",
    "jobs JOB": "JOB.1",
    "slots --group-by State": "Claimed",
    "daemons": "ap1@pool.test",
    "machines ep1": "ep1.pool.test is",
    "users": "physics.cms",
    "access": "admin@pool.test",
    "edit JOB Note=1 --yes": "Edited 2 jobs",
    "hold JOB --yes": "Held 2 jobs",
    "undo --yes": "Restored 2 jobs",
    "hold JOB --reason again --yes": "Held 2 jobs",
    "resubmit JOB --check": "Would resubmit 2 jobs",
    "triage --check": "No rule takes",
    "release JOB --yes": "Released 2 jobs",
    "vacate --owners user000 --status running --check": "Would vacate 3 jobs",
    "remove JOB --yes": "Removed 2 jobs",
    "changes": "removed",
    "history --owners admin": "admin",
    "usage --since 1d": "core-hours",
    "watch --replay JOURNAL --owners alice": "removed",
    "apel FOLDER/history --output-dir FOLDER --dialect current --ce-host ce.pool.test --check": "record",
    "canary ep1": "passed",
    "config 50-limits.conf MATLAB_LIMIT=2 --check": "50-limits.conf",
    "digest --mail-domain pool.test --check": "owner",
    "downtime --start 2d --end 8h --check": "would be down",
    "downtimes --start 2d": "A downtime of",
    "entry Site_ce1 --factory-collectors COLLECTOR": "pilot",
    "export --check": "slots",
    "knobs POLLING_INTERVAL --accept-incomplete": "POLLING_INTERVAL",
    "node": "open",
    "restart startd --check": "restart",
    "schedd closed --check": "would be closed",
    "token alice@pool.test --lifetime 1d --path FOLDER/token --yes": "alice@pool.test",
    "tokens": "admin@pool.test",
    "user user001 --priority-factor 2000 --all-groups --check": "2,000",
}
_HERE = {"hosts": "localhost"}
# Those that would need root, or would disturb the pool, run in check mode.
RUNBOOKS = {
    "pool_report": {"html": "pool.html"},
    "pool_health": {},
    "tell_owners": {"mail_domain": "pool.test", "check": True},
    "why_idle": {},
    "usage_report": {"since": "1d"},
    "edit_jobs": {"ids": "JOB", "attributes": {"Note": 1}},
    "hold_jobs": {"ids": "JOB"},
    "undo_change": {},
    "release_jobs": {"owners": "user107", "check": True},
    "resubmit_jobs": {"owners": "user107", "check": True},
    "triage_held_jobs": {},
    "remove_jobs": {"ids": "JOB"},
    "set_user": {"name": "user001", "priority_factor": 2000, "all_groups": True, "check": True},
    "export_status": {},
    "glidein_entry_report": {"entry": "Site_ce1", "factory_collectors": "COLLECTOR"},
    "apel_fixup": {
        "apel_sources": "FOLDER/history",
        "apel_output_dir": "FOLDER",
        "apel_dialect": "current",
        "apel_ce_host": "ce.pool.test",
        "check": True,
    },
    "close_node": {**_HERE, "reason": "Disk errors", "check": True},
    "close_black_hole": {**_HERE, "check": True},
    "close_schedd": {**_HERE, "reason": "Upgrade", "check": True},
    "open_schedd": {**_HERE, "check": True},
    "plan_downtime": {**_HERE, "start": "2d", "end": "8h", "check": True},
    "open_node": {**_HERE, "check": True},
    "node_maintenance": {**_HERE, "check": True},
    "roll_out_config": {**_HERE, "config_name": "50-x.conf", "config_settings": {"MATLAB_LIMIT": 2}, "check": True},
    "renew_tokens": {
        **_HERE,
        "token_signer": "localhost",
        "token_identity": "alice@pool.test",
        "token_lifetime": "1d",
        "token_path": "FOLDER/token",
        "check": True,
    },
    "deploy_watcher": {**_HERE, "watcher_journal": "JOURNAL", "check": True},
}


def _prepare(site, folder, **more):
    """The environment, and a function that fills in the capital words."""
    pool, search = site
    (folder / "history").write_bytes((pool.folder / "spool/AP1/history").read_bytes())
    job = pool.submit(NEVER_RUNS, count=2)
    words = {"JOB": job, "FOLDER": folder, "JOURNAL": pool.journal(pool.schedds[0]), "COLLECTOR": pool.collectors[0]}

    def fill_in(text):
        for word, value in words.items():
            text = text.replace(word, str(value))
        return text

    server = {"POOLOPS_SEARCH_URL": search.url, "POOLOPS_SEARCH_BACKEND": search.backend}
    env = environment(
        pool, XDG_STATE_HOME=folder, **server, **pool.client_settings(), **pool.signing_settings(), **more
    )
    # As on the access point itself, whose own schedd is meant
    return {name: value for name, value in env.items() if name != "POOLOPS_COLLECTORS"}, fill_in


def assert_every_command_runs(site, program, folder):
    assert {line.split()[0] for line in COMMANDS} >= declared("Command").keys()
    env, fill_in = _prepare(site, folder)
    faults = []
    for line, expected in COMMANDS.items():
        done = subprocess.run(
            [program, *shlex.split(fill_in(line))], env=env, cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode or fill_in(expected) not in done.stdout:
            faults.append(f"{line}: {done.stdout[:500]}{done.stderr}")
    assert not faults, "\n".join(faults)


def assert_every_runbook_runs(site, programs, folder):
    assert RUNBOOKS.keys() == {path.stem for path in (CHECKOUT / "playbooks").glob("*.yml")}
    env, fill_in = _prepare(site, folder, ANSIBLE_COLLECTIONS_PATH=folder / "collections")
    faults = []
    for name, answers in json.loads(fill_in(json.dumps(RUNBOOKS))).items():
        flags = ["--check"] if answers.pop("check", False) else []
        variables = {f"poolops_{option}": value for option, value in answers.items()}
        variables.update(ansible_become=False, ansible_python_interpreter=sys.executable)
        done = playbook(f"poolops.htcondor.{name}", *flags, env=env, variables=variables, programs=programs, cwd=folder)
        # That runbook needs a host of its own, which it has in test_watcher_role.
        if done.code and not (name == "deploy_watcher" and "This host does not run systemd." in done.output):
            faults.append(f"{name}: {done.output[-1500:]}")
    assert not faults, "\n".join(faults)
