---
requires_ansible: ">=2.16.0"
action_groups:
  pool:
    - access_info
    - daemon_info
    - job
    - job_history_info
    - job_info
    - job_resubmit
    - job_triage
    - slot_info
    - status_export
  search:
    - status_export
