---
# Made by `make generate` from plugins/module_utils/_analysis/operation.py.
- name: Run why_idle
  ansible.builtin.import_playbook: poolops.htcondor.why_idle
