---
# Made by `make generate` from plugins/module_utils/_ops/diagnose/digest/interface.py.
- name: Run tell_owners
  ansible.builtin.import_playbook: poolops.htcondor.tell_owners
