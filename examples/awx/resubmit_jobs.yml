---
# Made by `make generate` from plugins/module_utils/_recovery/resubmit_operation.py.
- name: Run resubmit_jobs
  ansible.builtin.import_playbook: poolops.htcondor.resubmit_jobs
