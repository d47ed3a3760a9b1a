---
# Made by `make generate` from plugins/module_utils/_ops/query/usage/interface.py.
- name: Run usage_report
  ansible.builtin.import_playbook: poolops.htcondor.usage_report
