---
# Made by `make generate` from plugins/module_utils/_ops/hosts/schedd/interface.py.
- name: Run close_schedd
  ansible.builtin.import_playbook: poolops.htcondor.close_schedd
