---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run roll_out_config
  ansible.builtin.import_playbook: poolops.htcondor.roll_out_config
