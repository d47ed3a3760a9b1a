---
# Made by `make generate` from plugins/module_utils/_nodes/runbooks.py.
- name: Run close_node
  ansible.builtin.import_playbook: poolops.htcondor.close_node
