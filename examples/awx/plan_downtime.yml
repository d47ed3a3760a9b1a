---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run plan_downtime
  ansible.builtin.import_playbook: poolops.htcondor.plan_downtime
