"""Where each declaration is, so that a front end imports only what it needs."""

# Made by `make generate` from the declarations in plugins/module_utils.

OPERATIONS: dict[str, str] = {
    "access_info": "_pool.access:ACCESS_INFO",
    "daemon_info": "_listing.ads:DAEMON_INFO",
    "job_info": "_listing.jobs:JOB_INFO",
    "slot_info": "_listing.ads:SLOT_INFO",
}

COMMANDS: dict[str, str] = {
    "access": "_pool.access:ACCESS",
    "daemons": "_listing.ads:DAEMONS",
    "jobs": "_listing.jobs:JOBS",
    "slots": "_listing.ads:SLOTS",
}

COMMAND_SUMMARIES: dict[str, str] = {
    "access": "Show whom the daemons take you for, and what they allow",
    "daemons": "List schedds, other daemons or submitters",
    "jobs": "List or count the jobs in the queues",
    "slots": "List or count slots",
}

RUNBOOKS: dict[str, str] = {
    "try_it": "_listing.tmp:X",
}

VARIABLE_SETS: dict[str, str] = {}

# For each variable after poolops_, one runbook that takes it
VARIABLES: dict[str, str] = {
    "collectors": "try_it",
    "condor_params": "try_it",
    "condor_token": "try_it",
    "condor_token_file": "try_it",
    "constraint": "try_it",
    "dest": "try_it",
    "details": "try_it",
    "evaluate": "try_it",
    "exclude": "try_it",
    "exclude_schedds": "try_it",
    "group_by": "try_it",
    "heartbeat_attribute": "try_it",
    "hold_codes": "try_it",
    "hold_subcodes": "try_it",
    "ids": "try_it",
    "limit": "try_it",
    "match": "try_it",
    "max_rows": "try_it",
    "on_unreachable": "try_it",
    "owners": "try_it",
    "projection": "try_it",
    "schedds": "try_it",
    "status": "try_it",
    "stuck_for": "try_it",
    "timeout": "try_it",
}
