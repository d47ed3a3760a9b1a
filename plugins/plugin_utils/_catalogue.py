"""Where each declaration is, so that a front end imports only what it needs."""

# Made by `make generate` from the declarations in plugins/module_utils.

OPERATIONS: dict[str, str] = {
    "access_info": "_pool.access:ACCESS_INFO",
    "daemon_info": "_listing.ads:DAEMON_INFO",
    "job": "_jobs.job_operation:JOB",
    "job_info": "_listing.jobs:JOB_INFO",
    "job_resubmit": "_recovery.resubmit_operation:JOB_RESUBMIT",
    "job_triage": "_recovery.triage_operation:JOB_TRIAGE",
    "slot_info": "_listing.ads:SLOT_INFO",
}

COMMANDS: dict[str, str] = {
    "access": "_pool.access:ACCESS",
    "daemons": "_listing.ads:DAEMONS",
    "edit": "_jobs.job_operation:EDIT",
    "hold": "_jobs.job_operation:HOLD",
    "jobs": "_listing.jobs:JOBS",
    "release": "_jobs.job_operation:RELEASE",
    "remove": "_jobs.job_operation:REMOVE",
    "resubmit": "_recovery.resubmit_operation:RESUBMIT",
    "slots": "_listing.ads:SLOTS",
    "triage": "_recovery.triage_operation:TRIAGE",
    "vacate": "_jobs.job_operation:VACATE",
}

COMMAND_SUMMARIES: dict[str, str] = {
    "access": "Show whom the daemons take you for, and what they allow",
    "daemons": "List schedds, other daemons or submitters",
    "edit": "Set attributes of jobs",
    "hold": "Hold jobs",
    "jobs": "List or count the jobs in the queues",
    "release": "Release held jobs, after editing them if you like",
    "remove": "Remove jobs",
    "resubmit": "Restart jobs in place, with new sites, redirectors or requests",
    "slots": "List or count slots",
    "triage": "Deal with held jobs by rules",
    "vacate": "Stop running jobs, so that they wait for a slot again",
}

RUNBOOKS: dict[str, str] = {
    "edit_jobs": "_jobs.job_operation:EDIT_JOBS",
    "hold_jobs": "_jobs.job_operation:HOLD_JOBS",
    "release_jobs": "_jobs.job_operation:RELEASE_JOBS",
    "remove_jobs": "_jobs.job_operation:REMOVE_JOBS",
    "resubmit_jobs": "_recovery.resubmit_operation:RESUBMIT_JOBS",
    "triage_held_jobs": "_recovery.triage_operation:TRIAGE_HELD_JOBS",
}

VARIABLE_SETS: dict[str, str] = {
    "edits": "_jobs.job_operation:EDITS",
    "resubmission": "_recovery.resubmit_operation:RESUBMISSION",
}

# For each variable after poolops_, one runbook that takes it
VARIABLES: dict[str, str] = {
    "add_sites": "resubmit_jobs",
    "attributes": "edit_jobs",
    "cap_to_slots": "resubmit_jobs",
    "collectors": "edit_jobs",
    "condor_params": "edit_jobs",
    "condor_token": "edit_jobs",
    "condor_token_file": "edit_jobs",
    "constraint": "edit_jobs",
    "default_redirector": "resubmit_jobs",
    "exclude": "edit_jobs",
    "exclude_schedds": "edit_jobs",
    "expressions": "edit_jobs",
    "force": "remove_jobs",
    "heartbeat_attribute": "edit_jobs",
    "hold_codes": "edit_jobs",
    "hold_subcodes": "edit_jobs",
    "ids": "edit_jobs",
    "locality": "resubmit_jobs",
    "log_dir": "resubmit_jobs",
    "match": "edit_jobs",
    "max_attempts": "resubmit_jobs",
    "max_jobs": "edit_jobs",
    "max_rows": "edit_jobs",
    "memory_factor": "triage_held_jobs",
    "memory_max": "triage_held_jobs",
    "on_max_jobs": "edit_jobs",
    "on_unreachable": "edit_jobs",
    "owners": "edit_jobs",
    "plan": "edit_jobs",
    "raise_requests": "resubmit_jobs",
    "reason": "hold_jobs",
    "redirector": "resubmit_jobs",
    "remove_sites": "resubmit_jobs",
    "reset_counters": "resubmit_jobs",
    "rules": "triage_held_jobs",
    "schedds": "edit_jobs",
    "sites_attribute": "resubmit_jobs",
    "status": "edit_jobs",
    "stuck_for": "edit_jobs",
    "timeout": "edit_jobs",
}
