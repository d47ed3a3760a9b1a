---
# The action groups: Made by `make generate` from the declarations in plugins/module_utils.
requires_ansible: ">=2.16.0"
action_groups:
  pool:
    - access_info
    - canary
    - config_effect_info
    - config_info
    - daemon_info
    - downtime_info
    - glidein_entry_info
    - health_info
    - job
    - job_analysis_info
    - job_history_info
    - job_info
    - job_resubmit
    - job_triage
    - job_undo
    - machine_info
    - owner_digest
    - pool_report_info
    - slot_info
    - status_export
    - usage_info
    - user
    - user_info
  search:
    - status_export
