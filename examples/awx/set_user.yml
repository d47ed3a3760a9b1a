---
# Made by `make generate` from plugins/module_utils/_ops/users/user.py.
- name: Run set_user
  ansible.builtin.import_playbook: poolops.htcondor.set_user
