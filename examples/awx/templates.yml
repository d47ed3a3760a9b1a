---
# Made by `make generate` from the declarations in plugins/module_utils.
templates:
  - {name: edit_jobs, summary: Set attributes of jobs, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: hold_jobs, summary: Hold jobs, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: pool_health, summary: Check whether the pool is healthy, on_hosts: false, credentials: [HTCondor pool], approval: false}
  - {name: pool_report, summary: Report on the pool, on_hosts: false, credentials: [HTCondor pool], approval: false}
  - {name: release_jobs, summary: Edit held jobs and release them, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: remove_jobs, summary: Remove jobs, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: resubmit_jobs, summary: Restart jobs in place, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: set_user, summary: 'Set a user''s share, or stop them from submitting', on_hosts: false, credentials: [HTCondor pool], approval: false}
  - {name: triage_held_jobs, summary: Deal with held jobs by rules, on_hosts: false, credentials: [HTCondor pool], approval: true}
  - {name: why_idle, summary: 'Say why jobs are idle, and what would make them start', on_hosts: false, credentials: [HTCondor pool], approval: false}
