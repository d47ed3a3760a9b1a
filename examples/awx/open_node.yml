---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run open_node
  ansible.builtin.import_playbook: poolops.htcondor.open_node
