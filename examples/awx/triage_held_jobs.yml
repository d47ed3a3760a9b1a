---
# Made by `make generate` from plugins/module_utils/_ops/jobs/triage/interface.py.
- name: Run triage_held_jobs
  ansible.builtin.import_playbook: poolops.htcondor.triage_held_jobs
