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

RUNBOOKS: dict[str, str] = {}

VARIABLE_SETS: dict[str, str] = {}

# For each variable after poolops_, one runbook that takes it
VARIABLES: dict[str, str] = {}
