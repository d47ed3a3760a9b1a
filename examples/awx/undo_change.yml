---
# Made by `make generate` from plugins/module_utils/_flows/undo/interface.py.
- name: Run undo_change
  ansible.builtin.import_playbook: poolops.htcondor.undo_change
