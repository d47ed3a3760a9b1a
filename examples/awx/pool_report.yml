---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/status/interface.py.
- name: Run pool_report
  ansible.builtin.import_playbook: poolops.htcondor.pool_report
