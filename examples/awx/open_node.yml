---
# Made by `make generate` from plugins/module_utils/_nodes/runbooks.py.
- name: Run open_node
  ansible.builtin.import_playbook: poolops.htcondor.open_node
