---
# Made by `make generate` from plugins/module_utils/_ops/query/entry.py.
- name: Run glidein_entry_report
  ansible.builtin.import_playbook: poolops.htcondor.glidein_entry_report
