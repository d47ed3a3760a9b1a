---
# Made by `make generate` from plugins/module_utils/_ops/jobs/resubmit/interface.py.
- name: Run resubmit_jobs
  ansible.builtin.import_playbook: poolops.htcondor.resubmit_jobs
