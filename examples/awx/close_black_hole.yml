---
# Made by `make generate` from plugins/module_utils/_flows/fleet/runbooks.py.
- name: Run close_black_hole
  ansible.builtin.import_playbook: poolops.htcondor.close_black_hole
