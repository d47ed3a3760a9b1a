---
# Made by `make generate` from plugins/module_utils/_ops/export/interface.py.
- name: Run export_status
  ansible.builtin.import_playbook: poolops.htcondor.export_status
