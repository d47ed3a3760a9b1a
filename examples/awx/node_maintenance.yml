---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run node_maintenance
  ansible.builtin.import_playbook: poolops.htcondor.node_maintenance
