---
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
- name: Run hold_jobs
  ansible.builtin.import_playbook: poolops.htcondor.hold_jobs
