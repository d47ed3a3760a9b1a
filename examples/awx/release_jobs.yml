---
# Made by `make generate` from plugins/module_utils/_ops/jobs/interface.py.
- name: Run release_jobs
  ansible.builtin.import_playbook: poolops.htcondor.release_jobs
